// Making tables, raw reads and writes by any key, metatables and traversal.
#include "vm/table/table.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "vm/exec/error.h"
#include "vm/gc/collector.h"
#include "vm/object/allocation.h"
#include "vm/object/number.h"
#include "vm/table/construction.h"
#include "vm/table/table_parts.h"

namespace limb::vm {

const Value kAbsent = Value::nil();

namespace {

constexpr uint32_t kFirstOuterSlots = 4;
constexpr uint32_t kMaxComputedOwnedKeys = 1024;

// The form that a dictionary keeps a key in.
[[gnu::always_inline]] inline Value normalized(const Value& key) {
  if (int64_t integer = 0; key.isFloat() && floatToInteger(key.number, &integer)) return Value::ofInteger(integer);
  return {key.tag, key.tag <= Tag::True ? 0 : key.bits};
}

bool isValidKey(const Value& key) { return !key.isNil() && !(key.isFloat() && std::isnan(key.number)); }

// A shape never forgets a key, so a table whose keys come and go has to become a dictionary.
bool mustDropClearedSlots(const Table* table) {
  const uint32_t count = table->shape->key_count;
  const auto is_present = [](const Value& value) { return !value.isNil(); };
  return mayCompactAt(count) &&
         isDueForCompaction(count, std::count_if(table->slots, table->slots + count, is_present));
}

bool mayGainOwnedKey(const Table* table, bool is_named) {
  return table->shape->key_count < (is_named ? kMaxOwnedKeys : kMaxComputedOwnedKeys);
}

[[gnu::noinline]] bool addField(Write write, Table* table, String* key, const Value& value) {
  Global* global = write.global;
  if (mustDropClearedSlots(table)) return addEntry(write, table, Value(Tag::ShortString, key), value);
  if (table->shape->shape_kind == ShapeKind::Shared) {
    const uint32_t slot = table->shape->key_count;
    if (Shape* next = tryFollowKey(global, table->shape, key, write.is_named)) {
      if (!tryReserveSlots(global, table, slot + 1)) return false;
      table->slots[slot] = value;
      changeShape(global, table, next);
      return true;
    }
    if (write.is_named && slot == kMaxSharedKeys) tryOwnShape(global, table);
  }
  if (table->shape->shape_kind == ShapeKind::Owned && mayGainOwnedKey(table, write.is_named)) {
    return addOwnedField(write, table, key, value);
  }
  return addEntry(write, table, Value(Tag::ShortString, key), value);
}

inline bool storeInEntry(Write write, Table* table, Entry* entry, const Value& key, const Value& value) {
  if (entry == nullptr) return value.isNil() || addEntry(write, table, key, value);
  setEntryValue(write.global, table, entry->value(), value);
  return true;
}

inline bool storeField(Write write, Table* table, String* key, const Value& value) {
  const Shape* shape = table->shape;
  if (shape->shape_kind == ShapeKind::Dictionary) {
    const Value boxed(Tag::ShortString, key);
    return storeInEntry(write, table, table->dictionary->find(Tag::ShortString, boxed.bits), boxed, value);
  }
  const int slot = shape->find(key);
  if (slot < 0) return value.isNil() || addField(write, table, key, copyOf(value));
  if (shape->shape_kind == ShapeKind::Owned) return storeOwnedSlot(write, table, slot, value);
  table->slots[slot] = value;
  writeBarrier(write.global, table, table->slots + slot);
  return true;
}

inline bool store(Write write, Table* table, const Value& key, const Value& value) {
  if (key.tag == Tag::ShortString) return storeField(write, table, key.string, value);
  const Value kept = normalized(key);
  if (kept.isInteger()) return storeInteger(write, table, kept.integer, value);
  if (!isValidKey(kept)) return false;
  return storeInEntry(write, table, isDictionary(table) ? findEntry(table->dictionary, kept) : nullptr, kept, value);
}

bool tryReserveFields(Global* global, Table* table, uint32_t count) {
  return count <= kMaxSharedKeys ? tryReserveSlots(global, table, count)
                                 : tryReserveEntries({global, false}, table, count);
}

Table* tryNewTable(Global* global, uint32_t array_size, uint32_t field_count) {
  TableSite room = makeTableSite(array_size, field_count);
  if (array_size != 0 && array_size <= kMaxInlineElements) room.array_kind = ArrayKind::Any;
  void* cell = tryAllocate(global, room.cellSize());
  if (cell == nullptr) return nullptr;
  Table* table = initializeTable(global->heap, cell, room);
  if (array_size > room.element_count && !tryReserveElements(global, table, room.array_kind, array_size))
    return nullptr;
  return field_count <= room.slot_count || tryReserveFields(global, table, field_count) ? table : nullptr;
}

// The index of a key's slot or entry, or -1.
int64_t fieldIndex(const Table* table, const Value& key) {
  if (!isDictionary(table)) return key.tag == Tag::ShortString ? table->shape->find(key.string) : -1;
  const Entry* entry = findVisitedEntry(table->dictionary, key);
  return entry == nullptr ? -1 : entry - table->dictionary->entries();
}

}  // namespace

bool tryReserveSlots(Global* global, Table* table, uint32_t count) {
  const bool is_outer = (table->mark & kMarkOuterSlots) != 0;
  const uint32_t room = is_outer ? fieldStorage(table)->unit_count : table->slot_capacity;
  Table* held = holdsMetatable(table) ? metatableOf(table) : nullptr;
  count += held != nullptr ? 1 : 0;
  if (count <= (held != nullptr ? table->slot_capacity + 1 : room)) return true;
  const uint32_t capacity = std::max({count, 2 * room, kFirstOuterSlots});
  Storage* storage = tryNewStorage(global, table, sizeof(Storage) + capacity * sizeof(Value));
  if (storage == nullptr) return false;
  storage->unit_count = capacity;
  auto* slots = reinterpret_cast<Value*>(storage + 1);
  for (uint32_t slot = 0; slot < table->shape->key_count; slot++) slots[slot] = table->slots[slot];
  if (is_outer) dropStorage(global, fieldStorage(table));
  table->slots = slots;
  table->slot_capacity = static_cast<uint8_t>(std::min<uint32_t>(capacity, UINT8_MAX));
  if (held != nullptr) slots[--table->slot_capacity].table = held;
  table->mark |= kMarkOuterSlots;
  return true;
}

Table* newTable(lua_State* state, uint32_t array_size, uint32_t field_count) {
  return allocateOrRaise(state, [=] { return tryNewTable(state->global, array_size, field_count); });
}

Value getInteger(const Table* table, int64_t key) {
  if (static_cast<uint64_t>(key) - 1 < table->length) return elementAt(table, key - 1);
  Entry* entry = isDictionary(table) ? table->dictionary->find(Tag::Integer, key) : nullptr;
  return copyOf(entry != nullptr ? *share(entry->value()) : kAbsent);
}

const Value* findShortString(const Table* table, const String* key) {
  const Value* place = placeOf(table, key);
  return place != nullptr ? place : &kAbsent;
}

[[gnu::flatten]] Value rawGet(const Table* table, const Value& key) {
  if (key.tag == Tag::ShortString) return copyOf(*findShortString(table, key.string));
  const Value kept = normalized(key);
  if (kept.isInteger()) return getInteger(table, kept.integer);
  Entry* entry = isDictionary(table) && !kept.isNil() ? findEntry(table->dictionary, kept) : nullptr;
  return copyOf(entry != nullptr ? *share(entry->value()) : kAbsent);
}

bool trySet(Global* global, Table* table, const Value& key, const Value& value) {
  return store({global, false}, table, key, value);
}

bool trySetInteger(Global* global, Table* table, int64_t key, const Value& value) {
  return storeInteger({global, false}, table, key, value);
}

bool trySetField(Global* global, Table* table, String* key, const Value& value) {
  return storeField({global, false, true}, table, key, value);
}

void rawSet(lua_State* state, Table* table, const Value& key, const Value& value) {
  if (!isValidKey(key)) raiseError(state, key.isNil() ? "table index is nil" : "table index is NaN");
  allocateOrRaise(state, [&] { return store({state->global, true}, table, key, value); });
}

void setInteger(lua_State* state, Table* table, int64_t key, const Value& value) {
  allocateOrRaise(state, [&] { return storeInteger({state->global, true}, table, key, value); });
}

void setField(lua_State* state, Table* table, String* key, const Value& value) {
  if (key->kind != Tag::ShortString) return rawSet(state, table, Value::ofObject(key), value);
  allocateOrRaise(state, [&] { return storeField({state->global, true, true}, table, key, value); });
}

uint64_t nextEntry(const Table* table, uint64_t position, Value* pair) {
  if (position >= kFieldPositions) return nextField(table, position - kFieldPositions, pair);
  if (position >= table->length) return nextField(table, 0, pair);
  if (elementAt(table, position).isNil()) position = skipHoles(table, position);
  pair[0] = Value::ofInteger(static_cast<int64_t>(position) + 1);
  pair[1] = elementAt(table, position);
  return position + 1;
}

// Clearing the last elements shortens the array part, but leaves its capacity.
int64_t positionAfter(const Table* table, const Value& key) {
  if (key.isNil()) return 0;
  const Value kept = normalized(key);
  if (kept.isInteger() && kept.bits - 1 < table->capacity) return kept.integer;
  const int64_t index = fieldIndex(table, kept);
  return index < 0 ? -1 : static_cast<int64_t>(kFieldPositions) + index + 1;
}

}  // namespace limb::vm
