// See narrow.h.
#include "dag/passes/narrow.h"

#include <bit>

namespace limb::dag {
namespace {

constexpr uint64_t kAll = ~uint64_t{0};

bool isScalarInteger(Type type) { return type.isInteger() && !type.isVector(); }
bool isBitwise(Op op) { return op == Op::And || op == Op::Or || op == Op::Xor; }

// Whether each bit of the result depends only on that bit of the operands and those below it.
bool carriesUpward(Op op) { return op == Op::Add || op == Op::Sub || op == Op::Mul; }

// The count, or -1 unless the node is this shift by a constant below its width.
int constantShift(const Graph& graph, const Node& node, Op op) {
  int64_t count = 0;
  const bool is_known = node.op == op && graph.isSmallConstant(node.operands[1], count);
  return is_known && count >= 0 && count < node.type.bits ? static_cast<int>(count) : -1;
}

// The x of (x << n | x >> 32 - n), or kNoRef.
Ref rotated32(const Graph& graph, const Node& node) {
  for (const int side : {0, 1}) {
    const Node& left = graph[node.operands[side]];
    const Node& right = graph[node.operands[1 - side]];
    const int up = constantShift(graph, left, Op::Shl);
    const int down = constantShift(graph, right, Op::Shr);
    if (up > 0 && down > 0 && up + down == 32 && left.operands[0] == right.operands[0]) return left.operands[0];
  }
  return kNoRef;
}

int wholeWords(int bits) { return (bits + 63) / 64 * 64; }

}  // namespace

void Narrower::demand(const Graph& graph, Ref ref, uint64_t low, int width) {
  const int bits = graph.typeOf(ref).bits;
  if (width > bits) width = bits;
  low &= lowMask(width);
  if (width <= 64) width = std::bit_width(low);
  Demand& total = demands_[ref];
  total.is_used = true;
  total.low |= low;
  if (width > total.width) total.width = width;
}

void Narrower::demandOperands(const Graph& graph, const Node& node, Demand own) {
  const Ref a = node.operands[0];
  const Ref b = node.operands[1];
  // A flag such as nsw might not hold of other operands, so a node with one demands all their bits.
  const Op op = isScalarInteger(node.type) && node.flags == 0 ? node.op : Op::Nop;
  if (op == Op::Truncate || op == Op::ZeroExtend || op == Op::AnyExtend ||
      (op == Op::SignExtend && own.width <= graph.typeOf(a).bits)) {
    return demand(graph, a, own.low, own.width);
  }
  if (isBitwise(op) && graph.isConstant(b) && own.plan == Plan::Copy) {
    const std::span<const uint64_t> words = graph.wordsOf(b);
    size_t used = words.size();
    while (op == Op::And && used > 1 && words[used - 1] == 0) --used;
    const uint64_t passing = op == Op::And ? words[0] : op == Op::Or ? ~words[0] : kAll;
    return demand(graph, a, own.low & passing, own.width < 64 * used ? own.width : 64 * used);
  }
  if (isBitwise(op) || carriesUpward(op)) {
    for (const Ref operand : {a, b}) demand(graph, operand, isBitwise(op) ? own.low : kAll, own.width);
    return;
  }
  if (op == Op::Select) {
    demand(graph, a, kAll, kMaxIntegerBits);
    for (const Ref operand : {b, node.operands[2]}) demand(graph, operand, own.low, own.width);
    return;
  }
  if (const int count = op == Op::Shl ? constantShift(graph, node, op) : -1; count >= 0) {
    return demand(graph, a, own.width <= 64 && count < 64 ? own.low >> count : kAll,
                  own.width > count ? own.width - count : 0);
  }
  if (const int count = op == Op::Shr || op == Op::Sar ? constantShift(graph, node, op) : -1; count >= 0) {
    const uint64_t sign =
        op == Op::Sar && own.width + count > node.type.bits ? uint64_t{1} << (node.type.bits - 1) % 64 : 0;
    return demand(graph, a, (count < 64 ? own.low << count : 0) | sign, own.width + count);
  }
  for (const Ref operand : graph.operandsOf(node)) demand(graph, operand, kAll, kMaxIntegerBits);
}

Narrower::Plan Narrower::planFor(const Graph& graph, const Node& node, Demand own) {
  if (!isScalarInteger(node.type) || node.flags != 0) return Plan::Copy;
  if (wholeWords(own.width) < node.type.bits) {
    const int count = constantShift(graph, node, Op::Shl);
    const bool can_shrink = carriesUpward(node.op) || isBitwise(node.op) || (count >= 0 && count < own.width);
    return can_shrink ? Plan::FewerWords : Plan::Copy;
  }
  if (!isBitwise(node.op) || node.type.bits > 64 || own.low == lowMask(node.type.bits)) return Plan::Copy;
  if (node.op == Op::Or && node.type == kI64 && own.width <= 32 && rotated32(graph, node) != kNoRef)
    return Plan::Rotate32;
  int64_t constant = 0;
  if (!graph.isSmallConstant(node.operands[1], constant)) return Plan::Copy;
  if (((node.op == Op::And ? ~constant : constant) & own.low) == 0) return Plan::DropOperation;
  return own.width <= 32 && constant != static_cast<int32_t>(constant) ? Plan::ShortenConstant : Plan::Copy;
}

Ref Narrower::emit(Rewriter& rewriter, Ref ref, Demand own) {
  Builder& builder = rewriter.builder();
  const Graph& graph = rewriter.source();
  const Node& node = graph[ref];
  const Ref a = rewriter[node.operands[0]];
  const Ref b = rewriter[node.operands[1]];
  switch (own.plan) {
    case Plan::DropOperation: return a;
    case Plan::ShortenConstant:
      return builder.binary(node.op, a, builder.constant(node.type, static_cast<int32_t>(builder[b].immediate)));
    case Plan::Rotate32:
      // With the mask made explicit, the builder knows the rotation.
      if (!builder.known(rewriter[rotated32(graph, node)]).fitsUnsigned(32)) break;
      return builder.binary(Op::And, rewriter.copy(ref), builder.i64(UINT32_MAX));
    case Plan::FewerWords: {
      const Type type = Type::integer(wholeWords(own.width));
      const Ref left = builder.convert(Op::Truncate, type, a);
      const Ref right = node.op == Op::Shl ? b : builder.convert(Op::Truncate, type, b);
      return builder.convert(Op::AnyExtend, node.type, builder.binary(node.op, left, right));
    }
    case Plan::Copy: break;
  }
  return rewriter.copy(ref);
}

bool Narrower::run(Graph& graph, Rewriter& rewriter) {
  demands_.assign(graph.size(), {});
  bool has_work = false;
  for (Ref ref = graph.size(); --ref > 0;) {
    Demand& own = demands_[ref];
    own.is_used = own.is_used || hasEffect(graph[ref]) || graph[ref].op == Op::Carried;
    if (!own.is_used) continue;
    if (own.width != 0) own.plan = planFor(graph, graph[ref], own);
    if (own.plan != Plan::Copy && !rewriter.builder().allows("narrow")) own.plan = Plan::Copy;
    has_work = has_work || own.plan != Plan::Copy;
    demandOperands(graph, graph[ref], own);
  }
  if (!has_work) return false;
  rewriter.begin(graph);
  for (Ref ref = 1; ref < graph.size(); ++ref) {
    if (!demands_[ref].is_used && !graph.isConstant(ref)) continue;
    rewriter.set(ref, demands_[ref].plan == Plan::Copy ? rewriter.copy(ref) : emit(rewriter, ref, demands_[ref]));
  }
  rewriter.finish(graph);
  return true;
}

}  // namespace limb::dag
