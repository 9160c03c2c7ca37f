// Runs the collector while malloc refuses. The linker sends the library's calls of malloc and realloc here.
#include <cstdlib>
#include <string>

#include "limb.h"
#include "lua.hpp"
#include "testing.h"
#include "vm/gc/collector_state.h"

using namespace limb::vm;

void* realMalloc(size_t size) asm("__real_malloc");
void* realRealloc(void* block, size_t size) asm("__real_realloc");
void* fallibleMalloc(size_t size) asm("__wrap_malloc");
void* fallibleRealloc(void* block, size_t size) asm("__wrap_realloc");

namespace {

struct Shortage {
  long calls_left = -1;  // negative for no limit
  bool fails_once = false;
  bool has_failed = false;

  bool refuses() {
    if (calls_left < 0 || calls_left-- != 0) return false;
    calls_left = fails_once ? -1 : 0;
    return has_failed = true;
  }
};

Shortage of_malloc;
Shortage of_allocator;

void* allocate(void*, void* block, size_t old_size, size_t new_size) {
  if (new_size == 0) return std::free(block), nullptr;
  return (block == nullptr || new_size > old_size) && of_allocator.refuses() ? nullptr : realRealloc(block, new_size);
}

// Takes a few steps, which in incremental mode leave a major cycle unfinished.
int collectAndCheck(lua_State* state) {
  for (int step = 0; step < 2; step++) {
    lua_gc(state, LUA_GCSTEP, 0);
    if (const char* fault = checkHeap(state->global)) luaL_error(state, "%s", fault);
  }
  return 0;
}

class State {
 public:
  explicit State(const char* jit) {
    luaL_openlibs(L);
    limb_setoption(L, jit);
    lua_register(L, "collect", collectAndCheck);
  }
  State(const State&) = delete;
  ~State() {
    of_malloc = of_allocator = {};
    lua_close(L);
  }

  // Calls the function on the stack. Empty, or the error.
  std::string call() const { return lua_pcall(L, 0, 0, 0) == LUA_OK ? "" : lua_tostring(L, -1); }

  lua_State* L = lua_newstate(allocate, nullptr);
};

}  // namespace

void* fallibleMalloc(size_t size) { return of_malloc.refuses() ? nullptr : realMalloc(size); }
void* fallibleRealloc(void* block, size_t size) { return of_malloc.refuses() ? nullptr : realRealloc(block, size); }

TEST_CASE("any work list may fail to grow") {
  const int mode = GENERATE(LUA_GCINC, LUA_GCGEN);
  const bool fails_once = GENERATE(true, false);
  const bool is_stopped = GENERATE(true, false);  // so that more piles up for each collection
  long allowed = 0;
  for (bool has_failed = true; has_failed; allowed++) {
    CAPTURE(mode, fails_once, is_stopped, allowed);
    const State state("--jit=off");
    lua_gc(state.L, mode, 0, 0, 0);
    if (is_stopped) lua_gc(state.L, LUA_GCSTOP);
    REQUIRE(luaL_loadfile(state.L, "shortage.lua") == LUA_OK);
    of_malloc = {allowed, fails_once};
    REQUIRE(state.call() == "");
    has_failed = of_malloc.has_failed;
    REQUIRE(checkHeap(state.L->global) == nullptr);
  }
  CHECK(allowed > 20);
}

TEST_CASE("with no memory to be had, a script gets errors, owes little, and the state recovers") {
  const State state(GENERATE("--jit=off", "--jit=on", "--jit=eager", "--jit=baseline"));
  const Collector* collector = state.L->global->heap.collector;
  REQUIRE(luaL_dostring(state.L, R"(
    function grow(count) for _ = 1, count do list = {list} end end
    function hoard(count)
      for _ = 1, 20 do caught = caught + (pcall(grow, count or 1e9) and 0 or 1) end
    end
    caught = 0
    hoard(200))") == LUA_OK);
  // In all, the rounds borrow more than the reserve has.
  for (int round = 0; round < 1100; round++) {
    REQUIRE(luaL_dostring(state.L, "caught = 0 list = false collectgarbage()") == LUA_OK);
    REQUIRE(collector->owed_pages == 0);
    lua_getglobal(state.L, "hoard");
    of_malloc = of_allocator = {0};
    const std::string error = state.call();
    of_malloc = of_allocator = {};
    REQUIRE(error.empty());
    REQUIRE((collector->owed_pages > 0 && collector->owed_pages < 4));
    REQUIRE(luaL_dostring(state.L, "assert(caught == 20)") == LUA_OK);
  }
  CHECK(checkHeap(state.L->global) == nullptr);
}

TEST_CASE("an object whose finalizer cannot be registered keeps its old metatable") {
  const State state("--jit=off");
  REQUIRE(luaL_dostring(state.L, R"(
    objects, registered, finalized = {}, 0, 0
    Finalized = {__gc = function() finalized = finalized + 1 end}
    for i = 1, 500 do objects[i] = {} end
    local function register() for _, object in ipairs(objects) do setmetatable(object, Finalized) end end
    return register)") == LUA_OK);
  of_allocator = {8};
  const std::string error = state.call();
  of_allocator = {};
  REQUIRE(error == "not enough memory");
  CHECK(luaL_dostring(state.L, R"(
    for _, object in ipairs(objects) do registered = registered + (getmetatable(object) and 1 or 0) end
    objects = nil
    collectgarbage()
    assert(registered > 0 and registered < 500 and finalized == registered))") == LUA_OK);
}
