// The meaning of each pure opcode, written once: the builder folds constants with it and the evaluator runs on it.
#pragma once

#include "dag/ir/graph.h"

namespace limb::dag {

// A value and its type. The words belong to someone else.
struct ValueView {
  Type type;
  const uint64_t* words;
};

// What unspecified bits are computed as, so that tests catch code that relies on them.
constexpr uint64_t kJunk = 0xa5c396e1d2b4875a;

// Writes the node's wordCount() words. It gives false for a node that its operands do not determine, such as a Param.
// A spare opcode needs its dialect.
bool compute(const Node& node, std::span<const ValueView> operands, uint64_t* result, const Dialect* dialect = nullptr);

}  // namespace limb::dag
