// Each state's recently used patterns, by the address of their source. The cache is a userdata whose user values are
// pairs of a source and its program, in sets of two pairs with the newer first.
//
// A program has the locale's classes of bytes built in, and a host may change the locale at any time. So the userdata's
// memory records the classes that its programs were made with, and each lookup checks them.
#pragma once

#include <cctype>

#include "vm/lib/string/pattern.h"
#include "vm/object/userdata.h"

namespace limb::vm {

constexpr int kPatternSetBits = 7;
constexpr int kValuesPerPatternSet = 4;
constexpr int kPatternValueCount = kValuesPerPatternSet << kPatternSetBits;

struct PatternLocale {
  const uint16_t* lasting_table;  // where the C library has the classes, if that address can never mean others
  uint16_t classes[256];
};

inline PatternLocale* localeOf(Userdata* cache) {
  return reinterpret_cast<PatternLocale*>(cache->userValues() + kPatternValueCount);
}

// Empties the cache if the classes have changed.
void followLocale(Userdata* cache);

inline Value* patternSetOf(Userdata* cache, const String* source) {
  const uint64_t hash = reinterpret_cast<uint64_t>(source) * 0x9e3779b97f4a7c15 >> (64 - kPatternSetBits);
  return cache->userValues() + hash * kValuesPerPatternSet;
}

String* tryAddProgram(Global* global, String* source);

// The string that holds the compiled Pattern. Null when memory is short, or there is no cache yet.
inline String* tryProgramOf(Global* global, String* source) {
  Userdata* cache = global->library.pattern_cache;
  if (cache == nullptr) [[unlikely]]
    return nullptr;
  if (localeOf(cache)->lasting_table != *__ctype_b_loc()) [[unlikely]]
    followLocale(cache);
  const Value* set = patternSetOf(cache, source);
  if (set[0].string == source) [[likely]]
    return set[1].string;
  return set[2].string == source ? set[3].string : tryAddProgram(global, source);
}

// Also pushes the program, which other patterns may drive from the cache.
const Pattern* pushProgram(lua_State* state, String* source);

}  // namespace limb::vm
