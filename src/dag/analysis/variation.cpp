// See variation.h.
#include "dag/analysis/variation.h"

#include "dag/tuning.h"

namespace limb::dag {
namespace {

// A narrower integer wraps too soon to be followed, and a larger stride too often.
constexpr int kLeastAffineBits = 32;
constexpr int kMaxStrideBits = 20;

bool isSmall(int64_t stride) { return stride > -(1 << kMaxStrideBits) && stride < 1 << kMaxStrideBits; }
bool suitsAffine(Type type) { return type == kI64 || type == Type::integer(kLeastAffineBits); }

bool keepsValue(const Graph& graph, const Node& node) {
  return node.op == Op::Truncate || node.op == Op::AssertRange || LoopVariation::extends(graph, node);
}

// Comparisons are left out: the vectorizer keeps NaN away from them.
bool isFloatArithmetic(const Node& node) {
  const Signature signature = infoOf(node.op).signature;
  if (node.op == Op::FNeg || node.op == Op::FAbs || node.op == Op::CopySign) return false;
  return signature == Signature::Floats || signature == Signature::ToFloat || signature == Signature::ToInteger ||
         node.op == Op::FloatConvert;
}

}  // namespace

bool LoopVariation::extends(const Graph& graph, const Node& node) {
  int64_t mask = 0;
  if (node.op == Op::And) return graph.isSmallConstant(node.operands[1], mask) && mask == UINT32_MAX;
  return node.op == Op::ZeroExtend || node.op == Op::SignExtend;
}

Variation LoopVariation::ofCarried(const Graph& graph, Ref ref, Ref next) const {
  int64_t step = 0;
  Ref at = next;
  for (int depth = 0; depth < tuning::kMaxStrideDepth && at > ref && suitsAffine(graph.typeOf(at)); ++depth) {
    const Node& node = graph[at];
    int64_t addend = 0;
    const bool adds = node.op == Op::Add && graph.isSmallConstant(node.operands[1], addend) && isSmall(addend);
    if (!adds && !keepsValue(graph, node)) break;
    step += addend;
    at = node.operands[0];
  }
  if (at == ref && isSmall(step) && suitsAffine(graph.typeOf(ref))) return {.stride = step};
  return {.is_affine = false, .may_trap = graph[next].op != Op::Load, .sources = uint64_t{1} << carried_.size()};
}

// Its operands are affine, and one of them moves.
bool LoopVariation::findStride(const Graph& graph, const Node& node, int64_t& stride) const {
  if (!suitsAffine(node.type)) return false;
  stride = (*this)[node.operands[0]].stride;
  int64_t number = 0;
  if (node.op == Op::Add || node.op == Op::Sub) {
    stride += (node.op == Op::Add ? 1 : -1) * (*this)[node.operands[1]].stride;
  } else if (node.op == Op::Mul && graph.isSmallConstant(node.operands[1], number) && isSmall(number)) {
    stride *= number;
  } else if (node.op == Op::Shl && graph.isSmallConstant(node.operands[1], number) && number >= 0 &&
             number < kMaxStrideBits) {
    stride *= int64_t{1} << number;
  } else if (!keepsValue(graph, node)) {
    return false;
  }
  return isSmall(stride);
}

Variation LoopVariation::ofOperation(const Graph& graph, const Node& node) const {
  Variation result{.is_exact = node.op != Op::Load, .may_trap = isFloatArithmetic(node)};
  bool moves = false;
  for (const Ref operand : graph.operandsOf(node)) {
    const Variation& source = (*this)[operand];
    result.is_affine &= source.is_affine;
    result.is_exact &= source.is_exact;
    result.may_trap |= source.may_trap;
    result.sources |= source.sources;
    moves |= source.stride != 0;
  }
  if (!moves || !result.is_affine) return result;
  result.is_affine = findStride(graph, node, result.stride);
  result.is_exact &= !extends(graph, node);
  if (!result.is_affine) result.stride = 0;
  return result;
}

void LoopVariation::analyze(const Graph& graph, Ref head) {
  head_ = head;
  values_.assign(graph.size() - head, {});
  carried_.clear();
  const std::span<const Ref> next = graph.operandsOf(graph.size() - 1);
  for (Ref ref = head + 1; ref < graph.size(); ++ref) {
    const Node& node = graph[ref];
    if (node.op == Op::Carried) {
      values_[ref - head] = ofCarried(graph, ref, next[carried_.size()]);
      carried_.push_back(ref);
    } else if (!node.type.isVoid()) {
      values_[ref - head] = ofOperation(graph, node);
    }
  }
}

}  // namespace limb::dag
