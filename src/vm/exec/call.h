// Calls and returns, in pieces that the interpreter and compiled code share. A piece that gives a Transfer does not
// run Lua code for it: its caller goes on as the Transfer says, with Global::running.
#pragma once

#include "vm/cache/instruction.h"
#include "vm/exec/stack.h"
#include "vm/exec/varargs.h"

namespace limb::vm {

constexpr int kAllResults = -1;

// From a C frame: calls `function` with the arguments between it and `top`, and leaves `wanted` results in its place,
// with `top` after them. The callee cannot yield.
void call(lua_State* state, Value* function, int wanted);

// A C function that is not one of the library's, so there is nothing to it but its address.
inline bool isHostFunction(const Value& value) {
  return value.tag == Tag::LightFunction || (value.tag == Tag::CClosure && value.c_closure->builtin == nullptr);
}
inline CFunction addressOfHostFunction(const Value& value) {
  return value.tag == Tag::LightFunction ? value.function : value.c_closure->function;
}

// Replaces a value that is no function by its __call metamethod, as often as it takes, and gives the slot anew.
Value* resolveCallable(lua_State* state, Value* function);

// Starts a call of any value (following __call) with the arguments in function + 1..top. `call_word` is the new
// frame's, with any tag; `base` and `pc` are still the caller's. Gives Call for a Lua function. Runs a C function and
// gives Return. A control builtin gives what it switches to.
Transfer startCall(lua_State* state, Value* function, CallWord call_word);

// Readies the frame of a Transfer::Call: quickens, makes room, fills missing parameters and sets `pc` to the first
// instruction. `top` ends the arguments, as VARARGPREP needs.
void prepareFrame(lua_State* state);
// What VARARGPREP does to the frame at `base`, with arguments up to `top`. Leaves `pc` alone.
void prepareVarargs(lua_State* state);

// Whether the frame of a Transfer::Return is the one that the innermost activation was started to run.
bool endsActivation(const lua_State* state);
// The step after any other Transfer::Return, whatever its call word: stores the results in a Lua caller, or finishes a
// pcall, a metamethod's instruction, a continuation or a coroutine.
Transfer finishReturn(lua_State* state);

// That step for a Lua call word, with the results in first..top.
inline Transfer returnToLua(lua_State* state, Instruction* call, const Value* first) {
  Value* to = state->base - 1;
  const ptrdiff_t given = state->top - first;
  const ptrdiff_t count = call->c == 0 ? given : call->c - 1;
  adjustValues(to, count, first, given);
  state->top = to + count;
  state->base = to - call->a / sizeof(Value);
  state->pc = call + 1;
  state->traced_pc = call;
  return Transfer::Resume;
}

// Ends the running Lua frame, which is closed and returns the values in first..top. Gives Return.
Transfer returnFromLua(lua_State* state, Value* first);
// Replaces the running Lua frame, which is closed, by a call of the Lua function in that slot. Gives Call.
Transfer replaceFrame(lua_State* state, Value* function);
// Whether a C function's return is no more than a move of its results, so that returnFromC is not needed.
inline bool returnsPlainly(const lua_State* state) {
  return state->to_be_closed.size == 0 && state->hook_mask == 0 && state->global->running == state;
}
// Ends the running C frame, which returns its last `count` values. Gives Return.
Transfer returnFromC(lua_State* state, int count);

// The work that Global::interrupts asks for, at a Lua frame whose `base` and `pc` are set and which has no open list of
// values. May collect, run finalizers, move the stack and raise. Afterwards the thread may have a hook.
void handleInterrupts(lua_State* state);
// The same with the stack live up to `top`, as in a C frame.
void handleInterruptsBelowTop(lua_State* state);

// From a C frame. Finalizers cannot run on a thread that is suspended or dead.
inline void safepoint(lua_State* state) {
  if (state->global->interrupts.load(std::memory_order_relaxed) != 0) [[unlikely]]
    handleInterruptsBelowTop(state->status == 0 ? state : state->global->running);
}

}  // namespace limb::vm
