// A float of moderate size is scaled exactly, since its 53 bits times a power of ten fit in 128, and written as an
// integer. That is several times quicker than the general method, which takes the rest.
#include "vm/object/float_text.h"

#include <charconv>
#include <cmath>
#include <cstdint>

namespace limb::vm {
namespace {

constexpr int kMaxDecimals = 18;
constexpr uint64_t kNotScaled = UINT64_MAX;

struct PowersOfTen {
  uint64_t values[kMaxDecimals + 2] = {1};

  constexpr PowersOfTen() {
    for (int index = 1; index < kMaxDecimals + 2; ++index) values[index] = values[index - 1] * 10;
  }
};
constexpr PowersOfTen kPowers;

// magnitude * 10^decimals, rounded with ties to even.
uint64_t scale(double magnitude, int decimals) {
  constexpr uint64_t kHiddenBit = uint64_t{1} << 52;
  const auto bits = __builtin_bit_cast(uint64_t, magnitude);
  const int shift = 1075 - static_cast<int>(bits >> 52);
  if (bits == 0 && decimals <= kMaxDecimals) return 0;
  if (decimals > kMaxDecimals || shift < 1 || shift > 120) return kNotScaled;
  const __uint128_t exact = static_cast<__uint128_t>((bits & (kHiddenBit - 1)) | kHiddenBit) * kPowers.values[decimals];
  const __uint128_t below_half = (__uint128_t{1} << (shift - 1)) - 1;
  const __uint128_t rounded = (exact + below_half + (exact >> shift & 1)) >> shift;
  return rounded < kPowers.values[kMaxDecimals] ? static_cast<uint64_t>(rounded) : kNotScaled;
}

char* writeScaled(uint64_t scaled, int decimals, char* buffer) {
  int digit_count = decimals + 1;
  while (scaled >= kPowers.values[digit_count]) ++digit_count;
  char* end = buffer + digit_count + (decimals > 0 ? 1 : 0);
  char* cursor = end;
  for (int index = 0; index < digit_count; ++index, scaled /= 10) {
    if (index == decimals && index > 0) *--cursor = '.';
    *--cursor = static_cast<char>('0' + scaled % 10);
  }
  return end;
}

template <int kCount>
void dropZeros(uint64_t* scaled, int* decimals) {
  for (; *decimals >= kCount && *scaled % kPowers.values[kCount] == 0; *decimals -= kCount) {
    *scaled /= kPowers.values[kCount];
  }
}

// Null unless %g writes the number without an exponent.
char* tryWriteGeneral(double magnitude, int digits, char* buffer) {
  if (std::isnan(magnitude) || magnitude < 1e-4 || magnitude >= 1e15 || digits < 1 || digits > kMaxDecimals)
    return nullptr;
  // Each of these fractions is the first float above the true one, so the comparisons are exact.
  int whole_digits = magnitude >= 0.1 ? 0 : magnitude >= 0.01 ? -1 : magnitude >= 0.001 ? -2 : -3;
  const auto whole = static_cast<uint64_t>(magnitude);
  while (whole != 0 && whole >= kPowers.values[whole_digits]) ++whole_digits;
  int decimals = digits - whole_digits;
  uint64_t scaled = decimals >= 0 ? scale(magnitude, decimals) : kNotScaled;
  if (scaled >= kPowers.values[digits]) return nullptr;
  dropZeros<4>(&scaled, &decimals);
  dropZeros<1>(&scaled, &decimals);
  return writeScaled(scaled, decimals, buffer);
}

}  // namespace

char* writeFloat(double number, FloatStyle style, int precision, char* buffer, char* limit) {
  if (std::signbit(number)) *buffer++ = '-';
  const double magnitude = std::fabs(number);
  std::chars_format format = std::chars_format::scientific;
  if (style == FloatStyle::General) {
    if (char* end = tryWriteGeneral(magnitude, precision, buffer)) return end;
    format = std::chars_format::general;
  } else if (style == FloatStyle::Fixed) {
    if (const uint64_t scaled = scale(magnitude, precision); scaled != kNotScaled)
      return writeScaled(scaled, precision, buffer);
    format = std::chars_format::fixed;
  }
  return std::to_chars(buffer, limit, magnitude, format, precision).ptr;
}

}  // namespace limb::vm
