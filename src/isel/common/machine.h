// A trace as x86-64 instructions: what selection makes, allocation gives registers to, and emission encodes.
//
// Instructions are in three-operand form on values that are each defined once. A scalar narrower than its register,
// an i1 too, has anything in the other bits, and so has a vector.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dag/ir/graph.h"
#include "isel/common/flat_list.h"
#include "isel/x64/cpu_level.h"

namespace limb::isel {

enum class Inst : uint16_t {
#define PLAIN(name) name,
#define TIED(name) name,
#define SSE(name, vex) name,
#define SSE_PLAIN(name, vex) name,
#define PSEUDO(name) name,
#include "isel/x64/instructions.def"
#undef PLAIN
#undef TIED
#undef SSE
#undef SSE_PLAIN
#undef PSEUDO
};

// All registers have one numbering, so that a set of them is a word.
using Register = uint8_t;
using RegisterSet = uint64_t;
// clang-format off
enum : Register {
  kRax, kRcx, kRdx, kRbx, kRsp, kRbp, kRsi, kRdi, kR8, kR9, kR10, kR11, kR12, kR13, kR14, kR15,
  kXmm0 = 16, kK0 = 48, kRegisterCount = 56, kNoRegister = 63,
};
// clang-format on
enum class Bank : uint8_t { General, Vector, Mask };

constexpr RegisterSet only(Register reg) { return RegisterSet{1} << reg; }
constexpr Bank bankOf(Register reg) { return reg < kXmm0 ? Bank::General : reg < kK0 ? Bank::Vector : Bank::Mask; }
constexpr Bank bankOf(dag::Type type) {
  return type.isMask() ? Bank::Mask : type.isVector() || type.isFloat() ? Bank::Vector : Bank::General;
}

constexpr Register kContextRegister = kR14;
constexpr Register kParamRegisters[] = {kRbx, kRax, kRdx, kRcx};
constexpr Register kArgumentRegisters[] = {kRdi, kRsi, kRdx, kRcx, kR8, kR9};
constexpr int kVectorArguments = 8;
constexpr RegisterSet kCalleeSaved = only(kRbx) | only(kRbp) | only(kR12) | only(kR13) | only(kR14) | only(kR15);

// A test of the flags, numbered as it is encoded. The last two take two branches.
// clang-format off
enum class Flag : uint8_t {
  Overflow, NoOverflow, Below, AboveEqual, Equal, NotEqual, BelowEqual, Above,
  Sign, NoSign, Parity, NoParity, Less, GreaterEqual, LessEqual, Greater,
  EqualOrdered, NotEqualOrUnordered,
  Always,
};
// clang-format on
constexpr Flag opposite(Flag flag) { return static_cast<Flag>(static_cast<int>(flag) ^ 1); }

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
    kWriteMask = 32,   // it is the {k} of the instruction
    kRead = 64,
  };

  static constexpr Value kInPool = 1U << 31;

  Kind kind = Kind::None;
  uint8_t role = 0;
  uint8_t size = 0;  // in bytes; a vector register is at least 16 whatever this says
  uint8_t shift = 0;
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
// Whether any instruction of a trace at `code` can name the address by a 32-bit displacement.
inline bool isInReach(const uint8_t* code, int64_t address) {
  constexpr uint64_t kReach = (uint64_t{1} << 31) - (uint64_t{1} << 26);
  return static_cast<uint64_t>(address) - reinterpret_cast<uint64_t>(code) + kReach < 2 * kReach;
}

// A Memory operand that names values is followed by its base and its index, if it has one, as hidden
// registers. The pseudo-instructions take these operands:
//
//   Copy a, b      Clear a      Set a (a = flag)      Cmov a, b, c (a = flag ? c : b)      Sum a, b, c (add or lea)
//   Entry (Param, its number)...      LoopHead (Carried, its first value)...      Repeat next values...
//   Guard and Exit: the index of an ExitUse. A Guard leaves when its flag holds.
//   Call result or 0, upper result or 0, function, arguments...      CallIf (function or argument, addend)...
//   Allocate cell, CellSource, SavedState      Divide quotient, remainder, a, b, whether it is signed
//   FindRecord record, temporary, records, first number, key, ChainLayout      MulHigh high, a, b (mulx)
//   PushReturn slot      Jump target, arguments...      Return arguments...
struct Instruction {
  enum Option : uint8_t {
    kCommutes = 1,  // operands 1 and 2 may change places
    kTied = 2,    // as TIED, whatever the table says: for merging under a write mask. The selector adds it to the rest.
    kUntied = 4,  // as PLAIN, whatever the table says: for a destination in memory
    kZeroing = 8,  // {z}
    kLocked = 16,
    kVexOnly = 32,    // it has no EVEX form here, so its vector registers are among the first 16
    kFlagsLive = 64,  // what is put before it must leave the flags alone; the allocator works this out
    kHasFixed = 128,  // some operand must be in a certain register; the selector works this out
  };

  Inst inst;
  uint8_t options = 0;
  Flag flag = Flag::Always;  // a real instruction is jumped over unless it holds, so any result must be tied
  uint32_t first = 0;        // its operands, in Program::operands
  uint32_t count = 0;
};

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
  bool wide = false;  // it may use more than the low 128 bits of the first 16 vector registers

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

}  // namespace limb::isel
