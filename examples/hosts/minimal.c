/* The least that a host does: make a state, give scripts a C function, run one and read its result. */
#include <lauxlib.h>
#include <limb.h>
#include <lualib.h>
#include <stdint.h>
#include <stdio.h>

/* A plain C function. Compiled code calls it directly. */
static int64_t collatzStep(int64_t n) { return n % 2 == 0 ? n / 2 : 3 * n + 1; }

static const char kScript[] =
    "local best, longest = 1, 0\n"
    "for start = 1, 100000 do\n"
    "  local n, steps = start, 0\n"
    "  while n ~= 1 do n, steps = step(n), steps + 1 end\n"
    "  if steps > longest then best, longest = start, steps end\n"
    "end\n"
    "return best, longest\n";

int main(void) {
  lua_State* state = luaL_newstate();
  if (state == NULL) return 1;
  luaL_openlibs(state);
  limb_pushfunction(state, (limb_Function)collatzStep, "i64(i64)", LIMB_PURE);
  lua_setglobal(state, "step");

  const int failed = luaL_dostring(state, kScript);
  if (failed) {
    fprintf(stderr, "%s\n", lua_tostring(state, -1));
  } else {
    printf("%lld takes %lld steps to reach 1\n", lua_tointeger(state, -2), lua_tointeger(state, -1));
  }
  lua_close(state);
  return failed;
}
