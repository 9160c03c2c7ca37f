// See facts.h. Every search here is cut short at a fixed length, which keeps the builder linear.
#include "dag/analysis/facts.h"

#include "dag/tuning.h"

namespace limb::dag {
namespace {

Orders ordersByKnown(const Known& a, const Known& b, Type type) {
  Orders orders = kIntegerOrders;
  if (((a.zeros & b.ones) | (a.ones & b.zeros)) != 0) orders &= ~kSame;
  if (a.isNonNegative(type) && b.isNonNegative(type)) orders &= kSame | kLessBelow | kGreaterAbove;
  if (b.unsigned_bits == 0) orders &= ~kBelow;
  if (!a.fitsSigned(64) || !b.fitsSigned(64)) return orders;
  if (a.low >= b.high) orders &= ~kLess;
  if (a.high <= b.low) orders &= ~kGreater;
  if (a.low > b.high || a.high < b.low) orders &= ~kSame;
  // The two orders differ exactly when the signs do.
  if (a.low >= 0 || b.high < 0) orders &= ~kLessAbove;
  if (a.high < 0 || b.low >= 0) orders &= ~kGreaterBelow;
  if ((a.low >= 0 && b.high < 0) || (a.high < 0 && b.low >= 0)) orders &= kLessAbove | kGreaterBelow;
  if (b.low == -1 && b.high == -1) orders &= ~kAbove;
  return orders;
}

}  // namespace

void Facts::reset() {
  relations_.assign(1, {});
  first_relation_.clear();
}

void Facts::assume(Ref condition, bool truth, int depth) {
  const Node node = builder_[condition];
  if (node.op == Op::Const || depth > tuning::kMaxFactDepth) return;
  const Ref constant = builder_.constant(kBool, truth);
  builder_.resolved_[condition] = constant;
  const Ref a = node.operands[0];
  const Ref b = node.operands[1];
  if (node.op == Op::Compare) {
    assumeOrders(a, b, ordersOf(truth ? node.condition() : inverted(node.condition())), depth);
  } else if (node.op == (truth ? Op::And : Op::Or)) {
    assume(a, truth, depth + 1);
    assume(b, truth, depth + 1);
  } else if (node.op == Op::Xor && builder_[b].op == Op::Const) {
    assume(a, truth != (builder_[b].immediate != 0), depth + 1);
  }
}

void Facts::assumeOrders(Ref a, Ref b, Orders orders, int depth) {
  const bool is_integer = builder_.typeOf(a).isInteger();
  if (is_integer && orders == kSame && builder_[b].op == Op::Const) {
    builder_.resolved_[a] = b;
    builder_.known_[a] = builder_.known(b);
    return spread(a, depth);
  }
  relate(a, b, orders);
  if (builder_[b].op != Op::Const) relate(b, a, mirrored(orders));
  if (!is_integer) return;
  bound(a, orders, builder_.known(b), depth);
  bound(b, mirrored(orders), builder_.known(a), depth);
}

void Facts::relate(Ref a, Ref b, Orders orders) {
  if (first_relation_.size() <= a) first_relation_.resize(builder_.graph().size() + 32);
  relations_.push_back({b, first_relation_[a], orders, asSum(builder_.graph(), b)});
  first_relation_[a] = relations_.size() - 1;
}

// Narrows the range of `ref`, given how it compares with another value. If x < y and y <= 10, then x <= 9.
void Facts::bound(Ref ref, Orders orders, Known other, int depth) {
  if (builder_[ref].op == Op::Const) return;
  const Type type = builder_.typeOf(ref);
  Known more = builder_.known(ref);
  const int strict = (orders & kSame) == 0 ? 1 : 0;
  if (isWithin(orders, kBelow | kSame) && other.unsigned_bits < more.unsigned_bits) {
    more.unsigned_bits = other.unsigned_bits;
    sharpen(more, type.bits);
  }
  if (more.fitsSigned(64) && other.fitsSigned(64)) {
    orders &= ordersByKnown(more, other, type);
    if (isWithin(orders, kLess | kSame) && other.high > INT64_MIN) more.high = other.high - strict;
    if (isWithin(orders, kGreater | kSame) && other.low < INT64_MAX) more.low = other.low + strict;
    if (strict != 0 && other.isConstant() && more.low < more.high) {
      more.low += more.low == other.low;
      more.high -= more.high == other.low;
    }
  }
  learn(ref, more, depth);
}

void Facts::learn(Ref ref, const Known& more, int depth) {
  const Type type = builder_.typeOf(ref);
  const Known& known = builder_.known(ref);
  const bool is_new = (more.zeros & ~known.zeros) != 0 || (more.ones & ~known.ones) != 0 || more.low > known.low ||
                      more.high < known.high || more.unsigned_bits < known.unsigned_bits;
  if (!is_new || builder_[ref].op == Op::Const || depth > tuning::kMaxFactDepth) return;
  combine(builder_.known_[ref], more, type.bits);
  if (known.isConstant() && builder_.resolve(ref) == ref) {
    const Ref constant = builder_.constant(type, known.low);
    builder_.resolved_[ref] = constant;
  }
  spread(ref, depth);
}

// What is learned of a result often says something of its operand: if x + 1 is from 1 to 10, x is from 0 to 9.
void Facts::spread(Ref ref, int depth) {
  const Node node = builder_[ref];
  const Known known = builder_.known(ref);
  // A comparison of an extended value is folded to one of the narrow value. The extension, which usually comes
  // straight after it, is told too, since that is what later nodes use.
  if (ref + 1 < builder_.graph().size() && depth == 0) {
    const Node& next = builder_[ref + 1];
    if (infoOf(next.op).signature == Signature::Widens && next.operands[0] == ref) {
      learn(ref + 1, inferKnown(builder_.graph(), next, builder_.known_.data()), tuning::kMaxFactDepth);
    }
  }
  if (node.type.bits > 64) return;
  const Ref operand = node.operands[0];
  if (node.op == Op::AssertRange) return learn(operand, known, depth + 1);
  if (node.op == Op::ZeroExtend) {
    const Type type = builder_.typeOf(operand);
    Known narrow = nothingKnown(type);
    narrow.zeros = known.zeros & lowMask(type.bits);
    narrow.ones = known.ones & lowMask(type.bits);
    return learn(operand, narrow, depth + 1);
  }
  if (node.op == Op::Or && known.zeros != 0) {
    Known part = nothingKnown(node.type);
    part.zeros = known.zeros;
    learn(operand, part, depth + 1);
    return learn(node.operands[1], part, depth + 1);
  }
  int64_t constant = 0;
  if ((node.op != Op::Add && node.op != Op::And) || !builder_.graph().isSmallConstant(node.operands[1], constant))
    return;
  Known implied = nothingKnown(node.type);
  if (node.op == Op::And) {
    implied.zeros = known.zeros & constant;
    implied.ones = known.ones & constant;
  } else {
    int64_t low = 0;
    int64_t high = 0;
    if (__builtin_sub_overflow(known.low, constant, &low) || __builtin_sub_overflow(known.high, constant, &high) ||
        low < implied.low || high > implied.high) {
      return;
    }
    implied.low = low;
    implied.high = high;
  }
  learn(operand, implied, depth + 1);
}

// The orders of (a, b) that earlier guards on b leave possible. A guard against a plus a constant counts too, since
// i + 1 < n gives i < n.
Orders Facts::relatedOrders(Ref a, Ref b) const {
  uint32_t index = b < first_relation_.size() ? first_relation_[b] : 0;
  if (index == 0) return kFloatOrders;
  const Graph& graph = builder_.graph();
  const bool has_neighbours = builder_.typeOf(a) == kI64;
  const Sum own = asSum(graph, a);
  Orders orders = kFloatOrders;
  for (int searched = 0; index != 0 && searched < tuning::kMaxRelationsSearched;
       ++searched, index = relations_[index].next) {
    const Relation& relation = relations_[index];
    int64_t distance = 0;
    if (relation.other == a) {
      orders &= mirrored(relation.orders);
    } else if (has_neighbours && relation.sum.base == own.base &&
               !__builtin_sub_overflow(relation.sum.addend, own.addend, &distance) && distance > 0) {
      orders &= ordersByNeighbour(a, distance, mirrored(relation.orders));
    }
  }
  return orders;
}

// From the orders of (a + distance, n) to those of (a, n).
Orders Facts::ordersByNeighbour(Ref a, int64_t distance, Orders orders) const {
  const Known& known = builder_.known(a);
  Orders result = kIntegerOrders;
  if (isWithin(orders, kBelow | kSame) &&
      (known.low >= 0 || inferKnown(builder_.graph(), builder_[a], builder_.known_.data()).low >= 0)) {
    result &= kBelow;
  }
  if (isWithin(orders, kLess | kSame) && known.high <= INT64_MAX - distance) result &= kLess;
  return result;
}

Orders Facts::possibleOrders(Ref a, Ref b) const {
  const Type type = builder_.typeOf(a);
  if (a == b) return type.isFloat() ? (kSame | kUnordered) & relatedOrders(a, b) : kSame;
  Orders orders = type.isFloat() ? kFloatOrders : ordersByKnown(builder_.known(a), builder_.known(b), type);
  if (relations_.size() > 1) orders &= relatedOrders(a, b) & mirrored(relatedOrders(b, a));
  return orders;
}

}  // namespace limb::dag
