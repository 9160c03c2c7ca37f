// Rules for comparisons, for the logic on their results, and for selects.
#include "dag/fold/rules.h"
#include "dag/ir/condition.h"

namespace limb::dag {
namespace {

using namespace pattern;
using enum Condition;

bool isEquality(const FoldMatch& m) { return m.root.condition() == Equal || m.root.condition() == NotEqual; }
bool isSignedOrder(Condition condition) { return condition >= LessS && condition <= GreaterEqualS; }

Condition asUnsigned(Condition condition) {
  constexpr Condition kUnsigned[] = {LessU, LessEqualU, GreaterU, GreaterEqualU};
  return isSignedOrder(condition) ? kUnsigned[static_cast<int>(condition) - static_cast<int>(LessS)] : condition;
}

Ref invertComparison(const FoldMatch& m) { return m.builder.compare(inverted(m.node(n).condition()), m[x], m[y]); }

// And, Or or Xor of two comparisons of the same two values, in either order.
Ref mergeComparisons(const FoldMatch& m) {
  const bool floats = m.type(x).isFloat();
  const Orders first = ordersOf(m.node(n).condition());
  Orders second = ordersOf(m.node(k).condition());
  if (m.node(k).operands[0] != m[x]) second = mirrored(second);
  const Orders merged = m.root.op == Op::And ? first & second : m.root.op == Op::Or ? first | second : first ^ second;
  if (merged == 0 || merged == allOrders(floats)) return m.builder.constant(m.root.type, merged != 0 ? -1 : 0);
  Condition condition = Equal;
  return findCondition(merged, floats, condition) ? m.builder.compare(condition, m[x], m[y]) : kNoRef;
}

bool compareSamePair(const FoldMatch& m) { return (m[x] == m[z] && m[y] == m[w]) || (m[x] == m[w] && m[y] == m[z]); }

// Both sides are extensions of x's type, or a constant that could be one.
template <bool kZeroExtended>
Ref compareNarrow(const FoldMatch& m) {
  const Ref right = m.builder.convert(Op::Truncate, m.type(x), m[y]);
  return m.builder.compare(kZeroExtended ? asUnsigned(m.root.condition()) : m.root.condition(), m[x], right);
}

bool isNarrowable(const FoldMatch& m, Op extension) {
  const Node& right = m.node(y);
  const int bits = m.type(x).bits;
  if (!m.isScalar() || (bits != 8 && bits != 16 && bits != 32 && bits < 64)) return false;
  if (right.op == extension) return m.graph.typeOf(right.operands[0]) == m.type(x);
  return right.op == Op::Const &&
         (extension == Op::ZeroExtend ? m.known(y).fitsUnsigned(bits) : m.known(y).fitsSigned(bits));
}

// A comparison of a value that is one of two constants is a select of two known answers.
Ref compareExtendedBit(const FoldMatch& m) {
  Builder& builder = m.builder;
  const Ref if_set = builder.compare(m.root.condition(), builder.constant(m.type(c), 1), m[c]);
  return builder.select(m[p], if_set, builder.compare(m.root.condition(), builder.constant(m.type(c), 0), m[c]));
}

// Integers of up to 53 bits convert to f64 exactly, and keep their order.
bool convertsExactly(const FoldMatch& m, Variable value) {
  return m.known(value).fitsSigned(m.type(n).bits == 64 ? 54 : 25);
}

Ref compareAsIntegers(const FoldMatch& m) {
  Condition condition = Equal;
  findCondition(ordersOf(m.root.condition()) & kIntegerOrders, false, condition);
  return m.builder.compare(condition, m[x], m[y]);
}

// No integer converts to NaN.
Ref compareNumberWithItself(const FoldMatch& m) {
  return m.builder.constant(m.root.type, (ordersOf(m.root.condition()) & kSame) != 0 ? -1 : 0);
}

bool isBit(const FoldMatch& m) { return m.root.type == m.type(p) && m.bits() == 1; }
bool isScalarInteger(const FoldMatch& m) { return m.isScalar() && m.root.type.isInteger(); }

bool shiftsOutAllButSign(const FoldMatch& m) {
  return m.isScalar() && m.inRange(c, m.type(x).bits - 1, m.type(x).bits - 1);
}

constexpr Pattern kFirst = Compare(x, y).as(n);
constexpr Pattern kSecond = Compare(z, w).as(k);

// clang-format off
constexpr auto kTable = byRoot<FoldRule>({
  {"not-compare",         Xor(kFirst, -1),                            invertComparison,         IF(m.bits() == 1)},
  {"and-compares",        And(kFirst, kSecond),                       mergeComparisons,         IF(m.bits() == 1 && compareSamePair(m))},
  {"or-compares",         Or(kFirst, kSecond),                        mergeComparisons,         IF(m.bits() == 1 && compareSamePair(m))},
  {"xor-compares",        Xor(kFirst, kSecond),                       mergeComparisons,         IF(m.bits() == 1 && compareSamePair(m))},
  {"and-range",           And(compare(GreaterEqualS, x, 0), compare(LessS, x, y)), compare(LessU, x, y), IF(m.isNonNegative(y))},

  {"compare-bit",         Compare(ZeroExtend(p), c),                  compareExtendedBit,       IF(m.type(p) == kBool)},
  {"compare-select",      Compare(Select(p, c, d), e),                Select(p, Compare(c, e), Compare(d, e)), IF(m.isScalar())},
  {"compare-zext",        Compare(ZeroExtend(x), y),                  compareNarrow<true>,      IF(isNarrowable(m, Op::ZeroExtend))},
  {"compare-sext",        Compare(SignExtend(x), y),                  compareNarrow<false>,     IF(isNarrowable(m, Op::SignExtend))},
  {"equal-add",           Compare(Add(x, c), d),                      Compare(x, Sub(d, c)),
                          IF(isEquality(m) && m.isScalar() && m.value(d) != 0)},
  {"equal-xor",           Compare(Xor(x, c), d),                      Compare(x, Xor(d, c)),    IF(isEquality(m))},
  {"equal-difference",    Compare(Sub(x, y), 0),                      Compare(x, y),            IF(isEquality(m))},
  {"equal-xor-zero",      Compare(Xor(x, y), 0),                      Compare(x, y),            IF(isEquality(m))},
  {"sign-clear",          compare(Equal, Shr(x, c), 0),               compare(GreaterEqualS, x, 0), IF(shiftsOutAllButSign(m))},
  {"sign-set",            compare(NotEqual, Shr(x, c), 0),            compare(LessS, x, 0),     IF(shiftsOutAllButSign(m))},
  {"above-zero",          compare(GreaterU, x, 0),                    compare(NotEqual, x, 0)},
  {"at-most-zero",        compare(LessEqualU, x, 0),                  compare(Equal, x, 0)},
  {"below-one",           compare(LessU, x, 1),                       compare(Equal, x, 0)},
  {"compare-not-nan",     Compare(SignedToFloat(x), SignedToFloat(x)), compareNumberWithItself,
                          IF(m.graph.typeOf(m.root.operands[0]).isFloat())},
  {"compare-converted",   Compare(SignedToFloat(x).as(n), SignedToFloat(y).like(n)), compareAsIntegers,
                          IF(m.type(x) == m.type(y) && convertsExactly(m, x) && convertsExactly(m, y))},

  {"select-or",           Select(p, -1, x),                           Or(p, x),                 IF(isBit(m))},
  {"select-and",          Select(p, x, 0),                            And(p, x),                IF(isBit(m))},
  {"select-and-not",      Select(p, 0, x),                            And(Xor(p, -1), x),       IF(isBit(m))},
  {"select-or-not",       Select(p, x, -1),                           Or(Xor(p, -1), x),        IF(isBit(m))},
  {"select-bit",          Select(p, 1, 0),                            ZeroExtend(p),            IF(isScalarInteger(m))},
  {"select-inverse-bit",  Select(p, 0, 1),                            ZeroExtend(Xor(p, -1)),   IF(isScalarInteger(m))},
  {"select-either",       Select(p, x, Select(q, x, y)),              Select(Or(p, q), x, y),   IF(m.type(p) == m.type(q))},
  {"select-unless",       Select(p, x, Select(q, y, x)),              Select(Or(p, Xor(q, -1)), x, y), IF(m.type(p) == m.type(q))},
  {"select-both",         Select(p, Select(q, x, y), y),              Select(And(p, q), x, y),  IF(m.type(p) == m.type(q))},
  {"select-only",         Select(p, Select(q, y, x), y),              Select(And(p, Xor(q, -1)), x, y), IF(m.type(p) == m.type(q))},
  {"select-count",        Select(p, Add(x, 1), x),                    Add(x, ZeroExtend(p)),    IF(isScalarInteger(m))},
  {"select-count-not",    Select(p, x, Add(x, 1)),                    Add(x, ZeroExtend(Xor(p, -1))), IF(isScalarInteger(m))},
  {"select-equal",        Select(compare(Equal, x, y), x, y),         y},
  {"select-min",          Select(compare(LessS, x, y), x, y),         MinS(x, y)},
  {"select-max",          Select(compare(LessS, x, y), y, x),         MaxS(x, y)},
  {"select-not-min",      Select(compare(GreaterEqualS, x, y), y, x), MinS(x, y)},
  {"select-not-max",      Select(compare(GreaterEqualS, x, y), x, y), MaxS(x, y)},
  {"select-not-fmin",     Select(compare(NotLessF, y, x), x, y),      FMin(x, y)},
  {"select-not-fmax",     Select(compare(NotLessF, x, y), x, y),      FMax(x, y)},
  {"select-fmin",         Select(compare(LessF, y, x), y, x),         FMin(x, y)},
  {"select-fmax",         Select(compare(LessF, x, y), y, x),         FMax(x, y)},
});
// clang-format on

}  // namespace

constinit const RuleSet kConditionRules = ruleSet<kTable>();

}  // namespace limb::dag
