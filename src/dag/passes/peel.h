// Peels the first pass off a loop, which hoists what is invariant.
//
// The body goes through one builder twice, as straight-line code: the second copy is "a pass that follows a pass".
// Whatever it can take from the first copy, a value, a guard or the contents of memory, it takes, and no analysis has
// to prove anything invariant beforehand. The second copy then becomes the loop. Each value of the first copy that it
// uses, and that it computes differently itself, turns into a Carried node.
//
// That is sound by induction, provided that the first copy knows nothing of the values it was entered with: then what
// holds after the first pass holds after every pass. So its Carried nodes stay opaque until the end.
#pragma once

#include "dag/passes/bounds.h"

namespace limb::dag {

class Peeler {
 public:
  // `builder` folds fully, and has just made a graph that ends in Repeat and has no LoopHead. The result takes that
  // graph's place, and needs sweeping; the builder needs a reset.
  void run(Builder& builder);

 private:
  void emitSecondCopy(Builder& builder);
  Ref emitAgain(Builder& builder, Ref ref);
  Ref emitOnSecondOperands(Builder& builder, Ref ref);
  Ref hide(Builder& builder, Ref value);
  void findCarried(const Graph& copies);
  void noteUseInLoop(const Graph& copies, Ref ref);
  void assemble(const Graph& copies, Graph& graph);

  Ref head_ = kNoRef;         // the first node of the second copy
  std::vector<Ref> next_;     // what Repeat gives each Carried node of the first copy
  std::vector<Ref> second_;   // for each node of the first copy, its value one pass later
  std::vector<Ref> hidden_;   // for some, an opaque stand-in
  std::vector<Ref> carried_;  // those that need a Carried node
  std::vector<Ref> renamed_;
  std::vector<Ref> operands_;
  BoundsHoister bounds_;
  Graph result_;
};

}  // namespace limb::dag
