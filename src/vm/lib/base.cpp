// The base library, but for loading and protected calls.
#include "vm/lib/base.h"

#include <algorithm>

#include "lualib.h"
#include "vm/exec/operations.h"
#include "vm/lib/control.h"
#include "vm/numeric/numeric.h"
#include "vm/table/metamethod.h"

namespace limb::vm {
namespace {

int giveAll(Value* results, const Value* values, int count) {
  if (count > kMaxFastResults) return kDeclined;
  moveValues(results, values, count);
  return count;
}

int giveLoop(Value* results, const Builtin* iterator, Value subject, const Value& start) {
  results[0] = Value(Tag::Builtin, iterator);
  results[1] = subject;
  results[2] = start;
  return 3;
}

int fastType(lua_State* state, const Value* arguments, int count, Value* results) {
  return count == 0 ? kDeclined : giveObject(results, nameOfType(state->global, arguments[0].tag));
}

int fastAssert(lua_State*, const Value* arguments, int count, Value* results) {
  return count == 0 || arguments[0].isFalsy() ? kDeclined : giveAll(results, arguments, count);
}

int error(lua_State* state);

int assertTrue(lua_State* state) {
  luaL_checkany(state, 1);
  if (lua_toboolean(state, 1) != 0) return lua_gettop(state);
  if (lua_isnone(state, 2)) return luaL_error(state, "assertion failed!");
  lua_settop(state, 2);
  lua_remove(state, 1);
  return error(state);
}

int error(lua_State* state) {
  const auto level = static_cast<int>(luaL_optinteger(state, 2, 1));
  lua_settop(state, 1);
  if (level > 0 && lua_type(state, 1) == LUA_TSTRING) {
    luaL_where(state, level);
    lua_insert(state, 1);
    lua_concat(state, 2);
  }
  return lua_error(state);
}

bool asksForCount(const Value& selector) { return selector.isString() && selector.string->data()[0] == '#'; }

// How many of the last values `select` gives, or a negative number for an index out of range.
int64_t selectedCount(int64_t index, int available) {
  if (index > 0) return index > available ? 0 : available - index + 1;
  return index == 0 || index < -available ? -1 : -index;
}

int fastSelect(lua_State*, const Value* arguments, int count, Value* results) {
  if (count == 0) return kDeclined;
  if (asksForCount(arguments[0])) return giveInteger(results, count - 1);
  const int64_t selected = arguments[0].isInteger() ? selectedCount(arguments[0].integer, count - 1) : -1;
  return selected < 0 ? kDeclined : giveAll(results, arguments + count - selected, static_cast<int>(selected));
}

int select(lua_State* state) {
  if (asksForCount(*slotAt(state, 1))) return runFast(state, fastSelect);
  const int64_t selected = selectedCount(luaL_checkinteger(state, 1), lua_gettop(state) - 1);
  luaL_argcheck(state, selected >= 0, 1, "index out of range");
  return static_cast<int>(selected);
}

int fastNext(lua_State*, const Value* arguments, int count, Value* results) {
  if (count == 0 || !arguments[0].isTable()) return kDeclined;
  const Table* table = arguments[0].table;
  const int64_t position = count < 2 || arguments[1].isNil() ? 0 : positionAfter(table, arguments[1]);
  if (position < 0) return kDeclined;
  return nextEntry(table, position, results) != 0 ? 2 : give(results, Value::nil());
}

int next(lua_State* state) {
  luaL_checktype(state, 1, LUA_TTABLE);
  lua_settop(state, 2);
  if (lua_next(state, 1) != 0) return 2;
  lua_pushnil(state);
  return 1;
}

int fastPairs(lua_State* state, const Value* arguments, int count, Value* results) {
  if (count == 0 || hasField(state->global, metatableOf(state->global, arguments[0]), LibraryName::Pairs)) {
    return kDeclined;
  }
  giveLoop(results, &kNext, arguments[0], Value::nil());
  std::fill(results + 3, results + kLanguage.pairs_results, Value::nil());
  return kLanguage.pairs_results;
}

int finishPairs(lua_State*, int, lua_KContext) { return kLanguage.pairs_results; }

int pairs(lua_State* state) {
  luaL_checkany(state, 1);
  if (luaL_getmetafield(state, 1, "__pairs") == LUA_TNIL) return runFast(state, fastPairs);
  lua_pushvalue(state, 1);
  lua_callk(state, 1, kLanguage.pairs_results, 0, finishPairs);
  return kLanguage.pairs_results;
}

int fastIpairsStep(lua_State* state, const Value* arguments, int count, Value* results) {
  if (count < 2 || !arguments[0].isTable() || !arguments[1].isInteger()) return kDeclined;
  const Table* table = arguments[0].table;
  const uint64_t index = arguments[1].bits;
  const Value value =
      index < table->length ? elementAt(table, index) : getInteger(table, static_cast<int64_t>(index + 1));
  if (value.isNil()) {
    const bool is_raw = findMetamethod(state->global, metatableOf(table), Metamethod::Index)->isNil();
    return is_raw ? give(results, value) : kDeclined;
  }
  results[0] = Value(Tag::Integer, index + 1);
  results[1] = value;
  return 2;
}

int ipairsStep(lua_State* state) {
  const lua_Integer key = luaL_intop(+, luaL_checkinteger(state, 2), 1);
  lua_pushinteger(state, key);
  return lua_geti(state, 1, key) == LUA_TNIL ? 1 : 2;
}

int fastIpairs(lua_State*, const Value* arguments, int count, Value* results) {
  if (count == 0 || arguments[0].isCdata()) return kDeclined;
  const Builtin* special = arguments[0].isTable() ? nullptr : nativeIterator(arguments[0]);
  return giveLoop(results, special != nullptr ? special : &kIpairsIterator, arguments[0], Value::ofInteger(0));
}

// C data has no end to find, so its metatype has to.
int ipairs(lua_State* state) {
  luaL_checkany(state, 1);
  if (!state->base->isCdata()) return runFast(state, fastIpairs);
  luaL_argcheck(state, luaL_getmetafield(state, 1, "__ipairs") != LUA_TNIL, 1, "cdata has no '__ipairs'");
  lua_pushvalue(state, 1);
  lua_call(state, 1, 3);
  return 3;
}

int fastRawEqual(lua_State*, const Value* arguments, int count, Value* results) {
  return count < 2 ? kDeclined : give(results, Value::ofBoolean(rawEqual(arguments[0], arguments[1])));
}

int fastRawGet(lua_State*, const Value* arguments, int count, Value* results) {
  return count < 2 || !arguments[0].isTable() ? kDeclined : give(results, rawGet(arguments[0].table, arguments[1]));
}

int fastRawSet(lua_State* state, const Value* arguments, int count, Value* results) {
  if (count < 3 || !arguments[0].isTable()) return kDeclined;
  return trySet(state->global, arguments[0].table, arguments[1], arguments[2]) ? give(results, arguments[0])
                                                                               : kDeclined;
}

int rawSetFull(lua_State* state) {
  convertArguments(state, "taa");
  lua_settop(state, 3);
  lua_rawset(state, 1);
  return 1;
}

int fastRawLength(lua_State*, const Value* arguments, int count, Value* results) {
  if (count == 0) return kDeclined;
  if (arguments[0].isString()) return giveInteger(results, static_cast<int64_t>(arguments[0].string->length));
  return arguments[0].isTable() ? giveInteger(results, borderOf(arguments[0].table)) : kDeclined;
}

int rawLength(lua_State* state) {
  luaL_argexpected(state, lua_istable(state, 1) || lua_type(state, 1) == LUA_TSTRING, 1, "table or string");
  lua_pushinteger(state, static_cast<lua_Integer>(lua_rawlen(state, 1)));
  return 1;
}

int fastGetMetatable(lua_State* state, const Value* arguments, int count, Value* results) {
  if (count == 0) return kDeclined;
  const Table* metatable = metatableOf(state->global, arguments[0]);
  if (metatable == nullptr) return give(results, Value::nil());
  const Value* stand_in = findShortString(metatable, state->global->library.name(LibraryName::Metatable));
  return stand_in->isNil() ? giveObject(results, metatable) : give(results, *stand_in);
}

// Gives a table its first metatable, by a transition that exists already.
int fastSetMetatable(lua_State* state, const Value* arguments, int count, Value* results) {
  if (count < 2 || !arguments[0].isTable() || !arguments[1].isTable()) return kDeclined;
  Table* table = arguments[0].table;
  Table* metatable = arguments[1].table;
  if (metatableOf(table) != nullptr || table->shape->shape_kind != ShapeKind::Shared ||
      mayHaveMetamethod(metatable, Metamethod::Gc) || mayHaveMetamethod(metatable, Metamethod::Mode)) {
    return kDeclined;
  }
  return trySetFirstMetatable(state->global, table, metatable) ? giveObject(results, table) : kDeclined;
}

int setMetatableFull(lua_State* state) {
  luaL_checktype(state, 1, LUA_TTABLE);
  luaL_argexpected(state, lua_istable(state, 2) || lua_isnil(state, 2), 2, "nil or table");
  if (hasField(state->global, metatableOf(state->base[0].table), LibraryName::Metatable)) {
    return luaL_error(state, "cannot change a protected metatable");
  }
  // Unlike lua_setmetatable, this raises an error before it passes the host's cap on memory.
  setMetatable(state, state->base[0].table, state->base[1].isTable() ? state->base[1].table : nullptr);
  lua_settop(state, 1);
  return 1;
}

int fastToString(lua_State* state, const Value* arguments, int count, Value* results) {
  return count == 0 ? kDeclined : giveObject(results, tryPlainToString(state->global, arguments[0]));
}

int toStringFull(lua_State* state) {
  luaL_checkany(state, 1);
  luaL_tolstring(state, 1, nullptr);
  return 1;
}

int digitValue(char byte) {
  if (byte >= '0' && byte <= '9') return byte - '0';
  const int lower = byte | 0x20;
  return lower >= 'a' && lower <= 'z' ? lower - 'a' + 10 : INT32_MAX;
}

// Wraps around, and gives nil for anything but digits with a sign and spaces.
Value parseInBase(std::string_view text, int base) {
  constexpr std::string_view kSpaces = " \t\n\v\f\r";
  size_t offset = text.find_first_not_of(kSpaces);
  if (offset == std::string_view::npos) return Value::nil();
  const bool is_negative = text[offset] == '-';
  if (is_negative || text[offset] == '+') ++offset;
  const size_t first_digit = offset;
  uint64_t value = 0;
  for (; offset < text.size() && digitValue(text[offset]) < base; ++offset)
    value = value * base + digitValue(text[offset]);
  if (offset == first_digit || text.find_first_not_of(kSpaces, offset) != std::string_view::npos) return Value::nil();
  return {Tag::Integer, is_negative ? 0 - value : value};
}

bool isBase(int64_t base) { return base >= 2 && base <= 36; }

int fastToNumber(lua_State*, const Value* arguments, int count, Value* results) {
  if (count == 0) return kDeclined;
  if (count == 1 || arguments[1].isNil()) {
    if (arguments[0].isCdata()) return kDeclined;
    Value number = Value::nil();
    return give(results, toNumber(arguments[0], &number) ? number : Value::nil());
  }
  if (!arguments[0].isString() || !arguments[1].isInteger() || !isBase(arguments[1].integer)) return kDeclined;
  return give(results, parseInBase(arguments[0].string->view(), static_cast<int>(arguments[1].integer)));
}

int toNumberFull(lua_State* state) {
  convertArguments(state, "aI");
  if (state->base->isCdata() && lua_isnoneornil(state, 2)) return pushNumberOfCdata(state, 1);
  if (!lua_isnoneornil(state, 2)) {
    if (state->global->foreign.is_like_luajit) lua_tolstring(state, 1, nullptr);  // which takes a number's digits too
    luaL_checktype(state, 1, LUA_TSTRING);
    luaL_argcheck(state, isBase(lua_tointeger(state, 2)), 2, "base out of range");
  }
  return runFast(state, fastToNumber);
}

int print(lua_State* state) {
  const int count = lua_gettop(state);
  for (int argument = 1; argument <= count; ++argument) {
    size_t length = 0;
    const char* text = luaL_tolstring(state, argument, &length);
    if (argument > 1) std::fputc('\t', stdout);
    std::fwrite(text, 1, length, stdout);
    lua_pop(state, 1);
  }
  std::fputc('\n', stdout);
  std::fflush(stdout);
  return 0;
}

int warnFull(lua_State* state) {
  const int count = lua_gettop(state);
  for (int argument = 1; argument <= count || argument == 1; ++argument) checkString(state, argument);
  for (int argument = 1; argument <= count; ++argument) {
    lua_warning(state, lua_tostring(state, argument), static_cast<int>(argument < count));
  }
  return 0;
}

struct CollectorRequest {
  int code;
  int result;
};

#ifdef LIMB_LUA_5_5
CollectorRequest askCollector(lua_State* state) {
  static constexpr const char* kNames[] = {"stop",      "restart",      "collect",     "count", "step",
                                           "isrunning", "generational", "incremental", "param", nullptr};
  static constexpr int kCodes[] = {LUA_GCSTOP,      LUA_GCRESTART, LUA_GCCOLLECT, LUA_GCCOUNT, LUA_GCSTEP,
                                   LUA_GCISRUNNING, LUA_GCGEN,     LUA_GCINC,     LUA_GCPARAM};
  static constexpr const char* kParameters[] = {"minormul", "majorminor", "minormajor", "pause",
                                                "stepmul",  "stepsize",   nullptr};
  const int code = kCodes[luaL_checkoption(state, 1, "collect", kNames)];
  if (code != LUA_GCPARAM)
    return {code, lua_gc(state, code, code == LUA_GCSTEP ? static_cast<size_t>(luaL_optinteger(state, 2, 0)) : 0)};
  const int parameter = luaL_checkoption(state, 2, nullptr, kParameters);
  return {code, lua_gc(state, code, parameter, static_cast<int>(luaL_optinteger(state, 3, -1)))};
}
#else
CollectorRequest askCollector(lua_State* state) {
  static constexpr const char* kNames[] = {"collect",    "stop",      "restart",      "count",       "step", "setpause",
                                           "setstepmul", "isrunning", "generational", "incremental", nullptr};
  static constexpr struct {
    int code;
    int parameter_count;
  } kOptions[] = {{LUA_GCCOLLECT, 0},  {LUA_GCSTOP, 0},       {LUA_GCRESTART, 0},   {LUA_GCCOUNT, 0}, {LUA_GCSTEP, 1},
                  {LUA_GCSETPAUSE, 1}, {LUA_GCSETSTEPMUL, 1}, {LUA_GCISRUNNING, 0}, {LUA_GCGEN, 2},   {LUA_GCINC, 3}};
  const auto [code, parameter_count] = kOptions[luaL_checkoption(state, 1, kNames[0], kNames)];
  int parameters[3] = {};
  for (int index = 0; index < parameter_count; ++index) {
    parameters[index] = static_cast<int>(luaL_optinteger(state, index + 2, 0));
  }
  return {code, lua_gc(state, code, parameters[0], parameters[1], parameters[2])};
}
#endif

int collectGarbage(lua_State* state) {
  const auto [code, result] = askCollector(state);
  raiseIfStopped(state);  // a finalizer may have met the stop
  if (result == -1) {     // inside a finalizer
    luaL_pushfail(state);
  } else if (code == LUA_GCCOUNT) {
    lua_pushnumber(state, result + lua_gc(state, LUA_GCCOUNTB) / 1024.0);
  } else if (code == LUA_GCSTEP || code == LUA_GCISRUNNING) {
    lua_pushboolean(state, result);
  } else if (code == LUA_GCGEN || code == LUA_GCINC) {
    lua_pushstring(state, result == LUA_GCGEN ? "generational" : "incremental");
  } else {
    lua_pushinteger(state, result);
  }
  return 1;
}

constexpr Builtin kType = checkedBuiltin<fastType, 'a'>("type").as(Intrinsic::Type);

constexpr Builtin kFunctions[] = {
    {"assert", assertTrue, fastAssert, FastEffects::None, Intrinsic::Assert},
    {"collectgarbage", collectGarbage},
    Builtin{"error", error}.as(Intrinsic::Error),
    checkedBuiltin<fastGetMetatable, 'a'>("getmetatable", FastEffects::ReadsTables).as(Intrinsic::GetMetatable),
    {"ipairs", ipairs, fastIpairs, FastEffects::None, Intrinsic::Ipairs},
    {"pairs", pairs, fastPairs, FastEffects::ReadsTables, Intrinsic::Pairs},
    {"print", print},
    checkedBuiltin<fastRawEqual, 'a', 'a'>("rawequal").as(Intrinsic::RawEqual),
    checkedBuiltin<fastRawGet, 't', 'a'>("rawget", FastEffects::ReadsTables).as(Intrinsic::RawGet),
    {"rawlen", rawLength, fastRawLength, FastEffects::ReadsTables, Intrinsic::RawLength},
    {"rawset", rawSetFull, fastRawSet, FastEffects::WritesTables},
    {"select", select, fastSelect, FastEffects::None, Intrinsic::Select},
    {"setmetatable", setMetatableFull, fastSetMetatable, FastEffects::WritesTables, Intrinsic::SetMetatable},
    {"tonumber", toNumberFull, fastToNumber, FastEffects::None, Intrinsic::ToNumber},
    {"tostring", toStringFull, fastToString, FastEffects::ReadsTables},
    {"warn", warnFull},
};

}  // namespace

const Builtin kNext{"next", next, fastNext, FastEffects::ReadsTables};
const Builtin kIpairsIterator{"ipairs.iterator", ipairsStep, fastIpairsStep, FastEffects::ReadsTables,
                              Intrinsic::IpairsStep};

String* tryPlainToString(Global* global, const Value& value) {
  if (hasField(global, metatableOf(global, value), LibraryName::ToString)) return nullptr;
  if (value.isString()) return value.string;
  if (value.isNumber()) {
    char text[kMaxNumberText];
    return tryMakeString(global, text, formatNumber(value, text));
  }
  if (value.isNil()) return global->library.name(LibraryName::Nil);
  if (value.tag == Tag::False) return global->library.name(LibraryName::False);
  if (value.tag == Tag::True) return global->library.name(LibraryName::True);
  if (!value.isTable() || hasField(global, metatableOf(value.table), LibraryName::Name)) return nullptr;
  constexpr std::string_view kKind = "table: ";
  char text[kKind.size() + kMaxNumberText];
  kKind.copy(text, kKind.size());
  return tryMakeString(global, text, kKind.size() + formatAddress(value.table, text + kKind.size()));
}

}  // namespace limb::vm

int luaopen_base(lua_State* state) {
  using namespace limb::vm;
  state->global->next_iterator = &kNext;
  state->global->ipairs_iterator = &kIpairsIterator;
  state->global->type_function = &kType;
  lua_pushglobaltable(state);
  addBuiltins(state, kFunctions);
  addBuiltins(state, kLoadingFunctions);
  for (const Builtin* builtin : {&kNext, &kType, &kPcall, &kXpcall}) addBuiltin(state, *builtin);
  lua_pushvalue(state, -1);
  lua_setfield(state, -2, LUA_GNAME);
  lua_pushliteral(state, LUA_VERSION);
  lua_setfield(state, -2, "_VERSION");
  return 1;
}
