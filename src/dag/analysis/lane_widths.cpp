// See lane_widths.h. A forward walk finds the least widths, and a backward one what is wanted.
#include "dag/analysis/lane_widths.h"

#include <algorithm>
#include <bit>
#include <optional>

namespace limb::dag {
namespace {

// The low bits of their results depend only on the low bits of their operands.
constexpr Op kModular[] = {Op::Add,    Op::Sub,      Op::Mul,        Op::And,        Op::Or,        Op::Xor,
                           Op::Select, Op::Truncate, Op::ZeroExtend, Op::SignExtend, Op::AnyExtend, Op::AssertRange};

// Of an operation that gives the same in any width that holds its operands: whether it takes them as signed.
std::optional<bool> takesSigned(const Node& node) {
  if (node.op == Op::MinS || node.op == Op::MaxS || node.op == Op::SignedToFloat) return true;
  if (node.op == Op::MinU || node.op == Op::MaxU) return false;
  if (node.op != Op::Compare || isFloatCondition(node.condition())) return std::nullopt;
  return node.condition() <= Condition::GreaterEqualS;
}

}  // namespace

void LaneWidths::want(Ref ref, int bits) {
  widths_[ref].wanted = std::max(widths_[ref].wanted, std::min<int>(bits, copy_->source().typeOf(ref).bits));
}

void LaneWidths::narrow(Ref ref) {
  const Graph& graph = copy_->source();
  const Node& node = graph[ref];
  LaneWidth& own = widths_[ref];
  const Known first = knownOf(node.operands[0]);
  int64_t count = 0;
  const bool shifts = node.op >= Op::Shl && node.op <= Op::Sar && graph.isSmallConstant(node.operands[1], count);
  int wanted = own.operand_bits;
  const auto laneFor = [&own](int bits) {
    return static_cast<int>(std::bit_ceil<unsigned>(std::max(bits, own.least)));
  };
  if (const std::optional<bool> is_signed = takesSigned(node)) {
    int most = node.op == Op::SignedToFloat ? 32 : 0;
    for (const Ref operand : graph.operandsOf(node))
      most = std::max<int>(most, *is_signed ? knownOf(operand).signed_bits : knownOf(operand).unsigned_bits);
    wanted = own.operand_bits = std::min(own.operand_bits, laneFor(most));
    if (node.type == graph.typeOf(node.operands[0])) own = {own.least, own.wanted, wanted, wanted, *is_signed};
  } else if (shifts && node.op != Op::Shl) {
    const int range = node.op == Op::Sar ? first.signed_bits : first.unsigned_bits;
    const int bits = std::min(own.bits, laneFor(std::min<int>(range, own.wanted + count)));
    if (count < bits) own = {own.least, own.wanted, bits, bits, node.op == Op::Sar};
    wanted = std::min<int>(own.bits, own.wanted + count);
  } else if (node.type.isInteger() && own.bits >= 8 && (shifts || std::ranges::count(kModular, node.op) != 0)) {
    const Known known = knownOf(ref);
    const int bits = std::min(own.bits, laneFor(std::min<int>({own.wanted, known.signed_bits, known.unsigned_bits})));
    if (count < bits) own = {own.least, own.wanted, bits, std::min(bits, own.operand_bits), !known.fitsUnsigned(bits)};
    wanted = std::min(own.bits, own.wanted);
  }
  for (const Ref operand : graph.operandsOf(node)) want(operand, wanted);
}

void LaneWidths::analyze(Rewriter& copy, Ref head, const LoopVariation& variation) {
  copy_ = &copy;
  const Graph& graph = copy.source();
  widths_.assign(graph.size(), {});
  widest_ = 8;
  for (Ref ref = head; ref < graph.size(); ++ref) {
    const Node& node = graph[ref];
    if (variation[ref].isSpread() || node.type.isVoid()) continue;
    int& least = widths_[ref].least;
    for (const Ref operand : graph.operandsOf(node)) least = std::max(least, widths_[operand].least);
    if (!isPure(node.op) || node.op == Op::Carried || node.op == Op::Truncate || node.type.isFloat())
      least = std::max<int>(node.type.bits, 8);
  }
  for (Ref ref = graph.size(); --ref > head;) {
    const Node& node = graph[ref];
    LaneWidth& own = widths_[ref];
    if (!hasEffect(node) && (own.wanted == 0 || variation[ref].isSpread())) continue;
    own.bits = node.op == Op::Store ? graph.typeOf(node.operands[1]).bits : node.type.bits;
    const std::span<const Ref> operands = graph.operandsOf(node);
    if (isPure(node.op)) own.operand_bits = graph.typeOf(operands[node.op == Op::Select]).bits;
    // What is made from a Carried node may be a reduction, which keeps its whole width.
    if (isPure(node.op) && variation[ref].sources == 0) {
      narrow(ref);
      if (infoOf(node.op).signature == Signature::Shift) want(operands[1], kMaxIntegerBits);
    } else {
      for (const Ref operand : operands) want(operand, kMaxIntegerBits);
    }
    const bool is_vector = node.op == Op::Store ? !variation[node.operands[0]].isUniform() : !variation[ref].is_affine;
    const bool tests_counters =
        node.op == Op::Compare && variation[operands[0]].is_affine && variation[operands[1]].is_affine;
    if (is_vector && !tests_counters) widest_ = std::max({widest_, own.bits, own.operand_bits});
  }
}

}  // namespace limb::dag
