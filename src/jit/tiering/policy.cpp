#include "jit/tiering/policy.h"
#include "jit/tiering/tuning.h"

#include <algorithm>

namespace limb::jit {

namespace {

constexpr Threshold kThresholds[] = {kLoopThreshold, kCallThreshold, kExitThreshold, kEntryThreshold};  // by Spot

int doublingsAfter(int attempts) { return std::clamp(attempts - kFreeAttempts, 0, kMostDoublings); }

}  // namespace

int32_t Policy::firstCheck(Spot spot) const { return is_eager_ ? 1 : kThresholds[static_cast<int>(spot)].least; }

int32_t Policy::threshold(Spot spot) const {
  if (is_eager_) return 1;
  const Threshold& row = kThresholds[static_cast<int>(spot)];
  const int64_t counted = traces_ - std::min(traces_, kFreeTraces);
  return static_cast<int32_t>(
      std::min<int64_t>(row.least + row.per_trace * counted + row.per_backoff * backoff_, row.most));
}

Policy::Tally& Policy::tallyOf(vm::Prototype* prototype, int32_t* counter) {
  if (tallies_.size() >= kMostTallies) tallies_.clear();
  if (prototype->serial == 0) warm_size_ += prototype->code.size;
  while (prototype->serial == 0) prototype->serial = ++last_serial_;
  Tally& tally = tallies_[counter];
  if (tally.serial != prototype->serial) tally = {.serial = prototype->serial, .epoch = epoch_};
  if (tally.epoch != epoch_) tally.in_epoch = 0;
  tally.epoch = epoch_;
  return tally;
}

// The square of the sum over the sum of the squares is the number of equally busy spots that the profile is as flat as.
void Policy::wait(vm::Prototype* prototype, int32_t* counter, int32_t count) {
  Tally& tally = tallyOf(prototype, counter);
  *counter = count;
  tally.total += count;
  debt_ -= std::min(debt_, int64_t{count} * std::min(prototype->code.size, kMostWorkPerVisit));
  epoch_squares_ += int64_t{count} * (2 * tally.in_epoch + count);
  tally.in_epoch += count;
  if ((epoch_sum_ += count) < kEpochLength) return;
  const bool is_focused = epoch_sum_ * epoch_sum_ <= kFewSpots * epoch_squares_;
  focused_epochs_ = is_focused ? std::min(focused_epochs_ + 1, static_cast<int>(std::size(kBackoffHalvings)) - 1) : 0;
  epoch_sum_ = epoch_squares_ = 0;
  ++epoch_;
  ++epochs_passed_;
  updateBackoff();
}

void Policy::updateBackoff() {
  // After the first epoch, libraries that were only loaded no longer count.
  const uint64_t loaded = global_->loaded_size - size_before_;
  const uint64_t size = epochs_passed_ == 0 ? loaded : std::min(loaded, warm_size_ * kLoadedPerWarm);
  const uint64_t excess = std::max(size, kSmallProgram) - kSmallProgram;
  const uint64_t halvings =
      std::min<uint64_t>(kBackoffHalvings[focused_epochs_] + epochs_passed_ / kEpochsPerHalving, 63);
  backoff_ = is_eager_ ? 0 : static_cast<int32_t>(std::min(excess / kInstructionsPerBackoff, kMostBackoff) >> halvings);
}

bool Policy::hasCredit() {
  largest_heap_ = std::max(largest_heap_, global_->heap.footprint);
  return is_eager_ || debt_ / kWorkPerByte < kFirstCredit + static_cast<int64_t>(largest_heap_ / 4);
}

bool Policy::isHot(vm::Prototype* prototype, int32_t* counter) {
  const Spot spot = counter == &prototype->heat ? Spot::Call : Spot::Loop;
  if (!isDue(prototype, counter, spot)) return false;
  Tally& tally = tallyOf(prototype, counter);
  if (tally.owed != 0 || !hasCredit()) {
    const int32_t count = tally.owed != 0 ? std::min(tally.owed, kSamplingPeriod) : kSamplingPeriod;
    tally.owed -= std::min(tally.owed, count);
    wait(prototype, counter, count);
    return false;
  }
  tally.attempts += tally.attempts < UINT8_MAX;
  if (const int doublings = doublingsAfter(tally.attempts); doublings != 0) tally.owed = firstCheck(spot) << doublings;
  return true;
}

bool Policy::isDue(vm::Prototype* prototype, int32_t* counter, Spot spot) {
  if (global_->numeric_calls - numeric_calls_before_ >= kNumericCallsPerTrace) {
    numeric_calls_before_ = global_->numeric_calls;
    return tallyOf(prototype, counter).is_urgent = true;
  }
  if (!is_eager_ && checks_ < kChecksBeforeStart) {
    ++checks_;
    *counter = firstCheck(spot);
    return false;
  }
  updateBackoff();
  const int64_t wanted = threshold(spot) - firstCheck(spot);
  if (wanted == 0) return true;
  const Tally& tally = tallyOf(prototype, counter);
  // Close is enough, or a threshold that keeps growing would never be met.
  const bool is_due = tally.total >= wanted - wanted / 4;
  if (is_due && (backoff_ < kFlatBackoff || tally.in_epoch > std::max(epoch_sum_, kEpochLength / 4) / 4)) return true;
  // The first wait is short, so that a spot which is never reached again counts for little.
  const int64_t left = is_due ? kSamplingPeriod : wanted - tally.total;
  wait(prototype, counter,
       static_cast<int32_t>(std::min<int64_t>({left, tally.total + firstCheck(spot), kSamplingPeriod})));
  return false;
}

void Policy::rest(vm::Prototype* prototype, int32_t* counter) {
  if (backoff_ != 0 && !tallyOf(prototype, counter).is_urgent) wait(prototype, counter, backoff_);
}

void Policy::startAfresh() {
  traces_ = 0;
  warm_size_ = epochs_passed_ = 0;
  size_before_ = global_->loaded_size;
  updateBackoff();
}

void Policy::spend(int64_t bytes) { debt_ += bytes * kWorkPerByte; }

// For a run that has ended in the interpreter. If there is no credit for that, the run is lost.
bool Policy::trySpend(int64_t bytes) {
  const bool can_pay = hasCredit();
  if (can_pay) spend(bytes);
  has_lost_ |= !can_pay;
  return can_pay;
}

bool Policy::admits(const vm::Prototype* prototype) {
  if (is_eager_ || prototype->compiler_data != nullptr) return true;
  const bool is_warm = prototype->serial != 0;
  return trySpend(is_warm ? kRecordsCost : kExitCost) && is_warm;
}

bool Policy::isHot(Warmth& warmth, Spot spot) {
  const int doublings = doublingsAfter(warmth.attempts + warmth.earlier_attempts);
  const bool is_due = warmth.count + 1 >= threshold(spot) << doublings;
  warmth.count += is_due ? 0 : 1;
  has_lost_ |= doublings != 0;
  if (!trySpend(kExitCost) || !is_due) return false;
  warmth.attempts += warmth.attempts < UINT8_MAX;
  if (doublings != 0) warmth.count = 0;
  return true;
}

void Policy::restAfterLoss(vm::Prototype* prototype, int32_t* counter) {
  if (!is_eager_ && *counter < kRestAfterLoss) wait(prototype, counter, kRestAfterLoss);
}

void Policy::countRecording() { spend(kRecordsCost); }

void Policy::countTrace(size_t bytes) {
  ++traces_;
  spend(static_cast<int64_t>(bytes));
}

}  // namespace limb::jit
