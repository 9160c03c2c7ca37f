// The names of formats, and which formats scripts may ask for.
#include "vm/numeric/machine/format.h"

#include <bit>
#include <cstdio>

namespace limb::vm::numeric {
namespace {

constexpr std::string_view kKindLetters = "uif";

// Takes a number from 1 to 9999 off the front of the text, or gives 0.
int takeNumber(std::string_view& text) {
  if (text.starts_with('0')) return 0;
  int number = 0;
  for (; number < 1000 && !text.empty() && text[0] >= '0' && text[0] <= '9'; text.remove_prefix(1)) {
    number = number * 10 + (text[0] - '0');
  }
  return number;
}

}  // namespace

FormatName nameOf(Format format) {
  FormatName name;
  const char letter = kKindLetters[static_cast<int>(format.kind)];
  if (format.isMask()) {
    std::snprintf(name.text, sizeof name.text, "mask%d", format.lanes);
  } else {
    std::snprintf(name.text, sizeof name.text, format.isVector() ? "%c%dx%d" : "%c%d", letter, format.bits,
                  format.lanes);
  }
  return name;
}

Format parseFormat(std::string_view name) {
  const size_t kind = name.empty() ? std::string_view::npos : kKindLetters.find(name[0]);
  if (kind == std::string_view::npos) return kNothing;
  name.remove_prefix(1);
  const Format scalar = Format{0, static_cast<NumberKind>(kind)}.withBits(takeNumber(name));
  if (name.empty()) return scalar;
  if (name[0] != 'x') return kNothing;
  name.remove_prefix(1);
  const int lanes = takeNumber(name);
  return name.empty() && lanes >= 1 && lanes <= kMaxLanes ? scalar.withLanes(lanes) : kNothing;
}

bool isIntegerType(Format format) {
  return !format.isVector() && format.kind < NumberKind::Float && format.bits >= 1 && format.bits <= kMaxIntegerBits;
}

bool isVectorType(Format format) {
  return format.isVector() && format.lanes <= kMaxLanes && isElementType(format.lane()) && format.bits <= 64 &&
         format.lane() != kFloat16;
}

bool isElementType(Format format) {
  if (format.isFloat()) return format == kFloat16 || format == kFloat32 || format == kFloat64;
  return isIntegerType(format) && format.bits >= 8 && std::has_single_bit(format.bits);
}

}  // namespace limb::vm::numeric
