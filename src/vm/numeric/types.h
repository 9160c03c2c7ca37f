// The Lua side of types: their tables, their values' metatables, and the modules.
//
// Global::box_metatables holds them all, for as long as the state lives: a metatable under its type's code, the type's
// table under the negated code, and shared tables under names. Each is made on first use and never replaced.
#pragma once

#include "vm/numeric/machine/format.h"

struct lua_State;

namespace limb::vm {
struct Global;
struct Table;
}  // namespace limb::vm

namespace limb::vm::numeric {

struct Operation;

// Makes sure that the type has its table and metatable. It comes before a script sees a box of the type.
void registerType(lua_State* state, Format format);
void pushBox(lua_State* state, Format format, const uint64_t* words);
// Replaces the value on top with a closure of the operation over it.
void pushClosure(lua_State* state, const Operation& operation);
void pushArrayMetatable(lua_State* state);
Table* arrayMetatableOf(const Global* global);  // once there is an array

}  // namespace limb::vm::numeric
