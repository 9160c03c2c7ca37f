// Patterns follow a locale that the host changes. A machine may have no locale with other letters than C's, so the
// tests give the thread a table of classes as setlocale and uselocale would.
#include <algorithm>
#include <array>
#include <cctype>
#include <clocale>
#include <optional>

#include "fixture.h"

namespace {

constexpr int kAccentedLetter = 0xE9;

class OtherClasses {
 public:
  OtherClasses() {
    std::copy_n(usual_ - kNegativeCount, table_.size(), table_.begin());
    table_[kNegativeCount + kAccentedLetter] = usual_['e'];
    *__ctype_b_loc() = &table_[kNegativeCount];
  }
  OtherClasses(const OtherClasses&) = delete;
  ~OtherClasses() { *__ctype_b_loc() = usual_; }

  void dropAccentedLetter() { table_[kNegativeCount + kAccentedLetter] = 0; }

 private:
  static constexpr int kNegativeCount = 128;

  const unsigned short* usual_ = *__ctype_b_loc();
  std::array<unsigned short, kNegativeCount + 256> table_{};
};

constexpr const char* kCounter = R"(function count()
  local found = 0
  for _ = 1, 300 do
    if ("\xE9"):find "%a" then found = found + 1 end
    found = found + select(2, ("\xE9"):gsub("[%l]", ""))
    for _ in ("\xE9"):gmatch "%w+" do found = found + 1 end
  end
  return found
end)";

lua_Integer countLetters(lua_State* state) {
  lua_getglobal(state, "count");
  lua_call(state, 0, 1);
  return lua_tointeger(state, -1);
}

}  // namespace

TEST_CASE_METHOD(Lua, "patterns follow the process's locale") {
  REQUIRE(luaL_dostring(L, kCounter) == LUA_OK);
  CHECK(countLetters(L) == 0);
  {
    const OtherClasses classes;
    CHECK(countLetters(L) == 900);
  }
  CHECK(countLetters(L) == 0);
}

TEST_CASE_METHOD(Lua, "patterns follow a thread's locale, even one that takes the address of another") {
  REQUIRE(luaL_dostring(L, kCounter) == LUA_OK);
  locale_t own = newlocale(LC_ALL_MASK, "C", nullptr);
  uselocale(own);
  {
    OtherClasses classes;
    CHECK(countLetters(L) == 900);
    classes.dropAccentedLetter();
    CHECK(countLetters(L) == 0);
  }
  uselocale(LC_GLOBAL_LOCALE);
  freelocale(own);
}

TEST_CASE_METHOD(Lua, "a gmatch or a gsub under way follows the locale") {
  static std::optional<OtherClasses> classes;
  const lua_CFunction change = [](lua_State*) {
    classes.emplace();
    return 0;
  };
  lua_register(L, "change", change);
  push(R"(subject, count = ("a\xE9"):rep(5000), 0
    function note() count = count + 1; if count == 4000 then change() end end)");
  CHECK(run("for _ in subject:gmatch '%a' do note() end return count") == "6001");
  classes.reset();
  CHECK(run("count = 0; subject:gsub('%a', note) return count") == "6001");
  classes.reset();
}
