// The machine IR: a trace as a list of the target's instructions. Selection makes it, allocation gives it registers,
// and emission encodes it.
//
// Until allocation it is in SSA form, with three operands even where the machine has two: `v3 = add v1, v2`. An
// instruction that overwrites its first source is marked as tied, and the allocator copies that source if it is needed
// later. A value that is narrower than its register, an i1 too, has anything in the other bits.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dag/ir/graph.h"
#include "isel/common/flat_list.h"
#include "isel/common/target.h"

namespace limb::isel {

// A node's Ref is the Value that holds it; temporaries are numbered after the nodes.
using Value = uint32_t;
constexpr Value kNoValue = 0;

struct Operand {
  enum class Kind : uint8_t {
    None,
    Register,   // `value`
    Immediate,  // `number`
    Memory,     // `value` + (`index` << `shift`) + `number`; either register may be missing
    Absolute,   // memory at the address `number`, which is within reach of the code
    Pool,       // memory at offset `number` of the constant pool
    Scratch,    // memory at offset `number` of the scratch area
    Stack,      // memory at offset `number` from the stack pointer
    Slot,       // memory of the spill slot `number`; made by the allocator
  };
  enum Role : uint8_t {
    kDefined = 1,      // it is written, after all the operands are read
    kEarly = 2,        // with kDefined: it shares a register with no other operand but one that it is tied to
    kMayBeMemory = 4,  // if it is not in a register, it is read from its spill slot or the pool
    kAnywhere = 8,     // a pseudo-instruction takes it from wherever it is
    kHidden = 16,      // the encoding implies it
    kWriteMask = 32,   // it is a mask that says which lanes the instruction writes
    kRead = 64,
    kInMemory = 128,  // it must be in its spill slot
  };

  static constexpr Value kInPool = 1U << 31;

  Kind kind = Kind::None;
  uint8_t role = 0;
  uint8_t size = 0;              // in bytes; a vector register is at least 16 whatever this says
  uint8_t shift = 0;             // of an Assembly's argument in a register: 1 + the result that it is tied to, or 0
  Register fixed = kNoRegister;  // the register that it must be in
  Register reg = kNoRegister;    // the register that it was given
  Register index_reg = kNoRegister;
  uint8_t index_size = 0;  // of a vector index
  Value value = kNoValue;
  Value index = kNoValue;  // of a register operand that was given none: its slot, or kInPool plus its offset
  int64_t number = 0;      // of a register, the allocator keeps the position of the value's next use here

  bool isRegister() const { return kind == Kind::Register; }
  bool isDefined() const { return (role & kDefined) != 0; }
  bool isRead() const { return (role & kRead) != 0; }
  constexpr Operand with(uint8_t more_roles) const {
    Operand copy = *this;
    copy.role |= more_roles;
    return copy;
  }
  constexpr Operand in(Register wanted) const {
    Operand copy = *this;
    copy.fixed = wanted;
    return copy;
  }
  constexpr Operand sized(int bytes) const {
    Operand copy = *this;
    copy.size = static_cast<uint8_t>(bytes);
    return copy;
  }
  constexpr Operand asWriteMask() const { return with(kHidden | kWriteMask); }
};

constexpr Operand immediate(int64_t number) { return {.kind = Operand::Kind::Immediate, .number = number}; }

constexpr Operand physical(Register reg, int size = 8) {
  return {.kind = Operand::Kind::Register, .size = static_cast<uint8_t>(size), .reg = reg};
}
constexpr Operand memoryAt(Register base, int64_t offset, int size = 8) {
  return {.kind = Operand::Kind::Memory, .size = static_cast<uint8_t>(size), .reg = base, .number = offset};
}
constexpr Operand placeOf(Operand::Kind kind, int64_t number, int size = 8) {
  return {.kind = kind, .size = static_cast<uint8_t>(size), .number = number};
}

constexpr bool isInt32(int64_t number) { return number == static_cast<int32_t>(number); }

// A Memory operand that names values is followed by its base and its index, if it has one, as hidden registers. That is
// how the allocator sees them. pseudo_instructions.def lists the operands of the instructions that it treats specially.
struct Instruction {
  enum Option : uint8_t {
    kCommutes = 1,            // operands 1 and 2 may change places
    kTied = 2,                // operand 0 overwrites operand 1, so the two get one register
    kUntied = 4,              // the selector must not tie it, although the instruction usually is
    kBasicRegisters = 8,      // it cannot encode the target's kExtendedRegisters
    kFlagsLive = 16,          // what is put before it must leave the flags alone; Lifetimes works this out
    kHasFixed = 32,           // some operand must be in a certain register; the selector works this out
    kFirstTargetOption = 64,  // this bit and the next are the target's
  };

  Inst inst;
  uint8_t options = 0;
  Flag flag = Flag::Always;  // the condition that it tests. Most are skipped unless it holds, so tie the result
  uint32_t first = 0;        // its operands, in Program::operands
  uint32_t count = 0;
};

// What the stub of a rare call must preserve, beyond the general registers.
enum class SavedState : uint8_t { Nothing, Scalars, Everything };

struct ValueInfo {
  Value same_as = kNoValue;  // it is another name for that one
  dag::Ref constant = 0;     // it is this Const or Undefined node, which is made wherever it is needed
  Bank bank = Bank::General;
  uint8_t operand_size = 8;
  uint8_t size = 8;  // the bytes that a move or a spill keeps
};

// One way out of the trace. Guards that share a snapshot share its leaves, the values that must be found at the exit.
struct ExitUse {
  uint32_t first_leaf;
  uint32_t leaf_count;
  uint32_t recipe;
  uint32_t snapshot_number;
  uint32_t client_number;
  bool is_last = false;  // the next guard does not share its leaves; the allocator works this out
};

struct Program {
  FlatList<Instruction> instructions;
  FlatList<Operand> operands;
  FlatList<ValueInfo> values;
  FlatList<ExitUse> exits;
  FlatList<Value> leaves;
  FlatList<uint32_t> recipes;
  std::vector<uint8_t> pool;
  std::vector<uint32_t> pool_index;  // by a hash of its bytes, the offset of the last such constant
  uint32_t pool_alignment = 8;
  uint32_t scratch_size = 0;
  bool wide = false;  // as Code::wide

  std::span<Operand> operandsOf(const Instruction& instruction) {
    return {operands.begin() + instruction.first, instruction.count};
  }
  Value resolve(Value value) const {
    while (values[value].same_as != kNoValue) value = values[value].same_as;
    return value;
  }
  // The bytes in the pool, aligned to their size, which is a power of two.
  Operand pooled(const void* bytes, int size);
  Operand pooled(const dag::Graph& graph, dag::Ref constant);
  void clear();  // keeps the memory
};

// What the allocator gives the emitter: the Program's instructions, whose operands now have registers, with moves and
// spills among them. Guard and Exit have no operands, and are numbered in order. A CallIf has its function, then its
// arguments in the order that its stub takes them, each with a constant to add in Operand::index, then a SavedState.
struct Allocation {
  static constexpr uint32_t kAdded = 1U << 31;  // in Instruction::first: its operands are here, not in the Program

  FlatList<Instruction> instructions;
  FlatList<Operand> operands;
  uint32_t slot_words = 0;
  uint32_t outgoing_size = 0;  // of the arguments that calls take on the stack
  bool has_calls = false;

  void add(Inst inst, std::initializer_list<Operand> added);
  std::span<Operand> operandsOf(const Instruction& instruction, Program& program) {
    if (instruction.first < kAdded) return program.operandsOf(instruction);
    return {operands.begin() + (instruction.first - kAdded), instruction.count};
  }
};

}  // namespace limb::isel
