// A thread's stack: growing it, shrinking it, and pushing on it.
#pragma once

#include "vm/object/builtin.h"
#include "vm/object/function.h"
#include "vm/object/state.h"

namespace limb::vm {

// Makes room for `count` slots above `top`, moving the stack. The first raises "stack overflow" or LUA_ERRMEM.
void growStack(lua_State* state, ptrdiff_t count);
bool tryGrowStack(lua_State* state, ptrdiff_t count);
// Raises the error for a stack that could not grow to `needed` slots in all.
[[noreturn]] void raiseStackFailure(lua_State* state, ptrdiff_t needed);

inline void ensureStack(lua_State* state, ptrdiff_t count) {
  if (state->stack_limit - state->top < count) [[unlikely]]
    growStack(state, count);
}

// Gives back most of a stack that is far larger than its use. Never raises. Not for an emergency collection, whose
// caller holds pointers to slots.
void shrinkStack(lua_State* state);

// For kInterruptMoveStack: copies the stack elsewhere and spoils the old one, so that a stale pointer shows.
void moveStack(lua_State* state);

// Takes back the room that a stack overflow lent to the message handler, once it is no longer in use.
void leaveOverflow(lua_State* state);

inline uint32_t slotNumber(const lua_State* state, const Value* slot) {
  return static_cast<uint32_t>(slot - state->stack);
}

inline Frame currentFrame(const lua_State* state) { return {state->base, state->pc}; }
inline bool isBottom(const lua_State* state, const Frame& frame) { return frame.function() == state->stack; }

// The end of a Lua frame's registers.
inline Value* frameEnd(Value* base) { return base + base[-1].closure->prototype->frame_size; }

// A hook, a finalizer or a message handler interrupts a frame that is not making a call, and must leave it as it was.
// A *shield* is a hidden frame pushed at `slot`, over that one, in which C code can work as in its own. `flags` go in
// its call word. There is always room. popShield puts `base`, `pc` and `top` back.
inline void pushShield(lua_State* state, Value* slot, uint64_t flags) {
  const Frame frame = currentFrame(state);
  Value* function = slot + 2;
  function[-2] = Value::ofInteger(state->top - frame.base);
  function[-1] = Value::ofInteger(function - frame.base);
  CallWord::make(Tag::Nil, CallKind::Stopped, frame.isLua() ? frame.pc : nullptr).with(flags).storeIn(function);
  state->base = state->top = function + 1;
}
inline void popShield(lua_State* state) {
  Value* function = state->base - 1;
  state->pc = CallWord::of(function).instruction();
  state->base = function - function[-1].integer;
  state->top = state->base + function[-2].integer;
}

// The caller has made room.
inline void push(lua_State* state, const Value& value) { *state->top++ = value; }
inline void pushBuiltin(lua_State* state, const Builtin* builtin) { push(state, Value(Tag::Builtin, builtin)); }

// Copies upwards from the first value, so `to` may overlap `from` from below.
inline void moveValues(Value* to, const Value* from, ptrdiff_t count) {
  for (ptrdiff_t index = 0; index < count; ++index) to[index] = from[index];
}
// The same for `given` values where `count` are wanted, dropping the rest or adding nils.
inline void adjustValues(Value* to, ptrdiff_t count, const Value* from, ptrdiff_t given) {
  ptrdiff_t index = 0;
  for (; index < count && index < given; ++index) to[index] = from[index];
  for (; index < count; ++index) to[index].tag = Tag::Nil;
}

}  // namespace limb::vm
