// The interactive prompt.
#pragma once

#include <lua.hpp>

namespace limb::cli {

// Reads, runs and prints until the input ends.
void runPrompt(lua_State* state);

}  // namespace limb::cli
