// Float operations on registers that have no instruction for them. Each gives exactly what the instruction would.
#include <cmath>
#include <limits>

#include "legalize/vector/actions.h"
#include "legalize/vector/registers.h"

namespace limb::legalize::vector {
namespace {

Ref bitsOf(Lowering& lowering, Ref value) {
  return recast(lowering, Type::integer(lowering.typeOf(value).bits), value);
}

Ref oneWhere(Lowering& lowering, Condition condition, Ref a, Ref b) {
  const Type type = lowering.typeOf(a);
  const Ref one = lowering.floatConstant(type, 1);
  const Ref zero = lowering.constant(type, 0);
  return lowering.select(lowering.compare(condition, a, b), one, zero);
}

}  // namespace

Ref changeSign(Lowering& lowering, const Operation& operation) {
  const int64_t sign = signBit(operation.type);
  Ref bits = bitsOf(lowering, operation.a());
  bits = operation.op == Op::FNeg ? lowering.withConstant(Op::Xor, bits, sign)
                                  : lowering.withConstant(Op::And, bits, ~sign);
  if (operation.op == Op::CopySign) {
    bits = lowering.binary(Op::Or, bits, lowering.withConstant(Op::And, bitsOf(lowering, operation.b()), sign));
  }
  return view(lowering, operation.type, bits);
}

// Adding a number whose last place is 1 rounds to the nearest integer. The other directions then move by one at most.
Ref roundByAdding(Lowering& lowering, const Operation& operation) {
  const Ref value = operation.a();
  const int digits =
      operation.type.bits == 32 ? std::numeric_limits<float>::digits : std::numeric_limits<double>::digits;
  const Ref whole_from = lowering.floatConstant(operation.type, std::ldexp(1.0, digits - 1));
  const Ref size = lowering.unary(Op::FAbs, value);
  Ref rounded = lowering.binary(Op::FSub, lowering.binary(Op::FAdd, size, whole_from), whole_from);
  if (operation.op == Op::FTrunc) {
    rounded = lowering.binary(Op::FSub, rounded, oneWhere(lowering, Condition::LessF, size, rounded));
  } else if (operation.op != Op::Round) {
    const bool down = operation.op == Op::Floor;
    rounded = lowering.binary(Op::CopySign, rounded, value);
    const Ref step = oneWhere(lowering, down ? Condition::GreaterF : Condition::LessF, rounded, value);
    rounded = lowering.binary(down ? Op::FSub : Op::FAdd, rounded, step);
  }
  rounded = lowering.binary(Op::CopySign, rounded, value);
  return lowering.select(lowering.compare(Condition::LessF, size, whole_from), rounded, value);
}

// For f32. The product is exact in a double. An inexact sum is moved to whichever of its two neighbours is odd, so that
// it is never a tie that the true sum is not, and the second rounding gives what one alone would.
Ref fuseInDoubles(Lowering& lowering, const Operation& operation) {
  const Type doubles = operation.type.withLane(kF64);
  Ref wide[3];
  for (int index = 0; index < 3; ++index)
    wide[index] = lowering.convert(Op::FloatConvert, doubles, operation.operands[index]);
  const Ref product = lowering.binary(Op::FMul, wide[0], wide[1]);
  const Ref sum = lowering.binary(Op::FAdd, product, wide[2]);
  const Ref added = lowering.binary(Op::FSub, sum, product);
  const Ref product_error = lowering.binary(Op::FSub, product, lowering.binary(Op::FSub, sum, added));
  const Ref error = lowering.binary(Op::FAdd, product_error, lowering.binary(Op::FSub, wide[2], added));
  const Ref zero = lowering.constant(doubles, 0);
  const Ref inexact = lowering.compare(Condition::LessF, zero, lowering.unary(Op::FAbs, error));
  const Ref bits = bitsOf(lowering, sum);
  const Ref too_far = lowering.shift(Op::Shr, lowering.binary(Op::Xor, bits, bitsOf(lowering, error)), 63);
  const Ref sticky = lowering.convert(Op::ZeroExtend, integersLike(doubles), inexact);
  const Ref odd =
      lowering.binary(Op::Or, lowering.binary(Op::Sub, bits, lowering.binary(Op::And, too_far, sticky)), sticky);
  return lowering.convert(Op::FloatConvert, operation.type, recast(lowering, kF64, odd));
}

}  // namespace limb::legalize::vector
