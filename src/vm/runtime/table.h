// Tables: an array part with an element kind, and either shaped slots or an ordered dictionary for the other keys.
//
// Invariants that the interpreter and compiled code rely on:
// - Keys 1..length are in the array part, and `length` is a border: it is what `#` gives.
// - Only an Any array has holes, and its last element is not nil.
// - A shaped table has no keys outside its array part but the short strings of its shape.
// - While length < capacity, key length + 1 is appended by storing an element of the array's kind and counting it.
// - Storing nil in a slot changes neither the shape nor the order.
#pragma once

#include "vm/runtime/value.h"

namespace limb::vm {

struct Global;
struct Shape;
struct Dictionary;

// Elements are Values, int64_t, double, or one byte holding Tag::False or Tag::True. With length 0 the kind is a guess.
enum class ArrayKind : uint8_t { Any, Integer, Float, Boolean };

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

// Raw reads. An absent key gives nil.
Value getInteger(const Table* table, int64_t key);
const Value* findShortString(const Table* table, const String* key);  // never null: a shared nil when absent
Value rawGet(const Table* table, const Value& key);

// Raw writes, with barriers and invalidation. trySet changes nothing and returns false when the key is nil or NaN, when
// memory is short, or when the write would invalidate compiled code.
bool trySet(Global* global, Table* table, const Value& key, const Value& value);
void rawSet(lua_State* state, Table* table, const Value& key, const Value& value);
void setInteger(lua_State* state, Table* table, int64_t key, const Value& value);
// What SETLIST does: stores `count` values, nils too, at first + 1 and up.
void setList(lua_State* state, Table* table, uint32_t first, const Value* values, uint32_t count);

Table* metatableOf(const Table* table);
void setMetatable(lua_State* state, Table* table, Table* metatable);  // also registers a finalizer

// Traversal by position: the array part, then the other keys in insertion order. Position 0 is the start. nextEntry
// writes the key and the value to pair[0] and pair[1] and returns the position after them, or 0 at the end.
uint64_t nextEntry(const Table* table, uint64_t position, Value* pair);
// The position after `key`, or -1 when the key is not in the table.
int64_t positionAfter(const Table* table, const Value& key);

}  // namespace limb::vm
