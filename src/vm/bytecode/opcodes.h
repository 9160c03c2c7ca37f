// Lua's instructions: their names and properties, from opcodes.def, and the fields of a 32-bit word.
#pragma once

#include <array>
#include <cstdint>

#include "vm/object/language.h"

namespace limb::vm {

enum class Opcode : uint8_t {
#define OPCODE(name, ...) name,
#include "vm/bytecode/opcodes.def"
#undef OPCODE
};

enum class OperandFormat : uint8_t { ABC, ABx, AsBx, Ax, SJ };

enum class OperandRole : uint8_t { None, Read, Written, Constant, Upvalue, Number, ReadOrConstant };

// The registers from A up that an instruction reads, besides its operands.
enum class Reads : uint8_t {
  None,
  Operands,    // B of them: a function and its arguments, or what is concatenated
  Results,     // B - 1
  Items,       // a table and B more
  Counter,     // a numeric loop's hidden registers
  Iterator,    // a generic loop's
  Key,         // those and its first variable
  Parameters,  // the A registers below A
};

// The registers that an instruction may change.
enum class Writes : uint8_t {
  None,
  A,
  Pair,       // A and A+1
  AToB,       // A..A+B
  Results,    // A..A+C-2, or all from A when C is 0
  FromA,      // all from A up
  Counter,    // all of a numeric loop's
  Control,    // a generic loop's control, and in a compact loop all above it
  Swapped,    // a compact generic loop's control and closing value
  Varargs,    // A, where the language has a vararg parameter
  Variables,  // a generic loop's variables, and all above them
};

enum OpcodeTrait : uint16_t {
  kLiteral = 1 << 0,     // loads a value that the code spells out
  kIndexes = 1 << 1,     // reads a table, and may go to __index
  kAssigns = 1 << 2,     // writes a table, and may go to __newindex
  kArithmetic = 1 << 3,  // is followed by an MMBIN, MMBINI or MMBINK
  kTest = 1 << 4,        // is followed by a JMP that it takes or skips
  kSkips = 1 << 5,       // always goes on two words further
  kCalls = 1 << 6,
  kReturns = 1 << 7,
  kLeaves = 1 << 8,         // ends its frame, by a return or a tail call
  kTakesOpenList = 1 << 9,  // with a B of 0, takes all the values up to the top, which the instruction before has set
  kCaptures = 1 << 10,      // may make a register an upvalue, or one that is to be closed
};

struct OpcodeInfo {
  const char* mnemonic;
  OperandFormat format;
  OperandRole a;
  OperandRole b;
  OperandRole c;
  Reads reads;
  Writes writes;
  uint16_t traits;
};

inline constexpr auto kOpcodeInfo = [] {
  using enum OperandRole;
  constexpr OperandRole _ = None, R = Read, W = Written, K = Constant, U = Upvalue, N = Number, RK = ReadOrConstant;
  return std::to_array<OpcodeInfo>({
#define OPCODE(name, mnemonic, format, a, b, c, reads, writes, traits) \
  {mnemonic, OperandFormat::format, a, b, c, Reads::reads, Writes::writes, traits},
#include "vm/bytecode/opcodes.def"
#undef OPCODE
  });
}();
constexpr int kOpcodeCount = kOpcodeInfo.size();

constexpr const OpcodeInfo& infoOf(Opcode opcode) { return kOpcodeInfo[static_cast<int>(opcode)]; }
constexpr bool hasTrait(Opcode opcode, int traits) { return (infoOf(opcode).traits & traits) != 0; }
constexpr bool isTest(Opcode opcode) { return hasTrait(opcode, kTest); }
constexpr bool isArithmetic(Opcode opcode) { return hasTrait(opcode, kArithmetic); }

// From the low bit up: the opcode (7 bits), A (8), k (1), B (8), C (8). Bx covers k to C; Ax and sJ cover A to C.
// A signed operand is stored with half its range added. In Lua 5.5, NEWTABLE and SETLIST give two bits of B to C.
struct Bytecode {
  static constexpr int kMaxOperand = 255;
  static constexpr int kMaxBx = (1 << 17) - 1;
  static constexpr int kMaxAx = (1 << 25) - 1;
  static constexpr int kOperandBias = kMaxOperand / 2;
  static constexpr int kBxBias = kMaxBx / 2;
  static constexpr int kJumpBias = kMaxAx / 2;
  static constexpr int kListCountBits = kIsLua55 ? 6 : 8;
  static constexpr int kListOffsetBits = 16 - kListCountBits;

  uint32_t word;

  constexpr Opcode opcode() const { return static_cast<Opcode>(word & 0x7f); }
  constexpr int a() const { return word >> 7 & 0xff; }
  constexpr bool k() const { return (word >> 15 & 1) != 0; }
  constexpr int bitsOfB() const {
    return opcode() == Opcode::NewTable || opcode() == Opcode::SetList ? kListCountBits : 8;
  }
  constexpr int b() const { return word >> 16 & ((1 << bitsOfB()) - 1); }
  constexpr int c() const { return word >> 16 >> bitsOfB(); }
  constexpr uint32_t wideC(Bytecode next) const {
    return c() + (k() ? uint32_t{next.word >> 7} << kListOffsetBits : 0);
  }
  constexpr int bx() const { return word >> 15; }
  constexpr int ax() const { return word >> 7; }
  constexpr int sb() const { return b() - kOperandBias; }
  constexpr int sc() const { return c() - kOperandBias; }
  constexpr int sbx() const { return bx() - kBxBias; }
  constexpr int sj() const { return ax() - kJumpBias; }

  static constexpr Bytecode makeAx(Opcode opcode, uint32_t ax) { return {static_cast<uint32_t>(opcode) | ax << 7}; }
  static constexpr Bytecode makeABx(Opcode opcode, uint32_t a, uint32_t bx) { return makeAx(opcode, a | bx << 8); }
  static constexpr Bytecode make(Opcode opcode, uint32_t a, uint32_t b, uint32_t c, bool k = false) {
    return makeABx(opcode, a, static_cast<uint32_t>(k) | b << 1 | c << 1 << makeAx(opcode, 0).bitsOfB());
  }

  constexpr bool takesOpenList() const { return b() == 0 && hasTrait(opcode(), kTakesOpenList); }

  constexpr void setOpcode(Opcode opcode) { setField(0, 0x7f, static_cast<uint32_t>(opcode)); }
  constexpr void setA(int value) { setField(7, kMaxOperand, value); }
  constexpr void setK(bool value) { setField(15, 1, value); }
  constexpr void setC(int value) { setField(24, kMaxOperand, value); }
  constexpr void setBx(int value) { setField(15, kMaxBx, value); }
  constexpr void setSJ(int value) { setField(7, kMaxAx, value + kJumpBias); }
  constexpr void setField(int shift, uint32_t mask, uint32_t value) {
    word = (word & ~(mask << shift)) | (value & mask) << shift;
  }
};

// Prototype::line_deltas holds each instruction's line less the line of the one before (of the first, less
// first_line). This delta says that the line is in absolute_lines, as at least one in kMaxLineDeltaRun is.
constexpr int8_t kAbsoluteLineMark = -128;
constexpr int kMaxLineDeltaRun = 128;

}  // namespace limb::vm
