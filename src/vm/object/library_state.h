// What the standard library keeps for each Lua state, where its fast forms reach it without a lookup.
#pragma once

#include "vm/object/value.h"

namespace limb::vm {

// Pinned strings. The first nine are the type names, by LUA_T* type.
enum class LibraryName : uint8_t {
  Nil,
  True = 9,
  False,
  Metatable,
  Pairs,
  ToString,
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
  Userdata* pattern_cache;                            // a root; null until the first pattern
  uint64_t random[4];

  String* name(LibraryName which) const { return names[static_cast<int>(which)]; }
};

}  // namespace limb::vm
