// Takes bounds checks out of a loop, as part of peeling.
//
// When an index moves by an invariant stride on each pass, and a test of the loop limits how many passes are left, one
// more guard in the peeled pass shows that there is room for all of them. It stands just after that pass's own check
// and leaves as it does. Only guards marked kHoistable are touched, since the new one fails whenever the loop could run
// out of bounds, even if it would have left earlier.
//
// Checks that stay, such as those of a loop with a masked tail, become one if they are marked kMergeable: the pass in
// which any would fail is worked out before the loop, and the first of them tests a counter for that.
#pragma once

#include "dag/analysis/strides.h"
#include "dag/ir/builder.h"

namespace limb::dag {

class BoundsHoister {
 public:
  // Decides which checks go, and gives their copies in the loop.
  std::span<const Ref> plan(const PeeledPass& pass, Builder& builder);

  // These are called while the result is assembled in `graph`, where renamed[ref] is each node so far. The first
  // follows each node of the peeled pass, and the last each node of the loop.
  void emitAfter(Ref ref, Graph& graph, const Ref* renamed) {
    if (done_ < hoisted_.size() && hoisted_[done_].guard == ref) emitHoisted(hoisted_[done_++], graph, renamed);
  }
  void emitBeforeLoop(Graph& graph, const Ref* renamed);
  void finishInLoop(Ref ref, Graph& graph, const Ref* renamed) const {
    if (ref == merged_guard_) testCounter(graph, renamed);
  }

 private:
  bool canHoist(const PeeledPass& pass, const MovingCheck& check);
  void planMerging(const PeeledPass& pass, Builder& builder);
  void emitHoisted(const MovingCheck& check, Graph& graph, const Ref* renamed) const;
  void testCounter(Graph& graph, const Ref* renamed) const;

  const Graph* source_ = nullptr;
  MovingCheck test_;
  std::vector<MovingCheck> hoisted_;
  std::vector<MovingCheck> merged_;
  std::vector<Ref> removed_;
  size_t done_ = 0;

  Ref merged_guard_ = kNoRef;  // in the loop
  Ref counter_ = kNoRef;       // in the peeled pass
  Ref counter_in_loop_ = kNoRef;
  int64_t step_ = 0;
  Ref stop_ = kNoRef;  // in the result: the counter's value in the first pass that fails
};

}  // namespace limb::dag
