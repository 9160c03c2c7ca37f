// Finding the value that a C API index stands for.
#pragma once

#include "lua.h"
#include "vm/runtime/state.h"

namespace limb::vm {

// What every index that is acceptable but not valid gives. It is a nil, and is never written.
extern const Value kNoValue;

Value* pseudoSlot(lua_State* state, int index);

inline Value* slotAt(lua_State* state, int index) {
  if (index > 0) {
    Value* slot = state->base + (index - 1);
    return slot < state->top ? slot : const_cast<Value*>(&kNoValue);
  }
  return index > LUA_REGISTRYINDEX ? state->top + index : pseudoSlot(state, index);
}

}  // namespace limb::vm
