// The extra arguments of a vararg function. They lie just under the function slot of its frame.
//
// Lua 5.5 can give them a name. If that is only ever indexed, it reads them in place, and otherwise it is a table, from
// which `...` then reads too.
#pragma once

#include "vm/object/frame.h"
#include "vm/object/state.h"

namespace limb::vm {

inline ptrdiff_t varargCount(const Value* base, int parameter_count) {
  return CallWord::of(base - 1).distance() - 1 - parameter_count;
}

// What GETVARG gives in the frame at `base`.
Value varargAt(const Value* base, const Value& key);

// Puts the table in the running frame's register for it.
void makeVarargTable(lua_State* state);
// The table's field `n`, which is checked.
ptrdiff_t lengthOfVarargTable(lua_State* state, const Value& table);

}  // namespace limb::vm
