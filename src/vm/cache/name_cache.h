// Strings for the names that C code passes again and again, as in lua_getfield and luaL_checkudata.
#pragma once

#include "vm/object/string.h"

namespace limb::vm {

// As newString. The text's address finds the last string made from there, which saves measuring and hashing it.
String* newName(lua_State* state, const char* text);

}  // namespace limb::vm
