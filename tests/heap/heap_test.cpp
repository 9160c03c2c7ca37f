// Runs exercise.lua under stress, with an allocator that fails, and across the end of the shape ids.
#include <cstdlib>
#include <new>
#include <string>
#include <utility>

#include "limb.h"
#include "lua.hpp"
#include "testing.h"
#include "vm/gc/collector_state.h"

namespace {

using namespace limb::vm;

struct Budget {
  long allocations_left = -1;  // negative for no limit
  bool fails_once = false;
  bool has_failed = false;
  size_t bytes = 0;
};

void* allocate(void* data, void* block, size_t old_size, size_t new_size) {
  auto* budget = static_cast<Budget*>(data);
  if (block == nullptr) old_size = 0;
  if (new_size > old_size && budget->allocations_left-- == 0) {
    budget->has_failed = true;
    budget->allocations_left = budget->fails_once ? -1 : 0;
    return nullptr;
  }
  budget->bytes += new_size - old_size;
  if (new_size != 0) return std::realloc(block, new_size);
  std::free(block);
  return nullptr;
}

lua_State* openState(Budget* budget, const char* jit) {
  lua_State* state = lua_newstate(allocate, budget);
  luaL_openlibs(state);
  REQUIRE(limb_setoption(state, (std::string("--jit=") + jit).c_str()) == nullptr);
  return state;
}

int loadAndRun(lua_State* state) {
  if (luaL_loadfile(state, "exercise.lua") != LUA_OK) lua_error(state);
  lua_call(state, 0, 0);
  return 0;
}

// Empty, or the error.
std::string exercise(lua_State* state) {
  lua_settop(state, 0);
  lua_pushcfunction(state, loadAndRun);
  return lua_pcall(state, 0, 0, 0) == LUA_OK ? "" : lua_tostring(state, -1);
}

std::string faultOf(lua_State* state) {
  const char* fault = checkHeap(state->global);
  return fault == nullptr ? "" : fault;
}

Budget new_budget;  // for `new`, which the compiler uses

}  // namespace

void* operator new(size_t size, const std::nothrow_t&) noexcept { return std::malloc(size); }
void* operator new(size_t size) {
  if (new_budget.allocations_left-- != 0) return std::malloc(size);
  new_budget = {.allocations_left = 0, .has_failed = true};
  throw std::bad_alloc();
}
void operator delete(void* block) noexcept { std::free(block); }
void operator delete(void* block, size_t) noexcept { std::free(block); }

TEST_CASE("the heap is sound at every safepoint") {
  Budget budget;
  lua_State* state = openState(&budget, GENERATE("off", "eager", "baseline"));
  lua_gc(state, GENERATE(LUA_GCINC, LUA_GCGEN), 0, 0, 0);
  setStress(state->global, Stress::CollectAndCheck);
  CHECK(exercise(state).empty());
  lua_close(state);
  CHECK(budget.bytes == 0);
}

TEST_CASE("the checker finds a store with no barrier") {
  Budget budget;
  lua_State* state = openState(&budget, "off");
  REQUIRE(luaL_dostring(state, "return {field = 1}") == LUA_OK);
  lua_gc(state, LUA_GCCOLLECT);
  CHECK(faultOf(state).empty());
  state->top[-1].table->slots[0] = Value::ofObject(newTable(state));
  CHECK(faultOf(state) == "a store with no barrier");
  lua_close(state);
}

TEST_CASE("any allocation may fail") {
  const char* jit = GENERATE("off", "eager", "baseline");
  const bool fails_once = GENERATE(true, false);
  for (long allowed = 0;; allowed++) {
    CAPTURE(jit, fails_once, allowed);
    Budget budget;
    lua_State* state = openState(&budget, jit);
    budget.allocations_left = allowed;
    budget.fails_once = fails_once;
    const std::string error = exercise(state);
    budget.allocations_left = -1;
    if (!error.empty()) REQUIRE_THAT(error, ContainsSubstring("not enough memory"));
    REQUIRE(faultOf(state).empty());
    REQUIRE(exercise(state).empty());
    lua_close(state);
    REQUIRE(budget.bytes == 0);
    if (!budget.has_failed) break;
  }
}

TEST_CASE("any allocation of the compiler's may fail", "[compiler]") {
  const char* source = R"(
    local function twice(n, ...) return n * 2 + select('#', ...) end
    local sum, next_odd = 0, coroutine.wrap(function() for n = 1, 99, 2 do coroutine.yield(n) end end)
    scale = 1
    for i = 1, 12 do
      if i == 6 then scale = 2 end
      sum = sum + (i % 3 == 0 and twice(i) or #{i, i}) * scale + next_odd()
    end
    return sum)";
  long allowed = 0;
  for (bool has_failed = true; has_failed; allowed++) {
    CAPTURE(allowed);
    Budget budget;
    lua_State* state = openState(&budget, "eager");
    new_budget = {allowed};
    const bool has_raised = luaL_dostring(state, source) || luaL_dostring(state, source);
    has_failed = std::exchange(new_budget, {}).has_failed;
    REQUIRE((!has_raised && lua_tointeger(state, 1) == 282 && lua_tointeger(state, 2) == 282));
    lua_close(state);
    REQUIRE(budget.bytes == 0);
  }
  CHECK(allowed > 100);
}

TEST_CASE("a state that cannot be made leaves nothing behind") {
  lua_State* state = nullptr;
  for (long allowed = 0; state == nullptr; allowed++) {
    Budget budget{allowed};
    state = lua_newstate(allocate, &budget);
    if (state != nullptr) lua_close(state);
    REQUIRE(budget.bytes == 0);
  }
}

TEST_CASE("shape ids start afresh when they run out") {
  Budget budget;
  lua_State* state = openState(&budget, GENERATE("off", "eager", "baseline"));
  state->global->heap.collector->next_shape_id = kLastSafeShapeId - GENERATE(0, 5, 10);
  CHECK(exercise(state).empty());
  CHECK(state->global->heap.collector->next_shape_id < 10000);
  CHECK(faultOf(state).empty());
  lua_close(state);
}

TEST_CASE("few of a C module's objects wait for their finalizers, whatever their size") {
  static int waiting = 0;
  Budget budget;
  lua_State* state = openState(&budget, "on");
  lua_gc(state, GENERATE(LUA_GCINC, LUA_GCGEN), 0, 0, 0);
  const size_t size = GENERATE(8, 10000);
  luaL_newmetatable(state, "handle");
  lua_pushcclosure(
      state, [](lua_State*) { return --waiting, 0; }, 0);
  lua_setfield(state, -2, "__gc");
  int most = 0;
  for (int count = 0; count < 20000; count++) {
    lua_newuserdatauv(state, size, 0);
    luaL_setmetatable(state, "handle");
    lua_pop(state, 1);
    most = std::max(most, ++waiting);
  }
  CHECK(most < (size == 8 ? 1000 : 100));
  lua_close(state);
  CHECK(waiting == 0);
}
