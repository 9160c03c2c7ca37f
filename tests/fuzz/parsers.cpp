// libFuzzer's entry: gives each input to a target of parsers.lua, on Limb and on the system's Lua 5.4.
#include <dlfcn.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string>

#include "limb.h"
#include "lua.hpp"

// Limb's function of that name, or else the one in `library_`.
#define API(name) (library_ == nullptr ? name : reinterpret_cast<decltype(&name)>(dlsym(library_, #name)))

namespace {

[[noreturn]] void fail(const std::string& reason) {
  std::printf("%s\n", reason.c_str());
  std::fflush(stdout);
  std::abort();
}

// A run of source text may ask for any amount.
void* allocate(void* /*data*/, void* block, size_t /*old_size*/, size_t size) {
  constexpr size_t kLargestBlock = size_t{16} << 20;
  if (size != 0) return size <= kLargestBlock ? std::realloc(block, size) : nullptr;
  std::free(block);
  return nullptr;
}

int pushFunction(lua_State* state) {
  limb_pushfunction(state, std::abort, lua_tostring(state, 1), 0);
  return 1;
}

int tryOption(lua_State* state) {
  lua_State* other = luaL_newstate();
  limb_setoption(other, lua_tostring(state, 1));
  (void)luaL_dostring(other, "local sum = 0 for i = 1, 100 do sum = sum + #{i} end");
  lua_close(other);
  return 0;
}

// Runs a script on an input, in a state that has LuaJIT's modules. Declarations would pile up in one that lived on.
int runInNewState(lua_State* state) {
  lua_State* other = lua_newstate(allocate, nullptr);
  luaL_openlibs(other);
  limb_openluajit(other);
  luaL_loadstring(other, lua_tostring(state, 1));
  lua_pushlstring(other, lua_tostring(state, 2), lua_rawlen(state, 2));
  if (lua_pcall(other, 1, 0, 0) != LUA_OK) fail(lua_tostring(other, -1));
  lua_close(other);
  return 0;
}

class Target {
 public:
  explicit Target(void* library) : library_(library), state_(API(lua_newstate)(allocate, nullptr)) {
    API(luaL_openlibs)(state_);
    if (library_ == nullptr) {
      lua_register(state_, "push_function", pushFunction);
      lua_register(state_, "try_option", tryOption);
      lua_register(state_, "run_in_new_state", runInNewState);
    }
    if (API(luaL_loadfilex)(state_, LIMB_FUZZ_SCRIPT, "t") != LUA_OK) fail("cannot load " LIMB_FUZZ_SCRIPT);
    call(0);
  }
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  ~Target() { API(lua_close)(state_); }

  std::optional<std::string> run(const uint8_t* data, size_t size) {
    API(lua_settop)(state_, 1);
    API(lua_pushvalue)(state_, 1);
    API(lua_pushlstring)(state_, reinterpret_cast<const char*>(data), size);
    return call(1);
  }

 private:
  std::optional<std::string> call(int argument_count) {
    const int status = API(lua_pcallk)(state_, argument_count, 1, 0, 0, nullptr);
    size_t length = 0;
    const char* text = API(lua_tolstring)(state_, -1, &length);
    if (status != LUA_OK) fail(text == nullptr ? "an error" : text);
    return text == nullptr ? std::nullopt : std::optional(std::string(text, length));
  }

  void* library_;
  lua_State* state_;
};

void* openReference() {
  void* library = dlopen("liblua5.4.so.0", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) fail(dlerror());
  if (dlsym(RTLD_DEFAULT, "lua_gettop") != nullptr) fail("Lua 5.4 would call Limb's functions in place of its own");
  return library;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static Target limb(nullptr);
  static Target reference(openReference());
  const std::optional<std::string> actual = limb.run(data, size);
  const std::optional<std::string> expected = actual ? reference.run(data, size) : std::nullopt;
  if (actual && expected && actual != expected) fail("Limb gives\n" + *actual + "\nand Lua 5.4\n" + *expected);
  return 0;
}
