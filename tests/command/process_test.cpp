// Limb in a host's process: after fork, on several threads, and where executable memory is denied.
#include <limb.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <ctime>
#include <lua.hpp>
#include <thread>
#include "testing.h"

namespace {

lua_State* openState() {
  lua_State* state = luaL_newstate();
  luaL_openlibs(state);
  limb_setoption(state, "--jit=on");
  return state;
}

lua_Unsigned traceCount(lua_State* state) {
  lua_Unsigned value = 0;
  for (int index = 0; const char* name = limb_statistic(state, index, &value); ++index) {
    if (std::strcmp(name, "traces") == 0) return value;
  }
  std::abort();
}

// Makes the global function `name`, a hot loop that allocates, whose result depends on `factor`.
void define(lua_State* state, const char* name, int factor) {
  const char* code = lua_pushfstring(
      state, "function %s() local t = {0} for i = 1, 10000 do t = {t[1] + i * %d} kept = t end return t[1] end", name,
      factor);
  (void)luaL_dostring(state, code);
  lua_settop(state, 0);
}

bool computes(lua_State* state, const char* name, int factor) {
  lua_getglobal(state, name);
  const bool is_right =
      lua_pcall(state, 0, 1, 0) == LUA_OK && lua_tointeger(state, -1) == lua_Integer{50005000} * factor;
  lua_settop(state, 0);
  return is_right;
}

bool compilesAnother(lua_State* state, const char* name, int factor) {
  const lua_Unsigned before = traceCount(state);
  define(state, name, factor);
  return computes(state, name, factor) && traceCount(state) > before;
}

template <typename Check>
bool holdsInChild(Check check) {
  const pid_t child = fork();
  if (child == 0) _exit(check() ? 0 : 1);
  int status = 1;
  return waitpid(child, &status, 0) == child && status == 0;
}

// From here on, this process's mmap and mprotect fail when they ask for executable memory.
bool denyExecutableMemory() {
  sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_mmap, 1, 0),
      BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_mprotect, 0, 3),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, args[2])),
      BPF_JUMP(BPF_JMP | BPF_JSET, PROT_EXEC, 0, 1),
      BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EACCES),
      BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
  };
  const sock_fprog program{std::size(rules), rules};
  return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

}  // namespace

TEST_CASE("parent and child both go on compiling, and neither changes the other's code", "[compiler]") {
  lua_State* state = openState();
  REQUIRE(compilesAnother(state, "shared", 2));
  CHECK(holdsInChild([&] {
    return computes(state, "shared", 2) && compilesAnother(state, "shared", 3) && compilesAnother(state, "own", 4);
  }));
  CHECK(computes(state, "shared", 2));
  CHECK(compilesAnother(state, "own", 5));
  lua_close(state);
}

TEST_CASE("states on different threads compile at the same time", "[threads][compiler]") {
  bool results[2] = {};
  const auto work = [&results](int index) {
    lua_State* state = openState();
    results[index] = true;
    for (int round = 1; round <= 50; ++round) results[index] &= compilesAnother(state, "f", 2 * round + index);
    lua_close(state);
  };
  std::thread other(work, 1);
  work(0);
  other.join();
  CHECK(results[0]);
  CHECK(results[1]);
}

TEST_CASE("states on different threads use every library, and keep their own limits", "[threads]") {
  static constexpr const char* kTour = R"(
    local u256, V = require "limb.int".u256, require "limb.simd".f32x8
    local samples, x, words = require "limb.array".new("f32", 8), u256(3), {}
    for i = 1, 300 do
      x = x:mulmod(x + i, u256.maxvalue - 188)
      V(i):log():store(samples, 1)
      words[i] = ("%x %g %s"):format(x, math.random(), os.date("!%Y", i)):gsub("%d+", string.upper)
      pcall(coroutine.wrap(error), setmetatable({}, {__gc = function() end}))
    end
    table.sort(words))";
  lua_State* states[2] = {openState(), openState()};
  int stops[2] = {};
  static std::atomic<bool> is_spinning;
  lua_register(states[1], "started", [](lua_State*) {
    is_spinning = true;
    is_spinning.notify_all();
    return 0;
  });
  const auto work = [&](int index) {
    lua_State* state = states[index];
    limb_setoption(state, "--profile=/dev/null");
    for (int round = 0; round < 10 && luaL_dostring(state, kTour) == LUA_OK; ++round) {
      limb_settimeout(state, 0.002);
      stops[index] += luaL_dostring(state, "while true do end") != LUA_OK && limb_stopped(state) == LIMB_OUTOFTIME;
      limb_settimeout(state, 0);
    }
  };
  std::thread other([&] {
    work(1);
    stops[1] += luaL_dostring(states[1], "started() while true do end") != LUA_OK;
  });
  work(0);
  lua_close(states[0]);
  is_spinning.wait(false);
  limb_interrupt(states[1]);
  other.join();
  lua_close(states[1]);
  CHECK(stops[0] == 10);
  CHECK(stops[1] == 11);
}

TEST_CASE("the profiler reads nothing that a closing state has freed", "[compiler]") {
  // What is freed cannot be read again, and freeing is slow enough for ticks to fall between the blocks.
  const lua_Alloc allocate = [](void*, void* block, size_t old_size, size_t size) -> void* {
    void* fresh = size == 0 ? nullptr : mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (block == nullptr) return fresh;
    if (fresh != nullptr) std::memcpy(fresh, block, std::min(old_size, size));
    mprotect(block, old_size, PROT_NONE);
    for (const std::clock_t start = std::clock(); std::clock() - start < CLOCKS_PER_SEC / 500;) {
    }
    return fresh;
  };
  CHECK(holdsInChild([allocate] {
    lua_State* state = lua_newstate(allocate, nullptr);
    const bool has_run = limb_setoption(state, "--profile=/dev/null") == nullptr &&
                         luaL_dostring(state, "for i = 1, 1000 do kept = {i} end") == LUA_OK;
    lua_close(state);
    return has_run;
  }));
}

TEST_CASE("scripts run interpreted where executable memory is denied", "[compiler]") {
  CHECK(holdsInChild([] {
    if (!denyExecutableMemory()) return false;
    lua_State* state = openState();
    define(state, "f", 2);
    return computes(state, "f", 2) && computes(state, "f", 2) && traceCount(state) == 0;
  }));
}

TEST_CASE("scripts go on when executable memory is denied after some were compiled", "[compiler]") {
  CHECK(holdsInChild([] {
    lua_State* state = openState();
    if (!compilesAnother(state, "early", 2) || !denyExecutableMemory()) return false;
    define(state, "late", 3);
    return computes(state, "late", 3) && computes(state, "early", 2) && computes(state, "late", 3);
  }));
}

TEST_CASE("a running trace survives the denial of executable memory", "[compiler]") {
  const char* change = GENERATE("load('for i = 1, 1000 do end')()", "scale = 2 scale = 1");
  CHECK(holdsInChild([change] {
    lua_State* state = openState();
    lua_register(state, "deny", [](lua_State* caller) {
      if (lua_tointeger(caller, 1) == 900 && denyExecutableMemory())
        (void)luaL_dostring(caller, lua_tostring(caller, 2));
      return 0;
    });
    luaL_loadstring(state, R"(scale = 1
      local sum = 0
      for i = 1, 1000 do deny(i, ...) if i % 2 == 0 then sum = sum + i * scale end end
      return sum)");
    lua_pushstring(state, change);
    return lua_pcall(state, 1, 1, 0) == LUA_OK && lua_tointeger(state, -1) == 250500 && traceCount(state) > 0;
  }));
}
