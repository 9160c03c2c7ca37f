// A host's scheduler resumes coroutines whose loops are hot, and now and then one does something else than before.
#include "../api/fixture.h"

namespace {

constexpr int kRounds = 6000;

// Resumes with the round's number, and with a second value in one round of seven. Gives the sum of all that was
// yielded, and how the coroutine ended.
std::string schedule(lua_State* L, const std::string& body) {
  lua_State* thread = lua_newthread(L);
  luaL_loadstring(thread,
                  ("local yield, n = coroutine.yield, ... while n < 6000 do " + body + " end return 'done'").c_str());
  lua_Integer sum = 0;
  for (int round = 1; round <= kRounds; ++round) {
    lua_pushinteger(thread, round);
    if (round % 7 == 0) lua_newtable(thread);
    int count = 0;
    if (lua_resume(thread, L, round % 7 == 0 ? 2 : 1, &count) != LUA_YIELD) break;
    for (; count > 0; --count, lua_pop(thread, 1)) sum += lua_tointeger(thread, -1);
  }
  return std::to_string(sum) + " " + lua_tostring(thread, -1);
}

}  // namespace

TEST_CASE_METHOD(Lua, "values pass both ways between lua_resume and a hot loop") {
  CHECK(schedule(L, "n = yield(n)") == "17997000 done");
  CHECK(schedule(L, "n = yield()") == "0 done");
  CHECK(schedule(L, "local extra n, extra = yield(1, 2, 3) assert((extra ~= nil) == (n % 7 == 0))") == "35994 done");
  CHECK(schedule(
            L, "local box = {n} if n % 100 == 0 then collectgarbage() end n = yield(box[1]) assert(box[1] == n - 1)") ==
        "17997000 done");
  CHECK(schedule(L, "n = select(2, pcall(yield, n))") == "17997000 done");
}

TEST_CASE_METHOD(Lua, "a hot yield meets another resumer, a barrier, a hook or an error") {
  const std::string step = "step = step or function(n) return (yield(n)) end ";
  CHECK(schedule(L, step + "if n > 3000 then assert(coroutine.wrap(step)(5) == 5) end n = step(n)") == "17997000 done");
  CHECK(schedule(L, step + "if n > 3000 then assert(not pcall(string.gsub, 'x', '.', step)) end n = step(n)") ==
        "17997000 done");
  CHECK(schedule(L, step +
                        "if n > 3000 then assert(setmetatable({}, {__index = function() n = step(0) return 1 end}).x) "
                        "else n = step(1) end") == "3000 done");
  CHECK(schedule(L,
                 "if n == 3000 then calls = 0 debug.sethook(function() calls = calls + 1 end, 'c') end n = yield(calls "
                 "or 0)") == "4498500 done");
  CHECK(schedule(L, "if n == 5000 then error('late', 0) end n = yield(1)") == "4999 late");
}
