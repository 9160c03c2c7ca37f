// Rules for integer arithmetic, bit operations and changes of width.
#include "dag/fold/rules.h"

namespace limb::dag {
namespace {

using namespace pattern;

template <Op kShift>
Ref shiftByExponent(const FoldMatch& m) {
  return m.builder.binary(kShift, m[x], m.builder.i64(m.exponentOf(c)));
}

bool isPositivePowerOfTwo(const FoldMatch& m) { return m.exponentOf(c) >= 0 && m.isNonNegative(c); }
bool bothNonNegative(const FoldMatch& m) { return m.isNonNegative(x) && m.isNonNegative(y); }

bool isBelow(const FoldMatch& m, Variable small, Variable large) {
  const Known& a = m.known(small);
  const Known& b = m.known(large);
  return a.fitsSigned(64) && b.fitsSigned(64) && a.high <= b.low;
}

bool isOwnRemainder(const FoldMatch& m) {
  return isBelow(m, x, y) && m.known(x).low >= 0 && m.known(x).high < m.known(y).low;
}

// Whether x is below twice the constant, as after adding two remainders.
bool isBelowTwice(const FoldMatch& m) {
  return m.isScalar() && m.bits() <= 64 && m.isNonNegative(x) && m.value(c) > 0 && m.known(x).high / 2 < m.value(c);
}

// Whether x << c and x >> d are the halves of a rotation at this width.
bool formRotation(const FoldMatch& m, int bits) {
  return m.inRange(c, 1, bits - 1) && m.inRange(d, 1, bits - 1) && m.value(c) + m.value(d) == bits;
}

// A language with only 64-bit integers rotates 32 bits with two shifts and a mask.
bool formRotation32(const FoldMatch& m) {
  return m.root.type == kI64 && formRotation(m, 32) && m.known(x).fitsUnsigned(32) && m.known(e).fitsUnsigned(32);
}

// The same, where x << c is masked alone.
bool isMasked32(const FoldMatch& m) { return m.root.type == kI64 && formRotation(m, 32) && m.value(e) == 0xffffffff; }

int sumBits(const FoldMatch& m, bool is_signed) {
  const int a = is_signed ? m.known(x).signed_bits : m.known(x).unsigned_bits;
  const int b = is_signed ? m.known(y).signed_bits : m.known(y).unsigned_bits;
  return (a > b ? a : b) + 1;
}
int productBits(const FoldMatch& m, bool is_signed) {
  return is_signed ? m.known(x).signed_bits + m.known(y).signed_bits
                   : m.known(x).unsigned_bits + m.known(y).unsigned_bits;
}

template <Op kExtend>
Ref resize(const FoldMatch& m) {
  return m.builder.convert(m.type(x).bits > m.bits() ? Op::Truncate : kExtend, m.root.type, m[x]);
}

// Division costs far more on more words, and on most CPUs more at 64 bits than at 32.
int divisionBits(const FoldMatch& m) {
  const int needed = sumBits(m, false) - 1;
  return needed <= 32 && m.node(y).op != Op::Const ? 32 : (needed + 63) / 64 * 64;
}

Ref divideNarrow(const FoldMatch& m) {
  Builder& builder = m.builder;
  const Type narrow = Type::integer(divisionBits(m));
  const Ref a = builder.convert(Op::Truncate, narrow, m[x]);
  const Ref b = builder.convert(Op::Truncate, narrow, m[y]);
  return builder.convert(Op::ZeroExtend, m.root.type, builder.binary(m.root.op, a, b));
}

bool canDivideNarrow(const FoldMatch& m) { return m.isScalar() && divisionBits(m) > 0 && divisionBits(m) < m.bits(); }

// In ((x & d) + y) & c the inner mask is needless if it keeps every bit up to the highest of c, since carries only move
// upward.
bool masksSooner(const FoldMatch& m) {
  return m.bits() <= 64 && (lowMask(m.known(c).unsigned_bits) & ~m.known(d).ones) == 0;
}

constexpr Pattern kRotated32 = ZeroExtend(Rotr(Truncate(x).of(kI32), d));

// clang-format off
constexpr auto kTable = byRoot<FoldRule>({
  {"add-negated",         Add(x, Sub(0, y)),                      Sub(x, y)},
  {"add-sub-constant",    Add(Sub(c, x), d),                      Sub(Add(c, d), x)},
  {"sub-constant",        Sub(x, c),                              Add(x, Sub(0, c))},
  {"sub-negated",         Sub(x, Sub(0, y)),                      Add(x, y)},
  {"sub-add-constant",    Sub(c, Add(x, d)),                      Sub(Sub(c, d), x)},
  {"sub-from-sum",        Sub(x, Add(x, y)),                      Sub(0, y)},
  {"sub-sums",            Sub(Add(x, y), Add(x, z)),              Sub(y, z)},
  {"mul-minus-one",       Mul(x, -1),                             Sub(0, x)},
  {"mul-mul",             Mul(Mul(x, c), d),                      Mul(x, Mul(c, d))},
  {"mul-power",           Mul(x, c),                              shiftByExponent<Op::Shl>,     IF(m.exponentOf(c) >= 0)},

  {"divu-power",          DivU(x, c),                             shiftByExponent<Op::Shr>,     IF(m.exponentOf(c) >= 0)},
  {"divu-narrow",         DivU(x, y),                             divideNarrow,                 IF(canDivideNarrow(m))},
  {"remu-power",          RemU(x, c),                             And(x, Add(c, -1)),           IF(m.exponentOf(c) >= 0)},
  {"remu-small",          RemU(x, y),                             x,                            IF(isOwnRemainder(m))},
  {"remu-once",           RemU(x, c),                             MinU(x, Sub(x, c)),           IF(isBelowTwice(m))},
  {"remu-narrow",         RemU(x, y),                             divideNarrow,                 IF(canDivideNarrow(m))},
  {"divs-unsigned",       DivS(x, y),                             DivU(x, y),                   IF(bothNonNegative(m))},
  {"divs-exact",          DivS(x, c),                             shiftByExponent<Op::Sar>,
                          IF(isPositivePowerOfTwo(m) && ((m.root.flags & kExact) != 0 || m.known(x).trailingZeros() >= m.exponentOf(c)))},
  {"rems-unsigned",       RemS(x, y),                             RemU(x, y),                   IF(bothNonNegative(m))},
  {"divfloor-power",      DivFloor(x, c),                         shiftByExponent<Op::Sar>,     IF(isPositivePowerOfTwo(m))},
  {"divfloor-minus-one",  DivFloor(x, -1),                        Sub(0, x)},
  {"divfloor-unsigned",   DivFloor(x, y),                         DivU(x, y),                   IF(bothNonNegative(m))},
  {"modfloor-power",      ModFloor(x, c),                         And(x, Add(c, -1)),           IF(isPositivePowerOfTwo(m))},
  {"modfloor-unsigned",   ModFloor(x, y),                         RemU(x, y),                   IF(bothNonNegative(m))},

  {"rotate32",            And(Or(Shl(x, c), Shr(x, d)), e),       And(kRotated32, e),           IF(formRotation32(m))},
  {"rotate32-left-mask",  Or(And(Shl(x, c), e), Shr(x, d)),       kRotated32,
                          IF(isMasked32(m) && m.known(x).fitsUnsigned(32))},
  {"rotate",              Or(Shl(x, c), Shr(x, d)),               Rotl(x, c),                   IF(formRotation(m, m.bits()))},
  {"and-add-masked",      And(Add(And(x, d), y), c),              And(Add(x, y), c),            IF(masksSooner(m))},
  {"and-aext",            And(AnyExtend(x), c),                   ZeroExtend(And(x, Truncate(c).like(x))),
                          IF(m.known(c).fitsUnsigned(m.type(x).bits))},
  {"and-sext",            And(SignExtend(x), c),                  ZeroExtend(And(x, Truncate(c).like(x))),
                          IF(m.known(c).fitsUnsigned(m.type(x).bits))},
  {"or-masks",            Or(And(x, c), And(x, d)),               And(x, Or(c, d))},
  {"shl-shr",             Shl(Shr(x, c), c),                      And(x, Shl(-1, c)),           IF(m.inRange(c, 0, 31))},
  {"sar-unsigned",        Sar(x, y),                              Shr(x, y),                    IF(m.isNonNegative(x))},
  {"abs-unsigned",        Abs(x),                                 x,                            IF(m.isNonNegative(x))},
  {"mins-ordered",        MinS(x, y),                             x,                            IF(m[x] == m[y] || isBelow(m, x, y))},
  {"maxs-ordered",        MaxS(x, y),                             y,                            IF(m[x] == m[y] || isBelow(m, x, y))},
  {"minu-ordered",        MinU(x, y),                             x,                            IF(isBelow(m, x, y) && m.isNonNegative(x))},
  {"maxu-ordered",        MaxU(x, y),                             y,                            IF(isBelow(m, x, y) && m.isNonNegative(x))},

  {"addsats-fits",        AddSatS(x, y),                          Add(x, y),                    IF(sumBits(m, true) <= m.bits())},
  {"addsatu-fits",        AddSatU(x, y),                          Add(x, y),                    IF(sumBits(m, false) <= m.bits())},
  {"subsats-fits",        SubSatS(x, y),                          Sub(x, y),                    IF(sumBits(m, true) <= m.bits())},
  {"addoverflows-fits",   AddOverflowS(x, y),                     0,                            IF(sumBits(m, true) <= m.type(x).bits)},
  {"addoverflowu-fits",   AddOverflowU(x, y),                     0,                            IF(sumBits(m, false) <= m.type(x).bits)},
  {"suboverflows-fits",   SubOverflowS(x, y),                     0,                            IF(sumBits(m, true) <= m.type(x).bits)},
  {"muloverflows-fits",   MulOverflowS(x, y),                     0,                            IF(productBits(m, true) <= m.type(x).bits)},
  {"muloverflowu-fits",   MulOverflowU(x, y),                     0,
                          IF(productBits(m, false) <= m.type(x).bits)},

  {"truncate-truncate",   Truncate(Truncate(x)),                  Truncate(x)},
  {"truncate-zext",       Truncate(ZeroExtend(x)),                resize<Op::ZeroExtend>},
  {"truncate-sext",       Truncate(SignExtend(x)),                resize<Op::SignExtend>},
  {"truncate-aext",       Truncate(AnyExtend(x)),                 resize<Op::AnyExtend>},
  {"truncate-mask",       Truncate(And(x, c)),                    Truncate(x),
                          IF(m.bits() <= 64 && (lowMask(m.bits()) & ~m.known(c).ones) == 0)},
  {"truncate-or",         Truncate(Or(x, y)),                     Truncate(x),                  IF(m.known(y).trailingZeros() >= m.bits())},
  {"shr-or",              Shr(Or(x, y), c),                       Shr(x, c),
                          IF(m.inRange(c, m.known(y).unsigned_bits, m.bits() - 1))},
  {"zext-zext",           ZeroExtend(ZeroExtend(x)),              ZeroExtend(x)},
  {"zext-truncate",       ZeroExtend(Truncate(x).as(n)),          resize<Op::ZeroExtend>,
                          IF(m.known(x).fitsUnsigned(m.type(n).bits))},
  {"sext-sext",           SignExtend(SignExtend(x)),              SignExtend(x)},
  {"sext-truncate",       SignExtend(Truncate(x).as(n)),          resize<Op::SignExtend>,       IF(m.known(x).fitsSigned(m.type(n).bits))},
  {"sext-unsigned",       SignExtend(x),                          ZeroExtend(x),                IF(m.isNonNegative(x))},
  {"bitcast-bitcast",     Bitcast(Bitcast(x)),                    Bitcast(x)},
});
// clang-format on

}  // namespace

constinit const RuleSet kIntegerRules = ruleSet<kTable>();

}  // namespace limb::dag
