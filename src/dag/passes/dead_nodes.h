// Dead code elimination. Other passes leave unused nodes behind, and rely on a sweep to remove them. A Sweeper keeps
// its working memory from one graph to the next.
#pragma once

#include "dag/ir/graph.h"

namespace limb::dag {

class Sweeper {
 public:
  // Removes dead nodes in place and renumbers the rest. Nop nodes go too, so a pass can delete a store by making it
  // one, and so do Carried nodes that feed only themselves, with their places in Repeat. One that never changes, or is
  // in a graph that does not loop, gives way to its operand.
  void run(Graph& graph);

 private:
  void mark(const Graph& graph);
  void markCarried(Graph& graph);
  void dropNextValues(Graph& graph, Ref end) const;
  Ref findDuplicate(const Graph& graph, Ref carried, Ref next) const;

  std::vector<Ref> renamed_;
  std::vector<Ref> next_;
  std::vector<Ref> pending_;
};

}  // namespace limb::dag
