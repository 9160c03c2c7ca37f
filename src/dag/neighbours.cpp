// See neighbours.h.
#include "dag/neighbours.h"

#include <algorithm>

#include "dag/facts.h"

namespace limb::dag {
namespace {

constexpr size_t kMaxGroupsSearched = 16;
constexpr int64_t kMaxOffset = int64_t{1} << 30;

}  // namespace

void NeighbourMerger::note(const Graph& graph, Ref guard, Builder& builder) {
  const Node& test = graph[graph[guard].operands[0]];
  if (test.op != Op::Compare || test.condition() != Condition::LessU || graph.typeOf(test.operands[0]) != kI64) return;
  const auto [base, offset] = asSum(graph, test.operands[0]);
  if (offset < -kMaxOffset || offset > kMaxOffset) return;
  for (Group& group : std::span(groups_).last(std::min(groups_.size(), kMaxGroupsSearched))) {
    if (group.base != base || group.length != test.operands[1] || !builder.allows("merge-neighbours")) continue;
    group.least = std::min(group.least, offset);
    group.greatest = std::max(group.greatest, offset);
    return removed_.push_back(guard);
  }
  groups_.push_back({guard, base, test.operands[1], offset, offset});
}

void NeighbourMerger::emitWidened(const Group& group, Rewriter& rewriter) {
  Builder& builder = rewriter.builder();
  const Ref least = builder.binary(Op::Add, rewriter[group.base], builder.i64(group.least));
  const Ref limit = builder.binary(Op::SubSatU, rewriter[group.length], builder.i64(group.greatest - group.least));
  Node guard = rewriter.source()[group.first];
  guard.operands[0] = builder.compare(Condition::LessU, least, limit);
  guard.operands[1] = rewriter[guard.operands[1]];
  builder.emit(guard);
}

bool NeighbourMerger::run(Graph& graph, Rewriter& rewriter) {
  groups_.clear();
  removed_.clear();
  for (Ref ref = 1; ref < graph.size(); ++ref) {
    if (graph[ref].op == Op::Guard && (graph[ref].flags & kMergeable) != 0) note(graph, ref, rewriter.builder());
  }
  if (removed_.empty()) return false;
  rewriter.begin(graph);
  auto group = groups_.begin();
  auto removed = removed_.begin();
  for (Ref ref = 1; ref < graph.size(); ++ref) {
    if (removed != removed_.end() && *removed == ref) {
      ++removed;
    } else if (group != groups_.end() && group->first == ref) {
      emitWidened(*group++, rewriter);
    } else {
      rewriter.copy(ref);
    }
  }
  rewriter.finish(graph);
  return true;
}

}  // namespace limb::dag
