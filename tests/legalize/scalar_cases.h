// Small graphs that between them apply every scalar opcode to every kind of type, with operands of each form that the
// legalizer treats differently: unknown, constant, extended from something narrower, and twice the same.
#pragma once

#include <functional>
#include <random>

#include "dag/ir/graph.h"

namespace limb::legalize::testing {

// The memory at Param 0. A case reads its operands from it, may write to it, and hands its result to an exit.
struct Memory {
  static constexpr int kSlotWords = 32;
  static constexpr int kSlots = 6;

  alignas(16) uint64_t slots[kSlots][kSlotWords];

  bool operator==(const Memory&) const = default;
};

struct Case {
  dag::Graph graph;
  dag::Type type;  // of the operands, which decides what inputs are interesting
};

using Random = std::mt19937_64;

void forEachCase(Random& random, const std::function<void(const Case&)>& visit);
Memory inputsFor(dag::Type type, Random& random);

}  // namespace limb::legalize::testing
