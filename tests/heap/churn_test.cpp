// A host that loads, heats and drops chunks for ever must not grow.
#include <algorithm>
#include <cstring>
#include <fstream>
#include <string>

#include "limb.h"
#include "lua.hpp"
#include "testing.h"

namespace {

struct Footprint {
  long resident = 0;  // in kB
  long code = 0;

  // Raises both to the process's present figures.
  void sample() {
    Footprint now;
    bool is_code = false;
    std::ifstream mappings("/proc/self/smaps");
    for (std::string line; std::getline(mappings, line);) {
      if (line.find(' ') > line.find('-')) is_code = line.find(" r-xp 00000000 00:00 0 ") != std::string::npos;
      if (!line.starts_with("Rss:")) continue;
      const long size = std::stol(line.substr(4));
      now.resident += size;
      now.code += is_code ? size : 0;
    }
    *this = {std::max(resident, now.resident), std::max(code, now.code)};
  }
};

lua_Unsigned traceCount(lua_State* state) {
  lua_Unsigned value = 0;
  for (int index = 0; std::strcmp(limb_statistic(state, index, &value), "traces") != 0;) ++index;
  return value;
}

// Each chunk has a field name, and so a shape, of its own, and depends on globals that outlive it.
bool runsChunk(lua_State* state, int number) {
  const char* source = lua_pushfstring(
      state, "local t = {key%d = 0} for i = 1, 100 do t.key%d = t.key%d + math.min(i, step) end return t.key%d", number,
      number, number, number);
  const bool is_right = luaL_dostring(state, source) == LUA_OK && lua_tointeger(state, -1) == 199;
  lua_settop(state, 0);
  return is_right;
}

}  // namespace

TEST_CASE("memory and code hold steady over 100,000 chunks") {
  constexpr int kChunks = 100000;
  lua_State* state = luaL_newstate();
  luaL_openlibs(state);
  REQUIRE(limb_setoption(state, "--jit=eager") == nullptr);  // or else such chunks soon stop being compiled
  REQUIRE(luaL_dostring(state, "step = 2") == LUA_OK);
  Footprint halves[2];
  for (int number = 0; number < kChunks; ++number) {
    if (!runsChunk(state, number)) FAIL("chunk " << number << " went wrong");
    if (number % 250 == 0) halves[number * 2 / kChunks].sample();
  }
  CAPTURE(halves[0].resident, halves[1].resident, halves[0].code, halves[1].code, traceCount(state));
  CHECK(traceCount(state) >= kChunks);
  CHECK(halves[0].code > 8);
  CHECK(halves[1].resident < halves[0].resident * 5 / 4);
  CHECK(halves[1].code < halves[0].code * 5 / 4 + 1024);
  lua_close(state);
}
