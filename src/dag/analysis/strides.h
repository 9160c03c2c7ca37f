// How values and comparisons move from one pass of a loop to the next.
#pragma once

#include "dag/ir/condition.h"

namespace limb::dag {

// The first copy of a loop's body, in which Carried nodes are still opaque.
struct PeeledPass {
  const Graph& graph;
  std::span<const Ref> second;  // by reference: the value one pass later, or a guard's copy if it has one
};

// A value grows by `constant` on each pass, times `factor` if there is one, which is invariant.
struct Stride {
  static constexpr int64_t kIrregular = INT64_MIN;

  int64_t constant = kIrregular;
  Ref factor = kNoRef;

  bool moves() const { return constant != kIrregular && constant != 0; }
  bool isConstant() const { return moves() && factor == kNoRef; }
};

Stride strideOf(const PeeledPass& pass, Ref value);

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

MovingCheck movingCheckAt(const PeeledPass& pass, Ref guard);

}  // namespace limb::dag
