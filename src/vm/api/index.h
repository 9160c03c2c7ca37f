// Finding the value that a C API index stands for, and putting values on a stack that may not be the running one.
#pragma once

#include "lua.h"
#include "vm/exec/call.h"

namespace limb::vm {

// What every index that is acceptable but not valid gives. It is a nil, and is never written.
extern const Value kNoValue;

// All in line, so that the API's small functions call nothing and save no registers.
inline Value* slotAt(lua_State* state, int index) {
  auto* none = const_cast<Value*>(&kNoValue);
  if (index > LUA_REGISTRYINDEX) [[likely]] {
    Value* function_slot = state->base - 1;  // read first, so that the choice takes no branch
    Value* top = state->top;
    Value* slot = (index > 0 ? function_slot : top) + index;
    return __builtin_expect(slot < top, 1) ? slot : none;
  }
  if (index == LUA_REGISTRYINDEX) return &state->global->registry;
  const Value& function = state->base[-1];
  const int number = LUA_REGISTRYINDEX - index;
  const bool exists = function.tag == Tag::CClosure && number <= function.c_closure->upvalue_count;
  return exists ? function.c_closure->upvalues() + number - 1 : none;
}

// Writes the slot of a valid index, with the barrier of its thread or its C closure.
inline void storeAt(lua_State* state, int index, const Value& value) {
  Value* slot = slotAt(state, index);
  *slot = value;
  writeBarrier(state->global, index < LUA_REGISTRYINDEX ? state->base[-1].object : state, slot);
}

inline void pushWithBarrier(lua_State* state, const Value& value) {
  push(state, value);
  objectBarrier(state->global, state);
}

// The barrier of a thread, as the last thing that a function does before it gives `result`.
int rememberThread(lua_State* state, int result);
inline int withThreadBarrier(lua_State* state, int result) {
  return __builtin_expect((state->mark & kMarkNeedsBarrier) == 0, 1) ? result : rememberThread(state, result);
}

// For a new object, after which a collection may be due.
inline void pushAllocated(lua_State* state, const Object* object) {
  pushWithBarrier(state, Value::ofObject(object));
  safepoint(state);
}

}  // namespace limb::vm
