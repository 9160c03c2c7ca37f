// See bounds.h. All reasoning is on distances, which are unsigned and cannot wrap.
#include "dag/bounds.h"

#include "dag/condition.h"
#include "dag/facts.h"

namespace limb::dag {
namespace {

constexpr int64_t kMaxStride = int64_t{1} << 30;
constexpr int64_t kIrregular = INT64_MIN;
constexpr int kMaxDepth = 6;

int64_t checked(int64_t stride) { return stride > -kMaxStride && stride < kMaxStride ? stride : kIrregular; }

// The peeler has hidden a counter's next value behind a Carried node of its own.
int64_t stepOf(const PeeledPass& pass, Ref carried) {
  const Ref second = pass.second[carried];
  if (second < pass.second.size() || pass.graph[second].op != Op::Carried) return kIrregular;
  const Sum sum = asSum(pass.graph, pass.graph[second].operands[0]);
  return sum.base == carried ? checked(sum.addend) : kIrregular;
}

// By how much a value grows from each pass to the next.
int64_t strideOf(const PeeledPass& pass, Ref ref, int depth = 0) {
  if (pass.second[ref] == ref) return 0;
  const Node& node = pass.graph[ref];
  if (node.op == Op::Carried) return stepOf(pass, ref);
  const bool is_sum = node.op == Op::Add || node.op == Op::Sub;
  int64_t factor = 0;
  const bool is_scaled =
      (node.op == Op::Mul || node.op == Op::Shl) && pass.graph.isSmallConstant(node.operands[1], factor);
  const int64_t left =
      (is_sum || is_scaled) && depth < kMaxDepth ? strideOf(pass, node.operands[0], depth + 1) : kIrregular;
  if (left == kIrregular) return kIrregular;
  if (node.op == Op::Shl) factor = factor >= 0 && factor < 30 ? int64_t{1} << factor : kMaxStride;
  if (is_scaled) return checked(factor) == kIrregular ? kIrregular : checked(left * factor);
  const int64_t right = strideOf(pass, node.operands[1], depth + 1);
  return right == kIrregular ? kIrregular : checked(node.op == Op::Add ? left + right : left - right);
}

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

  void guardLike(Ref model, Condition condition, Ref a, Ref b) {
    const Ref test = node(Op::Compare, kBool, a, b, static_cast<int64_t>(condition));
    node(Op::Guard, kVoid, test, graph[model].operands[1], graph[model].immediate);
  }
};

}  // namespace

BoundsHoister::Comparison BoundsHoister::comparisonOf(const PeeledPass& pass, Ref guard) {
  const Graph& graph = pass.graph;
  if (graph[guard].op != Op::Guard) return {};
  const Node& compare = graph[graph[guard].operands[0]];
  if (compare.op != Op::Compare || graph.typeOf(compare.operands[0]) != kI64) return {};
  const int side = pass.second[compare.operands[1]] == compare.operands[1] ? 0 : 1;
  const Ref bound = compare.operands[1 - side];
  const int64_t stride = pass.second[bound] == bound ? strideOf(pass, compare.operands[side]) : kIrregular;
  if (stride == kIrregular || stride == 0) return {};
  const Orders orders = ordersOf(compare.condition());
  return {guard, compare.operands[side], bound, stride, side == 0 ? orders : mirrored(orders)};
}

bool BoundsHoister::limitsPasses(const Comparison& test) {
  if (test.stride != 1 && test.stride != -1) return false;
  return test.orders == (kLess | kGreater) || (test.orders & ~kSame) == (test.stride > 0 ? kLess : kGreater);
}

std::span<const Ref> BoundsHoister::plan(const PeeledPass& pass, Builder& builder) {
  source_ = &pass.graph;
  test_ = {};
  checks_.clear();
  removed_.clear();
  done_ = 0;
  const auto is_available = [&](Ref ref, Ref guard) { return ref < guard || pass.graph.isConstant(ref); };
  for (Ref ref = 1; ref < pass.second.size(); ++ref) {
    const Node& node = pass.graph[ref];
    if (node.op != Op::Guard || (node.flags & kHoistable) == 0 || pass.second[ref] == kNoRef) continue;
    // The last test is taken to be the loop's own.
    for (Ref last = pass.second.size() - 1; test_.guard == kNoRef && last > 0; --last) {
      if (const Comparison test = comparisonOf(pass, last); limitsPasses(test)) test_ = test;
    }
    if (test_.guard == kNoRef) break;
    const Comparison check = comparisonOf(pass, ref);
    if (check.orders != kBelow || !is_available(asSum(pass.graph, test_.value).base, ref) ||
        !is_available(test_.bound, ref) || !builder.allows("hoist-bounds")) {
      continue;
    }
    checks_.push_back(check);
    removed_.push_back(pass.second[ref]);
  }
  return removed_;
}

void BoundsHoister::emit(const Comparison& check, Graph& graph, const Ref* renamed) const {
  Appender out{graph};
  const Ref model = renamed[check.guard];
  const Sum sum = asSum(*source_, test_.value);
  const Ref value = out.plus(renamed[sum.base], sum.addend);
  Ref limit = source_->isConstant(test_.bound) ? out.constant((*source_)[test_.bound].immediate) : renamed[test_.bound];
  // Make the test `value != limit`, with the limit ahead.
  if ((test_.orders & kSame) != 0) {
    out.guardLike(model, Condition::NotEqual, limit, out.constant(test_.stride > 0 ? INT64_MAX : INT64_MIN));
    limit = out.plus(limit, test_.stride);
  }
  if (test_.orders != (kLess | kGreater)) limit = out.binary(test_.stride > 0 ? Op::MaxS : Op::MinS, value, limit);
  // The pass whose test fails does not reach a check that comes after it.
  const Ref distance = test_.stride > 0 ? out.minus(limit, value) : out.minus(value, limit);
  const Ref passes = out.plus(distance, test_.guard < check.guard ? -1 : 0);

  const Ref index = renamed[check.value];
  Ref room = check.stride > 0 ? out.plus(out.minus(renamed[check.bound], index), -1) : index;
  const int64_t size = check.stride > 0 ? check.stride : -check.stride;
  if (size > 1) room = out.binary(Op::DivU, room, out.constant(size));
  out.guardLike(model, Condition::LessEqualU, passes, room);
}

}  // namespace limb::dag
