// lua.h: indices, and moving values around the stack.
#include <algorithm>

#include "vm/api/index.h"
#include "vm/exec/closing.h"

namespace limb::vm {

const Value kNoValue{};

int rememberThread(lua_State* state, int result) {
  objectBarrier(state->global, state);
  return result;
}

}  // namespace limb::vm

using namespace limb::vm;

namespace {

[[gnu::noinline]] void closeDownTo(lua_State* state, Value* top) {
  const uint32_t level = slotNumber(state, top);
  if (hasPendingClose(state, top)) closeVariables(state, level);
  state->top = state->stack + level;
}

[[gnu::noinline]] int reserveSlots(lua_State* state, int count) {
  if (state->stack_limit - state->top < count && !tryGrowStack(state, count)) return 0;
  // The room lent to the handler of a stack overflow goes back once the top is well below it.
  if (count > UINT8_MAX && slotNumber(state, state->top) + count > kMaxStack) return 0;
  state->reserved_slots = std::max(state->reserved_slots, static_cast<uint32_t>(state->top - state->base + count));
  Value* slot = currentFrame(state).calledSlot();
  CallWord::of(slot).with(CallWord::kReserves).storeIn(slot);
  return 1;
}

}  // namespace

int lua_absindex(lua_State* L, int index) {
  return index > 0 || index <= LUA_REGISTRYINDEX ? index : static_cast<int>(L->top - L->base) + index + 1;
}

int lua_gettop(lua_State* L) { return static_cast<int>(L->top - L->base); }

void lua_settop(lua_State* L, int index) {
  Value* top = L->top + index + 1;
  if (index >= 0) {
    top = L->base + index;
    for (Value* slot = L->top; slot < top; ++slot) slot->tag = Tag::Nil;
  }
  if (L->to_be_closed.size != 0) [[unlikely]]
    return closeDownTo(L, top);
  L->top = top;
}

// A stack that shrinks leaves each frame the room of the largest Lua frame, so that much needs no reservation.
int lua_checkstack(lua_State* L, int count) {
  const bool fits = L->top - L->base + count <= UINT8_MAX && L->stack_limit - L->top >= count;
  return fits || count < 0 ? 1 : reserveSlots(L, count);
}

void lua_pushvalue(lua_State* L, int index) { pushWithBarrier(L, *slotAt(L, index)); }

void lua_copy(lua_State* L, int from, int to) { storeAt(L, to, *slotAt(L, from)); }

void lua_rotate(lua_State* L, int index, int count) {
  Value* first = (index > 0 ? L->base - 1 : L->top) + index;
  Value* last = L->top - 1;
  if (first > last) return;  // Lua does nothing there either, and sol2 removes slots that are gone
  // lua_insert and lua_remove
  if (count == 1) {
    const Value moved(last->tag, last->bits);
    for (; last != first; --last) last[0] = last[-1];
    *first = moved;
    return;
  }
  if (count == -1) {
    const Value moved(first->tag, first->bits);
    moveValues(first, first + 1, last - first);
    *last = moved;
    return;
  }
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
