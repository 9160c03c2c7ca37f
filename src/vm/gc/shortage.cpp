// Collecting when memory has run out: in the middle of an allocation that failed, or at the safepoint after it.
#include <utility>

#include "vm/gc/collector_state.h"

namespace limb::vm {
namespace {

bool isShortOfMemory(Global* global) { return overdraftOf(global) > kMostOverdraft || !canAllocatePage(global); }

// After a full collection that freed too little. What is left may be garbage that waits for its finalizers, so they
// run even in a state that is stopped for lack of memory, unless they have been using that to take more.
void finalizeForRoom(lua_State* state) {
  Global* global = state->global;
  Collector* collector = global->heap.collector;
  if (collector->isPaused() || collector->pending.isEmpty() || overdraftOf(global) > 2 * kMostOverdraft) return;
  const uint32_t stop = global->interrupts.fetch_and(~uint32_t{kInterruptMemory}) & kInterruptMemory;
  resumeMutator(state);
  runFinalizers(state, SIZE_MAX);
  global->interrupts |= stop;
  collector->is_busy = true;
  collectFully(state);
}

}  // namespace

void collectAfterShortage(lua_State* state) {
  Collector* collector = state->global->heap.collector;
  const bool was_overdrawn = std::exchange(collector->has_new_overdraft, false);
  collector->needs_full = false;
  collectFully(state);
  if (!isShortOfMemory(state->global)) return;
  finalizeForRoom(state);
  if (!was_overdrawn || state->global->heap.hasRoomFor(kLargestPageSize)) return;
  resumeMutator(state);
  raiseMemoryError(state);
}

void collectWhileStopped(lua_State* state) {
  Collector* collector = state->global->heap.collector;
  if (collector->is_busy) return;
  collector->is_busy = true;
  collectFully(state);
  if (overdraftOf(state->global) > kMostOverdraft) finalizeForRoom(state);
  // The error is about to drop what the script holds, and the host should find that freed.
  collector->needs_full = overdraftOf(state->global) > kMostOverdraft;
  resumeMutator(state);
}

// The callers up the C stack may skip barriers for objects that they believe are new, so the next collection is full.
bool collectInEmergency(lua_State* state) {
  Collector* collector = state->global->heap.collector;
  collector->may_borrow = false;
  if (collector->is_busy) return false;
  collector->is_busy = collector->in_emergency = true;
  collectFully(state);
  collector->in_emergency = false;
  collector->needs_full = !collector->pending.isEmpty() || collector->has_new_overdraft;  // these cannot wait
  resumeMutator(state);
  collector->needs_full = true;
  return true;
}

}  // namespace limb::vm
