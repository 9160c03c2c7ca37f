// Full userdata, and the boxes that hold wide integers and vectors.
#pragma once

#include "vm/object/value.h"

namespace limb::vm {

struct Global;
struct Storage;

// The user values follow the struct, then the memory, aligned as malloc aligns it.
struct Userdata : Object {
  uint16_t user_value_count;
  uint32_t library_kind;  // nonzero when the memory is one of Limb's own structures, which no script can forge
  Table* metatable;
  size_t size;
  Storage* storage;  // the bytes of a luaL_Buffer, or null

  Value* userValues() { return reinterpret_cast<Value*>(this + 1); }
  void* memory() { return userValues() + user_value_count; }
};

// A value with no identity, which is immutable unless it is exclusive (see value.h). Its 64-bit words follow the
// struct, with every unused bit zero, so two boxes are the same value exactly when their first eight bytes (the mark
// aside) and their words are equal.
struct Box : Object {
  uint16_t word_count;
  uint32_t type_code;

  uint64_t* words() { return reinterpret_cast<uint64_t*>(this + 1); }
  const uint64_t* words() const { return reinterpret_cast<const uint64_t*>(this + 1); }
};
static_assert(sizeof(Box) == 8);

Userdata* newUserdata(lua_State* state, size_t size, int user_value_count);
Box* tryNewBox(Global* global, Tag tag, uint32_t type_code, int word_count);  // the caller fills in the words
Box* newBox(lua_State* state, Tag tag, uint32_t type_code, int word_count);
bool equalBoxes(const Box* left, const Box* right);

}  // namespace limb::vm
