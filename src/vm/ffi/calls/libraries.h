// Namespaces: `ffi.C`, and what ffi.load gives. Indexing one finds a declared name in its library.
#pragma once

struct lua_State;

namespace limb::vm::ffi {

void pushDefaultNamespace(lua_State* state);
// The library stays loaded until the state closes, since nothing tells what still points into it.
void pushLoadedNamespace(lua_State* state, const char* name, bool is_global);

}  // namespace limb::vm::ffi
