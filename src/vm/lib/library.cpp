// Opens the standard libraries, and holds the helpers that they share.
#include "vm/lib/library.h"

#include <cstring>

#include "lualib.h"
#include "vm/gc/collector.h"
#include "vm/lib/jit_module.h"
#include "vm/numeric/numeric.h"
#include "vm/table/metamethod.h"

namespace limb::vm {
namespace {

// In the order of their bits for luaL_openselectedlibs.
constexpr luaL_Reg kLibraries[] = {
    {LUA_GNAME, luaopen_base},       {LUA_LOADLIBNAME, luaopen_package}, {LUA_COLIBNAME, luaopen_coroutine},
    {LUA_DBLIBNAME, luaopen_debug},  {LUA_IOLIBNAME, luaopen_io},        {LUA_MATHLIBNAME, luaopen_math},
    {LUA_OSLIBNAME, luaopen_os},     {LUA_STRLIBNAME, luaopen_string},   {LUA_TABLIBNAME, luaopen_table},
    {LUA_UTF8LIBNAME, luaopen_utf8},
};

constexpr luaL_Reg kOwnModules[] = {
    {"limb.int", openIntModule},
    {"limb.simd", openSimdModule},
    {"limb.array", openArrayModule},
    {"limb.jit", openJitModule},
    {nullptr, nullptr},
};

// In the order of LibraryName, after the types.
constexpr const char* kNames[] = {"cdata", "true",    "false", "__metatable", "__pairs",   "__tostring", "__name",
                                  "n",     "integer", "float", "running",     "suspended", "normal",     "dead"};

void openLibraries(lua_State* state, int loaded, int preloaded) {
  for (int bit = 1; const luaL_Reg& library : kLibraries) {
    if ((loaded & bit) != 0) {
      luaL_requiref(state, library.name, library.func, 1);
      lua_pop(state, 1);
    } else if ((preloaded & bit) != 0) {
      luaL_getsubtable(state, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
      lua_pushcfunction(state, library.func);
      lua_setfield(state, -2, library.name);
      lua_pop(state, 1);
    }
    bit *= 2;
  }
  state->global->library.own_modules = kOwnModules;
}

void makeNames(lua_State* state) {
  String** names = state->global->library.names;
  for (int index = 0; index < static_cast<int>(LibraryName::End); ++index) {
    if (names[index] != nullptr) continue;
    names[index] = pinString(newString(state, index < LUA_NUMTYPES ? typeName(index) : kNames[index - LUA_NUMTYPES]));
  }
}

}  // namespace

void addBuiltin(lua_State* state, const Builtin& builtin) {
  const std::string_view name = builtin.name;
  const char* field = builtin.name + (name.rfind('.') + 1);
  pinString(newString(state, field));  // which spares each cycle from marking it
  pushBuiltin(state, &builtin);
  lua_setfield(state, -2, field);
}

void addBuiltins(lua_State* state, std::span<const Builtin> builtins) {
  makeNames(state);
  for (const Builtin& builtin : builtins) addBuiltin(state, builtin);
}

void pushLibrary(lua_State* state, std::span<const Builtin> builtins) {
  push(state, Value::ofObject(newOwnedTable(state, builtins.size())));
  addBuiltins(state, builtins);
}

bool pushPreloaded(lua_State* state, const char* name) {
  lua_getfield(state, LUA_REGISTRYINDEX, LUA_PRELOAD_TABLE);
  return lua_getfield(state, -1, name) != LUA_TNIL || pushLoaderAmong(state, state->global->library.own_modules, name);
}

bool pushLoaderAmong(lua_State* state, const luaL_Reg* modules, const char* name) {
  for (const luaL_Reg* own = modules; own != nullptr && own->name != nullptr; ++own) {
    if (std::strcmp(own->name, name) != 0) continue;
    lua_pushcfunction(state, own->func);
    return true;
  }
  return false;
}

String* checkString(lua_State* state, int argument) {
  if (!slotAt(state, argument)->isString()) luaL_checkstring(state, argument);
  return state->base[argument - 1].string;
}

void convertArguments(lua_State* state, const char* signature) {
  for (int argument = 1; *signature != '\0'; ++argument, ++signature) {
    if (*signature < 'a' && slotAt(state, argument)->isNil()) continue;
    switch (*signature | 0x20) {
      case 'a': luaL_checkany(state, argument); break;
      case 't': luaL_checktype(state, argument, LUA_TTABLE); break;
      case 's': checkString(state, argument); break;
      case 'i': state->base[argument - 1] = Value::ofInteger(luaL_checkinteger(state, argument)); break;
      default:
        if (!slotAt(state, argument)->isNumber()) {
          state->base[argument - 1] = Value::ofFloat(luaL_checknumber(state, argument));
        }
    }
  }
}

int runFast(lua_State* state, FastFunction fast) {
  int count = 0;
  allocateOrRaise(state, [&] {
    count = fast(state, state->base, static_cast<int>(state->top - state->base), state->top);
    if (count == kDeclined) raiseIfStopped(state);
    return count != kDeclined;
  });
  state->top += count;
  safepoint(state);
  return count;
}

}  // namespace limb::vm

#ifdef LIMB_LUA_5_5
void luaL_openselectedlibs(lua_State* state, int loaded, int preloaded) {
  limb::vm::openLibraries(state, loaded, preloaded);
}
#else
void luaL_openlibs(lua_State* state) { limb::vm::openLibraries(state, ~0, 0); }
#endif
