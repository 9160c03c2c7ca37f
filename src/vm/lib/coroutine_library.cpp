// The coroutine library.
#include "lauxlib.h"
#include "lualib.h"
#include "vm/exec/coroutine.h"
#include "vm/exec/thread.h"
#include "vm/lib/control.h"
#include "vm/lib/library.h"
#include "vm/limits/limits.h"
#include "vm/table/construction.h"

namespace limb::vm {
namespace {

using Status = LibraryName;

Status statusOf(const lua_State* state, const lua_State* coroutine) {
  if (coroutine == state) return Status::Running;
  if (coroutine->status != LUA_OK) return coroutine->status == LUA_YIELD ? Status::Suspended : Status::Dead;
  if (!isBottom(coroutine, currentFrame(coroutine))) return Status::Normal;
  return coroutine->top == coroutine->base ? Status::Dead : Status::Suspended;
}

lua_State* checkCoroutine(lua_State* state) {
  if (state->top == state->base || state->base[0].tag != Tag::Thread) luaL_typeerror(state, 1, "thread");
  return state->base[0].thread;
}

int fastCreate(lua_State* state, const Value* arguments, int count, Value* results) {
  lua_State* coroutine = count > 0 && arguments[0].isFunction() ? tryNewCoroutine(state) : nullptr;
  if (coroutine != nullptr) push(coroutine, arguments[0]);
  return giveObject(results, coroutine);
}

template <FastFunction kFast>
int onFunction(lua_State* state) {
  luaL_checktype(state, 1, LUA_TFUNCTION);
  return runFast(state, kFast);
}

Transfer resume(lua_State* state) { return resumeCoroutine(state, checkCoroutine(state), state->base + 1); }

Transfer resumeWrapped(lua_State* state) {
  const Value& coroutine = state->base[-1].c_closure->upvalues()[0];
  if (coroutine.tag != Tag::Thread) luaL_error(state, "wrapped value is not a coroutine");
  return resumeCoroutine(state, coroutine.thread, state->base);
}

int forwardToWrapper(lua_State* state);
const Builtin kWrapper{.name = "coroutine.wrap.wrapper",
                       .function = forwardToWrapper,
                       .intrinsic = Intrinsic::CoroutineWrapper,
                       .control = resumeWrapped};

Value wrapperOf(Global* global, const Value& coroutine) {
  auto* closure = static_cast<CClosure*>(takeCell(global, sizeof(CClosure) + sizeof(Value)));
  *closure = {{Tag::CClosure, 0}, 1, &kWrapper, kWrapper.function};
  closure->upvalues()[0] = coroutine;
  return Value::ofObject(closure);
}

// Runs only in a closure that a host made of a wrapper's C function and upvalue.
int forwardToWrapper(lua_State* state) {
  pushAllocated(state, wrapperOf(state->global, *slotAt(state, lua_upvalueindex(1))).object);
  return forwardToTop(state);
}

int fastWrap(lua_State* state, const Value* arguments, int count, Value* results) {
  if (fastCreate(state, arguments, count, results) == kDeclined) return kDeclined;
  return give(results, wrapperOf(state->global, results[0]));
}

int fastStatus(lua_State* state, const Value* arguments, int count, Value* results) {
  if (count == 0 || arguments[0].tag != Tag::Thread) return kDeclined;
  return giveObject(results, state->global->library.name(statusOf(state, arguments[0].thread)));
}

int status(lua_State* state) {
  checkCoroutine(state);
  return runFast(state, fastStatus);
}

int isYieldable(lua_State* state) {
  lua_pushboolean(state, lua_isyieldable(lua_isnone(state, 1) ? state : checkCoroutine(state)));
  return 1;
}

int fastRunning(lua_State* state, const Value*, int, Value* results) {
  results[0] = Value::ofObject(state);
  results[1] = Value::ofBoolean(state == state->global->main_thread);
  return 2;
}

int close(lua_State* state) {
  lua_State* coroutine = kIsLua55 && lua_isnone(state, 1) ? state : checkCoroutine(state);
  const Status current = statusOf(state, coroutine);
  if (kIsLua55 && current == Status::Running && state == state->global->main_thread)
    return luaL_error(state, "cannot close main thread");
  if (current == Status::Normal || (current == Status::Running && !(kIsLua55 && canCloseItself(state)))) {
    return luaL_error(state, "cannot close a %s coroutine", state->global->library.name(current)->data());
  }
  const bool succeeded = lua_closethread(coroutine, state) == LUA_OK;
  raiseIfStopped(state);
  lua_pushboolean(state, succeeded);
  if (!succeeded) lua_xmove(coroutine, state, 1);
  return succeeded ? 1 : 2;
}

extern const Builtin kResume;
extern const Builtin kYield;
const Builtin kResume{.name = "coroutine.resume",
                      .function = forward<kResume>,
                      .intrinsic = Intrinsic::CoroutineResume,
                      .control = resume};
const Builtin kYield{.name = "coroutine.yield",
                     .function = forward<kYield>,
                     .intrinsic = Intrinsic::CoroutineYield,
                     .control = yieldCoroutine};

// None of these gives the same results twice, as far as the compiler can tell.
constexpr Builtin kFunctions[] = {
    {"coroutine.create", onFunction<fastCreate>, fastCreate, FastEffects::OwnState},
    {"coroutine.wrap", onFunction<fastWrap>, fastWrap, FastEffects::OwnState},
    {"coroutine.status", status, fastStatus, FastEffects::OwnState},
    {"coroutine.isyieldable", isYieldable},
    checkedBuiltin<fastRunning>("coroutine.running", FastEffects::OwnState),
    {"coroutine.close", close},
};

}  // namespace
}  // namespace limb::vm

int luaopen_coroutine(lua_State* L) {
  using namespace limb::vm;
  pushLibrary(L, kFunctions);
  addBuiltin(L, kResume);
  addBuiltin(L, kYield);
  return 1;
}
