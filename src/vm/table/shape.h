// Shapes, elsewhere called hidden classes: which keys a table has in which slots, and its metatable.
//
// Every table made as {x = 1, y = 2} has the same *shared* shape, which says that x is in slot 0 and y in slot 1. So
// code that reads `p.y` can remember the shape's id and the slot, and next time needs one comparison and one load.
// Adding a key or setting a metatable moves the table to another shape, by a *transition* that is shared too.
//
// A call of `math.floor` should need no load at all. Compiled code takes such a field as a constant, and *watches* it,
// so that a change discards the code. But a store that was cached for another table of the same shape would change the
// field unnoticed. So a table with watched fields (the globals, a library, a class) gets an *owned* shape, which no
// store has cached, and writes to it reach the slow path, where the watches are checked.
//
// A table that is used as a map is a dictionary (see dictionary.h). Its shape tells only the metatable.
//
// With setmetatable(o, {__index = Class}), each object has a metatable of its own, and no two would share a shape. So
// such a table *holds* its metatable, in a slot past those that it may use, and its shape says only that it does.
#pragma once

#include <bit>

#include "vm/object/string.h"
#include "vm/table/table.h"

namespace limb::vm {

enum class ShapeKind : uint8_t {
  Shared,      // immutable
  Owned,       // one table's; gains keys and changes its metatable in place, so its id tells only where keys are
  Dictionary,  // immutable
};

struct AbsentWatches;

// A shape's keys in slot order, followed by a hash index and a byte of watch state for each. A shared shape lends its
// list to its first child, so a list may hold more keys than a shape that uses it.
struct KeyList : Storage {
  uint32_t count;
  uint32_t capacity;  // a power of two

  String** keys() { return reinterpret_cast<String**>(this + 1); }
  uint16_t* index() { return reinterpret_cast<uint16_t*>(keys() + capacity); }  // 2 * capacity of slot + 1, or 0
  uint8_t* watches() { return reinterpret_cast<uint8_t*>(index() + 2 * capacity); }
};

struct Shape : Object {
  ShapeKind shape_kind;
  union {
    uint8_t computed_children;  // transitions made lately for computed keys
    uint8_t metatable_watch;    // of an owned shape
  };
  uint32_t id;  // never 0, and never that of another shape that a cache may remember
  Table* metatable;
  uint32_t key_count;
  uint32_t metamethod_keys;  // a bit for each Metamethod whose name may be a key, and kOtherMetafields
  KeyList* key_list;
  Shape* parent;  // null for an owned shape and for the roots
  union {
    Object* edge;  // the key or metatable that leads here from `parent`
    AbsentWatches* absent_watches;
  };

  // The slot, or -1.
  int find(const String* key) const {
    const uint32_t mask = 2 * key_list->capacity - 1;
    for (uint32_t place = key->hash;; place++) {
      const uint32_t slot = key_list->index()[place & mask] - 1U;
      if (slot >= key_count) return -1;
      if (key_list->keys()[slot] == key) return static_cast<int>(slot);
    }
  }
  String* keyAt(uint32_t slot) const { return key_list->keys()[slot]; }
};

// Stands in for the metatable in the shapes of tables that hold theirs. Only its address and its mark mean anything.
extern const Table kHeldMetatable;

inline bool holdsMetatable(const Table* table) { return table->shape->metatable == &kHeldMetatable; }
inline Table* metatableOf(const Table* table) {
  return __builtin_expect(holdsMetatable(table), 0) ? table->slots[table->slot_capacity].table
                                                    : table->shape->metatable;
}

// Stands for every other name that starts with two underscores, such as __pairs.
constexpr int kOtherMetafields = 31;

// False when the table surely has no field named for the Metamethod.
template <typename Event>
bool mayHaveMetamethod(const Table* metatable, Event event) {
  return (metatable->shape->metamethod_keys >> static_cast<int>(event) & 1) != 0;
}

// A key that was set to nil keeps its place until the table is compacted, and goes to the end if it is set again after
// that. So `pairs` shows when compaction happens. Whether a table has a shape or a dictionary depends on warm-up, which
// must not show, so both compact by one rule: only when a key is added at one of these counts. Caches leave those
// additions to the slow path.
constexpr bool mayCompactAt(uint32_t key_count) { return key_count >= 32 && std::has_single_bit(key_count); }

inline uint32_t transitionHash(const Shape* parent, const Object* edge) {
  const uint64_t both = reinterpret_cast<uint64_t>(parent) * 33 + reinterpret_cast<uint64_t>(edge);
  return static_cast<uint32_t>(both * 0x9E3779B97F4A7C15 >> 32);
}

// The existing transition by a key or a metatable, or null. A cache cannot keep the result across a collection.
inline Shape* findTransition(const Heap& heap, const Shape* parent, const Object* edge) {
  for (uint32_t place = transitionHash(parent, edge);; place++) {
    auto* shape = static_cast<Shape*>(heap.shapes.members[place & heap.shapes.mask].object);
    if (shape == nullptr) return nullptr;
    if (shape->parent == parent && shape->edge == edge && (shape->mark & heap.unswept_colour) == 0) return shape;
  }
}

inline void changeShape(Global* global, Table* table, Shape* shape) {
  table->shape = shape;
  table->shape_id = shape->id;
  objectBarrier(global, table);
}

constexpr uint32_t kEmptyShapeId = 1;

// The shape of a new table.
Shape* emptyShape(Global* global);

// For a table that is sure to be one of a kind, such as a library.
Table* newOwnedTable(lua_State* state, uint32_t field_count);

// Transitions between shared shapes. Null when a table might leave them (a cap, the budget, compaction, a weak or
// finalizing metatable) or when memory is short.
Shape* tryShapeWithKey(Global* global, Shape* shape, String* key);
Shape* tryShapeWithMetatable(Global* global, Shape* shape, Table* metatable);

// Whether a metatable looks as if it was made for one object. Only speed depends on the answer.
bool looksSingleUse(const Global* global, const Table* metatable);
// The shape after one with no metatable, for a table that holds its own. Null when memory is short.
Shape* tryHoldingShape(Global* global, Shape* shape);
// Sets the first metatable of a table with a shared shape, which must not be weak. False when memory is short.
bool trySetFirstMetatable(Global* global, Table* table, Table* metatable);

// Promises that the table's raw field `key`, present or absent, stays as it is until Compiler::invalidate(table, key).
// A null key watches which metatable the table has. May give the table its own shape. False when no promise can be
// made: the field was invalidated twice or has a cached store, or the table is weak or a large map. Never raises.
bool watchField(Global* global, Table* table, String* key);

// The same promise to the field cache, which remembers inherited values such as a class's methods. When an observed
// field changes, so does Heap::lookup_epoch, and every entry of the cache is then out of date.
bool observeField(Global* global, Table* table, String* key);

// The bits of a slot's watch state that stand for those two promises.
constexpr uint8_t kWatchers = 3;
// For a table with an owned shape. While this is false, one store may go straight into the slot.
inline bool isWatched(const Table* table, int slot) {
  return (table->shape->key_list->watches()[slot] & kWatchers) != 0;
}

// Whether a cache or a trace may store straight into this existing slot from now on. False while the field is watched;
// after true it is never watched again.
bool allowDirectStore(Table* table, int slot);

}  // namespace limb::vm
