// Activations. Each time C code calls into Lua, as lua_call does, it starts one run of the interpreter's loop: an
// activation. That is also the only kind of place on the C stack that an error or a yield can jump to.
//
// Within an activation, Lua calls, metamethods, pcalls and coroutines take no further C frames. Suppose a script calls
// pcall(table.sort, t, compare), and `compare` raises. There are two activations: the host's, and the one that sort
// started for `compare`. The pcall is just a frame on the Lua stack, inside the first. So the error jumps to the first
// activation, which drops sort's C frames, and that activation carries on at the pcall. A yield that has C frames to
// drop does the same.
//
// A host may run each Lua thread on a C stack of its own, and switch stacks inside a C function, as fibers do, or OS
// threads that share a lock. So activations are listed by thread, and whatever has called host code makes its own
// thread the running one again afterwards.
#pragma once

#include <csetjmp>

#include "vm/exec/compiler.h"
#include "vm/exec/stack.h"

// The compiler's own jumps save three words, so that an activation costs about as much as a call. Clang has none for
// ARM64, and ThreadSanitizer follows only the C library's.
#if defined(__SANITIZE_THREAD__) || !defined(__x86_64__)
#define LIMB_JUMP_TARGET(name) std::jmp_buf name
#define LIMB_SET_JUMP _setjmp
#define LIMB_LONG_JUMP longjmp  // the sanitizer does not see _longjmp
#else
#define LIMB_JUMP_TARGET(name) void* name[5]
#define LIMB_SET_JUMP __builtin_setjmp
#define LIMB_LONG_JUMP __builtin_longjmp
#endif

namespace limb::vm {

// An error on its way, and the slot of the message handler of what catches it (0 for none).
struct Failure {
  int status;
  uint32_t handler;
};

// What an activation does first after a jump, with the thread that runs in it.
using Arrival = Transfer (*)(lua_State* state, Failure failure);

struct Activation {
  LIMB_JUMP_TARGET(target);
  Activation* previous;  // that its thread was running in
  lua_State* thread;
  lua_State* running;  // that thread, or the coroutine that it is waiting for
  uint32_t base;       // of the frame that made the call; the frames whose functions are from this slot up are inside
  uint32_t c_calls;    // the thread's, before the call
  uint32_t yield_barriers;
  uint32_t handler;
  uint16_t depth;          // how many activations there are, this one included
  uint8_t counted_calls;   // what the call added to c_calls
  bool catches;            // an error that gets this far ends the call, whose caller is given the status
  bool has_passed_frames;  // an exception has left frames behind for a handler of the host's to see
  Arrival arrival;         // null ends the call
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

// For after a call of host code.
inline void keepRunning(lua_State* state) {
  if (state->global->running != state) [[unlikely]]
    switchTo(state);
}

inline void openActivation(lua_State* state, Activation* activation) {
  Activation* previous = state->activation;
  activation->previous = previous;
  activation->thread = activation->running = state;
  activation->base = slotNumber(state, state->base);
  activation->c_calls = state->c_calls;
  activation->yield_barriers = state->yield_barriers;
  activation->handler = 0;
  activation->depth = previous == nullptr ? 1 : previous->depth + 1;
  activation->counted_calls = 0;
  activation->catches = false;
  state->activation = activation;
  keepRunning(state);
}

// The running thread is a root for the collector, which one that has ended must not be.
inline void closeActivation(const Activation* activation) {
  lua_State* state = activation->thread;
  state->activation = activation->previous;
  if (activation->previous == nullptr) state->global->running = state->global->main_thread;
}

// Runs `start` and what follows from it under an open activation. Gives LUA_OK when the frame that `start` pushes is
// about to return, as after Transfer::Return, and after Transfer::Yield. Else it gives the status of a jump with no
// arrival.
using Start = Transfer (*)(lua_State* state, void* data);
int runActivation(Activation* activation, Start start, void* data);
// The same for a Lua function whose frame is pushed. Hosts and comparators come here for every call.
int runLuaFunction(Activation* activation);

inline Transfer enterLuaFunction(lua_State* state) {
  const bool is_hot = state->base[-1].closure->prototype->compiler_data != nullptr;
  return is_hot ? state->global->compiler->call(state) : Transfer::Call;
}

// No thread lists an activation inside the target any more.
[[noreturn]] void jumpTo(Activation* activation, Arrival arrival, Failure failure);

// What carries out an error or a yield, and ends in a jump.
using Leap = void (*)(lua_State* state, int status);
// Comes before a leap. Where the host's frames have to be unwound, it does that and then makes the leap itself.
void unwindHostFrames(lua_State* state, Leap leap, int status);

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
// Where an error in this thread would jump to, or null.
Activation* activationThatCatches(const lua_State* state);
// The leap of an error, whose value is on the top of the stack.
[[noreturn]] void jumpToCatcher(lua_State* state, int status);

// A panic resets a thread while its activations are still on the C stack.
inline bool wasReset(const Activation* activation) { return activation->thread->activation == nullptr; }
// For an exception of the host's that passes: undoes the call, so that the thread can be used again.
void abandonActivation(Activation* activation);
// Makes the C frame at slot `base` the running one, with all that its calls have left above it as its own values.
void dropCalledFrames(lua_State* state, uint32_t base);

// The interpreter. Returns at a Transfer::Return for which endsActivation holds.
void interpret(Global* global, Transfer transfer);

}  // namespace limb::vm
