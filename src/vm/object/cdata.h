// The values of the FFI, as the rest of the VM sees them. vm/ffi has their types and their meanings.
#pragma once

#include "vm/object/value.h"

namespace limb::vm {

struct Global;

namespace ffi {
struct Registry;
}

// C data. It refers to no other object, so the collector never looks inside.
struct Cdata : Object {
  uint16_t offset;  // of the data
  uint32_t type_id;

  char* data() const { return const_cast<char*>(reinterpret_cast<const char*>(this)) + offset; }
};
static_assert(sizeof(Cdata) == 8);

// What a state has once the FFI is open. Opening it drops all compiled code, which until then does not look for cdata.
struct Foreign {
  ffi::Registry* registry;
  Table* roots;         // keeps alive whatever the registry points to
  Table* metatable;     // of all cdata. It has their predefined operations
  bool is_like_luajit;  // under --compat=luajit, where 64-bit integers are cdata and have literals
};

// These are defined in vm/ffi.

// `object[key]` and `object[key] = value` in their commonest cases. They give nil and false for any other.
Value tryReadCdata(Global* global, const Cdata* object, const Value& key);
bool tryWriteCdata(const Global* global, const Cdata* object, const Value& key, const Value& value);
// The same for a function or a constant of a C library, given the __index that would be called.
Value tryReadSymbol(const Global* global, const Value& handler, Userdata* library, const Value& key);

// Pushes what tonumber gives for the cdata at an index, and gives 1.
int pushNumberOfCdata(lua_State* state, int index);
int pushBitsOfCdata(lua_State* state, int index);  // the same, but any integer gives its low 64 bits
// For a numeral that ends in LL, ULL or i. Null for any other text.
Cdata* newCdataLiteral(lua_State* state, const char* numeral);
// Negates a literal that ends in i. False for any other.
bool negateImaginary(const Global* global, Cdata* literal);
// Unloads libraries and frees callbacks, once no finalizer can need them.
void closeForeign(Global* global);

}  // namespace limb::vm
