// Setting a table's metatable, and choosing whether its shape or the table itself keeps it.
#include "vm/gc/collector.h"
#include "vm/gc/collector_state.h"
#include "vm/object/allocation.h"
#include "vm/table/table_parts.h"

namespace limb::vm {

constinit const Table kHeldMetatable{{Tag::Table, kMarkColours}};

namespace {

constexpr uint32_t kMostSingleUseKeys = 8;
constexpr uint32_t kHoldersAmongMany = 16;  // the objects that one of many new classes must show to get its own shapes

bool hasManyNewClasses(const Global* global) { return global->heap.collector->tables.hasManyNewClasses(); }
bool isYoung(const Table* table) { return (table->mark & kMarkColours) == 0; }

// The latest table, since the last collection, that was given this metatable or one that hashes alike to hold.
RecentHolder& recentHolder(Global* global, const Table* metatable) {
  auto& holders = global->heap.collector->tables.recent_holders;
  return holders[transitionHash(nullptr, metatable) % std::size(holders)];
}

bool tryHold(Global* global, Table* table, Table* metatable) {
  Shape* shape = tryHoldingShape(global, table->shape);
  if (shape == nullptr || !tryReserveSlots(global, table, shape->key_count + 1)) return false;
  table->slots[--table->slot_capacity].table = metatable;
  changeShape(global, table, shape);
  return true;
}

bool tryKeepInShape(Global* global, Table* table, Table* metatable) {
  Shape* shape = tryFollowMetatable(global, table->shape, metatable);
  if (shape == nullptr) return false;
  table->slot_capacity += holdsMetatable(table) ? 1 : 0;
  changeShape(global, table, shape);
  return true;
}

// Whether the table should keep the metatable itself, since no other is likely to share it.
bool choosesToHold(Global* global, Table* table, Table* metatable) {
  RecentHolder& earlier = recentHolder(global, metatable);
  const bool is_repeated = earlier.table != nullptr && metatableOf(earlier.table) == metatable;
  if (!looksSingleUse(global, metatable)) {
    if (isYoung(metatable) && !hasManyNewClasses(global)) global->heap.collector->tables.new_classes++;
    return false;
  }
  if (!is_repeated || (hasManyNewClasses(global) && earlier.count < kHoldersAmongMany)) {
    earlier = {table, is_repeated ? earlier.count + 1 : 1};
    return true;
  }
  // It is a class after all, and its first object should have the shape that the others will.
  if (holdsMetatable(earlier.table)) tryKeepInShape(global, earlier.table, metatable);
  return false;
}

// An old metatable is a class, and the table may well go back and forth between such.
bool tryReplaceMetatable(Global* global, Table* table, Table* metatable) {
  const bool may_hold = metatable != nullptr && isYoung(metatable) && holdsMetatable(table);
  if (!may_hold || !choosesToHold(global, table, metatable)) return tryKeepInShape(global, table, metatable);
  table->slots[table->slot_capacity].table = metatable;
  objectBarrier(global, table);
  return true;
}

bool tryChangeMetatable(Global* global, Table* table, Table* metatable) {
  if (metafield(global, metatable, Metamethod::Mode) != nullptr && !tryReserveEntries({global, true}, table, 0)) {
    return false;
  }
  if (table->shape->shape_kind == ShapeKind::Owned) {
    changeOwnedMetatable(global, table, metatable);
    return true;
  }
  const bool is_first = table->shape->shape_kind == ShapeKind::Shared && table->shape->metatable == nullptr;
  return is_first ? trySetFirstMetatable(global, table, metatable) : tryReplaceMetatable(global, table, metatable);
}

}  // namespace

bool looksSingleUse(const Global* global, const Table* metatable) {
  const Shape* shape = metatable->shape;
  if (shape->shape_kind != ShapeKind::Owned && isYoung(metatable) && hasManyNewClasses(global)) return true;
  if (shape->shape_kind != ShapeKind::Shared || shape->key_count > kMostSingleUseKeys) return false;
  const Value* index = metafield(global, metatable, Metamethod::Index);
  return index == nullptr || !index->isTable() || index->table != metatable;
}

Shape* tryHoldingShape(Global* global, Shape* shape) {
  return tryFollowMetatable(global, shape, const_cast<Table*>(&kHeldMetatable));
}

bool trySetFirstMetatable(Global* global, Table* table, Table* metatable) {
  if (Shape* known = findTransition(global->heap, table->shape, metatable)) {
    changeShape(global, table, known);
    return true;
  }
  return (choosesToHold(global, table, metatable) ? tryHold : tryKeepInShape)(global, table, metatable);
}

void setMetatable(lua_State* state, Table* table, Table* metatable) {
  Global* global = state->global;
  const bool is_finalized =
      metatable != nullptr && mayHaveMetamethod(metatable, Metamethod::Gc) && needsFinalizer(global, table, metatable);
  if (is_finalized) allocateOrRaise(state, [=] { return tryReserveFinalizer(global); });
  if (metatableOf(table) != metatable)
    allocateOrRaise(state, [=] { return tryChangeMetatable(global, table, metatable); });
  if (is_finalized) registerFinalizer(global, table);
}

}  // namespace limb::vm
