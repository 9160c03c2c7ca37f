// The string library's simple functions, and the metatable of strings.
#include <cctype>

#include "lualib.h"
#include "vm/bytecode/chunk_format.h"
#include "vm/lib/output.h"
#include "vm/lib/string/string_library.h"
#include "vm/table/metamethod.h"

namespace limb::vm {
namespace {

bool hasString(const Value* arguments, int count) { return count > 0 && arguments[0].isString(); }

std::string_view slice(const String* string, int64_t first, int64_t last) {
  const size_t start = startOffset(first, string->length);
  const size_t end = endOffset(last, string->length);
  return start < end ? std::string_view(string->data() + start, end - start) : "";
}

int fastLength(lua_State*, const Value* arguments, int count, Value* results) {
  return hasString(arguments, count) ? giveInteger(results, static_cast<int64_t>(arguments[0].string->length))
                                     : kDeclined;
}

int fastSub(lua_State* state, const Value* arguments, int count, Value* results) {
  int64_t first = 0;
  int64_t last = -1;
  if (count < 2 || !arguments[0].isString() || !asInteger(arguments[1], &first) ||
      !asOptionalInteger(arguments, count, 2, &last)) {
    return kDeclined;
  }
  const std::string_view part = slice(arguments[0].string, first, last);
  if (part.size() == arguments[0].string->length) return give(results, arguments[0]);
  return giveObject(results, tryMakeString(state->global, part.data(), part.size()));
}

int giveBytes(Value* results, std::string_view bytes) {
  for (const char byte : bytes) *results++ = Value::ofInteger(static_cast<uint8_t>(byte));
  return static_cast<int>(bytes.size());
}

int fastByte(lua_State*, const Value* arguments, int count, Value* results) {
  int64_t first = 1;
  if (!hasString(arguments, count) || !asOptionalInteger(arguments, count, 1, &first)) return kDeclined;
  int64_t last = first;
  if (!asOptionalInteger(arguments, count, 2, &last)) return kDeclined;
  const std::string_view bytes = slice(arguments[0].string, first, last);
  return bytes.size() <= kMaxFastResults ? giveBytes(results, bytes) : kDeclined;
}

int byte(lua_State* state) {
  const String* string = checkString(state, 1);
  const lua_Integer first = luaL_optinteger(state, 2, 1);
  const std::string_view bytes = slice(string, first, luaL_optinteger(state, 3, first));
  if (bytes.size() > INT32_MAX) return luaL_error(state, "string slice too long");
  luaL_checkstack(state, static_cast<int>(bytes.size()), "string slice too long");
  state->top += giveBytes(state->top, bytes);
  return static_cast<int>(bytes.size());
}

int fastCharacters(lua_State* state, const Value* arguments, int count, Value* results) {
  for (int index = 0; index < count; ++index) {
    if (!arguments[index].isInteger() || arguments[index].bits > UINT8_MAX) return kDeclined;
  }
  return giveObject(results, tryFillString(state->global, count, [&](char* bytes) {
                      for (int index = 0; index < count; ++index)
                        bytes[index] = static_cast<char>(arguments[index].bits);
                    }));
}

int characters(lua_State* state) {
  for (int argument = 1; argument <= lua_gettop(state); ++argument) {
    const lua_Integer code = luaL_checkinteger(state, argument);
    luaL_argcheck(state, code >= 0 && code <= UINT8_MAX, argument, "value out of range");
    state->base[argument - 1] = Value::ofInteger(code);
  }
  return runFast(state, fastCharacters);
}

// By the locale's table. A string with nothing to change is its own result.
template <bool kToUpper>
int fastChangeCase(lua_State* state, const Value* arguments, int count, Value* results) {
  if (!hasString(arguments, count)) return kDeclined;
  const int32_t* mapping = kToUpper ? *__ctype_toupper_loc() : *__ctype_tolower_loc();
  const auto* source = reinterpret_cast<const uint8_t*>(arguments[0].string->data());
  const size_t length = arguments[0].string->length;
  size_t unchanged = 0;
  while (unchanged < length && mapping[source[unchanged]] == source[unchanged]) ++unchanged;
  if (unchanged == length) return give(results, arguments[0]);
  return giveObject(results, tryFillString(state->global, length, [=](char* bytes) {
                      for (size_t index = 0; index < length; ++index)
                        bytes[index] = static_cast<char>(mapping[source[index]]);
                    }));
}

int fastReverse(lua_State* state, const Value* arguments, int count, Value* results) {
  if (!hasString(arguments, count)) return kDeclined;
  const std::string_view text = arguments[0].string->view();
  return giveObject(results, tryFillString(state->global, text.size(), [=](char* bytes) {
                      for (size_t index = text.size(); index > 0; --index) *bytes++ = text[index - 1];
                    }));
}

struct Repetition {
  std::string_view text;
  std::string_view separator;
  int64_t times;

  Repetition(const Value* arguments, int count)
      : text(arguments[0].string->view()),
        separator(count > 2 && arguments[2].isString() ? arguments[2].string->view() : ""),
        times(arguments[1].integer) {}

  // Lua 5.4's limit for this function alone is 2^31 - 1 bytes.
  bool isTooLarge() const {
    int32_t total = 0;
    return times > 0 && __builtin_mul_overflow(text.size() + separator.size(), times, &total);
  }
  size_t length() const { return times <= 0 ? 0 : (text.size() + separator.size()) * times - separator.size(); }

  // Writes one period, and then repeats what is written, doubling it up to a point. A stop leaves the rest unwritten.
  void fill(const Global* global, char* bytes) const {
    constexpr size_t kLongCopy = size_t{1} << 18;
    const size_t total = length();
    if (total == 0) return;
    Output::copyBytes(bytes, text.data(), text.size());
    if (times == 1) return;
    Output::copyBytes(bytes + text.size(), separator.data(), separator.size());
    for (size_t done = text.size() + separator.size(), piece = 0; done < total && !isStopped(global); done += piece) {
      if (piece < kLongCopy) piece = done;
      Output::copyBytes(bytes + done, bytes, piece < total - done ? piece : total - done);
    }
  }
};

int fastRepeat(lua_State* state, const Value* arguments, int count, Value* results) {
  if (count < 2 || !arguments[0].isString() || !arguments[1].isInteger() ||
      (count > 2 && !arguments[2].isString() && !arguments[2].isNil())) {
    return kDeclined;
  }
  const Repetition repetition(arguments, count);
  if (repetition.isTooLarge()) return kDeclined;
  Global* global = state->global;
  const String* string =
      tryFillString(global, repetition.length(), [&](char* bytes) { repetition.fill(global, bytes); });
  return isStopped(global) ? kDeclined : giveObject(results, string);
}

int repeat(lua_State* state) {
  convertArguments(state, "siS");
  if (Repetition(state->base, lua_gettop(state)).isTooLarge()) return luaL_error(state, "resulting string too large");
  return runFast(state, fastRepeat);
}

int dump(lua_State* state) {
  const int strip = lua_toboolean(state, 2);
  if (kIsLua55) luaL_argcheck(state, slotAt(state, 1)->tag == Tag::LuaClosure, 1, "Lua function expected");
  luaL_checktype(state, 1, LUA_TFUNCTION);
  lua_settop(state, 1);
  // The buffer starts with the first piece, above whatever dumping keeps on the stack.
  luaL_Buffer buffer;
  buffer.L = nullptr;
  const auto write = [](lua_State* writing, const void* bytes, size_t size, void* data) {
    auto* target = static_cast<luaL_Buffer*>(data);
    if (target->L == nullptr) luaL_buffinit(writing, target);
    luaL_addlstring(target, static_cast<const char*>(bytes), size);
    return 0;
  };
  if (state->base->tag != Tag::LuaClosure ||
      dumpChunk(state, state->base->closure->prototype, write, &buffer, strip != 0) != 0)
    return luaL_error(state, "unable to dump given function");
  luaL_pushresult(&buffer);
  return 1;
}

// Converts numerals. For another operand it lets the second one's metamethod try.
int convertAndCalculate(lua_State* state, int operation) {
  lua_settop(state, 2);
  if (toNumber(state->base[0], state->top) && toNumber(state->base[1], state->top + 1)) {
    state->top += 2;
    lua_arith(state, operation);
    return 1;
  }
  const char* event = metamethodName(static_cast<Metamethod>(static_cast<int>(Metamethod::Add) + operation));
  if (state->base[1].isString() || luaL_getmetafield(state, 2, event) == LUA_TNIL) {
    return luaL_error(state, "attempt to %s a '%s' with a '%s'", event + 2, luaL_typename(state, 1),
                      luaL_typename(state, 2));
  }
  lua_insert(state, 1);
  lua_call(state, 2, 1);
  return 1;
}

template <int kOperation>
int calculate(lua_State* state) {
  return convertAndCalculate(state, kOperation);
}

template <int kOperation>
int fastCalculate(lua_State*, const Value* arguments, int count, Value* results) {
  Value left;
  Value right;
  Value result;
  const bool has_result = count == 2 && toNumber(arguments[0], &left) && toNumber(arguments[1], &right) &&
                          tryArithmetic(static_cast<Arithmetic>(kOperation), left, right, &result);
  return has_result ? give(results, result) : kDeclined;
}

template <int kOperation>
constexpr Builtin metamethod(const char* name) {
  return {name, calculate<kOperation>, fastCalculate<kOperation>};
}

constexpr Builtin kMetamethods[] = {
    metamethod<LUA_OPADD>("string.__add"),   metamethod<LUA_OPSUB>("string.__sub"),
    metamethod<LUA_OPMUL>("string.__mul"),   metamethod<LUA_OPMOD>("string.__mod"),
    metamethod<LUA_OPPOW>("string.__pow"),   metamethod<LUA_OPDIV>("string.__div"),
    metamethod<LUA_OPIDIV>("string.__idiv"), metamethod<LUA_OPUNM>("string.__unm"),
};

constexpr Builtin kFunctions[] = {
    {"string.byte", byte, fastByte, FastEffects::None, Intrinsic::StringByte},
    {"string.char", characters, fastCharacters, FastEffects::None, Intrinsic::StringChar},
    {"string.dump", dump},
    checkedBuiltin<fastLength, 's'>("string.len").as(Intrinsic::StringLen),
    checkedBuiltin<fastChangeCase<false>, 's'>("string.lower"),
    {"string.rep", repeat, fastRepeat},
    checkedBuiltin<fastReverse, 's'>("string.reverse"),
    checkedBuiltin<fastSub, 's', 'i', 'I'>("string.sub").as(Intrinsic::StringSub),
    checkedBuiltin<fastChangeCase<true>, 's'>("string.upper"),
};

}  // namespace
}  // namespace limb::vm

int luaopen_string(lua_State* state) {
  using namespace limb::vm;
  pushLibrary(state, kFunctions);
  addBuiltin(state, kStringFormat);
  addBuiltins(state, kSearchFunctions);
  addBuiltins(state, kPackingFunctions);

  lua_pushliteral(state, "");
  pushLibrary(state, kMetamethods);
  lua_pushvalue(state, -3);
  lua_setfield(state, -2, "__index");
  lua_setmetatable(state, -2);
  lua_pop(state, 1);
  return 1;
}
