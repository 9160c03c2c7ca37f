// Owns a state's C types, and finds the one object for each.
//
// A function that takes a state makes the type if it is new, and may raise an error. Given null for the state, as
// during a recording, it gives null for a type that is new. None runs a finalizer.
#pragma once

#include "vm/ffi/types/type.h"

namespace limb::vm::ffi {

class TypeTable {
 public:
  Type* operator[](uint32_t id) const { return pages_[id / kPageSize][id % kPageSize]; }

  Type* intern(lua_State* state, const Type& model);  // for any kind but a record or an enumeration
  Type* integer(lua_State* state, int bits, bool is_signed);
  Type* bitPreciseInteger(lua_State* state, int bits, bool is_signed);
  Type* floating(lua_State* state, int bits);
  Type* complexOf(lua_State* state, Type* element);
  Type* vectorOf(lua_State* state, Type* element, uint32_t size, bool reads_as_simd);
  Type* pointerTo(lua_State* state, Type* element, uint32_t size = sizeof(void*));
  Type* referenceTo(lua_State* state, Type* element);
  Type* arrayOf(lua_State* state, Type* element, Extent extent, uint32_t count);
  Type* qualified(lua_State* state, Type* type, uint8_t more_qualifiers);
  Type* aligned(lua_State* state, Type* type, uint32_t alignment);

  // A record or an enumeration is made with only its tag. `define` then gives it the layout and members of `model`.
  Type* declare(lua_State* state, Kind kind, bool is_union, String* tag);
  static void define(Type* type, const Type& model);

  // Memory that lasts as long as the types do.
  void* allocate(lua_State* state, size_t size);
  void release(Global* global);

 private:
  static constexpr uint32_t kPageSize = 256;
  static constexpr size_t kBucketCount = 512;

  struct Chunk {
    Chunk* previous;
    size_t size;
  };

  Type* add(lua_State* state, const Type& model);
  Type* variant(lua_State* state, Type* bare, uint8_t qualifiers, uint32_t alignment);

  Type** pages_[kMaxTypes / kPageSize] = {};
  uint32_t count_ = 0;
  Type* buckets_[kBucketCount] = {};
  Chunk* chunk_ = nullptr;
  size_t used_ = 0;
};

}  // namespace limb::vm::ffi
