// The place on the C stack where an activation waits for a jump. Each library has one of two forms of it:
//
//   catch_point_jumping.cpp   as Lua compiled as C: an error or a yield jumps over the host's frames
//   catch_point_throwing.cpp  as Lua compiled as C++: it unwinds them, and a protected call catches exceptions
//
// This file is what the two share. They are the only files of the VM that are compiled with exceptions.
#pragma once

#include <cxxabi.h>

#include "lua.h"
#include "vm/exec/activation.h"
#include "vm/exec/call.h"

namespace limb::vm {

// The ways to begin. Each gives whether the call is over already.
struct BeginWith {
  bool operator()(lua_State* state, Transfer* transfer) const {
    *transfer = start(state, data);
    return *transfer == Transfer::Yield || (*transfer == Transfer::Return && endsActivation(state->global->running));
  }
  Start start;
  void* data;
};

struct BeginLuaFunction {
  bool operator()(lua_State* state, Transfer* transfer) const {
    const ptrdiff_t height = state->base - state->stack;
    *transfer = enterLuaFunction(state);
    return *transfer == Transfer::Return && state->base == state->stack + height && state->global->running == state;
  }
};

// `Guard` is destroyed as an exception passes, unless it was dismissed.
template <typename Guard, typename Begin>
[[gnu::noinline]] int runAtCatchPoint(Activation* activation, Begin begin) {
  Guard guard{activation};
  try {
    if (LIMB_SET_JUMP(activation->target) == 0) {
      Transfer transfer = Transfer::Return;
      if (!begin(activation->thread, &transfer)) interpret(activation->thread->global, transfer);
    } else if (activation->arrival != nullptr) {
      const Transfer transfer = activation->arrival(activation->running, activation->failure);
      interpret(activation->thread->global, transfer);
    } else {
      guard.dismiss();
      return activation->failure.status;
    }
  } catch (const abi::__forced_unwind&) {
    guard.dismiss();  // an OS thread that is ending may have handed the state to another one
    throw;
  }
  guard.dismiss();
  return LUA_OK;
}

}  // namespace limb::vm
