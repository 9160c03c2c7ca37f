// Moving a thread's stack, and walking the frames on it.
#include "vm/exec/stack.h"

#include <algorithm>
#include <cstring>

#include "lua.h"
#include "vm/debug/stack_walk.h"
#include "vm/exec/error.h"
#include "vm/exec/thread.h"
#include "vm/gc/collector.h"

namespace limb::vm {
namespace {

constexpr ptrdiff_t kOverflowRoom = 400;  // for the message handler of a stack overflow
constexpr ptrdiff_t kLargestFrame = 256 + LUA_MINSTACK;

ptrdiff_t sizeOf(const lua_State* state) { return state->stack_limit - state->stack; }
size_t bytesFor(ptrdiff_t size) { return (size + kExtraStack) * sizeof(Value); }

// `stack` has the slots that were at `old_address`.
void adoptStack(lua_State* state, Value* stack, ptrdiff_t size, uintptr_t old_address) {
  const auto move = [&](Value*& slot) {
    slot = stack + (reinterpret_cast<uintptr_t>(slot) - old_address) / sizeof(Value);
  };
  move(state->base);
  move(state->top);
  for (Upvalue* upvalue = state->open_upvalues; upvalue != nullptr; upvalue = upvalue->open.next) {
    move(upvalue->location);
  }
  state->stack = stack;
  state->stack_limit = stack + size;
  ++state->global->deoptimizations;
}

bool tryResizeStack(lua_State* state, ptrdiff_t size) {
  const ptrdiff_t old_size = sizeOf(state);
  const auto old_address = reinterpret_cast<uintptr_t>(state->stack);
  auto* stack = static_cast<Value*>(tryResizeBlock(state->global, state->stack, bytesFor(old_size), bytesFor(size)));
  if (stack == nullptr) return false;
  for (ptrdiff_t slot = old_size; slot < size; ++slot) stack[slot + kExtraStack].tag = Tag::Nil;
  adoptStack(state, stack, size, old_address);
  return true;
}

bool tryResizeCollecting(lua_State* state, ptrdiff_t size) {
  return tryResizeStack(state, size) || (collectInEmergency(state) && tryResizeStack(state, size));
}

// The end of what lua_checkstack has promised to the frames that are left, or 0.
ptrdiff_t reservedEnd(lua_State* state) {
  for (Frame frame = currentFrame(state); state->reserved_slots != 0; frame = frame.caller()) {
    if (frame.callWord().has(CallWord::kReserves)) {
      return std::min<ptrdiff_t>(slotNumber(state, frame.base) + state->reserved_slots, kMaxStack);
    }
    if (isBottom(state, frame)) state->reserved_slots = 0;
  }
  return 0;
}

// No frame reaches further above the top than the largest can, but for what lua_checkstack promised.
ptrdiff_t slotsInUse(lua_State* state) {
  return std::max(liveTop(state) - state->stack + kLargestFrame, reservedEnd(state));
}

}  // namespace

bool tryGrowStack(lua_State* state, ptrdiff_t count) {
  const ptrdiff_t needed = state->top - state->stack + count;
  if (needed <= sizeOf(state)) return true;
  if (needed > kMaxStack) return false;
  const ptrdiff_t doubled = sizeOf(state) < kMaxStack / 2 ? sizeOf(state) * 2 : kMaxStack;
  return tryResizeCollecting(state, needed > doubled ? needed : doubled);
}

void raiseStackFailure(lua_State* state, ptrdiff_t needed) {
  if (sizeOf(state) > kMaxStack) raiseHandlerError(state);
  if (needed <= kMaxStack || !tryResizeCollecting(state, kMaxStack + kOverflowRoom)) raiseMemoryError(state);
  raiseError(state, "stack overflow");
}

void growStack(lua_State* state, ptrdiff_t count) {
  if (!tryGrowStack(state, count)) raiseStackFailure(state, state->top - state->stack + count);
}

void shrinkStack(lua_State* state) {
  if (state->stack == nullptr || sizeOf(state) <= 3 * kLargestFrame) return;
  const ptrdiff_t used = slotsInUse(state);
  if (sizeOf(state) > 3 * used) tryResizeStack(state, 2 * used);
}

void moveStack(lua_State* state) {
  constexpr ptrdiff_t kLargestMoved = 2048;  // or deep recursion would take quadratic time
  const ptrdiff_t size = sizeOf(state);
  if (size > kLargestMoved) return;
  const Heap& heap = state->global->heap;
  void* old_stack = state->stack;
  void* stack = heap.allocate(heap.allocator_data, nullptr, 0, bytesFor(size));
  if (stack == nullptr) return;
  std::memcpy(stack, old_stack, bytesFor(size));
  adoptStack(state, static_cast<Value*>(stack), size, reinterpret_cast<uintptr_t>(old_stack));
  std::memset(old_stack, 0xdb, bytesFor(size));
  heap.allocate(heap.allocator_data, old_stack, bytesFor(size), 0);
}

void leaveOverflow(lua_State* state) {
  if (sizeOf(state) <= kMaxStack) return;
  const ptrdiff_t used = slotsInUse(state);
  if (used <= kMaxStack) tryResizeStack(state, used < kMaxStack / 2 ? 2 * used : kMaxStack);
}

Frame Frame::caller() const { return callerOf(base); }

}  // namespace limb::vm
