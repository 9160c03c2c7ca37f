// Stopping a script: at its deadline, at the host's word, or far past its memory limit.
//
// An ordinary error would not do, since `while true do pcall(work) end` catches it and carries on. So a *stop* is a bit
// of Global::interrupts that stays set until its cause is lifted. Meanwhile Lua code raises at every poll, and pcall
// and the like raise again what they have caught. C code is left alone, so that the host can still use the API. A
// library function that can run long therefore has to check for a stop itself.
#pragma once

#include "vm/object/state.h"

namespace limb::vm {

constexpr uint32_t kStops = kInterruptDeadline | kInterruptHost | kInterruptMemory;

inline bool isStopped(const Global* global) {
  return (global->interrupts.load(std::memory_order_relaxed) & kStops) != 0;
}

[[noreturn]] void raiseStop(lua_State* state);
inline void raiseIfStopped(lua_State* state) {
  if (isStopped(state->global)) [[unlikely]]
    raiseStop(state);
}

// The same at a safepoint, where a collection may lift a stop for lack of memory.
void pollLimits(lua_State* state);

// Zero is no limit. False, with the state stopped, when the deadline cannot be watched.
bool setTimeout(Global* global, double seconds);
double secondsLeft(const Global* global);
void setMemoryLimit(Global* global, size_t bytes);
void clearInterrupt(Global* global);

}  // namespace limb::vm
