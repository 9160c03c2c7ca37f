// Opening a file when descriptors have run out. Some may belong to files that a script dropped without closing them.
#pragma once

#include <cerrno>

#include "lua.h"

namespace limb::vm {

// Calls `open`, which gives something true or sets errno. If it lacked a descriptor, runs finalizers and calls it once
// more. A collector that was stopped on purpose is left alone.
template <typename Open>
auto openOrCollect(lua_State* state, Open open) {
  const auto result = open();
  if (result || (errno != EMFILE && errno != ENFILE) || lua_gc(state, LUA_GCISRUNNING) != 1) return result;
  lua_gc(state, LUA_GCCOLLECT);
  return open();
}

}  // namespace limb::vm
