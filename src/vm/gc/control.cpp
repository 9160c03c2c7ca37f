// Opening and closing a heap, and the options of lua_gc.
#include <algorithm>
#include <bit>
#include <new>
#include <utility>

#include "lua.h"
#include "vm/gc/collector_state.h"
#include "vm/object/allocation.h"
#include "vm/object/language.h"
#include "vm/object/string_set.h"
#include "vm/table/table_parts.h"

namespace limb::vm {
namespace {

constexpr size_t kFirstNursery = 32 * 1024;  // enough to open the standard libraries
constexpr uint32_t kFirstStringBuckets = 64;
constexpr uint32_t kFirstShapeCapacity = 32;

void collectAndFinalize(lua_State* state) {
  Collector* collector = state->global->heap.collector;
  collector->is_busy = true;
  collector->needs_full = false;
  collectFully(state);
  collector->is_growing = false;
  resumeMutator(state);
  if ((state->global->interrupts & kInterruptMemory) != 0) collectWhileStopped(state);
  runFinalizers(state, SIZE_MAX);
}

bool stepIncrementally(lua_State* state, int64_t bytes) {
  const Collector* collector = state->global->heap.collector;
  const size_t basic_step = size_t{1} << std::clamp(collector->tuning.step_size, 0, 40);
  const size_t work = workFor(collector, bytes > 0 ? bytes : basic_step) + 1;
  if (work > collector->bytes) return advanceMajor(state, kUnlimited);
  if (collector->phase == Phase::Young) collectYoung(state);
  return advanceMajor(state, static_cast<int64_t>(work));
}

// As in Lua, generational mode has cycles to end only while the heap keeps growing. A step is then a full collection.
bool stepGenerationally(lua_State* state, int64_t bytes) {
  Collector* collector = state->global->heap.collector;
  const bool is_full_step_due = bytes == 0 || (bytes > 0 && static_cast<size_t>(bytes) > allowedGrowth(collector));
  if (collector->phase != Phase::Young) advanceMajor(state, kUnlimited);
  if (collector->is_growing && is_full_step_due) {
    collectFully(state);
    return collector->is_growing;
  }
  collectYoung(state);
  if (isMajorDue(collector)) collectFully(state);
  return false;
}

// True when the step ended a cycle.
bool step(lua_State* state, int64_t bytes) {
  Collector* collector = state->global->heap.collector;
  if (collector->needs_full) collectAndFinalize(state);
  collector->is_busy = true;
  const bool has_ended = (collector->is_generational ? stepGenerationally : stepIncrementally)(state, bytes);
  resumeMutator(state);
  runFinalizers(state, SIZE_MAX);
  return has_ended;
}

int changeMode(lua_State* state, bool is_generational) {
  const bool was_generational = std::exchange(state->global->heap.collector->is_generational, is_generational);
  if (is_generational && !was_generational) collectAndFinalize(state);
  return was_generational ? LUA_GCGEN : LUA_GCINC;
}

#ifdef LIMB_LUA_5_5

// A host reads back what it has set. Limb's own pace holds for what it has not, and two parameters have no effect.
int exchangeParameter(Tuning& tuning, int parameter, int value) {
  if (parameter < 0 || parameter >= LUA_GCPN) return -1;
  if (value < 0) return tuning.parameters[parameter];
  constexpr int kUnbounded = 100000;
  if (parameter == LUA_GCPPAUSE) tuning.pause = std::min(value, kUnbounded);
  if (parameter == LUA_GCPSTEPMUL) tuning.step_multiplier = value != 0 ? value : kUnbounded;
  if (parameter == LUA_GCPSTEPSIZE) tuning.step_size = std::bit_width(static_cast<unsigned>(value) / 2);
  if (parameter == LUA_GCPMINORMAJOR) tuning.major_multiplier = value != 0 ? std::min(value, kUnbounded) : kUnbounded;
  return std::exchange(tuning.parameters[parameter], value);
}

int tune(lua_State* state, int what, const int64_t* values) {
  if (what == LUA_GCGEN || what == LUA_GCINC) return changeMode(state, what == LUA_GCGEN);
  return what == LUA_GCPARAM ? exchangeParameter(state->global->heap.collector->tuning, static_cast<int>(values[0]),
                                                 static_cast<int>(values[1]))
                             : -1;
}

#else

// Lua keeps these in a byte, in steps of four.
int setPercentage(int* parameter, int64_t value) {
  return std::exchange(*parameter, static_cast<uint8_t>(value / 4) * 4);
}

int tune(lua_State* state, int what, const int64_t* values) {
  Tuning& tuning = state->global->heap.collector->tuning;
  switch (what) {
    case LUA_GCSETPAUSE: return setPercentage(&tuning.pause, values[0]);
    case LUA_GCSETSTEPMUL: return setPercentage(&tuning.step_multiplier, values[0]);
    case LUA_GCGEN:
      if (values[1] != 0) setPercentage(&tuning.major_multiplier, values[1]);
      return changeMode(state, true);
    case LUA_GCINC:
      if (values[0] != 0) setPercentage(&tuning.pause, values[0]);
      if (values[1] != 0) setPercentage(&tuning.step_multiplier, values[1]);
      if (values[2] != 0) tuning.step_size = static_cast<int>(values[2]);
      return changeMode(state, false);
    default: return -1;
  }
}

#endif

template <typename... Lists>
void releaseLists(Lists&... lists) {
  (lists.release(), ...);
}

}  // namespace

bool tryOpenHeap(Global* global, Allocator allocate, void* allocator_data, uint64_t seed) {
  Heap& heap = global->heap;
  heap.allocate = allocate;
  heap.allocator_data = allocator_data;
  heap.seed = seed;
  heap.lookup_epoch = 1;
  void* block = allocate(allocator_data, nullptr, 0, sizeof(Collector));
  if (block == nullptr) return false;
  Collector* collector = heap.collector = new (block) Collector{};
  collector->heap = &heap;
  collector->live_colour = 1;
  collector->is_busy = true;
  heap.limit = SIZE_MAX;
  heap.footprint = collector->bytes = sizeof(Global) + sizeof(Collector);
  collector->nursery_size = collector->allowance = kFirstNursery;
  collector->next_shape_id = kEmptyShapeId;
  heap.debt = -static_cast<int64_t>(kFirstNursery);
  for (LargeHeader* ring : {&collector->young_large, &collector->old_large, &collector->unswept_large}) openRing(ring);
  if (!tryReserveGrayLists(collector) || !tryResizeStringSet(global, kFirstStringBuckets) ||
      !tryResizeWeakSet(global, &heap.shapes, kFirstShapeCapacity) || !tryMakeRootShapes(global)) {
    return false;
  }
  std::fill_n(heap.transition_hints, kTransitionHintCount, heap.empty_shape);
  global->empty_string = tryNewString(global, "", 0);
  return global->empty_string != nullptr;
}

void startCollector(Global* global) { global->heap.collector->is_busy = false; }

void closeHeap(Global* global) {
  Heap& heap = global->heap;
  Collector* collector = heap.collector;
  if (collector == nullptr) return;
  collector->live_colour = 0;
  collector->nursery_size = 0;  // so that nothing more is kept spare
  releaseSpareBlocks(global);
  for (LargeHeader* ring : {&collector->young_large, &collector->old_large, &collector->unswept_large}) {
    while (ring->next != ring) sweepFirstLarge(global, ring);
  }
  releaseAllPages(global);
  releaseStringSet(global);
  releaseWeakSet(global, &heap.shapes);
  releaseLists(collector->gray, collector->gray_spans, collector->remembered, collector->remembered_spans,
               collector->weak_spans, collector->ephemerons, collector->cleared_spans, collector->open_upvalues,
               collector->kept_shapes);
  releaseFinalizerLists(&heap);
  heap.allocate(heap.allocator_data, collector, sizeof(Collector), 0);
  heap.collector = nullptr;
}

size_t heapSize(const Global* global) { return global->heap.collector->bytes - unusedCellBytes(global); }

bool isCollecting(const Global* global) { return global->heap.collector->is_busy; }

int controlCollector(lua_State* state, int what, const std::array<int64_t, 3>& values) {
  Collector* collector = state->global->heap.collector;
  if (collector->is_busy || collector->is_finalizing) return -1;
  switch (what) {
    case LUA_GCSTOP:
    case LUA_GCRESTART: collector->is_stopped = what == LUA_GCSTOP; return 0;
    case LUA_GCCOLLECT: collectAndFinalize(state); return 0;
    case LUA_GCCOUNT: return static_cast<int>(heapSize(state->global) / 1024);
    case LUA_GCCOUNTB: return static_cast<int>(heapSize(state->global) % 1024);
    case LUA_GCSTEP: return step(state, values[0] * (kIsLua55 ? 1 : 1024)) ? 1 : 0;
    case LUA_GCISRUNNING: return collector->is_stopped ? 0 : 1;
    default: return tune(state, what, values.data());
  }
}

void setStress(Global* global, Stress stress) {
  global->heap.collector->stress = stress;
  global->heap.debt = 1;
  charge(global, 0);
}

}  // namespace limb::vm
