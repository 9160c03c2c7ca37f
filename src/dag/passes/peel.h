// Peels the first iteration off a loop, which hoists what is invariant.
//
// In `for i = 1, n do s = s + t.k end`, the checks on `t` and the load of `t.k` give the same result every time. The
// textbook way to hoist them moves each above the loop, but here nearly everything depends on a guard, which cannot
// move.
//
// So the body goes through one builder twice, as straight-line code. The builder removes from the second copy whatever
// the first has already computed, checked or loaded, just as it would anywhere. What is left of the second copy becomes
// the loop, and the first stays in front of it. Each value of the first copy that the second uses, and computes anew
// for itself, turns into a Carried node.
//
// That is sound by induction, provided that the first copy assumes nothing of the values that it starts with: then what
// holds after the first iteration holds after every one. So its Carried nodes hide their first values until the end.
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
  std::vector<Ref> second_;   // for each node of the first copy, its value one iteration later
  std::vector<Ref> hidden_;   // for some, an opaque stand-in
  std::vector<Ref> carried_;  // those that need a Carried node
  std::vector<Ref> renamed_;
  std::vector<Ref> operands_;
  BoundsHoister bounds_;
  Graph result_;
};

}  // namespace limb::dag
