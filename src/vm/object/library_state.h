// What the standard library keeps for each Lua state, where its fast forms reach it without a lookup.
#pragma once

#include "vm/object/value.h"

struct luaL_Reg;

namespace limb::vm {

// Pinned strings. The first nine are the type names, by LUA_T* type.
enum class LibraryName : uint8_t {
  Nil,
  Cdata = 9,
  True,
  False,
  Metatable,
  Pairs,
  ToString,
  Name,
  Count,
  Integer,
  Float,
  Running,
  Suspended,
  Normal,
  Dead,
  End
};

struct LibraryState {
  String* names[static_cast<int>(LibraryName::End)];  // made when the first library is opened
  Userdata* pattern_cache;                            // a root; null until a pattern is compiled
  int64_t pattern_credit;                             // see pattern_cache.h
  const luaL_Reg* own_modules;                        // those of Limb that `require` finds, or null
  const luaL_Reg* trusted_modules;                    // those that only the searcher for C modules finds, or null
  uint64_t random[4];

  String* name(LibraryName which) const { return names[static_cast<int>(which)]; }
};

}  // namespace limb::vm
