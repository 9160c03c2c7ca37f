// The debug library, mostly written on the C API.
#include <cstdio>
#include <cstring>
#include <initializer_list>

#include "lauxlib.h"
#include "lualib.h"
#include "vm/cache/name_cache.h"
#include "vm/lib/library.h"

namespace limb::vm {
namespace {

// In the registry: the Lua function that hooks each thread, under weak keys.
constexpr const char* kHookTable = "_HOOKKEY";

// Most functions take an optional thread, and their other arguments start at `first`.
struct Target {
  lua_State* thread;
  int first;
};

Target targetOf(lua_State* state) {
  return lua_isthread(state, 1) ? Target{lua_tothread(state, 1), 2} : Target{state, 1};
}

void makeRoom(lua_State* state, lua_State* thread, int count) {
  if (thread != state && lua_checkstack(thread, count) == 0) luaL_error(state, "stack overflow");
}

int checkInt(lua_State* state, int argument) { return static_cast<int>(luaL_checkinteger(state, argument)); }
int optionalInt(lua_State* state, int argument, int fallback) {
  return static_cast<int>(luaL_optinteger(state, argument, fallback));
}

int fail(lua_State* state) {
  luaL_pushfail(state);
  return 1;
}

int getRegistry(lua_State* state) {
  lua_pushvalue(state, LUA_REGISTRYINDEX);
  return 1;
}

int getMetatable(lua_State* state) {
  luaL_checkany(state, 1);
  return lua_getmetatable(state, 1) != 0 ? 1 : fail(state);
}

int setMetatable(lua_State* state) {
  luaL_argexpected(state, lua_isnil(state, 2) || lua_istable(state, 2), 2, "nil or table");
  lua_settop(state, 2);
  lua_setmetatable(state, 1);
  return 1;
}

int getUserValue(lua_State* state) {
  const int number = optionalInt(state, 2, 1);
  if (lua_type(state, 1) != LUA_TUSERDATA) return fail(state);
  if (lua_getiuservalue(state, 1, number) == LUA_TNONE) return 1;
  lua_pushboolean(state, 1);
  return 2;
}

int setUserValue(lua_State* state) {
  const int number = optionalInt(state, 3, 1);
  luaL_checktype(state, 1, LUA_TUSERDATA);
  luaL_checkany(state, 2);
  lua_settop(state, 2);
  return lua_setiuservalue(state, 1, number) != 0 ? 1 : fail(state);
}

// Pushes the table that debug.getinfo returns, with the fields that come from the record.
void pushDescription(lua_State* state, const char* options, const lua_Debug& record) {
  lua_newtable(state);
  const auto field = [&](char option, const char* key, auto push, auto... value) {
    if (std::strchr(options, option) == nullptr) return;
    push(state, value...);
    lua_setfield(state, -2, key);
  };
  field('S', "source", lua_pushlstring, record.source, record.srclen);
  field('S', "short_src", lua_pushstring, record.short_src);
  field('S', "linedefined", lua_pushinteger, record.linedefined);
  field('S', "lastlinedefined", lua_pushinteger, record.lastlinedefined);
  field('S', "what", lua_pushstring, record.what);
  field('l', "currentline", lua_pushinteger, record.currentline);
  field('u', "nups", lua_pushinteger, record.nups);
  field('u', "nparams", lua_pushinteger, record.nparams);
  field('u', "isvararg", lua_pushboolean, record.isvararg);
  field('n', "name", lua_pushstring, record.name);
  field('n', "namewhat", lua_pushstring, record.namewhat);
  field('r', "ftransfer", lua_pushinteger, record.ftransfer);
  field('r', "ntransfer", lua_pushinteger, record.ntransfer);
  field('t', "istailcall", lua_pushboolean, record.istailcall);
#ifdef LIMB_LUA_5_5
  field('t', "extraargs", lua_pushinteger, record.extraargs);
#endif
}

// Moves the value under the table at the top into it.
void takeField(lua_State* state, const char* key) {
  lua_insert(state, -2);
  lua_setfield(state, -2, key);
}

int getInfo(lua_State* state) {
  const auto [thread, first] = targetOf(state);
  const char* options = luaL_optstring(state, first + 1, "flnSrtu");
  makeRoom(state, thread, 3);
  luaL_argcheck(state, options[0] != '>', first + 1, "invalid option '>'");
  lua_Debug record{};
  if (lua_isfunction(state, first)) {
    options = lua_pushfstring(state, ">%s", options);
    lua_pushvalue(state, first);
    lua_xmove(state, thread, 1);
  } else if (lua_getstack(thread, checkInt(state, first), &record) == 0) {
    return fail(state);
  }
  const bool is_valid = lua_getinfo(thread, options, &record) != 0;
  const bool has_function = std::strchr(options, 'f') != nullptr;
  const bool has_lines = std::strchr(options, 'L') != nullptr;
  lua_xmove(thread, state, has_function + has_lines);
  luaL_argcheck(state, is_valid, first + 1, "invalid option");
  pushDescription(state, options, record);
  if (has_lines) takeField(state, "activelines");
  if (has_function) takeField(state, "func");
  return 1;
}

lua_Debug checkLevel(lua_State* state, Target target) {
  lua_Debug record;
  const bool exists = lua_getstack(target.thread, checkInt(state, target.first), &record) != 0;
  luaL_argcheck(state, exists, target.first, "level out of range");
  makeRoom(state, target.thread, 1);
  return record;
}

// Returns a name and the value at the top.
int returnNamed(lua_State* state, const char* name) {
  lua_pushstring(state, name);
  lua_insert(state, -2);
  return 2;
}

int getLocal(lua_State* state) {
  const Target target = targetOf(state);
  const int number = checkInt(state, target.first + 1);
  if (lua_isfunction(state, target.first)) {
    lua_pushvalue(state, target.first);
    lua_pushstring(state, lua_getlocal(state, nullptr, number));
    return 1;
  }
  const lua_Debug record = checkLevel(state, target);
  const char* name = lua_getlocal(target.thread, &record, number);
  if (name == nullptr) return fail(state);
  lua_xmove(target.thread, state, 1);
  return returnNamed(state, name);
}

int setLocal(lua_State* state) {
  const Target target = targetOf(state);
  const int number = checkInt(state, target.first + 1);
  const lua_Debug record = checkLevel(state, target);
  luaL_checkany(state, target.first + 2);
  lua_settop(state, target.first + 2);
  lua_xmove(state, target.thread, 1);
  const char* name = lua_setlocal(target.thread, &record, number);
  if (name == nullptr) lua_pop(target.thread, 1);
  lua_pushstring(state, name);
  return 1;
}

// Checks a function at `argument` and an upvalue's number after it.
int checkUpvalueNumber(lua_State* state, int argument) {
  const int number = checkInt(state, argument + 1);
  luaL_checktype(state, argument, LUA_TFUNCTION);
  return number;
}

int getUpvalue(lua_State* state) {
  const char* name = lua_getupvalue(state, 1, checkUpvalueNumber(state, 1));
  return name != nullptr ? returnNamed(state, name) : 0;
}

int setUpvalue(lua_State* state) {
  luaL_checkany(state, 3);
  return lua_pushstring(state, lua_setupvalue(state, 1, checkUpvalueNumber(state, 1))) != nullptr;
}

int upvalueId(lua_State* state) {
  void* id = lua_upvalueid(state, 1, checkUpvalueNumber(state, 1));
  if (id == nullptr) return fail(state);
  lua_pushlightuserdata(state, id);
  return 1;
}

int upvalueJoin(lua_State* state) {
  for (const int argument : {1, 3}) {
    const void* id = lua_upvalueid(state, argument, checkUpvalueNumber(state, argument));
    luaL_argcheck(state, id != nullptr, argument + 1, "invalid upvalue index");
  }
  for (const int argument : {1, 3})
    luaL_argcheck(state, !lua_iscfunction(state, argument), argument, "Lua function expected");
  lua_upvaluejoin(state, 1, checkInt(state, 2), 3, checkInt(state, 4));
  return 0;
}

void pushThread(lua_State* state, lua_State* thread) {
  makeRoom(state, thread, 1);
  lua_pushthread(thread);
  lua_xmove(thread, state, 1);
}

Value luaHookOf(lua_State* state, lua_State* thread) {
  const Value* hooks = findShortString(state->global->registry.table, newName(state, kHookTable));
  return hooks->isTable() ? rawGet(hooks->table, Value(Tag::Thread, thread)) : Value::nil();
}

void callLuaHook(lua_State* state, lua_Debug* record) {
  static constexpr const char* kEventNames[] = {"call", "return", "line", "count", "tail call"};
  push(state, luaHookOf(state, state));
  if (!state->top[-1].isFunction()) return;
  push(state, Value::ofObject(newName(state, kEventNames[record->event])));
  push(state, record->currentline >= 0 ? Value::ofInteger(record->currentline) : Value::nil());
  call(state, state->top - 3, 0);
}

struct MaskLetter {
  char letter;
  int bit;
};
constexpr MaskLetter kMaskLetters[] = {{'c', LUA_MASKCALL}, {'r', LUA_MASKRET}, {'l', LUA_MASKLINE}};

void pushHookTable(lua_State* state) {
  if (luaL_getsubtable(state, LUA_REGISTRYINDEX, kHookTable) != 0) return;
  lua_pushliteral(state, "k");
  lua_setfield(state, -2, "__mode");
  lua_pushvalue(state, -1);
  lua_setmetatable(state, -2);
}

int setHook(lua_State* state) {
  const auto [thread, first] = targetOf(state);
  int mask = 0;
  int count = 0;
  if (!lua_isnoneornil(state, first)) {
    const char* letters = luaL_checkstring(state, first + 1);
    luaL_checktype(state, first, LUA_TFUNCTION);
    count = optionalInt(state, first + 2, 0);
    mask = count > 0 ? LUA_MASKCOUNT : 0;
    for (const MaskLetter& entry : kMaskLetters) mask |= std::strchr(letters, entry.letter) != nullptr ? entry.bit : 0;
  }
  lua_settop(state, first);
  pushHookTable(state);
  pushThread(state, thread);
  lua_pushvalue(state, first);
  lua_rawset(state, -3);
  lua_sethook(thread, callLuaHook, mask, count);
  return 0;
}

int getHook(lua_State* state) {
  lua_State* thread = targetOf(state).thread;
  if (lua_gethook(thread) == nullptr) return fail(state);
  if (lua_gethook(thread) == callLuaHook) {
    push(state, luaHookOf(state, thread));
  } else {
    lua_pushliteral(state, "external hook");
  }
  char letters[sizeof kMaskLetters / sizeof kMaskLetters[0]];
  size_t length = 0;
  for (const MaskLetter& entry : kMaskLetters) {
    if ((lua_gethookmask(thread) & entry.bit) != 0) letters[length++] = entry.letter;
  }
  lua_pushlstring(state, letters, length);
  lua_pushinteger(state, lua_gethookcount(thread));
  return 3;
}

int prompt(lua_State* state) {
  char line[250];
  for (;;) {
    std::fputs("lua_debug> ", stderr);
    if (std::fgets(line, sizeof line, stdin) == nullptr || std::strcmp(line, "cont\n") == 0) return 0;
    if (luaL_loadbuffer(state, line, std::strlen(line), "=(debug command)") != LUA_OK ||
        lua_pcall(state, 0, 0, 0) != LUA_OK) {
      std::fprintf(stderr, "%s\n", luaL_tolstring(state, -1, nullptr));
    }
    lua_settop(state, 0);
  }
}

int traceback(lua_State* state) {
  const auto [thread, first] = targetOf(state);
  const char* message = lua_tostring(state, first);
  if (message == nullptr && !lua_isnoneornil(state, first)) {
    lua_pushvalue(state, first);
  } else {
    luaL_traceback(state, thread, message, optionalInt(state, first + 1, thread == state ? 1 : 0));
  }
  return 1;
}

int setCStackLimit(lua_State* state) {
  checkInt(state, 1);
  lua_pushinteger(state, kMaxCCalls);
  return 1;
}

constexpr luaL_Reg kFunctions[] = {
    {"debug", prompt},
    {"gethook", getHook},
    {"getinfo", getInfo},
    {"getlocal", getLocal},
    {"getmetatable", getMetatable},
    {"getregistry", getRegistry},
    {"getupvalue", getUpvalue},
    {"getuservalue", getUserValue},
    {"sethook", setHook},
    {"setlocal", setLocal},
    {"setmetatable", setMetatable},
    {"setupvalue", setUpvalue},
    {"setuservalue", setUserValue},
    {"traceback", traceback},
    {"upvalueid", upvalueId},
    {"upvaluejoin", upvalueJoin},
    {nullptr, nullptr},
};

}  // namespace
}  // namespace limb::vm

int luaopen_debug(lua_State* L) {
  using namespace limb::vm;
  push(L, Value::ofObject(newOwnedTable(L, std::size(kFunctions) + 1)));
  luaL_setfuncs(L, kFunctions, 0);
  constexpr luaL_Reg kOnlyIn54[] = {{"setcstacklimit", setCStackLimit}, {nullptr, nullptr}};
  if (!kIsLua55) luaL_setfuncs(L, kOnlyIn54, 0);
  return 1;
}
