// Shapes: which keys a table has in which slots, and its metatable.
//
// Tables built the same way share a shape. A table that others depend on (the globals, a library, a class) gets a shape
// of its own, so that every cached store misses on it and a write to a watched field reaches the slow path.
// Dictionaries have a shape too, which tells only the metatable.
#pragma once

#include "vm/runtime/table.h"

namespace limb::vm {

enum class ShapeKind : uint8_t {
  Shared,      // immutable
  Owned,       // one table's; gains keys in place and keeps its id, so a present key keeps its slot
  Dictionary,  // immutable
};

struct Shape : Object {
  ShapeKind shape_kind;
  uint32_t id;  // never 0, and never that of another shape that a cache may remember
  Table* metatable;
  uint32_t key_count;

  int find(const String* key) const;  // the slot, or -1
  String* keyAt(uint32_t slot) const;
};

// The shape of a new table.
Shape* emptyShape(Global* global);

// Transitions between shared shapes. Null when a table would leave them (a cap, a weak or finalizing metatable) or when
// memory is short.
Shape* tryShapeWithKey(Global* global, Shape* shape, String* key);
Shape* tryShapeWithMetatable(Global* global, Shape* shape, Table* metatable);

// Promises that the table's raw field `key`, present or absent, stays as it is until Compiler::invalidate(table, key).
// A null key watches which metatable the table has. May give the table its own shape. False when no promise can be
// made: the field was invalidated twice or has a cached store, or the table is weak or a large map. Never raises.
bool watchField(Global* global, Table* table, String* key);

// Whether a cache or a trace may store straight into this existing slot from now on. False while the field is watched;
// after true it is never watched again.
bool allowDirectStore(Table* table, int slot);

}  // namespace limb::vm
