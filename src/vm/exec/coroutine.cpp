// Resuming, yielding and ending coroutines, from Lua and from C.
#include "vm/exec/coroutine.h"

#include "lua.h"
#include "vm/cache/instruction.h"
#include "vm/debug/debug_info.h"
#include "vm/exec/call.h"
#include "vm/exec/error.h"
#include "vm/exec/operations.h"
#include "vm/exec/thread.h"
#include "vm/limits/limits.h"
#include "vm/object/string.h"

namespace limb::vm {
namespace {

bool isWrapper(const lua_State* resumer) { return resumer->base[-1].tag == Tag::CClosure; }
bool hasRoom(lua_State* state, ptrdiff_t count) {
  return state->stack_limit - state->top >= count || tryGrowStack(state, count);
}

// Why a thread with `argument_count` arguments on its stack cannot be resumed, or null.
const char* whyNotResumable(const lua_State* coroutine, ptrdiff_t argument_count, uint32_t c_calls) {
  if (coroutine->status != LUA_YIELD) {
    if (coroutine->status != LUA_OK) return "cannot resume dead coroutine";
    if (!isBottom(coroutine, currentFrame(coroutine))) return "cannot resume non-suspended coroutine";
    if (coroutine->top - coroutine->base == argument_count) return "cannot resume dead coroutine";
  }
  return c_calls + coroutine->c_calls + 1 >= kMaxCCalls ? "C stack overflow" : nullptr;
}

// A wrapper raises the error at top[-1] in its caller, and puts that caller's position before a message.
[[noreturn]] void raiseFromWrapper(lua_State* state) {
  const Value error = state->top[-1];
  if (error.string == state->global->memory_error_message && error.isString()) raiseMemoryError(state);
  const Frame caller = currentFrame(state).caller();
  if (error.isString() && caller.isLua()) {
    const Prototype* prototype = caller.function()->closure->prototype;
    const int line = lineAt(prototype, indexOf(prototype, caller.pc));
    if (line > 0) {
      char source[LUA_IDSIZE] = "?";
      if (prototype->source != nullptr) formatChunkName(prototype->source->view(), source);
      pushFormatted(state, "%s:%d: ", source, line);
      push(state, error);
      int count = 2;
      resolveConcatenation(state, state->top - 2, &count);
      --state->top;
    }
  }
  raiseValue(state);
}

Transfer failResume(lua_State* state, const Value& error) {
  raiseIfStopped(state);
  state->top = state->base;
  push(state, Value::ofBoolean(false));
  push(state, error);
  if (isWrapper(state)) raiseFromWrapper(state);
  return returnFromC(state, 2);
}

Transfer refuseResume(lua_State* state, const char* reason) {
  return failResume(state, Value::ofObject(newString(state, reason)));
}

Transfer continueAfterHook(lua_State* coroutine) {
  popShield(coroutine);
  coroutine->hook_shield = 0;
  coroutine->yielded_in_hook = coroutine->hook_mask != 0;
  return Transfer::Resume;
}

// The coroutine is the running thread, and its arguments are on its stack.
Transfer enterCoroutine(lua_State* coroutine, int argument_count) {
  if (coroutine->status == LUA_OK) {
    Value* body = coroutine->top - argument_count - 1;
    return startCall(coroutine, body, CallWord::make(Tag::Nil, CallKind::C, body - coroutine->stack));
  }
  coroutine->status = LUA_OK;
  if (coroutine->hook_shield != 0) [[unlikely]]
    return continueAfterHook(coroutine);
  if (continuationOf(coroutine) != nullptr) [[unlikely]]
    return runContinuation(coroutine, LUA_YIELD);
  return returnFromC(coroutine, argument_count);
}

// Ends the resumer's frame with the last `count` values of the coroutine, which loses them.
Transfer passResults(lua_State* coroutine, lua_State* resumer, ptrdiff_t count) {
  const bool fits = hasRoom(resumer, count + 1);
  coroutine->top -= count;
  if (!fits) return refuseResume(resumer, "too many results to resume");
  Value* to = resumer->base;
  if (!isWrapper(resumer)) (to++)->tag = Tag::True;
  moveValues(to, coroutine->top, count);
  resumer->top = to + count;
  return returnFromC(resumer, static_cast<int>(resumer->top - resumer->base));
}

// The activation that resumed the coroutine is the innermost one.
Transfer finishYield(lua_State* coroutine, Failure = {}) {
  if (coroutine->resumer == nullptr) return Transfer::Yield;
  return passResults(coroutine, leaveCoroutine(coroutine), coroutine->yielded_count);
}

[[noreturn]] void jumpToResumer(lua_State* state, int) {
  Activation* target = state->resume_activation;
  for (; state->activation != target; state->activation = state->activation->previous)
    state->c_calls -= state->activation->counted_calls;
  jumpTo(target, state->resumer != nullptr ? finishYield : nullptr, {LUA_OK, 0});
}

[[noreturn]] void yieldAcrossActivations(lua_State* state) {
  unwindHostFrames(state, jumpToResumer, LUA_YIELD);
  jumpToResumer(state, LUA_YIELD);
}

void beginYield(lua_State* state, ptrdiff_t count) {
  if (!canYield(state)) [[unlikely]] {
    const bool is_coroutine = state != state->global->main_thread;
    raiseError(state, "attempt to yield %s", is_coroutine ? "across a C-call boundary" : "from outside a coroutine");
  }
  state->status = LUA_YIELD;
  state->yielded_count = static_cast<uint32_t>(count);
}

void keepResults(lua_State* coroutine) {
  Value* body = coroutine->base - 1;
  moveValues(body, coroutine->base, coroutine->top - coroutine->base);
  --coroutine->top;
  coroutine->base = coroutine->stack + 1;
  coroutine->yielded_count = static_cast<uint32_t>(coroutine->top - body);
}

Transfer startResumeFromC(lua_State* coroutine, void* argument_count) {
  const Transfer transfer = enterCoroutine(coroutine, *static_cast<const int*>(argument_count));
  if (transfer == Transfer::Call) return enterLuaFunction(coroutine->global->running);
  const CallWord call_word = CallWord::of(coroutine->base - 1);
  if (transfer != Transfer::Return || call_word.kind() != CallKind::Lua) return transfer;
  const Value* caller = coroutine->base - 2 - call_word.instruction()->a / sizeof(Value);
  return caller->closure->prototype->compiler_data != nullptr ? coroutine->global->compiler->resume(coroutine)
                                                              : transfer;
}

void pushReason(lua_State* state, void* reason) { pushFormatted(state, "%s", static_cast<const char*>(reason)); }

[[gnu::noinline]] int refuseResumeFromC(lua_State* coroutine, int argument_count, const char* reason) {
  coroutine->top -= argument_count;
  const uint32_t level = slotNumber(coroutine, coroutine->top);
  const int status = runProtected(coroutine, pushReason, const_cast<char*>(reason), level);
  return status == LUA_OK ? LUA_ERRRUN : status;
}

}  // namespace

Transfer resumeCoroutine(lua_State* state, lua_State* coroutine, Value* first) {
  const ptrdiff_t count = state->top - first;
  const char* reason = whyNotResumable(coroutine, 0, state->c_calls);
  if (reason != nullptr) [[unlikely]]
    return refuseResume(state, reason);
  if (!hasRoom(coroutine, count)) return refuseResume(state, "too many arguments to resume");
  moveValues(coroutine->top, first, count);
  coroutine->top += count;
  state->top = first;
  coroutine->resumer = state;
  switchTo(coroutine);
  noteResume(coroutine, state->activation, state->c_calls);
  return enterCoroutine(coroutine, static_cast<int>(count));
}

Transfer yieldCoroutine(lua_State* state) {
  beginYield(state, state->top - state->base);
  if (state->activation != state->resume_activation) [[unlikely]]
    yieldAcrossActivations(state);
  return finishYield(state);
}

Transfer finishCoroutine(lua_State* state) {
  keepResults(state);
  return passResults(state, leaveCoroutine(state), state->yielded_count);
}

Transfer failCoroutine(lua_State* state, Failure failure) {
  Activation* activation = state->activation;
  lua_State* resumer = leaveCoroutine(state);
  state->status = static_cast<uint8_t>(failure.status);
  state->c_calls = 0;
  state->yield_barriers = 0;
  // The error stays on the dead thread too, for the variables that closing it will close.
  if (resumer == nullptr) {
    push(state, state->top[-1]);
    state->yielded_count = 1;
    jumpTo(activation, nullptr, failure);
  }
  if (!isWrapper(resumer)) return failResume(resumer, state->top[-1]);
  state->c_calls = resumer->c_calls;
  resetThread(state, failure.status);
  return failResume(resumer, *--state->top);
}

int resumeFromC(lua_State* coroutine, lua_State* from, int argument_count, int* result_count) {
  const uint32_t c_calls = from != nullptr ? from->c_calls : 0;
  if (const char* reason = whyNotResumable(coroutine, argument_count, c_calls)) [[unlikely]] {
    *result_count = 1;
    return refuseResumeFromC(coroutine, argument_count, reason);
  }
  Activation activation;
  openActivation(coroutine, &activation);
  activation.base = 1;
  const bool is_nested = from != nullptr && from != coroutine && from->activation != nullptr;
  if (is_nested) activation.depth += from->activation->depth;
  noteResume(coroutine, &activation, c_calls);
  int status = runActivation(&activation, startResumeFromC, &argument_count);
  if (status == LUA_OK) {
    status = coroutine->status;
    if (status == LUA_OK) keepResults(coroutine);
    leaveCoroutine(coroutine);
  }
  closeActivation(&activation);
  if (is_nested) keepRunning(from);
  *result_count = static_cast<int>(coroutine->yielded_count);
  return status;
}

void yieldFromC(lua_State* state, int count, decltype(Continuation::function) continuation, intptr_t context) {
  const uint32_t base = slotNumber(state, state->base);
  const bool is_hook = state->hook_shield == base;
  if (continuation != nullptr && !is_hook && canYield(state)) pushContinuation(state, {continuation, context, base});
  beginYield(state, is_hook ? 0 : count);
  if (!is_hook) yieldAcrossActivations(state);
}

void yieldFromHook(lua_State* state) {
  state->top = state->base;
  yieldAcrossActivations(state);
}

}  // namespace limb::vm
