// Checks that a graph is well formed: order, operand types, snapshots, the loop and the end.
#pragma once

#include <string>

#include "dag/ir/graph.h"

namespace limb::dag {

// Empty, or the first faulty node and its fault.
std::string verify(const Graph& graph);

}  // namespace limb::dag
