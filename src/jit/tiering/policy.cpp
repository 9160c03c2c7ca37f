// See policy.h.
#include "jit/tiering/policy.h"

namespace limb::jit {
namespace {

// By Spot.
constexpr Threshold kThresholds[] = {kLoopThreshold, kCallThreshold, kCallThreshold, kExitThreshold, kEntryThreshold};

int workPerVisit(Spot spot, int length) {
  return spot >= Spot::Exit ? kWorkPerExit : std::min(length, kMostWorkPerVisit) + 1;
}

void addVisits(Warmth& warmth, int64_t visits) {
  warmth.count = static_cast<int32_t>(std::min<int64_t>(warmth.count + visits, INT32_MAX));
}

}  // namespace

int32_t Policy::firstCount(Spot spot) const {
  const bool is_at_once = options_.mode == Mode::Eager || options_.mode == Mode::Baseline;
  return is_at_once ? 1 : kThresholds[static_cast<int>(spot)].visits;
}

bool Policy::hasStarted(Spot spot, int32_t* counter) {
  if (options_.mode != Mode::On || checks_ == kChecksBeforeStart) return true;
  ++checks_;
  *counter = firstCount(spot);
  return false;
}

int64_t Policy::visitsWanted(const Warmth& warmth, Spot spot, int length) const {
  if (options_.mode == Mode::Baseline) return INT64_MAX;
  const Threshold& threshold = kThresholds[static_cast<int>(spot)];
  const int64_t steps =
      options_.mode == Mode::Eager ? 0 : std::min<int64_t>(debt_ / kWorkPerByte / kDebtPerStep, threshold.most_steps);
  const int64_t visits = firstCount(spot) + ((threshold.work << steps) - threshold.work) / workPerVisit(spot, length);
  return std::min<int64_t>(visits << warmth.doublings(), INT32_MAX);
}

int64_t Policy::count(Warmth& warmth, Spot spot, int length, int32_t* counter) {
  const int weight = workPerVisit(spot, length);
  const int64_t work = int64_t{warmth.period != 0 ? warmth.period : firstCount(spot)} * weight;
  addVisits(warmth, work / weight);
  debt_ -= std::min(debt_, work);
  // The periods grow, so that a function is soon looked at again while it may still be interpreted.
  const int64_t left = visitsWanted(warmth, spot, length) - warmth.count;
  *counter = warmth.period =
      static_cast<int16_t>(std::min<int64_t>({left > 0 ? left : kLongestPeriod, warmth.count, kLongestPeriod}));
  return work;
}

void Policy::countExit(Warmth& warmth) {
  addVisits(warmth, 1);
  has_lost_ |= warmth.doublings() != 0;
}

bool Policy::hasCredit() {
  largest_heap_ = std::max(largest_heap_, global_->heap.footprint);
  return options_.mode != Mode::On || debt_ / kWorkPerByte < kMostDebt + static_cast<int64_t>(largest_heap_ / 4);
}

bool Policy::isWarm(const vm::Prototype* prototype, int64_t work) const {
  return options_.mode != Mode::On || work >= kWarmRuns * (prototype->code.size + kInstallLength);
}

}  // namespace limb::jit
