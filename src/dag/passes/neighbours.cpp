// See neighbours.h.
#include "dag/passes/neighbours.h"

#include <algorithm>

#include "dag/analysis/facts.h"
#include "dag/tuning.h"

namespace limb::dag {
namespace {

constexpr int64_t kMaxOffset = int64_t{1} << 30;

// base + offset <u length. A constant index has no base.
struct Check {
  Ref base = kNoRef;
  int64_t offset = 0;
  Ref length = kNoRef;
};

Check checkIn(const Graph& graph, const Node& test) {
  if (test.op != Op::Compare || graph.typeOf(test.operands[0]) != kI64) return {};
  if (test.condition() == Condition::LessU) {
    const Sum index = asSum(graph, test.operands[0]);
    return {index.base, index.addend, test.operands[1]};
  }
  int64_t index = 0;
  if (!graph.isSmallConstant(test.operands[1], index) || index < 0) return {};
  const bool is_check =
      test.condition() == Condition::GreaterU || (test.condition() == Condition::NotEqual && index == 0);
  return is_check ? Check{kNoRef, index, test.operands[0]} : Check{};
}

}  // namespace

void NeighbourMerger::note(const Graph& graph, Ref guard, Builder& builder) {
  const auto [base, offset, length] = checkIn(graph, graph[graph[guard].operands[0]]);
  if (length == kNoRef) return;
  if (offset < -kMaxOffset || offset > kMaxOffset) return;
  for (Group& group : std::span(groups_).last(std::min(groups_.size(), tuning::kMaxCheckGroupsSearched))) {
    if (group.base != base || group.length != length || !builder.allows("merge-neighbours")) continue;
    group.least = std::min(group.least, offset);
    group.greatest = std::max(group.greatest, offset);
    return removed_.push_back(guard);
  }
  groups_.push_back({guard, base, length, offset, offset});
}

void NeighbourMerger::emitWidened(const Group& group, Rewriter& rewriter) {
  Builder& builder = rewriter.builder();
  Ref index = builder.i64(group.greatest);
  Ref limit = rewriter[group.length];
  if (group.base != kNoRef) {
    index = builder.binary(Op::Add, rewriter[group.base], builder.i64(group.least));
    limit = builder.binary(Op::SubSatU, limit, builder.i64(group.greatest - group.least));
  }
  Node guard = rewriter.source()[group.first];
  guard.operands[0] = builder.compare(Condition::LessU, index, limit);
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
