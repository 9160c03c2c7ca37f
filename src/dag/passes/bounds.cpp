// See bounds.h. All reasoning is on distances, which are unsigned and cannot wrap.
#include "dag/passes/bounds.h"

#include <bit>

#include "dag/analysis/facts.h"

namespace limb::dag {
namespace {

// Appends nodes as they are: the builder would fold them with what later guards have shown.
struct Appender {
  Graph& graph;

  Ref node(Op op, Type type, Ref a, Ref b, int64_t immediate = 0) {
    graph.nodes.push_back({.op = op, .type = type, .operands = {a, b}, .immediate = immediate});
    return graph.size() - 1;
  }
  Ref constant(int64_t value) { return node(Op::Const, kI64, kNoRef, kNoRef, value); }
  Ref binary(Op op, Ref a, Ref b) { return node(op, kI64, a, b); }
  Ref plus(Ref a, int64_t value) { return value == 0 ? a : binary(Op::Add, a, constant(value)); }
  Ref minus(Ref a, Ref b) { return graph.isConstant(b) && graph[b].immediate == 0 ? a : binary(Op::Sub, a, b); }

  Ref compare(Condition condition, Ref a, Ref b) {
    return node(Op::Compare, kBool, a, b, static_cast<int64_t>(condition));
  }

  void guardLike(Ref model, Ref test) {
    node(Op::Guard, kVoid, test, graph[model].operands[1], graph[model].immediate);
  }

  // How many more iterations a check that has just held will hold for. The caller allows for any factor in its stride.
  Ref iterationsWithin(const MovingCheck& check, const Ref* renamed) {
    const Ref value = renamed[check.value];
    const Ref bound = renamed[check.bound];
    Ref room = value;
    if (check.orders != kBelow || check.ascends()) {
      room = plus(check.ascends() ? minus(bound, value) : minus(value, bound), (check.orders & kSame) != 0 ? 0 : -1);
    }
    const uint64_t size = check.ascends() ? check.stride.constant : -check.stride.constant;
    if (size == 1) return room;
    if (std::has_single_bit(size)) return binary(Op::Shr, room, constant(std::countr_zero(size)));
    return binary(Op::DivU, room, constant(static_cast<int64_t>(size)));
  }
};

bool limitsIterations(const MovingCheck& test) {
  if (!test.stride.isConstant() || (test.stride.constant != 1 && test.stride.constant != -1)) return false;
  return test.orders == (kLess | kGreater) || test.approachesBound();
}

}  // namespace

bool BoundsHoister::canHoist(const PeeledIteration& peeled, const MovingCheck& check) {
  if ((peeled.graph[check.guard].flags & kHoistable) == 0 || check.orders != kBelow) return false;
  // The last test is taken to be the loop's own.
  for (Ref last = peeled.second.size() - 1; test_.bound == kNoRef && last > 0; --last) {
    if (const MovingCheck test = movingCheckAt(peeled, last); limitsIterations(test)) test_ = test;
  }
  if (test_.guard == kNoRef) {
    test_.bound = check.bound;  // so as not to search again
    return false;
  }
  const auto is_available = [&](Ref ref) { return ref < check.guard || peeled.graph.isConstant(ref); };
  return is_available(asSum(peeled.graph, test_.value).base) && is_available(test_.bound);
}

std::span<const Ref> BoundsHoister::plan(const PeeledIteration& peeled, Builder& builder) {
  source_ = &peeled.graph;
  test_ = {};
  hoisted_.clear();
  merged_.clear();
  removed_.clear();
  done_ = 0;
  merged_guard_ = kNoRef;
  for (Ref ref = 1; ref < peeled.second.size(); ++ref) {
    const Node& node = peeled.graph[ref];
    if (node.op != Op::Guard || node.flags == 0 || peeled.second[ref] == kNoRef) continue;
    const MovingCheck check = movingCheckAt(peeled, ref);
    if (check.guard == kNoRef) continue;
    if (canHoist(peeled, check) && builder.allows("hoist-bounds")) {
      hoisted_.push_back(check);
      removed_.push_back(peeled.second[ref]);
    } else if ((node.flags & kMergeable) != 0 && check.stride.isConstant()) {
      if (check.orders == kBelow || check.approachesBound()) merged_.push_back(check);
    }
  }
  if (merged_.size() > 1) planMerging(peeled, builder);
  return removed_;
}

void BoundsHoister::planMerging(const PeeledIteration& peeled, Builder& builder) {
  for (counter_ = 1; counter_ < merged_[0].guard; ++counter_) {
    if (peeled.graph[counter_].op != Op::Carried || peeled.graph.typeOf(counter_) != kI64) continue;
    const Stride step = strideOf(peeled, counter_);
    if (!step.isConstant() || !builder.allows("merge-bounds")) continue;
    step_ = step.constant;
    counter_in_loop_ = peeled.second[counter_];
    merged_guard_ = peeled.second[merged_[0].guard];
    for (const MovingCheck& check : std::span(merged_).subspan(1)) removed_.push_back(peeled.second[check.guard]);
    return;
  }
}

// Works out the counter's value in the first iteration that fails. If the product wraps, the loop only leaves sooner.
void BoundsHoister::emitBeforeLoop(Graph& graph, const Ref* renamed) {
  if (merged_guard_ == kNoRef) return;
  Appender out{graph};
  Ref iterations = out.iterationsWithin(merged_[0], renamed);
  for (const MovingCheck& check : std::span(merged_).subspan(1)) {
    iterations = out.binary(Op::MinU, iterations, out.iterationsWithin(check, renamed));
  }
  stop_ = out.binary(Op::Add, out.plus(renamed[counter_], step_), out.binary(Op::Mul, iterations, out.constant(step_)));
}

void BoundsHoister::testCounter(Graph& graph, const Ref* renamed) const {
  Node guard = graph.nodes.back();
  graph.nodes.pop_back();
  guard.operands[0] = Appender{graph}.compare(Condition::NotEqual, renamed[counter_in_loop_], stop_);
  graph.nodes.push_back(guard);
}

void BoundsHoister::emitHoisted(const MovingCheck& check, Graph& graph, const Ref* renamed) const {
  Appender out{graph};
  const Ref model = renamed[check.guard];
  const Sum sum = asSum(*source_, test_.value);
  const Ref value = out.plus(renamed[sum.base], sum.addend);
  Ref limit = source_->isConstant(test_.bound) ? out.constant((*source_)[test_.bound].immediate) : renamed[test_.bound];
  // Make the test `value != limit`, with the limit ahead.
  if ((test_.orders & kSame) != 0) {
    out.guardLike(model,
                  out.compare(Condition::NotEqual, limit, out.constant(test_.ascends() ? INT64_MAX : INT64_MIN)));
    limit = out.plus(limit, test_.stride.constant);
  }
  if (test_.orders != (kLess | kGreater)) limit = out.binary(test_.ascends() ? Op::MaxS : Op::MinS, value, limit);
  // The iteration whose test fails does not reach a check that comes after it.
  const Ref distance = test_.ascends() ? out.minus(limit, value) : out.minus(value, limit);
  Ref iterations = out.plus(distance, test_.guard < check.guard ? -1 : 0);
  if (const Ref factor = renamed[check.stride.factor]) {
    const Ref wraps = out.node(Op::MulOverflowU, kBool, iterations, factor);
    out.guardLike(model, out.node(Op::Xor, kBool, wraps, out.node(Op::Const, kBool, kNoRef, kNoRef, 1)));
    iterations = out.binary(Op::Mul, iterations, factor);
  }
  out.guardLike(model, out.compare(Condition::LessEqualU, iterations, out.iterationsWithin(check, renamed)));
}

}  // namespace limb::dag
