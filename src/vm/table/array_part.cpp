// The array part: its kind, its growth, and which integer keys it takes.
//
// Unless a table is sized (see table.h), `#` is the array part's length, so where keys go decides which border a table
// with holes reports. The rules follow what programs see in Lua 5.4, and depend on keys alone, never on capacity:
// - Key length + 1 is appended, and brings along the keys that follow it in the dictionary.
// - A key just past the end of a longer array is taken too, leaving a hole.
// - Other keys wait in the dictionary until more than half of the keys up to some power of two are present.
// - An array that has to grow goes to the dictionary if its first half is holes, as a queue's is, or nearly all of it.
#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "vm/gc/collector.h"
#include "vm/object/allocation.h"
#include "vm/table/table_parts.h"

namespace limb::vm {
namespace {

constexpr uint32_t kFirstCapacity = 4;
constexpr uint32_t kShortArray = 16;  // up to here, a table with holes has the border that Lua 5.4 gives it
constexpr uint32_t kMaxGap = 3;
constexpr uint32_t kEvictionLength = 1024;
constexpr uint32_t kEvictionSparseness = 8;
constexpr uint32_t kQueueGrowthDivisor = 4;
constexpr uint32_t kLongTrim = 32;
constexpr uint8_t kMostLongTrims = 64;
static_assert(kLongTrim >= kMaxInlineElements);

ArrayKind kindOf(const Value& value) {
  if (value.isInteger()) return ArrayKind::Integer;
  if (value.isFloat()) return ArrayKind::Float;
  return value.tag == Tag::False || value.tag == Tag::True ? ArrayKind::Boolean : ArrayKind::Any;
}

ArrayKind join(ArrayKind kind, const Value& value) { return kind == kindOf(value) ? kind : ArrayKind::Any; }

ArrayKind commonKind(const Value* values, uint32_t count) {
  ArrayKind kind = kindOf(values[0]);
  for (uint32_t index = 1; index < count && kind != ArrayKind::Any; index++) kind = join(kind, values[index]);
  return kind;
}

Value* valuesOf(const Table* table) { return static_cast<Value*>(table->array); }

bool hasOuterArray(const Table* table) { return (table->mark & kMarkOuterArray) != 0; }
uint32_t roomOf(const Table* table) { return hasOuterArray(table) ? arrayStorage(table)->unit_count : table->capacity; }

bool hasIndexKeys(const Table* table) { return isDictionary(table) && table->dictionary->index_count != 0; }

Entry* findIndexEntry(const Table* table, uint64_t key) {
  if (!hasIndexKeys(table) || key < table->dictionary->lowest_index || key > kMaxIndex) return nullptr;
  return table->dictionary->find(Tag::Integer, key);
}

bool hasPresentEntry(const Table* table, uint64_t key) {
  const Entry* entry = findIndexEntry(table, key);
  return entry != nullptr && entry->value_tag != Tag::Nil;
}

bool hasPresentEntryUpTo(const Table* table, uint32_t end) {
  const auto is_within = [end](const Entry& entry) {
    return hasIndexKey(&entry) && entry.key_bits <= end && entry.value_tag != Tag::Nil;
  };
  return hasIndexKeys(table) &&
         std::ranges::any_of(std::span(table->dictionary->entries(), table->dictionary->count), is_within);
}

void forgetSize(Table* table) {
  table->mark &= ~kMarkSized;
  updateCapacity(table);
}

// The value suits the kind. There is no barrier.
inline void putElement(void* array, ArrayKind kind, size_t index, const Value& value) {
  if (kind == ArrayKind::Any) {
    static_cast<Value*>(array)[index] = value;
  } else if (kind == ArrayKind::Boolean) {
    static_cast<Tag*>(array)[index] = value.tag;
  } else {
    static_cast<uint64_t*>(array)[index] = value.bits;
  }
}

// Gives the elements, which suit `kind`, storage of that kind for exactly `room` of them.
bool tryMoveElements(Global* global, Table* table, ArrayKind kind, uint32_t room) {
  const auto size_for = [kind](size_t count) { return sizeof(Storage) + count * elementSize(kind); };
  const size_t size = std::max(size_for(room), sizeof(RunLink));
  const uint8_t long_trims = hasOuterArray(table) ? arrayStorage(table)->long_trims : 0;
  Storage* storage = nullptr;
  if (hasOuterArray(table) && kind == table->array_kind) {
    storage = tryResizeStorage(global, table, arrayStorage(table), size_for(table->length), size);
    if (storage == nullptr) return false;
  } else {
    storage = tryNewStorage(global, table, size);
    if (storage == nullptr) return false;
    for (uint32_t index = 0; index < table->length; index++)
      putElement(storage + 1, kind, index, elementAt(table, index));
    if (hasOuterArray(table)) dropStorage(global, arrayStorage(table));
  }
  storage->unit_count = room;
  storage->long_trims = long_trims;
  table->array = storage + 1;
  table->array_kind = kind;
  table->mark |= kMarkOuterArray;
  return true;
}

using vm::areAllNil;  // NOLINT(misc-unused-using-decls): a template below calls both

bool areAllNil(const Tag* tags) {
  uint64_t word = 0;
  static_assert(sizeof(word) == kHolesAtOnce);
  std::memcpy(&word, tags, sizeof(word));
  return word == 0;
}

uint32_t clearedHeadOf(const Table* table) { return table->length < kShortArray ? 0 : skipHoles(table, 0); }

// A queue grows by less, so that it is soon looked at again.
uint32_t grownRoom(const Table* table, uint32_t count) {
  const bool is_queue = clearedHeadOf(table) >= kShortArray;
  return is_queue ? std::min(count + count / kQueueGrowthDivisor, kMaxIndex)
                  : std::bit_ceil(std::max(count, kFirstCapacity));
}

// Room for `count` elements of `kind`, growing geometrically. The caller updates `capacity`.
bool tryGrow(Global* global, Table* table, ArrayKind kind, uint32_t count) {
  const uint32_t room = roomOf(table);
  if (kind == table->array_kind && count <= room) return true;
  if (table->length == 0 && elementSize(kind) <= elementSize(table->array_kind) && count <= room) {
    table->array_kind = kind;
    return true;
  }
  return tryMoveElements(global, table, kind, count <= room ? room : grownRoom(table, count));
}

// An allocation site may have guessed Any. That is put right before the array gets long.
ArrayKind kindToGrowWith(const Table* table) {
  const bool is_guess =
      table->array_kind == ArrayKind::Any && !hasOuterArray(table) && table->length == table->capacity;
  return is_guess ? commonKind(valuesOf(table), table->length) : table->array_kind;
}

// The dictionary has no key up to `end` + 1. The further Dictionary::lowest_index is past that, the more appends need
// not look there, so it is searched for once in as many appends as the search takes steps.
void raiseLowestIndex(Dictionary* dictionary, uint32_t end) {
  if (dictionary->lowest_index >= end + 2) return;
  dictionary->lowest_index = end + 2;
  if (end % std::bit_ceil(dictionary->count) == 0) findLowestIndex(dictionary);
}

// Moves the dictionary's keys from length + 1 to `end` into the array part, with nil for those that it lacks.
void takeOverEntries(Global* global, Table* table, uint32_t end) {
  uint32_t removed_count = 0;
  for (uint64_t key = table->length + uint64_t{1}; key <= end + uint64_t{1}; key++) {
    Entry* entry = findIndexEntry(table, key);
    if (key <= end) putElement(table->array, table->array_kind, key - 1, entry != nullptr ? *entry->value() : kAbsent);
    if (entry == nullptr) continue;
    removeEntry(table->dictionary, entry);
    removed_count++;
  }
  table->length = end;
  if (isDictionary(table)) raiseLowestIndex(table->dictionary, end);
  if (removed_count != 0) tidyDictionary(global, table, removed_count);
}

// Whether the keys up to `end` are like those of a set or a sieve.
bool hasOnlyBooleans(const Table* table, uint32_t end) {
  if (table->length != 0 && table->array_kind != ArrayKind::Boolean) return false;
  for (uint64_t key = table->length + uint64_t{1}; key <= end; key++) {
    const Entry* entry = findIndexEntry(table, key);
    if (entry != nullptr && entry->value_tag > Tag::True) return false;
  }
  return true;
}

// Stores a value past the end and lengthens the array part to `end`, a key that is present or is `key`, or further.
bool tryExtend(Global* global, Table* table, uint32_t key, const Value& value, uint32_t end) {
  const uint32_t length = table->length;
  ArrayKind kind = ArrayKind::Any;
  if (end == length + 1) {
    kind = length == 0 ? kindOf(value) : join(kindToGrowWith(table), value);
  } else if (kindOf(value) == ArrayKind::Boolean && hasOnlyBooleans(table, end)) {
    kind = ArrayKind::Boolean;
  }
  for (; hasPresentEntry(table, end + uint64_t{1}); end++) kind = join(kind, *findIndexEntry(table, end + 1)->value());
  // Large storage never takes a narrower kind, since going back would replace all of it.
  if (length == 0 && roomOf(table) > kMaxInlineElements && elementSize(kind) < elementSize(table->array_kind))
    kind = ArrayKind::Any;
  if (!tryGrow(global, table, kind, end)) return false;
  if (!hasIndexKeys(table)) {
    for (uint32_t index = length; index + 1 < end; index++) putElement(table->array, kind, index, kAbsent);
    table->length = end;
  } else {
    takeOverEntries(global, table, end);
  }
  putElement(table->array, kind, key - 1, value);
  updateCapacity(table);
  if (kind == ArrayKind::Any) spanBarrier(global, table, true, length, end);
  return true;
}

uint32_t countElements(const Table* table, uint32_t enough) {
  if (!mayHaveHoles(table->array_kind)) return table->length;
  uint32_t count = 0;
  for (uint32_t index = table->length; index-- > 0 && count < enough;) count += elementAt(table, index).isNil() ? 0 : 1;
  return count;
}

bool isMostlyHoles(const Table* table) {
  if (clearedHeadOf(table) > table->length / 2) return true;
  const uint32_t enough = table->length / kEvictionSparseness;
  return table->length >= kEvictionLength && countElements(table, enough) < enough;
}

// Keeps the elements before the first hole, and leaves room for one more entry.
bool tryEvictElements(Write write, Table* table) {
  if (!tryReserveEntries(write, table, countElements(table, UINT32_MAX) + 1)) return false;
  const uint32_t length = table->length;
  for (table->length = 0; !elementAt(table, table->length).isNil();) table->length++;
  for (uint32_t index = table->length; index < length; index++) {
    const Value element = elementAt(table, index);
    if (!element.isNil()) addEntry(write, table, Value::ofInteger(index + 1), element);
  }
  tryMoveElements(write.global, table, table->array_kind, std::bit_ceil(table->length));
  updateCapacity(table);
  return true;
}

// The border that Lua 5.4 reports for an array of `size` elements: it looks at the last two, and then bisects.
template <typename IsPresent>
uint32_t searchBorder(uint32_t size, IsPresent is_present) {
  if (size == 0 || is_present(size)) return size;
  if (size > 1 && is_present(size - 1)) return size - 1;
  uint32_t present = 0;
  for (uint32_t absent = size; absent - present > 1;) {
    const uint32_t middle = present + (absent - present) / 2;
    (is_present(middle) ? present : absent) = middle;
  }
  return present;
}

// The largest power of two that `key` would fill more than half of, or 0.
uint32_t denseSizeWith(const Table* table, uint32_t key) {
  uint32_t counts[33] = {};  // of keys, by the power of two that first holds them
  counts[std::bit_width(key - 1)]++;
  for (uint32_t index = 0; hasIndexKeys(table) && index < table->dictionary->count; index++) {
    const Entry* entry = table->dictionary->entries() + index;
    if (hasIndexKey(entry) && entry->value_tag != Tag::Nil) counts[std::bit_width(entry->key_bits - 1)]++;
  }
  uint64_t total = countElements(table, UINT32_MAX);
  uint32_t dense_size = 0;
  for (int power = 0; power < 32; power++) {
    total += counts[power];
    const uint32_t size = uint32_t{1} << power;
    if (size >= key && total > size / 2) dense_size = size;
  }
  return dense_size;
}

// The length that the array part should have with `key`, which is past a hole; 0 when the key belongs in the
// dictionary.
uint32_t lengthWith(const Table* table, uint32_t key) {
  const uint32_t length = table->length;
  if (length >= kShortArray && key - length <= kMaxGap + 1) return key;
  const uint32_t entry_count = fieldCount(table);
  const uint32_t waiting = hasIndexKeys(table) ? table->dictionary->index_count : 0;
  // Counting takes time in proportion to the table, so it is done only as often as the dictionary grows.
  if ((entry_count & (entry_count - 1)) != 0 || key / 2 > length + waiting || waiting < length / 32) return 0;
  uint32_t end = denseSizeWith(table, key);
  const auto is_present = [&](uint32_t index) {
    return index <= length ? !elementAt(table, index - 1).isNil() : index == key || hasPresentEntry(table, index);
  };
  // A key that brought no other along could be set and cleared for ever, with a count each time.
  if (length >= 4 * kShortArray && !hasPresentEntryUpTo(table, end)) return 0;
  if (end <= 4 * kShortArray) end = searchBorder(end, is_present);
  while (end >= key && !is_present(end)) end--;
  return end >= key ? end : 0;
}

bool storeWithinArray(Global* global, Table* table, uint32_t index, const Value& value) {
  if (value.isNil() && index + 1 == table->length) {
    table->length--;
    trimArray(table);
    return true;
  }
  if (value.isNil() && table->array_kind == ArrayKind::Boolean) {
    putElement(table->array, ArrayKind::Boolean, index, value);
    return true;
  }
  if (table->array_kind != ArrayKind::Any && !tryMoveElements(global, table, ArrayKind::Any, roomOf(table)))
    return false;
  valuesOf(table)[index] = value;
  writeBarrier(global, table, valuesOf(table) + index);
  return true;
}

bool addIndex(Write write, Table* table, uint32_t key, const Value& value) {
  if (isSized(table) && key > table->capacity) forgetSize(table);
  // Room that was guessed for elements of another kind says nothing about how many of these will come.
  if (table->length == 0 && !hasOuterArray(table) && !isSized(table) &&
      elementSize(kindOf(value)) > elementSize(table->array_kind)) {
    table->capacity = 0;
  }
  const uint32_t end = key == table->length + 1 || isSized(table) ? key : lengthWith(table, key);
  if (end != 0) {
    if (end <= roomOf(table) || !isMostlyHoles(table)) return tryExtend(write.global, table, key, value, end);
    if (!tryEvictElements(write, table)) return false;
  }
  if (!addEntry(write, table, Value::ofInteger(key), value)) return false;
  updateCapacity(table);
  return true;
}

// The usual constructor: a young table whose site has the right kind and room.
inline bool tryFillInPlace(Table* table, const Value* values, uint32_t count) {
  const ArrayKind kind = table->array_kind;
  if (count > table->capacity || table->length != 0 || (table->mark & kMarkNeedsBarrier) != 0) return false;
  if (kind == ArrayKind::Any) {
    while (count != 0 && values[count - 1].isNil()) count--;
    for (uint32_t index = 0; index < count; index++) valuesOf(table)[index] = values[index];
  } else {
    if (kind == ArrayKind::Boolean) return false;
    const Tag tag = kind == ArrayKind::Integer ? Tag::Integer : Tag::Float;
    for (uint32_t index = 0; index < count; index++) {
      if (values[index].tag != tag) return false;
      static_cast<uint64_t*>(table->array)[index] = values[index].bits;
    }
  }
  table->length = count;
  return true;
}

// The list ends in a value, and no key is in its way.
bool tryAppendList(Global* global, Table* table, const Value* values, uint32_t count) {
  const uint32_t first = table->length;
  ArrayKind kind = commonKind(values, count);
  if (first != 0 && kind != table->array_kind) kind = ArrayKind::Any;
  const bool is_exact = first == 0 && count > roomOf(table);
  if (!(is_exact ? tryMoveElements(global, table, kind, count) : tryGrow(global, table, kind, first + count)))
    return false;
  for (uint32_t index = 0; index < count; index++) putElement(table->array, kind, first + index, values[index]);
  table->length = first + count;
  updateCapacity(table);
  if (kind == ArrayKind::Any) spanBarrier(global, table, true, first, first + count);
  return true;
}

[[gnu::noinline]] void setAnyList(lua_State* state, Table* table, uint32_t first, const Value* values, uint32_t count) {
  Global* global = state->global;
  if (isSized(table)) forgetSize(table);  // by an earlier part of a long list
  if (first == table->length && !values[count - 1].isNil() && !hasIndexKeys(table)) {
    allocateOrRaise(state, [=] { return tryAppendList(global, table, values, count); });
    return;
  }
  reserveElements(state, table, first + count);
  uint32_t present = count;
  while (present != 0 && values[present - 1].isNil()) present--;
  if (const uint32_t end = first + present; present != 0 && end > table->length) {
    allocateOrRaise(state, [=] { return tryExtend(global, table, end, values[present - 1], end); });
  }
  for (uint32_t index = 0; index < count; index++) setInteger(state, table, int64_t{first} + index + 1, values[index]);
}

}  // namespace

// The last element is never a hole.
uint32_t skipHoles(const Table* table, uint32_t index) {
  const auto skip = [&](const auto* elements) {
    while (index + kHolesAtOnce < table->length && areAllNil(elements + index)) index += kHolesAtOnce;
  };
  if (table->array_kind == ArrayKind::Any) skip(valuesOf(table));
  if (table->array_kind == ArrayKind::Boolean) skip(static_cast<const Tag*>(table->array));
  while (elementAt(table, index).isNil()) index++;
  return index;
}

// Setting and clearing the last key of a sized table that is nearly empty walks its whole size each time. A table that
// keeps doing so becomes an ordinary one, where such a key goes to the dictionary.
void trimArray(Table* table) {
  const uint32_t length = table->length;
  while (table->length != 0 && elementAt(table, table->length - 1).isNil()) table->length--;
  if (length - table->length > kLongTrim && isSized(table) && ++arrayStorage(table)->long_trims > kMostLongTrims)
    forgetSize(table);
}

uint32_t searchSizedBorder(const Table* table) {
  if (!mayHaveHoles(table->array_kind)) return table->length;
  return searchBorder(table->capacity,
                      [table](uint32_t key) { return key <= table->length && !elementAt(table, key - 1).isNil(); });
}

void updateCapacity(Table* table) {
  if (isSized(table)) return;
  table->capacity = roomOf(table);
  if (hasIndexKeys(table)) table->capacity = std::min(table->capacity, table->dictionary->lowest_index - 2);
}

bool tryReserveElements(Global* global, Table* table, ArrayKind kind, uint32_t count) {
  if (count <= roomOf(table)) return true;
  if (!tryMoveElements(global, table, kind, std::min(count, kMaxIndex))) return false;
  updateCapacity(table);
  return true;
}

void reserveElements(lua_State* state, Table* table, uint32_t count) {
  allocateOrRaise(state, [=] { return tryReserveElements(state->global, table, table->array_kind, count); });
}

bool storeInteger(Write write, Table* table, int64_t key, const Value& value) {
  const uint64_t index = static_cast<uint64_t>(key) - 1;
  if (tryStoreElement(write.global, table, index, value)) return true;
  if (index < table->length) return storeWithinArray(write.global, table, index, copyOf(value));
  if (Entry* entry = isDictionary(table) ? table->dictionary->find(Tag::Integer, key) : nullptr) {
    setEntryValue(write.global, table, entry->value(), value);
    return true;
  }
  if (value.isNil()) return true;
  return isIndex(key) ? addIndex(write, table, key, copyOf(value))
                      : addEntry(write, table, Value::ofInteger(key), value);
}

void setList(lua_State* state, Table* table, uint32_t first, const Value* values, uint32_t count) {
  if (count == 0) return;
  if (first != 0 || !tryFillInPlace(table, values, count)) setAnyList(state, table, first, values, count);
  giveSize(table, first + count);
}

}  // namespace limb::vm
