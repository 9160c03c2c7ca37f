// lua.h: states, calls, errors, coroutines, continuations, to-be-closed slots and hooks.
#include <csetjmp>
#include <cstdlib>
#include <cstring>

#include "fixture.h"

namespace {

struct Budget {
  size_t used = 0;
  size_t limit = SIZE_MAX;
};

void* allocateWithin(void* data, void* block, size_t old_size, size_t new_size) {
  auto* budget = static_cast<Budget*>(data);
  const size_t held = block != nullptr ? old_size : 0;
  if (new_size > held && budget->used + new_size - held > budget->limit) return nullptr;
  budget->used += new_size - held;
  if (new_size != 0) return std::realloc(block, new_size);
  std::free(block);
  return nullptr;
}

// Returns the frame's values, then the status and the context.
int report(lua_State* state, int status, lua_KContext context) {
  lua_pushinteger(state, status);
  lua_pushinteger(state, context);
  return lua_gettop(state);
}

constexpr const char* kCloser = R"(log = ""
  function closer(name) return setmetatable({}, {__close = function(_, e) log = log .. name .. (e or "") end}) end )";

}  // namespace

TEST_CASE("a state takes its memory from its allocator and gives it all back") {
  Budget budget;
  lua_State* state = lua_newstate(allocateWithin, &budget);
  void* data = nullptr;
  CHECK((lua_getallocf(state, &data) == allocateWithin && data == &budget));
  Budget tight{budget.used, 2000000};
  lua_setallocf(state, allocateWithin, &tight);
  luaL_openlibs(state);
  for (const char* body : {"t[i] = {}", "t[1] = (t[1] or 'x'):rep(2)", "t[i] = coroutine.create(print)"}) {
    luaL_loadstring(state, ("local t = {} for i = 1, 1e9 do " + std::string(body) + " end").c_str());
    CHECK(lua_pcall(state, 0, 0, 0) == LUA_ERRMEM);
    CHECK(Lua::take(state) == "not enough memory");
  }
  CHECK(luaL_dostring(state, "return ('x'):rep(1000)") == LUA_OK);
  lua_close(state);
  CHECK(tight.used == 0);
}

TEST_CASE("a state that cannot be made leaves nothing behind") {
  for (Budget budget{0, 0};; budget.limit += 97) {
    lua_State* state = lua_newstate(allocateWithin, &budget);
    if (state != nullptr) lua_close(state);
    REQUIRE(budget.used == 0);
    if (state != nullptr) break;
  }
}

TEST_CASE_METHOD(Lua, "a state describes itself") {
  CHECK(lua_version(L) == 504);
  CHECK(std::strstr(lua_ident, "Lua 5.4") != nullptr);
  CHECK(lua_setcstacklimit(L, 1000) == 200);
  *static_cast<void**>(lua_getextraspace(L)) = this;
  CHECK(*static_cast<void**>(lua_getextraspace(lua_newthread(L))) == this);
}

TEST_CASE_METHOD(Lua, "lua_gc controls the collector") {
  lua_gc(L, LUA_GCSTOP);
  CHECK(lua_gc(L, LUA_GCISRUNNING) == 0);
  run("for i = 1, 20000 do x = {i} end");
  const int before = lua_gc(L, LUA_GCCOUNT);
  lua_gc(L, LUA_GCCOLLECT);
  CHECK(lua_gc(L, LUA_GCCOUNT) < before);
  lua_gc(L, LUA_GCSETPAUSE, 160);
  CHECK(lua_gc(L, LUA_GCSETPAUSE, 200) == 160);
  CHECK(lua_gc(L, LUA_GCGEN, 0, 0) == LUA_GCINC);
  CHECK(lua_gc(L, LUA_GCINC, 0, 0, 0) == LUA_GCGEN);
}

TEST_CASE_METHOD(Lua, "warnings reach the host") {
  std::string seen;
  lua_setwarnf(
      L,
      [](void* data, const char* text, int more) {
        static_cast<std::string*>(data)->append(text).append(more ? "" : ";");
      },
      &seen);
  lua_warning(L, "one ", 1);
  lua_warning(L, "two", 0);
  run("setmetatable({}, {__gc = function() error('bad', 0) end}) collectgarbage()");
  CHECK_THAT(seen, Catch::Matchers::Matches("one two;error in __gc.* \\(bad\\);"));
  lua_setwarnf(L, nullptr, nullptr);
}

TEST_CASE_METHOD(Lua, "an unprotected error panics") {
  static std::jmp_buf escape;
  CHECK(lua_atpanic(L, [](lua_State*) -> int { std::longjmp(escape, 1); }) != nullptr);
  push("return function() error('lost', 0) end");
  if (setjmp(escape) == 0) lua_call(L, 0, 0);
  CHECK(std::string(lua_tostring(L, -1)) == "lost");
}

TEST_CASE_METHOD(Lua, "calls adjust their results") {
  for (const int wanted : {1, 3, LUA_MULTRET}) {
    push("return function(...) return ... end, 'a', 'b'");
    lua_call(L, 2, wanted);
  }
  CHECK(take() == "a a b nil a b");
}

TEST_CASE_METHOD(Lua, "lua_pcall runs its handler before unwinding") {
  push("return function(e) return e .. debug.getinfo(3, 'l').currentline end, function()\n error('line ', 0) end");
  CHECK(lua_pcall(L, 0, 0, 1) == LUA_ERRRUN);
  CHECK(take() == "function line 2");
  push("return error, 1");
  CHECK(lua_pcall(L, 0, 0, 1) != LUA_OK);
  lua_settop(L, 0);
  CHECK(run([](lua_State* state) { return lua_error(state); }, "return pcall(f, 12)") == "false 12");
}

TEST_CASE_METHOD(Lua, "library functions can be taken as C functions") {
  push("return pcall, coroutine.yield");
  lua_register(L, "try", lua_tocfunction(L, 1));
  lua_register(L, "pause", lua_tocfunction(L, 2));
  lua_settop(L, 0);
  CHECK(run("local co = coroutine.wrap(function() return try(pause, 1) end) return co(), co(2)") == "1 true 2");
}

TEST_CASE_METHOD(Lua, "a chunk is dumped and loaded in pieces") {
  std::string chunk;
  push("return function(a) return a * 2 end");
  const lua_Writer write = [](lua_State*, const void* bytes, size_t size, void* data) {
    static_cast<std::string*>(data)->append(static_cast<const char*>(bytes), size);
    return 0;
  };
  CHECK(lua_dump(L, write, &chunk, 1) == 0);
  const lua_Reader read_byte = [](lua_State*, void* data, size_t* size) {
    auto* rest = static_cast<std::string_view*>(data);
    const char* byte = rest->data();
    *size = rest->empty() ? 0 : 1;
    rest->remove_prefix(*size);
    return byte;
  };
  std::string_view rest = chunk;
  REQUIRE(lua_load(L, read_byte, &rest, "=dumped", "b") == LUA_OK);
  lua_pushinteger(L, 21);
  lua_call(L, 1, 1);
  CHECK(take() == "function 42");
}

TEST_CASE_METHOD(Lua, "a host resumes a coroutine") {
  lua_State* thread = lua_newthread(L);
  int count = 0;
  luaL_loadstring(thread, "return select(2, pcall(coroutine.yield, ... + 1, 'more')) .. '!'");
  lua_pushinteger(thread, 1);
  CHECK((lua_isyieldable(thread) && !lua_isyieldable(L)));
  CHECK(lua_resume(thread, L, 1, &count) == LUA_YIELD);
  CHECK((count == 2 && lua_status(thread) == LUA_YIELD));
  CHECK(take(thread) == "2 more");
  lua_pushliteral(thread, "back");
  CHECK(lua_resume(thread, L, 1, &count) == LUA_OK);
  CHECK(take(thread) == "back!");
  CHECK(lua_resume(thread, L, 0, &count) == LUA_ERRRUN);
  CHECK(take(thread) == "cannot resume dead coroutine");
}

TEST_CASE_METHOD(Lua, "a failed thread keeps its frames until it is reset") {
  run(kCloser);
  lua_State* thread = lua_newthread(L);
  int count = 0;
  luaL_loadstring(thread, "local x <close> = closer 'x'\n error('oops', 0)");
  CHECK(lua_resume(thread, nullptr, 0, &count) == LUA_ERRRUN);
  lua_Debug record;
  REQUIRE((lua_getstack(thread, 1, &record) && lua_getinfo(thread, "l", &record)));
  CHECK(record.currentline == 2);
  CHECK(lua_resetthread(thread) == LUA_ERRRUN);
  CHECK(take(thread) == "oops");

  luaL_loadstring(thread, "local y <close> = closer 'y' coroutine.yield()");
  CHECK(lua_resume(thread, nullptr, 0, &count) == LUA_YIELD);
#if LUA_VERSION_RELEASE_NUM >= 50406
  CHECK(lua_closethread(thread, L) == LUA_OK);
#else
  CHECK(lua_resetthread(thread) == LUA_OK);
#endif
  CHECK(run("return log") == "thread xoopsy");
}

TEST_CASE_METHOD(Lua, "an error in a call on another thread reaches the caller's protection") {
  const lua_CFunction call_elsewhere = [](lua_State* state) {
    lua_State* thread = lua_newthread(state);
    luaL_loadstring(thread, "error('far', 0)");
    lua_call(thread, 0, 0);
    return 0;
  };
  CHECK(run(call_elsewhere, "return pcall(f)") == "false far");
}

TEST_CASE_METHOD(Lua, "lua_yieldk goes on in its continuation") {
  CHECK(run([](lua_State* state) { return lua_yieldk(state, 1, 7, report); },
            "local co = coroutine.wrap(f) return co('kept', 'out'), co('in')") == "out kept in 1 7");
  CHECK(run("return pcall(f, 1)") == "false attempt to yield from outside a coroutine");
}

TEST_CASE_METHOD(Lua, "only a call with a continuation lets a yield through") {
  const std::string source =
      "local co = coroutine.create(f) local _, a = coroutine.resume(co, coroutine.yield, 'out') "
      "return a, select(2, coroutine.resume(co, 'in'))";
  const lua_CFunction continued = [](lua_State* state) {
    lua_callk(state, 1, 2, 8, report);
    return 0;
  };
  const lua_CFunction plain = [](lua_State* state) {
    lua_call(state, 1, 2);
    return 0;
  };
  CHECK(run(continued, source) == "out in nil 1 8");
  CHECK(run(plain, source) == "attempt to yield across a C-call boundary cannot resume dead coroutine");
}

TEST_CASE_METHOD(Lua, "lua_pcallk catches before and after a yield") {
  run([](lua_State* state) { return report(state, lua_pcallk(state, 0, 1, 1, 9, report), 0); }, kCloser);
  run("function handle(e) return e .. '!' end");
  CHECK(run("return coroutine.wrap(f)(handle, function() return 5 end)") == "function 5 0 0");
  CHECK(run("return coroutine.wrap(f)(handle, function() error('now', 0) end)") == "function now! 2 9");
  CHECK(run(R"(local co = coroutine.wrap(f)
               co(handle, function()
                 local a <close> = closer 'a'
                 local b <close> = setmetatable({}, {__close = coroutine.yield})
                 error(coroutine.yield(), 0)
               end)
               co('later')
               return co())") == "function later! 2 9");
  CHECK(run("return log") == "alater!");
}

TEST_CASE_METHOD(Lua, "slots of a C function are closed") {
  const lua_CFunction close_all = [](lua_State* state) {
    for (int index = 1; index <= 3; ++index) lua_toclose(state, index);
    lua_settop(state, 2);
    lua_closeslot(state, 2);
    lua_pushliteral(state, "result");
    return 2;
  };
  run(close_all, kCloser);
  CHECK(run("local a, b = f(closer 'a', closer 'b', closer 'c') return a, b, log") == "nil result cba");
  CHECK(run("local co = coroutine.wrap(f) co(setmetatable({}, {__close = coroutine.yield}), nil, nil) return co()") ==
        "nil result");
  CHECK(run("f(1, 2, 3)") == "variable '(C temporary)' got a non-closable value");
}

TEST_CASE_METHOD(Lua, "a hook shares time by yielding") {
  lua_State* thread = lua_newthread(L);
  const lua_Hook pause = [](lua_State* state, lua_Debug*) { lua_yield(state, 0); };
  const int mask = GENERATE(LUA_MASKCOUNT, LUA_MASKLINE, LUA_MASKCOUNT | LUA_MASKLINE);
  lua_sethook(thread, pause, mask, 3);
  CHECK((lua_gethook(thread) == pause && lua_gethookmask(thread) == mask && lua_gethookcount(thread) == 3));
  luaL_loadstring(thread,
                  "local sum = 0 for i = 1, 100 do sum = sum + select('#', table.unpack({1, 2, i})) end return sum");
  int count = 0;
  int slices = 0;
  while (lua_resume(thread, L, 0, &count) == LUA_YIELD) ++slices;
  CHECK(slices >= 100);
  CHECK(take(thread) == "300");
}

TEST_CASE_METHOD(Lua, "frames and variables are inspected and changed") {
  const lua_CFunction inspect = [](lua_State* state) {
    lua_Debug record;
    lua_getstack(state, 1, &record);
    lua_getinfo(state, "nSlu", &record);
    lua_pushfstring(state, "%s:%d:%s:%d", record.short_src, record.currentline, record.name, record.nparams);
    lua_pushstring(state, lua_getlocal(state, &record, 1));
    lua_pushliteral(state, "new");
    lua_setlocal(state, &record, 1);
    lua_pushboolean(state, lua_getstack(state, 3, &record));
    return 4;
  };
  CHECK(run(inspect,
            "local function g(x) local a, b, c, d = f() return a, b, c, d, x end local t = {g('old')} "
            "return table.unpack(t)") == "test:1:g:1 old x false new");

  push("local a, b = 1, 2 return function() return a end, function() return b end");
  CHECK(std::string(lua_getupvalue(L, 1, 1)) == "a");
  CHECK((lua_getupvalue(L, 1, 2) == nullptr && lua_upvalueid(L, 1, 1) != lua_upvalueid(L, 2, 1)));
  lua_upvaluejoin(L, 1, 1, 2, 1);
  CHECK(lua_upvalueid(L, 1, 1) == lua_upvalueid(L, 2, 1));
  lua_setupvalue(L, 1, 1);
  lua_call(L, 0, 1);
  CHECK(take() == "function 1");
}

TEST_CASE_METHOD(Lua, "room that a message handler reserved does not keep the stack in overflow") {
  REQUIRE(lua_checkstack(L, 40));
  const lua_CFunction handler = [](lua_State* state) { return lua_pushboolean(state, lua_checkstack(state, 30)), 1; };
  CHECK(
      run(handler, "local function deep() return 1 + deep() end return select(2, xpcall(deep, f)), xpcall(deep, f)") ==
      "true false true");
}
