// The modules that can do whatever C can, and the ways in which a host asks for them.
#include "limb.h"
#include "vm/exec/compiler.h"
#include "vm/ffi/ffi.h"
#include "vm/lib/luajit/luajit.h"

namespace limb::vm {
namespace {

// LuaJIT's `ffi` is the same table as limb.ffi.
int openFfiAlias(lua_State* state) {
  luaL_requiref(state, "limb.ffi", limb_openffi, 0);
  return 1;
}

constexpr luaL_Reg kLuajitModules[] = {
    {"ffi", openFfiAlias},       {"string.buffer", openBufferModule},
    {"table.new", openTableNew}, {"table.clear", openTableClear},
    {"limb.ffi", limb_openffi},  {"limb.asm", limb_openasm},
    {nullptr, nullptr},
};
constexpr const luaL_Reg* kForeignModules = std::end(kLuajitModules) - 3;

}  // namespace
}  // namespace limb::vm

using namespace limb::vm;

int limb_openffi(lua_State* state) { return ffi::openModule(state); }

int limb_openasm(lua_State* state) { return ffi::openAssemblyModule(state); }

void limb_offerforeign(lua_State* state) {
  if (state->global->library.trusted_modules == nullptr) state->global->library.trusted_modules = kForeignModules;
}

void limb_openluajit(lua_State* state) {
  ffi::openRegistry(state);
  state->global->foreign.is_like_luajit = true;
  state->global->library.trusted_modules = kLuajitModules;
  if (state->global->compiler != nullptr) state->global->compiler->flush();
  addLua51Functions(state);
  luaL_requiref(state, "bit", openBitModule, 1);
  luaL_requiref(state, "jit", openLuajitModule, 1);
  lua_pop(state, 2);
}
