// The reference evaluator. It runs any graph, legal or not, on real memory, and makes real System V calls.
#pragma once

#include "dag/ir/graph.h"

namespace limb::dag {

struct Environment {
  void* context = nullptr;
  std::vector<std::vector<uint64_t>> params;  // the words of each, by Param number
  // Gives a cell when Allocate finds its run empty, and for every Sunk.
  void* (*refill)(void* context, void* run) = nullptr;
  uint64_t max_passes = 1'000'000;
};

struct Outcome {
  Op end = Op::Nop;  // Guard, Exit, Jump or Return; Repeat if max_passes ran out
  int64_t client_number = 0;
  int64_t snapshot_number = 0;
  // The snapshot's values, or the operands of Jump or Return: wordCount() words of each, one after another.
  std::vector<Type> types;
  std::vector<uint64_t> words;
  std::vector<int64_t> pushed_returns;

  bool operator==(const Outcome&) const = default;
};

// Without a LoopHead, Repeat goes to the start. The parts of a Parts node are joined from bit 0 up, and cut to its
// type.
Outcome evaluate(const Graph& graph, const Environment& environment);

}  // namespace limb::dag
