// Switching between threads. A switch changes Global::running and gives a Transfer; it takes no C stack.
//
// The thread that waits for a coroutine has the frame of coroutine.resume (a Builtin) or of a wrapper (a CClosure) on
// top, and a suspended one has the frame of the function that yielded. A switch ends that frame with the values passed.
#pragma once

#include "vm/runtime/landing.h"

namespace limb::vm {

// The thread was resumed, and no call in between forbids a yield.
inline bool canYield(const lua_State* state) { return state->yield_barriers == 0 && state->resume_landing != nullptr; }

// From the frame of coroutine.resume or of a wrapper, passing the values in first..top.
Transfer resumeCoroutine(lua_State* state, lua_State* coroutine, Value* first);
// From the frame of coroutine.yield, passing all its values.
Transfer yieldCoroutine(lua_State* state);

// All of lua_resume and lua_yieldk. The second returns only in a hook, which then ends by a call of yieldFromHook.
int resumeFromNative(lua_State* coroutine, const lua_State* from, int argument_count, int* result_count);
void yieldFromNative(lua_State* state, int count, decltype(Continuation::function) continuation, intptr_t context);
[[noreturn]] void yieldFromHook(lua_State* state);

// For the Transfer::Return of a coroutine's body.
Transfer finishCoroutine(lua_State* state);
// The Arrival of an error that nothing in the coroutine catches.
Transfer failCoroutine(lua_State* state, Failure failure);

}  // namespace limb::vm
