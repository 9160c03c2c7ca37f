// The edges between a function's instructions.
#pragma once

#include "vm/bytecode/opcodes.h"

namespace limb::vm {

// Where control can go from an instruction.
struct Successors {
  int count;
  int pcs[2];

  const int* begin() const { return pcs; }
  const int* end() const { return pcs + count; }
};

constexpr Successors successorsOf(Bytecode code, int pc) {
  const int next = pc + 1;
  switch (code.opcode()) {
    case Opcode::Jmp: return {1, {next + code.sj()}};
    case Opcode::LFalseSkip: return {1, {next + 1}};
    case Opcode::TForPrep: return {1, {next + code.bx()}};
    case Opcode::ForPrep: return {2, {next, next + code.bx() + 1}};
    case Opcode::ForLoop:
    case Opcode::TForLoop: return {2, {next, next - code.bx()}};
    default: return {hasTrait(code.opcode(), kReturns) ? 0 : isTest(code.opcode()) ? 2 : 1, {next, next + 1}};
  }
}

}  // namespace limb::vm
