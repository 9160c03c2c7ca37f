// The C API for values, arrays and typed functions, as a host uses it. Each script has a hot loop, in each JIT mode.
#include <limb.h>

#include <cstring>
#include <lua.hpp>
#include <thread>
#include "testing.h"

namespace {

using FourFloats [[gnu::vector_size(16)]] = float;

class Host {
 public:
  explicit Host(const char* option) : state(luaL_newstate()) {
    luaL_openlibs(state);
    REQUIRE(limb_setoption(state, option) == nullptr);
    REQUIRE(run("int, simd, array = require 'limb.int', require 'limb.simd', require 'limb.array'").empty());
  }
  Host(const Host&) = delete;
  ~Host() { lua_close(state); }

  // The error, if any. Results stay on the stack.
  std::string run(const char* code) const { return luaL_dostring(state, code) ? lua_tostring(state, -1) : ""; }

  template <typename Function>
  void define(const char* name, Function* function, const char* signature, int flags = 0) const {
    limb_pushfunction(state, reinterpret_cast<limb_Function>(function), signature, flags);
    lua_setglobal(state, name);
  }

  lua_State* state;
};

const char* eachMode() { return GENERATE("--jit=off", "--jit=on", "--jit=eager", "--jit=baseline"); }

void countRelease(void* /*data*/, void* count) { ++*static_cast<int*>(count); }

}  // namespace

TEST_CASE("integers and vectors pass both ways") {
  const Host host(eachMode());
  const uint8_t bytes[] = {0xfe, 0xff};
  limb_pushnative(host.state, "i12", bytes);
  CHECK(lua_touserdata(host.state, -1) == nullptr);
  lua_setglobal(host.state, "x");
  REQUIRE(host.run("assert(rawequal(x, int.i12(-2))) return simd.f32x3(1, 2, 3) * 2, 5").empty());

  char name[LIMB_TYPENAME_SIZE];
  float lanes[4] = {0, 0, 0, -1};
  CHECK(limb_nativetype(host.state, -1, name) == 0);
  CHECK(limb_nativetype(host.state, -2, name) == 12);
  CHECK(std::string(name) == "f32x3");
  CHECK(limb_tonative(host.state, -2, "i32x3", lanes) == 0);
  CHECK(limb_tonative(host.state, -2, "f32x3", lanes) == 1);
  CHECK((lanes[0] == 2 && lanes[2] == 6 && lanes[3] == -1));
}

TEST_CASE("scripts share a host's memory until it is revoked") {
  int releases = 0;
  int32_t cells[8] = {};
  const Host host(eachMode());
  limb_wraparray(host.state, "i32", cells, 8, 0, countRelease, &releases);
  size_t count = 0;
  CHECK(limb_toarray(host.state, -1, "i32", &count, nullptr) == cells);
  CHECK(count == 8);
  CHECK(limb_toarray(host.state, -1, "f32", nullptr, nullptr) == nullptr);
  lua_setglobal(host.state, "cells");
  lua_register(host.state, "revoke", [](lua_State* state) {
    if (lua_tointeger(state, 2) == 700) limb_revokearray(state, 1);
    return 0;
  });
  CHECK_THAT(
      host.run("local view = cells:view('i32', 2) for i = 1, 1000 do revoke(cells, i) view[1] = view[1] + 1 end"),
      ContainsSubstring("revoked"));
  CHECK(cells[1] == 699);
  CHECK(releases == 1);
  CHECK(host.run("cells = nil collectgarbage()").empty());
  CHECK(releases == 1);
}

TEST_CASE("a read-only array refuses every store, and is released with its last view") {
  int releases = 0;
  alignas(16) uint32_t cells[4] = {1, 2, 3, 4};
  const Host host(eachMode());
  limb_wraparray(host.state, "u32", cells, 4, LIMB_READONLY, countRelease, &releases);
  lua_setglobal(host.state, "a");
  REQUIRE(
      host.run("a, V = a:view 'u32', simd.u32x4 collectgarbage() assert(V.load(a, 1):sum() + a:atomic_load(1) == 11)")
          .empty());
  for (const char* store :
       {"a[1] = 0", "a:fill(0)", "a:copy(1, a, 2)", "a:fetch_add(1, 1)", "V(0):store(a, 1)", "V(0):scatter(a, V(1))",
        "local b = array.new('u32', 4) for i = 1, 500 do (i < 400 and b or a)[1] = 0 end"}) {
    CHECK_THAT(host.run(store), ContainsSubstring("read-only"));
  }
  CHECK(cells[0] == 1);
  CHECK(releases == 0);
  CHECK(host.run("a = nil collectgarbage()").empty());
  CHECK(releases == 1);
}

TEST_CASE("atomics lose no update between threads") {
  const char* mode = eachMode();
  alignas(16) uint64_t cells[4] = {};
  const Host hosts[] = {Host(mode), Host("--jit=on")};
  std::string errors[2];
  std::vector<std::thread> threads;
  for (int index = 0; index < 2; ++index) {
    limb_wraparray(hosts[index].state, "u64", cells, 4, 0, nullptr, nullptr);
    lua_setglobal(hosts[index].state, "cells");
    threads.emplace_back([&, index] {
      errors[index] = hosts[index].run(R"(
        local cells, wide, step = cells, cells:view "u128", int.u128(1) << 64 | 1
        for _ = 1, 200000 do
          cells:fetch_add(1, 1)
          repeat local old = cells:atomic_load(2) until select(2, cells:compare_exchange(2, old, old + 1))
          wide:fetch_add(2, step)
        end)");
    });
  }
  for (std::thread& thread : threads) thread.join();
  CHECK(errors[0] + errors[1] == "");
  for (const uint64_t cell : cells) CHECK(cell == 400000);
}

TEST_CASE("typed functions take and give every kind of value") {
  const Host host(eachMode());
  int calls = 0;
  host.define(
      "mixed", +[](int8_t a, float b, uint16_t c, double d, bool e) { return a + b + c + d + (e ? 0.5 : 0); },
      "f64(i8, f32, u16, f64, bool)", LIMB_PURE);
  host.define(
      "wide", +[](int64_t a, __int128 b) { return b * a; }, "i128(i64,i128)");
  host.define(
      "lanes", +[](float a, FourFloats b) { return b * a; }, "f32x4(f32,f32x4)", LIMB_PURE);
  host.define(
      "narrow", +[](int32_t a) { return static_cast<int8_t>(a); }, "i8(i32)");
  host.define(
      "is_long", +[](const char* text) { return std::strlen(text) > 2; }, "bool(string)");
  host.define(
      "tail", +[](const char* text) { return text + 1; }, "string(string)");
  host.define(
      "bump",
      +[](int* count) {
        ++*count;
        return count;
      },
      "pointer(pointer)");
  host.define(
      "set_last", +[](float* data, size_t count, float x) { data[count - 1] = x; }, "void(f32[],f32)");
  host.define(
      "first", +[](const float* data, size_t /*count*/) { return data[0]; }, "f32(const f32[])", LIMB_PURE);
  lua_pushlightuserdata(host.state, &calls);
  lua_setglobal(host.state, "calls");
  auto* boxed_calls = static_cast<int*>(std::memset(lua_newuserdatauv(host.state, sizeof(int), 2), 0, sizeof(int)));
  lua_setglobal(host.state, "boxed_calls");
  static_cast<float*>(limb_newarray(host.state, "f32", 2))[1] = 9;
  lua_setglobal(host.state, "floats");
  CHECK(host.run(R"(
    assert(floats[2] == 9)
    for i = 1, 500 do
      assert(mixed(-3, 0.25, i, 2, i % 2 == 0) == i - 0.75 + (i + 1) % 2 / 2)
      assert(wide(-i, int.i128(1) << 70) == int.i128(-i) << 70)
      assert(lanes(i, simd.f32x4.iota()) == simd.f32x4(0, i, 2 * i, 3 * i))
      assert(narrow(i) == int.i8(i) and is_long(tostring(i)) == (i > 99) and tail("." .. i) == tostring(i))
      assert(bump(calls) == calls)
      bump(boxed_calls)
      floats[1], floats[2] = i, 0
      set_last(floats, -i)
      assert(floats[2] == -i and first(floats) == i)
    end)") == "");
  CHECK(calls == 500);
  CHECK(*boxed_calls == 500);
  CHECK_THAT(host.run("for i = 1, 500 do mixed(i, 0, 0, 0) end"), ContainsSubstring("256 does not fit in i8"));
  CHECK_THAT(host.run("first(array.new('f64', 1))"), ContainsSubstring("f32 array expected"));
  CHECK_THAT(host.run("bump(floats)"), ContainsSubstring("userdata"));
  CHECK_THAT(host.run("is_long()"), ContainsSubstring("string expected"));
}

TEST_CASE("a bad signature is an error that quotes it") {
  const Host host("--jit=off");
  for (const char* signature :
       {"", "f64", "f64(", "f64(,)", "f64(f64,)", "f64(f64))", "(f64)", "u256()", "f32[]()", "void(void,i8)",
        "void(f32x8)", "void(u24[])", "void(i128,i128,i128,bool)", "void(f32,f32,f32,f32,f32,f32,f32,f32,f32)"}) {
    lua_pushcfunction(host.state, [](lua_State* state) {
      limb_pushfunction(state, std::abort, lua_tostring(state, 1), 0);
      return 1;
    });
    lua_pushstring(host.state, signature);
    REQUIRE(lua_pcall(host.state, 1, 1, 0) == LUA_ERRRUN);
    CHECK_THAT(lua_tostring(host.state, -1), ContainsSubstring(std::string("'") + signature + "'"));
  }
}
