// A C++ module whose exception passes through Lua frames on its way to the module's own handler.
#include <lua.hpp>
#include <stdexcept>

namespace {

int fail(lua_State* L) { throw std::runtime_error(lua_tostring(L, 1)); }

int attempt(lua_State* L) {
  try {
    lua_call(L, 0, 0);
    return 0;
  } catch (const std::exception& error) {
    lua_pushstring(L, error.what());
    return 1;
  }
}

}  // namespace

extern "C" int luaopen_throwing_module(lua_State* L) {  // NOLINT(readability-identifier-naming)
  lua_pushcfunction(L, fail);
  lua_pushcfunction(L, attempt);
  return 2;
}
