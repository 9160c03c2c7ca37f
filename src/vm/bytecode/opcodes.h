// Lua 5.4's instructions: their names and properties, from opcodes.def, and the fields of a 32-bit word.
#pragma once

#include <cstdint>

namespace limb::vm {

enum class Opcode : uint8_t {
#define OPCODE(name, mnemonic, format, writes) name,
#include "vm/bytecode/opcodes.def"
#undef OPCODE
};

enum class OperandFormat : uint8_t { ABC, ABx, AsBx, Ax, SJ };

// The registers that an instruction may change.
enum class Writes : uint8_t {
  None,
  A,
  A2,       // A+2
  Pair,     // A and A+1
  Loop,     // A..A+3
  AToB,     // A..A+B
  Results,  // A..A+C-2, or all from A when C is 0
  FromA,    // all from A up
  FromA4,   // all from A+4 up
};

struct OpcodeInfo {
  const char* mnemonic;
  OperandFormat format;
  Writes writes;
};

inline constexpr OpcodeInfo kOpcodeInfo[] = {
#define OPCODE(name, mnemonic, format, writes) {mnemonic, OperandFormat::format, Writes::writes},
#include "vm/bytecode/opcodes.def"
#undef OPCODE
};
constexpr int kOpcodeCount = sizeof kOpcodeInfo / sizeof kOpcodeInfo[0];

constexpr const OpcodeInfo& infoOf(Opcode opcode) { return kOpcodeInfo[static_cast<int>(opcode)]; }
// Followed by a JMP that it takes or skips.
constexpr bool isTest(Opcode opcode) { return opcode >= Opcode::Eq && opcode <= Opcode::TestSet; }
// Followed by an MMBIN, MMBINI or MMBINK.
constexpr bool isArithmetic(Opcode opcode) { return opcode >= Opcode::AddI && opcode <= Opcode::Shr; }

// From the low bit up: the opcode (7 bits), A (8), k (1), B (8), C (8). Bx covers k to C; Ax and sJ cover A to C.
// A signed operand is stored with half its range added.
struct Bytecode {
  static constexpr int kMaxOperand = 255;
  static constexpr int kMaxBx = (1 << 17) - 1;
  static constexpr int kMaxAx = (1 << 25) - 1;
  static constexpr int kOperandBias = kMaxOperand / 2;
  static constexpr int kBxBias = kMaxBx / 2;
  static constexpr int kJumpBias = kMaxAx / 2;

  uint32_t word;

  constexpr Opcode opcode() const { return static_cast<Opcode>(word & 0x7f); }
  constexpr int a() const { return word >> 7 & 0xff; }
  constexpr bool k() const { return (word >> 15 & 1) != 0; }
  constexpr int b() const { return word >> 16 & 0xff; }
  constexpr int c() const { return word >> 24; }
  constexpr int bx() const { return word >> 15; }
  constexpr int ax() const { return word >> 7; }
  constexpr int sb() const { return b() - kOperandBias; }
  constexpr int sc() const { return c() - kOperandBias; }
  constexpr int sbx() const { return bx() - kBxBias; }
  constexpr int sj() const { return ax() - kJumpBias; }

  static constexpr Bytecode makeAx(Opcode opcode, uint32_t ax) { return {static_cast<uint32_t>(opcode) | ax << 7}; }
  static constexpr Bytecode makeABx(Opcode opcode, uint32_t a, uint32_t bx) { return makeAx(opcode, a | bx << 8); }
  static constexpr Bytecode make(Opcode opcode, uint32_t a, uint32_t b, uint32_t c, bool k = false) {
    return makeABx(opcode, a, static_cast<uint32_t>(k) | b << 1 | c << 9);
  }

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
