// A lua_Alloc that refuses past some total, as hosts use to cap a state.
#include <cstdlib>
#include <string>

#include "limb.h"
#include "lua.hpp"
#include "testing.h"
#include "vm/gc/collector_state.h"

namespace {

using namespace limb::vm;

constexpr size_t kKilobyte = 1024;

class CappedState {
 public:
  CappedState(size_t first_cap, const char* jit) : cap(first_cap) {
    luaL_openlibs(L);
    limb_setoption(L, jit);
  }
  CappedState(const CappedState&) = delete;
  ~CappedState() {
    lua_close(L);
    CHECK(held == 0);
  }

  // Empty, or the error.
  std::string run(const std::string& source) const {
    return luaL_dostring(L, source.c_str()) == LUA_OK ? "" : lua_tostring(L, -1);
  }
  size_t unpledgedBytes() const { return L->global->heap.collector->unpledged_pages * kOverdraftPageSize; }

  size_t cap;
  size_t held = 0;
  lua_State* L = lua_newstate(allocate, this);

 private:
  static void* allocate(void* data, void* block, size_t old_size, size_t new_size) {
    auto* state = static_cast<CappedState*>(data);
    if (block == nullptr) old_size = 0;
    if (new_size > old_size && state->held + new_size - old_size > state->cap) return nullptr;
    state->held += new_size - old_size;
    if (new_size != 0) return std::realloc(block, new_size);
    std::free(block);
    return nullptr;
  }
};

}  // namespace

TEST_CASE("a script that keeps catching the error does not pass the cap, and the state recovers") {
  const CappedState state(128 * kKilobyte, GENERATE("--jit=off", "--jit=on", "--jit=eager", "--jit=baseline"));
  const std::string link =
      GENERATE("{kept}", "table.pack(kept)", "(function(old) return function() return old end end)(kept)",
               "setmetatable({}, {kept, __gc = false})", "{kept, ('x'):gmatch '.'}");
  CAPTURE(link);
  REQUIRE(state
              .run("kept, caught = false, 0 local function grow() while true do kept = " + link + R"( end end
    for _ = 1, 1000 do caught = caught + (pcall(grow) and 0 or 1) end
    size, kept = collectgarbage "count", false)")
              .empty());
  CHECK(state.unpledgedBytes() <= 8 * kKilobyte);
  lua_gc(state.L, LUA_GCCOLLECT);
  CHECK(!state.L->global->heap.is_overdrawn);
  CHECK(state.run("assert(caught == 1000 and size < 128 + 8)").empty());
  CHECK(checkHeap(state.L->global) == nullptr);
}

TEST_CASE("objects that outlive their overdraft count against the cap") {
  const CappedState state(256 * kKilobyte, "--jit=eager");
  REQUIRE(state
              .run(R"(
    local function fill() while true do kept = {kept} end end
    local survivors = {}
    for i = 1, 300 do survivors[i] = fill end
    for i = 1, 300 do
      pcall(fill)
      survivors[i], kept = kept, false
      if survivors[i] then survivors[i][1] = false end
    end)")
              .empty());
  CHECK(state.unpledgedBytes() <= 8 * kKilobyte);
}

TEST_CASE("small scripts run within 64 KB") {
  const CappedState state(64 * kKilobyte, GENERATE("--jit=off", "--jit=on", "--jit=eager", "--jit=baseline"));
  CHECK(state.run(GENERATE("for i = 1, 100000 do last = {i, tostring(i)} end",
                           "local t = {} for i = 1, 50000 do t[i % 50 + 1] = {i} end",
                           "local step = coroutine.wrap(function() while true do coroutine.yield {} end end) "
                           "for i = 1, 10000 do step() end",
                           "for i = 1, 5000 do assert(('%d apples'):format(i):gsub('%d+', '') == ' apples') end")) ==
        "");
}

TEST_CASE("lua_setmetatable raises no memory error") {
  constexpr int kCount = 400;
  CappedState state(SIZE_MAX, "--jit=off");
  lua_State* L = state.L;
  REQUIRE(state
              .run(R"(
    finalized = 0
    local function finalize() finalized = finalized + 1 end
    local objects, metatables = {}, {}
    for i = 1, 400 do
      objects[i], metatables[i] = {["key" .. i] = i}, {__gc = finalize, __mode = i % 2 == 0 and "k" or nil, id = i}
    end
    return objects, metatables)")
              .empty());
  for (int index = 1; index <= kCount; index += 3) {
    lua_newuserdatauv(L, 8, 0);
    lua_rawseti(L, 1, index);
  }
  lua_gc(L, LUA_GCCOLLECT);
  state.cap = 0;
  for (int index = 1; index <= kCount; index++) {  // an error would panic
    lua_rawgeti(L, 1, index);
    lua_rawgeti(L, 2, index);
    lua_setmetatable(L, -2);
    lua_pop(L, 1);
  }
  CHECK(L->global->heap.collector->loans != nullptr);
  CHECK(state.run("return {}") == "not enough memory");
  state.cap = SIZE_MAX;
  lua_settop(L, 1);
  lua_setglobal(L, "objects");
  CHECK(state.run(R"(
    for i, object in ipairs(objects) do assert(getmetatable(object).id == i) end
    objects = nil
    collectgarbage()
    assert(finalized == 400))") == "");
  CHECK(checkHeap(L->global) == nullptr);
}
