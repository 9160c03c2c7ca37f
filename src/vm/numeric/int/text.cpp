// Integers and vectors as text: parsing, tostring, `..` and string.format.
#include "vm/numeric/int/text.h"

#include <cstring>
#include <lua.hpp>

#include "vm/numeric/machine/evaluate.h"
#include "vm/numeric/numeric.h"
#include "vm/numeric/operations.h"
#include "vm/object/userdata.h"

namespace limb::vm::numeric {
namespace {

constexpr std::string_view kLowerDigits = "0123456789abcdefghijklmnopqrstuvwxyz";
constexpr std::string_view kUpperDigits = "0123456789ABCDEF";
constexpr std::string_view kSpaces = " \t\n\v\f\r";

Word takeBase(std::string_view& text) {
  const char letter = text.size() >= 2 && text[0] == '0' ? static_cast<char>(text[1] | 0x20) : '\0';
  if (letter != 'x' && letter != 'b') return 10;
  text.remove_prefix(2);
  return letter == 'x' ? 16 : 2;
}

bool isRepresentable(const Word* magnitude, int count, bool is_negative, Format format) {
  const int length = support::bitLength(magnitude, count);
  if (!is_negative || length == 0) return length <= format.magnitudeBits();
  return format.isSigned() &&
         (length < format.bits || (length == format.bits && support::countOnes(magnitude, count) == 1));
}

// The digits of an integer's magnitude, at the end of a buffer.
class Digits {
 public:
  Digits(Format format, const Word* words, Word base, std::string_view alphabet = kLowerDigits)
      : is_negative_(format.isSigned() && support::testBit(words, format.bits - 1)) {
    Word rest[support::wordsFor(kMaxIntegerBits)];
    int count = format.wordCount();
    (is_negative_ ? support::negate : support::copy)(rest, words, count);
    support::zeroExtend(rest, format.bits, count);
    // One long division gives as many digits as fit in a word.
    Word divisor = base;
    int chunk_digits = 1;
    for (; divisor <= UINT64_MAX / base; divisor *= base) ++chunk_digits;
    do {
      Word chunk = support::divideByWord(rest, rest, count, divisor);
      count = support::significantWords(rest, count);
      for (int digit = 0; digit < chunk_digits && (count > 0 || chunk != 0 || digit == 0); ++digit, chunk /= base) {
        text_[--start_] = alphabet[chunk % base];
      }
    } while (count > 0);
  }

  bool isNegative() const { return is_negative_; }
  std::string_view magnitude() const { return {text_ + start_, sizeof text_ - start_}; }
  std::string_view withSign() {
    if (!is_negative_) return magnitude();
    text_[start_ - 1] = '-';
    return {text_ + start_ - 1, sizeof text_ - start_ + 1};
  }

 private:
  bool is_negative_;
  char text_[kMaxIntegerBits + 1];
  size_t start_ = sizeof text_;
};

void add(luaL_Buffer* buffer, std::string_view text) { luaL_addlstring(buffer, text.data(), text.size()); }

void addLane(luaL_Buffer* buffer, const Term& vector, int index) {
  const Word lane = laneOf(vector, index);
  if (vector.format.isMask()) return add(buffer, lane != 0 ? "true" : "false");
  if (!vector.format.isFloat()) return add(buffer, Digits(vector.format.lane(), &lane, 10).withSign());
  lua_pushnumber(buffer->L, decodeFloat(vector.format, lane));
  luaL_addvalue(buffer);
}

void pushText(lua_State* state, const Term& value, Word base) {
  luaL_Buffer buffer;
  luaL_buffinit(state, &buffer);
  if (value.format.isVector()) {
    add(&buffer, nameOf(value.format).text);
    for (int lane = 0; lane < value.format.lanes; ++lane) {
      add(&buffer, lane == 0 ? "(" : ", ");
      addLane(&buffer, value, lane);
    }
    add(&buffer, ")");
  } else {
    add(&buffer, Digits(value.format, value.words, base).withSign());
  }
  luaL_pushresult(&buffer);
}

void toString(Call& call) {
  lua_State* state = call.interpreter();
  const Term value = self(call);
  const int64_t base = call.hasArgument(1) ? call.fix(indexAt(call, 1)) : 10;
  if (base < 2 || base > 36) call.fail("base out of range (2 to 36)");
  pushText(state, value, base);
  call.gavePushed();
}

void concatenate(Call& call) {
  lua_State* state = call.interpreter();
  const Argument arguments[] = {call.argument(0), call.argument(1)};
  for (int index = 0; index < 2; ++index) {
    const Value& value = arguments[index].value;
    if (value.isBox()) {
      pushText(state, call.payload(arguments[index]), 10);
    } else if (value.isString() || value.isNumber()) {
      lua_pushvalue(state, index + 1);
    } else {
      call.failType(arguments[index], "attempt to concatenate: string or number");
    }
  }
  lua_concat(state, 2);
  call.gavePushed();
}

constexpr Operation kOperations[] = {
    {"limb.__tostring", kNumeric | kMasks, toString},
    {"limb.__concat", kNumeric | kMasks, concatenate},
    {"int.tostring", kIntegers, toString},
};

// What C's printf takes between '%' and the conversion.
struct Modifiers {
  std::string_view flags;
  int width = 0;
  int precision = -1;

  bool has(char flag) const { return flags.find(flag) != std::string_view::npos; }

  bool parse(std::string_view text, std::string_view allowed_flags) {
    flags = text.substr(0, text.find_first_not_of(allowed_flags));
    text.remove_prefix(flags.size());
    if (text.starts_with('0')) return false;
    width = takeDigits(text);
    if (text.starts_with('.')) {
      text.remove_prefix(1);
      precision = takeDigits(text);
    }
    return text.empty();
  }

  static int takeDigits(std::string_view& text) {
    int number = 0;
    for (int count = 0; count < 4 && !text.empty() && text[0] >= '0' && text[0] <= '9';
         ++count, text.remove_prefix(1)) {
      number = number * 10 + (text[0] - '0');
    }
    return number;
  }
};

void addPadded(luaL_Buffer* buffer, const Modifiers& modifiers, std::string_view prefix, int zeros,
               std::string_view body) {
  const auto repeat = [&](char character, int count) {
    for (; count > 0; --count) luaL_addchar(buffer, character);
  };
  if (zeros < 0) zeros = 0;
  const int spaces = modifiers.width - zeros - static_cast<int>(prefix.size() + body.size());
  if (!modifiers.has('-')) repeat(' ', spaces);
  add(buffer, prefix);
  repeat('0', zeros);
  add(buffer, body);
  if (modifiers.has('-')) repeat(' ', spaces);
}

struct Conversion {
  char letter;
  std::string_view flags;
  Word base;
  bool shows_sign;  // else it shows two's complement
  std::string_view alternate_prefix;
};

constexpr Conversion kConversions[] = {
    {'d', "-+ 0", 10, true, ""}, {'i', "-+ 0", 10, true, ""},   {'u', "-0", 10, false, ""},
    {'o', "-#0", 8, false, "0"}, {'x', "-#0", 16, false, "0x"}, {'X', "-#0", 16, false, "0X"},
    {'s', "-", 10, true, ""},
};

void addConverted(luaL_Buffer* buffer, const Box* box, const Modifiers& modifiers, const Conversion& conversion) {
  const Format format = Format::ofCode(box->type_code);
  Digits digits(conversion.shows_sign ? format : format.asUnsigned(), box->words(), conversion.base,
                conversion.letter == 'X' ? kUpperDigits : kLowerDigits);
  if (conversion.letter == 's')
    return addPadded(buffer, modifiers, "", 0, digits.withSign().substr(0, modifiers.precision));
  const bool is_zero = digits.magnitude() == "0";
  const std::string_view body = is_zero && modifiers.precision == 0 ? "" : digits.magnitude();
  std::string_view prefix = digits.isNegative() ? "-" : modifiers.has('+') ? "+" : modifiers.has(' ') ? " " : "";
  if (modifiers.has('#') && !is_zero) prefix = conversion.alternate_prefix;
  const bool pads_with_zeros = modifiers.has('0') && !modifiers.has('-') && modifiers.precision < 0;
  const int digit_count = pads_with_zeros ? modifiers.width - static_cast<int>(prefix.size()) : modifiers.precision;
  addPadded(buffer, modifiers, prefix, digit_count - static_cast<int>(body.size()), body);
}

}  // namespace

constinit const Operations kTextOperations = kOperations;

const char* parseInteger(std::string_view text, Format format, Word* words) {
  constexpr const char* kMalformed = "is not a valid";
  constexpr const char* kOutOfRange = "is out of range for";
  const size_t start = text.find_first_not_of(kSpaces);
  if (start == std::string_view::npos) return kMalformed;
  text = text.substr(start, text.find_last_not_of(kSpaces) + 1 - start);
  const bool is_negative = text[0] == '-';
  if (is_negative || text[0] == '+') text.remove_prefix(1);
  const Word base = takeBase(text);
  if (text.empty() || text.front() == '_' || text.back() == '_') return kMalformed;

  const int count = format.wordCount();
  support::fill(words, 0, count);
  for (const char character : text) {
    if (character == '_') continue;
    const size_t digit =
        kLowerDigits.find(character >= 'A' && character <= 'Z' ? static_cast<char>(character | 0x20) : character);
    if (digit >= base) return kMalformed;
    if (support::multiplyByWord(words, words, count, base, digit) != 0) return kOutOfRange;
  }
  if (!isRepresentable(words, count, is_negative, format)) return kOutOfRange;
  if (is_negative) support::negate(words, words, count);
  return nullptr;
}

}  // namespace limb::vm::numeric

void limb::vm::addFormattedInteger(luaL_Buffer* buffer, const Box* box, std::string_view modifiers, char conversion) {
  for (const numeric::Conversion& candidate : numeric::kConversions) {
    numeric::Modifiers parsed;
    if (candidate.letter == conversion && parsed.parse(modifiers, candidate.flags)) {
      return numeric::addConverted(buffer, box, parsed, candidate);
    }
  }
  const char* text = lua_pushlstring(buffer->L, modifiers.data(), modifiers.size());
  luaL_error(buffer->L, "invalid conversion specification: '%%%s%c'", text, conversion);
}
