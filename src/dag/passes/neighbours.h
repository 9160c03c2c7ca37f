// Merges the bounds checks of neighbouring elements, as in a stencil or an unrolled loop.
//
// `a[i - 1] + a[i] + a[i + 1]` checks three indices against one length. One check does as well: that `i - 1` is below
// the length less two, unsigned. In general, guards that test `x + c <u n` for one x and one n are replaced by the
// first of them, widened to cover the least c to the greatest. It may then fail where only a later one would have, so
// this is done only to guards marked kMergeable.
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
