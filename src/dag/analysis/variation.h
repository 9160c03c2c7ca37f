// How each value in a loop changes over a run of iterations, which is what passes/vectorize.h puts in the lanes.
//
// A *counter* is a Carried node that grows by a constant. A value is *affine* if it does so too, as an index or an
// address does, or if it stands still. One scalar and its stride then describe all the iterations of the run.
#pragma once

#include "dag/ir/graph.h"

namespace limb::dag {

struct Variation {
  bool is_affine = true;
  // It is affine whatever happens. Otherwise that rests on an extension that must not wrap, or on a load that no store
  // may hit.
  bool is_exact = true;
  bool may_trap = false;  // it takes float arithmetic, which must not be done for an iteration that is never reached
  int64_t stride = 0;
  uint64_t sources = 0;  // a bit for each Carried node that it depends on, apart from counters

  bool isUniform() const { return is_affine && stride == 0; }
  bool isSpread() const { return isUniform() || (is_affine && is_exact); }  // its vector is made from one scalar
};

class LoopVariation {
 public:
  static constexpr size_t kMaxCarried = 64;

  // The graph has a LoopHead at `head`, with at most kMaxCarried nodes after it.
  void analyze(const Graph& graph, Ref head);

  const Variation& operator[](Ref ref) const { return ref < head_ ? kInvariant : values_[ref - head_]; }
  std::span<const Ref> carried() const { return carried_; }

  // Whether the node widens an integer, and so is affine only while that does not wrap. A mask of 32 bits is one.
  static bool extends(const Graph& graph, const Node& node);

 private:
  static constexpr Variation kInvariant{};

  Variation ofCarried(const Graph& graph, Ref ref, Ref next) const;
  Variation ofOperation(const Graph& graph, const Node& node) const;
  bool findStride(const Graph& graph, const Node& node, int64_t& stride) const;

  Ref head_ = kNoRef;
  std::vector<Variation> values_;
  std::vector<Ref> carried_;
};

}  // namespace limb::dag
