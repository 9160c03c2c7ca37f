// The inline paths that make a table and add a field to it. They cannot fail (see refillCells), and never collect.
#pragma once

#include "vm/object/allocation.h"
#include "vm/object/function.h"
#include "vm/table/shape.h"

namespace limb::vm {

// Makes an empty table of a cell that has the room that `room` asks for.
inline Table* initializeTable(const Heap& heap, void* cell, TableSite room) {
  auto* table = static_cast<Table*>(cell);
  table->kind = Tag::Table;
  table->mark = 0;
  table->array_kind = room.array_kind;
  table->slot_capacity = room.slot_count;
  table->shape_id = kEmptyShapeId;
  table->shape = heap.empty_shape;
  table->slots = reinterpret_cast<Value*>(table + 1);
  table->array = table->slots + room.slot_count;
  table->length = 0;
  table->capacity = room.element_count;
  return table;
}

inline Table* newTableAt(Global* global, TableSite* site) {
  Table* table = initializeTable(global->heap, takeCell(global, site->cellSize()), *site);
  if (site->samples_left != 0) [[unlikely]]
    sampleTable(global, site, table);
  return table;
}

// Where the last transition made at `site`, the address of a 16-byte instruction, is remembered.
inline Shape*& transitionHint(Global* global, const void* site) {
  return global->heap.transition_hints[reinterpret_cast<uintptr_t>(site) / 16 % kTransitionHintCount];
}

inline bool tryAddSlot(Global* global, Table* table, Shape* next, const Value& value) {
  const uint32_t slot = next->key_count - 1;
  if (slot >= table->slot_capacity || value.isNil()) return false;
  table->slots[slot] = value;
  changeShape(global, table, next);
  return true;
}

// The fast path of adding a key that the table's shape lacks. False when trySetField is needed.
inline bool tryAddField(Global* global, Table* table, const String* key, const Value& value,
                        const void* site = nullptr) {
  Shape* next = findTransition(global->heap, table->shape, key);
  if (next == nullptr || mayCompactAt(table->shape->key_count)) return false;
  transitionHint(global, site) = next;
  return tryAddSlot(global, table, next, value);
}

// The same when `site` makes the transition that it made last time, as a store in a constructor does. In a run of such
// stores, each search would have to wait for the shape that the one before it set. A hint can be loaded at once.
inline bool tryAddFieldByHint(Global* global, Table* table, const String* key, const Value& value, const void* site) {
  Shape* next = transitionHint(global, site);
  return next->parent == table->shape && next->edge == key && tryAddSlot(global, table, next, value);
}

}  // namespace limb::vm
