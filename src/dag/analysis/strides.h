// Induction variables: how much a value grows from one iteration of a loop to the next.
//
// If `k` counts up by one and `n` does not change, the index `k * n + j` has the stride `n`. passes/bounds.h uses that
// to work out, before the loop, in which iteration a bounds check would first fail.
#pragma once

#include "dag/ir/condition.h"

namespace limb::dag {

// The first copy of a loop's body, in which Carried nodes are still opaque.
struct PeeledIteration {
  const Graph& graph;
  std::span<const Ref> second;  // by reference: the value one iteration later, or a guard's copy if it has one
};

// A value grows by `constant` on each iteration, times `factor` if there is one, which is invariant.
struct Stride {
  static constexpr int64_t kIrregular = INT64_MIN;

  int64_t constant = kIrregular;
  Ref factor = kNoRef;

  bool moves() const { return constant != kIrregular && constant != 0; }
  bool isConstant() const { return moves() && factor == kNoRef; }
};

Stride strideOf(const PeeledIteration& peeled, Ref value);

// A guard that keeps the i64 `value`, which moves, in these orders to the invariant `bound`.
struct MovingCheck {
  Ref guard = kNoRef;
  Ref value = kNoRef;
  Ref bound = kNoRef;
  Stride stride;
  Orders orders = 0;  // none for any other node

  bool ascends() const { return stride.constant > 0; }
  bool approachesBound() const { return (orders & ~kSame) == (ascends() ? kLess : kGreater); }
};

MovingCheck movingCheckAt(const PeeledIteration& peeled, Ref guard);

}  // namespace limb::dag
