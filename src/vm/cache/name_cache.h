// Strings for the names that C code passes again and again, as in lua_getfield and luaL_checkudata.
//
// The text's address picks a pair of strings that were lately made from such an address, the newer first. Comparing
// with those is quicker than measuring and hashing the text.
#pragma once

#include <cstring>

#include "vm/gc/collector_state.h"
#include "vm/object/string.h"
#include "vm/table/dictionary.h"

namespace limb::vm {

inline bool spells(const String* name, const char* text) {
  constexpr size_t kLongestComparedInLine = 6;
  if (name == nullptr || name->data()[0] != text[0]) return false;
  if (name->length > kLongestComparedInLine) return std::strcmp(name->data(), text) == 0;
  for (size_t index = 1; index <= name->length; ++index) {
    if (name->data()[index] != text[index]) return false;
  }
  return true;
}

String* findOlderName(lua_State* state, String** pair, const char* text);

// As newString.
inline String* newName(lua_State* state, const char* text) {
  auto& names = state->global->heap.collector->recent_names;
  const uint64_t hash = reinterpret_cast<uint64_t>(text) * kHashMultiplier >> 56;
  String** pair = names + hash * 2 % std::extent_v<decltype(Collector::recent_names)>;
  return spells(pair[0], text) ? pair[0] : findOlderName(state, pair, text);
}

}  // namespace limb::vm
