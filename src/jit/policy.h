// When code is hot enough to compile.
//
// The first traces of a program are nearly always its inner loops, and come early. The more it has compiled, the
// flatter its profile must be, and the less another trace will earn. Code that is loaded, run and dropped is no better.
// So every threshold grows with the number of traces made. That holds compiling to a share of the run, and since no
// clock is read, each run compiles the same traces.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "vm/runtime/function.h"

namespace limb::jit {

enum class Spot : uint8_t { Loop, Call, Exit, Landing };

struct Warmth {
  int32_t count = 0;
  uint8_t attempts = 0;  // recordings started
};

class Policy {
 public:
  int32_t firstCheck(Spot spot) const;  // what the interpreter's counters start from

  // For a counter of the interpreter's that has run out. Sets it again.
  bool isHot(vm::Prototype* prototype, int32_t* counter);
  // These count one visit, and one attempt if they give true. A spot whose recordings keep being dropped waits twice as
  // long each time.
  bool isHot(Warmth& warmth, Spot spot) const { return hasWaited(warmth, threshold(spot)); }
  bool mayTry(Warmth& warmth) const { return hasWaited(warmth, 1); }

  bool is_eager = false;
  uint32_t traces = 0;

 private:
  int32_t threshold(Spot spot) const;
  static bool hasWaited(Warmth& warmth, int32_t threshold);

  struct Served {
    uint16_t serial;  // of the prototype, since a new one may have the address of one that is gone
    int32_t count;    // what the counter will have counted when it next runs out
  };
  std::unordered_map<const int32_t*, Served> served_;
  uint16_t last_serial_ = 0;
};

}  // namespace limb::jit
