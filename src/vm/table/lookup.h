// Raw lookups in line, for the few places where a call would cost as much as the search.
#pragma once

#include "vm/table/gaps.h"
#include "vm/table/shape.h"

namespace limb::vm {

inline bool isDictionary(const Table* table) { return table->shape->shape_kind == ShapeKind::Dictionary; }

// These give null when the table has no place for the key. A place may hold nil, but no exclusive box.

// For a key that is hashed by its payload, and is neither a short string nor in the array part.
inline Value* placeInDictionary(const Table* table, Tag tag, uint64_t bits) {
  Entry* entry = isDictionary(table) ? table->dictionary->find(tag, bits) : nullptr;
  return entry != nullptr ? share(entry->value()) : nullptr;
}

inline Value* placeOf(const Table* table, const String* key) {
  if (isDictionary(table)) return placeInDictionary(table, Tag::ShortString, reinterpret_cast<uint64_t>(key));
  const int slot = table->shape->find(key);
  return slot >= 0 ? share(table->slots + slot) : nullptr;
}

// As placeOf. A metatable's first key is often the one wanted, and then a walk along a chain need not wait for a
// search.
inline const Value* placeInMetatable(const Table* metatable, const String* name) {
  const Shape* shape = metatable->shape;
  return shape->key_count != 0 && shape->keyAt(0) == name ? share(metatable->slots) : placeOf(metatable, name);
}

// Every store into an entry that may be cleared goes through here.
inline void setEntryValue(Global* global, Table* table, Value* place, const Value& value) {
  if (!table->dictionary->is_unmapped && place->isNil()) [[unlikely]]
    noteRefill(table->dictionary, place);
  *place = value;
  writeBarrier(global, table, place);
}

constexpr uint32_t kHolesAtOnce = 8;

inline bool areAllNil(const Value* values) {
  uint8_t tags = 0;
#pragma GCC unroll 8
  for (uint32_t index = 0; index < kHolesAtOnce; index++) tags |= static_cast<uint8_t>(values[index].tag);
  return tags == 0;
}

// As nextEntry, from the slot or entry at `index`.
inline uint64_t nextField(const Table* table, uint64_t index, Value* pair) {
  if (isDictionary(table)) {
    Dictionary* dictionary = table->dictionary;
    if (index < dictionary->count && dictionary->entries()[index].value_tag == Tag::Nil)
      index = skipGap(dictionary, index);
    if (index >= dictionary->count) return 0;
    Entry* entry = dictionary->entries() + index;
    pair[0] = entry->key();
    pair[1] = *share(entry->value());
    return kFieldPositions + index + 1;
  }
  for (const Shape* shape = table->shape; index < shape->key_count; index++) {
    if (table->slots[index].isNil()) {
      while (index + kHolesAtOnce < shape->key_count && areAllNil(table->slots + index + 1)) index += kHolesAtOnce;
      continue;
    }
    pair[0] = Value(Tag::ShortString, shape->keyAt(index));
    pair[1] = *share(table->slots + index);
    return kFieldPositions + index + 1;
  }
  return 0;
}

}  // namespace limb::vm
