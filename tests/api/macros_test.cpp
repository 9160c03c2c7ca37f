// The macros of lua.h and lauxlib.h that the other tests do not use.
#include <cstdlib>

#include "fixture.h"

TEST_CASE_METHOD(Lua, "type tests") {
  push("return true, print, nil, {}, coroutine.create(print), '2.5'");
  lua_pushlightuserdata(L, this);
  for (int index = 1; index <= 8; ++index) {
    CHECK(lua_isboolean(L, index) == (index == 1));
    CHECK(lua_isfunction(L, index) == (index == 2));
    CHECK(lua_isnil(L, index) == (index == 3));
    CHECK(lua_istable(L, index) == (index == 4));
    CHECK(lua_isthread(L, index) == (index == 5));
    CHECK(lua_tonumber(L, index) == (index == 6 ? 2.5 : 0));
    CHECK(lua_islightuserdata(L, index) == (index == 7));
    CHECK(lua_isnoneornil(L, index) == (index == 3 || index == 8));
  }
  CHECK(std::string(luaL_typename(L, 8)) == "no value");
}

TEST_CASE_METHOD(Lua, "values are moved about") {
  push("return 1, 2, 3, 4, 5");
  lua_insert(L, 2);
  lua_remove(L, 3);
  lua_replace(L, 1);
  luaL_pushfail(L);
  lua_newuserdata(L, 1);
  lua_pushglobaltable(L);
  lua_setuservalue(L, -2);
  CHECK(lua_getuservalue(L, -1) == LUA_TTABLE);
  CHECK(luaL_getmetatable(L, LUA_FILEHANDLE) == LUA_TTABLE);
  CHECK(take() == "4 5 3 nil userdata table table");
}

TEST_CASE_METHOD(Lua, "a library checks its arguments") {
  static const luaL_Reg kFunctions[] = {{"join",
                                         [](lua_State* state) {
                                           luaL_argexpected(state, !lua_isboolean(state, 1), 1, "text");
                                           luaL_argcheck(state, luaL_opt(state, luaL_checkinteger, 3, 1), 3, "zero");
                                           lua_pushfstring(state, "%s%s", luaL_checkstring(state, 1),
                                                           luaL_optstring(state, 2, "?"));
                                           return 1;
                                         }},
                                        {nullptr, nullptr}};
  luaL_newlib(L, kFunctions);
  lua_setglobal(L, "text");
  CHECK(run("return text.join(1), text.join('a', 'b')") == "1? ab");
  CHECK(run("text.join(true)") == "test:1: bad argument #1 to 'join' (text expected, got boolean)");
  CHECK(run("text.join('', '', 0)") == "test:1: bad argument #3 to 'join' (zero)");
  CHECK(luaL_dofile(L, "/"));
}

TEST_CASE_METHOD(Lua, "a buffer is written in place") {
  luaL_Buffer buffer;
  luaL_buffinit(L, &buffer);
  luaL_addchar(&buffer, 'a');
  *luaL_prepbuffer(&buffer) = 'b';
  luaL_addsize(&buffer, 1);
  CHECK(std::string(luaL_buffaddr(&buffer), luaL_bufflen(&buffer)) == "ab");
  luaL_pushresult(&buffer);
  CHECK(luaL_intop(+, LUA_MAXINTEGER, 1) == LUA_MININTEGER);
}

TEST_CASE_METHOD(Lua, "the configuration's macros") {
  union Aligned {
    LUAI_MAXALIGN;
  };
  CHECK((sizeof(Aligned) == 8 && alignof(Aligned) == 8));
  for (const double number : {0.0, 0.5}) CHECK((luai_likely(L) && luai_unlikely(number) == (number > 0)));
  char text[32];
  lua_number2strx(L, text, sizeof text, "%a", 1.5);
  CHECK(lua_strx2number(text, nullptr) == 1.5);
  lua_pointer2str(text, sizeof text, static_cast<void*>(L));
  CHECK(std::string(text) == lua_pushfstring(L, "%p", L));
  CHECK(sizeof(lua_Debug{}.i_ci) == sizeof(void*));
}
