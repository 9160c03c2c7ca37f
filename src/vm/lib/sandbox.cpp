// The libraries for scripts that the host does not trust. What they offer is listed, so a function that a library gains
// later stays out.
#include <algorithm>
#include <cstring>

#include "limb.h"
#include "lualib.h"
#include "vm/lib/library.h"
#include "vm/numeric/numeric.h"

namespace limb::vm {
namespace {

using Names = std::span<const std::string_view>;

constexpr std::string_view kBaseNames[] = {
    "_G",     "_VERSION",     "assert",   "collectgarbage", "error",    "getmetatable", "ipairs", "load",
    "next",   "pairs",        "pcall",    "print",          "rawequal", "rawget",       "rawlen", "rawset",
    "select", "setmetatable", "tonumber", "tostring",       "type",     "xpcall",
};
constexpr std::string_view kOsNames[] = {"clock", "date", "difftime", "time"};

constexpr luaL_Reg kWholeLibraries[] = {
    {LUA_COLIBNAME, luaopen_coroutine}, {LUA_TABLIBNAME, luaopen_table}, {LUA_STRLIBNAME, luaopen_string},
    {LUA_MATHLIBNAME, luaopen_math},    {LUA_UTF8LIBNAME, luaopen_utf8},
};

constexpr luaL_Reg kModules[] = {
    {"limb.int", openIntModule}, {"limb.simd", openSimdModule}, {"limb.array", openArrayModule}, {nullptr, nullptr}};

// Clears the other fields of the table at the top, and pops it.
void keepOnly(lua_State* state, Names names) {
  for (lua_pushnil(state); lua_next(state, -2) != 0; lua_pop(state, 1)) {
    if (lua_type(state, -2) == LUA_TSTRING && std::ranges::find(names, lua_tostring(state, -2)) != names.end())
      continue;
    lua_pushvalue(state, -2);
    lua_pushnil(state);
    lua_rawset(state, -5);
  }
  lua_pop(state, 1);
}

// The collector's mode and pace are the host's to choose.
int collectGarbage(lua_State* state) {
  static constexpr const char* kAllowed[] = {"collect", "count", "step", "isrunning", nullptr};
  luaL_checkoption(state, 1, kAllowed[0], kAllowed);
  return lua_tocfunction(state, lua_upvalueindex(1))(state);
}

// Finds only what is loaded or preloaded.
int require(lua_State* state) {
  const char* name = luaL_checkstring(state, 1);
  lua_getfield(state, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  const int loaded = lua_gettop(state);
  if (lua_getfield(state, loaded, name) != LUA_TNIL) return 1;
  if (!pushPreloaded(state, name)) return luaL_error(state, "module '%s' not found in the sandbox", name);
  lua_pushvalue(state, 1);
  lua_call(state, 1, 1);
  if (lua_isnil(state, -1)) lua_pushboolean(state, 1);
  lua_pushvalue(state, -1);
  lua_setfield(state, loaded, name);
  return 1;
}

bool hasLibraries(lua_State* state) {
  luaL_getsubtable(state, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  lua_pushnil(state);
  const bool has_any = lua_next(state, -2) != 0;
  lua_pop(state, has_any ? 3 : 1);
  return has_any;
}

}  // namespace
}  // namespace limb::vm

void limb_opensandbox(lua_State* state) {
  using namespace limb::vm;
  if (hasLibraries(state)) luaL_error(state, "limb_opensandbox needs a state with no libraries");
  state->global->limits.refuses_binary_chunks = true;
  luaL_requiref(state, LUA_GNAME, luaopen_base, 1);
  keepOnly(state, kBaseNames);
  luaL_requiref(state, LUA_OSLIBNAME, luaopen_os, 1);
  keepOnly(state, kOsNames);
  for (const luaL_Reg& library : kWholeLibraries) {
    luaL_requiref(state, library.name, library.func, 1);
    lua_pop(state, 1);
  }
  lua_getglobal(state, "collectgarbage");
  lua_pushcclosure(state, collectGarbage, 1);
  lua_setglobal(state, "collectgarbage");
  lua_register(state, "require", require);
  luaL_getsubtable(state, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_pop(state, 1);
  state->global->library.own_modules = kModules;
}
