// Fills the cache of patterns.
#include "vm/lib/string/pattern_cache.h"

#include <clocale>

#include "vm/object/allocation.h"

namespace limb::vm {
namespace {

constexpr int kValueCount = kValuesPerPatternSet << kPatternSetBits;
constexpr size_t kLongestSource = 1024;
constexpr int64_t kPricePerPattern = 512;
constexpr int64_t kPricePerByte = 256;

Userdata* tryMakeCache(Global* global) {
  auto* cache = static_cast<Userdata*>(tryAllocate(global, sizeof(Userdata) + kValueCount * sizeof(Value)));
  if (cache == nullptr) return nullptr;
  *cache = {{Tag::Userdata, 0}, kValueCount};
  for (Value& value : std::span(cache->userValues(), kValueCount)) value = Value::nil();  // lookups ignore tags
  return cache;
}

// A program knows its locale by the address of the classes. What setlocale loads stays for good, but a thread's own
// locale can be freed, and another loaded in its place.
bool mayOutliveLocale(const Pattern* pattern) {
  return pattern->classes != nullptr && uselocale(nullptr) != LC_GLOBAL_LOCALE;
}

}  // namespace

const Pattern* tryAddProgram(Global* global, const String* source) {
  LibraryState& library = global->library;
  library.pattern_credit -= kPricePerPattern;
  if (source->length > kLongestSource) return nullptr;
  library.pattern_credit -= kPricePerByte * static_cast<int64_t>(source->length);
  if (library.pattern_cache == nullptr && (library.pattern_cache = tryMakeCache(global)) == nullptr) return nullptr;
  const String* program = tryCompilePattern(global, source->view().substr(source->data()[0] == '^' ? 1 : 0));
  if (program == nullptr || mayOutliveLocale(Pattern::in(program))) return nullptr;
  Value* set = patternSetOf(library.pattern_cache, source);
  set[2] = set[0];
  set[3] = set[1];
  set[0] = Value::ofObject(source);
  set[1] = Value::ofObject(program);
  objectBarrier(global, library.pattern_cache);
  return Pattern::in(program);
}

}  // namespace limb::vm
