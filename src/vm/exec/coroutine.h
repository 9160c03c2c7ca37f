// Switching between threads. A switch changes Global::running and gives a Transfer; it takes no C stack.
//
// The thread that waits for a coroutine has the frame of coroutine.resume (a Builtin) or of a wrapper (a CClosure) on
// top, and a suspended one has the frame of the function that yielded. A switch ends that frame with the values passed.
#pragma once

#include "vm/debug/hook_mask.h"
#include "vm/exec/activation.h"

namespace limb::vm {

// The thread was resumed, and no call in between forbids a yield.
inline bool canYield(const lua_State* state) {
  return state->yield_barriers == 0 && state->resume_activation != nullptr;
}

// From the frame of coroutine.resume or of a wrapper, passing the values in first..top.
Transfer resumeCoroutine(lua_State* state, lua_State* coroutine, Value* first);
// From the frame of coroutine.yield, passing all its values.
Transfer yieldCoroutine(lua_State* state);

// Most switches involve no hook, continuation or variable to close, and then amount to a few stores. These functions
// do only those, *in place*, for compiled code. The caller copies the values itself, at most
// kMaxFastResults of them, as the results of the other thread's top frame. `base` is that of the frame of resume or
// yield, which the caller has pushed on the running thread.
inline bool canResumeInPlace(const lua_State* state, const lua_State* coroutine) {
  return coroutine->status == LUA_YIELD && allowsCompiledCode(coroutine) &&
         (coroutine->hook_shield | coroutine->continuations.size | coroutine->to_be_closed.size) == 0 &&
         state->c_calls + coroutine->c_calls + 1 < kMaxCCalls;
}
inline bool canYieldInPlace(const lua_State* state) {
  return state->yield_barriers == 0 && state->resume_activation == state->activation && state->resumer != nullptr &&
         allowsCompiledCode(state->resumer);
}
inline bool canYieldToHost(const lua_State* state) {
  return state->yield_barriers == 0 && state->resume_activation == state->activation && state->resumer == nullptr;
}
inline void noteResume(lua_State* coroutine, Activation* activation, uint32_t resumer_c_calls) {
  coroutine->activation = coroutine->resume_activation = activation;
  activation->running = coroutine;
  coroutine->inherited_c_calls = resumer_c_calls + 1;
  coroutine->c_calls += resumer_c_calls + 1;
}
// Gives the thread that was waiting, now running, or null under lua_resume.
inline lua_State* leaveCoroutine(lua_State* coroutine) {
  lua_State* resumer = coroutine->resumer;
  if (resumer != nullptr) {
    coroutine->resume_activation->running = resumer;
    switchTo(resumer);
  }
  coroutine->resumer = nullptr;
  coroutine->activation = coroutine->resume_activation = nullptr;
  coroutine->c_calls -= coroutine->inherited_c_calls;
  return resumer;
}
inline void resumeInPlace(lua_State* state, Value* base, lua_State* coroutine) {
  state->base = state->top = base;
  coroutine->resumer = state;
  coroutine->status = LUA_OK;
  noteResume(coroutine, state->activation, state->c_calls);
  switchTo(coroutine);
}
inline lua_State* yieldInPlace(lua_State* state, Value* base) {
  state->base = state->top = base;
  state->status = LUA_YIELD;
  return leaveCoroutine(state);
}

// All of lua_resume and lua_yieldk. The second returns only in a hook, which then ends by a call of yieldFromHook.
int resumeFromC(lua_State* coroutine, lua_State* from, int argument_count, int* result_count);
void yieldFromC(lua_State* state, int count, decltype(Continuation::function) continuation, intptr_t context);
[[noreturn]] void yieldFromHook(lua_State* state);

// What Lua 5.5 does when a coroutine closes itself. The resume that is running it returns.
bool canCloseItself(const lua_State* state);
[[noreturn]] void closeRunningCoroutine(lua_State* state);

// For the Transfer::Return of a coroutine's body.
Transfer finishCoroutine(lua_State* state);
// The Arrival of an error that nothing in the coroutine catches.
Transfer failCoroutine(lua_State* state, Failure failure);

}  // namespace limb::vm
