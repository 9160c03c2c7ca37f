// The state's cache of what a field name gives on a shape: a slot, an inherited value, or nothing.
//
// It is behind the interpreter's inline caches, which know one shape and only its own slots. An entry holds while
// Heap::lookup_epoch does, since every table on the way to an inherited value is observed. It keeps nothing alive.
#pragma once

#include "vm/object/state.h"
#include "vm/table/shape.h"

namespace limb::vm {

struct FieldCacheEntry {
  // In place of a value, in an entry for a metatable: the lookup cannot be cached.
  static constexpr Tag kUncached = Tag::Prototype;

  uint32_t shape_id;
  uint32_t epoch;
  uintptr_t key;
  Value value;
};

// For a table, a probe has its shape id and the key's address. For any other value, it has the shape id of the
// metatable and the address plus this.
constexpr uintptr_t kThroughMetatable = 1;
// An entry has the address plus this when the shape has the key. Its payload is then the slot's byte offset.
constexpr uintptr_t kOwnSlot = 2;

inline FieldCacheEntry* placeInFieldCache(const Global* global, uint32_t shape_id, const String* key) {
  return global->field_cache + ((key->hash + shape_id) & global->field_cache_mask);
}

// Null on a miss.
inline const Value* probeFieldCache(const Global* global, uint32_t shape_id, const String* key, uintptr_t mark = 0) {
  const FieldCacheEntry* entry = placeInFieldCache(global, shape_id, key);
  const bool hits = entry->shape_id == shape_id && entry->key == reinterpret_cast<uintptr_t>(key) + mark &&
                    entry->epoch == global->heap.lookup_epoch;
  return hits ? &entry->value : nullptr;
}

void rememberSlot(Global* global, uint32_t shape_id, const String* key, size_t offset);

// What indexing `object` with a short string gives, through the cache. Null when that takes a call or is an error.
const Value* lookUpField(Global* global, const Value& object, String* key);

bool tryOpenFieldCache(Global* global);
void closeFieldCache(Global* global);
void clearFieldCache(Global* global);

}  // namespace limb::vm
