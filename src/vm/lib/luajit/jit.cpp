// LuaJIT's `jit`. What it has for single functions and for tuning is accepted, and changes nothing.
#include "limb.h"
#include "vm/exec/compiler.h"
#include "vm/ffi/ffi.h"
#include "vm/lib/luajit/luajit.h"

namespace limb::vm {
namespace {

constexpr int kVersionNumber = 20100;

// Null if the call is about one function.
Compiler* compilerToControl(lua_State* state) { return lua_isnoneornil(state, 1) ? state->global->compiler : nullptr; }

int turnOn(lua_State* state) {
  Compiler* compiler = compilerToControl(state);
  if (compiler != nullptr && !compiler->isOn()) compiler->setOption("--jit=on", Compiler::Asker::Script);
  return 0;
}

int turnOff(lua_State* state) {
  if (Compiler* compiler = compilerToControl(state)) compiler->setOption("--jit=off", Compiler::Asker::Script);
  return 0;
}

int flush(lua_State* state) {
  if (Compiler* compiler = compilerToControl(state)) compiler->flush();
  return 0;
}

int status(lua_State* state) {
  lua_pushboolean(state, static_cast<int>(state->global->compiler != nullptr && state->global->compiler->isOn()));
  return 1;
}

int ignore(lua_State*) { return 0; }

constexpr luaL_Reg kFunctions[] = {{"on", turnOn},     {"off", turnOff},   {"flush", flush},
                                   {"status", status}, {"attach", ignore}, {nullptr, nullptr}};
constexpr luaL_Reg kTuningFunctions[] = {{"start", ignore}, {nullptr, nullptr}};

int openTuningModule(lua_State* state) {
  luaL_newlib(state, kTuningFunctions);
  return 1;
}

}  // namespace

int openLuajitModule(lua_State* state) {
  luaL_newlib(state, kFunctions);
  luaL_requiref(state, "jit.opt", openTuningModule, 0);
  lua_setfield(state, -2, "opt");
  lua_pushliteral(state, "LuaJIT 2.1 (Limb " LIMB_VERSION ")");
  lua_setfield(state, -2, "version");
  lua_pushinteger(state, kVersionNumber);
  lua_setfield(state, -2, "version_num");
  lua_pushstring(state, ffi::kSystemName);
  lua_setfield(state, -2, "os");
  lua_pushstring(state, ffi::kMachineName);
  lua_setfield(state, -2, "arch");
  return 1;
}

}  // namespace limb::vm
