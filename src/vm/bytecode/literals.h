// The values that instructions spell out.
#pragma once

#include "vm/bytecode/opcodes.h"
#include "vm/object/function.h"

namespace limb::vm {

// For an instruction with the trait kLiteral.
inline Value literalAt(const Prototype* prototype, int pc) {
  const Bytecode code{prototype->code[pc]};
  switch (code.opcode()) {
    case Opcode::LoadI: return Value::ofInteger(code.sbx());
    case Opcode::LoadF: return Value::ofFloat(code.sbx());
    case Opcode::LoadK: return prototype->constants[code.bx()];
    case Opcode::LoadKX: return prototype->constants[Bytecode{prototype->code[pc + 1]}.ax()];
    default: return Value::ofBoolean(code.opcode() == Opcode::LoadTrue);
  }
}

}  // namespace limb::vm
