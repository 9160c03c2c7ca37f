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

// Frame::caller in line, for the frame at `base`.
[[gnu::always_inline]] inline Frame callerOf(Value* base) {
  Value* slot = base - 1;
  CallWord word = CallWord::of(slot);
  if (word.kind() != CallKind::Lua) [[unlikely]] {
    if (word.kind() == CallKind::Vararg) word = CallWord::of(slot -= word.distance());
    if (word.kind() == CallKind::Metamethod || word.kind() == CallKind::Stopped)
      return {slot - slot[-1].integer, word.instruction()};
    if (word.kind() != CallKind::Lua) return {slot - word.distance() + 1, nullptr};
  }
  return {reinterpret_cast<Value*>(reinterpret_cast<char*>(slot) - word.instruction()->a), word.instruction()};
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

// For a level from kShortWalk up.
Value* baseAtFarLevel(lua_State* state, uint32_t level);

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
  Frame frame{state->base, nullptr};
  for (uint32_t level = 0; level < kShortWalk / 2; ++level) {
    if ((frame = callerOf(frame.base)).base <= base) return frame;
  }
  return callerOf(calleeOf(state, base));
}

}  // namespace limb::vm
