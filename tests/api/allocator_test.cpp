// What a state may ask of its host's allocator.
#include <cstdlib>

#include "lua.hpp"
#include "testing.h"

namespace {

constexpr size_t kOffset = 8;

// Every block is aligned to 8 bytes, and none to 16.
void* allocateOffAlignment(void*, void* block, size_t, size_t size) {
  char* start = block == nullptr ? nullptr : static_cast<char*>(block) - kOffset;
  if (size == 0) {
    std::free(start);
    return nullptr;
  }
  char* resized = static_cast<char*>(std::realloc(start, size + kOffset));
  return resized == nullptr ? nullptr : resized + kOffset;
}

}  // namespace

TEST_CASE("an allocator need align its blocks to only 8 bytes") {
  lua_State* state = lua_newstate(allocateOffAlignment, nullptr);
  REQUIRE(state != nullptr);
  luaL_openlibs(state);
  const char* script = R"(
    local kept, total = {}, 0
    for index = 1, 30000 do
      local step = coroutine.wrap(function() coroutine.yield({index, half = index / 2}) end)
      local record = step()
      kept["key" .. index % 5000] = setmetatable(record, {__gc = index % 100 == 0 and type or nil})
      total = total + record[1] + #("%d"):format(index % 10):rep(2999)
    end
    return total)";
  REQUIRE(luaL_dostring(state, script) == LUA_OK);
  CHECK(lua_tointeger(state, -1) == 15000 * 30001 + 30000 * 2999);
  lua_close(state);
}
