// In the C++ library, errors and yields run the destructors of the frames that they leave, and pcall catches
// exceptions.
#include <stdexcept>

#include "../api/fixture.h"

namespace {

int live_guards = 0;
lua_Integer seen_by_destructor = 0;

struct Guard {
  explicit Guard(lua_State* state) : L(state) { ++live_guards; }
  Guard(const Guard&) = delete;
  Guard& operator=(const Guard&) = delete;
  ~Guard() {
    --live_guards;
    seen_by_destructor = lua_tointeger(L, 1);
  }
  lua_State* L;
};

int wantString(lua_State* L) {
  const Guard guard(L);
  luaL_checktype(L, 2, LUA_TSTRING);
  return 0;
}

int callGuarded(lua_State* L) {
  const Guard guard(L);
  lua_callk(L, lua_gettop(L) - 1, 1, 0, [](lua_State*, int, lua_KContext) { return 1; });
  return 1;
}

int yieldGuarded(lua_State* L) {
  const Guard guard(L);
  return lua_yield(L, 1);
}

int throwArgument(lua_State*) { throw std::runtime_error("from the host"); }

int swallow(lua_State* L) {
  try {
    lua_call(L, 0, 0);
  } catch (...) {
    lua_pushliteral(L, "swallowed");
  }
  return 1;
}

int raiseAnother(lua_State* L) {
  const Guard guard(L);
  try {
    lua_call(L, 0, 0);
  } catch (...) {
    lua_pushliteral(L, "another");
    lua_error(L);
  }
  return 0;
}

struct Unwinding : Lua {
  Unwinding() {
    live_guards = 0;
    lua_register(L, "want_string", wantString);
    lua_register(L, "call", callGuarded);
    lua_register(L, "yield", yieldGuarded);
    lua_register(L, "throw", throwArgument);
  }
  std::string runAndCount(const std::string& source) const {
    const std::string results = run(source);
    return results + ", " + std::to_string(live_guards) + " left";
  }
};

}  // namespace

TEST_CASE_METHOD(Unwinding, "an error unwinds the function that raises it, in a hot loop", "[throwing]") {
  CHECK(runAndCount(R"(
    local failed = 0
    local function check(i) want_string(i, i % 500 ~= 0 and "text") end
    for i = 1, 30000 do failed = failed + (pcall(check, i) and 0 or 1) end
    return failed)") == "60, 0 left");
}

TEST_CASE_METHOD(Unwinding, "a destructor finds its function's arguments", "[throwing]") {
  CHECK(run("return (pcall(want_string, 41))") == "false");
  CHECK(seen_by_destructor == 41);
  CHECK(run("return xpcall(want_string, function() return 'handled' end, 42)") == "false handled");
  CHECK(seen_by_destructor == 42);
}

TEST_CASE_METHOD(Unwinding, "an error of Lua code unwinds the C functions below it", "[throwing]") {
  CHECK(runAndCount("for i = 1, 300 do pcall(call, call, function() return {} + 1 end) end "
                    "return pcall(call, call, error, 'deep')") == "false deep, 0 left");
  CHECK(runAndCount("return coroutine.resume(coroutine.create(call), call, error, 'deep')") == "false deep, 0 left");
}

TEST_CASE_METHOD(Unwinding, "a yield unwinds the C functions that it leaves", "[throwing]") {
  CHECK(runAndCount(R"(
    local resume = coroutine.wrap(function()
      while true do yield(1) call(pcall, call, coroutine.yield, 2) end
    end)
    local sum = 0
    for _ = 1, 2000 do sum = sum + resume() end
    return sum)") == "3000, 0 left");
}

TEST_CASE_METHOD(Unwinding, "an error unwinds a hook and a reader", "[throwing]") {
  const auto hook = [](lua_State* state, lua_Debug*) {
    const Guard guard(state);
    luaL_error(state, "from the hook");
  };
  lua_sethook(L, hook, LUA_MASKCOUNT, 1000);
  CHECK(runAndCount("while true do end") == "from the hook, 0 left");
  lua_sethook(L, nullptr, 0, 0);

  const auto reader = [](lua_State* state, void*, size_t*) -> const char* {
    const Guard guard(state);
    luaL_error(state, "from the reader");
    return nullptr;
  };
  CHECK(lua_load(L, reader, nullptr, "chunk", nullptr) == LUA_ERRRUN);
  CHECK(take() == "from the reader");
  CHECK(live_guards == 0);
}

TEST_CASE_METHOD(Unwinding, "protected calls and coroutines catch an exception", "[throwing]") {
  CHECK(runAndCount(R"(
    local caught = 0
    local function check(i) if i % 500 == 0 then throw "top" end end
    for i = 1, 30000 do caught = caught + (select(2, pcall(check, i)) == "top" and 1 or 0) end
    return caught, (pcall(call, call, throw)))") == "60 false, 0 left");
  CHECK(run("return coroutine.resume(coroutine.create(throw), 'top')") == "false top");
  lua_pushcfunction(L, throwArgument);
  CHECK(lua_pcall(L, 0, 0, 0) == -1);
}

TEST_CASE_METHOD(Unwinding, "a handler of the host's may swallow an error, or raise another", "[throwing][limb]") {
  CHECK(run(swallow, "local kept = 1 return f(function() error 'lost' end), kept") == "swallowed 1");
  CHECK(run(raiseAnother, "return pcall(f, function() error 'lost' end)") == "false another");
  CHECK(live_guards == 0);
}
