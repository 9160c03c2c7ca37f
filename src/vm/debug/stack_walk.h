// Finding a frame by its level or by its place, for the debug interface.
//
// A frame leads only to its caller, so finding level n takes n steps, and a debugger that asks for every level in turn
// would take quadratic time. So a long walk leaves *landmarks*: it lists evenly spaced frames, and flags their call
// words. A new call writes a new word, so a frame that still has the flag has not returned, and nothing under it has
// changed. The next walk goes as far as the first such frame, and from there jumps by the list.
#pragma once

#include "lua.h"
#include "vm/cache/instruction.h"
#include "vm/object/frame.h"
#include "vm/object/state.h"

namespace limb::vm {

// A walk of fewer levels neither uses landmarks nor leaves any.
constexpr uint32_t kShortWalk = 6;

// As Frame::caller, for the frame at `base`, but in line.
[[gnu::always_inline]] inline Frame callerOf(Value* base) {
  const CallWord own = CallWord::of(base - 1);
  if (own.kind() != CallKind::Lua) [[unlikely]]
    return Frame{base, nullptr}.caller();
  return {reinterpret_cast<Value*>(reinterpret_cast<char*>(base - 1) - own.instruction()->a), own.instruction()};
}

// The functions that give a frame's base give null past the bottom. Levels count the frames that are not hidden.
[[gnu::always_inline]] inline Value* firstVisible(const lua_State* state, Value* base) {
  for (; base[-1].tag != Tag::LuaClosure && !base[-1].isFunction(); base = callerOf(base).base) {
    if (base - 1 == state->stack) return nullptr;
  }
  return base;
}

[[gnu::always_inline]] inline Value* walkDown(const lua_State* state, Value* base, uint32_t levels) {
  for (; levels != 0 && base != nullptr; --levels) base = firstVisible(state, callerOf(base).base);
  return base;
}

Value* baseAtFarLevel(lua_State* state, uint32_t level);
inline Value* baseAtLevel(lua_State* state, uint32_t level) {
  return level < kShortWalk ? walkDown(state, firstVisible(state, state->base), level) : baseAtFarLevel(state, level);
}

// The base of the frame that the one at `base` is calling. That one is not the running frame.
Value* calleeOf(lua_State* state, const Value* base);

// A lua_Debug holds only the slot of its frame's base, so it stays right for as long as the function runs.
inline void pointRecordAt(lua_Debug* record, const lua_State* state, const Value* base) {
  record->i_ci = reinterpret_cast<CallInfo*>(base - state->stack);
}
inline Value* baseOfRecord(const lua_State* state, const lua_Debug* record) {
  return state->stack + reinterpret_cast<ptrdiff_t>(record->i_ci);
}

// With the instruction that it is at now.
inline Frame frameAt(lua_State* state, Value* base) {
  if (base == state->base || base[-1].tag != Tag::LuaClosure) return {base, state->pc};
  const Frame caller = callerOf(state->base);
  return caller.base == base ? caller : callerOf(calleeOf(state, base));
}

}  // namespace limb::vm
