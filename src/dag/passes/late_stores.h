// Leaves it to a loop's exits to store a new object in a fixed place, as `self.state = self.state * k` does with a box.
//
// Peeling has already forwarded each pass's value to the next. If nothing else can then look at the place, its stores
// become a SunkField in every later snapshot, and the object no longer escapes, so that sinking removes it.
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
