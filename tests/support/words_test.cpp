// Multi-word arithmetic and float conversions against GMP, on values made mostly of edge words.
#include <gmp.h>

#include <bit>
#include <cmath>
#include <random>
#include <vector>

#include "support/floats.h"
#include "testing.h"

namespace limb::support {
namespace {

using Words = std::vector<Word>;

class Exact {
 public:
  Exact() { mpz_init(value_); }
  explicit Exact(const Words& words, bool is_signed = false) : Exact() {
    mpz_import(value_, words.size(), -1, sizeof(Word), 0, 0, words.data());
    if (!is_signed || static_cast<int64_t>(words.back()) >= 0) return;
    Exact modulus;
    mpz_setbit(modulus, words.size() * kWordBits);
    mpz_sub(value_, value_, modulus);
  }
  Exact(const Exact&) = delete;
  ~Exact() { mpz_clear(value_); }

  operator mpz_ptr() { return value_; }
  int sign() const { return mpz_sgn(value_); }
  Words wrapped(int count) {
    Exact low;
    mpz_fdiv_r_2exp(low, value_, count * kWordBits);
    Words words(count);
    mpz_export(words.data(), nullptr, -1, sizeof(Word), 0, 0, low);
    return words;
  }

 private:
  mpz_t value_;
};

class Source {
 public:
  int upTo(int limit) { return static_cast<int>(random_() % (limit + 1)); }
  int count() { return 1 + upTo(upTo(7) == 0 ? kMaxBits / kWordBits - 1 : 4); }
  Word word() {
    Word bit = Word{1} << upTo(63);
    Word choices[] = {0, 0, ~Word{0}, ~Word{0}, Word{1} << 63, bit, bit - 1, ~bit, random_(), random_() >> upTo(63)};
    return choices[upTo(9)];
  }
  Words words(int count) {
    Words result(count);
    for (Word& each : result) each = upTo(3) == 0 ? random_() : word();
    return result;
  }

 private:
  std::mt19937_64 random_{2048};
};

constexpr int kRounds = 20000;

int signOf(int value) { return (value > 0) - (value < 0); }

TEST_CASE("sums, products and comparisons agree with GMP", "[support]") {
  Source source;
  for (int round = 0; round < kRounds; round++) {
    int count = source.count();
    Words a = source.words(count), b = source.words(count), c = source.words(source.count()), result(count + 1);
    Exact x(a), y(b), z(c), expected;
    bool carry = source.upTo(1) == 1;
    result[count] = add(result.data(), a.data(), b.data(), count, carry);
    mpz_add(expected, x, y);
    mpz_add_ui(expected, expected, carry);
    REQUIRE(result == expected.wrapped(count + 1));
    result[count] = -Word{subtract(result.data(), a.data(), b.data(), count, carry)};
    mpz_sub(expected, x, y);
    mpz_sub_ui(expected, expected, carry);
    REQUIRE(result == expected.wrapped(count + 1));

    result.resize(count);
    multiply(result.data(), a.data(), b.data(), count);
    mpz_mul(expected, x, y);
    REQUIRE(result == expected.wrapped(count));
    result.resize(count + c.size());
    multiplyFull(result.data(), a.data(), count, c.data(), c.size());
    mpz_mul(expected, x, z);
    REQUIRE(result == expected.wrapped(result.size()));

    REQUIRE(signOf(compareUnsigned(a.data(), b.data(), count)) == signOf(mpz_cmp(x, y)));
    REQUIRE(signOf(compareSigned(a.data(), b.data(), count)) == signOf(mpz_cmp(Exact(a, true), Exact(b, true))));
  }
}

TEST_CASE("unsigned division agrees with GMP", "[support]") {
  Source source;
  for (int round = 0; round < 10 * kRounds; round++) {
    Words a = source.words(source.count()), b = source.words(source.count());
    if (isZero(b.data(), b.size())) continue;
    // A dividend that starts like the divisor reaches the rare corrections.
    if (round % 4 == 0) a.insert(a.end(), b.begin() + source.upTo(b.size() - 1), b.end());
    Exact quotient, remainder;
    mpz_tdiv_qr(quotient, remainder, Exact(a), Exact(b));
    divide(a.data(), b.data(), a.data(), a.size(), b.data(), b.size());
    REQUIRE(a == quotient.wrapped(a.size()));
    REQUIRE(b == remainder.wrapped(b.size()));
  }
}

TEST_CASE("signed division agrees with GMP", "[support]") {
  Source source;
  for (int round = 0; round < kRounds; round++) {
    int count = source.count();
    Words a = source.words(count), b = source.words(count);
    if (isZero(b.data(), count)) continue;
    bool floors = round % 2 == 0;
    Exact quotient, remainder;
    (floors ? mpz_fdiv_qr : mpz_tdiv_qr)(quotient, remainder, Exact(a, true), Exact(b, true));
    (floors ? divideFlooring : divideTruncating)(a.data(), b.data(), a.data(), b.data(), count);
    REQUIRE(a == quotient.wrapped(count));
    REQUIRE(b == remainder.wrapped(count));
  }
}

TEST_CASE("shifts, rotations and counts agree with GMP", "[support]") {
  Source source;
  for (int round = 0; round < kRounds; round++) {
    int count = source.count();
    int amount = source.upTo(count * kWordBits + 70);
    Words a = source.words(count), left = a, right = a, arithmetic = a;
    Exact expected, wrapped;
    shiftLeft(left.data(), left.data(), count, amount);
    mpz_mul_2exp(expected, Exact(a), amount);
    REQUIRE(left == expected.wrapped(count));
    shiftRight(right.data(), right.data(), count, amount);
    mpz_fdiv_q_2exp(expected, Exact(a), amount);
    REQUIRE(right == expected.wrapped(count));
    shiftRightSigned(arithmetic.data(), arithmetic.data(), count, amount);
    mpz_fdiv_q_2exp(expected, Exact(a, true), amount);
    REQUIRE(arithmetic == expected.wrapped(count));

    int bits = count * kWordBits - source.upTo(63);
    zeroExtend(a.data(), bits, count);
    Exact x(a);
    REQUIRE(countOnes(a.data(), count) == static_cast<int>(mpz_popcount(x)));
    REQUIRE(countLeadingZeros(a.data(), bits) == bits - (x.sign() == 0 ? 0 : static_cast<int>(mpz_sizeinbase(x, 2))));
    REQUIRE(countTrailingZeros(a.data(), bits) == (x.sign() == 0 ? bits : static_cast<int>(mpz_scan1(x, 0))));
    amount = source.upTo(bits);
    rotateLeft(left.data(), a.data(), bits, amount);
    mpz_mul_2exp(expected, x, amount);
    mpz_fdiv_q_2exp(wrapped, expected, bits);
    mpz_fdiv_r_2exp(expected, expected, bits);
    mpz_ior(expected, expected, wrapped);
    REQUIRE(left == expected.wrapped(count));
    if (bits % 8 != 0) continue;
    byteSwap(left.data(), a.data(), bits);
    mpz_import(expected, bits / 8, 1, 1, 0, 0, a.data());
    REQUIRE(left == expected.wrapped(count));
  }
}

TEST_CASE("integers convert to the float that their decimal text reads as", "[support]") {
  Source source;
  for (int round = 0; round < kRounds; round++) {
    int count = source.count();
    bool is_signed = round % 2 == 0;
    Words a = source.words(count);
    char text[kMaxBits];
    mpz_get_str(text, 10, Exact(a, is_signed));
    REQUIRE(wordsToDouble(a.data(), count, is_signed) == std::strtod(text, nullptr));
    REQUIRE(wordsToFloat(a.data(), count, is_signed) == std::strtof(text, nullptr));
  }
}

TEST_CASE("floats convert to integers by truncating and clamping", "[support]") {
  Source source;
  for (int round = 0; round < kRounds; round++) {
    int bits = 1 + source.upTo(round % 4 == 0 ? 1000 : 130);
    bool is_signed = source.upTo(1) == 1;
    double value = std::ldexp(static_cast<int64_t>(source.word()), bits - source.upTo(70));
    if (std::isinf(value)) continue;
    Exact exact, lowest, highest;
    mpz_set_d(exact, value);
    mpz_setbit(highest, bits - is_signed);
    if (is_signed) mpz_neg(lowest, highest);
    mpz_sub_ui(highest, highest, 1);
    Exact& expected = mpz_cmp(exact, lowest) < 0 ? lowest : mpz_cmp(exact, highest) > 0 ? highest : exact;
    Words result(wordsFor(bits));
    REQUIRE(doubleToWords(result.data(), value, bits, is_signed) == (&expected == &exact));
    REQUIRE(result == expected.wrapped(result.size()));
  }
  Words result(kMaxBits / kWordBits, 1);
  REQUIRE_FALSE(doubleToWords(result.data(), NAN, kMaxBits, true));
  REQUIRE(result == Words(result.size(), 0));
  REQUIRE_FALSE(doubleToWords(result.data(), INFINITY, kMaxBits, false));
  REQUIRE(result == Words(result.size(), ~Word{0}));
}

TEST_CASE("every half float converts both ways, and midpoints round to even", "[support]") {
  for (int half = 0; half < 0x7c00; half++) {
    double value = half < 0x400 ? std::ldexp(half, -24) : std::ldexp(0x400 + half % 0x400, half / 0x400 - 25);
    REQUIRE(halfToFloat(half) == value);
    REQUIRE(doubleToHalf(-value) == (half | 0x8000));
    double middle = (value + (half == 0x7bff ? 65536 : halfToFloat(half + 1))) / 2;
    REQUIRE(doubleToHalf(middle) == half + half % 2);
    REQUIRE(doubleToHalf(std::nextafter(middle, 0)) == half);
    REQUIRE(doubleToHalf(std::nextafter(middle, INFINITY)) == half + 1);
  }
  REQUIRE(halfToFloat(0xfc00) == -INFINITY);
  REQUIRE(std::isnan(halfToFloat(doubleToHalf(NAN))));
}

}  // namespace
}  // namespace limb::support
