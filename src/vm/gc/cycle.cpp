// The order of work in young collections and major cycles.
//
// Major marking ends in the first step that can scan the roots, what the barrier remembered and all that those lead to
// within its budget. The budget doubles after each failure, so the last pause depends on what the program changes
// between two steps and not on the size of the heap.
#include <algorithm>
#include <utility>

#include "vm/exec/compiler.h"
#include "vm/gc/aging.h"
#include "vm/gc/collector_state.h"
#include "vm/object/allocation.h"
#include "vm/object/string_set.h"

namespace limb::vm {
namespace {

void giveBackDeadStrings(Global* global) {
  List<ExternalString>& strings = global->external_strings;
  for (uint32_t index = strings.size; index-- > 0;) {
    if (const String* copy = strings.data[index].copy; copy != nullptr && global->heap.collector->isLive(copy))
      continue;
    strings.data[index].giveBack();
    strings.data[index] = strings.data[--strings.size];
  }
}

constexpr size_t kLargestStep = size_t{2} << 20;
constexpr size_t kMaxKeptShapes = 4096;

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
  shapes.has_overflowed = false;
}

void closeIfThreadIsDead(const Collector* collector, Upvalue* upvalue) {
  if (!upvalue->isOpen() || collector->isLive(upvalue->open.thread)) return;
  upvalue->closed = *upvalue->location;
  upvalue->location = &upvalue->closed;
}

void closeUpvaluesOfDeadThreads(Global* global) {
  Collector* collector = global->heap.collector;
  WorkList<Upvalue*>& upvalues = collector->open_upvalues;
  while (!upvalues.isEmpty()) closeIfThreadIsDead(collector, upvalues.pop());
  if (!std::exchange(upvalues.has_overflowed, false)) return;
  forEachLiveObject(global, [=](Object* object) {
    if (object->kind == Tag::Upvalue) closeIfThreadIsDead(collector, static_cast<Upvalue*>(object));
  });
}

// Since a table was scanned, its cleared entries may have been set again, and it may have stopped being weak. The lists
// of spans allow for both. Without them, every table has to be scanned as it is now.
void rescanChangedTables(Global* global) {
  Collector* collector = global->heap.collector;
  rescanRefilledEntries(collector);
  if (!collector->cleared_spans.has_overflowed && !collector->weak_spans.has_overflowed &&
      !collector->ephemerons.has_overflowed) {
    return;
  }
  forEachLiveObject(global, [=](Object* object) {
    if (object->kind == Tag::Table) unlist(collector, object);
  });
}

// Resurrected objects leave weak values before their finalizers run, and weak keys only afterwards.
void finishMarking(Global* global, bool is_young) {
  Collector* collector = global->heap.collector;
  const bool finalizers_are_due = !is_young || collector->is_generational;
  ageTableHistory(global);
  if (!is_young) rescanChangedTables(global);
  markToFixedPoint(global);
  if (finalizers_are_due) clearWeakSpans(global, kWeakValues);
  const size_t userdata_bytes = markFinalizable(collector, finalizers_are_due);
  if (!is_young) {
    collector->garbage_overhead = userdata_bytes + drainAll(global);
    collector->finalizable_at_major = collector->finalizable.count;
  }
  markToFixedPoint(global);
  keepShapes(collector);
  drainAll(global);
  if (global->compiler != nullptr) global->compiler->finishMarking(is_young);
  markToFixedPoint(global);
  const size_t cleared_bytes = clearWeakSpans(global, kWeakKeys | kWeakValues);
  if (!is_young) collector->garbage_overhead += cleared_bytes + global->heap.strings.mask * sizeof(StringSet::Bucket);
  collector->weak_spans.clear();
  collector->ephemerons.clear();
  forgetDeadKeys(global);
  closeUpvaluesOfDeadThreads(global);
  giveBackDeadStrings(global);
  collector->gray.clear();
  collector->gray_spans.clear();
  for (Shape*& hint : global->heap.transition_hints) {
    if (!collector->isLive(hint)) hint = global->heap.empty_shape;
  }
  for (String*& name : collector->recent_names) {
    if (name != nullptr && !collector->isLive(name)) name = nullptr;
  }
  collector->young_bytes = 0;
}

void beginMarking(lua_State* state) {
  Heap& heap = state->global->heap;
  Collector* collector = heap.collector;
  heap.member_mark = collector->live_colour;
  collector->live_colour ^= kMarkColours;
  collector->phase = Phase::Marking;
  collector->remembered.clear();
  collector->remembered_spans.clear();
  if (collector->old_kept_count == kMaxKeptShapes) collector->kept_shapes.count = 0;
  collector->old_kept_count = collector->old_finalizable_count = 0;
  collector->finish_attempts = 0;
  collector->has_kept_weak_values = false;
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
  collector->earlier_live_bytes = std::exchange(collector->live_bytes, collector->bytes);
  beginSweep(global);
  return true;
}

// The heap counts as growing once half of its allowed growth survives a major cycle, and until it gains under an
// eighth.
bool isGrowing(const Collector* collector) {
  const size_t before = collector->earlier_live_bytes;
  const size_t gain = collector->is_growing ? before / 8 : before / 200 * collector->tuning.major_multiplier;
  return collector->is_generational && collector->live_bytes >= before + gain;
}

void endSweep(Global* global) {
  Collector* collector = global->heap.collector;
  releaseSpareBlocks(global);
  settleOverdraft(global);
  shrinkFinalizerLists(&global->heap);
  collector->is_growing = isGrowing(collector);
  global->heap.unswept_colour = 0;
  collector->phase = Phase::Young;
  collector->earlier_volume += collector->volume;
  collector->volume = collector->large_garbage = collector->work_owed = 0;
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
    const FullPages earlier = newestFullPages(collector);
    collectYoung(state, weakValuesDue(collector));
    reviewTableSites(state->global, earlier);
    if (isMajorDue(collector)) advanceMajor(state, static_cast<int64_t>(workFor(collector, kMajorStepInterval)));
    return;
  }
  if (collector->phase == Phase::Sweeping && collector->young_bytes >= collector->nursery_size)
    collectYoung(state, weakValuesDue(collector));
  payForAllocation(state, allocated);
}

// Runs through young collections and small steps of major cycles in turn.
void doStressWork(lua_State* state) {
  Collector* collector = state->global->heap.collector;
  if (collector->phase != Phase::Marking)
    collectYoung(state, collector->volume % 2 == 0 ? WeakValues::Keep : WeakValues::Clear);
  if (collector->phase != Phase::Young || ++collector->volume > 64) {
    advanceMajor(state, static_cast<int64_t>(collector->bytes / 32));
  }
  if (collector->stress != Stress::CollectAndCheck) return;
  rememberRunningThreads(state);
  if (const char* fault = checkHeap(state->global)) abortOnHeapFault(fault);
}

}  // namespace

void collectYoung(lua_State* state, WeakValues weak_values) {
  Global* global = state->global;
  Collector* collector = global->heap.collector;
  int64_t budget = kUnlimited;
  rememberRunningThreads(state);
  AgingStrings aging(global);
  markRoots(state);
  drain(global, &budget);
  aging.reveal();
  if (weak_values == WeakValues::Keep) collector->has_kept_weak_values |= keepWeakValues(global);
  finishMarking(global, true);
  const size_t promoted_bytes = sweepYoung(global);
  aging.returnToNursery();
  collector->young_work = kUnlimited - budget;
  resizeNursery(collector, promoted_bytes);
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
  settleOverdraft(global);
  if (overdraftOf(global) <= kMostOverdraft) global->interrupts &= ~uint32_t{kInterruptMemory};
}

void resumeMutator(lua_State* state) {
  Global* global = state->global;
  Collector* collector = global->heap.collector;
  rememberRunningThreads(state);
  collector->allowance = nextAllowance(collector);
  tryReserveGrayLists(collector);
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
  const bool is_paused = collector->isPaused();
  if (collector->is_busy || (is_paused && !collector->has_new_overdraft && !must_renumber)) {
    global->interrupts.fetch_and(~kInterruptCollect, std::memory_order_relaxed);
    if (collector->is_stopped) collector->allowance = kMostLeeway;
    global->heap.debt = -static_cast<int64_t>(collector->allowance);
    return;
  }
  collector->is_busy = true;
  if (collector->needs_full || collector->has_new_overdraft) {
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
  if (!is_paused) runFinalizers(state, std::max(collector->allowance, kMajorStepInterval) / 16);
}

}  // namespace limb::vm
