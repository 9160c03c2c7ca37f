// The functions of limb.h that control the compiler.
#include "limb.h"
#include "vm/exec/compiler.h"
#include "vm/object/state.h"

using limb::vm::Compiler;

const char* limb_setoption(lua_State* state, const char* option) {
  if (state->global->compiler == nullptr) return "there was no memory for the compiler";
  return state->global->compiler->setOption(option, Compiler::Asker::Host);
}

const char* limb_statistic(lua_State* state, int index, lua_Unsigned* value) {
  if (state->global->compiler == nullptr || index < 0) return nullptr;
  uint64_t count = 0;
  const char* name = state->global->compiler->statistic(index, &count);
  *value = count;
  return name;
}

void limb_finish(lua_State* state) {
  if (state->global->compiler != nullptr) state->global->compiler->report();
}
