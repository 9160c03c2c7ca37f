// What the standard library's files share: registering Builtins, and reading arguments and giving results as Values.
//
// Where a function has a fast form, that form holds the meaning. The full form converts the arguments or raises, and
// then runs the fast one.
#pragma once

#include <cstdio>
#include <span>

#include "lauxlib.h"
#include "vm/api/index.h"
#include "vm/exec/call.h"
#include "vm/limits/limits.h"
#include "vm/object/number.h"
#include "vm/table/shape.h"

namespace limb::vm {

// Stores a Builtin, or several, in the table at the top, under the last part of its name.
void addBuiltin(lua_State* state, const Builtin& builtin);
void addBuiltins(lua_State* state, std::span<const Builtin> builtins);
void pushLibrary(lua_State* state, std::span<const Builtin> builtins);

// Pushes the loader that package.preload has for a name, or else that of a module of Limb's own. False for nil.
bool pushPreloaded(lua_State* state, const char* name);
bool pushLoaderAmong(lua_State* state, const luaL_Reg* modules, const char* name);  // the list may be null

// Converts arguments in place, or raises. One letter for each: `a` anything, `t` a table, `s` a string, `i` an integer,
// `n` a number (a string becomes a float). A capital letter allows nil or nothing too.
void convertArguments(lua_State* state, const char* signature);
String* checkString(lua_State* state, int argument);

// Runs a fast form on the running frame's arguments, which are such that it declines only for lack of memory
// or a stop.
int runFast(lua_State* state, FastFunction fast);

template <FastFunction kFast, char... kSignature>
int checked(lua_State* state) {
  static constexpr char kText[] = {kSignature..., '\0'};
  convertArguments(state, kText);
  return runFast(state, kFast);
}

template <FastFunction kFast, char... kSignature>
constexpr Builtin checkedBuiltin(const char* name, FastEffects effects = FastEffects::None) {
  return {name, checked<kFast, kSignature...>, kFast, effects};
}

inline bool asInteger(const Value& value, int64_t* result) {
  if (value.isInteger()) [[likely]] {
    *result = value.integer;
    return true;
  }
  return value.isFloat() && floatToInteger(value.number, result);
}

// Leaves *result alone when the argument is nil or missing.
inline bool asOptionalInteger(const Value* arguments, int count, int index, int64_t* result) {
  return index >= count || asInteger(arguments[index], result) || arguments[index].isNil();
}

inline int give(Value* results, const Value& value) {
  results[0] = value;
  return 1;
}
inline int giveInteger(Value* results, int64_t integer) { return give(results, Value::ofInteger(integer)); }
inline int giveFloat(Value* results, double number) { return give(results, Value::ofFloat(number)); }
inline int giveObject(Value* results, const Object* object) {
  return object != nullptr ? give(results, Value::ofObject(object)) : kDeclined;
}

inline String* tryMakeString(Global* global, const char* bytes, size_t length) {
  if (length == 1) {
    if (String* character = global->character_strings[static_cast<uint8_t>(*bytes)]) return character;
  }
  return tryNewString(global, bytes, length);
}

// A string of a known length, whose bytes `fill` writes.
template <typename Fill>
String* tryFillString(Global* global, size_t length, Fill fill) {
  char bytes[kMaxShortString];
  String* string = length > kMaxShortString ? tryNewLongString(global, length) : nullptr;
  if (length > kMaxShortString && string == nullptr) return nullptr;
  fill(string != nullptr ? string->data() : bytes);
  return string != nullptr ? string : tryMakeString(global, bytes, length);
}

// Positions in a string count from 1, or back from -1. These give offsets: of the first byte, which may be past the
// end, and after the last.
inline size_t startOffset(int64_t position, size_t length) {
  if (position > 0) return position - 1;
  return position == 0 || position < -static_cast<int64_t>(length) ? 0 : length + position;
}
inline size_t endOffset(int64_t position, size_t length) {
  if (position >= 0) return static_cast<size_t>(position) < length ? position : length;
  return position < -static_cast<int64_t>(length) ? 0 : length + position + 1;
}

// The metatable may be null.
inline bool hasField(const Global* global, const Table* metatable, LibraryName name) {
  return metatable != nullptr && mayHaveMetamethod(metatable, kOtherMetafields) &&
         !findShortString(metatable, global->library.name(name))->isNil();
}

}  // namespace limb::vm
