// Rules that give back an operand, a constant, or the same opcode and type on other operands. They cannot make a legal
// graph illegal, so the legalizer's builder applies them too.
#include "dag/fold/rules.h"

namespace limb::dag {
namespace {

using namespace pattern;

// Whether the mask c has every bit that x may have.
bool maskKeepsAll(const FoldMatch& m) {
  const int bits = m.known(x).unsigned_bits;
  if (m.bits() <= 64 || bits <= 64) return (m.possibleOnes(x) & ~m.known(c).ones) == 0;
  const std::span<const uint64_t> words = m.graph.wordsOf(m[c]);
  for (int index = 0; 64 * index < bits; ++index) {
    if ((~words[index] & lowMask(bits - 64 * index)) != 0) return false;
  }
  return true;
}

// Whether the value has no bit in common with the mask c.
bool maskClearsAll(const FoldMatch& m, Variable value) {
  return m.known(c).fitsUnsigned(64) && (m.possibleOnes(value) & m.possibleOnes(c)) == 0;
}

bool isInAssertedRange(const FoldMatch& m) {
  const Known& known = m.known(x);
  return known.fitsUnsigned(63) && known.low >= 0 &&
         static_cast<uint64_t>(known.high) <= static_cast<uint64_t>(m.root.immediate);
}

bool countsFit(const FoldMatch& m) {
  return m.inRange(c, 0, m.bits()) && m.inRange(d, 0, m.bits()) && m.value(c) + m.value(d) < m.bits() &&
         m.type(c) == m.type(d);
}

// clang-format off
constexpr auto kTable = byRoot<FoldRule>({
  {"add-zero",            Add(x, 0),                        x},
  {"add-add",             Add(Add(x, c), d),                Add(x, Add(c, d))},
  {"add-sub",             Add(Sub(x, y), y),                x},
  {"sub-zero",            Sub(x, 0),                        x},
  {"sub-self",            Sub(x, x),                        0},
  {"sub-add",             Sub(Add(x, y), y),                x},
  {"sub-sub",             Sub(x, Sub(x, y)),                y},
  {"mul-zero",            Mul(x, 0),                        0},
  {"mul-one",             Mul(x, 1),                        x},
  {"divu-one",            DivU(x, 1),                       x},
  {"and-ones",            And(x, c),                        x,                    IF(maskKeepsAll(m))},
  {"and-self",            And(x, x),                        x},
  {"and-and",             And(And(x, c), d),                And(x, And(c, d))},
  {"and-or-cleared",      And(Or(x, y), c),                 And(x, c),            IF(maskClearsAll(m, y))},
  {"and-absorbs",         And(Or(x, y), x),                 x},
  {"or-zero",             Or(x, 0),                         x},
  {"or-ones",             Or(x, -1),                        -1},
  {"or-self",             Or(x, x),                         x},
  {"or-or",               Or(Or(x, c), d),                  Or(x, Or(c, d))},
  {"or-absorbs",          Or(And(x, y), x),                 x},
  {"xor-zero",            Xor(x, 0),                        x},
  {"xor-self",            Xor(x, x),                        0},
  {"xor-xor",             Xor(Xor(x, c), d),                Xor(x, Xor(c, d))},
  {"xor-cancels",         Xor(Xor(x, y), y),                x},
  {"shl-zero",            Shl(x, 0),                        x},
  {"shr-zero",            Shr(x, 0),                        x},
  {"sar-zero",            Sar(x, 0),                        x},
  {"rotl-zero",           Rotl(x, 0),                       x},
  {"rotr-zero",           Rotr(x, 0),                       x},
  {"shl-shl",             Shl(Shl(x, c), d),                Shl(x, Add(c, d)),    IF(countsFit(m))},
  {"shr-shr",             Shr(Shr(x, c), d),                Shr(x, Add(c, d)),    IF(countsFit(m))},
  {"sar-sar",             Sar(Sar(x, c), d),                Sar(x, Add(c, d)),    IF(countsFit(m))},
  {"sar-of-sign",         Sar(x, y),                        x,                    IF(m.known(x).fitsSigned(1))},
  {"sar-shl",             Sar(Shl(x, c), c),                x,                    IF(m.inRange(c, 0, m.bits() - m.known(x).signed_bits))},
  {"shr-shl",             Shr(Shl(x, c), c),                x,                    IF(m.inRange(c, 0, m.bits() - m.known(x).unsigned_bits))},
  {"byteswap-twice",      ByteSwap(ByteSwap(x)),            x},
  {"assert-known",        AssertRange(x),                   x,                    IF(isInAssertedRange(m))},

  {"select-true",         Select(-1, x, y),                 x},
  {"select-false",        Select(0, x, y),                  y},
  {"select-same",         Select(p, x, x),                  x},
  {"select-not",          Select(Xor(p, -1), x, y),         Select(p, y, x),      IF(m.type(p).bits == 1)},
  {"select-select-true",  Select(p, Select(p, x, y), z),    Select(p, x, z)},
  {"select-select-false", Select(p, x, Select(p, y, z)),    Select(p, x, z)},

  {"truncate-zext-back",  Truncate(ZeroExtend(x)),          x,                    IF(m.type(x) == m.root.type)},
  {"truncate-sext-back",  Truncate(SignExtend(x)),          x,                    IF(m.type(x) == m.root.type)},
  {"truncate-aext-back",  Truncate(AnyExtend(x)),           x,                    IF(m.type(x) == m.root.type)},
  {"zext-truncate-back",  ZeroExtend(Truncate(x).as(n)),    x,
                          IF(m.type(x) == m.root.type && m.known(x).fitsUnsigned(m.type(n).bits))},
  {"sext-truncate-back",  SignExtend(Truncate(x).as(n)),    x,
                          IF(m.type(x) == m.root.type && m.known(x).fitsSigned(m.type(n).bits))},
  {"aext-truncate-back",  AnyExtend(Truncate(x)),           x,                    IF(m.type(x) == m.root.type)},
  {"bitcast-back",        Bitcast(Bitcast(x)),              x,                    IF(m.type(x) == m.root.type)},
  {"fneg-twice",          FNeg(FNeg(x)),                    x},
});
// clang-format on

}  // namespace

constinit const RuleSet kIdentityRules = ruleSet<kTable>();

}  // namespace limb::dag
