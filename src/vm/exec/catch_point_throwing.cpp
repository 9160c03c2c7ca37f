// The catch point of liblimb-c++; see catch_point.h.
//
// An error or a yield that has the host's frames to leave is first thrown, as far as the activation that it is bound
// for, and makes its usual jump from there. Until then the Lua frames stay as they are, because destructors use the API
// and expect to find the stack of the function that raised.
#include "vm/exec/catch_point.h"
#include "vm/exec/error.h"

namespace limb::vm {
namespace {

constexpr int kStatusOfException = -1;  // as in Lua

struct PendingLeap {
  lua_State* state;
  Leap leap;
  int status;
};

// What is thrown.
struct Escape {
  // A handler of the host's may swallow it after it has passed a call from C. That handler's frame then goes on.
  ~Escape() {
    if (host_base != 0) dropCalledFrames(pending.state, host_base);
  }

  PendingLeap pending;
  Activation* target;
  uint32_t host_base = 0;  // of the frame whose call it passed last
};

struct NoGuard {
  void dismiss() {}
  Activation* activation;
};

void pass(Escape& escape, const Activation* activation) {
  lua_State* state = escape.pending.state;
  if (activation->thread != state) return;
  // The pcalls that a yield leaves are still to return.
  const bool yields = escape.pending.status == LUA_YIELD;
  state->c_calls = yields ? state->c_calls - activation->counted_calls : activation->c_calls;
  state->yield_barriers = activation->yield_barriers;
  state->activation = activation->previous;
  if (state->activation != nullptr) state->activation->has_passed_frames = true;
  escape.host_base = activation->base;
}

// False, with a leap to make, if an exception ends here.
template <typename Begin>
bool tryRun(Activation* activation, Begin begin, int* status, PendingLeap* pending) {
  try {
    activation->has_passed_frames = false;
    *status = runAtCatchPoint<NoGuard>(activation, begin);
    return true;
  } catch (Escape& escape) {
    if (escape.target != activation) {
      pass(escape, activation);
      throw;
    }
    escape.host_base = 0;
    *pending = escape.pending;
  } catch (const abi::__forced_unwind&) {
    throw;
  } catch (...) {
    if (!wasReset(activation) && activationThatCatches(activation->running) == activation) {
      *pending = {activation->running, jumpToCatcher, kStatusOfException};
      return false;
    }
    abandonActivation(activation);
    throw;
  }
  return false;
}

Transfer makeLeap(lua_State*, void* data) {
  const auto [state, leap, status] = *static_cast<const PendingLeap*>(data);
  leap(state, status);
  __builtin_unreachable();
}

template <typename Begin>
int run(Activation* activation, Begin begin) {
  int status = LUA_OK;
  PendingLeap pending{};
  if (tryRun(activation, begin, &status, &pending)) return status;
  while (!tryRun(activation, BeginWith{makeLeap, &pending}, &status, &pending)) {
  }
  return status;
}

// A throw takes fifty times as long as a jump, which is enough for the errors of Lua code.
bool isInLimbAlone(const lua_State* state, const Activation* target) {
  if (state != state->global->running || state->activation != target || target->has_passed_frames) return false;
  const Value& function = state->base[-1];
  if (function.tag != Tag::Builtin) return function.tag == Tag::LuaClosure;
  return function.builtin->intrinsic == Intrinsic::Error || function.builtin->intrinsic == Intrinsic::Assert;
}

}  // namespace

int runActivation(Activation* activation, Start start, void* data) { return run(activation, BeginWith{start, data}); }

int runLuaFunction(Activation* activation) { return run(activation, BeginLuaFunction{}); }

void unwindHostFrames(lua_State* state, Leap leap, int status) {
  Activation* target = status == LUA_YIELD ? state->resume_activation : activationThatCatches(state);
  if (target != nullptr && !isInLimbAlone(state, target)) throw Escape{{state, leap, status}, target};
}

}  // namespace limb::vm
