// The functions of limb.h that control the compiler.
#include "jit/engine.h"
#include "limb.h"

using limb::jit::Engine;

const char* limb_setoption(lua_State* state, const char* option) {
  if (state->global->compiler == nullptr) return "there was no memory for the compiler";
  return Engine::of(state->global).setOption(option);
}

void limb_finish(lua_State* state) {
  if (state->global->compiler != nullptr) Engine::of(state->global).report();
}
