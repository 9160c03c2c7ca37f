// lua.h: the stack, values, operators, tables and userdata.
#include <algorithm>
#include <cstring>

#include "fixture.h"

TEST_CASE_METHOD(Lua, "removing a slot above the top pops, as in Lua") {
  push("return 1, 2, 3");
  lua_remove(L, 4);
  lua_remove(L, 9);
  CHECK(take() == "1");
}

TEST_CASE_METHOD(Lua, "values move around the stack") {
  push("return 1, 2, 3, 4, 5");
  CHECK(lua_absindex(L, -2) == 4);
  CHECK(lua_absindex(L, LUA_REGISTRYINDEX) == LUA_REGISTRYINDEX);
  lua_rotate(L, 2, 1);
  lua_rotate(L, 1, -2);
  lua_pushvalue(L, 1);
  lua_copy(L, 2, 3);
  lua_settop(L, 7);
  CHECK(take() == "2 3 3 1 5 2 nil");

  lua_State* other = lua_newthread(L);
  push("return 'a', 'b'");
  lua_xmove(L, other, 2);
  CHECK(take(other) == "a b");
  CHECK(lua_gettop(L) == 1);
}

TEST_CASE_METHOD(Lua, "reserved stack space outlasts a collection") {
  CHECK(lua_checkstack(L, 2000000) == 0);
  REQUIRE(lua_checkstack(L, 50000) == 1);
  lua_gc(L, LUA_GCCOLLECT);
  lua_gc(L, LUA_GCCOLLECT);
  for (int number = 1; number <= 50000; ++number) lua_pushinteger(L, number);
  lua_gc(L, LUA_GCCOLLECT);
  CHECK(lua_tointeger(L, -1) == 50000);
}

TEST_CASE_METHOD(Lua, "values are tested and converted") {
  push("return 3, 2.5, '0x10', 'text', print, function() end, io.stdout, false");
  CHECK(lua_type(L, 9) == LUA_TNONE);
  CHECK(std::string(lua_typename(L, LUA_TNONE)) == "no value");
  CHECK((lua_isinteger(L, 1) && !lua_isinteger(L, 3) && lua_isnumber(L, 3) && !lua_isnumber(L, 4)));
  CHECK((lua_isstring(L, 2) && !lua_isstring(L, 5) && lua_iscfunction(L, 5) && !lua_iscfunction(L, 6)));
  CHECK((lua_isuserdata(L, 7) && lua_toboolean(L, 1) && !lua_toboolean(L, 8) && !lua_toboolean(L, 9)));
  int is_converted = 1;
  CHECK(lua_tointegerx(L, 2, &is_converted) == 0);
  CHECK(is_converted == 0);
  CHECK(lua_tointegerx(L, 3, &is_converted) == 16);
  CHECK(lua_tonumberx(L, 3, &is_converted) == 16.0);
  size_t length = 0;
  CHECK(std::string(lua_tolstring(L, 2, &length)) == "2.5");
  CHECK((length == 3 && lua_type(L, 2) == LUA_TSTRING));
  CHECK((lua_tolstring(L, 8, &length) == nullptr && length == 0));
  CHECK((lua_tocfunction(L, 5) != nullptr && lua_tocfunction(L, 6) == nullptr));
  CHECK((lua_topointer(L, 7) == lua_touserdata(L, 7) && lua_topointer(L, 1) == nullptr));
  CHECK(lua_rawlen(L, 4) == 4);
}

TEST_CASE_METHOD(Lua, "values are pushed") {
  lua_pushnil(L);
  lua_pushboolean(L, 7);
  lua_pushnumber(L, 2);
  CHECK(lua_pushstring(L, nullptr) == nullptr);
  lua_pushlstring(L, "abc", 2);
  lua_pushlightuserdata(L, L);
  CHECK(lua_touserdata(L, -1) == L);
  CHECK(lua_pushthread(L) == 1);
  CHECK(lua_tothread(L, -1) == L);
  CHECK(lua_stringtonumber(L, " 1e2 ") == 6);
  CHECK(lua_stringtonumber(L, "1e") == 0);
  CHECK(take() == "nil true 2.0 nil ab userdata thread 100.0");
}

static void pushThroughList(lua_State* state, const char* format, ...) {
  va_list arguments;
  va_start(arguments, format);
  lua_pushvfstring(state, format, arguments);
  va_end(arguments);
}

TEST_CASE_METHOD(Lua, "lua_pushfstring has its own formats") {
  lua_pushfstring(L, "%s|%d|%I|%f|%c|%U|%U|%%", "s", -3, LUA_MININTEGER, 1.0, 'c', 0x20acL, 0x7fffffffL);
  CHECK(take() == "s|-3|-9223372036854775808|1.0|c|\xe2\x82\xac|\xfd\xbf\xbf\xbf\xbf\xbf|%");
  const std::string text(1000, 'x');
  pushThroughList(L, "<%s>", text.c_str());
  CHECK(take() == "<" + text + ">");
}

TEST_CASE_METHOD(Lua, "a C closure keeps its upvalues") {
  lua_pushinteger(L, 10);
  lua_pushcclosure(
      L,
      [](lua_State* state) {
        lua_pushfstring(state, "%d", static_cast<int>(lua_tointeger(state, lua_upvalueindex(1)) + 1));
        lua_copy(state, -1, lua_upvalueindex(1));
        lua_pushboolean(state, lua_isnone(state, lua_upvalueindex(2)));
        return 2;
      },
      1);
  lua_setglobal(L, "count");
  CHECK(run("count() collectgarbage() return count()") == "12 true");
}

TEST_CASE_METHOD(Lua, "operators use metamethods") {
  push("return 7, 2");
  lua_arith(L, LUA_OPIDIV);
  lua_arith(L, LUA_OPUNM);
  push("return '5', 1");
  lua_arith(L, LUA_OPADD);
  CHECK(take() == "-3 6");

  push(R"(local meta = {__eq = function() return 1 end, __lt = function() end, __len = function() return "long" end,
                        __concat = function(_, b) return "<" .. b .. ">" end}
          return setmetatable({}, meta), setmetatable({}, meta))");
  CHECK((lua_compare(L, 1, 2, LUA_OPEQ) && !lua_rawequal(L, 1, 2) && !lua_compare(L, 1, 2, LUA_OPLT)));
  CHECK(!lua_compare(L, 1, 9, LUA_OPLE));
  lua_pushinteger(L, 1);
  lua_len(L, 1);
  lua_concat(L, 3);
  lua_concat(L, 0);
  CHECK(take() == "table <1long> ");
}

TEST_CASE_METHOD(Lua, "tables are read and written") {
  push("log = {} return setmetatable({}, {__index = function(_, k) return k .. '?' end, __newindex = log})");
  push("return 'a', 1, 2, 3");
  lua_seti(L, 1, 5);
  lua_setfield(L, 1, "b");
  lua_settable(L, 1);
  push("return 'raw', true, 'first', 'pointer'");
  lua_rawsetp(L, 1, L);
  lua_rawseti(L, 1, 1);
  lua_rawset(L, 1);
  CHECK(lua_getfield(L, 1, "a") == LUA_TSTRING);
  lua_geti(L, 1, 2);
  lua_pushliteral(L, "raw");
  CHECK(lua_gettable(L, 1) == LUA_TBOOLEAN);
  lua_pushliteral(L, "b");
  CHECK(lua_rawget(L, 1) == LUA_TNIL);
  lua_rawgeti(L, 1, 1);
  lua_rawgetp(L, 1, L);
  CHECK(lua_getglobal(L, "log") == LUA_TTABLE);
  CHECK(take() == "table a? 2? true nil first pointer table");
  CHECK(run("return log.a, log.b, log[5]") == "1 2 3");
}

TEST_CASE_METHOD(Lua, "lua_next visits every key") {
  push("return {1, 2, x = 4, [2.5] = 8}");
  lua_Integer sum = 0;
  for (lua_pushnil(L); lua_next(L, 1) != 0; lua_pop(L, 1)) sum += lua_tointeger(L, -1);
  CHECK(sum == 15);
  CHECK(lua_gettop(L) == 1);
}

TEST_CASE_METHOD(Lua, "userdata has memory, user values and a metatable") {
  std::memset(lua_newuserdatauv(L, 24, 2), 0, 24);
  CHECK(lua_rawlen(L, 1) == 24);
  CHECK(lua_getmetatable(L, 1) == 0);
  push("return {__gc = function() finalized = true end}, 'second', 'third'");
  CHECK(lua_setiuservalue(L, 1, 3) == 0);
  CHECK(lua_setiuservalue(L, 1, 2) == 1);
  lua_setmetatable(L, 1);
  CHECK(lua_getmetatable(L, 1) == 1);
  CHECK(lua_getiuservalue(L, 1, 2) == LUA_TSTRING);
  CHECK(lua_getiuservalue(L, 1, 3) == LUA_TNONE);
  CHECK(take() == "userdata table second nil");
  CHECK(run("collectgarbage() return finalized") == "true");
}

TEST_CASE_METHOD(Lua, "a type has one metatable") {
  lua_pushboolean(L, 0);
  lua_createtable(L, 0, 1);
  push("return {answer = 42}");
  lua_setfield(L, -2, "__index");
  lua_setmetatable(L, 1);
  CHECK(run("return (true).answer") == "false 42");
}

TEST_CASE_METHOD(Lua, "a table keeps the size that it was created with, whatever is nil") {
  const auto length_of = [this](int size, std::initializer_list<int> keys) {
    lua_createtable(L, size, 0);
    for (int key = 1; key <= size; ++key) {
      std::find(keys.begin(), keys.end(), key) != keys.end() ? lua_pushinteger(L, key) : lua_pushnil(L);
      lua_rawseti(L, -2, key);
    }
    const lua_Unsigned length = lua_rawlen(L, -1);
    lua_pop(L, 1);
    return length;
  };
  CHECK(length_of(2, {2}) == 2);
  CHECK(length_of(3, {1, 3}) == 3);
  CHECK(length_of(6, {1, 5}) == 5);
  CHECK(length_of(6, {1, 2, 4}) == 2);
  CHECK(length_of(40, {1, 40}) == 40);
  CHECK(length_of(40, {1, 20, 21, 38}) == 21);
  CHECK(length_of(40, {1, 2, 3}) == 3);
}
