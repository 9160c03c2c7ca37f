// When code is hot enough to compile.
//
// A trace takes as long to compile as it saves in some thousands of runs, and a loop or a function brings a whole tree
// of traces after it. The first traces of a small program are nearly always its inner loops, and come early. The more
// traces it has had, the less another will earn, so thresholds grow with their number.
//
// A large program mostly has a flat profile, where next to nothing pays. There the thresholds back off, except while
// its time goes to a few places. The counters themselves sample that, so no clock is read and each run compiles the
// same traces.
//
// All that is only a bet, so the loss is bounded too. Compiling spends from a *budget*, which the counters refill as
// the interpreter works. And a run of compiled code is *lost* if it ends at a place that will get no trace soon,
// because the budget is spent or the traces there have not lasted. The interpreter then goes on alone for a while.
#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <utility>

#include "vm/object/function.h"
#include "vm/object/state.h"

namespace limb::jit {

enum class Spot : uint8_t { Loop, Call, Exit, Entry };

struct Warmth {
  int32_t count = 0;
  uint8_t attempts = 0;  // recordings started since it last had a trace
  uint8_t earlier_attempts = 0;

  Warmth afterKill() const { return {0, 0, static_cast<uint8_t>(std::min(attempts + earlier_attempts, UINT8_MAX))}; }
};

class Policy {
 public:
  explicit Policy(const vm::Global* global) : global_(global) {}

  int32_t firstCheck(Spot spot) const;  // what the interpreter's counters start from

  // For a counter of the interpreter's that has run out. Both set it again: the second where there is a trace to enter.
  bool isHot(vm::Prototype* prototype, int32_t* counter);
  void rest(vm::Prototype* prototype, int32_t* counter);
  // Whether a function has run enough to be worth any records. If it has none yet, they are paid for.
  bool admits(const vm::Prototype* prototype);
  // Counts one visit, and one attempt if it gives true. A spot whose recordings keep being dropped, or whose traces
  // keep being killed, waits twice as long each time.
  bool isHot(Warmth& warmth, Spot spot);

  bool takeLoss() { return std::exchange(has_lost_, false); }  // whether a run was lost since the last call
  void restAfterLoss(vm::Prototype* prototype, int32_t* counter);

  void setEager(bool is_eager) { is_eager_ = is_eager; }
  void countRecording();
  void countTrace(size_t bytes);
  void startAfresh();

 private:
  struct Tally {
    uint16_t serial;  // of the prototype, since a new one may have the address of one that is gone
    uint16_t epoch;
    int32_t in_epoch;
    int64_t total;   // what the counter will have counted when it next runs out
    bool is_urgent;  // it was hot for the sake of native operations
    uint8_t attempts;
    int32_t owed;  // visits before the next attempt
  };

  int32_t threshold(Spot spot) const;
  bool isDue(vm::Prototype* prototype, int32_t* counter, Spot spot);
  bool hasCredit();
  void spend(int64_t bytes);
  bool trySpend(int64_t bytes);
  Tally& tallyOf(vm::Prototype* prototype, int32_t* counter);
  void wait(vm::Prototype* prototype, int32_t* counter, int32_t count);
  void updateBackoff();

  const vm::Global* global_;
  bool is_eager_ = false;
  bool has_lost_ = false;
  uint32_t traces_ = 0;
  int64_t debt_ = 0;  // in interpreted instructions
  size_t largest_heap_ = 0;
  std::unordered_map<const int32_t*, Tally> tallies_;
  uint64_t size_before_ = 0;  // of the code that was loaded before the last fresh start
  uint64_t warm_size_ = 0;    // of the functions whose counters have run out
  uint64_t numeric_calls_before_ = 0;
  int checks_ = 0;
  uint16_t last_serial_ = 0;

  // Raises the thresholds, and is how long a counter waits after it has led to compiled code. Going there and back
  // costs more than a short run saves, so such runs are only sampled, until the exits that end them have traces too.
  int32_t backoff_ = 0;
  int focused_epochs_ = 0;
  uint64_t epochs_passed_ = 0;
  uint16_t epoch_ = 0;
  int64_t epoch_sum_ = 0;  // of Tally::in_epoch, and of its squares
  int64_t epoch_squares_ = 0;
};

}  // namespace limb::jit
