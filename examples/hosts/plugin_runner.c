/* Runs plug-ins that it does not trust. Each file returns a function, which is given one line of text after another. */
#include <lauxlib.h>
#include <limb.h>
#include <stdio.h>

static const double kSecondsPerCall = 0.25;
static const size_t kMemory = 4 << 20;
static const char* const kLines[] = {"hello", "", "goodbye"};

/* The plug-ins' `print`. Their text is shown as text, whatever control characters it holds. */
static int show(lua_State* state) {
  size_t length = 0;
  const char* text = luaL_tolstring(state, 1, &length);
  fputs("  ", stdout);
  for (size_t i = 0; i < length && i < 200; ++i) putchar((unsigned char)text[i] < ' ' ? '?' : text[i]);
  putchar('\n');
  return 0;
}

static int openPlugin(lua_State* state) {
  const char* path = lua_touserdata(state, 1);
  limb_opensandbox(state);
  lua_register(state, "print", show);
  if (luaL_loadfile(state, path) != LUA_OK) return lua_error(state);
  lua_call(state, 0, 1);
  lua_setfield(state, LUA_REGISTRYINDEX, "plugin");
  return 0;
}

static int handleLine(lua_State* state) {
  const char* line = lua_touserdata(state, 1);
  lua_pushcfunction(state, show);
  lua_getfield(state, LUA_REGISTRYINDEX, "plugin");
  lua_pushstring(state, line);
  lua_call(state, 1, 1);
  lua_call(state, 1, 0);
  return 0;
}

/* Whatever allocates or touches the plug-in's values may raise an error, so all of it runs in here. */
static int succeeds(lua_State* state, lua_CFunction step, const char* argument) {
  lua_settop(state, 0);
  lua_pushcfunction(state, step);
  lua_pushlightuserdata(state, (void*)argument);
  limb_settimeout(state, kSecondsPerCall);
  const int status = lua_pcall(state, 1, 0, 0);
  if (status == LUA_OK) return 1;
  if (limb_stopped(state) == LIMB_OUTOFTIME) {
    puts("  failed: too slow");
  } else if (status == LUA_ERRMEM) {
    puts("  failed: too big");
  } else {
    lua_pushcfunction(state, show);
    lua_insert(state, -2);
    if (lua_pcall(state, 1, 0, 0) != LUA_OK) puts("  failed");
  }
  return 0;
}

int main(int count, char** paths) {
  for (int index = 1; index < count; ++index) {
    lua_State* state = luaL_newstate();
    if (state == NULL) return 1;
    limb_setmaxmemory(state, kMemory);
    puts(paths[index]);
    if (succeeds(state, openPlugin, paths[index])) {
      for (size_t line = 0; line < sizeof kLines / sizeof *kLines; ++line) succeeds(state, handleLine, kLines[line]);
    }
    limb_settimeout(state, kSecondsPerCall); /* closing runs the plug-in's finalizers */
    lua_close(state);
  }
  return 0;
}
