// Carrying an error to what catches it: a pcall's frame, a call from C, or the end of a coroutine.
//
// Nothing is recorded when a pcall starts. The catcher is found by walking the call words of the frames that are about
// to be dropped, and an error that nothing catches leaves a coroutine's frames in place for a traceback.
#include <cstdlib>

#include "lua.h"
#include "vm/exec/activation.h"
#include "vm/exec/call.h"
#include "vm/exec/closing.h"
#include "vm/exec/coroutine.h"
#include "vm/exec/error.h"
#include "vm/exec/thread.h"
#include "vm/limits/limits.h"

namespace limb::vm {
namespace {

struct Catcher {
  // The nearest activation that catches, or else where the thread was resumed. Null if neither exists.
  Activation* boundary;
  Value* base;  // of a frame inside the boundary that catches first, or null
  uint32_t handler;
};

// A Closing frame has the error in slot -2 of its function, and the Failure in slot -1.
Failure failureUnder(const Value* function) { return __builtin_bit_cast(Failure, function[-1].bits); }

uint32_t handlerOfContinuation(const lua_State* state, uint32_t base) {
  const Continuation* continuation = &state->continuations.last();
  while (continuation->base != base) --continuation;
  return continuation->handler;
}

// With `wants_handler`, passes the activations that have no message handler of their own.
Activation* findBoundary(const lua_State* state, bool wants_handler) {
  Activation* activation = state->activation;
  for (; activation != nullptr && activation != state->resume_activation; activation = activation->previous) {
    if (activation->catches && !(wants_handler && activation->handler == kInheritHandler)) break;
  }
  return activation;
}

Catcher findCatcher(const lua_State* state, bool wants_handler) {
  Activation* boundary = findBoundary(state, wants_handler);
  const bool catches = boundary != nullptr && boundary != state->resume_activation;
  const Value* floor = state->stack + (catches ? boundary->base : 1);
  for (Frame frame = currentFrame(state); frame.base > floor; frame = frame.caller()) {
    const CallWord call_word = frame.callWord();
    const CallKind kind = call_word.kind();
    if (kind == CallKind::Lua) continue;
    Value* base = frame.caller().base;
    if (kind == CallKind::Protected) return {boundary, base, call_word.distance() == 2 ? slotNumber(state, base) : 0};
    if (kind == CallKind::Closing) return {boundary, base, failureUnder(frame.calledSlot()).handler};
    if (kind == CallKind::C && call_word.has(CallWord::kCatches)) {
      return {boundary, base, handlerOfContinuation(state, slotNumber(state, base))};
    }
  }
  return {boundary, nullptr, catches && boundary->handler != kInheritHandler ? boundary->handler : 0};
}

// Makes the frame at slot `base` the running one.
void dropFramesAbove(lua_State* state, uint32_t base) {
  state->base = state->stack + base;
  if (state->hook_shield > base) state->hook_shield = 0;
  List<Continuation>& continuations = state->continuations;
  while (continuations.size != 0 && continuations.last().base > base) --continuations.size;
}

Activation* targetOf(const lua_State* state, const Catcher& catcher) {
  if (catcher.base == nullptr) return catcher.boundary;
  const uint32_t base = slotNumber(state, catcher.base);
  Activation* activation = state->activation;
  while (activation != state->resume_activation && activation->base >= base) activation = activation->previous;
  return activation;
}

// The coroutines that a thread is waiting for never go on, once an error or an exception has passed them.
void leaveCoroutinesAbove(const lua_State* state, Activation* activation) {
  while (activation->running != state && activation->running->resume_activation == activation)
    leaveCoroutine(activation->running);
}

// Undoes the calls from C that were made inside `target`, or all of them.
void dropActivations(lua_State* state, Activation* target) {
  for (; state->activation != target; state->activation = state->activation->previous) {
    leaveCoroutinesAbove(state, state->activation);
    state->c_calls = state->activation->c_calls;
    state->yield_barriers = state->activation->yield_barriers;
  }
  if (target != nullptr) leaveCoroutinesAbove(state, target);
}

// The lowest slot that the calls of the frame at slot `base` have taken.
uint32_t calledSlotAbove(const lua_State* state, uint32_t base) {
  const Value* slot = state->top;
  for (Frame frame = currentFrame(state); frame.base > state->stack + base; frame = frame.caller())
    slot = frame.calledSlot();
  return slotNumber(state, slot);
}

// The running frame is a pcall's or a lua_pcallk's that has caught the error at top[-1]. Starts the next __close, which
// may yield, or ends the frame.
Transfer recover(lua_State* state, Failure failure) {
  const Continuation* continuation = continuationOf(state);
  Value* level = continuation != nullptr ? state->stack + continuation->callee : state->base;
  const Value error = state->top[-1];
  closeUpvalues(state, level);
  if (hasPendingClose(state, level)) {
    state->top = lastToBeClosed(state) + 1;
    push(state, error);
    push(state, Value(Tag::Integer, __builtin_bit_cast(uint64_t, failure)));
    Value* function = pushCloseCall(state, &error);
    return startCall(state, function, CallWord::make(Tag::Nil, CallKind::Closing, function - (state->base - 1)));
  }
  state->top = level;
  if (continuation == nullptr) push(state, Value::ofBoolean(false));
  push(state, error);
  leaveOverflow(state);
  if (continuation != nullptr) return runContinuation(state, failure.status);
  --state->c_calls;
  raiseIfStopped(state);
  return returnFromC(state, 2);
}

// As in Lua, an error that its own thread does not catch resets that thread, and goes to the main one.
[[noreturn]] void passOnOrPanic(lua_State* state, int status) {
  Global* global = state->global;
  dropActivations(state, nullptr);
  status = resetThread(state, status);
  lua_State* main_thread = global->main_thread;
  if (activationThatCatches(main_thread) != nullptr) {
    main_thread->top = liveTop(main_thread);
    push(main_thread, state->top[-1]);
    objectBarrier(global, main_thread);
    throwStatus(main_thread, status);
  }
  global->running = main_thread;
  if (global->panic != nullptr) global->panic(state);
  std::abort();
}

void callHandler(lua_State* state, uint32_t handler) {
  const Value error = state->top[-1];
  pushShield(state, state->top, 0);
  push(state, state->stack[handler]);
  push(state, error);
  call(state, state->top - 2, 1);
  const Value handled = state->top[-1];
  popShield(state);
  state->top[-1] = handled;
}

// A stop passes through no script's handler, and a host's that is written in Lua could not run.
bool usesHandler(const lua_State* state, const Catcher& catcher) {
  if (catcher.handler == 0 || !isStopped(state->global)) return catcher.handler != 0;
  return catcher.base == nullptr && state->stack[catcher.handler].tag != Tag::LuaClosure;
}

// Where the thread was resumed, or else its first call from C, as when it is being closed already.
Activation* outermostActivation(const lua_State* state) {
  Activation* activation = state->activation;
  while (activation != state->resume_activation && activation->previous != nullptr) activation = activation->previous;
  return activation;
}

// Closes the variables of all that the activation has called, and ends that call as a return of nothing would.
Transfer closeAndReturn(lua_State* state, Failure) {
  const bool is_resumed = state->resume_activation != nullptr;
  const uint32_t base = is_resumed ? 1 : state->activation->base;
  const uint32_t level = is_resumed ? 1 : calledSlotAbove(state, base);
  state->top = liveTop(state);
  dropFramesAbove(state, base);
  if (is_resumed) state->c_calls = state->inherited_c_calls;
  const int status = closeDropped(state, level, LUA_OK, 0);
  if (status != LUA_OK) {
    state->stack[level] = state->top[-1];
    state->top = state->stack + level + 1;
    throwStatus(state, status);
  }
  CallWord::make(Tag::Nil, CallKind::C, uint64_t{level - base + 1}).storeIn(state->stack + level);
  state->base = state->top = state->stack + level + 1;
  return Transfer::Return;
}

[[noreturn]] void jumpToClosing(lua_State* state, int) {
  dropActivations(state, outermostActivation(state));
  keepRunning(state);
  jumpTo(state->activation, closeAndReturn, {LUA_OK, 0});
}

}  // namespace

Activation* activationThatCatches(const lua_State* state) {
  return state->activation == nullptr ? nullptr : targetOf(state, findCatcher(state, false));
}

void jumpToCatcher(lua_State* state, int status) {
  const Catcher catcher = state->activation == nullptr ? Catcher{} : findCatcher(state, false);
  Activation* target = targetOf(state, catcher);
  if (target == nullptr) passOnOrPanic(state, status);
  dropActivations(state, target);
  keepRunning(state);
  const Failure failure{status, catcher.handler};
  if (catcher.base == nullptr) jumpTo(target, target == state->resume_activation ? failCoroutine : nullptr, failure);
  dropFramesAbove(state, slotNumber(state, catcher.base));
  jumpTo(target, recover, failure);
}

void throwStatus(lua_State* state, int status) {
  unwindHostFrames(state, jumpToCatcher, status);
  jumpToCatcher(state, status);
}

void raiseValue(lua_State* state) {
  if (state->activation != nullptr) {
    const Catcher catcher = findCatcher(state, true);
    if (usesHandler(state, catcher)) callHandler(state, catcher.handler);
  }
  if (kLanguage.replaces_nil_errors && state->top[-1].isNil()) {
    --state->top;
    pushFormatted(state, "<no error object>");
  }
  throwStatus(state, LUA_ERRRUN);
}

bool canCloseItself(const lua_State* state) {
  if (state == state->global->main_thread || state->activation == nullptr) return false;
  return state->resume_activation != nullptr || outermostActivation(state)->counted_calls != 0;
}

void closeRunningCoroutine(lua_State* state) {
  unwindHostFrames(state, jumpToClosing, LUA_ERRRUN);
  jumpToClosing(state, LUA_ERRRUN);
}

void abandonActivation(Activation* activation) {
  if (wasReset(activation)) return;
  lua_State* state = activation->thread;
  leaveCoroutinesAbove(state, activation);
  if (state->resume_activation == activation) {
    leaveCoroutine(state);
    return closeActivation(activation);
  }
  const uint32_t level = calledSlotAbove(state, activation->base);
  state->top = liveTop(state);
  push(state, Value::nil());  // what variables are closed with
  unwindTo(activation, level, LUA_ERRRUN);
  --state->top;
}

void dropCalledFrames(lua_State* state, uint32_t base) {
  if (state->base <= state->stack + base) return;
  closeUpvalues(state, state->stack + calledSlotAbove(state, base));
  dropFramesAbove(state, base);
}

Transfer resumeRecovery(lua_State* state) {
  Value* function = state->base - 1;
  state->base = currentFrame(state).caller().base;
  state->top = function - 1;
  return recover(state, failureUnder(function));
}

int unwindTo(const Activation* activation, uint32_t level, int status) {
  lua_State* state = activation->thread;
  state->c_calls = activation->c_calls;
  state->yield_barriers = activation->yield_barriers;
  dropFramesAbove(state, activation->base);
  closeActivation(activation);
  status = closeDropped(state, level, status, activation->handler);
  state->stack[level] = state->top[-1];
  state->top = state->stack + level + 1;
  leaveOverflow(state);
  return status;
}

}  // namespace limb::vm
