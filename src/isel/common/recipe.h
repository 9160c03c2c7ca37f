// Exit recipes: how an exit rebuilds the values of its snapshot, after the graph is gone.
//
// A trace has a guard every few instructions and few ever fail, so an exit has no code of its own. It has a recipe, a
// short list of steps that is interpreted when the exit is taken. A step reads a leaf, which is a value in a register
// or a spill slot; or gives a constant; or applies a node to earlier steps. So a snapshot of `i + 1` needs only `i`
// kept alive, and an object that was sunk is built here. The common steps take one or two 32-bit words.
//
// Where each leaf is differs from guard to guard, and is listed apart. Guards that share a snapshot share its recipe.
#pragma once

#include "dag/ir/graph.h"
#include "isel/common/flat_list.h"

namespace limb::isel {

class RecipeWriter {
 public:
  void start(const dag::Graph& graph);
  // An exit computes this node from its operands, so the trace need not.
  void defer(dag::Ref ref) { marks_[ref].deferred = true; }

  // Appends the recipe, and its leaves in the order that it reads them.
  void write(dag::Ref snapshot, FlatList<uint32_t>& recipes, FlatList<dag::Ref>& leaves);

 private:
  struct Mark {
    uint32_t recipe = 0;  // the last one that had a step for the node
    uint32_t step = 0;
    bool deferred = false;
  };

  void writeStep(dag::Ref ref, uint32_t head);
  void writeConstant(dag::Ref ref, uint32_t head);
  void writeNode(dag::Ref ref, uint32_t head);

  const dag::Graph* graph_ = nullptr;
  FlatList<uint32_t>* out_ = nullptr;
  FlatList<dag::Ref>* leaves_ = nullptr;
  FlatList<Mark> marks_;
  uint32_t recipe_ = 0;
  uint32_t step_count_ = 0;
  uint32_t word_count_ = 0;
};

}  // namespace limb::isel
