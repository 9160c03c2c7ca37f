// Strings. Short ones are interned, so they are equal exactly when their addresses are.
#pragma once

#include <string_view>

#include "vm/object/heap.h"

namespace limb::vm {

struct Global;

constexpr size_t kMaxShortString = 40;

// The bytes follow the struct and end in a zero.
struct String : Object {
  bool is_hashed;  // a long string is hashed on first use as a key
  uint32_t hash;
  size_t length;

  char* data() { return reinterpret_cast<char*>(this + 1); }
  const char* data() const { return reinterpret_cast<const char*>(this + 1); }
  std::string_view view() const { return {data(), length}; }
};
static_assert(sizeof(String) == 16);

// Strings of one byte are pinned, and kept in Global::character_strings.
String* tryNewString(Global* global, const char* bytes, size_t length);
String* newString(lua_State* state, std::string_view text);

// A string longer than kMaxShortString whose bytes the caller fills in.
String* tryNewLongString(Global* global, size_t length);
String* newLongString(lua_State* state, size_t length);

// Keeps a string for as long as the state lives.
inline String* pinString(String* string) {
  string->mark |= kMarkColours;
  return string;
}

bool equalStrings(const String* left, const String* right);
uint64_t hashBytes(const void* bytes, size_t length, uint64_t seed);

}  // namespace limb::vm
