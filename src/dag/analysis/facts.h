// The part of the builder that learns from guards.
//
// Code after a guard runs only if its condition held. So after `guard i < n`, a second `i < n` is true, and after
// `guard x == 3`, `x` is the constant 3. This removes most of the repeated checks in a trace.
//
// Two things are kept. A comparison with a constant or a bounded value narrows the range and known bits (known.h) of
// the value compared. A comparison of two unknown values is remembered as a relation between them. Both change what is
// known of older nodes in place, which is sound because no node ever moves above a guard.
#pragma once

#include "dag/ir/builder.h"
#include "dag/ir/condition.h"

namespace limb::dag {

// A value as some node plus a constant, which may be 0.
struct Sum {
  Ref base;
  int64_t addend;
};

inline Sum asSum(const Graph& graph, Ref ref) {
  const Node& node = graph[ref];
  int64_t addend = 0;
  if (node.op == Op::Add && graph.isSmallConstant(node.operands[1], addend)) return {node.operands[0], addend};
  return {ref, 0};
}

class Facts {
 public:
  explicit Facts(Builder& builder) : builder_(builder) {}

  void reset();
  void assume(Ref condition, bool truth, int depth = 0);
  Orders possibleOrders(Ref a, Ref b) const;

 private:
  // One side of a guarded comparison of two values that are not constants. Each value has a list of these.
  struct Relation {
    Ref other;
    uint32_t next;
    Orders orders;
    Sum sum;  // of `other`
  };

  void assumeOrders(Ref a, Ref b, Orders orders, int depth);
  void relate(Ref a, Ref b, Orders orders);
  void bound(Ref ref, Orders orders, Known other, int depth);
  void learn(Ref ref, const Known& more, int depth);
  void spread(Ref ref, int depth);
  Orders relatedOrders(Ref a, Ref b) const;
  Orders ordersByNeighbour(Ref a, int64_t distance, Orders orders) const;

  Builder& builder_;
  std::vector<Relation> relations_;
  std::vector<uint32_t> first_relation_;  // by reference; as long as it needs to be
};

}  // namespace limb::dag
