// Activations of the interpreter, and the calls from C that start them.
#include "vm/exec/activation.h"

#include "lua.h"
#include "vm/exec/call.h"
#include "vm/exec/compiler.h"
#include "vm/exec/error.h"
#include "vm/object/list.h"

// The compiler's own jumps save three words, so that a landing costs about as much as a call.
#ifdef __SANITIZE_THREAD__
#define LIMB_SET_JUMP _setjmp
#define LIMB_LONG_JUMP longjmp  // the sanitizer does not see _longjmp
#else
#define LIMB_SET_JUMP __builtin_setjmp
#define LIMB_LONG_JUMP __builtin_longjmp
#endif

namespace limb::vm {
namespace {

// Compiled code nests an activation for each metamethod. Past this many, the innermost one takes the call over.
constexpr int kMaxMetamethodLandings = 60;

struct NativeCall {
  uint32_t function;
  uint64_t link_flags;
};

Transfer enterLuaFunction(lua_State* state) {
  const bool is_hot = state->base[-1].closure->prototype->compiler_data != nullptr;
  return is_hot ? state->global->compiler->call(state) : Transfer::Call;
}

Transfer startNativeCall(lua_State* state, void* data) {
  const auto* native = static_cast<const NativeCall*>(data);
  enterCCall(state);
  state->global->landing->counted_calls = 1;
  Value* function = state->stack + native->function;
  const Link link = Link::make(Tag::Nil, LinkKind::Native, function - (state->base - 1));
  return startCall(state, function, link.with(native->link_flags));
}

// As runLanding, for a Lua function whose frame is linked. Hosts and comparators come here for every call.
[[gnu::noinline]] int runLuaFunction(Landing* landing, lua_State* state) {
  Transfer transfer;
  if (LIMB_SET_JUMP(landing->target) == 0) {
    const ptrdiff_t height = state->base - state->stack;
    transfer = enterLuaFunction(state);
    const bool has_returned = transfer == Transfer::Return && state->base == state->stack + height;
    if (has_returned && state->global->running == state) return LUA_OK;
  } else {
    if (landing->arrival == nullptr) return landing->failure.status;
    transfer = landing->arrival(state->global->running, landing->failure);
  }
  interpret(state->global, transfer);
  return LUA_OK;
}

[[gnu::always_inline]] inline int runNativeCall(lua_State* state, Landing* landing, Value* function,
                                                uint64_t link_flags) {
  if (function->tag != Tag::LuaClosure || state->c_calls + 1 >= kMaxCCalls) [[unlikely]] {
    NativeCall native{slotNumber(state, function), link_flags};
    return runLanding(landing, startNativeCall, &native);
  }
  ++state->c_calls;
  landing->counted_calls = 1;
  Link::make(Tag::LuaClosure, LinkKind::Native, function - (state->base - 1)).with(link_flags).storeIn(function);
  state->base = function + 1;
  return runLuaFunction(landing, state);
}

// Back in the calling C frame, puts the results of the frame that returned in place of its function.
inline void takeResults(lua_State* state, Value* caller_base, int wanted) {
  Value* to = state->base - 1;
  const ptrdiff_t given = state->top - state->base;
  const ptrdiff_t count = wanted == kAllResults ? given : wanted;
  adjustValues(to, count, to + 1, given);
  state->top = to + count;
  state->base = caller_base;
}

[[gnu::always_inline]] inline int runCall(lua_State* state, Landing* landing, Value* function, uint64_t link_flags,
                                          int wanted) {
  const uint32_t slot = slotNumber(state, function);
  const int status = runNativeCall(state, landing, function, link_flags);
  if (status != LUA_OK) [[unlikely]]
    return unwindTo(landing, slot, status);
  state->c_calls = landing->c_calls;
  state->yield_barriers = landing->yield_barriers;
  takeResults(state, state->stack + landing->base, wanted);
  closeLanding(landing);
  return LUA_OK;
}

Transfer startMetamethod(lua_State* state, void* function) {
  const Transfer transfer = startCall(state, static_cast<Value*>(function), Link::of(static_cast<Value*>(function)));
  return transfer == Transfer::Call ? enterLuaFunction(state->global->running) : transfer;
}

Transfer arriveAtMetamethod(lua_State* state, Failure slot) {
  return startMetamethod(state, state->stack + slot.handler);
}

struct Body {
  ProtectedBody function;
  void* data;
};

// The body has no frame to return from, so it ends its landing by a jump.
Transfer startBody(lua_State* state, void* data) {
  const auto* body = static_cast<const Body*>(data);
  body->function(state, body->data);
  jumpTo(state->global->landing, nullptr, {LUA_OK, 0});
}

}  // namespace

[[gnu::noinline]] int runLanding(Landing* landing, Start start, void* data) {
  Transfer transfer;
  if (LIMB_SET_JUMP(landing->target) == 0) {
    transfer = start(landing->thread, data);
    if (transfer == Transfer::Return && endsActivation(landing->thread->global->running)) return LUA_OK;
  } else {
    if (landing->arrival == nullptr) return landing->failure.status;
    transfer = landing->arrival(landing->thread->global->running, landing->failure);
  }
  interpret(landing->thread->global, transfer);
  return LUA_OK;
}

[[gnu::noinline]] void jumpTo(Landing* landing, Arrival arrival, Failure failure) {
  landing->thread->global->landing = landing;
  landing->arrival = arrival;
  landing->failure = failure;
  LIMB_LONG_JUMP(landing->target, 1);
}

bool endsActivation(const lua_State* state) {
  const Landing* landing = state->global->landing;
  if (landing->thread != state) return false;
  const Value* function = state->base - 1;
  const Link link = Link::of(function);
  if (link.kind() == LinkKind::Native) return function - link.distance() + 1 == state->stack + landing->base;
  return link.kind() == LinkKind::Metamethod && function - function[-1].integer == state->stack + landing->base;
}

void call(lua_State* state, Value* function, int wanted) {
  Landing landing;
  openLanding(state, &landing);
  // An error must not cross from one thread's frames into another's without unwinding them.
  landing.catches = landing.was_running != state && landing.previous != nullptr;
  ++state->yield_barriers;
  const int status = runCall(state, &landing, function, 0, wanted);
  if (status != LUA_OK) passErrorOn(state, landing.was_running, status);
}

int callProtected(lua_State* state, Value* function, int wanted, uint32_t handler) {
  Landing landing;
  openLanding(state, &landing);
  landing.catches = true;
  landing.handler = handler;
  ++state->yield_barriers;
  return runCall(state, &landing, function, 0, wanted);
}

void callYieldable(lua_State* state, const Continuation& continuation, uint64_t link_flags) {
  pushContinuation(state, continuation);
  Landing landing;
  openLanding(state, &landing);
  runCall(state, &landing, state->stack + continuation.callee, link_flags, continuation.wanted);
  --state->continuations.size;
}

void runMetamethod(lua_State* state, Value* function) {
  Landing* innermost = state->global->landing;
  if (innermost->depth >= kMaxMetamethodLandings) {
    jumpTo(innermost, arriveAtMetamethod, {LUA_OK, slotNumber(state, function)});
  }
  Landing landing;
  openLanding(state, &landing);
  runLanding(&landing, startMetamethod, function);
  closeLanding(&landing);
}

int runProtected(lua_State* state, ProtectedBody function, void* data, uint32_t level, uint32_t handler) {
  Landing landing;
  openLanding(state, &landing);
  landing.catches = true;
  landing.handler = handler;
  ++state->yield_barriers;
  Body body{function, data};
  const int status = runLanding(&landing, startBody, &body);
  if (status != LUA_OK) return unwindTo(&landing, level, status);
  state->yield_barriers = landing.yield_barriers;
  closeLanding(&landing);
  return LUA_OK;
}

void pushContinuation(lua_State* state, const Continuation& continuation) {
  append(state, &state->continuations, continuation);
}

Transfer continueNative(lua_State* state, int status) {
  const Continuation continuation = state->continuations.data[--state->continuations.size];
  return returnFromNative(state, continuation.function(state, status, continuation.context));
}

Transfer returnToContinuation(lua_State* state) {
  const Continuation& continuation = state->continuations.last();
  takeResults(state, state->stack + continuation.base, continuation.wanted);
  return continueNative(state, LUA_YIELD);
}

}  // namespace limb::vm
