// The reference evaluator: an interpreter of graphs, against which the tests check every pass and the machine code.
//
// It runs any graph, legal or not, on real memory. What the graph leaves open, such as how a C function is called or
// where fresh memory comes from, it asks of a Host.
#pragma once

#include <array>

#include "dag/eval/compute.h"

namespace limb::dag {

class Host {
 public:
  using CallResult = std::array<uint64_t, 2>;  // lowest word first

  virtual CallResult call(uint64_t function, std::span<const ValueView> arguments, Type result) const = 0;
  // These are given the immediate of an Intrinsic, an Allocate and a Sunk.
  virtual uint64_t intrinsic(int64_t immediate, uint64_t a, uint64_t b, uint64_t c) const = 0;
  virtual uint64_t allocate(int64_t immediate) const = 0;
  virtual uint64_t allocateAtExit(int64_t immediate) const = 0;

 protected:
  ~Host() = default;
};

struct Environment {
  void* context = nullptr;
  std::vector<std::vector<uint64_t>> params;  // the words of each, by Param number
  uint64_t max_iterations = 1'000'000;
};

struct Outcome {
  Op end = Op::Nop;  // Guard, Exit, Jump or Return; Repeat if max_iterations ran out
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
Outcome evaluate(const Graph& graph, const Environment& environment, const Host& host);

}  // namespace limb::dag
