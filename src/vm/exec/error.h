// Raising errors and catching them in C++. They travel by longjmp, so no frame that one may cross holds a destructor.
#pragma once

#include <cstdarg>

#include "vm/object/allocation.h"

namespace limb::vm {

// Unwinds with the error value at top[-1] and a LUA_ERR* status, without calling a message handler.
[[noreturn]] void throwStatus(lua_State* state, int status);
// What lua_error does: passes top[-1] through the message handler, and unwinds.
[[noreturn]] void raiseValue(lua_State* state);
// Raises a message in lua_pushfstring's format, after the position if the running frame is a Lua function's.
[[noreturn]] void raiseError(lua_State* state, const char* format, ...);
// LUA_ERRERR: a limit was passed again while its error was being handled.
[[noreturn]] void raiseHandlerError(lua_State* state);
// "attempt to <action> a <type> value", naming the variable when `value` is a register or an upvalue of the frame.
[[noreturn]] void raiseTypeError(lua_State* state, const Value* value, const char* action);

// "number has no integer representation", for the operand of a bitwise operation.
[[noreturn]] void raiseNoInteger(lua_State* state, const Value* value);
// For a value that has no __call, naming it as the running frame calls it.
[[noreturn]] void raiseCallError(lua_State* state, const Value* value);

// Counts a level of recursion in C, raising "C stack overflow" at the limit. Undo it with --state->c_calls.
void checkCCalls(lua_State* state);
inline void enterCCall(lua_State* state) {
  if (++state->c_calls >= kMaxCCalls) [[unlikely]]
    checkCCalls(state);
}

// Runs `body`, which cannot yield, and gives LUA_OK or an error's status. After an error the frames and c_calls are as
// before, variables from slot `level` up are closed, and the error value is in that slot, at the top. `handler` is the
// slot of a message handler, 0 for none, or kInheritHandler for that of the enclosing protected call.
constexpr uint32_t kInheritHandler = UINT32_MAX;
using ProtectedBody = void (*)(lua_State* state, void* data);
int runProtected(lua_State* state, ProtectedBody body, void* data, uint32_t level, uint32_t handler = 0);

// lua_pushfstring without its safepoint.
const char* pushFormatted(lua_State* state, const char* format, ...);
const char* pushFormattedList(lua_State* state, const char* format, va_list arguments);

}  // namespace limb::vm
