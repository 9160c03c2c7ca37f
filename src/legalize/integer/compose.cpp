// Builds integer operations from simpler ones of the same type. Each is right at any width, as what it emits is
// promoted or expanded in its turn; the limbs of an intermediate value that nothing reads then die.
#include "legalize/actions.h"
#include "legalize/integer/limbs.h"

namespace limb::legalize {
namespace {

Ref signedMaximum(Lowering& lowering, Type type) { return lowering.shift(Op::Shr, lowering.constant(type, -1), 1); }

}  // namespace

Ref selectMinMax(Lowering& lowering, const Operation& operation) {
  bool is_signed = operation.op == Op::MinS || operation.op == Op::MaxS;
  bool is_minimum = operation.op == Op::MinS || operation.op == Op::MinU;
  Ref less = lowering.compare(is_signed ? Condition::LessS : Condition::LessU, operation.a(), operation.b());
  return is_minimum ? lowering.select(less, operation.a(), operation.b())
                    : lowering.select(less, operation.b(), operation.a());
}

Ref absoluteBySign(Lowering& lowering, const Operation& operation) {
  return negateIf(lowering, operation.a(), signBits(lowering, operation.a()));
}

Ref saturateByOverflow(Lowering& lowering, const Operation& operation) {
  Ref a = operation.a();
  Ref b = operation.b();
  Type type = operation.type;
  bool adds = operation.op == Op::AddSatS || operation.op == Op::AddSatU;
  if (operation.op == Op::AddSatU || operation.op == Op::SubSatU) {
    Ref wrapped = lowering.binary(adds ? Op::Add : Op::Sub, a, b);
    Ref overflows = adds ? lowering.emit(Op::AddOverflowU, kBool, a, b) : lowering.compare(Condition::LessU, a, b);
    return lowering.select(overflows, lowering.constant(type, adds ? -1 : 0), wrapped);
  }
  // A signed result can leave the range only on a's side.
  Ref maximum = type == kBool ? lowering.constant(type, 0) : signedMaximum(lowering, type);
  Ref limit = lowering.binary(Op::Xor, signBits(lowering, a), maximum);
  Ref wrapped = lowering.binary(adds ? Op::Add : Op::Sub, a, b);
  return lowering.select(lowering.emit(adds ? Op::AddOverflowS : Op::SubOverflowS, kBool, a, b), limit, wrapped);
}

// It overflows when the result's sign differs from a's, although b pushed it away from zero.
Ref overflowBySigns(Lowering& lowering, const Operation& operation) {
  Ref a = operation.a();
  Ref b = operation.b();
  bool adds = operation.op == Op::AddOverflowS;
  Ref result = lowering.binary(adds ? Op::Add : Op::Sub, a, b);
  Ref turned = lowering.binary(Op::Xor, a, result);
  Ref against = lowering.binary(Op::Xor, b, adds ? result : a);
  return lowering.compareWith(Condition::LessS, lowering.binary(Op::And, turned, against), 0);
}

Ref overflowByComparing(Lowering& lowering, const Operation& operation) {
  return lowering.compare(Condition::LessU, lowering.binary(Op::Add, operation.a(), operation.b()), operation.a());
}

Ref rotateByShifts(Lowering& lowering, const Operation& operation) {
  int bits = operation.type.bits;
  Ref a = operation.a();
  Ref count = operation.b();
  if (bits == 1 || isZero(lowering, count)) return a;
  Op forward = operation.op == Op::Rotl ? Op::Shl : Op::Shr;
  Op backward = operation.op == Op::Rotl ? Op::Shr : Op::Shl;
  // A count that may be 0 is taken from the width in two steps, since a shift by the whole width is unspecified.
  int first_step = lowering.isConstant(count) ? 0 : 1;
  Ref rest = lowering.binary(Op::Sub, lowering.i64(bits - first_step), count);
  Ref wrapped = lowering.binary(backward, lowering.shift(backward, a, first_step), rest);
  return lowering.binary(Op::Or, lowering.binary(forward, a, count), wrapped);
}

Ref swapBytesOfWider(Lowering& lowering, const Operation& operation) {
  Type wider = typeOfLimbs(wordsFor(operation.type.bits));
  Ref swapped = lowering.unary(Op::ByteSwap, lowering.convert(Op::AnyExtend, wider, operation.a()));
  Ref shifted = lowering.shift(Op::Shr, swapped, wider.bits - operation.type.bits);
  return lowering.convert(Op::Truncate, operation.type, shifted);
}

Ref countZerosByHighestBit(Lowering& lowering, const Operation& operation) {
  Ref a = operation.a();
  Ref count = kNoRef;
  if (operation.op == Op::Clz) {
    count = lowering.withConstant(Op::Xor, lowering.unary(LowOp::HighestBit, a), kLimbBits - 1);
  } else {
    count = lowering.unary(LowOp::HighestBit, lowering.binary(Op::And, a, lowering.negate(a)));
  }
  if (lowering.known(a).isNonZero()) return count;
  return lowering.select(lowering.compareWith(Condition::Equal, a, 0), lowering.i64(kLimbBits), count);
}

// Counts within each pair of bits, then each four, then each byte; a product sums the bytes into the highest.
Ref countOnesInParallel(Lowering& lowering, const Operation& operation) {
  constexpr int64_t kEachByte = 0x0101010101010101;
  auto masked = [&](Ref value, int shift, int byte) {
    return lowering.withConstant(Op::And, lowering.shift(Op::Shr, value, shift), byte * kEachByte);
  };
  Ref pairs = lowering.binary(Op::Sub, operation.a(), masked(operation.a(), 1, 0x55));
  Ref even_pairs = masked(pairs, 0, 0x33);
  Ref fours = lowering.binary(Op::Add, even_pairs, masked(pairs, 2, 0x33));
  Ref bytes = masked(lowering.binary(Op::Add, fours, lowering.shift(Op::Shr, fours, 4)), 0, 0x0f);
  return lowering.shift(Op::Shr, lowering.withConstant(Op::Mul, bytes, kEachByte), kLimbBits - 8);
}

}  // namespace limb::legalize
