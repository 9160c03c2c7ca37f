// Owned shapes, and the promises made about their fields to compiled code and to the interpreter's caches.
//
// Each key of an owned shape has a watch byte, as do its metatable and the absent keys that someone has asked about.
// A change ends the promise and is counted, and a field that has changed twice is never promised again.
#include <algorithm>
#include <cstring>
#include <functional>

#include "vm/exec/compiler.h"
#include "vm/object/allocation.h"
#include "vm/table/table_parts.h"

namespace limb::vm {
namespace {

constexpr uint8_t kCompiled = 1;
constexpr uint8_t kObserved = 2;
static_assert(kWatchers == (kCompiled | kObserved));
constexpr uint8_t kChangedOnce = 4;
constexpr uint8_t kVariable = 8;

constexpr uint32_t kMaxAbsentWatches = 1024;
constexpr uint32_t kMaxAdoptedEntries = 1024;
constexpr uint32_t kLongestClearedHead = 64;

void advanceEpoch(Global* global) {
  if (++global->heap.lookup_epoch == 0) global->heap.lookup_epoch = 1;
}

void countChange(uint8_t* watch) {
  if ((*watch & kWatchers) != 0) *watch = (*watch & kChangedOnce) != 0 ? kVariable : kChangedOnce;
}

bool endWatch(Write write, Table* table, String* key, uint8_t* watch) {
  if ((*watch & kCompiled) != 0) {
    if (!write.may_invalidate) return false;
    write.global->compiler->invalidate(table, key);
  }
  if ((*watch & kObserved) != 0) advanceEpoch(write.global);
  countChange(watch);
  return true;
}

template <typename Visit>
void forEachWatch(Shape* shape, Visit visit) {
  visit(&shape->metatable_watch);
  for (uint32_t slot = 0; slot < shape->key_count; slot++) visit(shape->key_list->watches() + slot);
  if (shape->absent_watches == nullptr) return;
  for (AbsentWatch& absent : *shape->absent_watches) visit(&absent.watch);
}

AbsentWatch* placeAmong(AbsentWatches* list, const String* key) {
  return std::ranges::lower_bound(*list, key, std::less<>(), &AbsentWatch::key);
}

AbsentWatch* findAbsentWatch(const Shape* shape, const String* key) {
  if (shape->absent_watches == nullptr) return nullptr;
  AbsentWatch* place = placeAmong(shape->absent_watches, key);
  return place != shape->absent_watches->end() && place->key == key ? place : nullptr;
}

AbsentWatch* tryAddAbsentWatch(Global* global, Shape* shape, String* key) {
  AbsentWatches* list = shape->absent_watches;
  const uint32_t count = list == nullptr ? 0 : list->count;
  if (count == kMaxAbsentWatches) return nullptr;
  if (list == nullptr || count == list->unit_count) {
    const auto size_for = [](size_t watches) { return sizeof(AbsentWatches) + watches * sizeof(AbsentWatch); };
    const uint32_t capacity = std::max(2 * count, 2U);
    list = static_cast<AbsentWatches*>(
        list == nullptr ? tryNewStorage(global, shape, size_for(capacity))
                        : tryResizeStorage(global, shape, list, size_for(count), size_for(capacity)));
    if (list == nullptr) return nullptr;
    list->unit_count = capacity;
    shape->absent_watches = list;
  }
  list->count = count;
  AbsentWatch* place = placeAmong(list, key);
  std::copy_backward(place, list->end(), list->end() + 1);
  *place = {key, 0};
  list->count++;
  objectBarrier(global, shape);
  return place;
}

// Cleared entries become nil slots, so a traversal in progress keeps its position.
bool tryAdoptDictionary(Global* global, Table* table) {
  Dictionary* dictionary = table->dictionary;
  const uint32_t count = dictionary->count;
  Entry* entries = dictionary->entries();
  if (count > kMaxAdoptedEntries || !isLikeShape(dictionary)) return false;
  if (count > kLongestClearedHead && skipGap(dictionary, 0) >= kLongestClearedHead) return false;
  Shape* shape = tryNewOwnedShape(global, metatableOf(table), count);
  Storage* storage = tryNewStorage(global, table, sizeof(Storage) + (count + 1) * sizeof(Value));
  if (shape == nullptr || storage == nullptr) return false;
  storage->unit_count = count + 1;
  table->slots = reinterpret_cast<Value*>(storage + 1);
  table->slot_capacity = static_cast<uint8_t>(std::min<uint32_t>(count + 1, UINT8_MAX));
  for (uint32_t slot = 0; slot < count; slot++) {
    tryAddOwnedKey(global, shape, entries[slot].key().string);
    table->slots[slot] = *entries[slot].value();
  }
  dropStorage(global, dictionary);
  changeShape(global, table, shape);
  return true;
}

bool promise(Global* global, Table* table, String* key, uint8_t watcher) {
  if (metafield(global, metatableOf(table), Metamethod::Mode) != nullptr || !tryOwnShape(global, table)) return false;
  Shape* shape = table->shape;
  uint8_t* watch = &shape->metatable_watch;
  if (const int slot = key == nullptr ? -1 : shape->find(key); slot >= 0) {
    watch = shape->key_list->watches() + slot;
  } else if (key != nullptr) {
    AbsentWatch* absent = findAbsentWatch(shape, key);
    if (absent == nullptr) absent = tryAddAbsentWatch(global, shape, key);
    if (absent == nullptr) return false;
    watch = &absent->watch;
  }
  if ((*watch & kVariable) != 0) return false;
  *watch |= watcher;
  return true;
}

// `next(t)` walks the cleared slots at the front, where a dictionary would jump over them.
bool completesClearedHead(const Table* table, uint32_t slot) {
  if (slot >= kLongestClearedHead || table->shape->key_count <= kLongestClearedHead) return false;
  return std::count_if(table->slots, table->slots + kLongestClearedHead, std::mem_fn(&Value::isNil)) ==
         kLongestClearedHead - 1;
}

bool isSameValue(const Value& left, const Value& right) {
  return left.tag == right.tag && (left.tag <= Tag::True || left.bits == right.bits);
}

}  // namespace

bool tryOwnShape(Global* global, Table* table) {
  const Shape* shared = table->shape;
  if (shared->shape_kind == ShapeKind::Owned) return true;
  if (isDictionary(table)) return !table->dictionary->had_owned_shape && tryAdoptDictionary(global, table);
  Shape* shape =
      tryNewOwnedShape(global, metatableOf(table), std::max<uint32_t>(shared->key_count, table->slot_capacity));
  if (shape == nullptr) return false;
  for (uint32_t slot = 0; slot < shared->key_count; slot++) tryAddOwnedKey(global, shape, shared->keyAt(slot));
  changeShape(global, table, shape);
  return true;
}

Table* newOwnedTable(lua_State* state, uint32_t field_count) {
  Table* table = newTable(state, 0, field_count);
  tryOwnShape(state->global, table);  // a shared shape will do when memory is short
  return table;
}

bool watchField(Global* global, Table* table, String* key) { return promise(global, table, key, kCompiled); }
bool observeField(Global* global, Table* table, String* key) { return promise(global, table, key, kObserved); }

bool allowDirectStore(Table* table, int slot) {
  if (table->shape->shape_kind != ShapeKind::Owned) return true;
  uint8_t* watch = table->shape->key_list->watches() + slot;
  if ((*watch & kWatchers) != 0) return false;
  *watch = kVariable;
  return true;
}

bool storeOwnedSlot(Write write, Table* table, int slot, const Value& value) {
  if (isSameValue(table->slots[slot], value)) return true;
  if (value.isNil() && completesClearedHead(table, slot)) {
    if (tryReserveEntries(write, table, 0)) {
      table->dictionary->entries()[slot].value_tag = Tag::Nil;
      return true;
    }
    if (!write.may_invalidate) return false;
  }
  if (!endWatch(write, table, table->shape->keyAt(slot), table->shape->key_list->watches() + slot)) return false;
  table->slots[slot] = value;
  writeBarrier(write.global, table, table->slots + slot);
  return true;
}

bool addOwnedField(Write write, Table* table, String* key, const Value& value) {
  Shape* shape = table->shape;
  const uint32_t slot = shape->key_count;
  AbsentWatch* absent = findAbsentWatch(shape, key);
  if (absent != nullptr && !endWatch(write, table, key, &absent->watch)) return false;
  const Value* old_slots = table->slots;
  if (!tryReserveSlots(write.global, table, slot + 1)) return false;
  if (table->slots != old_slots) advanceEpoch(write.global);  // caches point to observed slots
  if (!tryAddOwnedKey(write.global, shape, key)) return false;
  if (absent != nullptr) {
    shape->key_list->watches()[slot] = absent->watch;
    std::copy(absent + 1, shape->absent_watches->end(), absent);
    shape->absent_watches->count--;
  }
  table->slots[slot] = value;
  writeBarrier(write.global, table, table->slots + slot);
  return true;
}

bool endAllWatches(Write write, Table* table) {
  uint8_t all = 0;
  forEachWatch(table->shape, [&](const uint8_t* watch) { all |= *watch; });
  if (!endWatch(write, table, nullptr, &all)) return false;
  forEachWatch(table->shape, countChange);
  return true;
}

void changeOwnedMetatable(Global* global, Table* table, Table* metatable) {
  Shape* shape = table->shape;
  endWatch({global, true}, table, nullptr, &shape->metatable_watch);
  shape->metatable = metatable;
  objectBarrier(global, shape);
}

}  // namespace limb::vm
