// lua.h: indices, and moving values around the stack.
#include <algorithm>

#include "vm/api/index.h"
#include "vm/exec/closing.h"

namespace limb::vm {

const Value kNoValue{};

Value* pseudoSlot(lua_State* state, int index) {
  if (index == LUA_REGISTRYINDEX) return &state->global->registry;
  const Value& function = state->base[-1];
  const int number = LUA_REGISTRYINDEX - index;
  if (function.tag != Tag::CClosure || number > function.c_closure->upvalue_count) return const_cast<Value*>(&kNoValue);
  return function.c_closure->upvalues() + number - 1;
}

void storeAt(lua_State* state, int index, const Value& value) {
  Value* slot = slotAt(state, index);
  *slot = value;
  writeBarrier(state->global, index < LUA_REGISTRYINDEX ? state->base[-1].object : state, slot);
}

}  // namespace limb::vm

using namespace limb::vm;

int lua_absindex(lua_State* L, int index) {
  return index > 0 || index <= LUA_REGISTRYINDEX ? index : static_cast<int>(L->top - L->base) + index + 1;
}

int lua_gettop(lua_State* L) { return static_cast<int>(L->top - L->base); }

void lua_settop(lua_State* L, int index) {
  Value* top = index >= 0 ? L->base + index : L->top + index + 1;
  for (Value* slot = L->top; slot < top; ++slot) slot->tag = Tag::Nil;
  if (hasPendingClose(L, top)) [[unlikely]] {
    const uint32_t level = slotNumber(L, top);
    closeVariables(L, level);
    top = L->stack + level;
  }
  L->top = top;
}

int lua_checkstack(lua_State* L, int count) {
  if (L->stack_limit - L->top < count && !tryGrowStack(L, count)) return 0;
  // The room lent to the handler of a stack overflow goes back once the top is well below it.
  if (count > UINT8_MAX && slotNumber(L, L->top) + count > kMaxStack) return 0;
  if (count > 0) {
    L->reserved_slots = std::max(L->reserved_slots, static_cast<uint32_t>(L->top - L->base + count));
    Value* slot = currentFrame(L).calledSlot();
    CallWord::of(slot).with(CallWord::kReserves).storeIn(slot);
  }
  return 1;
}

void lua_pushvalue(lua_State* L, int index) { pushWithBarrier(L, *slotAt(L, index)); }

void lua_copy(lua_State* L, int from, int to) { storeAt(L, to, *slotAt(L, from)); }

void lua_rotate(lua_State* L, int index, int count) {
  Value* first = slotAt(L, index);
  std::rotate(first, count >= 0 ? L->top - count : first - count, L->top);
}

void lua_xmove(lua_State* from, lua_State* to, int count) {
  if (from == to) return;
  from->top -= count;
  moveValues(to->top, from->top, count);
  to->top += count;
  objectBarrier(to->global, to);
}

void lua_toclose(lua_State* L, int index) { markToBeClosed(L, slotAt(L, index)); }

void lua_closeslot(lua_State* L, int index) {
  const uint32_t level = slotNumber(L, slotAt(L, index));
  closeVariables(L, level);
  L->stack[level].tag = Tag::Nil;
}
