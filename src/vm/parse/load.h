// Turns source text or a binary chunk into a function, and a function into a binary chunk.
#pragma once

#include "lua.h"

namespace limb::vm {

struct Prototype;

// All of lua_load: runs protected and unable to yield, and pushes the closure, with the globals as its first upvalue,
// or the error. A null name is "?", and a null mode allows both kinds of chunk.
int loadChunk(lua_State* state, lua_Reader reader, void* reader_data, const char* name, const char* mode);

// Gives the first nonzero result of the writer, or 0.
int dumpChunk(lua_State* state, const Prototype* prototype, lua_Writer writer, void* writer_data, bool strip);

}  // namespace limb::vm
