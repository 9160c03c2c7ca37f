/* A host that uses only Lua's own API, and says which implementation it is running on. */
#include <lauxlib.h>
#include <lualib.h>

int main(void) {
  lua_State* state = luaL_newstate();
  luaL_openlibs(state);
  const int failed =
      luaL_dostring(state, "for _ = 1, 1000 do end print(pcall(require, 'limb.int') and 'Limb' or 'Lua')");
  lua_close(state);
  return failed;
}
