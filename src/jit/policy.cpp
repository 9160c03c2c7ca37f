#include "jit/policy.h"

#include <algorithm>

namespace limb::jit {

namespace {

struct Threshold {
  int32_t least;
  int32_t per_trace;
  int32_t per_rest;
  int32_t most;
};

// By Spot. A trace takes as long to compile as an exit takes 300 times over.
constexpr Threshold kThresholds[] = {{60, 120, 400, 100000}, {150, 240, 600, 60000}, {20, 1, 2, 300}, {10, 1, 2, 300}};
// Starting the compiler takes as long as twenty traces, which a script that barely loops should not pay.
constexpr int kChecksBeforeStart = 12;
constexpr uint32_t kFreeTraces = 8;
constexpr int kFreeAttempts = 4;
constexpr int kMostDoublings = 12;
constexpr size_t kMostCounters = 1 << 14;

}  // namespace

int32_t Policy::firstCheck(Spot spot) const { return is_eager ? 1 : kThresholds[static_cast<int>(spot)].least; }

int32_t Policy::threshold(Spot spot) const {
  if (is_eager) return 1;
  const Threshold& row = kThresholds[static_cast<int>(spot)];
  const int64_t counted = traces - std::min(traces, kFreeTraces);
  return static_cast<int32_t>(std::min<int64_t>(row.least + row.per_trace * counted + row.per_rest * rest(), row.most));
}

bool Policy::isHot(vm::Prototype* prototype, int32_t* counter) {
  const Spot spot = counter == &prototype->heat ? Spot::Call : Spot::Loop;
  if (!is_eager && checks_ < kChecksBeforeStart) {
    ++checks_;
    *counter = firstCheck(spot);
    return false;
  }
  const int32_t wanted = threshold(spot);
  if (wanted == firstCheck(spot)) return true;
  // Counters of functions that are long gone pile up.
  if (served_.size() >= kMostCounters) served_.clear();
  while (prototype->serial == 0) prototype->serial = ++last_serial_;
  Served& served = served_[counter];
  if (served.serial != prototype->serial) served = {prototype->serial, firstCheck(spot)};
  // Close is enough, or a threshold that keeps growing would never be met.
  if (served.count >= wanted - wanted / 4) return true;
  *counter = wanted - served.count;
  served.count = wanted;
  return false;
}

bool Policy::hasWaited(Warmth& warmth, int32_t threshold) {
  const int doublings = std::clamp(warmth.attempts - kFreeAttempts, 0, kMostDoublings);
  if (++warmth.count < threshold << doublings) return false;
  --warmth.count;
  warmth.attempts += warmth.attempts < UINT8_MAX;
  return true;
}

}  // namespace limb::jit
