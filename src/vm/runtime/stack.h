// A thread's stack: growing it, shrinking it, and pushing on it.
#pragma once

#include "vm/runtime/builtin.h"
#include "vm/runtime/state.h"

namespace limb::vm {

// Makes room for `count` slots above `top`, moving the stack. The first raises "stack overflow" or LUA_ERRMEM.
void growStack(lua_State* state, ptrdiff_t count);
bool tryGrowStack(lua_State* state, ptrdiff_t count);

inline void ensureStack(lua_State* state, ptrdiff_t count) {
  if (state->stack_limit - state->top < count) [[unlikely]]
    growStack(state, count);
}

// Gives back most of a stack that is far larger than its use. Never raises. Not for an emergency collection, whose
// caller holds pointers to slots.
void shrinkStack(lua_State* state);

inline uint32_t slotNumber(const lua_State* state, const Value* slot) {
  return static_cast<uint32_t>(slot - state->stack);
}

inline Frame currentFrame(const lua_State* state) { return {state->base, state->pc}; }
inline bool isBottom(const lua_State* state, const Frame& frame) { return frame.function() == state->stack; }

// The caller has made room.
inline void push(lua_State* state, const Value& value) { *state->top++ = value; }
inline void pushBuiltin(lua_State* state, const Builtin* builtin) { push(state, Value(Tag::Builtin, builtin)); }

// Copies upwards from the first value, so `to` may overlap `from` from below.
inline void moveValues(Value* to, const Value* from, ptrdiff_t count) {
  for (ptrdiff_t index = 0; index < count; ++index) to[index] = from[index];
}

}  // namespace limb::vm
