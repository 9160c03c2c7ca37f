// What the random generator and the World agree on.
#pragma once

#include "dag/ir/graph.h"

namespace limb::dag::testing {

class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed * 0x9e3779b97f4a7c15 + 1) {}

  uint64_t next() {
    state_ = state_ * 6364136223846793005 + 1442695040888963407;
    const uint64_t mixed = (state_ ^ state_ >> 31) * 0xd6e8feb86659fd93;
    return mixed ^ mixed >> 32;
  }
  int below(int limit) { return static_cast<int>(next() % limit); }
  bool oneIn(int count) { return below(count) == 0; }
  template <class Items>
  auto among(const Items& items) {
    return items[below(static_cast<int>(std::size(items)))];
  }

  // Often small, or next to a power of two.
  uint64_t edgy() {
    const uint64_t power = uint64_t{1} << (oneIn(2) ? below(64) : 8 * below(8) + 7);
    const uint64_t choices[] = {next(), next(),    next() % 5,    next() % 70, -(next() % 3),
                                power,  power - 1, 2 * power - 1, -power};
    return among(choices);
  }

 private:
  uint64_t state_;
};

constexpr AliasClass kDataClass = 1;     // and the one after it
constexpr AliasClass kFieldClass = 3;    // the numbers in an object
constexpr AliasClass kPointerClass = 4;  // pointers to objects
constexpr AliasClass kHeaderClass = 5;

// An object is a header, a pointer to an object, a pointer to its own numbers, and the numbers.
constexpr int kPointerOffset = 8;
constexpr int kInteriorOffset = 16;
constexpr int kNumbersOffset = 24;
constexpr int kObjectWords = 6;

constexpr int kRegionBytes = 1024;

// Context points here. Params 0 and 1 point into data[0], and may be equal; the others are numbers.
struct Shared {
  void* free_run[2];
  void* world;
  uint64_t root;  // an object
  uint64_t inputs[kRegionBytes / 8];
  uint64_t data[2][kRegionBytes / 8];
  uint64_t stack_pointer;  // for a back end
};

}  // namespace limb::dag::testing
