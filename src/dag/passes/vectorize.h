// Gives a loop a second body, in front of its own, that does a *block* of iterations at once in the lanes of vectors.
//
//   loophead
//   %i = carried %first
//   break %has_eight_left           the block body: every test, then every load, then every store
//   ...
//   continue %i_plus_8
//   guard %has_one_left, %snapshot  the scalar body, as it was
//   ...
//   repeat %i_plus_1
//
// A block has no exit of its own. Wherever an iteration of it would fail a guard, or a store could change what a later
// one loads, it breaks before it has written anything, and the scalar body does the rest of the loop. So that one body
// is the tail, the way to each exit, and the answer to arrays that overlap.
//
// The client promises that what keeps an access in bounds is a guard on counters, and never one on loaded data,
// unless the access is kRaw.
#pragma once

#include "dag/passes/lanes.h"

namespace limb::dag {

class Vectorizer {
 public:
  struct Result {
    int lanes = 0;                  // none if the graph is unchanged
    const char* refusal = nullptr;  // why, for a loop that steps through memory
  };

  // For a graph that has been optimized, and a machine whose vector registers have this size.
  Result run(Graph& graph, int register_bytes);

 private:
  bool survey(const Graph& graph, const char*& refusal);
  void requireCounters();
  void requireGuards(bool on_counters);
  bool isOnCounters(Ref condition) const;
  void requireOfCounters(Ref condition, bool holds);
  void requireNoOverlap();
  Ref missEachOther(const Node& earlier, const Node& later);
  void planStores();

  void assemble(Graph& graph);
  Ref place(Ref ref);
  void hoist(Ref ref);

  const Graph& source() const { return copy_.source(); }
  Builder& builder() { return copy_.builder(); }

  Ref head_ = kNoRef;
  LoopVariation variation_;
  Lanes lanes_;
  Rewriter copy_{Folding::Basic};  // the graph, and after its end the nodes of the block in no order
  Rewriter result_{Folding::None};
  std::vector<Ref> accesses_;
  std::vector<Ref> stores_;  // these two are in the copy
  std::vector<Ref> next_;
  std::vector<uint8_t> is_seen_;
};

// For a legal graph with a block body. Takes that out again unless it saves enough instructions, and gives whether it
// has stayed.
bool keepBlockIfFaster(Graph& graph, int lanes);

}  // namespace limb::dag
