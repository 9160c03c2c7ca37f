// The address space that compiled code takes, and what happens when the system has no more to give.
#include <limb.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <lua.hpp>
#include <string>
#include "testing.h"

namespace {

constexpr size_t kPageSize = 4096;
constexpr size_t kMegabyte = size_t{1} << 20;

// `compile(count)` makes that many hot loops, checks their results and keeps them. `kept_are_right()` runs them again.
constexpr const char* kScript = R"(
  local kept = {}
  scale = 1
  function compile(count)
    for _ = 1, count do
      local body = ("sum = sum + t[i %% 4 + 1] * %d * scale t[4] = 0 "):format(#kept + 1):rep(20)
      kept[#kept + 1] = load("local t, sum = { 1, 1, 1, 0 }, 0 for i = 1, 400 do " .. body .. " end return sum")
      assert(kept[#kept]() == 6000 * #kept * scale)
    end
  end
  function kept_are_right()
    for index, run in ipairs(kept) do assert(run() == 6000 * index * scale) end
  end)";

lua_State* openState() {
  lua_State* state = luaL_newstate();
  luaL_openlibs(state);
  limb_setoption(state, "--jit=eager");
  (void)luaL_dostring(state, kScript);
  return state;
}

bool runs(lua_State* state, const char* code) { return luaL_dostring(state, code) == LUA_OK; }

lua_Unsigned statistic(lua_State* state, const char* wanted) {
  lua_Unsigned value = 0;
  for (int index = 0; const char* name = limb_statistic(state, index, &value); ++index) {
    if (std::strcmp(name, wanted) == 0) return value;
  }
  std::abort();
}

size_t addressSpace() {
  size_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return pages * kPageSize;
}

template <typename Check>
bool holdsInChild(Check check) {
  const pid_t child = fork();
  if (child == 0) _exit(check() ? 0 : 1);
  int status = 1;
  return waitpid(child, &status, 0) == child && status == 0;
}

// Takes the page after each writable mapping with no name, the code cache's among them.
int blockGrowth(lua_State* state) {
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find(" rw-p ") == std::string::npos || line.find_first_of("/[") != std::string::npos) continue;
    auto* end = reinterpret_cast<void*>(std::stoull(line.substr(line.find('-') + 1), nullptr, 16));
    const void* taken = mmap(end, kPageSize, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
    if (taken == MAP_FAILED && errno != EEXIST) return luaL_error(state, "cannot map the page");
  }
  return 0;
}

// Splits one mapping until the system allows no more, which is also what changing a page's protection needs.
int useUpMappings(lua_State*) {
  size_t limit = 0;
  std::ifstream("/proc/sys/vm/max_map_count") >> limit;
  const size_t size = (limit + 2) * kPageSize;
  auto* pages = static_cast<char*>(mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  for (size_t offset = 0; mprotect(pages + offset, kPageSize, PROT_READ) == 0;) offset += 2 * kPageSize;
  return 0;
}

}  // namespace

TEST_CASE("code space starts small, and grows without dropping code") {
  lua_State* state = openState();
  const size_t before = addressSpace();
  REQUIRE(runs(state, "compile(1)"));
  CHECK(statistic(state, "traces") > 0);
  CHECK(addressSpace() - before < 3 * kMegabyte);
  REQUIRE(runs(state, "compile(1500) kept_are_right()"));
  CHECK(statistic(state, "code_bytes") > kMegabyte);
  CHECK(statistic(state, "flushes") == 0);
  lua_close(state);
}

TEST_CASE("code that cannot grow in place moves, under a running trace too") {
  CHECK(holdsInChild([] {
    lua_State* state = openState();
    lua_register(state, "block_growth", blockGrowth);
    if (!runs(state, "compile(1) block_growth() for i = 1, 500 do ('x'):gsub('.', function() compile(3) end) end"))
      return false;
    const lua_Unsigned traces = statistic(state, "traces");
    return statistic(state, "flushes") > 0 && runs(state, "compile(1) kept_are_right()") &&
           statistic(state, "traces") > traces;
  }));
}

#ifndef __SANITIZE_ADDRESS__  // its own allocator ends the process when it cannot map
TEST_CASE("scripts go on when there is no address space for more code") {
  CHECK(holdsInChild([] {
    lua_State* state = openState();
    if (!runs(state, "compile(1) require('limb.jit').off() compile(1500) require('limb.jit').set '--jit=eager'"))
      return false;
    const rlimit limit{addressSpace() + kMegabyte / 4, RLIM_INFINITY};
    return setrlimit(RLIMIT_AS, &limit) == 0 && runs(state, "kept_are_right() kept_are_right()");
  }));
}

TEST_CASE("scripts go on at the limit of mappings") {
  const char* change = GENERATE("compile(20)", "scale = 2");
  CHECK(holdsInChild([change] {
    lua_State* state = openState();
    lua_register(state, "use_up_mappings", useUpMappings);
    return runs(state, "compile(100) kept_are_right() use_up_mappings()") && runs(state, change) &&
           runs(state, "kept_are_right()");
  }));
}
#endif
