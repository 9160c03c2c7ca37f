// See progress.h.
#include "jit/code/progress.h"

#include <algorithm>

#include "jit/code/position.h"

namespace limb::jit {
namespace {

using dag::Node;
using dag::Op;

bool isPoll(const Node& node) {
  return node.op == Op::Guard && static_cast<ExitKind>(node.immediate) == ExitKind::Interrupt;
}

// Whether compiled code can go on from here in another trace.
bool mayHandOver(const Node& node) {
  if (node.op == Op::Guard || node.op == Op::Exit) return infoOf(static_cast<ExitKind>(node.immediate)).gets_side_trace;
  return dag::infoOf(node.op).effects == dag::Effects::Ends;
}

bool unwinds(const dag::Graph& graph, const void* stub) {
  const Node& last = graph.nodes.back();
  if (last.op != Op::Jump) return false;
  const dag::Ref target = graph.operandsOf(last)[0];
  return graph.isConstant(target) && graph[target].immediate == reinterpret_cast<int64_t>(stub);
}

}  // namespace

const char* findStall(const dag::Graph& graph, const Passage& passage) {
  const std::vector<Node>& nodes = graph.nodes;
  if (!passage.has_advanced) return "it hands control on before a bytecode is completed";
  const auto poll = std::ranges::find_if(nodes, isPoll);
  if (passage.must_poll_first && std::any_of(nodes.begin(), poll, mayHandOver)) return "its entry does not poll first";
  if (poll == nodes.end() && unwinds(graph, passage.unwind)) return "it unwinds without a poll";
  const bool repeats = nodes.back().op == Op::Repeat;
  if (repeats && std::none_of(std::ranges::find(nodes, Op::LoopHead, &Node::op), nodes.end(), isPoll))
    return "its loop does not poll";
  return nullptr;
}

}  // namespace limb::jit
