// The functions of limb.h that control the compiler.
#include "jit/engine.h"
#include "limb.h"

using limb::jit::Engine;

const char* limb_setoption(lua_State* state, const char* option) {
  if (state->global->compiler == nullptr) return "there was no memory for the compiler";
  return Engine::of(state->global).setOption(option, Engine::Asker::Host);
}

const char* limb_statistic(lua_State* state, int index, lua_Unsigned* value) {
  if (state->global->compiler == nullptr || index < 0) return nullptr;
  uint64_t count = 0;
  const char* name = state->global->compiler->statistic(index, &count);
  *value = count;
  return name;
}

void limb_finish(lua_State* state) {
  if (state->global->compiler != nullptr) Engine::of(state->global).report();
}
