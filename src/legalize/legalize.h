// The legalizer: rewrites a graph to the types and operations that a machine has.
//
// The graph's passes work on integers of any width and vectors of any length. No machine has those, so a 256-bit
// addition must become four additions with carries, and a vector of 16 floats perhaps four registers. Doing this after
// the passes lets them see one node, and doing it before instruction selection lets that see only what has an
// instruction.
//
// A target says what it lacks in a table (target.h), and each row names an action (actions.h) that replaces the node.
#pragma once

#include "dag/ir/graph.h"

namespace limb::legalize {

class Target;
struct Row;

// Told of each row that is applied.
struct Observer {
  void (*applied)(void* client, const Row& row) = nullptr;
  void* client = nullptr;
};

// Keeps its working memory from one trace to the next.
class Legalizer {
 public:
  explicit Legalizer(const Target& target, Observer observer = {});
  Legalizer(const Legalizer&) = delete;
  Legalizer& operator=(const Legalizer&) = delete;
  ~Legalizer();

  // Params must be of legal types. A graph that is legal already is only read.
  void run(dag::Graph& graph);

 private:
  struct State;
  State* state_;
};

// The first node that is not legal, or kNoRef.
dag::Ref findIllegal(const Target& target, const dag::Graph& graph);

}  // namespace limb::legalize
