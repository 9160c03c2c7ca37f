/* The costs of embedding, one for each argument. It builds against Limb, with WITH_LIMB, and against Lua 5.4. */
#include <lauxlib.h>
#include <lualib.h>
#include <stdio.h>
#include <string.h>

#ifdef WITH_LIMB
#include <limb.h>
#endif

double blend(double x, long long n); /* in a library of its own, as LuaJIT's FFI needs it */

static int blendOnStack(lua_State* state) {
  lua_pushnumber(state, blend(luaL_checknumber(state, 1), luaL_checkinteger(state, 2)));
  return 1;
}

static lua_State* openState(void) {
  lua_State* state = luaL_newstate();
  luaL_openlibs(state);
  return state;
}

/* Calls the function on top of the stack from a Lua loop. */
static void callFromLua(lua_State* state, int count) {
  luaL_loadstring(
      state, "local blend, count = ... local sum = 0 for n = 1, count do sum = sum + blend(0.5, n) end return sum");
  lua_insert(state, -2);
  lua_pushinteger(state, count);
  lua_call(state, 2, 1);
}

static void callFromC(lua_State* state, int count) {
  (void)luaL_dostring(state, "return function(x, n) return x + n % 8 end");
  double sum = 0;
  for (int n = 1; n <= count; ++n) {
    lua_pushvalue(state, 1);
    lua_pushnumber(state, 0.5);
    lua_pushinteger(state, n);
    lua_pcall(state, 2, 1, 0);
    sum += lua_tonumber(state, -1);
    lua_pop(state, 1);
  }
  lua_pushnumber(state, sum);
}

/* Many are alive at once, so that the peak memory is theirs. */
static void makeStates(lua_State* state, int rounds) {
  enum { kAlive = 1000 };
  lua_State* states[kAlive];
  for (int round = 0; round < rounds; ++round) {
    for (int i = 0; i < kAlive; ++i) states[i] = openState();
    for (int i = 0; i < kAlive; ++i) lua_close(states[i]);
  }
  lua_pushinteger(state, rounds * kAlive);
}

int main(int count, char** words) {
  const char* measure = count > 1 ? words[1] : "";
  lua_State* state = openState();
  if (strcmp(measure, "c_function") == 0) {
    lua_pushcfunction(state, blendOnStack);
    callFromLua(state, 20000000);
#ifdef WITH_LIMB
  } else if (strcmp(measure, "typed_call") == 0) {
    limb_pushfunction(state, (limb_Function)blend, "f64(f64,i64)", 0);
    callFromLua(state, 200000000);
#endif
  } else if (strcmp(measure, "pcall") == 0) {
    callFromC(state, 10000000);
  } else if (strcmp(measure, "new_state") == 0) {
    makeStates(state, 10);
  } else {
    return 2;
  }
  printf("%.1f\n", lua_tonumber(state, -1));
  lua_close(state);
  return 0;
}
