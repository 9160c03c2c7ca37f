// Which upvalues the loader finds immutable, from source and from a stripped binary chunk alike.
#include <string>

#include "lua.hpp"
#include "testing.h"
#include "vm/object/function.h"
#include "vm/object/state.h"

namespace {

// A letter for each upvalue of each nested function, in order: `c` for constant or `m` for mutable.
std::string describe(const limb::vm::Prototype* prototype) {
  std::string text;
  for (const limb::vm::Prototype* child : prototype->children) {
    for (const auto& upvalue : child->upvalues) text += upvalue.is_mutable ? 'm' : 'c';
    text += describe(child);
  }
  return text;
}

}  // namespace

TEST_CASE("an upvalue is mutable exactly when it can be assigned after its capture") {
  const auto [source, expected] = GENERATE(table<const char*, const char*>({
      {"local a = 1; return function() return a end", "c"},
      {"local a; a = 2; return function() return a end", "c"},
      {"local a; f = function() return a end; a = 2", "m"},
      {"local a; f = function() return a end; if x then a = x or 1 end", "m"},
      {"local a, b; f = function() return a, b end; b = nil", "cm"},
      {"local a; if x then f = function() return a end else a = 1 end", "c"},
      {"local function f() return f end", "c"},
      {"local function f() return f end; f = nil", "m"},
      {"local a; f = function() a = 1 end; g = function() return a end", "mm"},
      {"local a; g = function() return a end; f = function() a = 1 end", "mm"},
      {"local a; g = function() return a end; f = function() return function() a = 1 end end", "mmm"},
      {"for i = 1, 2 do f = function() return i end end", "c"},
      {"for k, v in x do f = function() return k, v end; v = 1 end", "cm"},
      {"while x do local a = x; f = function() return a end; if y then break end end; local b = 1", "c"},
      {"local a; while x do a = x; f = function() return a end end", "m"},
      {"local a; ::top:: a = x; f = function() return a end; goto top", "m"},
      {"::top:: local a = x; f = function() return a end; goto top", "c"},
      {"repeat local a = x until (function() return a end)()", "c"},
      {"do local a; f = function() a = 1 end end; do local b; g = function() return b end end", "mc"},
      {"return function() return x end", "c"},
      {"f = function() return x end; _ENV = nil", "m"},
  }));
  INFO(source);
  lua_State* state = luaL_newstate();
  luaL_openlibs(state);
  lua_pushstring(state, source);
  lua_setglobal(state, "source");
  REQUIRE(luaL_dostring(state, "local text = load(source); return text, load(string.dump(text, true))") == LUA_OK);
  CHECK(describe(state->top[-2].closure->prototype) == expected);
  CHECK(describe(state->top[-1].closure->prototype) == expected);
  lua_close(state);
}
