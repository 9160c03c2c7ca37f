// The meaning of each pure opcode, written once: the builder folds constants with it and the evaluator runs on it.
#pragma once

#include "dag/ir/graph.h"

namespace limb::dag {

struct ValueView {
  Type type;
  const uint64_t* words;
};

// Writes the node's wordCount() words. Bits that are unspecified get junk, so that tests catch code that relies on
// them. It gives false for a node that its operands do not determine, such as a Param.
bool compute(const Node& node, std::span<const ValueView> operands, uint64_t* result);

}  // namespace limb::dag
