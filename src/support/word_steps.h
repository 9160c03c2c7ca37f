// The steps of long division that x86-64 has an instruction for, and that GCC does not find by itself: it moves a
// DoubleWord through memory when registers are short, and makes no carry chain of anything else.
#pragma once

#include "support/words.h"

namespace limb::support {

constexpr Word highWord(DoubleWord value) { return static_cast<Word>(value >> kWordBits); }
constexpr Word lowWord(DoubleWord value) { return static_cast<Word>(value); }

struct WordPair {
  Word high;
  Word low;

  void add(Word other_high, Word other_low);
  void subtract(Word other_high, Word other_low);
};

inline WordPair productOf(Word a, Word b);
// A word of the number high:low << shift, for a shift below 64.
inline Word shiftedWord(Word high, Word low, int shift);
// floor((2^128 - 1) / divisor) - 2^64, for a divisor with its top bit set.
inline Word reciprocalOf(Word divisor);

#ifdef __x86_64__

inline void WordPair::add(Word other_high, Word other_low) {
  asm("addq %3, %1; adcq %2, %0" : "+r"(high), "+&r"(low) : "rme"(other_high), "rme"(other_low) : "cc");
}

inline void WordPair::subtract(Word other_high, Word other_low) {
  asm("subq %3, %1; sbbq %2, %0" : "+r"(high), "+&r"(low) : "rme"(other_high), "rme"(other_low) : "cc");
}

inline WordPair productOf(Word a, Word b) {
  WordPair product{};
  asm("mulq %3" : "=d"(product.high), "=a"(product.low) : "%1"(a), "rm"(b) : "cc");
  return product;
}

inline Word shiftedWord(Word high, Word low, int shift) {
  asm("shldq %%cl, %1, %0" : "+r"(high) : "r"(low), "c"(shift) : "cc");
  return high;
}

inline Word reciprocalOf(Word divisor) {
  Word quotient = ~Word{0};
  Word remainder = ~divisor;
  asm("divq %2" : "+a"(quotient), "+d"(remainder) : "r"(divisor) : "cc");
  return quotient;
}

#else

inline WordPair pairOf(DoubleWord value) { return {highWord(value), lowWord(value)}; }

inline void WordPair::add(Word other_high, Word other_low) {
  *this = pairOf(joinWords(high, low) + joinWords(other_high, other_low));
}

inline void WordPair::subtract(Word other_high, Word other_low) {
  *this = pairOf(joinWords(high, low) - joinWords(other_high, other_low));
}

inline WordPair productOf(Word a, Word b) { return pairOf(DoubleWord{a} * b); }
inline Word shiftedWord(Word high, Word low, int shift) { return highWord(joinWords(high, low) << shift); }
inline Word reciprocalOf(Word divisor) { return lowWord(joinWords(~divisor, ~Word{0}) / divisor); }

#endif

}  // namespace limb::support
