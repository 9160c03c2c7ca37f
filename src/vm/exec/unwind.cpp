// Carrying an error to what catches it: a pcall's frame, a call from C, or the end of a coroutine.
//
// Nothing is recorded when a pcall starts. The catcher is found by walking the links of the frames that are about to be
// dropped, and an error that nothing catches leaves a coroutine's frames in place for a traceback.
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
  Landing* boundary;  // the nearest landing that catches, or else where the thread was resumed; null if neither exists
  Value* base;        // of a frame inside the boundary that catches first, or null
  uint32_t handler;
};

// A Closing frame has the error in slot -2 of its function, and the Failure in slot -1.
Failure failureUnder(const Value* function) { return __builtin_bit_cast(Failure, function[-1].bits); }

uint32_t handlerOfContinuation(const lua_State* state, uint32_t base) {
  const Continuation* continuation = &state->continuations.last();
  while (continuation->base != base) --continuation;
  return continuation->handler;
}

// With `wants_handler`, passes the landings that have no message handler of their own.
Landing* findBoundary(const lua_State* state, bool wants_handler) {
  Landing* landing = state->global->landing;
  for (; landing != nullptr && landing != state->resume_landing; landing = landing->previous) {
    const bool inherits = landing->handler == kInheritHandler && landing->was_running == state;
    if (landing->catches && !(wants_handler && inherits)) break;
  }
  return landing;
}

Catcher findCatcher(const lua_State* state, bool wants_handler) {
  Landing* boundary = findBoundary(state, wants_handler);
  const bool catches = boundary != nullptr && boundary != state->resume_landing;
  const Value* floor = state->stack + (catches ? boundary->base : 1);
  for (Frame frame = currentFrame(state); frame.base > floor; frame = frame.caller()) {
    const Link link = frame.link();
    const LinkKind kind = link.kind();
    if (kind == LinkKind::Lua) continue;
    Value* base = frame.caller().base;
    if (kind == LinkKind::Protected) return {boundary, base, link.distance() == 2 ? slotNumber(state, base) : 0};
    if (kind == LinkKind::Closing) return {boundary, base, failureUnder(frame.calledSlot()).handler};
    if (kind == LinkKind::Native && link.has(Link::kCatches)) {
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

// Undoes the calls from C that were made by the frame at slot `base` or above it, and gives the landing that is left.
Landing* dropLandings(lua_State* state, uint32_t base) {
  Landing* landing = state->global->landing;
  for (; landing != state->resume_landing && landing->base >= base; landing = landing->previous) {
    state->c_calls = landing->c_calls;
    state->yield_barriers = landing->yield_barriers;
  }
  return landing;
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
    Value* function = pushCloseCall(state, error);
    return startCall(state, function, Link::make(Tag::Nil, LinkKind::Closing, function - (state->base - 1)));
  }
  state->top = level;
  if (continuation == nullptr) push(state, Value::ofBoolean(false));
  push(state, error);
  leaveOverflow(state);
  if (continuation != nullptr) return continueNative(state, failure.status);
  --state->c_calls;
  raiseIfStopped(state);
  return returnFromNative(state, 2);
}

[[noreturn]] void panic(lua_State* state, int status) {
  Global* global = state->global;
  global->landing = nullptr;  // a panic function may jump out, and the host go on
  switchTo(global->main_thread);
  state->yield_barriers = 0;
  resetThread(state, status);
  if (global->panic != nullptr) global->panic(state);
  std::abort();
}

void callHandler(lua_State* state, uint32_t handler) {
  const Value error = state->top[-1];
  pushShield(state, state->top, 0);
  push(state, state->stack[handler]);
  push(state, error);
  call(state, state->top - 2, 1);
}

// A stop passes through no script's handler, and a host's that is written in Lua could not run.
bool usesHandler(const lua_State* state, const Catcher& catcher) {
  if (catcher.handler == 0 || !isStopped(state->global)) return catcher.handler != 0;
  return catcher.base == nullptr && state->stack[catcher.handler].tag != Tag::LuaClosure;
}

}  // namespace

void throwStatus(lua_State* state, int status) {
  if (state != state->global->running) passErrorOn(state, state->global->running, status);
  const Catcher catcher = findCatcher(state, false);
  const Failure failure{status, catcher.handler};
  if (catcher.base != nullptr) {
    const uint32_t base = slotNumber(state, catcher.base);
    dropFramesAbove(state, base);
    jumpTo(dropLandings(state, base), recover, failure);
  }
  if (catcher.boundary == nullptr) panic(state, status);
  jumpTo(catcher.boundary, catcher.boundary == state->resume_landing ? failCoroutine : nullptr, failure);
}

void raiseValue(lua_State* state) {
  if (state == state->global->running) {
    const Catcher catcher = findCatcher(state, true);
    if (usesHandler(state, catcher)) callHandler(state, catcher.handler);
  }
  throwStatus(state, LUA_ERRRUN);
}

void passErrorOn(lua_State* from, lua_State* to, int status) {
  if (from->global->landing == nullptr) panic(from, status);
  to->top = liveTop(to);
  push(to, *--from->top);
  if (status == LUA_ERRRUN) raiseValue(to);
  throwStatus(to, status);
}

Transfer resumeRecovery(lua_State* state) {
  Value* function = state->base - 1;
  state->base = currentFrame(state).caller().base;
  state->top = function - 1;
  return recover(state, failureUnder(function));
}

int unwindTo(const Landing* landing, uint32_t level, int status) {
  lua_State* state = landing->thread;
  state->c_calls = landing->c_calls;
  state->yield_barriers = landing->yield_barriers;
  dropFramesAbove(state, landing->base);
  closeLanding(landing);
  status = closeDropped(state, level, status, landing->handler);
  state->stack[level] = state->top[-1];
  state->top = state->stack + level + 1;
  leaveOverflow(state);
  return status;
}

}  // namespace limb::vm
