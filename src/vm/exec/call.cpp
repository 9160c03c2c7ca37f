// Starting calls and finishing returns, for every kind of function and call word.
#include "vm/exec/call.h"

#include <algorithm>
#include <cerrno>

#include "lua.h"
#include "vm/cache/instruction.h"
#include "vm/debug/debug_info.h"
#include "vm/debug/hook.h"
#include "vm/debug/sampler.h"
#include "vm/exec/activation.h"
#include "vm/exec/closing.h"
#include "vm/exec/coroutine.h"
#include "vm/exec/error.h"
#include "vm/exec/step.h"
#include "vm/gc/collector.h"
#include "vm/limits/limits.h"
#include "vm/table/metamethod.h"

namespace limb::vm {
namespace {

bool isFromLua(CallWord call_word) {
  return call_word.kind() == CallKind::Lua || call_word.kind() == CallKind::Metamethod;
}

// Makes the error of a call that cannot start its caller's. A call from C stays, hidden, as its call word may catch.
void abandonCall(lua_State* state) {
  const Frame frame = currentFrame(state);
  if (!isFromLua(frame.callWord())) {
    frame.function()->tag = Tag::Nil;
    return;
  }
  const Frame caller = frame.caller();
  state->base = caller.base;
  state->pc = caller.pc;
}

// Makes room for `count` slots above `top` for a frame that is pushed but has not started.
void growForCall(lua_State* state, ptrdiff_t count) {
  if (tryGrowStack(state, count)) return;
  abandonCall(state);
  raiseStackFailure(state, state->top - state->stack + count);
}

bool tryFastCall(lua_State* state, const Builtin* builtin) {
  Value results[kMaxFastResults];
  const int count = builtin->fast(state, state->base, static_cast<int>(state->top - state->base), results);
  if (count == kDeclined) return false;
  moveValues(state->base, results, count);
  state->top = state->base + count;
  return true;
}

[[gnu::noinline]] Transfer runCFunction(lua_State* state, const Builtin* builtin, CFunction function) {
  if (state->stack_limit - state->top < LUA_MINSTACK) [[unlikely]]
    growForCall(state, LUA_MINSTACK);
  if (hooksEvents(state)) [[unlikely]] {
    hookCall(state);
  } else if (builtin != nullptr && builtin->fast != nullptr && tryFastCall(state, builtin)) {
    return Transfer::Return;
  }
  if (builtin != nullptr && builtin->control != nullptr) return builtin->control(state);
  return returnFromC(state, function(state));
}

Value* resolveCallee(lua_State* state, Value* function, CallWord call_word) {
  if (isFromLua(call_word)) return resolveCallable(state, function);
  call_word.withTag(function->tag).storeIn(function);
  state->base = function + 1;
  return resolveCallable(state, function);
}

Transfer returnToProtectedCall(lua_State* state, ptrdiff_t distance) {
  Value* function = state->base - 1;
  function->tag = Tag::True;
  state->base = function - distance + 1;
  --state->c_calls;
  return returnFromC(state, static_cast<int>(state->top - function));
}

int returnAfterClosing(lua_State*, int, intptr_t count) { return static_cast<int>(count); }

[[gnu::noinline]] void closeCFrame(lua_State* state, int count) {
  while (hasPendingClose(state, state->base)) {
    ensureStack(state, kCloseCallSlots);
    Value* function = pushCloseCall(state, nullptr);
    if (!canYield(state)) {
      call(state, function, 0);
      continue;
    }
    callYieldable(state, {returnAfterClosing, count, slotNumber(state, state->base), slotNumber(state, function)}, 0);
  }
}

Transfer leaveFrame(lua_State* state, const Value* first, Value* base) {
  const ptrdiff_t count = state->top - first;
  if (first != base) moveValues(base, first, count);
  state->base = base;
  state->top = base + count;
  return Transfer::Return;
}

}  // namespace

Value* resolveCallable(lua_State* state, Value* function) {
  constexpr bool kIsLimited = kLanguage.longest_call_chain != 0;
  // The chain is measured first, so that the arguments move once however long it is.
  ptrdiff_t length = 0;
  for (const Value* callee = function; !callee->isFunction() && length <= kMaxStack; ++length) {
    const Value* handler = findMetamethod(state->global, *callee, Metamethod::Call);
    if (handler->isNil()) raiseCallError(state, callee);
    if (kIsLimited && length == kLanguage.longest_call_chain) raiseError(state, "'__call' chain too long");
    callee = handler;
  }
  const uint32_t slot = slotNumber(state, function);
  ensureStack(state, length);
  function = state->stack + slot;
  for (Value* from = state->top - 1; from >= function; --from) from[length] = *from;
  state->top += length;
  while (length-- > 0) function[length] = *findMetamethod(state->global, function[length + 1], Metamethod::Call);
  return function;
}

Transfer startCall(lua_State* state, Value* function, CallWord call_word) {
  if (!function->isFunction()) [[unlikely]] {
    function = resolveCallee(state, function, call_word);
    call_word = call_word.with(CallWord::kThroughHandler);
  }
  const Tag tag = function->tag;
  call_word.withTag(tag).storeIn(function);
  state->base = function + 1;
  switch (tag) {
    case Tag::LuaClosure: return Transfer::Call;
    case Tag::Builtin: return runCFunction(state, function->builtin, function->builtin->function);
    case Tag::CClosure: return runCFunction(state, function->c_closure->builtin, function->c_closure->function);
    default: return runCFunction(state, nullptr, function->function);
  }
}

void prepareFrame(lua_State* state) {
  Prototype* prototype = state->base[-1].closure->prototype;
  if (prototype->instructions == nullptr && !tryQuicken(state->global, prototype)) {
    if (!collectInEmergency(state) || !tryQuicken(state->global, prototype)) {
      abandonCall(state);
      raiseMemoryError(state);
    }
  }
  if (state->base + prototype->frame_size > state->stack_limit) {
    growForCall(state, state->base + prototype->frame_size - state->top);
  }
  while (state->top < state->base + prototype->parameter_count) push(state, Value::nil());
  state->pc = prototype->instructions;
}

void prepareVarargs(lua_State* state) {
  const Prototype* prototype = state->base[-1].closure->prototype;
  if (state->stack_limit - state->top <= prototype->frame_size) growForCall(state, prototype->frame_size + 1);
  Value* original = state->base - 1;
  Value* copy = state->top;
  copy->closure = original->closure;
  CallWord::make(Tag::LuaClosure, CallKind::Vararg, copy - original).storeIn(copy);
  for (int index = 1; index <= prototype->parameter_count; ++index) {
    copy[index] = original[index];
    original[index].tag = Tag::Nil;
  }
  state->base = copy + 1;
  state->top = state->base + prototype->parameter_count;
  if (!kLanguage.has_vararg_parameter) return;
  push(state, Value::nil());
  if (prototype->has_vararg_table) makeVarargTable(state);
}

Transfer finishReturn(lua_State* state) {
  const CallWord call_word = CallWord::of(state->base - 1);
  switch (call_word.kind()) {
    case CallKind::Lua: return returnToLua(state, call_word.instruction(), state->base);
    case CallKind::Metamethod: return finishInstruction(state);
    case CallKind::Protected: return returnToProtectedCall(state, call_word.distance());
    case CallKind::Closing: return resumeRecovery(state);
    default: return state->continuations.size != 0 ? returnToContinuation(state) : finishCoroutine(state);
  }
}

Transfer returnFromLua(lua_State* state, Value* first) {
  if (state->hook_mask != 0) [[unlikely]] {
    const auto count = static_cast<int>(state->top - first);
    hookReturn(state, count);
    first = state->top - count;
  }
  return leaveFrame(state, first, currentFrame(state).calledSlot() + 1);
}

Transfer replaceFrame(lua_State* state, Value* function) {
  Value* slot = currentFrame(state).calledSlot();
  slot->closure = function->closure;
  CallWord::of(slot).with(CallWord::kTailCalled).storeIn(slot);
  leaveFrame(state, function + 1, slot + 1);
  return Transfer::Call;
}

Transfer returnFromC(lua_State* state, int count) {
  keepRunning(state);
  if (state->to_be_closed.size != 0) [[unlikely]]
    closeCFrame(state, count);
  if (state->hook_mask != 0) [[unlikely]]
    hookReturn(state, count);
  return leaveFrame(state, state->top - count, state->base);
}

void handleInterruptsBelowTop(lua_State* state) {
  Global* global = state->global;
  // A hook is the thread's own business from here on: whoever runs it looks at its mask after any safepoint.
  const uint32_t interrupts =
      global->interrupts.fetch_and(~uint32_t{kInterruptHook | kInterruptSample}, std::memory_order_relaxed);
  // A signal handler may have set the hook while compiled code had the last countdown in a register.
  if ((interrupts & kInterruptHook) != 0 && (state->hook_mask & LUA_MASKCOUNT) != 0 && state->hook_period > 0)
    state->hook_countdown = std::clamp(state->hook_countdown, 1, state->hook_period);
  if ((interrupts & kInterruptSample) != 0 && global->sampler != nullptr) global->sampler->sample(state);
  const bool is_in_lua = currentFrame(state).isLua();
  if ((interrupts & (kInterruptCollect | kInterruptMoveStack | (is_in_lua ? kStops : 0))) == 0) return;
  objectBarrier(global, state);
  pushShield(state, state->top, 0);
  const int error_number = errno;  // ffi.errno must not depend on when finalizers run
  if ((interrupts & kInterruptCollect) != 0) collectStep(state);
  errno = error_number;
  if (is_in_lua) pollLimits(state);
  if ((interrupts & kInterruptMoveStack) != 0) moveStack(state);
  popShield(state);
  objectBarrier(global, state);
}

void handleInterrupts(lua_State* state) {
  const Prototype* prototype = state->base[-1].closure->prototype;
  state->top = state->base + liveRegisters(prototype, indexOf(prototype, state->pc));
  handleInterruptsBelowTop(state);
}

}  // namespace limb::vm
