// lauxlib.h and lualib.h.
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "fixture.h"

TEST_CASE_METHOD(Lua, "arguments are checked") {
  const lua_CFunction check = [](lua_State* state) {
    static const char* const kOptions[] = {"up", "down", nullptr};
    luaL_checkversion_(state, LUA_VERSION_NUM, LUAL_NUMSIZES);
    luaL_checkany(state, 1);
    luaL_checktype(state, 1, LUA_TTABLE);
    const lua_Integer integer = luaL_checkinteger(state, 2) + luaL_optinteger(state, 6, 100);
    const lua_Number number = luaL_checknumber(state, 3) + luaL_optnumber(state, 7, 0.5);
    size_t length = 0;
    size_t optional_length = 0;
    luaL_checklstring(state, 4, &length);
    luaL_optlstring(state, 8, "four", &optional_length);
    const int option = luaL_checkoption(state, 5, "down", kOptions);
    lua_pushfstring(state, "%I %f %d %d", integer, number, static_cast<int>(length + optional_length), option);
    return 1;
  };
  CHECK(run(check, "return f({}, '1', 2, 345)") == "101 2.5 7 1");
  CHECK(run("f()") == "test:1: bad argument #1 to 'f' (value expected)");
  CHECK(run("f(1)") == "test:1: bad argument #1 to 'f' (table expected, got number)");
  CHECK(run("f({}, 1.5)") == "test:1: bad argument #2 to 'f' (number has no integer representation)");
  CHECK(run("f({}, 1, 2, '', 'left')") == "test:1: bad argument #5 to 'f' (invalid option 'left')");
}

TEST_CASE_METHOD(Lua, "errors say where and why") {
  CHECK(run([](lua_State* state) { return luaL_error(state, "code %d", 4); }, "\nf()") == "test:2: code 4");
  CHECK(run([](lua_State* state) { return luaL_argerror(state, 2, "no"); }, "local t = {m = f} t:m()") ==
        "test:1: bad argument #1 to 'm' (no)");
  CHECK(run([](lua_State* state) { return luaL_typeerror(state, 1, "shape"); }, "f(io.stdout)") ==
        "test:1: bad argument #1 to 'f' (shape expected, got FILE*)");
  CHECK(run([](lua_State* state) { return luaL_checkstack(state, 2000000, "lots"), 0; }, "f()") ==
        "test:1: stack overflow (lots)");
  CHECK(run([](lua_State* state) { return luaL_where(state, 1), 1; }, "return (f())") == "test:1: ");
  CHECK(run([](lua_State* state) { return luaL_traceback(state, state, "here", 0), 1; }, "return (f())") ==
        "here\nstack traceback:\n\t[C]: in function 'f'\n\ttest:1: in main chunk");
}

TEST_CASE_METHOD(Lua, "system results become Lua results") {
  errno = ENOENT;
  CHECK(luaL_fileresult(L, 0, "name") == 3);
  CHECK(take() == "nil name: No such file or directory 2");
  errno = 0;
  CHECK(luaL_execresult(L, 3 << 8) == 3);
  CHECK(take() == "nil exit 3");
}

TEST_CASE_METHOD(Lua, "named metatables type userdata") {
  CHECK(luaL_newmetatable(L, "Point") == 1);
  CHECK(luaL_newmetatable(L, "Point") == 0);
  push("return function() return 3 end");
  lua_setfield(L, 1, "__len");
  lua_settop(L, 0);
  void* point = lua_newuserdatauv(L, 8, 0);
  luaL_setmetatable(L, "Point");
  CHECK((luaL_checkudata(L, 1, "Point") == point && luaL_testudata(L, 1, "Line") == nullptr));
  CHECK(luaL_len(L, 1) == 3);
  CHECK((luaL_getmetafield(L, 1, "__add") == LUA_TNIL && luaL_getmetafield(L, 1, "__name") == LUA_TSTRING));
  CHECK((luaL_callmeta(L, 1, "__add") == 0 && luaL_callmeta(L, 1, "__len") == 1));
  CHECK_THAT(luaL_tolstring(L, 1, nullptr), ContainsSubstring("Point: 0x"));
  lua_pop(L, 1);
  CHECK(take() == "userdata Point 3");
}

TEST_CASE_METHOD(Lua, "references are reused") {
  push("return {}, 'a', 'b', 'c', nil");
  CHECK(luaL_ref(L, 1) == LUA_REFNIL);
  const int first = luaL_ref(L, 1);
  const int second = luaL_ref(L, 1);
  luaL_unref(L, 1, first);
  CHECK(luaL_ref(L, 1) == first);
  lua_rawgeti(L, 1, first);
  lua_rawgeti(L, 1, second);
  CHECK(take() == "table a b");
}

TEST_CASE_METHOD(Lua, "chunks load from strings and files") {
  CHECK(luaL_loadstring(L, "x =") == LUA_ERRSYNTAX);
  CHECK(take() == "[string \"x =\"]:1: unexpected symbol near <eof>");
  CHECK(luaL_loadbufferx(L, "x = 1", 5, "=name", "b") == LUA_ERRSYNTAX);
  CHECK(take() == "attempt to load a text chunk (mode is 'b')");
  const std::string path =
      run("local name = os.tmpname() io.open(name, 'w'):write('#!lua\\nreturn 8'):close() return name");
  REQUIRE(luaL_loadfilex(L, path.c_str(), "t") == LUA_OK);
  lua_call(L, 0, 1);
  CHECK(take() == "8");
  std::remove(path.c_str());
  CHECK(luaL_loadfilex(L, path.c_str(), nullptr) == LUA_ERRFILE);
}

TEST_CASE_METHOD(Lua, "a buffer grows past its inline bytes") {
  const std::string filler(5000, '-');
  luaL_Buffer buffer;
  luaL_buffinit(L, &buffer);
  luaL_addchar(&buffer, 'a');
  luaL_addstring(&buffer, "b");
  luaL_addlstring(&buffer, filler.data(), filler.size());
  lua_gc(L, LUA_GCCOLLECT);
  lua_pushinteger(L, 12);
  luaL_addvalue(&buffer);
  luaL_addgsub(&buffer, "x.y", ".", "::");
  std::memset(luaL_prepbuffsize(&buffer, 20000), '!', 2);
  luaL_addsize(&buffer, 2);
  luaL_buffsub(&buffer, 1);
  luaL_pushresult(&buffer);
  CHECK(take() == "ab" + filler + "12x::y!");

  std::memset(luaL_buffinitsize(L, &buffer, 3000), 'z', 3);
  luaL_pushresultsize(&buffer, 3);
  luaL_gsub(L, "aXbX", "X", "");
  CHECK(take() == "zzz ab");
}

TEST_CASE_METHOD(Lua, "a module is opened once") {
  const lua_CFunction open = [](lua_State* state) {
    static const luaL_Reg kFunctions[] = {
        {"shared", [](lua_State* inner) { return lua_pushvalue(inner, lua_upvalueindex(1)), 1; }},
        {"placeholder", nullptr},
        {nullptr, nullptr}};
    lua_newtable(state);
    lua_pushvalue(state, 1);
    luaL_setfuncs(state, kFunctions, 1);
    return 1;
  };
  luaL_requiref(L, "mine", open, 1);
  luaL_requiref(L, "mine", open, 0);
  CHECK(lua_rawequal(L, 1, 2));
  CHECK((luaL_getsubtable(L, 1, "inner") == 0 && luaL_getsubtable(L, 1, "inner") == 1));
  lua_settop(L, 0);
  CHECK(run("return require('mine') == mine, mine.shared(), mine.placeholder") == "true mine false");
}

TEST_CASE("each standard library opens alone") {
  const luaL_Reg libraries[] = {{"pcall", luaopen_base},     {"wrap", luaopen_coroutine}, {"concat", luaopen_table},
                                {"open", luaopen_io},        {"time", luaopen_os},        {"rep", luaopen_string},
                                {"char", luaopen_utf8},      {"floor", luaopen_math},     {"getinfo", luaopen_debug},
                                {"loadlib", luaopen_package}};
  for (const luaL_Reg& library : libraries) {
    lua_State* state = luaL_newstate();
    luaL_requiref(state, "library", library.func, 0);
    CHECK(lua_getfield(state, 1, library.name) == LUA_TFUNCTION);
    lua_close(state);
  }
}
