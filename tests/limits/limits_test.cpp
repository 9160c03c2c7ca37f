// Deadlines, interrupts, the memory limit and the sandbox, as a host uses them. A limit that fails to hold shows as a
// test that never ends.
#include <limb.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <lua.hpp>
#include <string>
#include <thread>
#include <vector>
#include "testing.h"

namespace {

constexpr size_t kMegabyte = size_t{1} << 20;
constexpr const char* kSpin = "while true do end";
constexpr const char* kWork = "local t = {} for i = 1, 1000 do t[i] = {i} end return #t";

class Sandbox {
 public:
  explicit Sandbox(const char* mode = "--jit=on") {
    limb_setoption(L, mode);
    limb_opensandbox(L);
    define("print", [](lua_State*) { return ++printed, 0; });
    printed = 0;
  }
  Sandbox(const Sandbox&) = delete;
  ~Sandbox() {
    limb_interrupt(L);
    lua_close(L);
  }

  void define(const char* name, lua_CFunction function) const { lua_register(L, name, function); }

  // The first result or the error, as text.
  std::string run(const std::string& source) {
    status = luaL_loadbuffer(L, source.data(), source.size(), "=test");
    if (status == LUA_OK) status = lua_pcall(L, 0, 1, 0);
    std::string text = luaL_tolstring(L, -1, nullptr);
    lua_settop(L, 0);
    return text;
  }

  // Puts the runaways of one kind in a global, and gives their names.
  std::vector<std::string> loadRunaways(const char* kind) const {
    REQUIRE(luaL_dofile(L, RUNAWAYS) == LUA_OK);
    lua_getfield(L, -1, kind);
    std::vector<std::string> names;
    for (lua_pushnil(L); lua_next(L, -2) != 0; lua_pop(L, 1)) names.emplace_back(lua_tostring(L, -2));
    lua_setglobal(L, "runaways");
    lua_settop(L, 0);
    return names;
  }

  void awaitDeadline() const {
    while (limb_stopped(L) == 0) usleep(100);
  }

  static inline int printed = 0;
  lua_State* L = luaL_newstate();
  int status = LUA_OK;
};

lua_Unsigned statistic(lua_State* state, const std::string& wanted) {
  lua_Unsigned value = 0;
  for (int index = 0; limb_statistic(state, index, &value) != wanted;) ++index;
  return value;
}

}  // namespace

TEST_CASE("a deadline stops each runaway, and the state stays usable") {
  const char* mode = GENERATE("--jit=off", "--jit=on", "--jit=eager", "--jit=baseline");
  for (const std::string& name : Sandbox().loadRunaways("time")) {
    CAPTURE(mode, name);
    Sandbox sandbox(mode);
    sandbox.loadRunaways("time");
    limb_settimeout(sandbox.L, 0.015);
    CHECK_THAT(sandbox.run("runaways." + name + "()"), ContainsSubstring("ran out of time (the limit is 0.015 s)"));
    CHECK(sandbox.status == LUA_ERRRUN);
    CHECK(limb_stopped(sandbox.L) == LIMB_OUTOFTIME);
    CHECK(Sandbox::printed == 0);
    limb_settimeout(sandbox.L, 0);
    CHECK(sandbox.run("return select(2, pcall(error, 'caught', 0))") == "caught");
  }
}

TEST_CASE("the memory limit stops each runaway, and the state stays usable") {
  const char* mode = GENERATE("--jit=off", "--jit=on", "--jit=eager", "--jit=baseline");
  for (const std::string& name : Sandbox().loadRunaways("memory")) {
    CAPTURE(mode, name);
    Sandbox sandbox(mode);
    sandbox.loadRunaways("memory");
    limb_setmaxmemory(sandbox.L, kMegabyte);
    CHECK(sandbox.run("runaways." + name + "()") == "not enough memory");
    CHECK(sandbox.status == LUA_ERRMEM);
    CHECK(limb_usedmemory(sandbox.L) < kMegabyte + kMegabyte / 8);
    CHECK(sandbox.run(kWork) == "1000");
    CHECK(limb_stopped(sandbox.L) == 0);
  }
}

TEST_CASE("a script can catch a memory error, and garbage does not count against it") {
  Sandbox sandbox;
  limb_setmaxmemory(sandbox.L, kMegabyte);
  CHECK(limb_maxmemory(sandbox.L) == kMegabyte);
  CHECK(sandbox.run("return select(2, pcall(string.rep, 'x', 1e7))") == "not enough memory");
  CHECK(sandbox.status == LUA_OK);
  CHECK(sandbox.run("local live = ('x'):rep(6e5) for i = 1, 1e5 do last = {i, i .. ''} end return #live") == "600000");
}

TEST_CASE("garbage that waits for finalizers does not keep a state at its limit") {
  Sandbox sandbox(GENERATE("--jit=off", "--jit=on", "--jit=eager", "--jit=baseline"));
  limb_setmaxmemory(sandbox.L, kMegabyte);
  CHECK(sandbox.run(R"(local list = setmetatable({}, {__gc = function() print() end})
    local function grow() while true do list[1] = {list[1]} end end
    for _ = 1, 100 do pcall(grow) end
    grow())") == "not enough memory");
  lua_gc(sandbox.L, LUA_GCCOLLECT);
  CHECK(sandbox.run(kWork) == "1000");
  CHECK(Sandbox::printed == 1);
}

TEST_CASE("the lists of objects with finalizers count against the limit") {
  Sandbox sandbox("--jit=off");
  const std::string fill = "local list for _ = 1, 2e4 do list = setmetatable({list}, Kind) end kept = list";
  const auto growth = [&](const std::string& kind) {
    sandbox.run("kept = nil Kind = " + kind + " collectgarbage() collectgarbage()");
    const size_t before = limb_usedmemory(sandbox.L);
    sandbox.run(fill + " collectgarbage()");
    return limb_usedmemory(sandbox.L) - before;
  };
  const size_t plain = growth("{}");
  CHECK(growth("{__gc = type}") > plain + 20000 * sizeof(void*));
}

TEST_CASE("the memory in use is what the allocator holds, and the compiled code", "[compiler]") {
  size_t held = 0;
  const lua_Alloc count = [](void* total, void* block, size_t old_size, size_t size) -> void* {
    *static_cast<size_t*>(total) += size - (block == nullptr ? 0 : old_size);
    return size == 0 ? (std::free(block), nullptr) : std::realloc(block, size);
  };
  lua_State* state = lua_newstate(count, &held);
  luaL_openlibs(state);
  limb_setoption(state, "--jit=off");
  REQUIRE(luaL_dostring(state, kWork) == LUA_OK);
  CHECK(limb_usedmemory(state) == held);
  limb_setoption(state, "--jit=on");
  REQUIRE(luaL_dostring(state, kWork) == LUA_OK);
  CHECK(statistic(state, "code_bytes") > 0);
  CHECK(limb_usedmemory(state) > held + statistic(state, "code_bytes"));
  limb_setoption(state, "--jit=off");
  CHECK(limb_usedmemory(state) == held);
  lua_close(state);
}

TEST_CASE("compiled code leaves most of the memory limit to the script", "[compiler]") {
  Sandbox sandbox("--jit=eager");
  limb_setmaxmemory(sandbox.L, 2 * kMegabyte);
  CHECK(sandbox.run(R"(kept = {}
    for n = 1, 600 do kept[n] = load("local t = {} for i = 1, 9 do t[i] = i * " .. n .. " end") kept[n]() end
    return #("x"):rep(6e5))") == "600000");
  const size_t with_code = limb_usedmemory(sandbox.L);
  limb_setoption(sandbox.L, "--jit=off");
  CHECK(with_code - limb_usedmemory(sandbox.L) == Approx(kMegabyte / 2).epsilon(0.1));
}

TEST_CASE("a deadline can be moved and removed") {
  Sandbox sandbox;
  CHECK(limb_timeleft(sandbox.L) == HUGE_VAL);
  limb_settimeout(sandbox.L, 1000);
  CHECK(limb_timeleft(sandbox.L) > 500);
  CHECK(sandbox.run(kWork) == "1000");
  for (int round = 0; round < 200; ++round) {
    limb_settimeout(sandbox.L, 1e-6 * (round + 1));
    if (round % 2 == 0) sandbox.awaitDeadline();
    limb_settimeout(sandbox.L, 1000);
    CHECK(sandbox.run(kWork) == "1000");
  }
  for (const double past : {-1.0, double{NAN}}) {
    limb_settimeout(sandbox.L, past);
    CHECK(limb_stopped(sandbox.L) == LIMB_OUTOFTIME);
    CHECK(limb_timeleft(sandbox.L) == 0);
  }
  limb_settimeout(sandbox.L, HUGE_VAL);
  CHECK(sandbox.run(kWork) == "1000");
}

TEST_CASE("a stop names the line that was running, and reaches the host's message handler") {
  Sandbox sandbox;
  sandbox.define("stop", [](lua_State* state) { return limb_interrupt(state), 0; });
  const std::string source = "pcall(function() stop()\nwhile true do end\nend)";
  CHECK(sandbox.run(source) == "test:2: interrupted by the host");
  limb_clearinterrupt(sandbox.L);
  lua_pushcclosure(
      sandbox.L, [](lua_State* state) { return lua_pushliteral(state, "handled"), 1; }, 0);
  luaL_loadstring(sandbox.L, source.c_str());
  CHECK(lua_pcall(sandbox.L, 0, 0, 1) == LUA_ERRRUN);
  CHECK(std::string(lua_tostring(sandbox.L, -1)) == "handled");
}

TEST_CASE("in a stopped state the host keeps the API, and finalizers wait") {
  Sandbox sandbox;
  sandbox.run("setmetatable({}, {__gc = function() print() end})");
  limb_interrupt(sandbox.L);
  for (int count = 0; count < 20000; ++count) lua_createtable(sandbox.L, 4, 4), lua_pop(sandbox.L, 1);
  lua_gc(sandbox.L, LUA_GCCOLLECT);
  CHECK_THAT(sandbox.run("print()"), ContainsSubstring("interrupted"));
  CHECK(Sandbox::printed == 0);
  limb_clearinterrupt(sandbox.L);
  lua_gc(sandbox.L, LUA_GCCOLLECT);
  CHECK(Sandbox::printed == 1);
}

TEST_CASE("a stop passes a host's function that swallows errors, and ends lua_resume") {
  Sandbox sandbox;
  sandbox.define("try", [](lua_State* state) { return lua_pcall(state, 0, 0, 0), 0; });
  sandbox.define("wait", [](lua_State* state) -> int {
    for (;;) limb_checkstop(state);
  });
  limb_settimeout(sandbox.L, 0.005);
  CHECK_THAT(sandbox.run("while true do try(wait) end"), ContainsSubstring("ran out of time"));
  lua_State* thread = lua_newthread(sandbox.L);
  luaL_loadstring(thread, kSpin);
  limb_settimeout(sandbox.L, 0.005);
  int count = 0;
  CHECK(lua_resume(thread, nullptr, 0, &count) == LUA_ERRRUN);
}

TEST_CASE("a signal handler interrupts compiled code") {
  static lua_State* target = nullptr;
  Sandbox sandbox;
  target = sandbox.L;
  std::signal(SIGALRM, [](int) { limb_interrupt(target); });
  const itimerval soon{{}, {0, 10000}};
  setitimer(ITIMER_REAL, &soon, nullptr);
  CHECK_THAT(sandbox.run(kSpin), ContainsSubstring("interrupted by the host"));
  CHECK(limb_stopped(sandbox.L) == LIMB_INTERRUPTED);
}

TEST_CASE("another thread interrupts compiled code") {
  Sandbox sandbox;
  for (int round = 0; round < 10; ++round) {
    std::thread other([&] { usleep(500 * round), limb_interrupt(sandbox.L); });
    CHECK_THAT(sandbox.run(kSpin), ContainsSubstring("interrupted by the host"));
    other.join();
    limb_clearinterrupt(sandbox.L);
  }
}

TEST_CASE("a deadline holds in the child of a fork", "[unemulated]") {
  Sandbox sandbox;
  limb_settimeout(sandbox.L, 0.05);
  const pid_t child = fork();
  const std::string first = sandbox.run(kSpin);
  limb_settimeout(sandbox.L, 0.005);
  const bool is_stopped = first.find("0.05 s") != std::string::npos && sandbox.run(kSpin).ends_with("0.005 s)");
  if (child == 0) _exit(is_stopped ? 0 : 1);
  int status = 1;
  waitpid(child, &status, 0);
  CHECK(status == 0);
  CHECK(is_stopped);
}

TEST_CASE("all that a sandboxed script can reach") {
  Sandbox sandbox;
  CHECK(sandbox.run(R"(local function keys(t)
      local names = {} for name in pairs(t) do names[#names + 1] = name end
      table.sort(names) return table.concat(names, " ")
    end
    return keys(_G) .. "; " .. keys(os))") ==
        "_G _VERSION assert collectgarbage coroutine error getmetatable ipairs load math next os pairs pcall print "
        "rawequal rawget rawlen rawset require select setmetatable string table tonumber tostring type utf8 xpcall; "
        "clock date difftime time");
  CHECK(sandbox.run("return require 'os' == os and require '_G' == _G and require 'limb.int'.u8(257)") == "1");
  for (const std::string name : {"io", "debug", "package", "limb.jit", "lpeg"}) {
    CHECK_THAT(sandbox.run("require '" + name + "'"), ContainsSubstring("not found in the sandbox"));
  }
  CHECK_THAT(sandbox.run("collectgarbage 'stop'"), ContainsSubstring("invalid option"));
  CHECK(sandbox.run("return collectgarbage 'count' > 0") == "true");
}

TEST_CASE("a sandbox loads no binary chunk, for the script or for the host") {
  Sandbox sandbox;
  CHECK_THAT(sandbox.run("return select(2, load(string.dump(function() end), 'x', 'b'))"),
             ContainsSubstring("binary chunk"));
  CHECK_THAT(sandbox.run(LUA_SIGNATURE "T"), ContainsSubstring("binary chunk"));
}

TEST_CASE("a sandbox finds the host's modules, and refuses a state that has libraries") {
  Sandbox sandbox;
  lua_getfield(sandbox.L, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  luaL_loadstring(sandbox.L, "return {name = ...}");
  lua_setfield(sandbox.L, -2, "own");
  CHECK(sandbox.run("return require 'own' == require 'own' and require 'own'.name") == "own");
  lua_pushcclosure(
      sandbox.L, [](lua_State* state) { return limb_opensandbox(state), 0; }, 0);
  CHECK(lua_pcall(sandbox.L, 0, 0, 0) == LUA_ERRRUN);
}
