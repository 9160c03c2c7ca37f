// See dead_nodes.h.
#include "dag/passes/dead_nodes.h"

#include "dag/tuning.h"

namespace limb::dag {

// Sets renamed_ to 1 for each live node, leaving aside what only Repeat uses.
void Sweeper::mark(const Graph& graph) {
  renamed_.assign(graph.size(), 0);
  for (Ref ref = graph.size(); --ref > 0;) {
    const Node& node = graph[ref];
    if (renamed_[ref] == 0 && !hasEffect(node)) continue;
    renamed_[ref] = 1;
    if (node.op == Op::Repeat) continue;
    for (const Ref operand : graph.operandsOf(node)) renamed_[operand] = 1;
  }
}

// A Carried node shortly before this one, with the same first and next values.
Ref Sweeper::findDuplicate(const Graph& graph, Ref carried, Ref next) const {
  for (Ref ref = carried - 1; graph[ref].op != Op::LoopHead && carried - ref < tuning::kMaxDuplicateDistance; --ref) {
    if (next_[ref] == next && graph[ref].operands[0] == graph[carried].operands[0]) return ref;
  }
  return kNoRef;
}

// Sets next_ to what Repeat gives each Carried node that changes. That next value is live only if the node is. The
// backward walk passes it before it reaches the node, so it is marked here, with a work list.
void Sweeper::markCarried(Graph& graph) {
  const Ref last = graph.size() - 1;
  next_.assign(graph.size(), kNoRef);
  const Ref* next = graph.operandsOf(last).data();
  bool has_head = false;
  for (Ref ref = 1; ref < last; ++ref) {
    has_head = has_head || graph[ref].op == Op::LoopHead;
    if (graph[ref].op != Op::Carried) continue;
    const Ref value = *next++;
    // With no LoopHead the operand is in the body, and may itself change.
    if (has_head && (value == ref || value == graph[ref].operands[0])) continue;
    if (const Ref duplicate = has_head ? findDuplicate(graph, ref, value) : kNoRef) {
      graph.nodes[ref].operands[0] = duplicate;
      if (renamed_[ref] != 0) pending_.push_back(duplicate);
      continue;
    }
    next_[ref] = value;
    if (renamed_[ref] != 0) pending_.push_back(value);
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

// Keeps the operands that go to Carried nodes which stay.
void Sweeper::dropNextValues(Graph& graph, Ref end) const {
  const std::span<Ref> next = graph.editOperands(end);
  Ref kept = 0;
  for (Ref ref = 1, index = 0; index < next.size(); ++ref) {
    if (graph[ref].op != Op::Carried) continue;
    if (next_[ref] != kNoRef && renamed_[ref] != 0) next[kept++] = next[index];
    ++index;
  }
  graph.nodes[end].operands[1] = kept;
}

void Sweeper::run(Graph& graph) {
  mark(graph);
  const Ref size = graph.size();
  const bool loops = graph[size - 1].op == Op::Repeat;
  if (loops) {
    markCarried(graph);
    for (Ref ref = 1; ref < size; ++ref) {
      if (graph[ref].op == Op::Repeat || graph[ref].op == Op::Continue) dropNextValues(graph, ref);
    }
  }
  Ref count = 1;
  for (Ref ref = 1; ref < size; ++ref) {
    if (renamed_[ref] == 0) continue;
    if (graph[ref].op == Op::Carried && (!loops || next_[ref] == kNoRef)) {
      renamed_[ref] = renamed_[graph[ref].operands[0]];
      continue;
    }
    for (Ref& operand : graph.editOperands(ref)) operand = renamed_[operand];
    graph.nodes[count] = graph.nodes[ref];
    renamed_[ref] = count++;
  }
  graph.nodes.resize(count);
}

}  // namespace limb::dag
