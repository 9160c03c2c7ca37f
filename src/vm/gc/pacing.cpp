// When collections are due.
//
// A collection has a fixed cost, so a busy state wants a few hundred kilobytes between two, however small its heap. But
// a host may have thousands of states that each do little. So a state earns that *leeway* by allocating.
//
// An object with a finalizer usually stands for something scarcer than memory, such as a descriptor or a lock. So once
// a program has made a few of those, the collection that would finalize them comes after an amount of allocation that
// is in proportion to the live heap, with no leeway. Being in proportion also keeps the cost of each byte constant when
// the heap is large.
#include <algorithm>

#include "vm/gc/collector_state.h"

namespace limb::vm {
namespace {

constexpr size_t kWorkPerByte = 8;
constexpr size_t kLeastLeeway = size_t{4} << 10;
constexpr size_t kIdleVolume = size_t{1} << 20;  // earns none
constexpr size_t kVolumePerLeeway = 64;          // so that earning all of it takes a few hundred collections
constexpr size_t kHeapPerLeeway = 16;
constexpr size_t kNurseryPerLeeway = 8;
constexpr size_t kLargestNursery = size_t{2} << 20;
constexpr size_t kNurseryPerWork = 16;  // the nursery grows until marking is this small a share of it
constexpr size_t kSmallestInterval = size_t{4} << 10;
constexpr size_t kVolumePerGrowth = 32;
constexpr size_t kVolumePerGrowthWithWeakValues = 8;
constexpr size_t kLiveBytesPerOldFinalizer = 256;

// A heap that is large has it all from the start.
size_t leewayOf(const Collector* collector) {
  const size_t volume = collector->earlier_volume + collector->volume;
  const size_t earned = (volume - std::min(volume, kIdleVolume)) / kVolumePerLeeway;
  return std::clamp(std::max(earned, collector->bytes / kHeapPerLeeway), kLeastLeeway, kMostLeeway);
}

// What is there only because of garbage does not count, or each backlog would allow a longer one.
size_t reachableBytes(const Collector* collector) {
  return collector->live_bytes - std::min(collector->garbage_overhead, collector->live_bytes);
}

// By how much the heap may grow over what the last major cycle found alive.
size_t proportionalGrowth(const Collector* collector) {
  const Tuning& tuning = collector->tuning;
  const size_t percent = std::max(collector->is_generational ? tuning.major_multiplier : tuning.pause - 100, 0);
  return std::max(reachableBytes(collector) / 100 * percent, kSmallestInterval);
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

// Few survivors keep the nursery small enough for the cache. Many make it grow, which gives them time to die.
void resizeNursery(Collector* collector, size_t promoted_bytes) {
  const size_t work = collector->young_work;
  const size_t leeway = leewayOf(collector);
  const size_t largest = std::min(std::clamp(collector->live_bytes, kLargestNursery / 2, kLargestNursery),
                                  leeway + (leeway - kLeastLeeway) * kNurseryPerLeeway);
  const size_t wanted = std::max((work + promoted_bytes) * kNurseryPerWork, collector->nursery_size / 8 * 7);
  // A deep stack is scanned every time, whatever survives.
  collector->nursery_size = std::max(std::clamp(wanted, leeway, largest), work / 2);
}

// A cache with weak values relies on collections being rare in a large heap. So a young one that comes after little
// allocation, for the size of the heap, leaves them to the next major cycle.
WeakValues weakValuesDue(const Collector* collector) {
  return collector->young_bytes < reachableBytes(collector) / 2 ? WeakValues::Keep : WeakValues::Clear;
}

size_t allowedGrowth(const Collector* collector) {
  return std::max(proportionalGrowth(collector), 2 * leewayOf(collector));
}

// Old garbage never shows as growth, so the volume allocated starts a cycle too. Large objects count a quarter there:
// filling one takes far less time than marking as many bytes of small ones.
bool isMajorDue(const Collector* collector) {
  const size_t activity = collector->volume - std::min(collector->large_garbage, collector->volume) / 4 * 3;
  const size_t growth = allowedGrowth(collector);
  if (collector->bytes > collector->live_bytes + growth || activity > growth * kVolumePerGrowth) return true;
  if (collector->has_kept_weak_values && activity > growth * kVolumePerGrowthWithWeakValues) return true;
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
