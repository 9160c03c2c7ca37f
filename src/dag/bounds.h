// Takes bounds checks out of a loop, as part of peeling.
//
// When an index moves by a constant stride on each pass, and a test of the loop limits how many passes are left, one
// more guard in the peeled pass shows that there is room for all of them. It stands just after that pass's own check
// and leaves as it does. Only guards marked kHoistable are touched, since the new one fails whenever the loop could run
// out of bounds, even if it would have left earlier.
#pragma once

#include "dag/builder.h"

namespace limb::dag {

// The first copy of a loop's body, in which Carried nodes are still opaque.
struct PeeledPass {
  const Graph& graph;
  std::span<const Ref> second;  // by reference: the value one pass later, or a guard's copy if it has one
};

class BoundsHoister {
 public:
  // Decides which checks go, and gives their copies in the loop.
  std::span<const Ref> plan(const PeeledPass& pass, Builder& builder);

  // Called for each node of the peeled pass in turn, once it is in `graph` as renamed[ref].
  void emitAfter(Ref ref, Graph& graph, const Ref* renamed) {
    if (done_ < checks_.size() && checks_[done_].guard == ref) emit(checks_[done_++], graph, renamed);
  }

 private:
  // A guard that keeps `value`, which moves by `stride`, in these orders to the invariant `bound`.
  struct Comparison {
    Ref guard = kNoRef;
    Ref value = kNoRef;
    Ref bound = kNoRef;
    int64_t stride = 0;
    uint8_t orders = 0;
  };

  static Comparison comparisonOf(const PeeledPass& pass, Ref guard);
  static bool limitsPasses(const Comparison& test);
  void emit(const Comparison& check, Graph& graph, const Ref* renamed) const;

  const Graph* source_ = nullptr;
  Comparison test_;
  std::vector<Comparison> checks_;
  std::vector<Ref> removed_;
  size_t done_ = 0;
};

}  // namespace limb::dag
