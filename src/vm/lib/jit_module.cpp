#include "vm/lib/jit_module.h"

#include "lauxlib.h"
#include "vm/exec/compiler.h"
#include "vm/object/state.h"

namespace limb::vm {

namespace {

Compiler& compilerOf(lua_State* state) {
  if (state->global->compiler == nullptr) luaL_error(state, "this state has no compiler");
  return *state->global->compiler;
}

int apply(lua_State* state, const char* option) {
  const char* problem = compilerOf(state).setOption(option, Compiler::Asker::Script);
  return problem == nullptr ? 0 : luaL_error(state, "bad option '%s': %s", option, problem);
}

int turnOn(lua_State* state) { return apply(state, "--jit=on"); }

int turnOff(lua_State* state) { return apply(state, "--jit=off"); }

int set(lua_State* state) { return apply(state, luaL_checkstring(state, 1)); }

int flush(lua_State* state) {
  compilerOf(state).flush();
  return 0;
}

int statistics(lua_State* state) {
  lua_newtable(state);
  uint64_t value = 0;
  for (int index = 0; const char* name = compilerOf(state).statistic(index, &value); ++index) {
    lua_pushinteger(state, static_cast<lua_Integer>(value));
    lua_setfield(state, -2, name);
  }
  return 1;
}

constexpr luaL_Reg kFunctions[] = {{"on", turnOn},        {"off", turnOff}, {"flush", flush},
                                   {"stats", statistics}, {"set", set},     {nullptr, nullptr}};

}  // namespace

int openJitModule(lua_State* state) {
  luaL_newlib(state, kFunctions);
  return 1;
}

}  // namespace limb::vm
