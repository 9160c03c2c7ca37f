// Conversions round once by first cutting the value to a form with spare bits, the lowest of which records whether
// anything was lost. Rounding that form then gives what rounding the exact value would.
#include "support/floats.h"

#include <bit>
#include <cmath>

namespace limb::support {
namespace {

constexpr int kDoubleFractionBits = 52;
constexpr int kDoubleBias = 1023;
constexpr int kHalfFractionBits = 10;
constexpr int kHalfBias = 15;
constexpr uint16_t kHalfSign = 0x8000;
constexpr uint16_t kHalfInfinity = 0x7c00;
constexpr uint16_t kHalfNan = 0x7e00;

template <typename Float>
Float toFloating(const Word* a, int count, bool is_signed) {
  bool negative = is_signed && isNegative(a, count);
  Word magnitude[kMaxWords];
  if (negative) {
    negate(magnitude, a, count);
  } else {
    copy(magnitude, a, count);
  }
  int length = bitLength(magnitude, count);
  int dropped = length > kWordBits ? length - kWordBits : 0;
  bool inexact = countTrailingZeros(magnitude, count * kWordBits) < dropped;
  shiftRight(magnitude, magnitude, count, dropped);
  Float result = std::ldexp(static_cast<Float>(magnitude[0] | Word{inexact}), dropped);
  return negative ? -result : result;
}

void setLimit(Word* result, int bits, bool is_signed, bool lowest) {
  int count = wordsFor(bits);
  fill(result, lowest && !is_signed ? 0 : ~Word{0}, count);
  if (lowest) return shiftLeft(result, result, count, bits - 1);
  zeroExtend(result, bits - is_signed, count);
}

}  // namespace

double wordsToDouble(const Word* a, int count, bool is_signed) { return toFloating<double>(a, count, is_signed); }

float wordsToFloat(const Word* a, int count, bool is_signed) { return toFloating<float>(a, count, is_signed); }

bool doubleToWords(Word* result, double value, int bits, bool is_signed) {
  int count = wordsFor(bits);
  fill(result, 0, count);
  if (std::isnan(value)) return false;
  if (std::fabs(value) < 1) return true;

  Word pattern = std::bit_cast<Word>(std::fabs(value));
  int length = static_cast<int>(pattern >> kDoubleFractionBits) - kDoubleBias + 1;
  Word significand = (pattern & lowMask(kDoubleFractionBits)) | Word{1} << kDoubleFractionBits;
  int shift = length - 1 - kDoubleFractionBits;
  result[0] = shift < 0 ? significand >> -shift : significand;
  bool negative = value < 0;
  bool is_minimum = negative && length == bits && std::has_single_bit(result[0]);
  bool fits = is_signed ? length < bits || is_minimum : length <= bits && !negative;
  if (!fits || std::isinf(value)) {
    setLimit(result, bits, is_signed, negative);
    return false;
  }
  if (shift > 0) shiftLeft(result, result, count, shift);
  if (negative) negate(result, result, count);
  return true;
}

float halfToFloat(uint16_t half) {
  uint32_t magnitude = half & ~kHalfSign;
  uint32_t pattern = magnitude << (23 - kHalfFractionBits);
  float result = 0;
  if (magnitude >= kHalfInfinity) {
    result = std::bit_cast<float>(pattern | 0x7f800000);
  } else if (magnitude >> kHalfFractionBits == 0) {
    result = static_cast<float>(magnitude) * 0x1p-24F;
  } else {
    result = std::bit_cast<float>(pattern + ((127 - kHalfBias) << 23));
  }
  return (half & kHalfSign) != 0 ? -result : result;
}

uint16_t doubleToHalf(double value) {
  uint16_t sign = std::signbit(value) ? kHalfSign : 0;
  double magnitude = std::fabs(value);
  if (std::isnan(value)) return sign | kHalfNan;
  if (magnitude >= 0x1p16) return sign | kHalfInfinity;
  // Adding a power of two whose last place is the half's makes the CPU round, and leaves the significand in the low
  // bits.
  int exponent = static_cast<int>(std::bit_cast<Word>(magnitude) >> kDoubleFractionBits) - kDoubleBias;
  if (exponent < 1 - kHalfBias) exponent = 1 - kHalfBias;
  Word aligner = static_cast<Word>(exponent + kDoubleBias + kDoubleFractionBits - kHalfFractionBits)
                 << kDoubleFractionBits;
  Word significand = std::bit_cast<Word>(magnitude + std::bit_cast<double>(aligner)) - aligner;
  return sign | (((exponent + kHalfBias - 1) << kHalfFractionBits) + significand);
}

double fusedMultiplyAdd(double a, double b, double c) { return std::fma(a, b, c); }

float fusedMultiplyAddFloat(float a, float b, float c) { return std::fma(a, b, c); }

}  // namespace limb::support
