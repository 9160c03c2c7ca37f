// limb.h: deadlines, interrupts and the memory limit.
#include "limb.h"
#include "vm/limits/limits.h"

using namespace limb::vm;

int limb_settimeout(lua_State* L, double seconds) { return setTimeout(L->global, seconds); }
double limb_timeout(lua_State* L) { return L->global->limits.timeout; }
double limb_timeleft(lua_State* L) { return secondsLeft(L->global); }

void limb_interrupt(lua_State* L) { L->global->interrupts |= kInterruptHost; }
void limb_clearinterrupt(lua_State* L) { clearInterrupt(L->global); }

void limb_setmaxmemory(lua_State* L, size_t bytes) { setMemoryLimit(L->global, bytes); }
size_t limb_maxmemory(lua_State* L) { return L->global->heap.limit == SIZE_MAX ? 0 : L->global->heap.limit; }
size_t limb_usedmemory(lua_State* L) { return L->global->heap.footprint; }

int limb_stopped(lua_State* L) {
  const uint32_t interrupts = L->global->interrupts;
  if ((interrupts & kInterruptHost) != 0) return LIMB_INTERRUPTED;
  if ((interrupts & kInterruptDeadline) != 0) return LIMB_OUTOFTIME;
  return (interrupts & kInterruptMemory) != 0 ? LIMB_OUTOFMEMORY : 0;
}

void limb_checkstop(lua_State* L) { raiseIfStopped(L); }
