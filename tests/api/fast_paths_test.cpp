// The API's quick ways to read, write and call give way when what they assume stops being true.
#include <cstring>

#include "fixture.h"

namespace {

// Gives the number of its arguments, unless the global `mode` asks for something else.
int moodyMetamethod(lua_State* state) {
  lua_getglobal(state, "mode");
  const std::string_view mode = luaL_optstring(state, -1, "");
  lua_pop(state, 1);
  if (mode == "grow") luaL_checkstack(state, 20000, nullptr);
  if (mode == "error") return luaL_error(state, "refused");
  if (mode == "yield") return lua_yield(state, 0);
  lua_pushinteger(state, lua_gettop(state));
  return mode == "nothing" ? 0 : 1;
}

void pushObject(lua_State* state) {
  lua_newuserdata(state, 0);
  lua_newtable(state);
  for (const char* event : {"__index", "__add", "__lt"}) {
    lua_pushcfunction(state, moodyMetamethod);
    lua_setfield(state, -2, event);
  }
  for (const char* event : {"__newindex", "__len", "__call"}) {
    lua_pushnil(state);
    lua_pushcclosure(state, moodyMetamethod, 1);
    lua_setfield(state, -2, event);
  }
  lua_setmetatable(state, -2);
}

}  // namespace

TEST_CASE_METHOD(Lua, "a field that a hot loop takes as constant is set from C") {
  const lua_CFunction set = [](lua_State* state) {
    lua_pushinteger(state, 10);
    lua_setglobal(state, "step");
    lua_pushinteger(state, 100);
    lua_setfield(state, 1, "inherited");
    return 0;
  };
  CHECK(run(set, R"(
    step = 1
    local class = {inherited = 0}
    local object, sum = setmetatable({}, {__index = class}), 0
    for round = 1, 1000 do
      if round == 901 then f(class) end
      sum = sum + step + object.inherited
    end
    return sum)") == "11900");
}

TEST_CASE_METHOD(Lua, "a cleared field or a hole goes to the metamethods again") {
  push(
      "return setmetatable({1, 2, 3, x = 1}, {__index = function() return 'absent' end, __newindex = function() end})");
  for (int round = 0; round < 2; ++round) {
    round == 0 ? lua_pushnil(L) : lua_pushinteger(L, 5);
    lua_pushvalue(L, -1);
    lua_setfield(L, 1, "x");
    lua_seti(L, 1, 2);
  }
  lua_getfield(L, 1, "x");
  lua_geti(L, 1, 2);
  lua_pushinteger(L, 2);
  lua_gettable(L, 1);
  lua_pushinteger(L, 1);
  CHECK(lua_next(L, 1));
  CHECK(take() == "table absent absent absent 3 3");
}

TEST_CASE_METHOD(Lua, "a name is read anew from an address that held another") {
  char name[16] = "";
  for (const char* text : {"a", "ab", "a", "", "abcdefg", "abcdefh", "abcdef", "abcdeg", "ab"}) {
    std::strcpy(name, text);
    CHECK(std::string(lua_pushstring(L, name)) == text);
  }
}

TEST_CASE_METHOD(Lua, "a userdata's C metamethods move the stack, raise and yield in a hot loop") {
  pushObject(L);
  lua_setglobal(L, "object");
  push(R"(function work(change)
    local object, sum = object, 0
    mode = nil
    for round = 1, 1000 do
      if round == 1000 then mode = change end
      object.x, object[1], object[round] = 1, 2, 3
      sum = sum + (object.x or 7) + (object[1] or 7) + (object[round] or 7) + (object + 1 or 7) + (#object or 7)
      sum = sum + (object(1, 2) or 7) + (object < object and 1 or 0)
    end
    return sum
  end)");
  CHECK(run("return work 'grow'") == "14000");
  CHECK(run("return work 'nothing'") == "14028");
  CHECK(run("return pcall(work, 'error')") == "false test:6: refused");
  CHECK(run("local step = coroutine.wrap(work); local sum = step 'yield'; while not sum do sum = step(5) end; "
            "return sum") == "14017");
  CHECK(run(R"(local function last(...) return object(1, 2, 3) end
    local sum = 0
    mode = nil
    for round = 1, 1000 do
      for count in object, 1 do sum = sum + count + last() + select("#", object()); break end
    end
    return sum)") == "8000");
  CHECK(run("getmetatable(object).__add = function() return 3 end; return work()") == "15000");
}

TEST_CASE_METHOD(Lua, "a saved record follows its function from line to line") {
  static lua_Debug saved;
  const lua_CFunction look = [](lua_State* state) {
    if (lua_gettop(state) != 0) lua_getstack(state, static_cast<int>(lua_tointeger(state, 1)), &saved);
    lua_getinfo(state, "l", &saved);
    lua_pushfstring(state, "%d:%s", saved.currentline, lua_getlocal(state, &saved, 2));
    return 1;
  };
  CHECK(run(look, R"(local function deep(n, ...) return (n > 0 and deep(n - 1, ...) or f(...)) end
    do local first; a = f(1) end
    do local second; b = deep(100) end
    do local third; c = deep(200, 202) end
    do local fourth; d = f() end
    return a, b, c, d)") == "2:first 3:second 4:third 5:fourth");
}

TEST_CASE_METHOD(Lua, "an error frees a large buffer as it unwinds") {
  const lua_CFunction abandon = [](lua_State* state) {
    luaL_Buffer buffer;
    luaL_buffinit(state, &buffer);
    luaL_prepbuffsize(&buffer, 1 << 22);
    return luaL_error(state, "given up");
  };
  CHECK(run(abandon, R"(collectgarbage "stop"
    for _ = 1, 10 do assert(not pcall(f)) end
    return collectgarbage "count" < 1000)") == "true");
}

TEST_CASE_METHOD(Lua, "a buffer of any size gives an ordinary string") {
  for (const size_t size : {0, 40, 1024, 1025, 2048, 5000, 131072, 140000, 200000, 3000000}) {
    for (const size_t dropped : {size_t{0}, size / 2, size}) {
      luaL_Buffer buffer;
      luaL_buffinit(L, &buffer);
      for (size_t index = 0; index < size; ++index) luaL_addchar(&buffer, 'a');
      luaL_buffsub(&buffer, dropped);
      lua_gc(L, LUA_GCCOLLECT);
      luaL_pushresult(&buffer);
      lua_gc(L, LUA_GCCOLLECT);
      CHECK(lua_gettop(L) == 1);
      CHECK(std::strlen(lua_tostring(L, 1)) == size - dropped);
      lua_setglobal(L, "text");
      CHECK(run("return ({[text] = true})[('a'):rep(#text)]") == "true");
    }
  }
}
