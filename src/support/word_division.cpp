// Multi-word division: long division with one quotient word a step.
//
// The divisor is shifted until its top bit is set, and a reciprocal of its top word or two is found once. Each step
// then takes two or three multiplications and no divide instruction (Möller and Granlund, "Improved division by
// invariant integers", 2011). Leading zero words are dropped first, so the cost follows the values and not their type.
#include <bit>

#include "support/word_steps.h"

namespace limb::support {
namespace {

// floor((2^192 - 1) / divisor) - 2^64, for a divisor with its top bit set.
[[gnu::always_inline]] inline Word reciprocalOfPair(Word high, Word low) {
  Word reciprocal = reciprocalOf(high);
  Word residue = high * reciprocal;
  // Whether the sums carry is a coin toss, so the corrections go by masks.
  Word once = -Word{__builtin_add_overflow(residue, low, &residue)};
  Word twice = once & -Word{residue >= high};
  reciprocal += once + twice;
  residue -= (high & once) + (high & twice);
  DoubleWord product = DoubleWord{reciprocal} * low;
  once = -Word{__builtin_add_overflow(residue, highWord(product), &residue)};
  twice = once & -Word{joinWords(residue, lowWord(product)) >= joinWords(high, low)};
  return reciprocal + once + twice;
}

// Divides remainder:next, and leaves the new remainder. Requires remainder < divisor.
inline Word stepByWord(Word& remainder, Word next, Word divisor, Word reciprocal) {
  DoubleWord product = DoubleWord{reciprocal} * remainder;
  Word fraction = 0;
  Word digit = highWord(product) + remainder + 1 + __builtin_add_overflow(lowWord(product), next, &fraction);
  remainder = next - digit * divisor;
  Word too_large = -Word{remainder > fraction};  // a coin toss, so not a branch
  digit += too_large;
  remainder += divisor & too_large;
  if (remainder >= divisor) [[unlikely]] {
    digit++;
    remainder -= divisor;
  }
  return digit;
}

// The same with a remainder and a divisor of two words.
[[gnu::always_inline]] inline Word stepByPair(WordPair& remainder, Word next, WordPair divisor, Word reciprocal) {
  WordPair estimate = productOf(reciprocal, remainder.high);
  estimate.add(remainder.high, remainder.low);
  Word digit = estimate.high;
  WordPair product = productOf(digit, divisor.low);
  remainder = {remainder.low - digit * divisor.high, next};
  remainder.subtract(divisor.high, divisor.low);
  remainder.subtract(product.high, product.low);
  Word too_large = -Word{remainder.high >= estimate.low};
  digit += 1 + too_large;
  remainder.add(divisor.high & too_large, divisor.low & too_large);
  if (remainder.high >= divisor.high) [[unlikely]] {
    if (remainder.high == divisor.high && remainder.low < divisor.low) return digit;
    digit++;
    remainder.subtract(divisor.high, divisor.low);
  }
  return digit;
}

// result -= a * factor; gives what is still to be taken from the next word.
[[gnu::always_inline]] inline Word subtractRow(Word* result, const Word* a, int count, Word factor) {
  Word borrow = 0;
  for (int i = 0; i < count; i++) {
    WordPair product = productOf(a[i], factor);
    product.add(0, borrow);
    borrow = product.high + __builtin_sub_overflow(result[i], product.low, &result[i]);
  }
  return borrow;
}

// Divides the count + 1 words of `window`, whose top two are in `top`, by a divisor of `count` words. The remainder is
// left one word lower in the same form.
[[gnu::always_inline]] inline Word stepByMany(WordPair& top, Word* window, const Word* divisor, int count,
                                              Word reciprocal) {
  WordPair leading{divisor[count - 1], divisor[count - 2]};
  if (top.high == leading.high && top.low == leading.low) [[unlikely]] {
    window[count - 1] = top.low;
    subtractRow(window, divisor, count, ~Word{0});
    top = {window[count - 1], window[count - 2]};
    return ~Word{0};
  }
  Word digit = stepByPair(top, window[count - 2], leading, reciprocal);
  bool borrow = __builtin_sub_overflow(top.low, subtractRow(window, divisor, count - 2, digit), &top.low);
  if (__builtin_sub_overflow(top.high, Word{borrow}, &top.high)) [[unlikely]] {
    top.add(0, add(window, window, divisor, count - 2));
    top.add(leading.high, leading.low);
    digit--;
  }
  return digit;
}

// Requires a_count >= b_count >= 2, and no leading zero word in b. Writes only a_count - b_count + 1 quotient words.
// The loops over a short divisor unroll when its count is kFixedCount.
template <int kFixedCount>
void divideLong(Word* quotient, Word* remainder, const Word* a, int a_count, const Word* b, int b_count) {
  if (kFixedCount != 0) b_count = kFixedCount;
  int shift = std::countl_zero(b[b_count - 1]);
  Word divisor[kMaxWords];
  for (int i = b_count - 1; i > 0; i--) divisor[i] = shiftedWord(b[i], b[i - 1], shift);
  divisor[0] = b[0] << shift;
  Word reciprocal = reciprocalOfPair(divisor[b_count - 1], divisor[b_count - 2]);

  Word rest[kMaxWords + 1];
  for (int i = a_count - 1; i > 0; i--) rest[i] = shiftedWord(a[i], a[i - 1], shift);
  rest[0] = a[0] << shift;
  WordPair top{shiftedWord(0, a[a_count - 1], shift), rest[a_count - 1]};
  int first = a_count - b_count;
  if (top.high == 0 && top.low < divisor[b_count - 1]) {
    top = {top.low, rest[a_count - 2]};
    if (quotient != nullptr) quotient[first] = 0;
    first--;
  }
  for (int i = first; i >= 0; i--) {
    Word digit = stepByMany(top, rest + i, divisor, b_count, reciprocal);
    if (quotient != nullptr) quotient[i] = digit;
  }

  if (remainder == nullptr) return;
  rest[b_count - 2] = top.low;
  rest[b_count - 1] = top.high;
  rest[b_count] = 0;
  for (int i = 0; i < b_count; i++) remainder[i] = rest[i] >> shift | rest[i + 1] << 1 << (kWordBits - 1 - shift);
}

// Usually of no word or a few, where the call to memset that the compiler would make costs more than the stores.
inline void clearFrom(Word* words, int first, int count) {
  if (words == nullptr) return;
  for (int i = first; i < count; i++) static_cast<volatile Word*>(words)[i] = 0;
}

const Word* magnitudeOf(Word* room, const Word* a, int count) {
  if (!isNegative(a, count)) return a;
  negate(room, a, count);
  return room;
}

}  // namespace

Word divideByWord(Word* quotient, const Word* a, int count, Word divisor) {
  int used = significantWords(a, count);
  clearFrom(quotient, used, count);
  if (used == 0) return 0;
  int shift = std::countl_zero(divisor);
  divisor <<= shift;
  Word reciprocal = reciprocalOf(divisor);
  Word remainder = shiftedWord(0, a[used - 1], shift);
  if (a[used - 1] < divisor >> shift) {
    used--;
    remainder = shiftedWord(a[used], used > 0 ? a[used - 1] : 0, shift);
    if (quotient != nullptr) quotient[used] = 0;
  }
  for (int i = used - 1; i >= 0; i--) {
    Word digit = stepByWord(remainder, shiftedWord(a[i], i > 0 ? a[i - 1] : 0, shift), divisor, reciprocal);
    if (quotient != nullptr) quotient[i] = digit;
  }
  return remainder >> shift;
}

void divide(Word* quotient, Word* remainder, const Word* a, int a_count, const Word* b, int b_count) {
  int b_used = significantWords(b, b_count);
  if (b_used == 1) {
    Word rest = divideByWord(quotient, a, a_count, b[0]);
    if (remainder != nullptr) remainder[0] = rest;
    clearFrom(remainder, 1, b_count);
    return;
  }
  int a_used = significantWords(a, a_count);
  if (a_used < b_used) {
    if (remainder != nullptr) copy(remainder, a, a_used);
    clearFrom(remainder, a_used, b_count);
    clearFrom(quotient, 0, a_count);
    return;
  }
  const auto method = b_used == 2   ? divideLong<2>
                      : b_used == 3 ? divideLong<3>
                      : b_used == 4 ? divideLong<4>
                                    : divideLong<0>;
  method(quotient, remainder, a, a_used, b, b_used);
  clearFrom(quotient, a_used - b_used + 1, a_count);
  clearFrom(remainder, b_used, b_count);
}

void divideTruncating(Word* quotient, Word* remainder, const Word* a, const Word* b, int count) {
  bool a_negative = isNegative(a, count);
  bool b_negative = isNegative(b, count);
  Word a_room[kMaxWords];
  Word b_room[kMaxWords];
  divide(quotient, remainder, magnitudeOf(a_room, a, count), count, magnitudeOf(b_room, b, count), count);
  if (quotient != nullptr && a_negative != b_negative) negate(quotient, quotient, count);
  if (remainder != nullptr && a_negative) negate(remainder, remainder, count);
}

void divideFlooring(Word* quotient, Word* remainder, const Word* a, const Word* b, int count) {
  if (isNegative(a, count) == isNegative(b, count)) return divideTruncating(quotient, remainder, a, b, count);
  Word divisor[kMaxWords];
  Word rest[kMaxWords];
  copy(divisor, b, count);
  divideTruncating(quotient, rest, a, b, count);
  if (!isZero(rest, count)) {
    add(rest, rest, divisor, count);
    for (int i = 0; quotient != nullptr && i < count; i++) {
      if (quotient[i]-- != 0) break;
    }
  }
  if (remainder != nullptr) copy(remainder, rest, count);
}

}  // namespace limb::support
