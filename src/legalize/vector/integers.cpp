// Integer operations on registers whose lane width has no instruction for them, from those that it has.
#include <bit>

#include "legalize/integer/reciprocal.h"
#include "legalize/vector/actions.h"
#include "legalize/vector/registers.h"

namespace limb::legalize::vector {
namespace {

int64_t lowBits(int count) { return static_cast<int64_t>(dag::lowMask(count)); }
Ref signsOf(Lowering& lowering, Ref value) { return lowering.shift(Op::Sar, value, lowering.typeOf(value).bits - 1); }

Ref splatOf(Lowering& lowering, Type type, Ref number) {
  return lowering.emit(Op::Splat, type, lowering.convert(Op::Truncate, type.lane(), number));
}

// The full products of the lower halves of 64-bit lanes.
Ref multiplyHalves(Lowering& lowering, Ref a, Ref b) { return lowering.binary(LowOp::MulHalves, a, b); }
Ref upperHalves(Lowering& lowering, Ref value) { return lowering.shift(Op::Shr, value, 32); }

// The even or the odd lanes, extended over both.
Ref spreadLanes(Lowering& lowering, Ref value, bool odd, bool is_signed) {
  const int bits = lowering.typeOf(value).bits;
  const Ref pairs = recast(lowering, Type::integer(2 * bits), value);
  if (!odd && !is_signed) return lowering.withConstant(Op::And, pairs, lowBits(bits));
  return lowering.shift(is_signed ? Op::Sar : Op::Shr, odd ? pairs : lowering.shift(Op::Shl, pairs, bits), bits);
}

Ref everyNthBit(Lowering& lowering, Ref value, int group) {
  const auto pattern = static_cast<int64_t>(UINT64_MAX / ((uint64_t{1} << group) + 1));
  return lowering.withConstant(Op::And, value, pattern);
}

Ref divideUnsigned(Lowering& lowering, Ref dividend, uint64_t divisor, int dividend_bits) {
  if (std::has_single_bit(divisor)) return lowering.shift(Op::Shr, dividend, std::countr_zero(divisor));
  const Reciprocal reciprocal = reciprocalOf(&divisor, lowering.typeOf(dividend).bits, dividend_bits);
  // Saturating is harmless: a divisor that tells the two highest dividends apart never needs the increment.
  if (reciprocal.increments) dividend = lowering.withConstant(Op::AddSatU, dividend, 1);
  const Ref high = lowering.withConstant(Op::MulHighU, dividend, static_cast<int64_t>(reciprocal.multiplier[0]));
  return lowering.shift(Op::Shr, high, reciprocal.shift);
}

}  // namespace

// By one positive constant in every lane.
Ref divideByConstant(Lowering& lowering, const Operation& operation) {
  const uint64_t divisor = lowering.graph().laneOf(operation.b(), 0);
  const int bits = operation.type.bits;
  if (operation.op == Op::DivU) return divideUnsigned(lowering, operation.a(), divisor, bits);
  const Ref signs = signsOf(lowering, operation.a());
  const Ref flipped = lowering.binary(Op::Xor, operation.a(), signs);
  if (operation.op == Op::DivFloor)
    return lowering.binary(Op::Xor, divideUnsigned(lowering, flipped, divisor, bits - 1), signs);
  const Ref size = divideUnsigned(lowering, lowering.binary(Op::Sub, flipped, signs), divisor, bits);
  return lowering.binary(Op::Sub, lowering.binary(Op::Xor, size, signs), signs);
}

// The float holds the operands exactly, so no quotient rounds as far as the next integer.
Ref divideAsFloats(Lowering& lowering, const Operation& operation) {
  const Type type = operation.type;
  const Type floats = type.withLane(type.bits == 32 ? kF64 : kF32);
  const Op to_float = operation.op == Op::DivU ? Op::UnsignedToFloat : Op::SignedToFloat;
  const Ref dividend = lowering.convert(to_float, floats, operation.a());
  Ref quotient = lowering.binary(Op::FDiv, dividend, lowering.convert(to_float, floats, operation.b()));
  if (operation.op == Op::DivFloor) quotient = lowering.unary(Op::Floor, quotient);
  const Op back = operation.op == Op::DivU && type.bits == 32 ? Op::FloatToUnsignedSat : Op::FloatToSigned;
  return lowering.convert(Op::Truncate, type, lowering.convert(back, withWidth(type, 32), quotient));
}

Ref remainderFromQuotient(Lowering& lowering, const Operation& operation) {
  const Op divide = operation.op == Op::RemU ? Op::DivU : operation.op == Op::RemS ? Op::DivS : Op::DivFloor;
  const Ref quotient = lowering.binary(divide, operation.a(), operation.b());
  return lowering.binary(Op::Sub, operation.a(), lowering.binary(Op::Mul, quotient, operation.b()));
}

// Even and odd lanes are multiplied apart, at twice the width. Of 32-bit lanes, only unsigned.
Ref multiplyInPairs(Lowering& lowering, const Operation& operation) {
  const int bits = operation.type.bits;
  const bool is_signed = operation.op == Op::MulHighS;
  const bool upper_half_ignored = bits == 32 || operation.op == Op::Mul;
  Ref products[2];
  for (const bool odd : {false, true}) {
    const auto spread = [&](Ref value) {
      return !odd && upper_half_ignored ? recast(lowering, Type::integer(2 * bits), value)
                                        : spreadLanes(lowering, value, odd, is_signed);
    };
    const Ref a = spread(operation.a());
    products[odd ? 1 : 0] = lowering.binary(bits == 32 ? LowOp::MulHalves : Op::Mul, a, spread(operation.b()));
  }
  const bool low = operation.op == Op::Mul;
  const Ref even =
      low ? lowering.withConstant(Op::And, products[0], lowBits(bits)) : lowering.shift(Op::Shr, products[0], bits);
  const Ref odd =
      low ? lowering.shift(Op::Shl, products[1], bits) : lowering.withConstant(Op::And, products[1], ~lowBits(bits));
  return view(lowering, operation.type, lowering.binary(Op::Or, even, odd));
}

Ref multiplyFromHalves(Lowering& lowering, const Operation& operation) {
  const Ref a = operation.a();
  const Ref b = operation.b();
  Ref cross = lowering.constant(operation.type, 0);
  for (const bool first : {true, false}) {
    if (lowering.builder().known(first ? a : b).fitsUnsigned(32)) continue;
    cross =
        lowering.binary(Op::Add, cross, multiplyHalves(lowering, upperHalves(lowering, first ? a : b), first ? b : a));
  }
  const Ref low = multiplyHalves(lowering, a, b);
  return lowering.binary(Op::Add, low, lowering.shift(Op::Shl, cross, 32));
}

// Read as unsigned, a negative factor is too large by one whole range, which adds the other factor to the upper half.
Ref multiplyHighSigned(Lowering& lowering, const Operation& operation) {
  const Ref a = operation.a();
  const Ref b = operation.b();
  Ref high = lowering.binary(Op::MulHighU, a, b);
  high = lowering.binary(Op::Sub, high, lowering.binary(Op::And, signsOf(lowering, a), b));
  return lowering.binary(Op::Sub, high, lowering.binary(Op::And, signsOf(lowering, b), a));
}

Ref multiplyHighFromHalves(Lowering& lowering, const Operation& operation) {
  const Ref a = operation.a();
  const Ref b = operation.b();
  const Ref a_high = upperHalves(lowering, a);
  const Ref b_high = upperHalves(lowering, b);
  const auto multiply_add = [&](Ref x, Ref y, Ref addend) {
    return lowering.binary(Op::Add, multiplyHalves(lowering, x, y), addend);
  };
  const Ref first = multiply_add(a_high, b, upperHalves(lowering, multiplyHalves(lowering, a, b)));
  const Ref second = multiply_add(a, b_high, lowering.withConstant(Op::And, first, lowBits(32)));
  const Ref top = multiply_add(a_high, b_high, upperHalves(lowering, first));
  return lowering.binary(Op::Add, top, upperHalves(lowering, second));
}

// Shifts pairs of bytes, and clears what crossed from one to the other.
Ref shiftBytes(Lowering& lowering, const Operation& operation) {
  const Ref shifted = lowering.binary(operation.op, recast(lowering, kI16, operation.a()), operation.b());
  const Ref kept =
      splatOf(lowering, operation.type, lowering.binary(operation.op, lowering.i64(UINT8_MAX), operation.b()));
  return lowering.binary(Op::And, view(lowering, operation.type, shifted), kept);
}

Ref shiftSignedByFlipping(Lowering& lowering, const Operation& operation) {
  const Ref sign = lowering.binary(Op::Shr, lowering.constant(operation.type, signBit(operation.type)), operation.b());
  const Ref shifted = lowering.binary(Op::Shr, operation.a(), operation.b());
  return lowering.binary(Op::Sub, lowering.binary(Op::Xor, shifted, sign), sign);
}

// To the left, by constant counts.
Ref shiftByMultiplying(Lowering& lowering, const Operation& operation) {
  const Ref factors = lowering.builder().binary(Op::Shl, lowering.constant(operation.type, 1), operation.b());
  return lowering.binary(Op::Mul, operation.a(), factors);
}

// One step for each bit of the counts.
Ref shiftInSteps(Lowering& lowering, const Operation& operation) {
  Ref value = operation.a();
  for (int step = operation.type.bits / 2; step > 0; step /= 2) {
    const Ref stays = lowering.compareWith(Condition::Equal, lowering.withConstant(Op::And, operation.b(), step), 0);
    value = lowering.select(stays, value, lowering.shift(operation.op, value, step));
  }
  return value;
}

Ref rotateByShifts(Lowering& lowering, const Operation& operation) {
  const bool left = operation.op == Op::Rotl;
  const Ref rest = lowering.withConstant(Op::And, lowering.negate(operation.b()), operation.type.bits - 1);
  const Ref forward = lowering.binary(left ? Op::Shl : Op::Shr, operation.a(), operation.b());
  return lowering.binary(Op::Or, forward, lowering.binary(left ? Op::Shr : Op::Shl, operation.a(), rest));
}

// By a constant number of whole bytes.
Ref rotateBytes(Lowering& lowering, const Operation& operation) {
  const int size = laneBytes(operation.type);
  const int count = static_cast<int>(lowering[operation.b()].immediate / 8 & (size - 1));
  const int distance = operation.op == Op::Rotr ? count : size - count;
  return collectBy(lowering, operation.type, {operation.a()},
                   [&](int byte) { return byte / size * size + (byte + distance) % size; });
}

Ref rotateByLane(Lowering& lowering, const Operation& operation) {
  return lowering.binary(operation.op, operation.a(), splatOf(lowering, operation.type, operation.b()));
}

Ref swapBytes(Lowering& lowering, const Operation& operation) {
  return collectBy(lowering, operation.type, {operation.a()},
                   [&](int byte) { return byte ^ (laneBytes(operation.type) - 1); });
}

Ref absolute(Lowering& lowering, const Operation& operation) {
  const Ref negative = lowering.compareWith(Condition::LessS, operation.a(), 0);
  const Ref signs = lowering.convert(Op::SignExtend, operation.type, negative);
  return lowering.binary(Op::Sub, lowering.binary(Op::Xor, operation.a(), signs), signs);
}

Ref minMax(Lowering& lowering, const Operation& operation) {
  const bool is_signed = operation.op == Op::MinS || operation.op == Op::MaxS;
  const bool least = operation.op == Op::MinS || operation.op == Op::MinU;
  const Ref greater =
      lowering.compare(is_signed ? Condition::GreaterS : Condition::GreaterU, operation.a(), operation.b());
  return lowering.select(greater, least ? operation.b() : operation.a(), least ? operation.a() : operation.b());
}

// Clamps the first operand so that the result cannot wrap: max(a, b) - b, or min(a, ~b) + b.
Ref saturateUnsignedSum(Lowering& lowering, const Operation& operation) {
  const Ref b = operation.b();
  if (operation.op == Op::SubSatU) return lowering.binary(Op::Sub, lowering.binary(Op::MaxU, operation.a(), b), b);
  return lowering.binary(Op::Add, lowering.binary(Op::MinU, operation.a(), lowering.invert(b)), b);
}

Ref saturateSignedSum(Lowering& lowering, const Operation& operation) {
  const Ref a = operation.a();
  const bool adds = operation.op == Op::AddSatS;
  const Ref wrapped = lowering.binary(adds ? Op::Add : Op::Sub, a, operation.b());
  const Ref at_risk = lowering.binary(Op::Xor, adds ? wrapped : a, operation.b());
  const Ref overflow = lowering.binary(Op::And, at_risk, lowering.binary(Op::Xor, wrapped, a));
  const Ref limit = lowering.withConstant(Op::Xor, signsOf(lowering, a), lowBits(operation.type.bits - 1));
  return lowering.select(lowering.compareWith(Condition::LessS, overflow, 0), limit, wrapped);
}

// Of bytes: each half is an index into a table.
Ref countByTable(Lowering& lowering, const Operation& operation) {
  const Ref table = laneConstant(lowering, operation.type,
                                 [](int lane) { return std::popcount(static_cast<unsigned>(lane) % kBlockBytes); });
  const Ref low = lowering.binary(LowOp::LookupBytes, table, everyNthBit(lowering, operation.a(), 4));
  return lowering.binary(Op::Add, low,
                         lowering.binary(LowOp::LookupBytes, table, lowering.shift(Op::Shr, operation.a(), 4)));
}

// Of bytes: neighbouring groups of 1, 2 and 4 bits are added.
Ref countByFolding(Lowering& lowering, const Operation& operation) {
  Ref counts = recast(lowering, kI16, operation.a());
  for (int group = 1; group < 8; group *= 2) {
    const Ref upper = everyNthBit(lowering, lowering.shift(Op::Shr, counts, group), group);
    counts = lowering.binary(Op::Add, everyNthBit(lowering, counts, group), upper);
  }
  return view(lowering, operation.type, counts);
}

// Counts each byte, and sums the bytes of a lane into its highest.
Ref countByBytes(Lowering& lowering, const Operation& operation) {
  Ref counts = view(lowering, operation.type, lowering.unary(Op::Popcount, recast(lowering, kI8, operation.a())));
  if (operation.type.bits == 64) return lowering.unary(LowOp::SumBytes, counts);
  for (int step = 8; step < operation.type.bits; step *= 2) {
    counts = lowering.binary(Op::Add, counts, lowering.shift(Op::Shl, counts, step));
  }
  return lowering.shift(Op::Shr, counts, operation.type.bits - 8);
}

Ref leadingZeros(Lowering& lowering, const Operation& operation) {
  Ref smeared = operation.a();
  for (int step = 1; step < operation.type.bits; step *= 2) {
    smeared = lowering.binary(Op::Or, smeared, lowering.shift(Op::Shr, smeared, step));
  }
  return lowering.unary(Op::Popcount, lowering.invert(smeared));
}

Ref trailingZeros(Lowering& lowering, const Operation& operation) {
  const Ref lowered = lowering.withConstant(Op::Add, operation.a(), -1);
  return lowering.unary(Op::Popcount, lowering.binary(Op::And, lowering.invert(operation.a()), lowered));
}

}  // namespace limb::legalize::vector
