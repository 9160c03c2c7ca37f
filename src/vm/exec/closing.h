// To-be-closed variables. A thread lists their slots; closing one takes it off the list and then calls its __close.
#pragma once

#include "vm/exec/stack.h"

namespace limb::vm {

// What TBC does. False and nil need no closing; any other value must have a __close.
void markToBeClosed(lua_State* state, Value* slot);

inline bool hasPendingClose(const lua_State* state, const Value* level) {
  return state->to_be_closed.size != 0 && state->to_be_closed.last() >= slotNumber(state, level);
}
inline Value* lastToBeClosed(const lua_State* state) { return state->stack + state->to_be_closed.last(); }

// Takes the last variable off the list, and pushes its metamethod and the arguments. Gives the metamethod's slot.
constexpr int kCloseCallSlots = 3;
Value* pushCloseCall(lua_State* state, const Value* error);

// From a C frame, with no yielding: closes the variables from slot `level` up, keeping `top`.
void closeVariables(lua_State* state, uint32_t level);

// The same for upvalues too, when everything from `level` up is being dropped because of `status` (with the error at
// top[-1], unless it is LUA_OK). An error in a metamethod replaces that one. Gives the last status, with its error at
// top[-1].
int closeDropped(lua_State* state, uint32_t level, int status, uint32_t handler);

}  // namespace limb::vm
