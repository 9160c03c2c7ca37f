// Fills the cache of patterns.
#include "vm/lib/string/pattern_cache.h"

#include <clocale>

#include "vm/gc/collector.h"

namespace limb::vm {
namespace {

// A longer pattern is compiled at each use, so that the cache never keeps much memory alive.
constexpr size_t kMaxCachedSource = 512;

void forgetPrograms(Userdata* cache) {
  for (Value& value : std::span(cache->userValues(), kPatternValueCount)) value = Value::nil();  // lookups ignore tags
}

void makeCache(lua_State* state) {
  Userdata* cache = newUserdata(state, sizeof(PatternLocale), kPatternValueCount);
  forgetPrograms(cache);
  *localeOf(cache) = {};
  state->global->library.pattern_cache = cache;
}

}  // namespace

void followLocale(Userdata* cache) {
  PatternLocale* locale = localeOf(cache);
  const uint16_t* table = *__ctype_b_loc();
  // What setlocale loads stays for good. A thread's own locale can be freed, and another loaded in its place.
  locale->lasting_table = uselocale(nullptr) == LC_GLOBAL_LOCALE ? table : nullptr;
  if (std::memcmp(locale->classes, table, sizeof locale->classes) == 0) return;
  std::memcpy(locale->classes, table, sizeof locale->classes);
  forgetPrograms(cache);
}

String* tryAddProgram(Global* global, String* source) {
  String* program = tryCompilePattern(global, source->view(), true);
  if (program == nullptr || source->length > kMaxCachedSource) return program;
  Userdata* cache = global->library.pattern_cache;
  Value* set = patternSetOf(cache, source);
  set[2] = set[0];
  set[3] = set[1];
  set[0] = Value::ofObject(source);
  set[1] = Value::ofObject(program);
  objectBarrier(global, cache);
  return program;
}

const Pattern* pushProgram(lua_State* state, String* source) {
  if (state->global->library.pattern_cache == nullptr) makeCache(state);
  const String* program = allocateOrRaise(state, [&] { return tryProgramOf(state->global, source); });
  push(state, Value::ofObject(program));
  return Pattern::in(program);
}

}  // namespace limb::vm
