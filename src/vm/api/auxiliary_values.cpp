// The auxiliary library's helpers for metatables, references and modules.
#include "lauxlib.h"
#include "vm/api/index.h"
#include "vm/cache/name_cache.h"
#include "vm/table/lookup.h"
#include "vm/table/metamethod.h"

using namespace limb::vm;

namespace {

// The key that holds the last freed reference, whose own entry holds the one freed before. Zero ends the list.
constexpr int kFreeListKey = kIsLua55 ? 1 : LUA_RIDX_LAST + 1;

void pushAddress(lua_State* state, int index) {
  const int name_type = luaL_getmetafield(state, index, "__name");
  const char* kind = name_type == LUA_TSTRING ? lua_tostring(state, -1) : luaL_typename(state, index);
  lua_pushfstring(state, "%s: %p", kind, lua_topointer(state, index));
  if (name_type != LUA_TNIL) lua_replace(state, -2);
}

int64_t integerAt(const Table* table, int64_t key) {
  const Value value = getInteger(table, key);
  return value.isInteger() ? value.integer : 0;
}

void storeAtInteger(lua_State* state, Table* table, int64_t key, const Value& value) {
  if (!tryStoreElement(state->global, table, key - 1, value)) setInteger(state, table, key, value);
}

}  // namespace

int luaL_getmetafield(lua_State* state, int index, const char* key) {
  const Table* metatable = metatableOf(state->global, *slotAt(state, index));
  const Value field = metatable != nullptr ? rawGet(metatable, Value::ofObject(newName(state, key))) : Value::nil();
  if (!field.isNil()) pushWithBarrier(state, field);
  return typeOf(field.tag);
}

int luaL_callmeta(lua_State* state, int index, const char* event) {
  index = lua_absindex(state, index);
  if (luaL_getmetafield(state, index, event) == LUA_TNIL) return 0;
  lua_pushvalue(state, index);
  lua_call(state, 1, 1);
  return 1;
}

int luaL_newmetatable(lua_State* state, const char* type_name) {
  if (luaL_getmetatable(state, type_name) != LUA_TNIL) return 0;
  lua_newtable(state);
  lua_copy(state, -1, -2);
  lua_pushstring(state, type_name);
  lua_setfield(state, -2, "__name");
  lua_setfield(state, LUA_REGISTRYINDEX, type_name);
  return 1;
}

void luaL_setmetatable(lua_State* state, const char* type_name) {
  luaL_getmetatable(state, type_name);
  lua_setmetatable(state, -2);
}

void* luaL_testudata(lua_State* state, int index, const char* type_name) {
  void* memory = lua_touserdata(state, index);
  if (memory == nullptr) return nullptr;
  const Table* metatable = metatableOf(state->global, *slotAt(state, index));
  const String* name = newName(state, type_name);
  if (const Value* known = placeOf(state->global->registry.table, name); known != nullptr && known->isTable())
    return known->table == metatable ? memory : nullptr;
  luaL_getmetatable(state, type_name);
  const Value& expected = *--state->top;
  return expected.isTable() && expected.table == metatable ? memory : nullptr;
}

lua_Integer luaL_len(lua_State* state, int index) {
  lua_len(state, index);
  int is_integer = 0;
  const lua_Integer length = lua_tointegerx(state, -1, &is_integer);
  if (is_integer == 0) luaL_error(state, "object length is not an integer");
  lua_pop(state, 1);
  return length;
}

const char* luaL_tolstring(lua_State* state, int index, size_t* length) {
  index = lua_absindex(state, index);
  if (luaL_callmeta(state, index, "__tostring") != 0) {
    if (lua_isstring(state, -1) == 0) luaL_error(state, "'__tostring' must return a string");
  } else if (lua_isstring(state, index) != 0) {
    lua_pushvalue(state, index);
  } else if (lua_isnil(state, index)) {
    lua_pushliteral(state, "nil");
  } else if (lua_isboolean(state, index)) {
    lua_pushstring(state, lua_toboolean(state, index) != 0 ? "true" : "false");
  } else {
    pushAddress(state, index);
  }
  return lua_tolstring(state, -1, length);
}

int luaL_ref(lua_State* state, int index) {
  if (state->top[-1].isNil()) {
    --state->top;
    return LUA_REFNIL;
  }
  Table* table = slotAt(state, index)->table;
  int64_t reference = integerAt(table, kFreeListKey);
  storeAtInteger(state, table, kFreeListKey, Value::ofInteger(reference != 0 ? integerAt(table, reference) : 0));
  if (reference == 0) reference = int64_t{borderOf(table)} + 1;
  if (reference == kFreeListKey) ++reference;
  storeAtInteger(state, table, reference, state->top[-1]);
  --state->top;
  return static_cast<int>(reference);
}

void luaL_unref(lua_State* state, int index, int reference) {
  if (reference < 0) return;
  Table* table = slotAt(state, index)->table;
  storeAtInteger(state, table, reference, Value::ofInteger(integerAt(table, kFreeListKey)));
  storeAtInteger(state, table, kFreeListKey, Value::ofInteger(reference));
}

int luaL_getsubtable(lua_State* state, int index, const char* key) {
  index = lua_absindex(state, index);
  if (lua_getfield(state, index, key) == LUA_TTABLE) return 1;
  lua_newtable(state);
  lua_copy(state, -1, -2);
  lua_setfield(state, index, key);
  return 0;
}

void luaL_setfuncs(lua_State* state, const luaL_Reg* functions, int upvalue_count) {
  luaL_checkstack(state, upvalue_count, "too many upvalues");
  const int table = lua_gettop(state) - upvalue_count;
  for (; functions->name != nullptr; ++functions) {
    if (functions->func == nullptr) {
      lua_pushboolean(state, 0);
    } else {
      for (int number = 1; number <= upvalue_count; ++number) lua_pushvalue(state, table + number);
      lua_pushcclosure(state, functions->func, upvalue_count);
    }
    lua_setfield(state, table, functions->name);
  }
  lua_settop(state, table);
}

void luaL_requiref(lua_State* state, const char* name, lua_CFunction open, int make_global) {
  luaL_getsubtable(state, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  const int loaded = lua_gettop(state);
  lua_getfield(state, loaded, name);
  if (lua_toboolean(state, -1) == 0) {
    lua_pushcfunction(state, open);
    lua_pushstring(state, name);
    lua_call(state, 1, 1);
    lua_copy(state, -1, -2);
    lua_setfield(state, loaded, name);
  }
  lua_copy(state, -1, loaded);
  make_global != 0 ? lua_setglobal(state, name) : lua_pop(state, 1);
}

void luaL_checkversion_(lua_State* state, lua_Number version, size_t number_sizes) {
  if (number_sizes != LUAL_NUMSIZES) luaL_error(state, "core and library have incompatible numeric types");
  if (version == lua_version(state)) return;
  luaL_error(state, "version mismatch: app. needs Lua %f, library provides %f", version, lua_version(state));
}
