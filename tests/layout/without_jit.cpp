// A host that is linked with all of the VM and none of the compiler. It runs the script that it is given.
#include <cstdio>
#include <lua.hpp>

int main(int argument_count, char** arguments) {
  if (argument_count != 2) {
    std::fputs("usage: without_jit SCRIPT\n", stderr);
    return 2;
  }
  lua_State* state = luaL_newstate();
  luaL_openlibs(state);
  const bool has_failed = luaL_dofile(state, arguments[1]);
  if (has_failed) std::fprintf(stderr, "%s\n", lua_tostring(state, -1));
  lua_close(state);
  return has_failed ? 1 : 0;
}
