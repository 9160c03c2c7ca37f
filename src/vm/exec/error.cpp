// The text of run-time errors.
#include "vm/exec/error.h"

#include "lua.h"
#include "vm/cache/instruction.h"
#include "vm/debug/debug_info.h"
#include "vm/exec/stack.h"
#include "vm/exec/thread.h"
#include "vm/object/string.h"
#include "vm/table/metamethod.h"

namespace limb::vm {
namespace {

// Past the limit of C calls, a message handler has this many more to work with.
constexpr uint32_t kHandlerCCalls = kMaxCCalls / 10;

// A Lua frame does not keep `top` up to date.
void settleTop(lua_State* state) {
  if (currentFrame(state).isLua()) state->top = frameEnd(state->base);
}

void prependPosition(lua_State* state, const char* message) {
  const Prototype* prototype = state->base[-1].closure->prototype;
  char source[LUA_IDSIZE] = "?";
  if (prototype->source != nullptr) formatChunkName(prototype->source->view(), source);
  const bool has_no_line = kIsLua55 && prototype->source == nullptr;
  has_no_line ? pushFormatted(state, "?:?: %s", message)
              : pushFormatted(state, "%s:%d: %s", source, lineAt(prototype, indexOf(prototype, state->pc)), message);
  state->top[-2] = state->top[-1];
  --state->top;
}

[[noreturn]] void raiseNamed(lua_State* state, const Value* value, const char* action, Name name) {
  const char* type = displayTypeName(state->global, *value);
  if (name.kind == nullptr) raiseError(state, "attempt to %s a %s value", action, type);
  raiseError(state, "attempt to %s a %s value (%s '%s')", action, type, name.kind, name.text);
}

}  // namespace

void raiseError(lua_State* state, const char* format, ...) {
  settleTop(state);
  va_list arguments;
  va_start(arguments, format);
  const char* message = pushFormattedList(state, format, arguments);
  va_end(arguments);
  if (currentFrame(state).isLua()) prependPosition(state, message);
  raiseValue(state);
}

void raiseMemoryError(lua_State* state) {
  settleTop(state);
  push(state, Value::ofObject(state->global->memory_error_message));
  throwStatus(state, LUA_ERRMEM);
}

void raiseHandlerError(lua_State* state) {
  settleTop(state);
  push(state, Value::ofObject(newString(state, "error in error handling")));
  throwStatus(state, LUA_ERRERR);
}

void raiseTypeError(lua_State* state, const Value* value, const char* action) {
  raiseNamed(state, value, action, nameOfVariable(currentFrame(state), value));
}

void raiseCallError(lua_State* state, const Value* value) {
  const Frame frame = currentFrame(state);
  const bool is_failed_call = frame.isHidden() && !isBottom(state, frame);
  const Name name = nameOfCallee(is_failed_call ? frame.caller() : frame);
  raiseNamed(state, value, "call", name.kind != nullptr ? name : nameOfVariable(frame, value));
}

void raiseNoInteger(lua_State* state, const Value* value) {
  const Name name = nameOfVariable(currentFrame(state), value);
  if (name.kind == nullptr) raiseError(state, "number has no integer representation");
  raiseError(state, "number (%s '%s') has no integer representation", name.kind, name.text);
}

void checkCCalls(lua_State* state) {
  if (state->c_calls == kMaxCCalls) raiseError(state, "C stack overflow");
  if (state->c_calls >= kMaxCCalls + kHandlerCCalls) raiseHandlerError(state);
}

}  // namespace limb::vm
