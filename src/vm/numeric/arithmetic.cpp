// The arithmetic that integers and vectors share.
#include "vm/numeric/operations.h"

namespace limb::vm::numeric {
namespace {

using enum Primitive;

void floorDivide(Call& call) {
  const Format format = operandFormat(call);
  const Term a = operandAt(call, 0, format);
  const Term b = operandAt(call, 1, format);
  if (format.isFloat()) return call.giveBox(compute(Floor, a / b));
  requireDivisor(call, b, "attempt to perform 'n//0'");
  call.giveBox(a / b);
}

void modulo(Call& call) {
  const Format format = operandFormat(call);
  const Term a = operandAt(call, 0, format);
  const Term b = operandAt(call, 1, format);
  if (format.isFloat()) {
    call.interpreter();  // an exact remainder is a loop
  } else {
    requireDivisor(call, b, "attempt to perform 'n%%0'");
  }
  call.giveBox(a % call.likelyConstant(b));
}

void divide(Call& call) {
  const Format format = operandFormat(call);
  if (!format.isFloat()) call.fail("'/' is not defined for %s: use '//' for integer division", nameOf(format).text);
  binary(call);
}

Term raiseEachLane(Call& call, const Term& base, const Term& exponents) {
  call.interpreter();
  Term result = call.variable(like(base, 1));
  Term square = call.variable(base);
  for (int bit = 0; bit < exponents.format.bits; ++bit) {
    const size_t mark = call.mark();
    Machine::assign(result, select(differs(exponents >> bit & 1, 0), result * square, result));
    Machine::assign(square, square * square);
    call.release(mark);
  }
  return result;
}

// The modulus and the base may have any sign. The result is then only congruent to the power.
Term raiseInLibrary(Call& call, const Term& base, const Term& exponent, const Term* modulus) {
  const int count = base.format.wordCount();
  Word result[support::kMaxWords];
  if (modulus == nullptr) {
    support::power(result, base.words, count, exponent.words, exponent.format.wordCount());
  } else {
    const Term size = base.format.isSigned() ? compute(Abs, *modulus) : *modulus;
    const Term residue = base.format.isSigned() ? base % *modulus + select(*modulus < 0, size, like(size, 0)) : base;
    support::powerModulo(result, residue.words, size.words, count, exponent.words, exponent.format.wordCount());
  }
  return call.constantWords(base.format, result);
}

void power(Call& call) {
  const Format format = operandFormat(call);
  const Term base = operandAt(call, 0, format);
  const Argument right = call.argument(1);
  if (format.isFloat()) {
    const bool is_square = right.value.isNumber() && call.branch(equals(call.payload(right), 2));
    return call.giveBox(is_square ? base * base : floatPower(base, toOperand(call, right, format), 0));
  }
  const bool is_by_lane = right.value.tag == Tag::Vector;
  const Term exponent = is_by_lane ? integerLanesAt(call, 1, format.lanes) : integerAt(call, 1);
  requireExponent(call, exponent);
  call.giveBox(is_by_lane ? raiseEachLane(call, base, exponent) : raise(call, base, exponent));
}

void integerPower(Call& call) {
  const Term base = self(call);
  const Term exponent = integerAt(call, 1);
  if (!call.branch(exponent < 0)) return call.giveBox(raise(call, base, exponent));
  call.giveBox(like(base, 1) / raise(call, base, asUnsigned(-exponent)));
}

void absolute(Call& call) {
  const Term a = self(call);
  call.giveBox(a.format.kind == NumberKind::Unsigned ? a : compute(Abs, a));
}

void clamp(Call& call) {
  const Term a = self(call);
  const Term raised = compute(Max, a, operandAt(call, 1, a.format));
  call.giveBox(compute(Min, raised, operandAt(call, 2, a.format)));
}

// The bits that the two share, and half of the others, rounded up. That cannot overflow.
void average(Call& call) {
  const Term a = self(call);
  const Term b = operandAt(call, 1, a.format);
  call.giveBox((a | b) - ((a ^ b) >> 1));
}

void fusedMultiplyAdd(Call& call) {
  const Term a = self(call);
  call.giveBox(call.apply(Fma, a.format, {a, operandAt(call, 1, a.format), operandAt(call, 2, a.format)}));
}

constexpr Operation kOperations[] = {
    {"limb.__add", kNumeric, binary, Add},
    {"limb.__sub", kNumeric, binary, Subtract},
    {"limb.__mul", kNumeric, binary, Multiply},
    {"limb.__div", kNumeric, divide, Divide},
    {"limb.__idiv", kNumeric, floorDivide},
    {"limb.__mod", kNumeric, modulo},
    {"limb.__pow", kNumeric, power},
    {"limb.__unm", kNumeric, unary, Negate},
    {"limb.abs", kNumeric, absolute},
    {"limb.min", kNumeric, binary, Min},
    {"limb.max", kNumeric, binary, Max},
    {"limb.clamp", kNumeric, clamp},
    {"simd.average", kIntegerLanes, average},
    {"limb.add_sat", kIntegral, binary, AddSaturating},
    {"limb.sub_sat", kIntegral, binary, SubtractSaturating},
    {"limb.mul_high", kIntegral, binary, MultiplyHigh},
    {"simd.sqrt", kFloatLanes, unary, Sqrt},
    {"simd.floor", kFloatLanes, unary, Floor},
    {"simd.ceil", kFloatLanes, unary, Ceil},
    {"simd.trunc", kFloatLanes, unary, Truncate},
    {"simd.round", kFloatLanes, unary, Round},
    {"simd.copysign", kFloatLanes, binary, CopySign},
    {"simd.fma", kFloatLanes, fusedMultiplyAdd},
    {"simd.powi", kFloatLanes, integerPower},
};

}  // namespace

constinit const Operations kArithmeticOperations = kOperations;

void unary(Call& call) { call.giveBox(compute(call.primitive(), self(call))); }

void binary(Call& call) {
  const Format format = operandFormat(call);
  const Term a = operandAt(call, 0, format);
  call.giveBox(compute(call.primitive(), a, operandAt(call, 1, format)));
}

void requireDivisor(Call& call, const Term& divisor, const char* message) {
  if (call.branch(anyLane(equals(divisor, 0)))) call.fail("%s", message);
}

void requireExponent(Call& call, const Term& exponent) {
  if (exponent.format.isSigned() && call.branch(anyLane(exponent < 0)))
    call.fail("negative exponent for an integer power");
}

Term raise(Call& call, const Term& base, const Term& exponent, const Term* modulus) {
  constexpr int kLongestInlineChain = 8;
  const int length = support::bitLength(exponent.words, exponent.format.wordCount());
  if (!call.isConstant(exponent) || length > kLongestInlineChain) call.interpreter();
  if (!call.isRecorded() && !base.format.isVector()) return raiseInLibrary(call, base, exponent, modulus);
  const auto times = [&](const Term& a, const Term& b) {
    return modulus != nullptr ? multiplyModulo(a, b, *modulus) : a * b;
  };
  Term result = call.variable(like(base, 1));
  Term square = call.variable(base);
  bool is_one = true;
  for (int bit = 0; bit < length; ++bit) {
    const size_t mark = call.mark();
    if (bit > 0) Machine::assign(square, times(square, square));
    if (support::testBit(exponent.words, bit)) {
      Machine::assign(result, is_one ? square : times(result, square));
      is_one = false;
    }
    call.release(mark);
  }
  return result;
}

}  // namespace limb::vm::numeric
