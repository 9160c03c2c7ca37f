// The state's cache of what a field name gives on a shape: a slot, an inherited value, or nothing.
//
// An instruction's inline cache knows one shape, and only the fields that the table has itself. That is no help for
// `object:method()`, where the method is found through __index, or at a site that sees several shapes. Those come here.
//
// An inherited value is right only while no table on the way to it changes. So each of those fields is observed (see
// observeField), a change of any advances Heap::lookup_epoch, and an entry from an earlier epoch is a miss. The cache
// keeps nothing alive.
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

// An entry's `key` is the address of the name, whose low bits are free to tell three kinds of entry apart. With neither
// of these added, `value` is what a table of that shape inherits.
//
// For a value that is no table, as in ("x"):rep(2). The shape id is then that of its metatable.
constexpr uintptr_t kThroughMetatable = 1;
// The shape has the key itself. The payload of `value` is then the slot's byte offset.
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
