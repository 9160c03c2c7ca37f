// All that the FFI keeps for one state. It is made when the FFI is first opened, and lasts until the state closes.
#pragma once

#include "vm/ffi/declarations/stacks.h"
#include "vm/ffi/types/type_table.h"
#include "vm/object/state.h"

namespace limb::vm::ffi {

struct Callback;
struct Libffi;

// What a declared name stands for, tags aside.
struct Symbol {
  enum class Role : uint8_t { TypeName, Constant, External };

  Role role;
  Type* type;
  int64_t value = 0;
  String* link_name = nullptr;  // from `asm("…")`
};

struct Registry {
  TypeTable types;
  Type* type_of_types;
  Type* void_type;
  Type* int_type;
  Type* int64_type;
  Type* uint64_type;
  Type* double_type;
  Type* complex_type;
  Type* void_pointer;
  Type* const_void_pointer;
  Type* byte_pointer;

  // These are all in Foreign::roots. A light userdata in one points into `types`.
  Table* symbols;
  Table* tags;
  Table* spellings;  // the type that a string was parsed to
  Table* anchors;    // its keys are the objects that types and symbols point to
  Table* finalizers;
  Table* callbacks;           // by their C addresses
  Table* callback_functions;  // the Lua function of each that is not freed
  Table* implicit_callbacks;  // the last one that each Lua function was converted to
  uint32_t spelling_count;
  String* new_name;  // "__new"
  String* gc_name;
  String* file_name;  // the registry's key for the metatable of files

  bool aligns_to_16;   // the state's allocator is known to
  bool has_callbacks;  // so any C function may run Lua

  ParserStacks stacks;
  Libffi* libffi;  // null until it is needed
  Callback* newest_callback;
  Callback* spare_callbacks;
  List<void*> libraries;

  // Neither of these runs a finalizer.
  void anchor(lua_State* state, const Object* object) const;
  static void put(lua_State* state, Table* table, const Value& key, const Value& value);

  const Symbol* findSymbol(const String* name) const;
};

inline Registry& registryOf(const Global* global) { return *global->foreign.registry; }
inline Type* typeOf(const Global* global, const Cdata* cdata) { return registryOf(global).types[cdata->type_id]; }
inline Value pointerValue(const void* pointer) { return {Tag::LightUserdata, pointer}; }

// Makes the registry and the metatable of cdata, unless they exist.
Registry& openRegistry(lua_State* state);
// For a change to a type that compiled code may have relied on.
void revise(const Global* global, Type* type);

}  // namespace limb::vm::ffi
