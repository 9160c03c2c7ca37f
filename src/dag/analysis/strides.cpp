// See strides.h.
#include "dag/analysis/strides.h"

#include "dag/analysis/facts.h"
#include "dag/tuning.h"

namespace limb::dag {
namespace {

constexpr int kMaxStrideBits = 30;
constexpr int64_t kMaxStride = int64_t{1} << kMaxStrideBits;

bool isSmall(int64_t number) { return number > -kMaxStride && number < kMaxStride; }
Stride checked(int64_t constant, Ref factor) { return isSmall(constant) ? Stride{constant, factor} : Stride{}; }

// The peeler has hidden a counter's next value behind a Carried node of its own.
Stride stepOf(const PeeledIteration& peeled, Ref carried) {
  const Ref second = peeled.second[carried];
  if (second < peeled.second.size() || peeled.graph[second].op != Op::Carried) return {};
  const Sum sum = asSum(peeled.graph, peeled.graph[second].operands[0]);
  return sum.base == carried ? checked(sum.addend, kNoRef) : Stride{};
}

Stride sumOf(Stride left, Stride right, int sign) {
  if (left.moves() && right.moves() && left.factor != right.factor) return {};
  return checked(left.constant + sign * right.constant, left.moves() ? left.factor : right.factor);
}

Stride productOf(const Graph& graph, Stride stride, Ref invariant) {
  if (int64_t number = 0; graph.isSmallConstant(invariant, number)) {
    return isSmall(number) ? checked(stride.constant * number, stride.factor) : Stride{};
  }
  return stride.factor == kNoRef ? Stride{stride.constant, invariant} : Stride{};
}

Stride strideAt(const PeeledIteration& peeled, Ref ref, int depth) {
  if (peeled.second[ref] == ref) return {0};
  const Node& node = peeled.graph[ref];
  if (node.op == Op::Carried) return stepOf(peeled, ref);
  const bool is_sum = node.op == Op::Add || node.op == Op::Sub;
  if ((!is_sum && node.op != Op::Mul && node.op != Op::Shl) || depth == tuning::kMaxStrideDepth) return {};
  const Ref a = node.operands[0];
  const Ref b = node.operands[1];
  const Stride left = strideAt(peeled, a, depth + 1);
  const Stride right = strideAt(peeled, b, depth + 1);
  if (left.constant == Stride::kIrregular || right.constant == Stride::kIrregular) return {};
  if (is_sum) return sumOf(left, right, node.op == Op::Add ? 1 : -1);
  if (node.op == Op::Mul) {
    if (peeled.second[a] == a) return productOf(peeled.graph, right, a);
    return peeled.second[b] == b ? productOf(peeled.graph, left, b) : Stride{};
  }
  int64_t count = 0;
  if (!peeled.graph.isSmallConstant(b, count) || count < 0 || count >= kMaxStrideBits) return {};
  return checked(left.constant * (int64_t{1} << count), left.factor);
}

}  // namespace

Stride strideOf(const PeeledIteration& peeled, Ref value) { return strideAt(peeled, value, 0); }

MovingCheck movingCheckAt(const PeeledIteration& peeled, Ref guard) {
  const Graph& graph = peeled.graph;
  if (graph[guard].op != Op::Guard) return {};
  const Node& compare = graph[graph[guard].operands[0]];
  if (compare.op != Op::Compare || graph.typeOf(compare.operands[0]) != kI64) return {};
  const int side = peeled.second[compare.operands[1]] == compare.operands[1] ? 0 : 1;
  const Ref bound = compare.operands[1 - side];
  const Stride stride = peeled.second[bound] == bound ? strideOf(peeled, compare.operands[side]) : Stride{};
  if (!stride.moves()) return {};
  const Orders orders = ordersOf(compare.condition());
  return {guard, compare.operands[side], bound, stride, side == 0 ? orders : mirrored(orders)};
}

}  // namespace limb::dag
