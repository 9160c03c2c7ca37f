// When code is hot enough to compile.
//
// A trace takes as long to compile as it saves in some thousands of runs, and a loop or a function brings a whole tree
// of traces after it. The first traces of a small program are nearly always its inner loops, and come early. The larger
// a program is, and the more traces it has had, the flatter its profile must be and the less another trace will earn.
// So thresholds grow with both. No clock is read, and each run compiles the same traces.
#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_map>

#include "vm/runtime/function.h"
#include "vm/runtime/state.h"

namespace limb::jit {

enum class Spot : uint8_t { Loop, Call, Exit, Landing };

struct Warmth {
  int32_t count = 0;
  uint8_t attempts = 0;  // recordings started
};

class Policy {
 public:
  explicit Policy(const vm::Global* global) : global_(global) {}

  int32_t firstCheck(Spot spot) const;  // what the interpreter's counters start from

  // For a counter of the interpreter's that has run out. Sets it again.
  bool isHot(vm::Prototype* prototype, int32_t* counter);
  // Whether a function has run enough to be worth any records.
  bool isWarm(const vm::Prototype* prototype) const {
    return is_eager || prototype->compiler_data != nullptr || prototype->serial != 0;
  }
  // These count one visit, and one attempt if they give true. A spot whose recordings keep being dropped waits twice as
  // long each time.
  bool isHot(Warmth& warmth, Spot spot) const { return hasWaited(warmth, threshold(spot)); }
  bool mayTry(Warmth& warmth) const { return hasWaited(warmth, 1); }

  // How long a counter waits after it has led to compiled code. Going there and back costs more than a short run saves,
  // so a large program only samples such runs, until the exits that end them have traces too. A long run loses nothing.
  int32_t rest() const {
    return is_eager ? 0 : static_cast<int32_t>(std::min(sizeBeyondSmall() / kInstructionsPerRest, kLongestRest));
  }

  bool is_eager = false;
  uint32_t traces = 0;

 private:
  static constexpr uint64_t kSmallProgram = 4000;
  static constexpr uint64_t kInstructionsPerRest = 200;
  static constexpr uint64_t kLongestRest = 64;

  uint64_t sizeBeyondSmall() const { return std::max(global_->quickened_size, kSmallProgram) - kSmallProgram; }
  int32_t threshold(Spot spot) const;
  static bool hasWaited(Warmth& warmth, int32_t threshold);

  const vm::Global* global_;
  struct Served {
    uint16_t serial;  // of the prototype, since a new one may have the address of one that is gone
    int32_t count;    // what the counter will have counted when it next runs out
  };
  std::unordered_map<const int32_t*, Served> served_;
  int checks_ = 0;
  uint16_t last_serial_ = 0;
};

}  // namespace limb::jit
