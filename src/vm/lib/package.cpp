// The package library and `require`. The searchers and `require` have the package table as their upvalue.
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>

#include "lualib.h"
#include "vm/api/descriptors.h"
#include "vm/exec/thread.h"
#include "vm/lib/output.h"

namespace limb::vm {
namespace {

// A registry table with each loaded library's handle under its path, and all of them in order as a list.
constexpr const char* kLibrariesKey = "_CLIBS";
constexpr int kPackage = lua_upvalueindex(1);

const char* pushText(lua_State* state, std::string_view text) {
  return lua_pushlstring(state, text.data(), text.size());
}

int closeLibraries(lua_State* state) {
  giveBackExternalStrings(state->global);  // a library may hold the function that releases one
  for (auto key = static_cast<lua_Integer>(lua_rawlen(state, 1)); key > 0; --key) {
    lua_rawgeti(state, 1, key);
    dlclose(lua_touserdata(state, -1));
    lua_pop(state, 1);
  }
  return 0;
}

bool isReadable(lua_State* state, const char* path) {
  FILE* file = openOrCollect(state, [=] { return std::fopen(path, "re"); });
  return file != nullptr && (std::fclose(file), true);
}

void* linkLibrary(lua_State* state, const char* path, bool is_global) {
  return openOrCollect(state, [=] {
    void* handle = dlopen(path, RTLD_NOW | (is_global ? RTLD_GLOBAL : RTLD_LOCAL));
    if (handle != nullptr) return handle;
    errno = 0;  // dlopen does not set it, so ask for a descriptor to learn whether there is one
    if (FILE* probe = std::fopen("/", "re")) std::fclose(probe);
    return handle;
  });
}

void* openLibrary(lua_State* state, const char* path, bool is_global) {
  lua_getfield(state, LUA_REGISTRYINDEX, kLibrariesKey);
  const int libraries = lua_gettop(state);
  lua_getfield(state, libraries, path);
  void* handle = lua_touserdata(state, -1);
  if (handle == nullptr && (handle = linkLibrary(state, path, is_global)) != nullptr) {
    lua_pushlightuserdata(state, handle);
    lua_copy(state, -1, -2);
    lua_setfield(state, libraries, path);
    lua_rawseti(state, libraries, static_cast<lua_Integer>(lua_rawlen(state, libraries)) + 1);
  }
  lua_settop(state, libraries - 1);
  return handle;
}

enum class Lookup : uint8_t { Found, NoLibrary, NoFunction };

// Pushes the function, or the system's message. The symbol "*" only makes the library's symbols global.
Lookup pushSymbol(lua_State* state, const char* path, const char* symbol) {
  const bool is_global = symbol[0] == '*';
  void* handle = openLibrary(state, path, is_global);
  void* function = handle == nullptr || is_global ? handle : dlsym(handle, symbol);
  if (function == nullptr) {
    lua_pushstring(state, dlerror());
    return handle == nullptr ? Lookup::NoLibrary : Lookup::NoFunction;
  }
  is_global ? lua_pushboolean(state, 1) : lua_pushcfunction(state, reinterpret_cast<lua_CFunction>(function));
  return Lookup::Found;
}

// In a name such as "a.b-v2", the part before the hyphen names the function, or else the part after it.
Lookup pushOpener(lua_State* state, const char* path, const char* module) {
  const std::string_view name = luaL_gsub(state, module, ".", "_");
  const auto attempt = [&](std::string_view part) {
    return pushSymbol(state, path, lua_pushfstring(state, "luaopen_%s", pushText(state, part)));
  };
  const size_t mark = name.find(LUA_IGMARK[0]);
  const Lookup first = attempt(name.substr(0, mark));
  return first == Lookup::NoFunction && mark != std::string_view::npos ? attempt(name.substr(mark + 1)) : first;
}

int loadLibrary(lua_State* state) {
  const char* path = luaL_checkstring(state, 1);
  const Lookup lookup = pushSymbol(state, path, luaL_checkstring(state, 2));
  if (lookup == Lookup::Found) return 1;
  luaL_pushfail(state);
  lua_insert(state, -2);
  lua_pushstring(state, lookup == Lookup::NoLibrary ? "open" : "init");
  return 3;
}

// Pushes the first readable file that the templates give for the name, and returns it. Otherwise pushes the list of
// the files tried, and returns null.
const char* findFile(lua_State* state, const char* name, const char* templates) {
  const char* candidates = luaL_gsub(state, templates, LUA_PATH_MARK, name);
  for (std::string_view rest = candidates; !rest.empty(); lua_pop(state, 1)) {
    const std::string_view candidate = rest.substr(0, rest.find(LUA_PATH_SEP[0]));
    if (const char* path = pushText(state, candidate); isReadable(state, path)) return path;
    rest.remove_prefix(candidate.size() + (candidate.size() < rest.size() ? 1 : 0));
  }
  lua_pushfstring(state, "no file '%s'", luaL_gsub(state, candidates, LUA_PATH_SEP, "'\n\tno file '"));
  return nullptr;
}

int searchPath(lua_State* state) {
  const char* name = luaL_checkstring(state, 1);
  const char* templates = luaL_checkstring(state, 2);
  const char* separator = luaL_optstring(state, 3, ".");
  name = luaL_gsub(state, name, separator, luaL_optstring(state, 4, LUA_DIRSEP));
  if (findFile(state, name, templates) != nullptr) return 1;
  luaL_pushfail(state);
  lua_insert(state, -2);
  return 2;
}

const char* findModule(lua_State* state, const char* name, const char* path_field) {
  lua_getfield(state, kPackage, path_field);
  const char* templates = lua_tostring(state, -1);
  if (templates == nullptr) luaL_error(state, "'package.%s' must be a string", path_field);
  return findFile(state, luaL_gsub(state, name, ".", LUA_DIRSEP), templates);
}

// The loader, or the reason that there is none, is at the top.
int giveLoader(lua_State* state, bool has_loaded, const char* path) {
  if (!has_loaded) {
    luaL_error(state, "error loading module '%s' from file '%s':\n\t%s", lua_tostring(state, 1), path,
               lua_tostring(state, -1));
  }
  lua_pushstring(state, path);
  return 2;
}

int searchPreloaded(lua_State* state) {
  const char* name = luaL_checkstring(state, 1);
  if (pushPreloaded(state, name)) return giveLoader(state, true, ":preload:");
  lua_pushfstring(state, "no field package.preload['%s']", name);
  return 1;
}

int searchSource(lua_State* state) {
  const char* path = findModule(state, luaL_checkstring(state, 1), "path");
  return path == nullptr ? 1 : giveLoader(state, luaL_loadfile(state, path) == LUA_OK, path);
}

int searchLibrary(lua_State* state) {
  const char* name = luaL_checkstring(state, 1);
  if (pushLoaderAmong(state, state->global->library.trusted_modules, name)) return giveLoader(state, true, ":limb:");
  const char* path = findModule(state, name, "cpath");
  return path == nullptr ? 1 : giveLoader(state, pushOpener(state, path, name) == Lookup::Found, path);
}

// Looks for "a.b" in the library of "a".
int searchRootLibrary(lua_State* state) {
  const char* name = luaL_checkstring(state, 1);
  const char* dot = std::strchr(name, '.');
  if (dot == nullptr) return 0;
  const char* path = findModule(state, pushText(state, {name, dot}), "cpath");
  if (path == nullptr) return 1;
  const Lookup lookup = pushOpener(state, path, name);
  if (lookup != Lookup::NoFunction) return giveLoader(state, lookup == Lookup::Found, path);
  lua_pushfstring(state, "no module '%s' in file '%s'", name, path);
  return 1;
}

// The slots of `require`.
enum RequireSlot : uint8_t { kName = 1, kLoaded, kSearchers, kComplaints, kLoader, kLoaderData };

void findLoader(lua_State* state, const char* name) {
  if (lua_getfield(state, kPackage, "searchers") != LUA_TTABLE)
    luaL_error(state, "'package.searchers' must be a table");
  lua_pushliteral(state, "");
  for (lua_Integer key = 1; lua_rawgeti(state, kSearchers, key) != LUA_TNIL; ++key) {
    lua_pushvalue(state, kName);
    lua_call(state, 1, 2);
    if (lua_isfunction(state, kLoader)) return;
    lua_pop(state, 1);
    if (lua_isstring(state, -1) != 0) {
      lua_pushliteral(state, "\n\t");
      lua_insert(state, -2);
      lua_concat(state, 3);
    }
    lua_settop(state, kComplaints);
  }
  luaL_error(state, "module '%s' not found:%s", name, lua_tostring(state, kComplaints));
}

int require(lua_State* state) {
  const char* name = luaL_checkstring(state, kName);
  lua_settop(state, kName);
  lua_getfield(state, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  lua_getfield(state, kLoaded, name);
  if (lua_toboolean(state, -1) != 0) return 1;
  lua_settop(state, kLoaded);
  findLoader(state, name);
  for (const int slot : {kLoader, kName, kLoaderData}) lua_pushvalue(state, slot);
  lua_call(state, 2, 1);
  if (!lua_isnil(state, -1)) lua_setfield(state, kLoaded, name);
  if (lua_getfield(state, kLoaded, name) == LUA_TNIL) {
    lua_pushboolean(state, 1);
    lua_copy(state, -1, -2);
    lua_setfield(state, kLoaded, name);
  }
  lua_pushvalue(state, kLoaderData);
  return 2;
}

// Sets a field of the table at the top from the environment, where ";;" stands for the default.
void setPath(lua_State* state, const char* field, const char* variable, const char* versioned, const char* fallback) {
  lua_getfield(state, LUA_REGISTRYINDEX, "LUA_NOENV");
  const bool ignores_environment = !(--state->top)->isFalsy();
  const char* setting = std::getenv(versioned) != nullptr ? std::getenv(versioned) : std::getenv(variable);
  const std::string_view given = setting == nullptr || ignores_environment ? fallback : setting;
  if (const size_t gap = given.find(LUA_PATH_SEP LUA_PATH_SEP); gap == std::string_view::npos) {
    pushText(state, given);
  } else {
    Output output(state);
    if (gap > 0) output.add(given.substr(0, gap + 1));
    output.add(fallback);
    if (gap + 2 < given.size()) output.add(given.substr(gap + 1));
    output.push();
  }
  lua_setfield(state, -2, field);
}

void addSearchers(lua_State* state) {
  lua_newtable(state);
  lua_Integer key = 0;
  for (const lua_CFunction searcher : {searchPreloaded, searchSource, searchLibrary, searchRootLibrary}) {
    lua_pushvalue(state, -2);
    lua_pushcclosure(state, searcher, 1);
    lua_rawseti(state, -2, ++key);
  }
  lua_setfield(state, -2, "searchers");
}

// Finalizers run in reverse order, so the libraries outlast the objects that their code finalizes.
void makeLibraryList(lua_State* state) {
  luaL_getsubtable(state, LUA_REGISTRYINDEX, kLibrariesKey);
  lua_newtable(state);
  lua_pushcfunction(state, closeLibraries);
  lua_setfield(state, -2, "__gc");
  lua_setmetatable(state, -2);
  lua_pop(state, 1);
}

constexpr Builtin kFunctions[] = {{"package.loadlib", loadLibrary}, {"package.searchpath", searchPath}};

}  // namespace
}  // namespace limb::vm

int luaopen_package(lua_State* state) {
  using namespace limb::vm;
  makeLibraryList(state);
  pushLibrary(state, kFunctions);
  addSearchers(state);
  setPath(state, "path", "LUA_PATH", "LUA_PATH" LUA_VERSUFFIX, LUA_PATH_DEFAULT);
  setPath(state, "cpath", "LUA_CPATH", "LUA_CPATH" LUA_VERSUFFIX, LUA_CPATH_DEFAULT);
  lua_pushliteral(state, LUA_DIRSEP "\n" LUA_PATH_SEP "\n" LUA_PATH_MARK "\n" LUA_EXEC_DIR "\n" LUA_IGMARK "\n");
  lua_setfield(state, -2, "config");
  luaL_getsubtable(state, LUA_REGISTRYINDEX, LUA_LOADED_TABLE);
  lua_setfield(state, -2, "loaded");
  luaL_getsubtable(state, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  lua_setfield(state, -2, "preload");
  lua_pushvalue(state, -1);
  lua_pushcclosure(state, require, 1);
  lua_setglobal(state, "require");
  return 1;
}
