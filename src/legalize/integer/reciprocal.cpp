// With 2^k = q * d + r, the multiplier q + 1 is too large by (d - r) / d. That cannot change a quotient while
// (d - r) * n < 2^k. Otherwise r is the small one, and q is right once n is rounded up instead.
#include "legalize/integer/reciprocal.h"

namespace limb::legalize {

using support::kMaxWords;
using support::Word;

namespace {

// Tries k = width + shift.
Reciprocal withShift(const Word* divisor, int width, int dividend_bits, int shift) {
  int count = support::wordsFor(width);
  int power = width + shift;
  int power_count = support::wordsFor(power + 1);
  Word numerator[kMaxWords];
  support::fill(numerator, 0, power_count);
  numerator[power / support::kWordBits] = Word{1} << power % support::kWordBits;

  Reciprocal result;
  Word excess[kMaxWords];
  support::divide(result.multiplier, excess, numerator, power_count, divisor, count);
  support::subtract(excess, divisor, excess, count);
  result.shift = shift;
  result.increments = support::bitLength(excess, count) + dividend_bits > power;
  if (!result.increments) support::multiplyByWord(result.multiplier, result.multiplier, count, 1, 1);
  return result;
}

}  // namespace

Reciprocal reciprocalOf(const Word* divisor, int width, int dividend_bits) {
  Reciprocal unshifted = withShift(divisor, width, dividend_bits, 0);
  if (!unshifted.increments) return unshifted;
  return withShift(divisor, width, dividend_bits, support::bitLength(divisor, support::wordsFor(width)) - 1);
}

}  // namespace limb::legalize
