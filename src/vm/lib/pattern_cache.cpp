// Fills the cache of patterns.
#include "vm/lib/pattern_cache.h"

#include "vm/gc/collector.h"

namespace limb::vm {
namespace {

// A longer pattern is compiled at each use, so that the cache never keeps much memory alive.
constexpr size_t kMaxCachedSource = 512;

void makeCache(lua_State* state) {
  constexpr int kValueCount = kValuesPerPatternSet << kPatternSetBits;
  Userdata* cache = newUserdata(state, 0, kValueCount);
  for (Value& value : std::span(cache->userValues(), kValueCount)) value = Value::nil();  // lookups ignore the tags
  state->global->library.pattern_cache = cache;
}

}  // namespace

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
