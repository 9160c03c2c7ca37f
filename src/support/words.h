// Arithmetic on unsigned integers of several 64-bit words, lowest first. Nothing here allocates or fails.
//
// A value of `bits` bits takes wordsFor(bits) words. Functions work on whole words: a caller with another width extends
// its operands first (zeroExtend, signExtend) and cuts the result after. A result may be the same array as an operand
// unless the function says otherwise. Counts are from 1 to kMaxWords.
#pragma once

#include <cstdint>

namespace limb::support {

using Word = uint64_t;
using DoubleWord = unsigned __int128;

constexpr int kWordBits = 64;
constexpr int kMaxBits = 2048;
constexpr int kMaxWords = 2 * kMaxBits / kWordBits + 2;  // room for a product of the widest values

constexpr int wordsFor(int bits) { return (bits + kWordBits - 1) / kWordBits; }
constexpr Word lowMask(int bits) { return bits >= kWordBits ? ~Word{0} : (Word{1} << bits) - 1; }
constexpr DoubleWord joinWords(Word high, Word low) { return DoubleWord{high} << kWordBits | low; }

inline bool testBit(const Word* a, int bit) { return (a[bit / kWordBits] >> bit % kWordBits & 1) != 0; }
inline bool isNegative(const Word* a, int count) { return static_cast<int64_t>(a[count - 1]) < 0; }

// The count without leading zero words: 0 for zero.
inline int significantWords(const Word* a, int count) {
  while (count > 0 && a[count - 1] == 0) count--;
  return count;
}
inline bool isZero(const Word* a, int count) { return significantWords(a, count) == 0; }

void copy(Word* result, const Word* a, int count);
void fill(Word* result, Word value, int count);

// Replace everything from bit `bits` to the end of `count` words, with zeros or with copies of the bit below.
void zeroExtend(Word* a, int bits, int count);
void signExtend(Word* a, int bits, int count);

// Negative, zero or positive.
int compareUnsigned(const Word* a, const Word* b, int count);
int compareSigned(const Word* a, const Word* b, int count);

// These give the carry or borrow out.
bool add(Word* result, const Word* a, const Word* b, int count, bool carry = false);
bool subtract(Word* result, const Word* a, const Word* b, int count, bool borrow = false);
void negate(Word* result, const Word* a, int count);

// result = a * factor + addend; gives the word that does not fit.
Word multiplyByWord(Word* result, const Word* a, int count, Word factor, Word addend = 0);
// The result is apart from the operands. It has `count` words, wrapped, or a_count + b_count.
void multiply(Word* result, const Word* a, const Word* b, int count);
void multiplyFull(Word* result, const Word* a, int a_count, const Word* b, int b_count);

// Divisors are not zero. The quotient has a_count words and the remainder b_count; either may be null.
Word divideByWord(Word* quotient, const Word* a, int count, Word divisor);  // gives the remainder
void divide(Word* quotient, Word* remainder, const Word* a, int a_count, const Word* b, int b_count);
// Two's complement, rounding toward zero or down. Minimum / -1 wraps.
void divideTruncating(Word* quotient, Word* remainder, const Word* a, const Word* b, int count);
void divideFlooring(Word* quotient, Word* remainder, const Word* a, const Word* b, int count);

// The base, the modulus and the result have `count` words. The first wraps; a modulus is not zero.
void power(Word* result, const Word* base, int count, const Word* exponent, int exponent_count);
void powerModulo(Word* result, const Word* base, const Word* modulus, int count, const Word* exponent,
                 int exponent_count);

// All have `count` words. invertModulo gives false when there is no inverse; its modulus is not zero.
void greatestCommonDivisor(Word* result, const Word* a, const Word* b, int count);
bool invertModulo(Word* result, const Word* a, const Word* modulus, int count);
void squareRoot(Word* result, const Word* a, int count);  // floored

// By any amount from 0 up.
void shiftLeft(Word* result, const Word* a, int count, uint64_t amount);
void shiftRight(Word* result, const Word* a, int count, uint64_t amount);
void shiftRightSigned(Word* result, const Word* a, int count, uint64_t amount);

// These take a zero-extended value of `bits` bits, and give one.
void rotateLeft(Word* result, const Word* a, int bits, int amount);  // 0 <= amount <= bits
void byteSwap(Word* result, const Word* a, int bits);                // whole bytes
int countLeadingZeros(const Word* a, int bits);                      // `bits` for zero
int countTrailingZeros(const Word* a, int bits);

int bitLength(const Word* a, int count);  // 0 for zero
int countOnes(const Word* a, int count);

}  // namespace limb::support
