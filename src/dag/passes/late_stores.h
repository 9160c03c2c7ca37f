// Moves a loop's store of a new object out to the loop's exits.
//
// When `self.state = self.state * k` works on boxed numbers, each iteration allocates a box and stores it in one fixed
// place. The store makes the box escape, so sinking (sink.h) cannot remove it. But peeling has already passed each
// iteration's value straight to the next, so usually nothing in the loop reads the place. Then the store is needed only
// when the loop ends. It becomes a SunkField in every later snapshot, the box no longer escapes, and sinking removes
// it.
#pragma once

#include "dag/ir/rewriter.h"

namespace limb::dag {

class StoreDelayer {
 public:
  // The graph is swept and has a LoopHead. `rewriter` does not fold. Gives whether the graph has changed; it then needs
  // sweeping.
  bool run(Graph& graph, Rewriter& rewriter);

 private:
  struct Place {
    Node store;
    Ref since = kNoRef;  // the first store that is delayed, which is before the loop
    Ref value = kNoRef;  // in the new graph: what the place should hold by now
  };

  void findPlaces(const Graph& graph, Builder& builder);
  Ref firstToDelay(const Graph& graph, const Node& store) const;
  bool delay(Ref ref, Rewriter& rewriter);
  void emitGuard(Ref ref, Rewriter& rewriter);

  Ref head_ = kNoRef;
  std::vector<Place> places_;
  std::vector<Ref> operands_;
};

}  // namespace limb::dag
