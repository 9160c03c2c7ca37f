// The coroutine library.
#include "lauxlib.h"
#include "lualib.h"
#include "vm/lib/control.h"
#include "vm/runtime/coroutine.h"
#include "vm/runtime/limits.h"

namespace limb::vm {
namespace {

enum class Status : uint8_t { Running, Suspended, Normal, Dead };
constexpr const char* kStatusNames[] = {"running", "suspended", "normal", "dead"};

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

int create(lua_State* state) {
  luaL_checktype(state, 1, LUA_TFUNCTION);
  lua_State* coroutine = lua_newthread(state);
  lua_pushvalue(state, 1);
  lua_xmove(state, coroutine, 1);
  return 1;
}

Transfer resume(lua_State* state) { return resumeCoroutine(state, checkCoroutine(state), state->base + 1); }

Transfer resumeWrapped(lua_State* state) {
  const Value& coroutine = state->base[-1].c_closure->upvalues()[0];
  if (coroutine.tag != Tag::Thread) luaL_error(state, "wrapped value is not a coroutine");
  return resumeCoroutine(state, coroutine.thread, state->base);
}

int forwardToWrapper(lua_State* state);
const Builtin kWrapper{.name = "coroutine.wrap.wrapper", .function = forwardToWrapper, .control = resumeWrapped};

// Replaces the coroutine at the top.
void pushWrapper(lua_State* state) {
  lua_pushcclosure(state, kWrapper.function, 1);
  state->top[-1].c_closure->builtin = &kWrapper;
}

// Runs only in a closure that a host made of a wrapper's C function and upvalue.
int forwardToWrapper(lua_State* state) {
  lua_pushvalue(state, lua_upvalueindex(1));
  pushWrapper(state);
  return forwardToTop(state);
}

int wrap(lua_State* state) {
  create(state);
  pushWrapper(state);
  return 1;
}

int status(lua_State* state) {
  lua_pushstring(state, kStatusNames[static_cast<int>(statusOf(state, checkCoroutine(state)))]);
  return 1;
}

int isYieldable(lua_State* state) {
  lua_pushboolean(state, lua_isyieldable(lua_isnone(state, 1) ? state : checkCoroutine(state)));
  return 1;
}

int running(lua_State* state) {
  lua_pushboolean(state, lua_pushthread(state));
  return 2;
}

int close(lua_State* state) {
  lua_State* coroutine = checkCoroutine(state);
  const Status current = statusOf(state, coroutine);
  if (current == Status::Running || current == Status::Normal) {
    return luaL_error(state, "cannot close a %s coroutine", kStatusNames[static_cast<int>(current)]);
  }
  const bool succeeded = lua_closethread(coroutine, state) == LUA_OK;
  raiseIfStopped(state);
  lua_pushboolean(state, succeeded);
  if (!succeeded) lua_xmove(coroutine, state, 1);
  return succeeded ? 1 : 2;
}

extern const Builtin kResume;
extern const Builtin kYield;
const Builtin kResume{.name = "coroutine.resume", .function = forward<kResume>, .control = resume};
const Builtin kYield{.name = "coroutine.yield", .function = forward<kYield>, .control = yieldCoroutine};

constexpr luaL_Reg kFunctions[] = {
    {"create", create},   {"wrap", wrap},   {"status", status}, {"isyieldable", isYieldable},
    {"running", running}, {"close", close}, {nullptr, nullptr},
};

}  // namespace
}  // namespace limb::vm

int luaopen_coroutine(lua_State* L) {
  using namespace limb::vm;
  luaL_newlib(L, kFunctions);
  pushBuiltin(L, &kResume);
  lua_setfield(L, -2, "resume");
  pushBuiltin(L, &kYield);
  lua_setfield(L, -2, "yield");
  return 1;
}
