// The inside of tables, shared by the files that implement them and by the collector.
//
// An append such as t[#t + 1] = v should not have to ask whether the dictionary already has that key. So there is one
// invariant beyond those of table.h: an integer key of a dictionary, cleared or not, is above `capacity` + 1 or
// below 1. When such a key comes close, `capacity` is lowered to stay clear of it, and Storage::unit_count keeps the
// real room.
#pragma once

#include "vm/table/index_chain.h"

namespace limb::vm {

constexpr uint32_t kMaxIndex = uint32_t{1} << 31;  // the longest array part
constexpr uint32_t kMaxSharedKeys = 96;
constexpr uint32_t kMaxOwnedKeys = 4096;

// How a write may go about its work. A function that takes one gives false, with the table's contents unchanged, when
// memory is short or when it would have to invalidate compiled code and may not.
struct Write {
  Global* global;
  bool may_invalidate;
  bool is_named = false;  // the key is spelled out in the program
};

// For a table whose other keys are all short strings, and that is about to gain one.
inline bool isDueForCompaction(uint32_t count, uint32_t present) { return mayCompactAt(count) && present <= count / 2; }

// The copy constructor loads all sixteen bytes, which stalls when the value was just stored in two parts.
inline Value copyOf(const Value& value) { return {value.tag, value.bits}; }

inline uint32_t fieldCount(const Table* table) {
  return isDictionary(table) ? table->dictionary->count : table->shape->key_count;
}
inline uint32_t referenceElementCount(const Table* table) {
  return table->array_kind == ArrayKind::Any ? table->length : 0;
}

// Only where the table's mark says that there is one. Storage::unit_count is the capacity in slots or elements.
inline Storage* arrayStorage(const Table* table) { return static_cast<Storage*>(table->array) - 1; }
inline Storage* fieldStorage(const Table* table) {
  return isDictionary(table) ? table->dictionary : reinterpret_cast<Storage*>(table->slots) - 1;
}

// Null when the metatable is, or when the field is nil.
inline const Value* metafield(const Global* global, const Table* metatable, Metamethod event) {
  if (metatable == nullptr || !mayHaveMetamethod(metatable, event)) return nullptr;
  const Value* field = findShortString(metatable, global->metamethod_names[static_cast<int>(event)]);
  return field->isNil() ? nullptr : field;
}

// A table with no more elements and fields than this is remembered whole, and a larger one by the places written.
constexpr uint32_t kSmallTable = 32;

// The barrier for elements, or for slots or entries, from `begin` to `end`.
void rememberSpan(Global* global, Table* table, bool in_array, uint32_t begin, uint32_t end);
inline void spanBarrier(Global* global, Table* table, bool in_array, uint32_t begin, uint32_t end) {
  if ((table->mark & kMarkNeedsBarrier) != 0) rememberSpan(global, table, in_array, begin, end);
}

// ---- array_part.cpp

inline bool isIndex(int64_t key) { return static_cast<uint64_t>(key) - 1 < kMaxIndex; }
// The index of the first element that is no hole, from one that is below `length`.
uint32_t skipHoles(const Table* table, uint32_t index);
// Drops the nils at the end of the array part.
void trimArray(Table* table);
bool tryReserveElements(Global* global, Table* table, ArrayKind kind, uint32_t count);
bool storeInteger(Write write, Table* table, int64_t key, const Value& value);
// Sets `capacity` to all that the storage and the dictionary's keys allow, unless the table is sized.
void updateCapacity(Table* table);

// ---- dictionary.cpp

inline bool hasObjectKey(const Entry* entry) { return isCollectable(entry->key_tag) && entry->key_tag != kDeadKey; }
inline bool hasIndexKey(const Entry* entry) {
  return entry->key_tag == Tag::Integer && isIndex(static_cast<int64_t>(entry->key_bits));
}
// Whether the key of an entry that was set to nil is kept alive. A script can make an equal string or box at any time.
// If the old one had been freed, the key would get a new place, and the order of `pairs` would depend on the collector.
inline bool keepsClearedKey(const Entry* entry) { return entry->key().isBox() || entry->key_tag == Tag::ShortString; }
// Empties an entry whose key is about to be freed.
void forgetKey(const Dictionary* dictionary, Entry* entry);

inline bool isHashedByContents(const Value& key) { return key.tag == Tag::LongString || key.isBox(); }

// The key is normalized. findVisitedEntry also finds a long string that the collector has freed.
Entry* findByContents(Dictionary* dictionary, Value key);
inline Entry* findEntry(Dictionary* dictionary, const Value& key) {
  return isHashedByContents(key) ? findByContents(dictionary, key) : dictionary->find(key.tag, key.bits);
}
Entry* findVisitedEntry(Dictionary* dictionary, const Value& key);
// Whether a shape could take the dictionary's place, and its keys would keep the order that they would have had.
bool isLikeShape(Dictionary* dictionary);
// Makes the table a dictionary with room for `count` more entries. Entries move only if there was none.
bool tryReserveEntries(Write write, Table* table, uint32_t count);
// Adds a key that is absent and does not belong in the array part.
bool addEntry(Write write, Table* table, const Value& key, const Value& value);
// For an integer key that the array part takes over.
void removeEntry(Dictionary* dictionary, Entry* entry);
// Makes Dictionary::lowest_index exact.
void findLowestIndex(Dictionary* dictionary);
// After removals: gives back what the dictionary no longer needs.
void tidyDictionary(Global* global, Table* table, uint32_t removed_count);
void dropFieldStorage(Global* global, Table* table);

// ---- shape.cpp

bool tryMakeRootShapes(Global* global);
Shape* tryDictionaryShape(Global* global, Table* metatable);
// As their namesakes in shape.h. The first adds a transition only within the budget of shapes, and for a computed key
// within tight caps. The second takes any metatable, and the shape of a dictionary too.
Shape* tryFollowKey(Global* global, Shape* shape, String* key, bool is_named);
Shape* tryFollowMetatable(Global* global, Shape* shape, Table* metatable);
// With no keys yet.
Shape* tryNewOwnedShape(Global* global, Table* metatable, uint32_t key_capacity);
bool tryAddOwnedKey(Global* global, Shape* shape, String* key);
uint32_t newShapeId(Global* global);

// ---- watch.cpp

struct AbsentWatch {
  String* key;
  uint8_t watch;
};

// The watches on keys that an owned shape lacks, in the order of their addresses.
struct AbsentWatches : Storage {
  uint64_t count;

  AbsentWatch* begin() { return reinterpret_cast<AbsentWatch*>(this + 1); }
  AbsentWatch* end() { return begin() + count; }
};

bool tryOwnShape(Global* global, Table* table);
// These are for a table with an owned shape, before it changes.
bool storeOwnedSlot(Write write, Table* table, int slot, const Value& value);
bool addOwnedField(Write write, Table* table, String* key, const Value& value);
bool endAllWatches(Write write, Table* table);
void changeOwnedMetatable(Global* global, Table* table, Table* metatable);

// ---- table.cpp

bool tryReserveSlots(Global* global, Table* table, uint32_t count);

}  // namespace limb::vm
