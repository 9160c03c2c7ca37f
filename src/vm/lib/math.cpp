// The math library, with the functions that Lua 5.3 deprecated. Random numbers come from xoshiro256**, seeded and
// scaled so that a seed gives Lua 5.4's sequence.
#include <bit>
#include <cmath>
#include <ctime>

#include "lualib.h"
#include "vm/exec/operations.h"
#include "vm/lib/library.h"

namespace limb::vm {
namespace {

bool hasNumbers(const Value* arguments, int count, int wanted) {
  return count >= wanted && arguments[0].isNumber() && arguments[wanted - 1].isNumber();
}

// An integer if the whole float fits one.
Value narrowed(double whole) {
  int64_t integer = 0;
  return floatToInteger(whole, &integer) ? Value::ofInteger(integer) : Value::ofFloat(whole);
}

template <double (*kFunction)(double)>
int fastUnary(lua_State*, const Value* arguments, int count, Value* results) {
  return hasNumbers(arguments, count, 1) ? giveFloat(results, kFunction(floatOf(arguments[0]))) : kDeclined;
}

template <double (*kFunction)(double)>
constexpr Builtin unary(const char* name) {
  return checkedBuiltin<fastUnary<kFunction>, 'n'>(name);
}

template <double (*kRound)(double)>
int fastRound(lua_State*, const Value* arguments, int count, Value* results) {
  if (!hasNumbers(arguments, count, 1)) return kDeclined;
  return give(results, arguments[0].isInteger() ? arguments[0] : narrowed(kRound(arguments[0].number)));
}

double roundDown(double number) { return std::floor(number); }
double roundUp(double number) { return std::ceil(number); }
double toDegrees(double radians) { return radians * (180.0 / M_PI); }
double toRadians(double degrees) { return degrees * (M_PI / 180.0); }

int fastAbs(lua_State*, const Value* arguments, int count, Value* results) {
  if (!hasNumbers(arguments, count, 1)) return kDeclined;
  const Value& number = arguments[0];
  if (number.isFloat()) return giveFloat(results, std::fabs(number.number));
  return give(results, {Tag::Integer, number.integer < 0 ? 0 - number.bits : number.bits});
}

int fastAtan(lua_State*, const Value* arguments, int count, Value* results) {
  const bool has_second = count > 1 && !arguments[1].isNil();
  if (!hasNumbers(arguments, count, has_second ? 2 : 1)) return kDeclined;
  return giveFloat(results, std::atan2(floatOf(arguments[0]), has_second ? floatOf(arguments[1]) : 1.0));
}

int fastLog(lua_State*, const Value* arguments, int count, Value* results) {
  const bool has_base = count > 1 && !arguments[1].isNil();
  if (!hasNumbers(arguments, count, has_base ? 2 : 1)) return kDeclined;
  const double number = floatOf(arguments[0]);
  if (!has_base) return giveFloat(results, std::log(number));
  const double base = floatOf(arguments[1]);
  if (base == 2) return giveFloat(results, std::log2(number));
  return giveFloat(results, base == 10 ? std::log10(number) : std::log(number) / std::log(base));
}

int fastPow(lua_State*, const Value* arguments, int count, Value* results) {
  if (!hasNumbers(arguments, count, 2)) return kDeclined;
  return giveFloat(results, std::pow(floatOf(arguments[0]), floatOf(arguments[1])));
}

int fastFmod(lua_State*, const Value* arguments, int count, Value* results) {
  if (!hasNumbers(arguments, count, 2)) return kDeclined;
  if (arguments[0].isFloat() || arguments[1].isFloat()) {
    return giveFloat(results, std::fmod(floatOf(arguments[0]), floatOf(arguments[1])));
  }
  const int64_t divisor = arguments[1].integer;
  return divisor == 0 ? kDeclined : giveInteger(results, divisor == -1 ? 0 : arguments[0].integer % divisor);
}

int fmodFull(lua_State* state) {
  convertArguments(state, "nn");
  luaL_argcheck(state, state->base[0].isFloat() || state->base[1].isFloat() || state->base[1].integer != 0, 2, "zero");
  return runFast(state, fastFmod);
}

int fastModf(lua_State*, const Value* arguments, int count, Value* results) {
  if (!hasNumbers(arguments, count, 1)) return kDeclined;
  const double number = floatOf(arguments[0]);
  const double whole = std::trunc(number);
  results[0] = arguments[0].isInteger() ? arguments[0] : narrowed(whole);
  results[1] = Value::ofFloat(number == whole ? 0.0 : number - whole);
  return 2;
}

int fastFrexp(lua_State*, const Value* arguments, int count, Value* results) {
  if (!hasNumbers(arguments, count, 1)) return kDeclined;
  int exponent = 0;
  results[0] = Value::ofFloat(std::frexp(floatOf(arguments[0]), &exponent));
  results[1] = Value::ofInteger(exponent);
  return 2;
}

int fastLdexp(lua_State*, const Value* arguments, int count, Value* results) {
  int64_t exponent = 0;
  if (!hasNumbers(arguments, count, 2) || !asInteger(arguments[1], &exponent)) return kDeclined;
  return giveFloat(results, std::ldexp(floatOf(arguments[0]), static_cast<int>(exponent)));
}

bool isLess(const Value& left, const Value& right) {
  if (left.tag != right.tag) return numberLess(left, right);
  return left.isInteger() ? left.integer < right.integer : left.number < right.number;
}

template <bool kIsMax>
int fastExtreme(lua_State*, const Value* arguments, int count, Value* results) {
  if (!hasNumbers(arguments, count, 1)) return kDeclined;
  const Value* best = arguments;
  for (const Value* other = arguments + 1; other != arguments + count; ++other) {
    if (!other->isNumber()) return kDeclined;
    if (kIsMax ? isLess(*best, *other) : isLess(*other, *best)) best = other;
  }
  return give(results, *best);
}

// Orders any values that `<` does.
template <bool kIsMax>
int extreme(lua_State* state) {
  luaL_checkany(state, 1);
  int best = 1;
  for (int other = 2; other <= lua_gettop(state); ++other) {
    if (lua_compare(state, kIsMax ? best : other, kIsMax ? other : best, LUA_OPLT) != 0) best = other;
  }
  lua_pushvalue(state, best);
  return 1;
}

int fastToInteger(lua_State*, const Value* arguments, int count, Value* results) {
  int64_t integer = 0;
  if (count == 0) return kDeclined;
  return toInteger(arguments[0], &integer) ? giveInteger(results, integer) : give(results, Value::nil());
}

int fastType(lua_State* state, const Value* arguments, int count, Value* results) {
  if (count == 0) return kDeclined;
  if (!arguments[0].isNumber()) return give(results, Value::nil());
  const LibraryName name = arguments[0].isInteger() ? LibraryName::Integer : LibraryName::Float;
  return giveObject(results, state->global->library.name(name));
}

int fastUnsignedLess(lua_State*, const Value* arguments, int count, Value* results) {
  int64_t left = 0;
  int64_t right = 0;
  if (count < 2 || !asInteger(arguments[0], &left) || !asInteger(arguments[1], &right)) return kDeclined;
  return give(results, Value::ofBoolean(static_cast<uint64_t>(left) < static_cast<uint64_t>(right)));
}

uint64_t nextRandom(uint64_t (&words)[4]) {
  const auto [first, second, third, fourth] = words;
  words[0] = first ^ second ^ fourth;
  words[1] = first ^ second ^ third;
  words[2] = first ^ third ^ second << 17;
  words[3] = std::rotl(second ^ fourth, 45);
  return std::rotl(second * 5, 7) * 9;
}

// From 0 to `limit`, evenly: draws as many bits as the limit has until they are within it.
uint64_t randomUpTo(uint64_t (&words)[4], uint64_t limit) {
  const uint64_t mask = limit == 0 ? 0 : UINT64_MAX >> std::countl_zero(limit);
  for (;;) {
    if (const uint64_t bits = nextRandom(words) & mask; bits <= limit) return bits;
  }
}

int fastRandom(lua_State* state, const Value* arguments, int count, Value* results) {
  auto& words = state->global->library.random;
  if (count == 0) return giveFloat(results, static_cast<double>(nextRandom(words) >> 11) * 0x1p-53);
  int64_t low = 1;
  int64_t high = 0;
  if (count > 2 || !asInteger(arguments[count - 1], &high) || (count == 2 && !asInteger(arguments[0], &low))) {
    return kDeclined;
  }
  if (count == 1 && high == 0) return give(results, {Tag::Integer, nextRandom(words)});
  if (low > high) return kDeclined;
  return give(results, {Tag::Integer, randomUpTo(words, static_cast<uint64_t>(high) - low) + low});
}

int randomFull(lua_State* state) {
  const int count = lua_gettop(state);
  if (count > 2) return luaL_error(state, "wrong number of arguments");
  convertArguments(state, &"ii"[2 - count]);
  luaL_argcheck(state, fastRandom(state, state->base, count, state->top) != kDeclined, 1, "interval is empty");
  ++state->top;
  return 1;
}

void seedRandom(lua_State* state, lua_Integer first, lua_Integer second) {
  constexpr int kDiscarded = 16;
  auto& words = state->global->library.random;
  words[0] = first;
  words[1] = 0xff;  // so that the state is never all zero
  words[2] = second;
  words[3] = 0;
  for (int count = 0; count < kDiscarded; ++count) nextRandom(words);
  lua_pushinteger(state, first);
  lua_pushinteger(state, second);
}

void seedArbitrarily(lua_State* state) { seedRandom(state, std::time(nullptr), reinterpret_cast<lua_Integer>(state)); }

int randomSeed(lua_State* state) {
  if (lua_isnone(state, 1)) {
    seedArbitrarily(state);
  } else {
    const lua_Integer first = luaL_checkinteger(state, 1);
    seedRandom(state, first, luaL_optinteger(state, 2, 0));
  }
  return 2;
}

constexpr Builtin kFunctions[] = {
    checkedBuiltin<fastAbs, 'n'>("math.abs").as(Intrinsic::MathAbs),
    unary<::acos>("math.acos").as(Intrinsic::MathAcos),
    unary<::asin>("math.asin").as(Intrinsic::MathAsin),
    checkedBuiltin<fastAtan, 'n', 'N'>("math.atan"),
    checkedBuiltin<fastRound<roundUp>, 'n'>("math.ceil").as(Intrinsic::MathCeil),
    unary<::cos>("math.cos").as(Intrinsic::MathCos),
    unary<toDegrees>("math.deg"),
    unary<::exp>("math.exp").as(Intrinsic::MathExp),
    checkedBuiltin<fastRound<roundDown>, 'n'>("math.floor").as(Intrinsic::MathFloor),
    {"math.fmod", fmodFull, fastFmod},
    checkedBuiltin<fastFrexp, 'n'>("math.frexp"),
    checkedBuiltin<fastLdexp, 'n', 'i'>("math.ldexp"),
    checkedBuiltin<fastLog, 'n', 'N'>("math.log").as(Intrinsic::MathLog),
    {"math.max", extreme<true>, fastExtreme<true>, FastEffects::None, Intrinsic::MathMax},
    {"math.min", extreme<false>, fastExtreme<false>, FastEffects::None, Intrinsic::MathMin},
    checkedBuiltin<fastModf, 'n'>("math.modf"),
    unary<toRadians>("math.rad"),
    {"math.random", randomFull, fastRandom, FastEffects::OwnState},
    {"math.randomseed", randomSeed},
    unary<::sin>("math.sin").as(Intrinsic::MathSin),
    unary<::sqrt>("math.sqrt").as(Intrinsic::MathSqrt),
    unary<::tan>("math.tan").as(Intrinsic::MathTan),
    checkedBuiltin<fastToInteger, 'a'>("math.tointeger").as(Intrinsic::MathToInteger),
    checkedBuiltin<fastType, 'a'>("math.type").as(Intrinsic::MathType),
    checkedBuiltin<fastUnsignedLess, 'i', 'i'>("math.ult").as(Intrinsic::MathUlt),
};

// Distributions build Lua 5.4 with these, and Lua 5.5 without.
constexpr Builtin kOlderFunctions[] = {
    unary<::cosh>("math.cosh"), unary<::log10>("math.log10"), checkedBuiltin<fastPow, 'n', 'n'>("math.pow"),
    unary<::sinh>("math.sinh"), unary<::tanh>("math.tanh"),
};

void addConstant(lua_State* state, const char* name, const Value& value) {
  push(state, value);
  lua_setfield(state, -2, name);
}

}  // namespace
}  // namespace limb::vm

int luaopen_math(lua_State* state) {
  using namespace limb::vm;
  seedArbitrarily(state);
  lua_pop(state, 2);
  pushLibrary(state, kFunctions);
  if (!kIsLua55) {
    addBuiltins(state, kOlderFunctions);
    lua_getfield(state, -1, "atan");
    lua_setfield(state, -2, "atan2");
  }
  addConstant(state, "pi", Value::ofFloat(M_PI));
  addConstant(state, "huge", Value::ofFloat(HUGE_VAL));
  addConstant(state, "maxinteger", Value::ofInteger(INT64_MAX));
  addConstant(state, "mininteger", Value::ofInteger(INT64_MIN));
  return 1;
}
