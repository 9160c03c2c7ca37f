// Merges the bounds checks of neighbouring elements, as in a stencil or an unrolled loop.
//
// Among guards marked kMergeable, those that test `x + c <u n` for one x and one n become the first, which then asks
// for room from the least c to the greatest.
#pragma once

#include "dag/ir/rewriter.h"

namespace limb::dag {

class NeighbourMerger {
 public:
  // Gives whether the graph has been emitted again. It then needs sweeping.
  bool run(Graph& graph, Rewriter& rewriter);

 private:
  struct Group {
    Ref first;
    Ref base;
    Ref length;
    int64_t least;
    int64_t greatest;
  };

  void note(const Graph& graph, Ref guard, Builder& builder);
  static void emitWidened(const Group& group, Rewriter& rewriter);

  std::vector<Group> groups_;
  std::vector<Ref> removed_;
};

}  // namespace limb::dag
