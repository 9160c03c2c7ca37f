// The numbers of the interpreter's handlers, and how they read an Instruction.
#pragma once

#include "vm/cache/instruction.h"

namespace limb::vm {

enum class Handler : uint8_t {
#define HANDLER(name, kind) name,
#include "vm/interp/handlers.def"
#undef HANDLER
  Count,
};

// What is left of an instruction once its metamethod has returned, and whether a hook must see it.
enum class HandlerKind : uint8_t {
  Result,      // the result goes to register A
  Arithmetic,  // the same, and the MMBIN is skipped
  Assignment,  // the result is dropped
  Unless,      // it jumps if the result is false
  If,          // or true
  Transfer,    // it enters or leaves a function
  Other,       // the runtime finishes any metamethod
};

inline constexpr HandlerKind kHandlerKinds[] = {
#define HANDLER(name, kind) HandlerKind::kind,
#include "vm/interp/handlers.def"
#undef HANDLER
};

inline HandlerKind kindOf(const Instruction* pc) { return kHandlerKinds[pc->plain]; }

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
