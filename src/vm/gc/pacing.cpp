// When collections are due.
//
// Memory alone would let a small heap run for hundreds of kilobytes between collections. But an object with a finalizer
// usually stands for something scarcer, such as a descriptor or a lock. So once a program has made a few of those, the
// collection that would finalize them comes after an amount of allocation that is in proportion to the live heap,
// however small. Being in proportion also keeps the cost of each byte constant when the heap is large.
#include <algorithm>

#include "vm/gc/collector_state.h"

namespace limb::vm {
namespace {

constexpr size_t kWorkPerByte = 8;
constexpr size_t kSmallestGrowth = size_t{512} << 10;
constexpr size_t kSmallestInterval = size_t{4} << 10;
constexpr size_t kVolumePerGrowth = 32;
constexpr size_t kLiveBytesPerOldFinalizer = 256;

// By how much the heap may grow over what the last major cycle found alive. What was kept only for finalizers does not
// count, or each backlog would allow a longer one.
size_t proportionalGrowth(const Collector* collector) {
  const Tuning& tuning = collector->tuning;
  const size_t percent = std::max(collector->is_generational ? tuning.major_multiplier : tuning.pause - 100, 0);
  const size_t reachable = collector->live_bytes - std::min(collector->resurrected_bytes, collector->live_bytes);
  return std::max(reachable / 100 * percent, kSmallestInterval);
}

// How much more may be allocated before the collection that finds finalizers to run.
size_t roomForFinalizers(const Collector* collector) {
  if (collector->new_finalizer_count < kManyFinalizers) return SIZE_MAX;
  const size_t growth = proportionalGrowth(collector);
  if (collector->is_generational) return std::max(growth / 2, collector->young_work);
  return growth - std::min(collector->volume, growth);
}

// In generational mode, an object that was in use at one young collection can be finalized only by a major cycle.
bool hasManyOldFinalizers(const Collector* collector) {
  const size_t promoted = collector->old_finalizable_count - collector->finalizable_at_major;
  return promoted >= kManyFinalizers && promoted * kLiveBytesPerOldFinalizer > proportionalGrowth(collector);
}

}  // namespace

size_t allowedGrowth(const Collector* collector) { return std::max(proportionalGrowth(collector), kSmallestGrowth); }

// Old garbage never shows as growth, so the volume allocated starts a cycle too.
bool isMajorDue(const Collector* collector) {
  const size_t growth = allowedGrowth(collector);
  if (collector->bytes > collector->live_bytes + growth || collector->volume > growth * kVolumePerGrowth) return true;
  if (collector->is_generational) return hasManyOldFinalizers(collector);
  const bool has_new_finalizer = collector->new_finalizer_count != 0;
  return (has_new_finalizer && collector->volume > growth) || roomForFinalizers(collector) == 0;
}

size_t nextAllowance(const Collector* collector) {
  if (collector->phase != Phase::Young) return kMajorStepInterval;
  return std::clamp(roomForFinalizers(collector), kSmallestInterval, collector->nursery_size);
}

void shortenAllowance(Global* global) {
  Collector* collector = global->heap.collector;
  const size_t cut = collector->allowance - std::min(nextAllowance(collector), collector->allowance);
  collector->allowance -= cut;
  charge(global, cut);
}

size_t workFor(const Collector* collector, size_t allocated) {
  const size_t percent = std::clamp(collector->tuning.step_multiplier, 25, 100000);
  return std::min(allocated, size_t{1} << 40) * kWorkPerByte * percent / 100;
}

void addDebt(Global* global, size_t bytes) { charge(global, bytes); }

void cancelDebt(Global* global, size_t bytes) {
  if (!global->heap.collector->is_finalizing) global->heap.debt -= static_cast<int64_t>(bytes);
}

}  // namespace limb::vm
