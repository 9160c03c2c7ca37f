// When code is worth compiling. No clock is read, so each run compiles the same.
//
// Compiling adds to a *debt*, in bytes of what it makes, and running code that has no trace pays it off. While the debt
// is small, a spot gets a trace after a few visits: the first hot spots of a program are nearly always its inner loops.
// Past that, a spot must have done work of its own, twice as much for each step of debt. So a large program with a flat
// profile gets traces only where its time goes, and more of them the longer it runs. At a limit, compiling stops.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "jit/tiering/tuning.h"
#include "jit/tools/options.h"
#include "vm/object/function.h"
#include "vm/object/state.h"

namespace limb::jit {

// The last two are counted as compiled code leaves there, and the others by counters.
enum class Spot : uint8_t { Loop, Call, Return, Exit, Entry };

struct Warmth {
  int32_t count = 0;     // visits
  int16_t period = 0;    // what its counter was last set to
  uint8_t attempts = 0;  // recordings started since it last had a trace
  uint8_t earlier_attempts = 0;

  // A spot whose recordings keep being dropped, or whose traces keep being killed, waits twice as long each time.
  int doublings() const { return std::clamp(attempts + earlier_attempts - kFreeAttempts, 0, kMostDoublings); }
  void countAttempt() {
    attempts += attempts < UINT8_MAX;
    period = 1;
    if (doublings() != 0) count = 0;
  }
  Warmth afterKill() const { return {0, 1, 0, static_cast<uint8_t>(std::min(attempts + earlier_attempts, UINT8_MAX))}; }
};

class Policy {
 public:
  Policy(const vm::Global* global, const Options& options) : global_(global), options_(options) {}

  int32_t firstCount(Spot spot) const;  // what counters start from
  // Whether enough counters have run out for the compiler to be worth starting. If not, this one is set again.
  bool hasStarted(Spot spot, int32_t* counter);

  // For a counter that has run out, where a visit runs `length` bytecodes at most. Sets it again, and gives the work.
  int64_t count(Warmth& warmth, Spot spot, int length, int32_t* counter);
  void countExit(Warmth& warmth);
  bool isDue(const Warmth& warmth, Spot spot, int length) const {
    return warmth.count >= visitsWanted(warmth, spot, length);
  }
  bool isWarm(const vm::Prototype* prototype, int64_t work) const;  // for the function tier

  // A run of compiled code is *lost* if it ends at a place that will get no code soon. This gives whether one was,
  // since the last call.
  void noteLoss() { has_lost_ = true; }
  bool takeLoss() { return std::exchange(has_lost_, false) && options_.mode == Mode::On; }

  void spend(size_t bytes) { debt_ += static_cast<int64_t>(bytes) * kWorkPerByte; }
  bool hasCredit();

 private:
  int64_t visitsWanted(const Warmth& warmth, Spot spot, int length) const;

  const vm::Global* global_;
  const Options& options_;
  int64_t debt_ = 0;  // in bytecodes
  size_t largest_heap_ = 0;
  int checks_ = 0;
  bool has_lost_ = false;
};

}  // namespace limb::jit
