// Lowers the float operations and conversions that a target lacks. Each gives exactly what the instruction would.
#include "support/floats.h"

#include <cmath>

#include "legalize/actions.h"
#include "legalize/integer/limbs.h"

namespace limb::legalize {
namespace {

Ref bitsOf(Lowering& lowering, Ref value) {
  return lowering.convert(Op::Bitcast, Type::integer(lowering.typeOf(value).bits), value);
}

Ref isAtLeast(Lowering& lowering, Ref value, double bound) {
  return lowering.compare(Condition::GreaterEqualF, value, lowering.floatConstant(lowering.typeOf(value), bound));
}

// From `whole` up every float is an integer, so adding it to a smaller magnitude rounds that.
Ref roundToEven(Lowering& lowering, Ref value) {
  Type type = lowering.typeOf(value);
  Ref whole = lowering.floatConstant(type, type == kF32 ? 0x1p23 : 0x1p52);
  Ref magnitude = lowering.unary(Op::FAbs, value);
  Ref rounded = lowering.binary(Op::FSub, lowering.binary(Op::FAdd, magnitude, whole), whole);
  Ref has_fraction = lowering.compare(Condition::LessF, magnitude, whole);
  return lowering.select(has_fraction, lowering.binary(Op::CopySign, rounded, value), value);
}

// Only signed conversion is at hand. So a value with its top bit set is halved, converted and doubled. The bit that
// halving drops is ORed back in, so that it rounds as the whole value would.
Ref unsignedLimbToFloat(Lowering& lowering, Type type, Ref limb) {
  Ref direct = lowering.convert(Op::SignedToFloat, type, limb);
  if (lowering.known(limb).isNonNegative(kI64)) return direct;
  Ref lost = lowering.withConstant(Op::And, limb, 1);
  Ref half = lowering.convert(Op::SignedToFloat, type, lowering.binary(Op::Or, lowering.shift(Op::Shr, limb, 1), lost));
  Ref doubled = lowering.binary(Op::FAdd, half, half);
  return lowering.select(lowering.compareWith(Condition::LessS, limb, 0), doubled, direct);
}

Ref saturateToSignedLimb(Lowering& lowering, Ref value) {
  Ref result = lowering.convert(Op::FloatToSigned, kI64, value);
  result = lowering.select(isAtLeast(lowering, value, 0x1p63), lowering.i64(INT64_MAX), result);
  return lowering.select(isAtLeast(lowering, value, -INFINITY), result, lowering.i64(0));
}

Ref saturateToUnsignedLimb(Lowering& lowering, Ref value) {
  Ref reduced = lowering.binary(Op::FSub, value, lowering.floatConstant(lowering.typeOf(value), 0x1p63));
  Ref large = lowering.withConstant(Op::Xor, lowering.convert(Op::FloatToSigned, kI64, reduced), INT64_MIN);
  Ref result = lowering.convert(Op::FloatToSigned, kI64, value);
  result = lowering.select(isAtLeast(lowering, value, 0x1p63), large, result);
  result = lowering.select(isAtLeast(lowering, value, 0x1p64), lowering.i64(-1), result);
  return lowering.select(isAtLeast(lowering, value, 0), result, lowering.i64(0));
}

void truncateOrMinimum(support::Word* result, double value, int bits) {
  if (!support::doubleToWords(result, value, bits, true)) support::doubleToWords(result, -INFINITY, bits, true);
}

}  // namespace

Ref roundByAdding(Lowering& lowering, const Operation& operation) {
  Ref value = operation.a();
  if (operation.op == Op::Round) return roundToEven(lowering, value);
  Ref source = operation.op == Op::FTrunc ? lowering.unary(Op::FAbs, value) : value;
  bool upward = operation.op == Op::Ceil;
  Ref nearest = roundToEven(lowering, source);
  Ref next = lowering.binary(Op::FAdd, nearest, lowering.floatConstant(operation.type, upward ? 1 : -1));
  Ref missed = lowering.compare(upward ? Condition::LessF : Condition::GreaterF, nearest, source);
  return lowering.binary(Op::CopySign, lowering.select(missed, next, nearest), value);
}

Ref copySignByBits(Lowering& lowering, const Operation& operation) {
  int bits = operation.type.bits;
  Ref magnitude = bitsOf(lowering, lowering.unary(Op::FAbs, operation.a()));
  Ref sign = lowering.shift(Op::Shl, lowering.shift(Op::Shr, bitsOf(lowering, operation.b()), bits - 1), bits - 1);
  return lowering.convert(Op::Bitcast, operation.type, lowering.binary(Op::Or, magnitude, sign));
}

Ref selectFloatMinMax(Lowering& lowering, const Operation& operation) {
  Ref a = operation.a();
  Ref b = operation.b();
  return lowering.select(lowering.compare(operation.op == Op::FMin ? Condition::LessF : Condition::GreaterF, b, a), b,
                         a);
}

// For up to 64 bits. What is too low saturates to the minimum by itself, and NaN fails the comparison.
Ref truncateBySaturating(Lowering& lowering, const Operation& operation) {
  int bits = operation.type.bits;
  Ref limit = lowering.floatConstant(lowering.typeOf(operation.a()), std::ldexp(1.0, bits - 1));
  Ref fits = lowering.compare(Condition::LessF, operation.a(), limit);
  Ref saturated = lowering.convert(Op::FloatToSignedSat, operation.type, operation.a());
  return lowering.select(fits, saturated, lowering.constant(operation.type, INT64_MIN >> (kLimbBits - bits)));
}

Ref callFma(Lowering& lowering, const Operation& operation) {
  Parts arguments{operation.a(), operation.b(), operation.c()};
  return operation.type == kF32 ? lowering.call(kF32, support::fusedMultiplyAddFloat, arguments)
                                : lowering.call(kF64, support::fusedMultiplyAdd, arguments);
}

// The steps of support::halfToFloat, with selects for its branches.
Ref halfToFloatByBits(Lowering& lowering, const Operation& operation) {
  Ref half = lowering.convert(Op::ZeroExtend, kI32, operation.a());
  Ref magnitude = lowering.withConstant(Op::And, half, 0x7fff);
  Ref pattern = lowering.shift(Op::Shl, magnitude, 13);
  Ref subnormal = bitsOf(lowering, lowering.binary(Op::FMul, lowering.convert(Op::SignedToFloat, kF32, magnitude),
                                                   lowering.floatConstant(kF32, 0x1p-24)));
  Ref special = lowering.withConstant(Op::Or, pattern, 0x7f800000);
  Ref result = lowering.withConstant(Op::Add, pattern, (127 - 15) << 23);
  result = lowering.select(lowering.compareWith(Condition::LessU, magnitude, 0x400), subnormal, result);
  result = lowering.select(lowering.compareWith(Condition::LessU, magnitude, 0x7c00), result, special);
  Ref sign = lowering.shift(Op::Shl, lowering.binary(Op::Xor, half, magnitude), 16);
  return lowering.convert(Op::Bitcast, kF32, lowering.binary(Op::Or, result, sign));
}

// The steps of support::doubleToHalf. A magnitude clamped to 2^16 comes out as infinity.
Ref floatToHalfByBits(Lowering& lowering, const Operation& operation) {
  constexpr int64_t kLowestExponent = 1023 - 14;
  Ref value = lowering.convert(Op::FloatConvert, kF64, operation.a());
  Ref magnitude = lowering.binary(Op::FMin, lowering.unary(Op::FAbs, value), lowering.floatConstant(kF64, 0x1p16));
  Ref exponent =
      lowering.withConstant(Op::MaxS, lowering.shift(Op::Shr, bitsOf(lowering, magnitude), 52), kLowestExponent);
  Ref aligner = lowering.shift(Op::Shl, lowering.withConstant(Op::Add, exponent, 52 - 10), 52);
  Ref aligned = lowering.binary(Op::FAdd, magnitude, lowering.convert(Op::Bitcast, kF64, aligner));
  Ref significand = lowering.binary(Op::Sub, bitsOf(lowering, aligned), aligner);
  Ref scale = lowering.shift(Op::Shl, lowering.withConstant(Op::Sub, exponent, kLowestExponent), 10);
  Ref number = lowering.binary(Op::Add, scale, significand);
  Ref result = lowering.select(isAtLeast(lowering, magnitude, 0), number, lowering.i64(0x7e00));
  Ref sign = lowering.shift(Op::Shl, lowering.shift(Op::Shr, bitsOf(lowering, value), 63), 15);
  return lowering.convert(Op::Truncate, kI16, lowering.binary(Op::Or, result, sign));
}

Ref integerToFloat(Lowering& lowering, const Operation& operation) {
  bool is_signed = operation.op == Op::SignedToFloat;
  Parts limbs = limbsOf(lowering, operation.a(), extensionFor(is_signed));
  if (!is_signed) limbs = withoutLeadingZeros(lowering, limbs);
  while (is_signed && limbs.size() > 1 && isSignOf(lowering, limbs.back(), limbs[limbs.size() - 2])) {
    limbs.resize(limbs.size() - 1);
  }
  if (limbs.size() == 1) {
    return is_signed ? lowering.convert(Op::SignedToFloat, operation.type, limbs[0])
                     : unsignedLimbToFloat(lowering, operation.type, limbs[0]);
  }
  Ref scratch = lowering.scratch(limbs.size() * kLimbBytes);
  storeScratch(lowering, scratch, 0, limbs);
  Parts arguments{scratch, lowering.i64(limbs.size()), lowering.i64(is_signed ? 1 : 0)};
  return operation.type == kF32 ? lowering.call(kF32, support::wordsToFloat, arguments, kScratchEffects)
                                : lowering.call(kF64, support::wordsToDouble, arguments, kScratchEffects);
}

Ref floatToNarrowInteger(Lowering& lowering, const Operation& operation) {
  Ref limb = lowering.convert(Op::FloatToSigned, kI64, operation.a());
  Ref wrapped = lowering.convert(Op::SignExtend, kI64, lowering.convert(Op::Truncate, operation.type, limb));
  Ref minimum = lowering.i64(-(int64_t{1} << (operation.type.bits - 1)));
  Ref result = lowering.select(lowering.compare(Condition::Equal, limb, wrapped), limb, minimum);
  return lowering.convert(Op::Truncate, operation.type, result);
}

Ref saturateFloat(Lowering& lowering, const Operation& operation) {
  bool is_signed = operation.op == Op::FloatToSignedSat;
  if (operation.type == kI64) {
    return is_signed ? saturateToSignedLimb(lowering, operation.a()) : saturateToUnsignedLimb(lowering, operation.a());
  }
  auto maximum = static_cast<int64_t>(support::lowMask(operation.type.bits - (is_signed ? 1 : 0)));
  Ref result = lowering.withConstant(Op::MinS, saturateToSignedLimb(lowering, operation.a()), maximum);
  result = lowering.withConstant(Op::MaxS, result, is_signed ? ~maximum : 0);
  return lowering.convert(Op::Truncate, operation.type, result);
}

Ref floatToLimbs(Lowering& lowering, const Operation& operation) {
  int count = wordsFor(operation.type.bits);
  Ref scratch = lowering.scratch(count * kLimbBytes);
  Parts arguments{scratch, lowering.convert(Op::FloatConvert, kF64, operation.a()), lowering.i64(operation.type.bits)};
  if (operation.op == Op::FloatToSigned) {
    lowering.call(kVoid, truncateOrMinimum, arguments, kScratchEffects);
  } else {
    arguments.push(lowering.i64(operation.op == Op::FloatToSignedSat ? 1 : 0));
    lowering.call(kVoid, support::doubleToWords, arguments, kScratchEffects);
  }
  return lowering.join(operation.type, loadScratch(lowering, scratch, 0, count));
}

}  // namespace limb::legalize
