// What the rest of the VM needs of limb.int, limb.simd and limb.array.
#pragma once

#include <string_view>

#include "vm/object/value.h"

struct luaL_Buffer;

namespace limb::vm {

// The modules' loaders.
int openIntModule(lua_State* state);
int openSimdModule(lua_State* state);
int openArrayModule(lua_State* state);

// `left == right`, where at least one is a box. It stands in for both the raw test (a NaN lane differs from itself) and
// __eq, and neither allocates nor raises.
bool equalNative(const Value& left, const Value& right);

// What ipairs gives as its function for an array or a vector, which raise past their end; null for other values.
const Builtin* nativeIterator(const Value& value);

// string.format's conversion of a Tag::WideInteger. `modifiers` is the unchecked text between '%' and `conversion`,
// which is one of d i u o x X s.
void addFormattedInteger(luaL_Buffer* buffer, const Box* box, std::string_view modifiers, char conversion);

}  // namespace limb::vm
