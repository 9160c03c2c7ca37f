// Who gets the FFI and inline assembly, and how a host's values and errors pass through them.
#include <limb.h>

#include <cstdlib>
#include <lua.hpp>
#include <memory>
#include "testing.h"

namespace {

using State = std::unique_ptr<lua_State, decltype(&lua_close)>;

State open(lua_State* state = luaL_newstate()) {
  luaL_openlibs(state);
  return {state, lua_close};
}

// The error, if any. Results stay on the stack.
std::string run(const State& state, const char* code) {
  return luaL_dostring(state.get(), code) ? lua_tostring(state.get(), -1) : "";
}

void addFfi(const State& state) { luaL_requiref(state.get(), "ffi", limb_openffi, 1); }

int negate(lua_State* state) {
  lua_pushinteger(state, -luaL_checkinteger(state, 1));
  return 1;
}

}  // namespace

TEST_CASE("a state has neither module until its host asks") {
  const State state = open();
  CHECK_THAT(run(state, "require 'limb.ffi'"), ContainsSubstring("not found"));
  CHECK_THAT(run(state, "require 'limb.asm'"), ContainsSubstring("not found"));
  CHECK(limb_setoption(state.get(), "--compat=luajit") != nullptr);
  CHECK_FALSE(run(state, "require 'limb.jit'.set '--compat=luajit'").empty());
  limb_offerforeign(state.get());
  CHECK(
      run(state, "assert(not package.preload['limb.ffi'] and require 'limb.asm'.define and not pcall(require, 'ffi'))")
          .empty());
  CHECK_THAT(run(state, "package.searchers[4], package.searchers[3] = nil require 'limb.ffi'"),
             ContainsSubstring("not found"));
}

TEST_CASE("a host can ask for LuaJIT's modules") {
  const State state = open();
  CHECK_FALSE(run(state, "return 1LL").empty());
  limb_openluajit(state.get());
  CHECK(run(state, "assert(require 'ffi'.istype('int64_t', 1LL) and bit.band(6, 3) == 2 and unpack)").empty());
}

TEST_CASE("to a host cdata is userdata, and a host's memory is a pointer") {
  const State state = open();
  addFfi(state);
  auto* shared = static_cast<int*>(lua_newuserdatauv(state.get(), sizeof(int), 3));
  lua_setglobal(state.get(), "shared");
  REQUIRE(run(state, "ffi.cast('int*', shared)[0] = 42 return ffi.new('struct { int n; }', 7)").empty());
  CHECK(*shared == 42);
  CHECK(lua_type(state.get(), -1) == LUA_TUSERDATA);
  CHECK(luaL_testudata(state.get(), -1, LUA_FILEHANDLE) == nullptr);
  CHECK(lua_getfield(state.get(), -1, "n") == LUA_TNUMBER);
  CHECK(lua_tointeger(state.get(), -1) == 7);
}

TEST_CASE("a host defines assembly, with a C function as its fallback") {
  const State state = open();
  REQUIRE(limb_setoption(state.get(), GENERATE("--cpu=v1", "--jit=on")) == nullptr);
  limb_pushassembly(state.get(), "i64(i64)", "popcnt rcx, rcx; neg %0", "=r,0,~{rcx}", 0, negate);
  lua_setglobal(state.get(), "negate");
  CHECK(run(state, "for i = 1, 1000 do assert(negate(i) == -i) end").empty());
}

TEST_CASE("memory may run out at any point, and closing gives all of it back") {
  struct Budget {
    size_t used = 0;
    size_t limit = SIZE_MAX;
  } budget;
  const lua_Alloc allocate = [](void* data, void* block, size_t old_size, size_t size) -> void* {
    auto& [used, limit] = *static_cast<Budget*>(data);
    const size_t after = used - (block != nullptr ? old_size : 0) + size;
    if (after > limit && after > used) return nullptr;
    used = after;
    if (size != 0) return std::realloc(block, size);
    std::free(block);
    return nullptr;
  };
  const char* script = R"lua(
    local ffi = open_ffi()
    ffi.cdef "typedef struct { int a[3]; double b; } item; int abs(int);"
    local twice = ffi.cast("int (*)(int)", function(n) return n * 2 end)
    for i = 1, 20 do assert(twice(ffi.C.abs(ffi.gc(ffi.new("item[?]", i, {{{-4}}}), type)[0].a[2])) == 8) end)lua";
  int failures = 0;
  for (size_t room = 0; room < 200000; room += 1500) {
    {
      const State state = open(lua_newstate(allocate, &budget));
      lua_register(state.get(), "open_ffi", limb_openffi);
      budget.limit = budget.used + room;
      const std::string problem = run(state, script);
      budget.limit = SIZE_MAX;
      if (!problem.empty()) CHECK_THAT(problem, ContainsSubstring("memory"));
      failures += problem.empty() ? 0 : 1;
      CHECK(run(state, script).empty());
    }
    CHECK(budget.used == 0);
  }
  CHECK(failures > 5);
}
