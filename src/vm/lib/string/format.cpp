// string.format. Integers, strings and the usual floats are written here; the rest goes to snprintf.
#include <langinfo.h>

#include <cctype>
#include <cmath>

#include "vm/lib/base.h"
#include "vm/lib/output.h"
#include "vm/lib/string/string_library.h"
#include "vm/numeric/numeric.h"
#include "vm/object/float_text.h"

namespace limb::vm {
namespace {

constexpr std::string_view kFlagBytes = "-+ #0";
enum Flag : uint8_t { kLeft = 1, kPlus = 2, kSpace = 4, kAlternate = 8, kZero = 16, kPrecision = 32 };

constexpr size_t kMaxModifiers = 20;
constexpr size_t kMaxItem = 512;  // holds "%99.99f" of the largest float

enum class Takes : uint8_t { Nothing, Integer, Float, Text, Pointer, Literal };

struct Conversion {
  Takes takes;
  uint8_t allowed;
};

constexpr Conversion conversionOf(char letter) {
  constexpr uint8_t kNumeric = kLeft | kZero | kPrecision;
  // clang-format off
  switch (letter) {
    case 'c': return {Takes::Integer, kLeft};
    case 'd': case 'i': return {Takes::Integer, kNumeric | kPlus | kSpace};
    case 'u': return {Takes::Integer, kNumeric};
    case 'o': case 'x': case 'X': return {Takes::Integer, kNumeric | kAlternate};
    case 'a': case 'A': case 'e': case 'E': case 'f': case 'g': case 'G':
      return {Takes::Float, kNumeric | kPlus | kSpace | kAlternate};
    case 's': return {Takes::Text, kLeft | kPrecision};
    case 'p': return {Takes::Pointer, kLeft};
    case 'q': return {Takes::Literal, 0};
    default: return {Takes::Nothing, 0};
  }
  // clang-format on
}

struct Conversions {
  Conversion by_letter[256];

  constexpr Conversions() {
    for (int letter = 0; letter < 256; ++letter) by_letter[letter] = conversionOf(static_cast<char>(letter));
  }
};
constexpr Conversions kConversions;

bool isDigit(char byte) { return byte >= '0' && byte <= '9'; }
bool isModifier(char byte) {
  return byte <= '9' && (byte >= '0' || byte == '.' || byte == '-' || byte == '+' || byte == ' ' || byte == '#');
}

struct Specification {
  std::string_view modifiers;  // all between the '%' and the letter
  char letter;
  Conversion conversion;
  uint8_t flags = 0;
  int width = 0;
  int precision = 0;
  bool is_valid = true;

  // From just after the '%'. The format's final zero ends it at the latest.
  explicit Specification(const char* start) {
    const char* end = start;
    while (isModifier(*end)) ++end;
    modifiers = {start, end};
    letter = *end;
    conversion = kConversions.by_letter[static_cast<uint8_t>(letter)];
    if (start != end) parseModifiers(start, end);
  }

  [[gnu::noinline]] void parseModifiers(const char* cursor, const char* end) {
    for (; cursor != end && *cursor != '.' && *cursor <= '0'; ++cursor) {
      for (size_t bit = 0; bit < kFlagBytes.size(); ++bit) flags |= (kFlagBytes[bit] == *cursor ? 1 : 0) << bit;
    }
    width = takeTwoDigits(cursor);
    if (*cursor == '.') {
      flags |= kPrecision;
      precision = takeTwoDigits(++cursor);
    }
    is_valid = cursor == end && (flags & ~conversion.allowed) == 0 && modifiers.size() <= kMaxModifiers;
  }

  static int takeTwoDigits(const char*& cursor) {
    int value = 0;
    for (int count = 0; count < 2 && isDigit(*cursor); ++count) value = value * 10 + (*cursor++ - '0');
    return value;
  }

  bool has(int flag) const { return (flags & flag) != 0; }
  const char* end() const { return modifiers.data() + modifiers.size() + 1; }

  // As C writes it, with a length modifier.
  struct Text {
    char bytes[kMaxModifiers + 5];
  };
  Text text(const char* length_modifier = "") const {
    Text result{};
    std::snprintf(result.bytes, sizeof result.bytes, "%%%.*s%s%c", static_cast<int>(modifiers.size()), modifiers.data(),
                  length_modifier, letter);
    return result;
  }
};

void addFill(Output& output, char byte, int count) {
  if (count <= 0) return;
  std::memset(output.room(count), byte, count);
  output.commit(count);
}

// `sign` is zero for none.
void addPadded(Output& output, const Specification& specification, char sign, std::string_view body) {
  const size_t length = body.size() + (sign != 0 ? 1 : 0);
  const int padding =
      length < static_cast<size_t>(specification.width) ? specification.width - static_cast<int>(length) : 0;
  if (!specification.has(kLeft | kZero)) addFill(output, ' ', padding);
  if (sign != 0) output.add(sign);
  if (specification.has(kZero) && !specification.has(kLeft)) addFill(output, '0', padding);
  output.add(body);
  if (specification.has(kLeft)) addFill(output, ' ', padding);
}

char signOf(const Specification& specification, bool is_negative) {
  return is_negative ? '-' : specification.has(kPlus) ? '+' : specification.has(kSpace) ? ' ' : '\0';
}

template <typename Argument>
void addPrinted(Output& output, const char* format, Argument argument) {
  output.commit(std::snprintf(output.room(kMaxItem), kMaxItem, format, argument));
}

// Writes backwards from `end`, and gives the start.
template <unsigned kBase>
char* writeDigits(uint64_t value, char* end, const char* digits = "0123456789abcdef") {
  do {
    *--end = digits[value % kBase];
  } while ((value /= kBase) != 0);
  return end;
}

void addInteger(Output& output, const Specification& specification, int64_t integer) {
  const char letter = specification.letter;
  if (letter == 'd' && specification.modifiers.empty()) {
    return output.commit(formatInteger(integer, output.room(kMaxNumberText)));
  }
  if (specification.has(kPrecision | kAlternate) || letter == 'o') {
    return addPrinted(output, specification.text("ll").bytes, static_cast<long long>(integer));
  }
  char text[kMaxNumberText];
  char* end = text + sizeof text;
  char* start = end - 1;
  const bool is_negative = integer < 0 && (letter == 'd' || letter == 'i');
  const auto bits = static_cast<uint64_t>(integer);
  if (letter == 'c') {
    *start = static_cast<char>(integer);
  } else if (letter == 'x' || letter == 'X') {
    start = letter == 'x' ? writeDigits<16>(bits, end) : writeDigits<16>(bits, end, "0123456789ABCDEF");
  } else {
    start = writeDigits<10>(is_negative ? 0 - bits : bits, end);
  }
  addPadded(output, specification, signOf(specification, is_negative), {start, end});
}

void addFloat(Output& output, const Specification& specification, double number) {
  const char letter = specification.letter;
  if ((letter != 'f' && letter != 'g' && letter != 'e') || specification.has(kAlternate) || !std::isfinite(number) ||
      *nl_langinfo(RADIXCHAR) != '.') {
    return addPrinted(output, specification.text().bytes, number);
  }
  char text[kMaxItem];
  const int precision = specification.has(kPrecision) ? specification.precision : 6;
  char* end = writeFloat(std::fabs(number), static_cast<FloatStyle>(letter), precision, text, text + sizeof text);
  addPadded(output, specification, signOf(specification, std::signbit(number)), {text, end});
}

bool suitsText(const Specification& specification, std::string_view text) {
  return specification.modifiers.empty() || text.find('\0') == std::string_view::npos;
}

void addText(Output& output, const Specification& specification, std::string_view text) {
  if (specification.modifiers.empty()) return output.add(text);
  addPadded(output, specification, 0, specification.has(kPrecision) ? text.substr(0, specification.precision) : text);
}

void addEscaped(Output& output, uint8_t byte, bool precedes_digit) {
  output.add('\\');
  if (byte == '"' || byte == '\\' || byte == '\n') return output.add(static_cast<char>(byte));
  char digits[] = "000";
  char* end = digits + 3;
  const char* start = writeDigits<10>(byte, end);
  output.add({precedes_digit ? digits : start, end});
}

void addQuoted(Output& output, const String* string) {
  const uint16_t* classes = *__ctype_b_loc();
  const auto is_plain = [=](uint8_t byte) { return byte != '"' && byte != '\\' && (classes[byte] & _IScntrl) == 0; };
  const char* end = string->data() + string->length;
  output.add('"');
  for (const char* cursor = string->data();; ++cursor) {
    const char* start = cursor;
    while (cursor != end && is_plain(*cursor)) ++cursor;
    output.add({start, cursor});
    if (cursor == end) break;
    addEscaped(output, *cursor, isDigit(cursor[1]));
  }
  output.add('"');
}

// A numeral that reads back as the same float, whatever the locale.
void addFloatLiteral(Output& output, double number) {
  if (std::isnan(number)) return output.add("(0/0)");
  if (std::isinf(number)) return output.add(number > 0 ? "1e9999" : "-1e9999");
  char text[kMaxNumberText];
  const std::string_view numeral(text, std::snprintf(text, sizeof text, "%a", number));
  if (const size_t point = numeral.find(*nl_langinfo(RADIXCHAR)); point != std::string_view::npos) text[point] = '.';
  output.add(numeral);
}

// Adds what precedes the next conversion, and gives the place after its '%', or null at the end.
const char* addPlainPart(Output& output, const char* cursor, const char* end) {
  for (;;) {
    const char* start = cursor;
    while (cursor != end && *cursor != '%') ++cursor;
    output.add({start, cursor});
    if (cursor == end) return nullptr;
    if (cursor[1] != '%') return cursor + 1;
    output.add('%');
    cursor += 2;
  }
}

void addPointer(Output& output, const Specification& specification, const void* pointer) {
  if (pointer == nullptr) return addText(output, specification, "(null)");
  char text[kMaxNumberText];
  char* end = text + sizeof text;
  char* start = writeDigits<16>(reinterpret_cast<uintptr_t>(pointer), end);
  *--start = 'x';
  *--start = '0';
  addPadded(output, specification, 0, {start, end});
}

// False when the full form has to take the item.
bool tryAddItem(Global* global, Output& output, const Specification& specification, const Value& argument,
                bool are_strings_plain) {
  int64_t integer = 0;
  switch (specification.is_valid ? specification.conversion.takes : Takes::Nothing) {
    case Takes::Integer:
      if (!asInteger(argument, &integer)) return false;
      addInteger(output, specification, integer);
      return true;
    case Takes::Float:
      if (argument.isNumber()) addFloat(output, specification, floatOf(argument));
      return argument.isNumber();
    case Takes::Text: {
      const bool is_text = argument.isString() && are_strings_plain;
      const String* text = is_text ? argument.string : tryPlainToString(global, argument);
      if (text == nullptr || !suitsText(specification, text->view())) return false;
      addText(output, specification, text->view());
      return true;
    }
    case Takes::Literal:
      if (!argument.isString() || !specification.modifiers.empty()) return false;
      addQuoted(output, argument.string);
      return true;
    default: return false;
  }
}

int fastFormat(lua_State* state, const Value* arguments, int count, Value* results) {
  if (count == 0 || !arguments[0].isString()) return kDeclined;
  const char* cursor = arguments[0].string->data();
  const char* end = cursor + arguments[0].string->length;
  const bool are_strings_plain =
      !hasField(state->global, state->global->type_metatables[LUA_TSTRING], LibraryName::ToString);
  Output output(state->global);
  for (int index = 1; (cursor = addPlainPart(output, cursor, end)) != nullptr; ++index) {
    const Specification specification(cursor);
    if (index == count || !tryAddItem(state->global, output, specification, arguments[index], are_strings_plain))
      return output.abandon();
    cursor = specification.end();
  }
  return giveObject(results, output.tryFinish());
}

// The argument's slot keeps the result, since the output's slot must stay at the top.
std::string_view convertToText(lua_State* state, int argument) {
  luaL_tolstring(state, argument, nullptr);
  lua_replace(state, argument);
  return state->base[argument - 1].string->view();
}

void addLiteral(lua_State* state, Output& output, int argument) {
  const Value value = state->base[argument - 1];
  if (value.isString()) return addQuoted(output, value.string);
  if (value.isFloat()) return addFloatLiteral(output, value.number);
  // The decimal form of the smallest integer would read back as a float.
  if (value.isInteger()) {
    return value.integer == INT64_MIN ? output.add("0x8000000000000000") : output.addStringOrNumber(value);
  }
  luaL_argcheck(state, value.tag <= Tag::True, argument, "value has no literal form");
  output.add(convertToText(state, argument));
}

void addItem(lua_State* state, Output& output, const Specification& specification, int argument) {
  const Value& value = state->base[argument - 1];
  if (value.tag == Tag::WideInteger &&
      std::string_view("diuoxXs").find(specification.letter) != std::string_view::npos) {
    return addFormattedInteger(output.buffer(), value.box, specification.modifiers, specification.letter);
  }
  const Takes takes = specification.conversion.takes;
  if (value.isCdata() && (takes == Takes::Integer || takes == Takes::Float)) {
    // A uint64_t keeps its bits, which the unsigned conversions then show.
    takes == Takes::Integer ? pushBitsOfCdata(state, argument) : pushNumberOfCdata(state, argument);
    lua_isnil(state, -1) ? lua_pop(state, 1) : lua_replace(state, argument);
  }
  if (specification.modifiers.size() > kMaxModifiers) luaL_error(state, "invalid format (too long)");
  const auto validated = [&]() -> const Specification& {
    if (!specification.is_valid)
      luaL_error(state, "invalid conversion specification: '%s'", specification.text().bytes);
    return specification;
  };
  // Lua 5.4 reports a bad argument before bad modifiers, except for these.
  if (specification.letter == 'c' || (specification.letter | 0x20) == 'a') validated();
  switch (takes) {
    case Takes::Integer: {
      const lua_Integer integer = luaL_checkinteger(state, argument);
      return addInteger(output, validated(), integer);
    }
    case Takes::Float: {
      const lua_Number number = luaL_checknumber(state, argument);
      return addFloat(output, validated(), number);
    }
    case Takes::Text: {
      const std::string_view text = convertToText(state, argument);
      luaL_argcheck(state, suitsText(specification, text), argument, "string contains zeros");
      return addText(output, validated(), text);
    }
    case Takes::Pointer: return addPointer(output, validated(), lua_topointer(state, argument));
    case Takes::Literal:
      if (!specification.modifiers.empty()) luaL_error(state, "specifier '%%q' cannot have modifiers");
      return addLiteral(state, output, argument);
    case Takes::Nothing: luaL_error(state, "invalid conversion '%s' to 'format'", specification.text().bytes);
  }
}

int format(lua_State* state) {
  const int count = lua_gettop(state);
  const String* pattern = checkString(state, 1);
  const char* cursor = pattern->data();
  const char* end = cursor + pattern->length;
  Output output(state);
  for (int argument = 2; (cursor = addPlainPart(output, cursor, end)) != nullptr; ++argument) {
    luaL_argcheck(state, argument <= count, argument, "no value");
    const Specification specification(cursor);
    addItem(state, output, specification, argument);
    cursor = specification.end();
  }
  output.push();
  return 1;
}

}  // namespace

const Builtin kStringFormat{"string.format", format, fastFormat, FastEffects::ReadsTables};

}  // namespace limb::vm
