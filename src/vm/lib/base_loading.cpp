// The base library's load, loadfile and dofile.
#include <cstring>

#include "vm/lib/base.h"

namespace limb::vm {
namespace {

// Holds the piece that the reader function gave last, above load's four arguments.
constexpr int kPieceSlot = 5;

int finishLoading(lua_State* state, int status, bool has_environment, int environment) {
  if (status != LUA_OK) {
    raiseIfStopped(state);
    luaL_pushfail(state);
    lua_insert(state, -2);
    return 2;
  }
  if (has_environment) {
    lua_pushvalue(state, environment);
    if (lua_setupvalue(state, -2, 1) == nullptr) lua_pop(state, 1);
  }
  return 1;
}

const char* readFromFunction(lua_State* state, void*, size_t* size) {
  raiseIfStopped(state);
  luaL_checkstack(state, 2, "too many nested functions");
  lua_pushvalue(state, 1);
  lua_call(state, 0, 1);
  if (!lua_isnil(state, -1) && lua_isstring(state, -1) == 0) luaL_error(state, "reader function must return a string");
  lua_replace(state, kPieceSlot);
  return lua_tolstring(state, kPieceSlot, size);
}

// Lua 5.5's 'B' is only for hosts.
const char* modeAt(lua_State* state, int argument) {
  const char* mode = luaL_optstring(state, argument, "bt");
  luaL_argcheck(state, !kIsLua55 || std::strchr(mode, 'B') == nullptr, argument, "invalid mode");
  return mode;
}

int load(lua_State* state) {
  const bool has_environment = !lua_isnone(state, 4);
  size_t length = 0;
  const char* text = lua_tolstring(state, 1, &length);
  const char* mode = modeAt(state, 3);
  const char* name = luaL_optstring(state, 2, text != nullptr ? text : "=(load)");
  if (text != nullptr)
    return finishLoading(state, luaL_loadbufferx(state, text, length, name, mode), has_environment, 4);
  luaL_checktype(state, 1, LUA_TFUNCTION);
  lua_settop(state, kPieceSlot);
  return finishLoading(state, lua_load(state, readFromFunction, nullptr, name, mode), has_environment, 4);
}

int loadFile(lua_State* state) {
  const bool has_environment = !lua_isnone(state, 3);
  const char* path = luaL_optstring(state, 1, nullptr);
  return finishLoading(state, luaL_loadfilex(state, path, modeAt(state, 2)), has_environment, 3);
}

int finishDoFile(lua_State* state, int, lua_KContext) { return lua_gettop(state) - 1; }

int doFile(lua_State* state) {
  const char* path = luaL_optstring(state, 1, nullptr);
  lua_settop(state, 1);
  if (luaL_loadfile(state, path) != LUA_OK) return lua_error(state);
  lua_callk(state, 0, LUA_MULTRET, 0, finishDoFile);
  return finishDoFile(state, LUA_OK, 0);
}

constexpr Builtin kFunctions[] = {{"dofile", doFile}, {"load", load}, {"loadfile", loadFile}};

}  // namespace

constinit const std::span<const Builtin> kLoadingFunctions = kFunctions;

}  // namespace limb::vm
