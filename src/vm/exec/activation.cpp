// Activations of the interpreter, and the calls from C that start them.
#include "vm/exec/activation.h"

#include "lua.h"
#include "vm/exec/call.h"
#include "vm/exec/error.h"
#include "vm/object/list.h"

namespace limb::vm {
namespace {

// Compiled code nests an activation for each metamethod. Past this many, the innermost one takes the call over.
constexpr int kMaxMetamethodActivations = 60;

struct CallFromC {
  uint32_t function;
  uint64_t call_flags;
};

Transfer startCallFromC(lua_State* state, void* data) {
  const auto* request = static_cast<const CallFromC*>(data);
  enterCCall(state);
  state->activation->counted_calls = 1;
  Value* function = state->stack + request->function;
  const CallWord call_word = CallWord::make(Tag::Nil, CallKind::C, function - (state->base - 1));
  return startCall(state, function, call_word.with(request->call_flags));
}

[[gnu::always_inline]] inline int runCallFromC(lua_State* state, Activation* activation, Value* function,
                                               uint64_t call_flags) {
  if (function->tag != Tag::LuaClosure || state->c_calls + 1 >= kMaxCCalls) [[unlikely]] {
    CallFromC request{slotNumber(state, function), call_flags};
    return runActivation(activation, startCallFromC, &request);
  }
  ++state->c_calls;
  activation->counted_calls = 1;
  CallWord::make(Tag::LuaClosure, CallKind::C, function - (state->base - 1)).with(call_flags).storeIn(function);
  state->base = function + 1;
  return runLuaFunction(activation);
}

// Back in the calling C frame, puts the results of the frame that returned in place of its function.
inline void takeResults(lua_State* state, Value* caller_base, int wanted) {
  Value* to = state->base - 1;
  const ptrdiff_t given = state->top - state->base;
  const ptrdiff_t count = wanted == kAllResults ? given : wanted;
  if (count == 1 && given == 1) {
    to[0] = to[1];
  } else if (count != 0) {
    adjustValues(to, count, to + 1, given);
  }
  state->top = to + count;
  state->base = caller_base;
}

[[gnu::always_inline]] inline int runCall(lua_State* state, Activation* activation, Value* function,
                                          uint64_t call_flags, int wanted) {
  const uint32_t slot = slotNumber(state, function);
  const int status = runCallFromC(state, activation, function, call_flags);
  if (status != LUA_OK) [[unlikely]]
    return unwindTo(activation, slot, status);
  state->c_calls = activation->c_calls;
  state->yield_barriers = activation->yield_barriers;
  takeResults(state, state->stack + activation->base, wanted);
  closeActivation(activation);
  return LUA_OK;
}

Transfer startMetamethod(lua_State* state, void* function) {
  const Transfer transfer =
      startCall(state, static_cast<Value*>(function), CallWord::of(static_cast<Value*>(function)));
  return transfer == Transfer::Call ? enterLuaFunction(state->global->running) : transfer;
}

Transfer arriveAtMetamethod(lua_State* state, Failure slot) {
  return startMetamethod(state, state->stack + slot.handler);
}

struct Body {
  ProtectedBody function;
  void* data;
};

// The body has no frame to return from, so it ends its activation by a jump.
Transfer startBody(lua_State* state, void* data) {
  const auto* body = static_cast<const Body*>(data);
  body->function(state, body->data);
  jumpTo(state->activation, nullptr, {LUA_OK, 0});
}

}  // namespace

[[gnu::noinline]] void jumpTo(Activation* activation, Arrival arrival, Failure failure) {
  activation->arrival = arrival;
  activation->failure = failure;
  LIMB_LONG_JUMP(activation->target, 1);
}

bool endsActivation(const lua_State* state) {
  const Activation* activation = state->activation;
  if (activation->thread != state) return false;
  const Value* function = state->base - 1;
  const CallWord call_word = CallWord::of(function);
  if (call_word.kind() == CallKind::C) return function - call_word.distance() + 1 == state->stack + activation->base;
  return call_word.kind() == CallKind::Metamethod && function - function[-1].integer == state->stack + activation->base;
}

void call(lua_State* state, Value* function, int wanted) {
  Activation activation;
  openActivation(state, &activation);
  ++state->yield_barriers;
  runCall(state, &activation, function, 0, wanted);
}

int callProtected(lua_State* state, Value* function, int wanted, uint32_t handler) {
  Activation activation;
  openActivation(state, &activation);
  activation.catches = true;
  activation.handler = handler;
  ++state->yield_barriers;
  return runCall(state, &activation, function, 0, wanted);
}

void callYieldable(lua_State* state, const Continuation& continuation, uint64_t call_flags) {
  pushContinuation(state, continuation);
  Activation activation;
  openActivation(state, &activation);
  runCall(state, &activation, state->stack + continuation.callee, call_flags, continuation.wanted);
  --state->continuations.size;
}

void runMetamethod(lua_State* state, Value* function) {
  Activation* innermost = state->activation;
  if (innermost->depth >= kMaxMetamethodActivations) {
    jumpTo(innermost, arriveAtMetamethod, {LUA_OK, slotNumber(state, function)});
  }
  Activation activation;
  openActivation(state, &activation);
  runActivation(&activation, startMetamethod, function);
  closeActivation(&activation);
}

int runProtected(lua_State* state, ProtectedBody function, void* data, uint32_t level, uint32_t handler) {
  Activation activation;
  openActivation(state, &activation);
  activation.catches = true;
  activation.handler = handler;
  ++state->yield_barriers;
  Body body{function, data};
  const int status = runActivation(&activation, startBody, &body);
  if (status != LUA_OK) return unwindTo(&activation, level, status);
  state->yield_barriers = activation.yield_barriers;
  closeActivation(&activation);
  return LUA_OK;
}

void pushContinuation(lua_State* state, const Continuation& continuation) {
  append(state, &state->continuations, continuation);
}

Transfer runContinuation(lua_State* state, int status) {
  const Continuation continuation = state->continuations.data[--state->continuations.size];
  return returnFromC(state, continuation.function(state, status, continuation.context));
}

Transfer returnToContinuation(lua_State* state) {
  const Continuation& continuation = state->continuations.last();
  takeResults(state, state->stack + continuation.base, continuation.wanted);
  return runContinuation(state, LUA_YIELD);
}

}  // namespace limb::vm
