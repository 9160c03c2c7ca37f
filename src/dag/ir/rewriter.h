// The frame of a pass that re-emits a graph through a builder:
//
//   rewriter.begin(graph);
//   for (Ref ref = 1; ref < graph.size(); ++ref) wanted(ref) ? rewriter.copy(ref) : rewriter.set(ref, ...);
//   rewriter.finish(graph);
//
// The two graphs trade their memory at the end, so a pass that keeps its Rewriter allocates nothing when warm.
#pragma once

#include "dag/ir/builder.h"

namespace limb::dag {

class Rewriter {
 public:
  explicit Rewriter(Folding folding = Folding::Full) : builder_(target_, folding) {}

  void begin(const Graph& source);
  void finish(Graph& graph);

  Builder& builder() { return builder_; }
  const Graph& source() const { return *source_; }

  // What a node of the source has become, or kNoRef.
  Ref operator[](Ref old) const { return renamed_[old]; }
  Ref set(Ref old, Ref replacement) { return renamed_[old] = replacement; }

  // Emits the node again, on what its operands have become, and records the result.
  Ref copy(Ref old);
  // Begins, and copies every node.
  void copyAll(const Graph& source);

 private:
  const Graph* source_ = nullptr;
  Graph target_;
  Builder builder_;
  std::vector<Ref> renamed_;
  std::vector<Ref> operands_;
};

}  // namespace limb::dag
