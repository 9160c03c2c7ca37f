// A host may keep a state for each connection or each actor, so one that has run hot code has to stay small.
#include <malloc.h>

#include <deque>
#include <fstream>

#include "../api/fixture.h"

namespace {

constexpr size_t kStateCount = 300;

// In KB.
size_t addressSpace() {
  size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * 4;
}
size_t allocated() { return mallinfo2().uordblks >> 10; }

}  // namespace

TEST_CASE("states that have run hot loops take little memory and address space") {
  const size_t space_before = addressSpace();
  const size_t allocated_before = allocated();
  std::deque<Lua> states(kStateCount);
  for (const Lua& state : states)
    REQUIRE(state.run("local sum = 0 for i = 1, 5000 do last = {i} sum = sum + i end return sum") == "12502500");
  CHECK((addressSpace() - space_before) / kStateCount < 400);
  CHECK((allocated() - allocated_before) / kStateCount < 150);
}

TEST_CASE("states take turns in the middle of recording and compiling") {
  const Lua outer;
  const Lua inner;
  const auto run_inner = [](lua_State* L) {
    const auto* other = static_cast<const Lua*>(lua_touserdata(L, lua_upvalueindex(1)));
    lua_pushstring(L, other->run("local n = 0 for i = 1, 100 do n = n + i end return n").c_str());
    return 1;
  };
  lua_pushlightuserdata(outer.L, const_cast<Lua*>(&inner));
  lua_pushcclosure(outer.L, run_inner, 1);
  lua_setglobal(outer.L, "inner");
  CHECK(outer.run("local sum = 0 for i = 1, 2000 do sum = sum + i + inner() end return sum") == "12101000");
}
