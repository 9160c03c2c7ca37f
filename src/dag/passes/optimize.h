// The passes that run on a whole trace before it is legalized.
#pragma once

#include "dag/ir/graph.h"

namespace limb::dag {

class Builder;
struct RewriteWatch;

// Keeps its working memory from one trace to the next.
class Optimizer {
 public:
  Optimizer();
  ~Optimizer();

  // A graph that ends in Repeat comes with its Carried nodes anywhere and no LoopHead: the whole graph is the body. Its
  // first iteration is peeled off, which hoists what is invariant. Then allocations sink to where they escape, or into
  // snapshots; dead stores and nodes go; and operations shrink to the bits that are used. In a graph that does not end
  // in Repeat, each Carried node is its operand.
  void run(Graph& graph);

  // The same for the graph that this builder, which folds fully, has just finished. It is quicker, since peeling goes
  // on from what the builder knows. The builder needs a reset afterwards.
  void run(Builder& builder);

  void watch(RewriteWatch* watch);

 private:
  struct State;
  State* state_;
};

}  // namespace limb::dag
