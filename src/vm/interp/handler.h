// The numbers of the interpreter's handlers, and how they read an Instruction.
#pragma once

#include "vm/runtime/instruction.h"

namespace limb::vm {

enum class Handler : uint8_t {
#define HANDLER(name) name,
#include "vm/interp/handlers.def"
#undef HANDLER
  Count,
};

// In `b` of a call, a return or SETLIST: the list of values ends at `top`.
constexpr uint16_t kOpenList = UINT16_MAX;

// In `b` of an MMBIN, with a tag: the second operand is `integer`, not a register.
constexpr uint16_t kConstantOperand = 0x8000;

template <typename Element>
Element* offsetBy(Element* pointer, ptrdiff_t bytes) {
  return reinterpret_cast<Element*>(reinterpret_cast<uintptr_t>(pointer) + bytes);
}

inline const Value* constantOf(const Instruction* pc) {
  return reinterpret_cast<const Value*>(offsetBy(pc, pc->constant));
}

}  // namespace limb::vm
