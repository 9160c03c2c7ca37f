// Tables: an array part with an element kind, and either shaped slots or an ordered dictionary for the other keys.
//
// Invariants that the interpreter and compiled code rely on:
// - Keys 1..length are in the array part, and `length` is a border. It is what `#` gives, unless the table is sized.
// - Only an Any or a Boolean array has holes, and its last element is not nil.
// - A shaped table has no keys outside its array part but the short strings of its shape.
// - While length < capacity, key length + 1 is appended by storing an element of the array's kind and counting it.
// - Storing nil in a slot leaves every key its position, and a shared shape as it is.
//
// A table with holes has several borders, and programs rely on the one that Lua 5.4 picks when the table was given its
// size: `{...}` with a nil in the middle still unpacks whole. Such a table is *sized*. Its `capacity` is that size, and
// all keys up to it go in the array part. A key past the size makes it an ordinary table.
#pragma once

#include "vm/object/heap.h"

namespace limb::vm {

struct Global;
struct Shape;
struct Dictionary;

// Elements are Values, int64_t, double, or one byte holding a tag up to Tag::True. With length 0 the kind is a guess.
enum class ArrayKind : uint8_t { Any, Integer, Float, Boolean };

constexpr bool mayHaveHoles(ArrayKind kind) { return kind == ArrayKind::Any || kind == ArrayKind::Boolean; }

// Slots and then elements may follow the struct in the same cell; `slots` and `array` point there until they outgrow
// it.
struct Table : Object {
  ArrayKind array_kind;
  uint8_t slot_capacity;  // a shaped table may use this many slots without growing, saturating
  uint32_t shape_id;      // shape->id, so that a cache is one comparison and keeps nothing alive
  Shape* shape;
  union {
    Value* slots;  // those past the shape's keys are uninitialized
    Dictionary* dictionary;
  };
  void* array;  // elements past `length` are uninitialized
  uint32_t length;
  uint32_t capacity;
};
static_assert(sizeof(Table) == 40);

Table* newTable(lua_State* state, uint32_t array_size = 0, uint32_t field_count = 0);

// Marks a table as sized, if it has the room and no key is in the way. Below two, there is only one border to pick.
constexpr uint32_t kSmallestGivenSize = 2;
inline void giveSize(Table* table, uint32_t size) {
  if (size < kSmallestGivenSize || size < table->length || size > table->capacity) return;
  table->capacity = size;
  table->mark |= kMarkSized;
}
inline bool isSized(const Table* table) { return (table->mark & kMarkSized) != 0; }

// What `#` gives. For a sized table, Lua 5.4 looks at the last two places, and searches for a border only if both are
// nil. In every other case its answer is `length`.
inline bool needsBorderSearch(const Table* table) { return isSized(table) && table->length + 1 < table->capacity; }
uint32_t searchSizedBorder(const Table* table);
inline uint32_t borderOf(const Table* table) {
  return __builtin_expect(needsBorderSearch(table), 0) ? searchSizedBorder(table) : table->length;
}

// An allocation site: one table constructor in the program. After `local p = {}; p.x = 1; p.y = 2` has run a few times,
// the site knows that its tables gain two fields, and allocates the next with room for them in the same cell. It learns
// by *sampling* its first tables, to see later what they have become. Only sizes and speed depend on it.
struct TableSite {
  uint8_t slot_count;
  uint8_t element_count;
  ArrayKind array_kind;
  uint8_t samples_left : 7;
  bool gives_size : 1;    // so its tables can use no more room than their items take
  uint8_t written_slots;  // these two are what the constructor itself needs
  uint8_t written_elements;
  bool was_corrected;

  size_t cellSize() const;
  bool hasGuessed() const { return slot_count != written_slots || element_count != written_elements; }
};
static_assert(sizeof(TableSite) <= 8);

constexpr uint32_t kMaxInlineSlots = 32;
constexpr uint32_t kMaxInlineElements = 16;

constexpr size_t elementSize(ArrayKind kind) {
  return kind == ArrayKind::Any ? sizeof(Value) : kind == ArrayKind::Boolean ? 1 : 8;
}
inline size_t TableSite::cellSize() const {
  return sizeof(Table) + slot_count * sizeof(Value) + element_count * elementSize(array_kind);
}

// The site of a constructor with these counts. It must stay where it is until its prototype is freed.
TableSite makeTableSite(uint32_t array_size, uint32_t field_count);
// A table that was made at a site with samples left is passed here.
void sampleTable(Global* global, TableSite* site, Table* table);
// For a site whose guess has wasted memory. It learns once more, and after that guesses no more. False if it has not
// guessed.
bool forgetGuess(TableSite* site);
// Brings every site up to date with its samples. Call it before compiling a site in.
void learnTableSites(Global* global);

// Raw reads. An absent key gives nil.
Value getInteger(const Table* table, int64_t key);
const Value* findShortString(const Table* table, const String* key);  // never null: a shared nil when absent
Value rawGet(const Table* table, const Value& key);

// The element at a zero-based index below `length`.
[[gnu::always_inline]] inline Value elementAt(const Table* table, size_t index) {
  const ArrayKind kind = table->array_kind;
  if (kind == ArrayKind::Any) {
    const Value& element = *share(static_cast<const Value*>(table->array) + index);
    return {element.tag, element.bits};
  }
  if (kind == ArrayKind::Boolean) return {static_cast<const Tag*>(table->array)[index], uint64_t{0}};
  return {kind == ArrayKind::Integer ? Tag::Integer : Tag::Float, static_cast<const uint64_t*>(table->array)[index]};
}

// Writes at an index below `capacity`, leaving `length` alone. False when the value is nil or does not suit the kind.
[[gnu::always_inline]] inline bool tryPutElement(Global* global, Table* table, size_t index, const Value& value) {
  const ArrayKind kind = table->array_kind;
  if (kind == ArrayKind::Any) {
    if (value.isNil()) return false;
    Value* slot = static_cast<Value*>(table->array) + index;
    *slot = value;
    writeBarrier(global, table, slot);
  } else if (kind == ArrayKind::Boolean) {
    if (value.tag != Tag::False && value.tag != Tag::True) return false;
    static_cast<Tag*>(table->array)[index] = value.tag;
  } else {
    if (value.tag != (kind == ArrayKind::Integer ? Tag::Integer : Tag::Float)) return false;
    static_cast<uint64_t*>(table->array)[index] = value.bits;
  }
  return true;
}

// The fast path of a raw write to key index + 1: replaces or appends an element. False when trySet is needed.
[[gnu::always_inline]] inline bool tryStoreElement(Global* global, Table* table, uint64_t index, const Value& value) {
  if (index < table->length) return tryPutElement(global, table, index, value);
  if (index != table->length || index >= table->capacity || !tryPutElement(global, table, index, value)) return false;
  table->length++;
  return true;
}

// Raw writes, with barriers and invalidation. trySet changes nothing and returns false when the key is nil or NaN, when
// memory is short, or when the write would invalidate compiled code.
bool trySet(Global* global, Table* table, const Value& key, const Value& value);
bool trySetInteger(Global* global, Table* table, int64_t key, const Value& value);
// For a short string that the program's text spells out. Such keys make records; computed ones soon make a dictionary.
bool trySetField(Global* global, Table* table, String* key, const Value& value);
// These raise "table index is nil" and "table index is NaN".
void setField(lua_State* state, Table* table, String* key, const Value& value);
void rawSet(lua_State* state, Table* table, const Value& key, const Value& value);
void setInteger(lua_State* state, Table* table, int64_t key, const Value& value);
// What SETLIST does: stores `count` values, nils too, at first + 1 and up. The table is then sized.
void setList(lua_State* state, Table* table, uint32_t first, const Value* values, uint32_t count);

// Makes room for elements up to key `count`, where that is possible.
void reserveElements(lua_State* state, Table* table, uint32_t count);

void setMetatable(lua_State* state, Table* table, Table* metatable);  // also registers a finalizer

// Traversal by position: the array part, then the other keys in insertion order. Position 0 is the start. nextEntry
// writes the key and the value to pair[0] and pair[1] and returns the position after them, or 0 at the end.
// Positions from kFieldPositions on count the keys outside the array part. A stale position is harmless.
constexpr uint64_t kFieldPositions = uint64_t{1} << 32;
uint64_t nextEntry(const Table* table, uint64_t position, Value* pair);
// The position after `key`, or -1 when the key is not in the table.
int64_t positionAfter(const Table* table, const Value& key);

}  // namespace limb::vm
