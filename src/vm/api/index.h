// Finding the value that a C API index stands for, and putting values on a stack that may not be the running one.
#pragma once

#include "lua.h"
#include "vm/exec/call.h"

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

// Writes the slot of a valid index, with the barrier of its thread or its C closure.
void storeAt(lua_State* state, int index, const Value& value);

inline void pushWithBarrier(lua_State* state, const Value& value) {
  push(state, value);
  objectBarrier(state->global, state);
}

// For a new object, after which a collection may be due.
inline void pushAllocated(lua_State* state, const Object* object) {
  pushWithBarrier(state, Value::ofObject(object));
  safepoint(state);
}

}  // namespace limb::vm
