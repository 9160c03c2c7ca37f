// A state for one test, and short ways to run Lua in it and to read its stack.
#pragma once

#include <lua.hpp>
#include <string>
#include "testing.h"

class Lua {
 public:
  Lua() { luaL_openlibs(L); }
  Lua(const Lua&) = delete;
  Lua& operator=(const Lua&) = delete;
  ~Lua() { lua_close(L); }

  // The whole stack as `tostring` shows it, with type names for objects, separated by spaces. Empties it.
  static std::string take(lua_State* thread) {
    std::string text;
    lua_checkstack(thread, 3);
    for (int index = 1, top = lua_gettop(thread); index <= top; ++index) {
      const int type = lua_type(thread, index);
      const bool is_plain = type <= LUA_TSTRING && type != LUA_TLIGHTUSERDATA;
      text += index > 1 ? " " : "";
      text += is_plain ? luaL_tolstring(thread, index, nullptr) : lua_typename(thread, type);
      lua_settop(thread, top);
    }
    lua_settop(thread, 0);
    return text;
  }
  std::string take() const { return take(L); }

  // Leaves the chunk's results, or its error, on the stack.
  void push(const std::string& source) const {
    if (luaL_loadbuffer(L, source.data(), source.size(), "=test") == LUA_OK) lua_pcall(L, 0, LUA_MULTRET, 0);
  }
  std::string run(const std::string& source) const {
    push(source);
    return take();
  }
  // Runs the source with the C function as the global `f`.
  std::string run(lua_CFunction function, const std::string& source) const {
    lua_register(L, "f", function);
    return run(source);
  }

  lua_State* L = luaL_newstate();
};
