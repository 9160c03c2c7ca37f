// Listing and closing to-be-closed variables.
#include "vm/exec/closing.h"

#include "lua.h"
#include "vm/cache/instruction.h"
#include "vm/debug/debug_info.h"
#include "vm/exec/activation.h"
#include "vm/exec/call.h"
#include "vm/exec/error.h"
#include "vm/object/list.h"
#include "vm/table/metamethod.h"

namespace limb::vm {
namespace {

const char* nameOfSlot(const Frame& frame, const Value* slot) {
  if (!frame.isLua()) return "(C temporary)";
  const Prototype* prototype = frame.function()->closure->prototype;
  const char* name = localName(prototype, static_cast<int>(slot - frame.base), indexOf(prototype, frame.pc));
  return name != nullptr ? name : "?";
}

}  // namespace

void markToBeClosed(lua_State* state, Value* slot) {
  if (slot->isFalsy()) return;
  if (findMetamethod(state->global, *slot, Metamethod::Close)->isNil()) {
    raiseError(state, "variable '%s' got a non-closable value", nameOfSlot(currentFrame(state), slot));
  }
  append(state, &state->to_be_closed, slotNumber(state, slot));
}

Value* pushCloseCall(lua_State* state, const Value* error) {
  const Value* variable = lastToBeClosed(state);
  --state->to_be_closed.size;
  Value* function = state->top;
  push(state, *findMetamethod(state->global, *variable, Metamethod::Close));
  push(state, *variable);
  if (error != nullptr || kLanguage.close_arguments == 2) push(state, error != nullptr ? *error : Value::nil());
  return function;
}

void closeVariables(lua_State* state, uint32_t level) {
  while (hasPendingClose(state, state->stack + level)) {
    ensureStack(state, kCloseCallSlots);
    call(state, pushCloseCall(state, nullptr), 0);
  }
}

int closeDropped(lua_State* state, uint32_t level, int status, uint32_t handler) {
  closeUpvalues(state, state->stack + level);
  while (hasPendingClose(state, state->stack + level)) {
    const Value error = status == LUA_OK ? Value::nil() : state->top[-1];
    state->top = lastToBeClosed(state) + 1;
    if (status != LUA_OK) push(state, error);
    const int closing_status =
        callProtected(state, pushCloseCall(state, status != LUA_OK ? &error : nullptr), 0, handler);
    if (closing_status != LUA_OK) status = closing_status;
  }
  return status;
}

}  // namespace limb::vm
