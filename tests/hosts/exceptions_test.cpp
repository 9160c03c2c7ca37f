// Exceptions, backtraces and the end of an OS thread pass through Lua code, whether or not it has been compiled.
#include <execinfo.h>
#include <pthread.h>

#include <algorithm>
#include <stdexcept>

#include "../api/fixture.h"

namespace {

// Each calls `f(pass)` from a hot place of another kind.
constexpr const char* kCallers[] = {
    "for i = 1, 30000 do f(i) end",
    "local t = setmetatable({}, {__index = function(_, i) return (f(i)) end}) for i = 1, 30000 do local _ = t[i] end",
    "local t = setmetatable({}, {__add = function(_, i) f(i) end}) for i = 1, 30000 do local _ = t + i end",
    "local function deep(n, i) if n == 0 then f(i) else deep(n - 1, i) end end for i = 1, 30000 do deep(20, i) end",
    ("local all = {f, f, function(i) f(i) end, setmetatable({}, {__call = function(_, i) f(i) end})} "
     "for i = 1, 30000 do all[i % 4 + 1](i) end"),
    "for i = 1, 30000 do ('x'):gsub('.', function() f(i) end) end",
};
constexpr lua_Integer kLatePass = 29999;

bool isLatePass(lua_State* L) { return lua_tointeger(L, 1) == kLatePass; }

int throwLate(lua_State* L) {
  if (isLatePass(L)) throw std::runtime_error("from the host");
  return 0;
}

int raiseLate(lua_State* L) { return isLatePass(L) ? luaL_error(L, "from Lua") : 0; }

int throwPanic(lua_State* L) { throw std::runtime_error(lua_tostring(L, -1)); }

void callUnprotected(lua_State* L, lua_CFunction function, const char* source) {
  lua_register(L, "f", function);
  luaL_loadstring(L, source);
  lua_call(L, 0, 0);
}

int catchInside(lua_State* L) {
  try {
    lua_call(L, 0, 0);
  } catch (const std::runtime_error& error) {
    lua_pushstring(L, error.what());
  }
  return 1;
}

void* outermost_frame;

void* findOutermostFrame() {
  void* frames[200];
  return frames[backtrace(frames, 200) - 1];
}

int traceLate(lua_State* L) {
  if (isLatePass(L)) outermost_frame = findOutermostFrame();
  return 0;
}

struct Ending {
  const char* source;
  lua_State* state;
  bool was_unwound;
};

void* endThreadLate(void* data) {
  struct Witness {
    ~Witness() { ending->was_unwound = true; }
    Ending* ending;
  } const witness{static_cast<Ending*>(data)};
  const auto end_late = [](lua_State* L) {
    if (isLatePass(L)) pthread_exit(nullptr);
    return 0;
  };
  callUnprotected(witness.ending->state, end_late, witness.ending->source);
  return data;
}

}  // namespace

TEST_CASE_METHOD(Lua, "an exception from a C function reaches the host") {
  const char* source = GENERATE(from_range(std::begin(kCallers), std::end(kCallers)));
  CHECK_THROWS_WITH(callUnprotected(L, throwLate, source), "from the host");
}

TEST_CASE_METHOD(Lua, "an exception from a panic function reaches the host, which goes on") {
  lua_atpanic(L, throwPanic);
  for (const char* source : kCallers) {
    CHECK_THROWS_WITH(callUnprotected(L, raiseLate, source), Catch::Matchers::EndsWith("from Lua"));
    lua_settop(L, 0);
    CHECK(run("return pcall(error, 'caught')") == "false caught");
  }
}

TEST_CASE_METHOD(Lua, "an exception leaves the thread as it was before the call", "[limb]") {
  push("closed = 0 closer = setmetatable({}, {__close = function() closed = closed + 1 end})");
  lua_pushinteger(L, 7);
  for (int round = 0; round < 300; ++round) {
    CHECK_THROWS(callUnprotected(L, throwLate, "local a <close>, b = closer, 5 function get() return b end f(29999)"));
  }
  CHECK(take() == "7");
  CHECK(run("return closed, get()") == "300 5");
}

TEST_CASE_METHOD(Lua, "an exception passes protected calls and coroutines", "[jumping][limb]") {
  const char* source = "co = coroutine.create(function() pcall(f, 29999) end) pcall(coroutine.resume, co)";
  for (int round = 0; round < 300; ++round) CHECK_THROWS_WITH(callUnprotected(L, throwLate, source), "from the host");
  CHECK(run("collectgarbage() return coroutine.resume(co)") == "false cannot resume non-suspended coroutine");
}

TEST_CASE_METHOD(Lua, "a C function catches an exception from its own call, and returns", "[limb]") {
  lua_register(L, "catch", catchInside);
  const std::string source = GENERATE(from_range(std::begin(kCallers), std::end(kCallers)));
  CHECK(run(throwLate, "return 1, catch(function() " + source + " end), 3") == "1 from the host 3");
}

TEST_CASE_METHOD(Lua, "a backtrace from a C function reaches the bottom of the stack") {
  outermost_frame = nullptr;
  run(traceLate, GENERATE(from_range(std::begin(kCallers), std::end(kCallers))));
  CHECK(outermost_frame == findOutermostFrame());
}

TEST_CASE_METHOD(Lua, "an OS thread that ends in a C function runs the host's destructors") {
  Ending ending{GENERATE(from_range(std::begin(kCallers), std::end(kCallers))), lua_newthread(L), false};
  pthread_t thread{};
  void* result = &ending;
  REQUIRE(pthread_create(&thread, nullptr, endThreadLate, &ending) == 0);
  pthread_join(thread, &result);
  CHECK(result == nullptr);
  CHECK(ending.was_unwound);
  CHECK(run("collectgarbage() return 1 + 1") == "thread 2");
}
