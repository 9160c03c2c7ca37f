// See liveness.h.
#include "dag/liveness.h"

namespace limb::dag {

void Uses::count(const Graph& graph) {
  counts_.assign(graph.size(), 0);
  for (Ref ref = graph.size(); --ref > 0;) {
    const Node& node = graph[ref];
    if (hasEffect(node) || node.op == Op::Carried) ++counts_[ref];
    if (counts_[ref] == 0) continue;
    for (const Ref operand : graph.operandsOf(node)) ++counts_[operand];
  }
}

// Sets renamed_ to 1 for each live node. What Repeat gives a Carried node is live only if that node is, and lies behind
// the backward walk by then, so those are followed with a stack.
void Sweeper::mark(const Graph& graph) {
  renamed_.assign(graph.size(), 0);
  const Ref last = graph.size() - 1;
  const bool loops = graph[last].op == Op::Repeat;
  for (Ref ref = loops ? last : graph.size(); --ref > 0;) {
    const Node& node = graph[ref];
    if (renamed_[ref] == 0 && !hasEffect(node)) continue;
    renamed_[ref] = 1;
    for (const Ref operand : graph.operandsOf(node)) renamed_[operand] = 1;
  }
  if (!loops) return;
  renamed_[last] = 1;
  // Until it is followed, a Carried node's entry in next_ is its operand of Repeat.
  next_.assign(graph.size(), kNoRef);
  const Ref* next = graph.operandsOf(last).data();
  for (Ref ref = 1; ref < last; ++ref) {
    if (graph[ref].op != Op::Carried) continue;
    next_[ref] = *next++;
    if (renamed_[ref] != 0) pending_.push_back(next_[ref]);
  }
  while (!pending_.empty()) {
    const Ref ref = pending_.back();
    pending_.pop_back();
    if (renamed_[ref] != 0) continue;
    renamed_[ref] = 1;
    for (const Ref operand : graph.operandsOf(ref)) pending_.push_back(operand);
    if (next_[ref] != kNoRef) pending_.push_back(next_[ref]);
  }
}

void Sweeper::run(Graph& graph) {
  mark(graph);
  const Ref size = graph.size();
  if (graph[size - 1].op == Op::Repeat) {
    const std::span<Ref> next = graph.editOperands(size - 1);
    Ref kept = 0;
    for (Ref ref = 1; ref < size; ++ref) {
      if (next_[ref] != kNoRef && renamed_[ref] != 0) next[kept++] = next_[ref];
    }
    graph.nodes[size - 1].operands[1] = kept;
  }
  Ref count = 1;
  for (Ref ref = 1; ref < size; ++ref) {
    if (renamed_[ref] == 0) continue;
    for (Ref& operand : graph.editOperands(ref)) operand = renamed_[operand];
    graph.nodes[count] = graph.nodes[ref];
    renamed_[ref] = count++;
  }
  graph.nodes.resize(count);
}

}  // namespace limb::dag
