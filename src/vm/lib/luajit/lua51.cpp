// The functions of Lua 5.1 that programs for LuaJIT use, and LuaJIT's two for tables.
#include <algorithm>

#include "lualib.h"
#include "vm/lib/luajit/luajit.h"

namespace limb::vm {
namespace {

// A registry table, with weak keys. It has the environments that were given to functions that name no global, and true
// for the metatables of proxies.
constexpr const char* kNotesKey = "limb.lua51";

void pushNotes(lua_State* state) {
  if (luaL_getsubtable(state, LUA_REGISTRYINDEX, kNotesKey) != 0) return;
  lua_newtable(state);
  lua_pushliteral(state, "k");
  lua_setfield(state, -2, "__mode");
  lua_setmetatable(state, -2);
}

// Pushes the function that argument 1 is, or that is running at that level. Gives false for level 0.
bool pushSubject(lua_State* state) {
  if (lua_isfunction(state, 1)) return lua_pushvalue(state, 1), true;
  const lua_Integer level = luaL_optinteger(state, 1, 1);
  lua_Debug frame;
  luaL_argcheck(state, level >= 0 && level <= INT32_MAX && lua_getstack(state, static_cast<int>(level), &frame), 1,
                "invalid level");
  lua_getinfo(state, "f", &frame);
  return level != 0;
}

// Which upvalue of the function at the top is `_ENV`, or 0.
int findEnvironment(lua_State* state) {
  if (state->top[-1].tag != Tag::LuaClosure) return 0;
  const Block<UpvalueDescription>& upvalues = state->top[-1].closure->prototype->upvalues;
  for (int index = 0; index < upvalues.size; ++index) {
    if (upvalues[index].name != nullptr && upvalues[index].name->view() == "_ENV") return index + 1;
  }
  return 0;
}

// Of the function at the top. Other closures may share its variable, so it gets a new one.
void setEnvironment(lua_State* state, int table) {
  const int function = lua_gettop(state);
  const int number = findEnvironment(state);
  if (number == 0) {
    pushNotes(state);
    lua_pushvalue(state, function);
    lua_pushvalue(state, table);
    lua_rawset(state, -3);
  } else {
    Prototype* prototype = state->top[-1].closure->prototype;
    LuaClosure* donor = newLuaClosure(state, prototype, prototype->upvalues.size);
    pushWithBarrier(state, Value::ofObject(donor));
    Upvalue* variable = newClosedUpvalue(state, prototype->upvalues[number - 1].is_mutable);
    variable->closed = *slotAt(state, table);
    std::fill_n(donor->upvalues(), donor->upvalue_count, variable);
    objectBarrier(state->global, donor);
    lua_upvaluejoin(state, function, number, -1, number);
  }
  lua_settop(state, function);
}

int getEnvironmentOf(lua_State* state) {
  if (pushSubject(state)) {
    if (const int number = findEnvironment(state)) return lua_getupvalue(state, -1, number), 1;
    pushNotes(state);
    lua_pushvalue(state, -2);
    if (lua_rawget(state, -2) != LUA_TNIL) return 1;
  }
  lua_pushglobaltable(state);
  return 1;
}

int setEnvironmentOf(lua_State* state) {
  luaL_checktype(state, 2, LUA_TTABLE);
  if (!pushSubject(state)) {
    lua_settop(state, 2);
    lua_rawseti(state, LUA_REGISTRYINDEX, LUA_RIDX_GLOBALS);
    return 0;
  }
  if (lua_iscfunction(state, -1) != 0) return luaL_error(state, "'setfenv' cannot change environment of given object");
  setEnvironment(state, 2);
  return 1;
}

int newProxy(lua_State* state) {
  lua_settop(state, 1);
  pushNotes(state);
  lua_newuserdatauv(state, 0, 0);
  if (lua_toboolean(state, 1) == 0) return 1;
  const bool is_new = lua_isboolean(state, 1);
  is_new ? lua_newtable(state) : lua_getmetatable(state, 1) == 0 ? lua_pushnil(state) : void();
  lua_pushvalue(state, -1);
  if (is_new) {
    lua_pushboolean(state, 1);
    lua_rawset(state, 2);
    // A script adds __gc afterwards, and Lua 5.4 finalizes only what had the field when it got its metatable.
    lua_pushcfunction(state, [](lua_State*) { return 0; });
    lua_setfield(state, -2, "__gc");
  } else {
    luaL_argexpected(state, lua_rawget(state, 2) == LUA_TBOOLEAN, 1, "boolean or proxy");
    lua_pop(state, 1);
  }
  lua_setmetatable(state, 3);
  return 1;
}

// Pushes the table that a name such as "a.b" leads to from the globals, making each that is missing.
void pushModuleTable(lua_State* state, std::string_view name) {
  lua_pushglobaltable(state);
  for (size_t start = 0; start <= name.size();) {
    const std::string_view part = name.substr(start, name.find('.', start) - start);
    lua_pushlstring(state, part.data(), part.size());
    lua_pushvalue(state, -1);
    if (lua_rawget(state, -3) == LUA_TNIL) {
      lua_pop(state, 1);
      lua_newtable(state);
      lua_pushvalue(state, -2);
      lua_pushvalue(state, -2);
      lua_settable(state, -5);
    }
    if (!lua_istable(state, -1)) luaL_error(state, "name conflict for module '%s'", name.data());
    lua_replace(state, -3);
    lua_pop(state, 1);
    start += part.size() + 1;
  }
}

void describeModule(lua_State* state, int table, std::string_view name) {
  if (lua_getfield(state, table, "_NAME") != LUA_TNIL) return;
  lua_pushvalue(state, table);
  lua_setfield(state, table, "_M");
  lua_pushvalue(state, 1);
  lua_setfield(state, table, "_NAME");
  lua_pushlstring(state, name.data(), name.rfind('.') + 1);
  lua_setfield(state, table, "_PACKAGE");
}

int defineModule(lua_State* state) {
  const char* name = luaL_checkstring(state, 1);
  const int last_option = lua_gettop(state);
  luaL_getsubtable(state, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  if (lua_getfield(state, -1, name) != LUA_TTABLE) {
    pushModuleTable(state, name);
    lua_pushvalue(state, -1);
    lua_setfield(state, last_option + 1, name);
  }
  const int table = lua_gettop(state);
  describeModule(state, table, name);
  lua_Debug caller;
  if (lua_getstack(state, 1, &caller) == 0 || lua_getinfo(state, "f", &caller) == 0 || lua_iscfunction(state, -1) != 0)
    return luaL_error(state, "'module' not called from a Lua function");
  setEnvironment(state, table);
  // `module(...)` is also given the file's name, which is no option.
  for (int option = 2; option <= last_option; ++option) {
    if (!lua_isfunction(state, option)) continue;
    lua_pushvalue(state, option);
    lua_pushvalue(state, table);
    lua_call(state, 1, 0);
  }
  lua_pushvalue(state, table);
  return 1;
}

int seeAll(lua_State* state) {
  luaL_checktype(state, 1, LUA_TTABLE);
  if (lua_getmetatable(state, 1) == 0) lua_newtable(state);
  lua_pushglobaltable(state);
  lua_setfield(state, -2, "__index");
  lua_setmetatable(state, 1);
  return 0;
}

int fastCount(lua_State*, const Value* arguments, int count, Value* results) {
  return count == 0 || !arguments[0].isTable() ? kDeclined : giveInteger(results, borderOf(arguments[0].table));
}

int fastLargestKey(lua_State*, const Value* arguments, int count, Value* results) {
  if (count == 0 || !arguments[0].isTable()) return kDeclined;
  Value largest = Value::ofInteger(0);
  Value pair[2];
  for (uint64_t position = 0; (position = nextEntry(arguments[0].table, position, pair)) != 0;) {
    if (pair[0].isNumber() && numberLess(largest, pair[0])) largest = pair[0];
  }
  return give(results, largest);
}

int newTableOfSize(lua_State* state) {
  const auto size_at = [state](int argument) {
    return static_cast<uint32_t>(std::clamp<lua_Integer>(luaL_checkinteger(state, argument), 0, INT32_MAX));
  };
  pushAllocated(state, newTable(state, size_at(1), size_at(2)));
  return 1;
}

// The array part goes from its end, and so keeps its kind and its room.
int clearTable(lua_State* state) {
  luaL_checktype(state, 1, LUA_TTABLE);
  Table* table = state->base->table;
  while (table->length != 0) setInteger(state, table, table->length, Value::nil());
  Value pair[2];
  for (uint64_t position = 0; (position = nextEntry(table, position, pair)) != 0;)
    rawSet(state, table, pair[0], Value::nil());
  return 0;
}

constexpr Builtin kGlobals[] = {
    {"getfenv", getEnvironmentOf}, {"setfenv", setEnvironmentOf}, {"newproxy", newProxy}, {"module", defineModule}};
constexpr Builtin kTableFunctions[] = {
    checkedBuiltin<fastCount, 't'>("table.getn", FastEffects::ReadsTables),
    checkedBuiltin<fastLargestKey, 't'>("table.maxn", FastEffects::ReadsTables),
};
constexpr Builtin kSeeAll{"package.seeall", seeAll};
constexpr Builtin kTableNew{"table.new", newTableOfSize};
constexpr Builtin kTableClear{"table.clear", clearTable};

// Pushes a standard library, or else a table that nothing sees.
void pushLoaded(lua_State* state, const char* name) {
  luaL_getsubtable(state, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  if (lua_getfield(state, -1, name) != LUA_TTABLE) lua_newtable(state);
}

void addAlias(lua_State* state, const char* library, const char* name, const char* other_library,
              const char* other_name) {
  pushLoaded(state, library);
  const int table = lua_gettop(state);
  pushLoaded(state, other_library);
  lua_getfield(state, -1, other_name);
  lua_setfield(state, table, name);
}

int addToTableLibrary(lua_State* state, const Builtin& function) {
  pushLoaded(state, LUA_TABLIBNAME);
  addBuiltin(state, function);
  pushBuiltin(state, &function);
  return 1;
}

}  // namespace

int openTableNew(lua_State* state) { return addToTableLibrary(state, kTableNew); }

int openTableClear(lua_State* state) { return addToTableLibrary(state, kTableClear); }

void addLua51Functions(lua_State* state) {
  const int top = lua_gettop(state);
  luaL_checkstack(state, 2 * LUA_MINSTACK, nullptr);
  lua_pushglobaltable(state);
  addBuiltins(state, kGlobals);
  pushLoaded(state, LUA_TABLIBNAME);
  addBuiltins(state, kTableFunctions);
  pushLoaded(state, LUA_LOADLIBNAME);
  addBuiltin(state, kSeeAll);
  addAlias(state, LUA_GNAME, "unpack", LUA_TABLIBNAME, "unpack");
  addAlias(state, LUA_GNAME, "loadstring", LUA_GNAME, "load");
  addAlias(state, LUA_LOADLIBNAME, "loaders", LUA_LOADLIBNAME, "searchers");
  lua_settop(state, top);
}

}  // namespace limb::vm
