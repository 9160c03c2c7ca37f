// Rewrites a graph to the types and operations that a target calls legal.
#pragma once

#include "dag/graph.h"

namespace limb::legalize {

struct Target;

// Keeps its working memory from one trace to the next.
class Legalizer {
 public:
  explicit Legalizer(const Target& target);
  ~Legalizer();

  void run(dag::Graph& graph);

 private:
  struct State;
  State* state_;
};

}  // namespace limb::legalize
