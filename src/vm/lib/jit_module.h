// The module limb.jit, through which a script controls the compiler.
#pragma once

struct lua_State;

namespace limb::vm {

int openJitModule(lua_State* state);

}  // namespace limb::vm
