// Lowers division. By a constant it is a multiplication by the reciprocal (reciprocal.h), flooring division is
// truncating division with a correction, and what is too wide for an instruction is a call.
//
// Signed division by a constant becomes unsigned division of the magnitude, which has one bit fewer. That spare bit
// lets the reciprocal fit the width, so the quotient is one high product and a shift.
#include <algorithm>

#include "dag/tuning.h"
#include "legalize/actions.h"
#include "legalize/integer/limbs.h"
#include "legalize/integer/modulus.h"
#include "legalize/integer/reciprocal.h"

namespace limb::legalize {
namespace {

using support::Word;

bool isSigned(Op op) { return op != Op::DivU && op != Op::RemU; }
bool floors(Op op) { return op == Op::DivFloor || op == Op::ModFloor; }
bool givesRemainder(Op op) { return op == Op::RemU || op == Op::RemS || op == Op::ModFloor; }

struct Results {
  Ref quotient;
  Ref remainder;

  Ref of(Op op) const { return givesRemainder(op) ? remainder : quotient; }
};

struct Divisor {
  Word magnitude[support::kMaxWords] = {};
  int count;
  bool is_negative;

  Divisor(const dag::Graph& graph, Ref constant, bool is_signed) : count(wordsFor(graph.typeOf(constant).bits)) {
    int bits = graph.typeOf(constant).bits;
    support::copy(magnitude, graph.wordsOf(constant).data(), count);
    is_negative = is_signed && support::testBit(magnitude, bits - 1);
    if (is_negative) support::negate(magnitude, magnitude, count);
    support::zeroExtend(magnitude, bits, count);
  }

  int bits() const { return support::bitLength(magnitude, count); }
  int trailingZeros() const { return support::countTrailingZeros(magnitude, count * kLimbBits); }
  bool isPowerOfTwo() const { return trailingZeros() == bits() - 1; }
};

int unsignedBits(Lowering& lowering, Ref a) {
  if (lowering.typeOf(a).bits <= kLimbBits) return lowering.known(a).unsigned_bits;
  return unsignedBitsOf(lowering, limbsOf(lowering, a, Op::ZeroExtend));
}

// Requires a <= 2^bits, and a < 2^bits when that is the whole width.
Ref quotientByMagnitude(Lowering& lowering, Ref a, int bits, Divisor divisor) {
  Type type = lowering.typeOf(a);
  if (divisor.isPowerOfTwo()) return lowering.shift(Op::Shr, a, divisor.trailingZeros());
  int known_bits = unsignedBits(lowering, a);
  if (known_bits < divisor.bits()) return lowering.constant(type, 0);
  if (known_bits < bits) bits = known_bits;
  Type narrowest = type.bits <= kLimbBits ? type : typeOfLimbs(wordsFor(known_bits));
  a = lowering.resize(Op::ZeroExtend, narrowest, a);

  Reciprocal reciprocal = reciprocalOf(divisor.magnitude, narrowest.bits, bits);
  if (int zeros = divisor.trailingZeros(); reciprocal.increments && zeros > 0) {
    support::shiftRight(divisor.magnitude, divisor.magnitude, divisor.count, zeros);
    reciprocal = reciprocalOf(divisor.magnitude, narrowest.bits, bits - zeros);
    a = lowering.shift(Op::Shr, a, zeros);
  }
  // The largest dividend has the quotient of the one below it, as a divisor that needs the increment cannot divide it.
  if (reciprocal.increments) a = lowering.withConstant(Op::AddSatU, a, 1);
  Ref multiplier =
      lowering.constantWords(narrowest, {reciprocal.multiplier, static_cast<size_t>(narrowest.wordCount())});
  Ref quotient = lowering.shift(Op::Shr, lowering.binary(Op::MulHighU, a, multiplier), reciprocal.shift);
  return lowering.resize(Op::ZeroExtend, type, quotient);
}

// The remainder is smaller than the divisor, so only as many limbs as that has are computed.
Ref remainderOf(Lowering& lowering, const Operation& operation, Ref quotient, int divisor_bits, bool may_be_negative) {
  Type type = typeOfLimbs(wordsFor(divisor_bits + (may_be_negative ? 1 : 0)));
  if (type.bits > operation.type.bits) type = operation.type;
  auto cut = [&](Ref value) { return lowering.convert(Op::Truncate, type, value); };
  Ref product = lowering.binary(Op::Mul, cut(quotient), cut(operation.b()));
  Ref remainder = lowering.binary(Op::Sub, cut(operation.a()), product);
  return lowering.convert(extensionFor(may_be_negative), operation.type, remainder);
}

Ref quotientByConstant(Lowering& lowering, const Operation& operation, const Divisor& divisor) {
  Ref a = operation.a();
  int bits = operation.type.bits;
  if (!isSigned(operation.op)) return quotientByMagnitude(lowering, a, bits, divisor);
  if (floors(operation.op) && divisor.isPowerOfTwo()) return lowering.shift(Op::Sar, a, divisor.trailingZeros());
  Ref sign = signBits(lowering, a);
  if (floors(operation.op)) {
    // For a negative a, floor(a / d) is ~(~a / d).
    Ref quotient = quotientByMagnitude(lowering, lowering.binary(Op::Xor, a, sign), bits - 1, divisor);
    return lowering.binary(Op::Xor, quotient, sign);
  }
  Ref quotient = quotientByMagnitude(lowering, negateIf(lowering, a, sign), bits - 1, divisor);
  return negateIf(lowering, quotient, divisor.is_negative ? lowering.invert(sign) : sign);
}

// Both halves are emitted side by side, for the one instruction that gives them.
Results divideTruncating(Lowering& lowering, Ref a, Ref b) {
  Type type = lowering.typeOf(a);
  if (lowering.isConstant(b)) return {lowering.binary(Op::DivS, a, b), lowering.binary(Op::RemS, a, b)};
  dag::Known divisor = lowering.known(b);
  bool is_safe = divisor.low > -1 || divisor.high < -1 || lowering.known(a).fitsSigned(type.bits - 1);
  Ref negates = is_safe ? kNoRef : lowering.compareWith(Condition::Equal, b, -1);
  if (!is_safe) b = lowering.select(negates, lowering.constant(type, 1), b);
  Results results{lowering.builder().emit({Op::DivS, dag::kNoSignedWrap, 0, type, {a, b}}),
                  lowering.builder().emit({Op::RemS, dag::kNoSignedWrap, 0, type, {a, b}})};
  if (!is_safe) results.quotient = lowering.select(negates, lowering.negate(a), results.quotient);
  return results;
}

Results divideTwoLimbs(Lowering& lowering, Type type, const Parts& a, Ref b) {
  Ref upper = lowering.binary(Op::DivU, a[1], b);
  Ref rest = lowering.binary(Op::RemU, a[1], b);
  Ref lower = lowering.emit(LowOp::DivideLong, kI64, rest, a[0], b);
  Ref remainder = lowering.emit(LowOp::RemainderLong, kI64, rest, a[0], b);
  return {fromLimbs(lowering, type, {lower, upper}), fromLimbs(lowering, type, {remainder})};
}

bool suitsEstimate(Lowering& lowering, const Operation& operation) {
  if (!lowering.isConstant(operation.b()) || operation.op == Op::DivS || operation.op == Op::RemS) return false;
  const Divisor divisor(lowering.graph(), operation.b(), isSigned(operation.op));
  const int quotient_bits = unsignedBits(lowering, operation.a()) - divisor.bits();
  constexpr int kMostBits = dag::tuning::kMaxLimbsForEstimate * kLimbBits;
  return !divisor.is_negative && divisor.bits() > 1 && divisor.bits() <= kMostBits && quotient_bits <= kMostBits;
}

// For a positive divisor. A negative a has the quotient ~(~a / d), and the remainder d + ~(~a % d).
Ref floorByMagnitude(Lowering& lowering, const Operation& operation) {
  const Ref sign = signBits(lowering, operation.a());
  const Ref size = lowering.binary(Op::Xor, operation.a(), sign);
  const bool is_modulo = operation.op == Op::ModFloor;
  const Ref result =
      lowering.binary(Op::Xor, lowering.binary(is_modulo ? Op::RemU : Op::DivU, size, operation.b()), sign);
  return is_modulo ? lowering.binary(Op::Add, result, lowering.binary(Op::And, operation.b(), sign)) : result;
}

bool takesRemainder(const dag::Graph& graph, Type type) {
  return std::ranges::any_of(graph.nodes,
                             [type](const dag::Node& node) { return givesRemainder(node.op) && node.type == type; });
}

Results divideByCall(Lowering& lowering, const Operation& operation, const Parts& a, const Parts& b) {
  int operands = a.size() + b.size();
  Ref scratch = lowering.scratch(2 * operands * kLimbBytes);
  storeScratch(lowering, scratch, 0, a);
  storeScratch(lowering, scratch, a.size(), b);
  Ref divisor = addressOfLimb(lowering, scratch, a.size());
  Ref quotient = addressOfLimb(lowering, scratch, operands);
  bool needs_remainder = givesRemainder(operation.op) || takesRemainder(lowering.source(), operation.type);
  Ref remainder = needs_remainder ? addressOfLimb(lowering, scratch, operands + a.size()) : lowering.i64(0);
  Ref count = lowering.i64(a.size());
  if (isSigned(operation.op)) {
    lowering.call(kVoid, floors(operation.op) ? support::divideFlooring : support::divideTruncating,
                  {quotient, remainder, scratch, divisor, count}, kScratchEffects);
  } else {
    lowering.call(kVoid, support::divide, {quotient, remainder, scratch, count, divisor, lowering.i64(b.size())},
                  kScratchEffects);
  }
  auto result = [&](int first, int size) {
    return fromLimbs(lowering, operation.type, loadScratch(lowering, scratch, first, size));
  };
  return {result(operands, a.size()), needs_remainder ? result(operands + a.size(), b.size()) : kNoRef};
}

}  // namespace

bool hasConstantDivisor(const Target&, const dag::Graph& graph, const Operation& operation) {
  if (!graph.isConstant(operation.b())) return false;
  Divisor divisor(graph, operation.b(), isSigned(operation.op));
  if (divisor.bits() == 0 || (divisor.is_negative && floors(operation.op))) return false;
  return divisor.count <= dag::tuning::kMaxLimbsForReciprocal || divisor.isPowerOfTwo();
}

bool mayTrap(const Target&, const dag::Graph&, const Operation& operation) {
  return (operation.flags & dag::kNoSignedWrap) == 0;
}

Ref divideByConstant(Lowering& lowering, const Operation& operation) {
  Divisor divisor(lowering.graph(), operation.b(), isSigned(operation.op));
  bool may_be_negative = operation.op == Op::RemS;
  if (givesRemainder(operation.op) && !may_be_negative && divisor.isPowerOfTwo()) {
    return lowering.binary(Op::And, operation.a(), lowering.withConstant(Op::Sub, operation.b(), 1));
  }
  Ref quotient = quotientByConstant(lowering, operation, divisor);
  if (!givesRemainder(operation.op)) return quotient;
  return remainderOf(lowering, operation, quotient, divisor.bits(), may_be_negative);
}

Ref divideWithoutTrap(Lowering& lowering, const Operation& operation) {
  // The only constant that comes here is 0, in code that never runs.
  if (lowering.isConstant(operation.b())) return operation.b();
  return divideTruncating(lowering, operation.a(), operation.b()).of(operation.op);
}

// A remainder that is not 0 and has not the divisor's sign means that the quotient was rounded up.
Ref floorByAdjusting(Lowering& lowering, const Operation& operation) {
  Ref b = operation.b();
  Results results = divideTruncating(lowering, operation.a(), b);
  Ref against_divisor = results.remainder;
  if (!lowering.known(b).isNonNegative(operation.type)) {
    against_divisor = negateIf(lowering, results.remainder, signBits(lowering, b));
  }
  Ref rounded_up = signBits(lowering, against_divisor);
  if (operation.op == Op::DivFloor) return lowering.binary(Op::Add, results.quotient, rounded_up);
  return lowering.binary(Op::Add, results.remainder, lowering.binary(Op::And, b, rounded_up));
}

Ref divideLimbs(Lowering& lowering, const Operation& operation) {
  bool is_signed = isSigned(operation.op);
  Parts a = limbsOf(lowering, operation.a(), extensionFor(is_signed));
  Parts b = limbsOf(lowering, operation.b(), extensionFor(is_signed));
  if (!is_signed) {
    a = withoutLeadingZeros(lowering, a);
    b = withoutLeadingZeros(lowering, b);
    int count = a.size() > b.size() ? a.size() : b.size();
    bool is_inline = count == 1 || (count <= dag::tuning::kMaxLimbsForReciprocal && lowering.isConstant(operation.b()));
    if (is_inline && count < wordsFor(operation.type.bits)) {
      Type type = typeOfLimbs(count);
      Ref result = lowering.binary(operation.op, fromLimbs(lowering, type, a), fromLimbs(lowering, type, b));
      return lowering.convert(Op::ZeroExtend, operation.type, result);
    }
    if (a.size() == 2 && b.size() == 1) return divideTwoLimbs(lowering, operation.type, a, b[0]).of(operation.op);
  }
  if (suitsEstimate(lowering, operation)) {
    return is_signed ? floorByMagnitude(lowering, operation)
                     : divideByEstimate(lowering, operation, unsignedBits(lowering, operation.a()));
  }
  Op kind = floors(operation.op) ? Op::DivFloor : is_signed ? Op::DivS : Op::DivU;
  Lowering::Division& last = lowering.lastDivision();
  if (last.kind != kind || last.dividend != operation.a() || last.divisor != operation.b() ||
      Results{last.quotient, last.remainder}.of(operation.op) == kNoRef) {
    Results results = divideByCall(lowering, operation, a, b);
    last = {kind, operation.a(), operation.b(), results.quotient, results.remainder};
  }
  return Results{last.quotient, last.remainder}.of(operation.op);
}

}  // namespace limb::legalize
