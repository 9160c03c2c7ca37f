// The order of work in young collections and major cycles, and when each is due.
//
// Major marking ends in the first step that can scan the roots, what the barrier remembered and all that those lead to
// within its budget. The budget doubles after each failure, so the last pause depends on what the program changes
// between two steps and not on the size of the heap.
#include <algorithm>
#include <utility>

#include "vm/gc/collector_state.h"
#include "vm/gc/storage.h"
#include "vm/gc/string_set.h"
#include "vm/runtime/compiler.h"

namespace limb::vm {
namespace {

constexpr size_t kKilobyte = 1024;
constexpr size_t kSmallestNursery = 256 * kKilobyte;
constexpr size_t kLargestNursery = 2048 * kKilobyte;
constexpr size_t kNurseryPerWork = 16;  // the nursery grows until marking is this small a share of it
constexpr size_t kMajorStepInterval = 64 * kKilobyte;
constexpr size_t kWorkPerByte = 8;
constexpr size_t kLargestStep = 2048 * kKilobyte;
constexpr size_t kSmallestGrowth = 512 * kKilobyte;
constexpr size_t kMaxKeptShapes = 4096;
constexpr int64_t kUnlimited = INT64_MAX / 4;

void keepShapes(Collector* collector) {
  WorkList<Shape*>& shapes = collector->kept_shapes;
  size_t kept = collector->old_kept_count;
  for (size_t index = kept; index < shapes.count && kept < kMaxKeptShapes; index++) {
    Shape* shape = shapes[index];
    if (shape->metatable != nullptr && !collector->isLive(shape->metatable)) continue;
    markObject(collector, shape);
    shapes[kept++] = shape;
  }
  shapes.count = collector->old_kept_count = kept;
}

void closeUpvaluesOfDeadThreads(Collector* collector) {
  while (!collector->open_upvalues.isEmpty()) {
    Upvalue* upvalue = collector->open_upvalues.pop();
    if (!upvalue->isOpen() || collector->isLive(upvalue->open.thread)) continue;
    upvalue->closed = *upvalue->location;
    upvalue->location = &upvalue->closed;
  }
}

// Resurrected objects leave weak values before their finalizers run, and weak keys only afterwards.
void finishMarking(Global* global, bool is_young) {
  Collector* collector = global->heap.collector;
  const bool finalizers_are_due = !is_young || collector->is_generational;
  learnTableSites(global);
  std::fill_n(collector->samples, Collector::kSampleCount, SiteSample{});
  std::ranges::fill(collector->recent_holders, nullptr);
  if (!is_young) rescanRefilledEntries(collector);
  markToFixedPoint(global);
  if (finalizers_are_due) clearWeakSpans(collector, kWeakValues);
  markFinalizable(collector, finalizers_are_due);
  markToFixedPoint(global);
  keepShapes(collector);
  drainAll(global);
  if (global->compiler != nullptr) global->compiler->finishMarking(is_young);
  markToFixedPoint(global);
  clearWeakSpans(collector, kWeakKeys | kWeakValues);
  collector->weak_spans.count = collector->ephemerons.count = 0;
  forgetDeadKeys(collector);
  closeUpvaluesOfDeadThreads(collector);
  for (Shape*& hint : global->heap.transition_hints) {
    if (!collector->isLive(hint)) hint = global->heap.empty_shape;
  }
  for (String*& name : collector->recent_names) {
    if (name != nullptr && !collector->isLive(name)) name = nullptr;
  }
  collector->young_bytes = 0;
}

// Few survivors keep the nursery small enough for the cache. Many make it grow, which gives them time to die.
void resizeNursery(Collector* collector, size_t work) {
  const size_t largest = std::clamp(collector->live_bytes, 4 * kSmallestNursery, kLargestNursery);
  const size_t wanted = std::max(work * kNurseryPerWork, collector->nursery_size / 8 * 7);
  // A deep stack is scanned every time, whatever survives.
  collector->nursery_size = std::max(std::clamp(wanted, kSmallestNursery, largest), work / 2);
}

void beginMarking(lua_State* state) {
  Heap& heap = state->global->heap;
  Collector* collector = heap.collector;
  heap.member_mark = collector->live_colour;
  collector->live_colour ^= kMarkColours;
  collector->phase = Phase::Marking;
  collector->remembered.count = collector->remembered_spans.count = 0;
  if (collector->old_kept_count == kMaxKeptShapes) collector->kept_shapes.count = 0;
  collector->old_kept_count = collector->old_finalizable_count = 0;
  collector->has_new_finalizer = false;
  collector->finish_attempts = 0;
  collector->bytes_at_marking = collector->bytes;
  for (size_t index = collector->next_pending; index < collector->pending.count; index++) {
    markObject(collector, collector->pending[index]);
  }
  markRoots(state);
}

bool advanceMarking(lua_State* state, int64_t* budget) {
  Global* global = state->global;
  Collector* collector = global->heap.collector;
  const int64_t whole_budget = *budget;
  if (!drain(global, budget)) return false;
  markRoots(state);
  const int doublings = std::min(collector->finish_attempts++, 20);
  int64_t last_budget = std::max(whole_budget, std::min<int64_t>(whole_budget, kLargestStep) << doublings);
  if (!drain(global, &last_budget)) return false;
  finishMarking(global, false);
  global->heap.unswept_colour = std::exchange(global->heap.member_mark, 0);
  collector->phase = Phase::Sweeping;
  collector->live_bytes = collector->bytes;
  beginSweep(global);
  return true;
}

void endSweep(Global* global) {
  Collector* collector = global->heap.collector;
  releaseSpareBlocks(global);
  global->heap.unswept_colour = 0;
  collector->phase = Phase::Young;
  collector->volume = collector->work_owed = 0;
}

// A large allocation is paid for over several steps, unless the heap is running away from the cycle.
void payForAllocation(lua_State* state, size_t allocated) {
  Collector* collector = state->global->heap.collector;
  collector->work_owed += workFor(collector, allocated);
  const bool is_behind = collector->bytes / 2 > collector->bytes_at_marking;
  const size_t work = is_behind ? collector->work_owed : std::min(collector->work_owed, kLargestStep);
  collector->work_owed -= work;
  advanceMajor(state, static_cast<int64_t>(work));
}

void doDueWork(lua_State* state, size_t allocated) {
  Collector* collector = state->global->heap.collector;
  collector->young_bytes += allocated;
  collector->volume += allocated;
  if (collector->phase == Phase::Young) {
    collectYoung(state);
    if (isMajorDue(collector)) advanceMajor(state, static_cast<int64_t>(workFor(collector, kMajorStepInterval)));
    return;
  }
  if (collector->phase == Phase::Sweeping && collector->young_bytes >= collector->nursery_size) collectYoung(state);
  payForAllocation(state, allocated);
}

// Runs through young collections and small steps of major cycles in turn.
void doStressWork(lua_State* state) {
  Collector* collector = state->global->heap.collector;
  if (collector->phase != Phase::Marking) collectYoung(state);
  if (collector->phase != Phase::Young || ++collector->volume > 64) {
    advanceMajor(state, static_cast<int64_t>(collector->bytes / 32));
  }
  if (collector->stress != Stress::CollectAndCheck) return;
  rememberRunningThreads(state);
  if (const char* fault = checkHeap(state->global)) abortOnHeapFault(fault);
}

void collectAfterShortage(lua_State* state) {
  Collector* collector = state->global->heap.collector;
  const bool was_overdrawn = std::exchange(collector->is_overdrawn, false);
  collector->needs_full = false;
  collectFully(state);
  if (!was_overdrawn || canAllocatePage(state->global)) return;
  resumeMutator(state);
  raiseMemoryError(state);
}

}  // namespace

// Old garbage never shows as growth, so the volume allocated starts a cycle too: soon if there may be finalizers to
// run.
bool isMajorDue(const Collector* collector) {
  const Tuning& tuning = collector->tuning;
  const size_t percent = std::max(collector->is_generational ? tuning.major_multiplier : tuning.pause - 100, 0);
  const size_t growth = std::max(collector->live_bytes / 100 * percent, kSmallestGrowth);
  const size_t volume = collector->has_new_finalizer && !collector->is_generational ? growth : growth * 32;
  return collector->bytes > collector->live_bytes + growth || collector->volume > volume;
}

size_t workFor(const Collector* collector, size_t allocated) {
  const size_t percent = std::clamp(collector->tuning.step_multiplier, 25, 100000);
  return std::min(allocated, size_t{1} << 40) * kWorkPerByte * percent / 100;
}

void collectYoung(lua_State* state) {
  Global* global = state->global;
  int64_t budget = kUnlimited;
  markRoots(state);
  drain(global, &budget);
  finishMarking(global, true);
  sweepYoung(global);
  resizeNursery(global->heap.collector, kUnlimited - budget);
}

bool advanceMajor(lua_State* state, int64_t budget) {
  Collector* collector = state->global->heap.collector;
  if (collector->phase == Phase::Young) beginMarking(state);
  if (collector->phase == Phase::Marking && !advanceMarking(state, &budget)) return false;
  if (!sweepSome(state->global, &budget)) return false;
  endSweep(state->global);
  return true;
}

void collectFully(lua_State* state) {
  Global* global = state->global;
  Collector* collector = global->heap.collector;
  if (collector->phase != Phase::Young) advanceMajor(state, kUnlimited);
  advanceMajor(state, kUnlimited);
  releaseSparePages(global);
  shrinkStringSet(global);
  shrinkWeakSet(global, &global->heap.shapes);
  if (!global->heap.isFarPastLimit()) global->interrupts &= ~uint32_t{kInterruptMemory};
}

void resumeMutator(lua_State* state) {
  Global* global = state->global;
  Collector* collector = global->heap.collector;
  rememberRunningThreads(state);
  collector->allowance = collector->phase == Phase::Young ? collector->nursery_size : kMajorStepInterval;
  global->heap.debt = -static_cast<int64_t>(collector->allowance);
  if (collector->stress != Stress::Off || collector->needs_full) global->heap.debt = 1;
  global->interrupts.fetch_and(~kInterruptCollect, std::memory_order_relaxed);
  if (collector->stress == Stress::Off) charge(global, 0);
  collector->is_busy = false;
}

void collectStep(lua_State* state) {
  Global* global = state->global;
  Collector* collector = global->heap.collector;
  const bool must_renumber = collector->next_shape_id > kLastSafeShapeId;
  const bool is_paused = collector->is_stopped || collector->is_finalizing || collector->is_closing;
  if (collector->is_busy || (is_paused && !collector->is_overdrawn && !must_renumber)) {
    global->interrupts.fetch_and(~kInterruptCollect, std::memory_order_relaxed);
    global->heap.debt = -static_cast<int64_t>(collector->allowance);
    return;
  }
  collector->is_busy = true;
  if (collector->needs_full || collector->is_overdrawn) {
    collectAfterShortage(state);
  } else if (must_renumber) {
    renumberShapes(state);
  } else if (collector->stress != Stress::Off) {
    doStressWork(state);
  } else {
    doDueWork(state, std::max<int64_t>(global->heap.debt + static_cast<int64_t>(collector->allowance), 1));
  }
  resumeMutator(state);
  // More than the allowance can register, so the queue empties.
  if (!is_paused) runFinalizers(state, collector->allowance / 16);
}

// The callers up the C stack may skip barriers for objects that they believe are new, so the next collection is full.
bool collectInEmergency(lua_State* state) {
  Collector* collector = state->global->heap.collector;
  if (collector->is_busy) return false;
  collector->is_busy = collector->in_emergency = true;
  collectFully(state);
  collector->in_emergency = false;
  collector->needs_full = true;
  resumeMutator(state);
  return true;
}

}  // namespace limb::vm
