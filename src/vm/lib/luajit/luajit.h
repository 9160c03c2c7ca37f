// What --compat=luajit adds to the library.
#pragma once

#include "vm/ffi/data/byte_buffer.h"
#include "vm/lib/library.h"

namespace limb::vm {

int openBitModule(lua_State* state);
int openBufferModule(lua_State* state);
int openLuajitModule(lua_State* state);
// These two also put their function in `table`.
int openTableNew(lua_State* state);
int openTableClear(lua_State* state);
void addLua51Functions(lua_State* state);

// Between buffer.cpp and serialize.cpp. A buffer is given as its userdata.

inline ffi::ByteBuffer& bytesOf(Userdata* buffer) { return *static_cast<ffi::ByteBuffer*>(buffer->memory()); }
char* reserveBytes(lua_State* state, Userdata* buffer, size_t size);  // gives the end of its data

// Makes the two dictionaries of `options` the user values of the buffer at the top.
void setDictionaries(lua_State* state, int options);
void encodeValue(lua_State* state, Userdata* buffer, int index);
void decodeValue(lua_State* state, Userdata* buffer);  // pushes it

}  // namespace limb::vm
