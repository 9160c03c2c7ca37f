// Powers of multi-word integers, by a sliding window over the exponent. They take a time that depends on it.
//
// An odd modulus needs no division in the loop: values are kept multiplied by R, the power of 2^64 above the modulus,
// and each product is divided by R exactly, after adding the multiple of the modulus that clears its lower half
// (Montgomery, "Modular multiplication without trial division", 1985).
#include <algorithm>
#include <iterator>
#include <utility>

#include "support/words.h"

namespace limb::support {
namespace {

constexpr int kMostWords = kMaxBits / kWordBits;
constexpr int kWidestWindow = 5;
constexpr int kMostUnrolledWords = 8;

struct Ring {
  void (*multiply)(Word* result, const Word* a, const Word* b, const Ring& ring);  // the result may be an operand
  int count;
  const Word* modulus = nullptr;
  Word inverse = 0;  // of -modulus, modulo 2^64
};

void multiplyWrapping(Word* result, const Word* a, const Word* b, const Ring& ring) {
  Word product[kMostWords];
  multiply(product, a, b, ring.count);
  copy(result, product, ring.count);
}

void multiplyAndDivide(Word* result, const Word* a, const Word* b, const Ring& ring) {
  Word product[2 * kMostWords];
  multiplyFull(product, a, ring.count, b, ring.count);
  divide(nullptr, result, product, 2 * ring.count, ring.modulus, ring.count);
}

// The sum of the products that have one weight, and what the lower weights carry into it.
struct Column {
  DoubleWord lower = 0;
  Word upper = 0;

  [[gnu::always_inline]] void add(Word a, Word b) { upper += __builtin_add_overflow(lower, DoubleWord{a} * b, &lower); }
  [[gnu::always_inline]] Word shift() {
    const auto lowest = static_cast<Word>(lower);
    lower = joinWords(std::exchange(upper, 0), static_cast<Word>(lower >> kWordBits));
    return lowest;
  }
};

// a * b / R. A kCount of 0 stands for the ring's.
template <int kCount>
void multiplyAndReduce(Word* result, const Word* a, const Word* b, const Ring& ring) {
  const int count = kCount != 0 ? kCount : ring.count;
  const Word* modulus = ring.modulus;
  Word multiple[kCount != 0 ? kCount : kMostWords];
  Word sum[std::size(multiple)];
  Column column;
#pragma GCC unroll 8
  for (int weight = 0; weight < count; weight++) {
#pragma GCC unroll 8
    for (int i = 0; i < weight; i++) {
      column.add(a[i], b[weight - i]);
      column.add(multiple[i], modulus[weight - i]);
    }
    column.add(a[weight], b[0]);
    multiple[weight] = static_cast<Word>(column.lower) * ring.inverse;
    column.add(multiple[weight], modulus[0]);
    column.shift();
  }
#pragma GCC unroll 8
  for (int weight = 0; weight < count; weight++) {
#pragma GCC unroll 8
    for (int i = weight + 1; i < count; i++) {
      column.add(a[i], b[count + weight - i]);
      column.add(multiple[i], modulus[count + weight - i]);
    }
    sum[weight] = column.shift();
  }
  Word borrow = 0;
#pragma GCC unroll 8
  for (int i = 0; i < count; i++) {
    const bool first = __builtin_sub_overflow(sum[i], modulus[i], &multiple[i]);
    borrow = first | __builtin_sub_overflow(multiple[i], borrow, &multiple[i]);
  }
  const Word keeps_sum = -Word{borrow > static_cast<Word>(column.lower)};  // a coin toss, so not a branch
#pragma GCC unroll 8
  for (int i = 0; i < count; i++) result[i] = multiple[i] ^ ((multiple[i] ^ sum[i]) & keeps_sum);
}

// By count. Unrolling pays most where a product is short, and costs the square of the count in code.
constexpr decltype(Ring::multiply) kReducers[kMostUnrolledWords + 1] = {
    multiplyAndReduce<0>, multiplyAndReduce<1>, multiplyAndReduce<2>, multiplyAndReduce<3>, multiplyAndReduce<4>,
    multiplyAndReduce<0>, multiplyAndReduce<6>, multiplyAndReduce<0>, multiplyAndReduce<8>};

// Each step of Newton's method doubles the correct bits, and an odd number is its own inverse modulo 8.
Word inverseOf(Word odd) {
  Word inverse = odd;
  for (int bits = 3; bits < kWordBits; bits *= 2) inverse *= 2 - odd * inverse;
  return inverse;
}

// The exponent has `length` bits, and at least one. `value` is the base, and becomes the result.
void raise(Word* value, const Ring& ring, const Word* exponent, int length) {
  const int widest = length > 200 ? kWidestWindow : length > 80 ? 4 : length > 20 ? 3 : 1;
  Word odd_powers[1 << (kWidestWindow - 1)][kMostWords];
  copy(odd_powers[0], value, ring.count);
  if (widest > 1) ring.multiply(value, value, value, ring);
  for (int i = 1; i < 1 << (widest - 1); i++) ring.multiply(odd_powers[i], odd_powers[i - 1], value, ring);
  for (int end = length; end > 0;) {
    if (!testBit(exponent, end - 1)) {
      ring.multiply(value, value, value, ring);
      end--;
      continue;
    }
    int start = std::max(end - widest, 0);
    while (!testBit(exponent, start)) start++;
    int window = 0;
    for (int bit = end - 1; bit >= start; bit--) {
      window = 2 * window + testBit(exponent, bit);
      if (end != length) ring.multiply(value, value, value, ring);
    }
    if (end == length) {
      copy(value, odd_powers[window / 2], ring.count);
    } else {
      ring.multiply(value, value, odd_powers[window / 2], ring);
    }
    end = start;
  }
}

void setToOne(Word* value, int count) {
  fill(value, 0, count);
  value[0] = 1;
}

}  // namespace

void power(Word* result, const Word* base, int count, const Word* exponent, int exponent_count) {
  const int length = bitLength(exponent, exponent_count);
  if (length == 0) return setToOne(result, count);
  Word value[kMostWords];
  copy(value, base, count);
  raise(value, {multiplyWrapping, count}, exponent, length);
  copy(result, value, count);
}

void powerModulo(Word* result, const Word* base, const Word* modulus, int count, const Word* exponent,
                 int exponent_count) {
  const int length = bitLength(exponent, exponent_count);
  const int used = significantWords(modulus, count);
  Word one[kMostWords];
  setToOne(one, count);
  Word value[kMostWords];
  if (length == 0) {
    divide(nullptr, value, one, 1, modulus, used);
  } else if (modulus[0] % 2 == 0) {
    divide(nullptr, value, base, count, modulus, used);
    raise(value, {multiplyAndDivide, used, modulus}, exponent, length);
  } else {
    const Ring ring{kReducers[used <= kMostUnrolledWords ? used : 0], used, modulus, -inverseOf(modulus[0])};
    Word scaled[2 * kMostWords];
    fill(scaled, 0, used);
    copy(scaled + used, base, count);
    divide(nullptr, value, scaled, used + count, modulus, used);
    raise(value, ring, exponent, length);
    ring.multiply(value, value, one, ring);
  }
  fill(result, 0, count);
  copy(result, value, used);
}

}  // namespace limb::support
