// Which registers an instruction reads and writes, from its row in opcodes.def.
#pragma once

#include <algorithm>

#include "vm/bytecode/loop_layout.h"
#include "vm/bytecode/opcodes.h"

namespace limb::vm {

constexpr int kRegisterCount = 256;

struct RegisterRange {
  int first;
  int end;

  constexpr bool contains(int index) const { return index >= first && index < end; }
};

constexpr RegisterRange registersWrittenBy(Bytecode code) {
  const int a = code.a();
  switch (infoOf(code.opcode()).writes) {
    case Writes::None: break;
    case Writes::A: return {a, a + 1};
    case Writes::Pair: return {a, a + 2};
    case Writes::AToB: return {a, a + code.b() + 1};
    case Writes::Results: return {a, code.c() == 0 ? kRegisterCount : a + code.c() - 1};
    case Writes::FromA: return {a, kRegisterCount};
    case Writes::Counter: return {a, a + kForVariable + 1};
    case Writes::Control: return {a + kForControl, kLanguage.has_compact_loops ? kRegisterCount : a + kForControl + 1};
    case Writes::Swapped:
      return kLanguage.has_compact_loops ? RegisterRange{a + kForClosing, a + kForControl + 1} : RegisterRange{};
    case Writes::Varargs: return kLanguage.has_vararg_parameter ? RegisterRange{a, a + 1} : RegisterRange{};
    case Writes::Variables: return {a + kForKey, kRegisterCount};
  }
  return {0, 0};
}

// One past the highest register read. An open list counts up to where `previous`, which made it, put it.
constexpr int endOfRegistersRead(Bytecode code, Bytecode previous) {
  if (code.takesOpenList()) return previous.a();
  const OpcodeInfo& info = infoOf(code.opcode());
  const int a = code.a();
  switch (info.reads) {
    case Reads::None: break;
    case Reads::Operands: return a + code.b();
    case Reads::Results: return a + code.b() - 1;
    case Reads::Items: return a + code.b() + 1;
    case Reads::Counter: return a + kNumericLoopState;
    case Reads::Iterator: return a + kGenericLoopState;
    case Reads::Key: return a + kForKey + movedResults(previous.c());
    case Reads::Parameters: return a;
  }
  const auto end = [code](OperandRole role, int operand) {
    return role == OperandRole::Read || (role == OperandRole::ReadOrConstant && !code.k()) ? operand + 1 : 0;
  };
  return std::max({end(info.a, a), end(info.b, code.b()), end(info.c, code.c())});
}

}  // namespace limb::vm
