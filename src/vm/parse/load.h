// Turns source text or a binary chunk into a function.
#pragma once

#include "lua.h"

namespace limb::vm {

// All of lua_load: runs protected and unable to yield, and pushes the closure, with the globals as its first upvalue,
// or the error. A null name is "?", and a null mode allows both kinds of chunk.
int loadChunk(lua_State* state, lua_Reader reader, void* reader_data, const char* name, const char* mode);

}  // namespace limb::vm
