/* What is new in Lua 5.5's C API, as a host and as a module. It knows nothing of Limb, so it can be built against
   either's headers and run on either's library. */
#undef NDEBUG
#include <assert.h>
#include <lauxlib.h>
#include <lualib.h>
#include <stdlib.h>
#include <string.h>

static void run(lua_State* state, const char* source) {
  if (luaL_dostring(state, source) == LUA_OK) return;
  fprintf(stderr, "%s\n", lua_tostring(state, -1));
  exit(EXIT_FAILURE);
}

static int released = 0;

static void* release(void* count, void* block, size_t old_size, size_t new_size) {
  assert(new_size == 0 && old_size == strlen(block) + 1);
  ++*(int*)count;
  free(block);
  return NULL;
}

static void checkExternalStrings(lua_State* state) {
  const size_t lengths[] = {3, 40, 100};
  for (int index = 0; index < 3; ++index) {
    char* bytes = memset(calloc(lengths[index] + 1, 1), 'x', lengths[index]);
    lua_pushexternalstring(state, bytes, lengths[index], release, &released);
    lua_setglobal(state, "external");
    lua_gc(state, LUA_GCCOLLECT);
    assert(released <= index);
    run(state, "local own = ('x'):rep(#external) assert(external == own and ({[own] = 1})[external]) external = nil");
  }
  for (int pass = 0; pass < 100; ++pass) {
    const char* text = lua_pushexternalstring(state, strcpy(malloc(6), "print"), 5, release, &released);
    lua_gc(state, LUA_GCCOLLECT);
    assert(strcmp(text, "print") == 0);
    lua_pop(state, 1);
  }
  lua_gc(state, LUA_GCCOLLECT);
  assert(released >= 100);
  lua_pushexternalstring(state, "fixed", 5, NULL, NULL);
  assert(strcmp(lua_tostring(state, -1), "fixed") == 0);
}

static void checkRegistry(lua_State* state) {
  assert(lua_rawgeti(state, LUA_REGISTRYINDEX, LUA_RIDX_MAINTHREAD) == LUA_TTHREAD && lua_tothread(state, -1) == state);
  const int reference = luaL_ref(state, LUA_REGISTRYINDEX);
  assert(reference > LUA_RIDX_LAST);
  luaL_unref(state, LUA_REGISTRYINDEX, reference);
  lua_pushinteger(state, 1);
  assert(luaL_ref(state, LUA_REGISTRYINDEX) == reference);
}

static void checkCollector(lua_State* state) {
  lua_gc(state, LUA_GCGEN);
  assert(lua_gc(state, LUA_GCINC) == LUA_GCGEN && lua_gc(state, LUA_GCISRUNNING));
  const int pause = lua_gc(state, LUA_GCPARAM, LUA_GCPPAUSE, 400);
  assert(lua_gc(state, LUA_GCPARAM, LUA_GCPPAUSE, -1) == 400 && lua_gc(state, LUA_GCPARAM, LUA_GCPPAUSE, pause) == 400);
  lua_gc(state, LUA_GCSTEP, (size_t)1 << 20);
}

static int noteEnd(lua_State* state, const void* bytes, size_t size, void* ends) {
  (void)state;
  assert(*(int*)ends == 0);
  *(int*)ends = bytes == NULL && size == 0;
  return 0;
}

static void checkDump(lua_State* state) {
  int has_ended = 0;
  luaL_loadstring(state, "return 1");
  assert(lua_dump(state, noteEnd, &has_ended, 0) == 0 && has_ended);
}

/* Gives its upvalue, its caller's count of extra arguments, and its argument as text. */
static int describe(lua_State* state) {
  char text[LUA_N2SBUFFSZ];
  lua_Debug caller;
  assert(lua_getstack(state, 1, &caller) && lua_getinfo(state, "Slutr", &caller));
  assert(!caller.istailcall && caller.nparams == 2 && caller.ntransfer == 0 && caller.short_src[0] != '\0');
  const unsigned size = lua_numbertocstring(state, 1, text);
  lua_pushvalue(state, lua_upvalueindex(1));
  lua_pushinteger(state, caller.extraargs);
  lua_pushlstring(state, text, size - 1);
  return 3;
}

int luaopen_host(lua_State* state) {
  luaL_checkversion(state);
  lua_pushliteral(state, "kept");
  lua_pushcclosure(state, describe, 1);
  lua_setglobal(state, "describe");
  run(state,
      "local object = setmetatable({}, {__call = function(_, number) return {describe(number)} end})"
      "for pass = 1, 1000 do assert(table.concat(object(0.1 + 0.2), ' ') == 'kept 1 0.30000000000000004') end");
  checkExternalStrings(state);
  checkRegistry(state);
  checkCollector(state);
  checkDump(state);
  return 0;
}

int main(void) {
  lua_State* state = lua_newstate(luaL_alloc, NULL, luaL_makeseed(NULL));
  luaL_openselectedlibs(state, LUA_GLIBK | LUA_LOADLIBK | LUA_STRLIBK | LUA_TABLIBK, LUA_MATHLIBK);
  run(state, "assert(not math and not io and require 'math'.pi and not package.preload.io)");
  luaL_requiref(state, "host", luaopen_host, 0);
  run(state, "print(_VERSION, pcall(require, 'limb.int') and 'Limb' or 'Lua')");
  lua_close(state);
  assert(released == 103);
  return 0;
}
