// Which patterns get compiled, and each state's cache of them.
//
// Compiling a pattern takes as long as dozens of short matches, and is lost on one that is built for a single call. So
// a pattern that is not in the cache is matched straight from its text, and that work earns *credit*. Whichever pattern
// is running when there is enough is compiled, and pays many times what that costs. Busy patterns are thus soon
// compiled, and compiling stays a small share of the time however badly the cache does.
//
// The cache is a userdata whose user values are pairs of a source and its program. The source's address picks a set of
// two pairs, with the newer first.
#pragma once

#include "vm/lib/string/pattern.h"
#include "vm/object/userdata.h"

namespace limb::vm {

constexpr int kPatternSetBits = 7;
constexpr int kValuesPerPatternSet = 4;

// A unit of credit is a byte that a search passes, or a try that fails.
constexpr int64_t kCreditPerSearch = 16;
constexpr int64_t kCreditToCompile = 2048;

inline Value* patternSetOf(Userdata* cache, const String* source) {
  const uint64_t hash = reinterpret_cast<uint64_t>(source) * 0x9e3779b97f4a7c15 >> (64 - kPatternSetBits);
  return cache->userValues() + hash * kValuesPerPatternSet;
}

// Null when there is none, or the locale has changed. It is good until something collects or runs Lua code.
[[gnu::always_inline]] inline const Pattern* findProgram(const Global* global, const String* source) {
  Userdata* cache = global->library.pattern_cache;
  if (cache == nullptr) [[unlikely]]
    return nullptr;
  const Value* pair = patternSetOf(cache, source);
  if (pair->string != source && (pair += 2)->string != source) return nullptr;
  const Pattern* pattern = Pattern::in(pair[1].string);
  return pattern->classes == nullptr || pattern->classes == *__ctype_b_loc() ? pattern : nullptr;
}

// Pays for compiling the pattern, and caches it. Null when it stays text.
const Pattern* tryAddProgram(Global* global, const String* source);

}  // namespace limb::vm
