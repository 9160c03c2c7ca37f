// The utf8 library.
#include "lualib.h"
#include "vm/lib/output.h"
#include "vm/parse/utf8_encoding.h"

namespace limb::vm {
namespace {

constexpr const char* kInvalidCode = "invalid UTF-8 code";
constexpr char kCharacterPattern[] = "[\0-\x7f\xc2-\xfd][\x80-\xbf]*";

bool isContinuation(char byte) { return (byte & 0xc0) == 0x80; }

struct Decoded {
  uint32_t code_point;
  size_t length;  // 0 for an invalid sequence
};

// A string's final zero ends any sequence. Lax decoding also takes surrogates and what lies beyond Unicode.
Decoded decode(const char* bytes, bool is_lax) {
  const auto first = static_cast<uint8_t>(bytes[0]);
  if (first < 0x80) return {first, 1};
  const size_t length = __builtin_clz(~(uint32_t{first} << 24));
  if (length < 2 || length > kMaxUtf8Length) return {};
  uint32_t code_point = first & 0x7f >> length;
  for (size_t index = 1; index < length; ++index) {
    if (!isContinuation(bytes[index])) return {};
    code_point = code_point << 6 | (bytes[index] & 0x3f);
  }
  const bool is_unicode = code_point < 0xd800 || (code_point > 0xdfff && code_point <= 0x10ffff);
  return {code_point, utf8Length(code_point) == length && (is_unicode || is_lax) ? length : 0};
}

// Counts from 1, and gives 0 for a position before the start.
int64_t absolutePosition(int64_t position, const String* string) {
  return position >= 0 ? position : static_cast<int64_t>(endOffset(position, string->length));
}

int fastCharacters(lua_State* state, const Value* arguments, int count, Value* results) {
  Output output(state->global);
  for (const Value& code : std::span(arguments, count)) {
    if (!code.isInteger() || code.bits > kMaxExtendedCodePoint) return output.abandon();
    output.commit(writeUtf8(code.bits, output.room(kMaxUtf8Length)));
  }
  return giveObject(results, output.tryFinish());
}

int characters(lua_State* state) {
  for (int argument = 1; argument <= lua_gettop(state); ++argument) {
    const lua_Integer code = luaL_checkinteger(state, argument);
    luaL_argcheck(state, code >= 0 && code <= kMaxExtendedCodePoint, argument, "value out of range");
    state->base[argument - 1] = Value::ofInteger(code);
  }
  return runFast(state, fastCharacters);
}

// The characters that start from position `first` to `last`. Gives kDeclined at an invalid one.
int giveCodePoints(const String* string, int64_t first, int64_t last, bool is_lax, Value* results) {
  int count = 0;
  while (first <= last) {
    const Decoded decoded = decode(string->data() + first - 1, is_lax);
    if (decoded.length == 0) return kDeclined;
    results[count++] = Value::ofInteger(decoded.code_point);
    first += static_cast<int64_t>(decoded.length);
  }
  return count;
}

// One character, so that nothing is written before it can decline.
int fastCodePoint(lua_State*, const Value* arguments, int count, Value* results) {
  int64_t position = 1;
  if (count == 0 || count > 2 || !arguments[0].isString() || !asOptionalInteger(arguments, count, 1, &position) ||
      static_cast<uint64_t>(position) - 1 >= arguments[0].string->length) {
    return kDeclined;
  }
  return giveCodePoints(arguments[0].string, position, position, false, results);
}

int codePoints(lua_State* state) {
  const String* string = checkString(state, 1);
  const int64_t first = absolutePosition(luaL_optinteger(state, 2, 1), string);
  const int64_t last = absolutePosition(luaL_optinteger(state, 3, first), string);
  luaL_argcheck(state, first >= 1, 2, "out of bounds");
  luaL_argcheck(state, static_cast<size_t>(last) <= string->length, 3, "out of bounds");
  if (first > last) return 0;
  if (last - first >= INT32_MAX) return luaL_error(state, "string slice too long");
  luaL_checkstack(state, static_cast<int>(last - first) + 1, "string slice too long");
  const int count = giveCodePoints(string, first, last, lua_toboolean(state, 4) != 0, state->top);
  if (count == kDeclined) return luaL_error(state, kInvalidCode);
  state->top += count;
  return count;
}

int length(lua_State* state) {
  const String* string = checkString(state, 1);
  int64_t position = absolutePosition(luaL_optinteger(state, 2, 1), string);
  const int64_t last = absolutePosition(luaL_optinteger(state, 3, -1), string);
  const bool is_lax = lua_toboolean(state, 4) != 0;
  luaL_argcheck(state, static_cast<size_t>(position) - 1 <= string->length, 2, "initial position out of bounds");
  luaL_argcheck(state, static_cast<size_t>(last) <= string->length, 3, "final position out of bounds");
  lua_Integer count = 0;
  for (; position <= last; ++count) {
    const size_t size = decode(string->data() + position - 1, is_lax).length;
    if (size == 0) {
      luaL_pushfail(state);
      lua_pushinteger(state, position);
      return 2;
    }
    position += static_cast<int64_t>(size);
  }
  lua_pushinteger(state, count);
  return 1;
}

int offset(lua_State* state) {
  const String* string = checkString(state, 1);
  const char* bytes = string->data();
  lua_Integer steps = luaL_checkinteger(state, 2);
  size_t place = absolutePosition(luaL_optinteger(state, 3, steps >= 0 ? 1 : string->length + 1), string) - 1;
  luaL_argcheck(state, place <= string->length, 3, "position out of bounds");
  const auto back_to_start = [&] {
    while (place > 0 && isContinuation(bytes[place])) --place;
  };
  if (steps == 0) back_to_start();
  if (steps != 0 && isContinuation(bytes[place])) return luaL_error(state, "initial position is a continuation byte");
  for (; steps < 0 && place > 0; ++steps) {
    --place;
    back_to_start();
  }
  for (; steps > 1 && place < string->length; --steps) {
    for (++place; isContinuation(bytes[place]);) ++place;
  }
  if (steps != 0 && steps != 1) return luaL_pushfail(state), 1;
  lua_pushinteger(state, static_cast<lua_Integer>(place) + 1);
  if (!kIsLua55) return 1;
  if (isContinuation(bytes[place])) return luaL_error(state, "initial position is a continuation byte");
  for (const bool is_long = static_cast<uint8_t>(bytes[place]) >= 0x80; is_long && isContinuation(bytes[place + 1]);)
    ++place;
  lua_pushinteger(state, static_cast<lua_Integer>(place) + 1);
  return 2;
}

template <bool kIsLax>
int fastNextCode(lua_State*, const Value* arguments, int count, Value* results) {
  if (count < 2 || !arguments[0].isString() || !arguments[1].isInteger()) return kDeclined;
  const String* string = arguments[0].string;
  size_t place = arguments[1].bits;  // just after the previous character's first byte
  while (place < string->length && isContinuation(string->data()[place])) ++place;
  if (place >= string->length) return 0;
  const Decoded decoded = decode(string->data() + place, kIsLax);
  if (decoded.length == 0 || isContinuation(string->data()[place + decoded.length])) return kDeclined;
  results[0] = Value(Tag::Integer, place + 1);
  results[1] = Value::ofInteger(decoded.code_point);
  return 2;
}

template <bool kIsLax>
int nextCode(lua_State* state) {
  checkString(state, 1);
  lua_settop(state, 2);
  state->base[1] = Value::ofInteger(lua_tointeger(state, 2));
  const int count = fastNextCode<kIsLax>(state, state->base, 2, state->base);
  return count == kDeclined ? luaL_error(state, kInvalidCode) : count;
}

constexpr Builtin kStrictIterator{"utf8.codes.iterator", nextCode<false>, fastNextCode<false>};
constexpr Builtin kLaxIterator{"utf8.codes.lax_iterator", nextCode<true>, fastNextCode<true>};

int codes(lua_State* state) {
  luaL_argcheck(state, !isContinuation(checkString(state, 1)->data()[0]), 1, kInvalidCode);
  pushBuiltin(state, lua_toboolean(state, 2) != 0 ? &kLaxIterator : &kStrictIterator);
  lua_pushvalue(state, 1);
  lua_pushinteger(state, 0);
  return 3;
}

constexpr Builtin kFunctions[] = {
    {"utf8.char", characters, fastCharacters},
    {"utf8.codepoint", codePoints, fastCodePoint},
    {"utf8.codes", codes},
    {"utf8.len", length},
    {"utf8.offset", offset},
};

}  // namespace
}  // namespace limb::vm

int luaopen_utf8(lua_State* state) {
  using namespace limb::vm;
  pushLibrary(state, kFunctions);
  lua_pushlstring(state, kCharacterPattern, sizeof kCharacterPattern - 1);
  lua_setfield(state, -2, "charpattern");
  return 1;
}
