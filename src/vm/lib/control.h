// Library functions that pass control on: pcall and xpcall here, and most of the coroutine library.
#pragma once

#include "vm/exec/stack.h"

namespace limb::vm {

extern const Builtin kPcall;
extern const Builtin kXpcall;

// Calls the function at the top with the values under it, and returns its results.
int forwardToTop(lua_State* state);

// A control builtin's C function, for a host that takes it with lua_tocfunction.
template <const Builtin& kBuiltin>
int forward(lua_State* state) {
  pushBuiltin(state, &kBuiltin);
  return forwardToTop(state);
}

}  // namespace limb::vm
