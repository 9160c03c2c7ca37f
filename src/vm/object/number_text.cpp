// Numerals: reading them, and writing numbers as `tostring` does. Both follow the locale's decimal point, as Lua does.
#include <langinfo.h>

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "vm/object/float_text.h"
#include "vm/object/language.h"
#include "vm/object/number.h"

namespace limb::vm {
namespace {

constexpr int kFloatDigits = kLanguage.prints_floats_exactly ? 15 : 14;
constexpr int kExactDigits = 17;
constexpr size_t kMaxLocalizedNumeral = 200;

char decimalPoint() { return nl_langinfo(RADIXCHAR)[0]; }
bool isSpace(char character) { return character == ' ' || (character >= '\t' && character <= '\r'); }

// 16 or more for anything but a hexadecimal digit.
unsigned digitValue(char character) {
  if (character >= '0' && character <= '9') return character - '0';
  const unsigned letter = (character | 0x20) - 'a';
  return letter < 6 ? letter + 10 : 16;
}

std::string_view trim(std::string_view text) {
  while (!text.empty() && isSpace(text.front())) text.remove_prefix(1);
  while (!text.empty() && isSpace(text.back())) text.remove_suffix(1);
  return text;
}

// Hexadecimal integers wrap around; decimal ones that do not fit are left to be read as floats.
bool parseInteger(std::string_view text, int64_t* result) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  const bool is_hexadecimal = text.size() > 2 && text[0] == '0' && (text[1] | 0x20) == 'x';
  if (is_hexadecimal) text.remove_prefix(2);
  const unsigned base = is_hexadecimal ? 16 : 10;
  const uint64_t limit = uint64_t{INT64_MAX} + is_negative;
  uint64_t magnitude = 0;
  for (const char character : text) {
    const unsigned digit = digitValue(character);
    if (digit >= base || (!is_hexadecimal && magnitude > (limit - digit) / 10)) return false;
    magnitude = magnitude * base + digit;
  }
  *result = static_cast<int64_t>(is_negative ? 0 - magnitude : magnitude);
  return !text.empty();
}

// The usual numeral: a sign and at most 16 digits, or 15 and a point. Both operands of the division are exact, so it
// rounds as strtod does.
bool parseShortDecimal(std::string_view text, Value* result) {
  static constexpr double kPowers[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                       1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
  const bool is_negative = text.starts_with('-');
  text.remove_prefix(is_negative ? 1 : 0);
  if (text.empty() || text.size() > std::size(kPowers) || text == ".") return false;
  int64_t digits = 0;
  const char* point = nullptr;
  for (const char& character : text) {
    if (character >= '0' && character <= '9') {
      digits = digits * 10 + (character - '0');
    } else if (character == '.' && point == nullptr) {
      point = &character;
    } else {
      return false;
    }
  }
  if (point == nullptr) {
    *result = Value::ofInteger(is_negative ? -digits : digits);
  } else {
    const double number = static_cast<double>(digits) / kPowers[&text.back() - point];
    *result = Value::ofFloat(is_negative ? -number : number);
  }
  return true;
}

bool parseInLocale(std::string_view text, double* result) {
  char* end = nullptr;
  *result = std::strtod(text.data(), &end);
  return end == text.data() + text.size();
}

bool parseFloat(std::string_view text, double* result) {
  if (text.empty() || std::ranges::any_of(text, [](char byte) { return (byte | 0x20) == 'n'; }))
    return false;  // inf, nan
  const std::from_chars_result plain = std::from_chars(text.data(), text.data() + text.size(), *result);
  if ((plain.ec == std::errc() && plain.ptr == text.data() + text.size()) || parseInLocale(text, result)) return true;
  // A dot is accepted in any locale.
  const size_t dot = text.find('.');
  if (dot == std::string_view::npos || text.size() > kMaxLocalizedNumeral) return false;
  char localized[kMaxLocalizedNumeral + 1];
  localized[text.copy(localized, text.size())] = '\0';
  localized[dot] = decimalPoint();
  return parseInLocale({localized, text.size()}, result);
}

}  // namespace

bool parseNumber(std::string_view text, Value* result) {
  if (parseShortDecimal(text, result)) return true;
  text = trim(text);
  int64_t integer = 0;
  double number = 0;
  if (parseInteger(text, &integer)) {
    *result = Value::ofInteger(integer);
    return true;
  }
  if (!parseFloat(text, &number)) return false;
  *result = Value::ofFloat(number);
  return true;
}

size_t formatInteger(int64_t integer, char* buffer) {
  return std::to_chars(buffer, buffer + kMaxNumberText, integer).ptr - buffer;
}

size_t formatAddress(const void* address, char* buffer) {
  if (address == nullptr) return std::string_view("(nil)").copy(buffer, kMaxNumberText);
  std::string_view("0x").copy(buffer, 2);
  return std::to_chars(buffer + 2, buffer + kMaxNumberText, reinterpret_cast<uintptr_t>(address), 16).ptr - buffer;
}

size_t formatFloat(double number, char* buffer) {
  char* end = writeFloat(number, FloatStyle::General, kFloatDigits, buffer, buffer + kMaxNumberText);
  if (double read = number;
      kLanguage.prints_floats_exactly && (std::from_chars(buffer, end, read).ec != std::errc() || read != number))
    end = writeFloat(number, FloatStyle::General, kExactDigits, buffer, buffer + kMaxNumberText);
  char* mark = buffer + (buffer[0] == '-');
  while (mark < end && digitValue(*mark) < 10) ++mark;
  if (mark == end) {  // it would read back as an integer
    *end++ = '.';
    *end++ = '0';
  }
  if (*mark == '.') *mark = decimalPoint();
  return end - buffer;
}

}  // namespace limb::vm
