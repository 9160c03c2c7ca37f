// Lua functions that C can call.
//
// C may keep a function's address for as long as it likes, so a callback lasts until a script frees it. Even then its
// address stays valid, and calling it raises an error, until a new callback takes its place.
#pragma once

#include "vm/ffi/registry.h"
#include "vm/object/builtin.h"

namespace limb::vm::ffi {

// These give the address. The second, for a function that is passed where a pointer is expected, makes only one
// callback however often that happens.
int64_t newCallback(lua_State* state, Type* type, const Value& function);
int64_t implicitCallback(lua_State* state, Type* type, const Value& function);

const Builtin* findCallbackMethod(const String* name);  // `free` or `set`, or else null
void freeCallbacks(Registry& registry);

}  // namespace limb::vm::ffi
