// x86-64 with the System V calling convention, as the machine-independent half of the back end sees it.
//
// A trace is entered like a function, with the stack pointer 8 past a multiple of 16.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "dag/ir/graph.h"
#include "isel/common/registers.h"

namespace limb::isel {

struct Allocation;
struct Code;
struct Operand;
struct Program;
struct Request;
struct Runtime;
struct Stubs;

// The micro-architecture levels: SSE2, SSE4.2, AVX2 with BMI and FMA, and AVX-512.
enum class CpuLevel : uint8_t { V1 = 1, V2, V3, V4 };

CpuLevel hostCpuLevel();

// While it lives no float operation traps, and afterwards none has left a flag. A compiler computes with values that
// the program never would, as on the way that a select does not take.
class QuietFloats {
 public:
  QuietFloats();
  QuietFloats(const QuietFloats&) = delete;
  QuietFloats& operator=(const QuietFloats&) = delete;
  ~QuietFloats();

 private:
  uint32_t saved_;
};

// Registers

// clang-format off
enum : Register {
  kRax, kRcx, kRdx, kRbx, kRsp, kRbp, kRsi, kRdi, kR8, kR9, kR10, kR11, kR12, kR13, kR14, kR15,
  kXmm0 = 16, kK0 = 48, kRegisterCount = 56,
};
// clang-format on

constexpr Bank bankOf(Register reg) { return reg < kXmm0 ? Bank::General : reg < kK0 ? Bank::Vector : Bank::Mask; }

constexpr RegisterSet kGeneralRegisters = 0xffff;
// Only some encodings can name these: xmm16 to xmm31 need EVEX.
constexpr RegisterSet kExtendedRegisters = RegisterSet{0xffff} << (kXmm0 + 16);
// A value of more bytes than this makes a trace wide; see Code::wide.
constexpr uint32_t kBasicVectorBytes = 16;
// What Probe::few_registers leaves the allocator. It includes every register that some instruction insists on.
constexpr RegisterSet kFewRegisters = 0xef | RegisterSet{0x1f} << kXmm0 | RegisterSet{0x0e} << kK0;

// Conventions

constexpr Register kContextRegister = kR14;
// The Params of a Jump or a Return. The first is callee-saved, so the client's most used value survives C calls.
constexpr Register kParamRegisters[] = {kRbx, kRax, kRdx, kRcx};
constexpr Register kArgumentRegisters[] = {kRdi, kRsi, kRdx, kRcx, kR8, kR9};
constexpr Register kResultRegisters[] = {kRax, kRdx};
constexpr Register kStackPointer = kRsp;
constexpr RegisterSet kCalleeSaved = only(kRbx) | only(kRbp) | only(kR12) | only(kR13) | only(kR14) | only(kR15);
constexpr size_t kEntryStubSize = 16;

constexpr RegisterSet allocatableRegisters(Bank bank, CpuLevel level, bool wide) {
  if (bank == Bank::General) return kGeneralRegisters & ~only(kRsp) & ~only(kContextRegister);
  if (bank == Bank::Mask) return RegisterSet{0xfe} << kK0;  // k0 cannot be a write mask
  return RegisterSet{0xffff} << kXmm0 | (wide && level == CpuLevel::V4 ? kExtendedRegisters : 0);
}

// Spill slot n starts n words below the top of the frame, so the odd ones have the alignment that SSE demands.
constexpr uint32_t alignedSlot(uint32_t lowest, int size) { return size > 8 ? lowest | 1 : lowest; }
constexpr bool isAlignedSlot(uint32_t slot, int size) { return size < 16 || slot % 2 == 1; }

// Every register, as the shared exit stub saves them.
struct MachineState {
  uint64_t general[16];
  uint64_t masks[8];
  uint8_t vectors[32][64];

  const uint64_t* find(Register reg) const {
    if (reg < kXmm0) return &general[reg];
    return reg < kK0 ? reinterpret_cast<const uint64_t*>(vectors[reg - kXmm0]) : &masks[reg - kK0];
  }
  uint64_t stackPointer() const { return general[kRsp]; }
  // What that Param would be, had a Jump or a Return come here.
  uint64_t param(int index) const { return general[kParamRegisters[index]]; }
};

// What traces use of the stubs and the runtime, besides Stubs.
struct SharedCode {
  const void* exits[2];  // by Code::wide. The exit's number is on top of the stack.
  // By SavedState. On the stack are a function, up to six integers, and after all six any floats. It calls the function
  // with those, puts the result in the function's place, and leaves every register as it was.
  const void* rare_calls[3];
  const void* refill;
  int32_t stack_pointer_offset;
  int32_t stack_floor_offset;
};

// Instructions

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

// A test of the condition flags, numbered as it is encoded. The two that involve parity take two branches.
// clang-format off
enum class Flag : uint8_t {
  Overflow, NoOverflow, Below, AboveEqual, Equal, NotEqual, BelowEqual, Above,
  Sign, NoSign, Parity, NoParity, Less, GreaterEqual, LessEqual, Greater,
  EqualOrdered, NotEqualOrUnordered,
  Always,
};
// clang-format on
constexpr Flag opposite(Flag flag) { return static_cast<Flag>(static_cast<int>(flag) ^ 1); }

// Whether it reads the flags although its Instruction::flag is Always.
constexpr bool readsCarry(Inst inst) { return inst == Inst::Adc || inst == Inst::Sbb; }
// It may leave some out: that only costs a longer way of making a zero.
constexpr bool setsFlags(Inst inst) {
  return inst == Inst::Cmp || inst == Inst::Test || inst == Inst::Add || inst == Inst::Sub || inst == Inst::Bt ||
         inst == Inst::Ucomisd || inst == Inst::Ucomiss || inst == Inst::Assembly;
}
// Whether exchanging its sources needs the opposite flag.
constexpr bool choosesByFlag(Inst inst) { return inst == Inst::Cmov; }
// Whether it is tied only when a source is in memory: lea has three operands, but only add can read memory.
constexpr bool isUntiedInRegisters(Inst inst) { return inst == Inst::Sum; }
constexpr bool fitsImmediate(int64_t number) { return number == static_cast<int32_t>(number); }

// Writes the few instructions that the allocator adds. None needs a spare register. Where `keeps_flags` is not asked
// for, they never change the flags.
class MoveWriter {
 public:
  void start(CpuLevel level, const uint8_t* code_address, Program& program, Allocation& out);

  // Each of the two is a register or memory. `from` has the size to copy.
  void copy(const Operand& to, const Operand& from, Bank bank);
  void clear(Register reg, bool keeps_flags);
  void loadConstant(Register reg, std::span<const uint64_t> words, bool keeps_flags);
  void storeConstant(const Operand& to, std::span<const uint64_t> words);
  // Before a call or the end of the trace, since the code that follows may use only the basic vector registers.
  void leaveWideCode();
  // The loop that starts at instruction `head` has been allocated, and keeps no value in `unreserved` at its head.
  // The target may put the ones that its instructions do not use to some purpose of its own.
  void useSpareRegisters(uint32_t head, RegisterSet unreserved);

 private:
  RegisterSet findSpareRegisters(uint32_t head, RegisterSet spare);

  CpuLevel level_ = CpuLevel::V1;
  const uint8_t* code_address_ = nullptr;
  Program* program_ = nullptr;
  Allocation* out_ = nullptr;
  std::vector<Operand*> compared_;
};

// The stages before and after allocation. The bytes that they give are valid until the next call.
class CodeGenerator {
 public:
  CodeGenerator(CpuLevel level, const Runtime& runtime);
  CodeGenerator(const CodeGenerator&) = delete;
  CodeGenerator& operator=(const CodeGenerator&) = delete;
  ~CodeGenerator();

  std::span<const uint8_t> emitStubs(uint8_t* address, const void* const* return_slot, Stubs& stubs);
  void useStubs(const Stubs& stubs);
  void select(const dag::Graph& legal, const Request& request, Program& program);
  std::span<const uint8_t> emit(Allocation& allocation, const Request& request, Program& program, Code& code);

 private:
  struct State;
  State* state_;
};

// What every target declares ends here. The rest is shared only among the files of this folder.

constexpr int kVectorArguments = 8;

// Among Instruction::options.
constexpr uint8_t kZeroing = 64;  // {z}
constexpr uint8_t kLocked = 128;

// Whether any instruction of a trace at `code` can name the address by a 32-bit displacement.
inline bool isInReach(const uint8_t* code, int64_t address) {
  constexpr uint64_t kReach = (uint64_t{1} << 31) - (uint64_t{1} << 26);
  return static_cast<uint64_t>(address) - reinterpret_cast<uint64_t>(code) + kReach < 2 * kReach;
}

// The instruction that moves `size` bytes between memory and a register of the bank.
constexpr Inst moveFor(Bank bank, int size) {
  if (bank != Bank::Vector) return bank == Bank::General ? Inst::Mov : Inst::Kmovq;
  return size == 4 ? Inst::Movss : size == 8 ? Inst::Movsd : Inst::Movups;
}

}  // namespace limb::isel
