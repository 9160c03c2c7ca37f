// Takes bounds checks out of a loop, as part of peeling.
//
// In `for i = 0, n - 1 do s = s + a[i] end`, every iteration checks `i <u length`. But `i` moves by a fixed stride, and
// the loop's own test says how many iterations are left. So one more guard in the peeled iteration can show that there
// is room for all of them, and the loop needs no check. The new guard stands just after that iteration's own check, and
// leaves through the same snapshot. It fails whenever the loop could run out of bounds, even if some other exit would
// have come first, so this is done only to guards marked kHoistable.
//
// Some checks must stay, such as those of a vector loop with a masked tail, which ends by failing one. If they are
// marked kMergeable they still become one: the first iteration in which any would fail is worked out before the loop,
// and the first of them tests a counter against that.
#pragma once

#include "dag/analysis/strides.h"
#include "dag/ir/builder.h"

namespace limb::dag {

class BoundsHoister {
 public:
  // Decides which checks go, and gives their copies in the loop.
  std::span<const Ref> plan(const PeeledIteration& peeled, Builder& builder);

  // These are called while the result is assembled in `graph`, where renamed[ref] is each node so far. The first
  // follows each node of the peeled iteration, and the last each node of the loop.
  void emitAfter(Ref ref, Graph& graph, const Ref* renamed) {
    if (done_ < hoisted_.size() && hoisted_[done_].guard == ref) emitHoisted(hoisted_[done_++], graph, renamed);
  }
  void emitBeforeLoop(Graph& graph, const Ref* renamed);
  void finishInLoop(Ref ref, Graph& graph, const Ref* renamed) const {
    if (ref == merged_guard_) testCounter(graph, renamed);
  }

 private:
  bool canHoist(const PeeledIteration& peeled, const MovingCheck& check);
  void planMerging(const PeeledIteration& peeled, Builder& builder);
  void emitHoisted(const MovingCheck& check, Graph& graph, const Ref* renamed) const;
  void testCounter(Graph& graph, const Ref* renamed) const;

  const Graph* source_ = nullptr;
  MovingCheck test_;
  std::vector<MovingCheck> hoisted_;
  std::vector<MovingCheck> merged_;
  std::vector<Ref> removed_;
  size_t done_ = 0;

  Ref merged_guard_ = kNoRef;  // in the loop
  Ref counter_ = kNoRef;       // in the peeled iteration
  Ref counter_in_loop_ = kNoRef;
  int64_t step_ = 0;
  Ref stop_ = kNoRef;  // in the result: the counter's value in the first iteration that fails
};

}  // namespace limb::dag
