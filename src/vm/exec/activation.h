// Activations. Each time C code calls into Lua, as lua_call does, it starts one run of the interpreter's loop: an
// activation. That is also the only kind of place on the C stack that an error or a yield can jump to.
//
// Within an activation, Lua calls, metamethods, pcalls and coroutines take no further C frames. Suppose a script calls
// pcall(table.sort, t, compare), and `compare` raises. There are two activations: the host's, and the one that sort
// started for `compare`. The pcall is just a frame on the Lua stack, inside the first. So the error jumps to the first
// activation, which drops sort's C frames, and that activation carries on at the pcall. A yield that has C frames to
// drop does the same.
#pragma once

#include <csetjmp>

#include "vm/exec/stack.h"

namespace limb::vm {

// An error on its way, and the slot of the message handler of what catches it (0 for none).
struct Failure {
  int status;
  uint32_t handler;
};

// What an activation does first after a jump, with Global::running.
using Arrival = Transfer (*)(lua_State* state, Failure failure);

struct Activation {
#ifdef __SANITIZE_THREAD__  // the sanitizer follows only the C library's jumps
  std::jmp_buf target;
#else
  void* target[5];
#endif
  Activation* previous;
  lua_State* thread;
  lua_State* was_running;
  uint32_t base;     // of the frame that made the call; the frames whose functions are from this slot up are inside
  uint32_t c_calls;  // the thread's, before the call
  uint32_t yield_barriers;
  uint32_t handler;
  uint16_t depth;         // how many activations there are, this one included
  uint8_t counted_calls;  // what the call added to c_calls
  bool catches;           // an error that gets this far ends the call, whose caller is given the status
  Arrival arrival;        // null ends the call
  Failure failure;
};

// What a C frame in lua_callk, lua_pcallk or lua_yieldk needs in order to go on once its C stack is gone.
struct Continuation {
  int (*function)(lua_State* state, int status, intptr_t context);
  intptr_t context;
  uint32_t base;    // of the frame
  uint32_t callee;  // the slot that it called
  uint32_t handler;
  int wanted;
};

// The running frame's, or null.
inline Continuation* continuationOf(const lua_State* state) {
  const List<Continuation>& list = state->continuations;
  return list.size != 0 && list.last().base == slotNumber(state, state->base) ? &list.last() : nullptr;
}
void pushContinuation(lua_State* state, const Continuation& continuation);
// Pops the running frame's continuation, and ends the frame by calling it.
Transfer runContinuation(lua_State* state, int status);

// For the Transfer::Return of a frame that the last continuation called.
Transfer returnToContinuation(lua_State* state);

inline void switchTo(lua_State* thread) {
  thread->global->running = thread;
  objectBarrier(thread->global, thread);
}

inline void openActivation(lua_State* state, Activation* activation) {
  Global* global = state->global;
  activation->previous = global->activation;
  activation->thread = state;
  activation->was_running = global->running;
  activation->base = slotNumber(state, state->base);
  activation->c_calls = state->c_calls;
  activation->yield_barriers = state->yield_barriers;
  activation->handler = 0;
  activation->depth = global->activation == nullptr ? 1 : global->activation->depth + 1;
  activation->counted_calls = 0;
  activation->catches = false;
  global->activation = activation;
  if (global->running != state) switchTo(state);
}

inline void closeActivation(const Activation* activation) {
  Global* global = activation->thread->global;
  global->activation = activation->previous;
  if (global->running != activation->was_running) switchTo(activation->was_running);
}

// Runs `start` and what follows from it under an open activation. Gives LUA_OK when the frame that `start` pushes is
// about to return, as after Transfer::Return, or the status of a jump with no arrival.
using Start = Transfer (*)(lua_State* state, void* data);
int runActivation(Activation* activation, Start start, void* data);

// The activations inside the target are forgotten.
[[noreturn]] void jumpTo(Activation* activation, Arrival arrival, Failure failure);

// Calls as `call` does, from a C frame, but catches errors as runProtected does.
int callProtected(lua_State* state, Value* function, int wanted, uint32_t handler);
// Calls from a C frame of a thread that can yield. After a yield, and after an error if `call_flags` is
// CallWord::kCatches, this never returns, and the continuation runs instead.
void callYieldable(lua_State* state, const Continuation& continuation, uint64_t call_flags);
// Runs the metamethod whose frame an instruction has laid out, call word and all, up to its Transfer::Return.
void runMetamethod(lua_State* state, Value* function);

// After a jump that an activation caught: unwinds to its frame and leaves the error in slot `level`. Gives the last
// status.
int unwindTo(const Activation* activation, uint32_t level, int status);
// For the Transfer::Return of a frame with a Closing call word.
Transfer resumeRecovery(lua_State* state);
// Passes the error on the top of a thread that no one protects to the thread that called into it, or panics.
[[noreturn]] void passErrorOn(lua_State* from, lua_State* to, int status);

// The interpreter. Returns at a Transfer::Return for which endsActivation holds.
void interpret(Global* global, Transfer transfer);

}  // namespace limb::vm
