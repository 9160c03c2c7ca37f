// Expands the operations that go limb by limb or along one carry chain. An odd width below 64 is the case of one limb.
//
// The bits of the last limb beyond the width are unspecified, so only an operation that reads them extends it first.
#include "legalize/actions.h"
#include "legalize/integer/limbs.h"

namespace limb::legalize {
namespace {

Ref areEqual(Lowering& lowering, Condition condition, Ref a, Ref b) {
  if (wordsFor(lowering.typeOf(a).bits) == 1) {
    return lowering.compare(condition, limbsOf(lowering, a, Op::ZeroExtend)[0],
                            limbsOf(lowering, b, Op::ZeroExtend)[0]);
  }
  Parts differences = limbsOf(lowering, lowering.binary(Op::Xor, a, b), Op::ZeroExtend);
  Ref any = differences[0];
  for (int i = 1; i < differences.size(); i++) any = lowering.binary(Op::Or, any, differences[i]);
  return lowering.compareWith(condition, any, 0);
}

// Drops the upper limbs that only extend the ones below, in both operands.
void dropExtension(const Lowering& lowering, Parts& a, Parts& b, bool is_signed) {
  auto extends = [&](const Parts& limbs, int top) {
    return is_signed ? isSignOf(lowering, limbs[top], limbs[top - 1]) : isZero(lowering, limbs[top]);
  };
  int top = a.size() - 1;
  while (top > 0 && extends(a, top) && extends(b, top)) top--;
  a.resize(top + 1);
  b.resize(top + 1);
}

Ref isLess(Lowering& lowering, Ref left, Ref right, bool is_signed) {
  Parts a = limbsOf(lowering, left, extensionFor(is_signed));
  Parts b = limbsOf(lowering, right, extensionFor(is_signed));
  dropExtension(lowering, a, b, is_signed);
  // Limbs of b that are 0, from the bottom up, cannot start a borrow; nor can limbs of a that are all ones.
  int first = 0;
  auto cannot_borrow = [&](int i) {
    return isZero(lowering, b[i]) || (lowering.isConstant(a[i]) && lowering[a[i]].immediate == -1);
  };
  while (first < a.size() - 1 && cannot_borrow(first)) first++;
  if (first == a.size() - 1) {
    return lowering.compare(is_signed ? Condition::LessS : Condition::LessU, a.back(), b.back());
  }
  if (is_signed) {
    a.back() = lowering.withConstant(Op::Xor, a.back(), INT64_MIN);
    b.back() = lowering.withConstant(Op::Xor, b.back(), INT64_MIN);
  }
  Chain chain(lowering);
  for (int i = first; i < a.size(); i++) chain.subtract(a[i], b[i]);
  return chain.carry();
}

// Every ordering is `<`, perhaps with its operands swapped or its result inverted.
struct Ordering {
  Condition condition;
  bool is_signed;
  bool swaps;
  bool inverts;
};
constexpr Ordering kOrderings[] = {
    {Condition::LessS, true, false, false},    {Condition::LessEqualS, true, true, true},
    {Condition::GreaterS, true, true, false},  {Condition::GreaterEqualS, true, false, true},
    {Condition::LessU, false, false, false},   {Condition::LessEqualU, false, true, true},
    {Condition::GreaterU, false, true, false}, {Condition::GreaterEqualU, false, false, true},
};

Ref countLeadingZeros(Lowering& lowering, const Parts& limbs, int bits) {
  Ref count = kNoRef;
  for (int i = 0; i < limbs.size(); i++) {
    Ref here = lowering.withConstant(Op::Add, lowering.unary(Op::Clz, limbs[i]), bits - (i + 1) * kLimbBits);
    count = i == 0 ? here : lowering.select(lowering.compareWith(Condition::NotEqual, limbs[i], 0), here, count);
  }
  return count;
}

Ref countTrailingZeros(Lowering& lowering, Parts limbs, int bits) {
  if (bits % kLimbBits != 0) {
    limbs.back() = lowering.withConstant(Op::Or, limbs.back(), static_cast<int64_t>(uint64_t{1} << bits % kLimbBits));
  }
  Ref count = kNoRef;
  for (int i = limbs.size() - 1; i >= 0; i--) {
    Ref here = lowering.withConstant(Op::Add, lowering.unary(Op::Ctz, limbs[i]), i * kLimbBits);
    count =
        count == kNoRef ? here : lowering.select(lowering.compareWith(Condition::NotEqual, limbs[i], 0), here, count);
  }
  return count;
}

Ref countOnes(Lowering& lowering, const Parts& limbs) {
  Ref count = lowering.i64(0);
  for (Ref limb : limbs) count = lowering.binary(Op::Add, lowering.unary(Op::Popcount, limb), count);
  return count;
}

}  // namespace

bool fillsLimbs(const Target&, const dag::Graph& graph, const Operation& operation) {
  return graph.typeOf(operation.a()).bits % kLimbBits == 0;
}

Ref resizeLimbs(Lowering& lowering, const Operation& operation) {
  Op extension = operation.op == Op::Truncate ? Op::AnyExtend : operation.op;
  return fromLimbs(lowering, operation.type,
                   limbsOf(lowering, operation.a(), extension, wordsFor(operation.type.bits)));
}

Ref eachLimb(Lowering& lowering, const Operation& operation) {
  bool selects = operation.op == Op::Select;
  Parts result = limbsOf(lowering, selects ? operation.b() : operation.a());
  Parts other = limbsOf(lowering, selects ? operation.c() : operation.b());
  for (int i = 0; i < result.size(); i++) {
    result[i] = selects ? lowering.select(operation.a(), result[i], other[i])
                        : lowering.binary(operation.op, result[i], other[i]);
  }
  return lowering.join(operation.type, result);
}

// The chain is emitted with its last carry. An overflow test or a comparison of the same operands then merges with it.
Ref carryChain(Lowering& lowering, const Operation& operation) {
  Parts result = limbsOf(lowering, operation.a());
  Parts other = limbsOf(lowering, operation.b());
  Chain chain(lowering);
  for (int i = 0; i < result.size(); i++) {
    result[i] = operation.op == Op::Add ? chain.add(result[i], other[i]) : chain.subtract(result[i], other[i]);
  }
  return lowering.join(operation.type, result);
}

Ref carryOfChain(Lowering& lowering, const Operation& operation) {
  Parts a = limbsOf(lowering, operation.a());
  Parts b = limbsOf(lowering, operation.b());
  Chain chain(lowering);
  for (int i = 0; i < a.size(); i++) chain.add(a[i], b[i]);
  return chain.carry();
}

Ref compareLimbs(Lowering& lowering, const Operation& operation) {
  for (const Ordering& ordering : kOrderings) {
    if (ordering.condition != operation.condition()) continue;
    Ref less = ordering.swaps ? isLess(lowering, operation.b(), operation.a(), ordering.is_signed)
                              : isLess(lowering, operation.a(), operation.b(), ordering.is_signed);
    return ordering.inverts ? lowering.invert(less) : less;
  }
  return areEqual(lowering, operation.condition(), operation.a(), operation.b());
}

Ref countLimbs(Lowering& lowering, const Operation& operation) {
  int bits = operation.type.bits;
  if (operation.op == Op::Ctz) {
    return fromLimbs(lowering, operation.type, {countTrailingZeros(lowering, limbsOf(lowering, operation.a()), bits)});
  }
  Parts limbs = withoutLeadingZeros(lowering, limbsOf(lowering, operation.a(), Op::ZeroExtend));
  Ref count = operation.op == Op::Clz ? countLeadingZeros(lowering, limbs, bits) : countOnes(lowering, limbs);
  return fromLimbs(lowering, operation.type, {count});
}

Ref reverseLimbs(Lowering& lowering, const Operation& operation) {
  Parts limbs = limbsOf(lowering, operation.a());
  Parts result;
  for (int i = limbs.size() - 1; i >= 0; i--) result.push(lowering.unary(Op::ByteSwap, limbs[i]));
  return lowering.join(operation.type, result);
}

// The bound has 64 bits, so every limb but the first is 0.
Ref assertLimbs(Lowering& lowering, const Operation& operation) {
  Ref low = limbsOf(lowering, operation.a(), Op::ZeroExtend, 1)[0];
  return fromLimbs(lowering, operation.type,
                   {lowering.emit(Op::AssertRange, kI64, low, kNoRef, kNoRef, operation.immediate)});
}

}  // namespace limb::legalize
