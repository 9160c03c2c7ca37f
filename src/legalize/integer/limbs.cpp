// See limbs.h.
#include "legalize/integer/limbs.h"

namespace limb::legalize {
namespace {

// Extends the low `bits` bits of a limb over the rest, unless they are known to be so already.
Ref extendInPlace(Lowering& lowering, Ref limb, int bits, Op extension) {
  if (extension == Op::AnyExtend) return limb;
  dag::Known known = lowering.known(limb);
  if (extension == Op::ZeroExtend) {
    if (known.fitsUnsigned(bits)) return limb;
    return lowering.withConstant(Op::And, limb, static_cast<int64_t>(support::lowMask(bits)));
  }
  if (known.fitsSigned(bits)) return limb;
  if ((classOf(Type::integer(bits)) & (kNarrow | kInt32)) != 0) {
    return lowering.convert(Op::SignExtend, kI64, lowering.convert(Op::Truncate, Type::integer(bits), limb));
  }
  return lowering.shift(Op::Sar, lowering.shift(Op::Shl, limb, kLimbBits - bits), kLimbBits - bits);
}

bool isInParts(Type type) { return (classOf(type) & kInParts) != 0; }

}  // namespace

Parts limbsOf(Lowering& lowering, Ref value, Op extension, int count) {
  Type type = lowering.typeOf(value);
  Parts limbs = isInParts(type) ? lowering.parts(value) : Parts{lowering.convert(extension, kI64, value)};
  if (isInParts(type) && count >= limbs.size() && type.bits % kLimbBits != 0) {
    limbs.back() = extendInPlace(lowering, limbs.back(), type.bits % kLimbBits, extension);
  }
  if (count <= limbs.size()) return limbs.slice(0, count);
  limbs.resize(count, extension == Op::SignExtend ? signOf(lowering, limbs.back()) : lowering.i64(0));
  return limbs;
}

Parts limbsOf(Lowering& lowering, Ref value, Op extension) {
  return limbsOf(lowering, value, extension, wordsFor(lowering.typeOf(value).bits));
}

Ref fromLimbs(Lowering& lowering, Type type, const Parts& limbs) {
  if (!isInParts(type)) return lowering.convert(Op::Truncate, type, limbs[0]);
  Parts exact = limbs;
  exact.resize(wordsFor(type.bits), lowering.i64(0));
  return lowering.join(type, exact);
}

Ref signOf(Lowering& lowering, Ref limb) {
  dag::Known known = lowering.known(limb);
  if (known.isNonNegative(kI64)) return lowering.i64(0);
  return known.fitsSigned(1) ? limb : lowering.shift(Op::Sar, limb, kLimbBits - 1);
}

bool isSignOf(const Lowering& lowering, Ref upper, Ref limb) {
  dag::Node node = lowering[upper];
  if (node.op == Op::Const) {
    return node.immediate == 0 ? lowering.known(limb).isNonNegative(kI64)
                               : node.immediate == -1 && lowering.known(limb).high < 0;
  }
  if (upper == limb) return lowering.known(limb).fitsSigned(1);
  int64_t count = 0;
  return node.op == Op::Sar && node.operands[0] == limb && lowering.graph().isSmallConstant(node.operands[1], count) &&
         count == kLimbBits - 1;
}

Parts withoutLeadingZeros(const Lowering& lowering, Parts limbs) {
  while (limbs.size() > 1 && isZero(lowering, limbs.back())) limbs.resize(limbs.size() - 1);
  return limbs;
}

int unsignedBitsOf(const Lowering& lowering, const Parts& limbs) {
  int top = limbs.size() - 1;
  while (top > 0 && isZero(lowering, limbs[top])) top--;
  return top * kLimbBits + lowering.known(limbs[top]).unsigned_bits;
}

Ref Chain::add(Ref a, Ref b) {
  if (lowering_.isConstant(a) && !isZero(lowering_, b)) std::swap(a, b);
  Ref carry = carry_;
  if (isZero(lowering_, b) && isZero(lowering_, carry)) return a;
  bool cannot_carry = lowering_.known(a).isNonNegative(kI64) && lowering_.known(b).isNonNegative(kI64);
  if (cannot_carry) carry_ = lowering_.constant(kBool, 0);
  if (cannot_carry && isZero(lowering_, carry)) return lowering_.binary(Op::Add, a, b);
  if (isZero(lowering_, a) && isZero(lowering_, b)) return lowering_.convert(Op::ZeroExtend, kI64, carry);
  Ref sum = lowering_.builder().emit(LowOp::AddCarry, kI64, a, b, carry);
  if (!cannot_carry) carry_ = lowering_.builder().emit(LowOp::CarryOut, kBool, a, b, carry);
  return sum;
}

Ref Chain::subtract(Ref a, Ref b) {
  if (isZero(lowering_, b) && isZero(lowering_, carry_)) return a;
  if (a == b) return lowering_.convert(Op::SignExtend, kI64, carry_);
  Ref difference = lowering_.builder().emit(LowOp::SubBorrow, kI64, a, b, carry_);
  carry_ = lowering_.builder().emit(LowOp::BorrowOut, kBool, a, b, carry_);
  return difference;
}

void storeScratch(Lowering& lowering, Ref scratch, int first_limb, const Parts& limbs) {
  for (int i = 0; i < limbs.size(); i++) {
    lowering.store(scratch, (first_limb + i) * kLimbBytes, limbs[i], kScratchAccess);
  }
}

Parts loadScratch(Lowering& lowering, Ref scratch, int first_limb, int count) {
  Parts limbs;
  for (int i = 0; i < count; i++) {
    limbs.push(lowering.load(kI64, scratch, (first_limb + i) * kLimbBytes, kScratchAccess));
  }
  return limbs;
}

Ref addressOfLimb(Lowering& lowering, Ref scratch, int limb) {
  return lowering.withConstant(Op::Add, scratch, limb * kLimbBytes);
}

}  // namespace limb::legalize
