#include "vm/limits/limits.h"

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "lua.h"
#include "vm/cache/instruction.h"
#include "vm/debug/debug_info.h"
#include "vm/exec/error.h"
#include "vm/exec/stack.h"
#include "vm/exec/thread.h"
#include "vm/gc/collector.h"
#include "vm/limits/alarm.h"
#include "vm/object/string.h"

namespace limb::vm {
namespace {

constexpr double kLongestTimeout = 1e9;  // in seconds; its nanoseconds fit an int64_t

// The error is raised anew at each pcall on its way out, and should still name the line that was running.
void noteStopPlace(lua_State* state) {
  char* place = state->global->limits.stop_place;
  if (place[0] != '\0') return;
  Frame frame = currentFrame(state);
  while (!frame.isLua() && !isBottom(state, frame)) frame = frame.caller();
  if (!frame.isLua()) return;
  const Prototype* prototype = frame.function()->closure->prototype;
  char source[LUA_IDSIZE] = "?";
  if (prototype->source != nullptr) formatChunkName(prototype->source->view(), source);
  std::snprintf(place, sizeof Limits::stop_place, "%s:%d: ", source, lineAt(prototype, indexOf(prototype, frame.pc)));
}

}  // namespace

void raiseStop(lua_State* state) {
  const Global* global = state->global;
  const uint32_t interrupts = global->interrupts;
  if ((interrupts & (kInterruptDeadline | kInterruptHost)) == 0) raiseMemoryError(state);
  noteStopPlace(state);
  char cause[64] = "interrupted by the host";
  if ((interrupts & kInterruptHost) == 0) {
    std::snprintf(cause, sizeof cause, "ran out of time (the limit is %g s)", global->limits.timeout);
  }
  state->top = liveTop(state);
  pushFormatted(state, "%s%s", global->limits.stop_place, cause);
  raiseValue(state);
}

void pollLimits(lua_State* state) {
  if ((state->global->interrupts & kStops) == kInterruptMemory) collectWhileStopped(state);
  raiseIfStopped(state);
}

bool setTimeout(Global* global, double seconds) {
  Limits& limits = global->limits;
  limits.stop_place[0] = '\0';
  limits.timeout = seconds;
  limits.deadline = kNever;
  if (seconds != 0 && !(seconds > kLongestTimeout)) {
    limits.deadline = steadyNanoseconds() + (seconds > 0 ? std::llround(seconds * 1e9) : 0);
  }
  const bool is_watched = setAlarm(&limits.alarm, &global->interrupts, limits.deadline);
  if (!is_watched || !(seconds >= 0)) global->interrupts |= kInterruptDeadline;
  return is_watched;
}

double secondsLeft(const Global* global) {
  const int64_t deadline = global->limits.deadline;
  return deadline == kNever ? HUGE_VAL : std::max(static_cast<double>(deadline - steadyNanoseconds()) / 1e9, 0.0);
}

void setMemoryLimit(Global* global, size_t bytes) {
  global->heap.limit = bytes == 0 ? SIZE_MAX : bytes;
  global->interrupts &= ~uint32_t{kInterruptMemory};
}

void clearInterrupt(Global* global) {
  global->limits.stop_place[0] = '\0';
  global->interrupts &= ~uint32_t{kInterruptHost};
}

}  // namespace limb::vm
