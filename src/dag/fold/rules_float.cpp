// Rules for floats. Each keeps every bit of the result, but for the sign and payload of a NaN. So x + 0.0 stays, since
// it turns -0.0 into 0.0, and nothing is reassociated.
#include <bit>
#include <cfloat>
#include <cmath>

#include "dag/fold/rules.h"

namespace limb::dag {
namespace {

using namespace pattern;

// NaN when the lanes differ.
double numberOf(const FoldMatch& m, Variable constant) {
  int64_t bits = 0;
  if (!m.graph.isSmallConstant(m[constant], bits)) return NAN;
  return m.type(constant).bits == 32 ? std::bit_cast<float>(static_cast<int32_t>(bits)) : std::bit_cast<double>(bits);
}

bool isZero(const FoldMatch& m, bool negative) {
  return numberOf(m, c) == 0 && std::signbit(numberOf(m, c)) == negative;
}

// A power of two whose reciprocal is a normal number in either float type.
bool hasExactReciprocal(const FoldMatch& m) {
  int exponent = 0;
  return std::fabs(std::frexp(numberOf(m, c), &exponent)) == 0.5 && exponent > -120 && exponent < 120;
}

bool convertsExactly(const FoldMatch& m) { return m.known(x).fitsSigned(m.type(n).bits == 64 ? 54 : 25); }

bool isWhole(const FoldMatch& m) {
  const Op op = m.node(x).op;
  return op == Op::SignedToFloat || op == Op::UnsignedToFloat || op == Op::Floor || op == Op::Ceil ||
         op == Op::FTrunc || op == Op::Round;
}

// floor(i / 2^n), computed in floats.
Ref shiftInsteadOfScale(const FoldMatch& m) {
  Builder& builder = m.builder;
  const Ref quotient = builder.binary(Op::Sar, m[x], builder.i64(-std::ilogb(numberOf(m, c))));
  return builder.convert(Op::SignedToFloat, m.root.type, quotient);
}

bool scalesDown(const FoldMatch& m) {
  return hasExactReciprocal(m) && convertsExactly(m) && numberOf(m, c) > 0 && numberOf(m, c) < 1 &&
         -std::ilogb(numberOf(m, c)) < m.type(x).bits;
}

// A lane of an f32 vector reaches a script as an f64, which is then often compared with a literal.
bool isNarrowable(const FoldMatch& m) {
  const double number = numberOf(m, c);
  return m.type(x).bits == 32 && std::fabs(number) <= FLT_MAX && static_cast<float>(number) == number;
}

Ref compareNarrow(const FoldMatch& m) {
  return m.builder.compare(m.root.condition(), m[x], m.builder.floatConstant(m.type(x), numberOf(m, c)));
}

// clang-format off
constexpr auto kTable = byRoot<FoldRule>({
  {"fadd-minus-zero",     FAdd(x, c),                             x,                      IF(isZero(m, true))},
  {"fadd-negated",        FAdd(x, FNeg(y)),                       FSub(x, y)},
  {"fsub-zero",           FSub(x, c),                             x,                      IF(isZero(m, false))},
  {"fsub-negated",        FSub(x, FNeg(y)),                       FAdd(x, y)},
  {"fmul-one",            FMul(x, c),                             x,                      IF(numberOf(m, c) == 1)},
  {"fmul-minus-one",      FMul(x, c),                             FNeg(x),                IF(numberOf(m, c) == -1)},
  {"fmul-two",            FMul(x, c),                             FAdd(x, x),             IF(numberOf(m, c) == 2)},
  {"fmul-negated",        FMul(FNeg(x), c),                       FMul(x, FNeg(c))},
  {"fmul-both-negated",   FMul(FNeg(x), FNeg(y)),                 FMul(x, y)},
  {"fdiv-power",          FDiv(x, c),                             FMul(x, FDiv(1, c)),    IF(hasExactReciprocal(m))},
  {"fabs-fabs",           FAbs(FAbs(x)),                          FAbs(x)},
  {"fabs-negated",        FAbs(FNeg(x)),                          FAbs(x)},
  {"floor-whole",         Floor(x),                               x,                      IF(isWhole(m))},
  {"floor-scaled",        Floor(FMul(SignedToFloat(x).as(n), c)), shiftInsteadOfScale,    IF(scalesDown(m))},
  {"ceil-whole",          Ceil(x),                                x,                      IF(isWhole(m))},
  {"ftrunc-whole",        FTrunc(x),                              x,                      IF(isWhole(m))},
  {"round-whole",         Round(x),                               x,                      IF(isWhole(m))},
  {"integer-round-trip",  FloatToSigned(SignedToFloat(x).as(n)),  x,
                          IF(m.type(x) == m.root.type && convertsExactly(m))},
  {"truncate-twice",      FloatToSigned(FTrunc(x)),               FloatToSigned(x)},
  {"unsigned-as-signed",  UnsignedToFloat(x),                     SignedToFloat(x),       IF(m.isNonNegative(x))},
  {"compare-narrow",      Compare(FloatConvert(x), c),            compareNarrow,          IF(isNarrowable(m))},
  {"float-round-trip",    FloatConvert(FloatConvert(x)),          x,                      IF(m.bits() == 32)},
});
// clang-format on

}  // namespace

constinit const RuleSet kFloatRules = ruleSet<kTable>();

}  // namespace limb::dag
