// The name cache's misses.
#include "vm/cache/name_cache.h"

namespace limb::vm {

String* findOlderName(lua_State* state, String** pair, const char* text) {
  if (spells(pair[1], text)) return pair[1];
  String* name = newString(state, text);
  pair[1] = pair[0];
  return pair[0] = name;
}

}  // namespace limb::vm
