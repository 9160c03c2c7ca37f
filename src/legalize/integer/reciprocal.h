// Division by a constant as a multiplication, at any width.
#pragma once

#include "support/words.h"

namespace limb::legalize {

// For every unsigned n of `dividend_bits` bits, with m the multiplier and the products exact:
//   n / d = ((n + increments) * m >> width) >> shift
// The multiplier always fits in `width` bits. It increments only when dividend_bits is the whole width.
struct Reciprocal {
  support::Word multiplier[support::kMaxWords];
  int shift;
  bool increments;
};

// The divisor has wordsFor(width) words and is not a power of two; dividend_bits <= width.
Reciprocal reciprocalOf(const support::Word* divisor, int width, int dividend_bits);

}  // namespace limb::legalize
