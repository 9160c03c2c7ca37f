// Multi-word addition, multiplication, shifts and counts. Division is in word_division.cpp.
#include "support/words.h"

#include <bit>
#include <cstring>

namespace limb::support {
namespace {

// result += a * factor; gives the word that does not fit.
Word accumulateRow(Word* result, const Word* a, int count, Word factor) {
  Word carry = 0;
  for (int i = 0; i < count; i++) {
    DoubleWord product = DoubleWord{a[i]} * factor;
    Word low = static_cast<Word>(product);
    Word high = static_cast<Word>(product >> kWordBits);
    high += __builtin_add_overflow(low, result[i], &low);
    high += __builtin_add_overflow(low, carry, &result[i]);
    carry = high;
  }
  return carry;
}

void extendWith(Word* a, int bits, int count, Word filler) {
  int index = bits / kWordBits;
  if (index >= count) return;
  Word kept = lowMask(bits % kWordBits);
  a[index] = (a[index] & kept) | (filler & ~kept);
  for (index++; index < count; index++) a[index] = filler;
}

void shiftRightWith(Word* result, const Word* a, int count, uint64_t amount, Word filler) {
  int skipped = amount / kWordBits < static_cast<uint64_t>(count) ? static_cast<int>(amount / kWordBits) : count;
  auto at = [&](int index) { return index < count ? a[index] : filler; };
  for (int i = 0; i < count; i++) {
    result[i] = static_cast<Word>(joinWords(at(i + skipped + 1), at(i + skipped)) >> amount % kWordBits);
  }
}

}  // namespace

void copy(Word* result, const Word* a, int count) { std::memmove(result, a, count * sizeof(Word)); }

void fill(Word* result, Word value, int count) {
  for (int i = 0; i < count; i++) result[i] = value;
}

void zeroExtend(Word* a, int bits, int count) { extendWith(a, bits, count, 0); }

void signExtend(Word* a, int bits, int count) { extendWith(a, bits, count, testBit(a, bits - 1) ? ~Word{0} : 0); }

int compareUnsigned(const Word* a, const Word* b, int count) {
  for (int i = count - 1; i >= 0; i--) {
    if (a[i] != b[i]) return a[i] < b[i] ? -1 : 1;
  }
  return 0;
}

int compareSigned(const Word* a, const Word* b, int count) {
  if (isNegative(a, count) != isNegative(b, count)) return isNegative(a, count) ? -1 : 1;
  return compareUnsigned(a, b, count);
}

bool add(Word* result, const Word* a, const Word* b, int count, bool carry) {
  for (int i = 0; i < count; i++) {
    Word sum = 0;
    bool wrapped = __builtin_add_overflow(a[i], b[i], &sum);
    carry = __builtin_add_overflow(sum, Word{carry}, &result[i]) | wrapped;
  }
  return carry;
}

bool subtract(Word* result, const Word* a, const Word* b, int count, bool borrow) {
  for (int i = 0; i < count; i++) {
    Word difference = 0;
    bool wrapped = __builtin_sub_overflow(a[i], b[i], &difference);
    borrow = __builtin_sub_overflow(difference, Word{borrow}, &result[i]) | wrapped;
  }
  return borrow;
}

void negate(Word* result, const Word* a, int count) {
  bool carry = true;
  for (int i = 0; i < count; i++) carry = __builtin_add_overflow(~a[i], Word{carry}, &result[i]);
}

Word multiplyByWord(Word* result, const Word* a, int count, Word factor, Word addend) {
  for (int i = 0; i < count; i++) {
    DoubleWord product = DoubleWord{a[i]} * factor;
    addend = static_cast<Word>(product >> kWordBits) +
             __builtin_add_overflow(static_cast<Word>(product), addend, &result[i]);
  }
  return addend;
}

void multiply(Word* result, const Word* a, const Word* b, int count) {
  multiplyByWord(result, a, count, b[0]);
  for (int i = 1; i < count; i++) {
    if (b[i] != 0) accumulateRow(result + i, a, count - i, b[i]);
  }
}

void multiplyFull(Word* result, const Word* a, int a_count, const Word* b, int b_count) {
  result[a_count] = multiplyByWord(result, a, a_count, b[0]);
  for (int i = 1; i < b_count; i++) result[a_count + i] = b[i] == 0 ? 0 : accumulateRow(result + i, a, a_count, b[i]);
}

void shiftLeft(Word* result, const Word* a, int count, uint64_t amount) {
  int skipped = amount / kWordBits < static_cast<uint64_t>(count) ? static_cast<int>(amount / kWordBits) : count;
  auto at = [&](int index) { return index >= 0 ? a[index] : 0; };
  for (int i = count - 1; i >= 0; i--) {
    result[i] = static_cast<Word>(joinWords(at(i - skipped), at(i - skipped - 1)) << amount % kWordBits >> kWordBits);
  }
}

void shiftRight(Word* result, const Word* a, int count, uint64_t amount) {
  shiftRightWith(result, a, count, amount, 0);
}

void shiftRightSigned(Word* result, const Word* a, int count, uint64_t amount) {
  shiftRightWith(result, a, count, amount, isNegative(a, count) ? ~Word{0} : 0);
}

void rotateLeft(Word* result, const Word* a, int bits, int amount) {
  int count = wordsFor(bits);
  Word wrapped[kMaxWords];
  shiftRight(wrapped, a, count, bits - amount);
  shiftLeft(result, a, count, amount);
  for (int i = 0; i < count; i++) result[i] |= wrapped[i];
  zeroExtend(result, bits, count);
}

void byteSwap(Word* result, const Word* a, int bits) {
  int count = wordsFor(bits);
  Word swapped[kMaxWords];
  for (int i = 0; i < count; i++) swapped[i] = __builtin_bswap64(a[count - 1 - i]);
  shiftRight(result, swapped, count, count * kWordBits - bits);
}

int countLeadingZeros(const Word* a, int bits) { return bits - bitLength(a, wordsFor(bits)); }

int countTrailingZeros(const Word* a, int bits) {
  for (int i = 0; i < wordsFor(bits); i++) {
    if (a[i] != 0) return i * kWordBits + std::countr_zero(a[i]);
  }
  return bits;
}

int bitLength(const Word* a, int count) {
  count = significantWords(a, count);
  return count == 0 ? 0 : count * kWordBits - std::countl_zero(a[count - 1]);
}

int countOnes(const Word* a, int count) {
  int ones = 0;
  for (int i = 0; i < count; i++) ones += std::popcount(a[i]);
  return ones;
}

}  // namespace limb::support
