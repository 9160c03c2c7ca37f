// pcall and xpcall. They only push a frame: exec/unwind.cpp does the catching.
#include "vm/lib/control.h"

#include "lauxlib.h"
#include "vm/exec/call.h"
#include "vm/exec/error.h"

namespace limb::vm {
namespace {

// The call word is in place before the call counts, so that this pcall catches its own "C stack overflow".
Transfer startProtected(lua_State* state, int distance) {
  Value* function = state->base + distance - 1;
  const CallWord call_word = CallWord::make(Tag::Nil, CallKind::Protected, distance);
  if (++state->c_calls >= kMaxCCalls) [[unlikely]] {
    const Value callee = *function;
    call_word.storeIn(function);
    state->base = function + 1;
    checkCCalls(state);
    *function = callee;
  }
  return startCall(state, function, call_word);
}

Transfer pcall(lua_State* state) {
  if (state->top == state->base) luaL_checkany(state, 1);
  return startProtected(state, 1);
}

Transfer xpcall(lua_State* state) {
  Value* arguments = state->base;
  if (state->top - arguments < 2 || !arguments[1].isFunction()) luaL_checktype(state, 2, LUA_TFUNCTION);
  const Value handler = arguments[1];
  arguments[1] = arguments[0];
  arguments[0] = handler;
  return startProtected(state, 2);
}

int returnAll(lua_State* state, int, lua_KContext) { return lua_gettop(state); }

}  // namespace

const Builtin kPcall{.name = "pcall", .function = forward<kPcall>, .control = pcall};
const Builtin kXpcall{.name = "xpcall", .function = forward<kXpcall>, .control = xpcall};

int forwardToTop(lua_State* state) {
  lua_insert(state, 1);
  lua_callk(state, lua_gettop(state) - 1, LUA_MULTRET, 0, returnAll);
  return lua_gettop(state);
}

}  // namespace limb::vm
