// The tree of shared shapes, and the key lists of all shapes.
//
// A shape keeps its parent alive, and is found from it through Heap::shapes, which is weak. A path from the root has at
// most one metatable on it, so a shape keeps no metatable but its own alive.
#include "vm/table/shape.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "vm/gc/collector_state.h"
#include "vm/object/allocation.h"
#include "vm/table/table_parts.h"

namespace limb::vm {
namespace {

// Records that a decoder builds from computed keys share shapes; maps would make a new one for every key.
constexpr uint32_t kMaxComputedDepth = 24;
constexpr uint8_t kComputedChildrenOfRoot = 24;
constexpr uint8_t kComputedChildren = 3;

// Records with twenty optional fields have a million shapes, each of which takes more time and memory than a dictionary
// would. So past so many, shapes are made only slowly: each collection allows a few more. Those are likeliest to go to
// the tables that are built most often.
constexpr uint32_t kFreeShapes = 4096;

constexpr Object kYoungOwner{};

void appendKey(KeyList* list, String* key) {
  const uint32_t mask = 2 * list->capacity - 1;
  uint32_t place = key->hash & mask;
  while (list->index()[place] != 0) place = (place + 1) & mask;
  list->keys()[list->count++] = key;
  list->index()[place] = static_cast<uint16_t>(list->count);
}

// A list with the first `count` keys of `model`, for the shape `owner`.
KeyList* tryNewKeyList(Global* global, const Object* owner, KeyList* model, uint32_t count, uint32_t capacity) {
  constexpr size_t kTailPerKey = 2 * sizeof(uint16_t) + 1;
  capacity = std::bit_ceil(std::max(capacity, 4U));
  const size_t size = sizeof(KeyList) + capacity * (sizeof(String*) + kTailPerKey);
  auto* list = static_cast<KeyList*>(tryNewStorage(global, owner, size));
  if (list == nullptr) return nullptr;
  list->count = 0;
  list->capacity = capacity;
  std::memset(list->index(), 0, capacity * kTailPerKey);
  for (uint32_t slot = 0; slot < count; slot++) appendKey(list, model->keys()[slot]);
  return list;
}

uint32_t metamethodBit(const Global* global, const String* key) {
  if (key->data()[0] != '_' || key->data()[1] != '_') return 0;
  for (int event = 0; event < static_cast<int>(Metamethod::Count); event++) {
    if (global->metamethod_names[event] == key) return 1U << event;
  }
  static_assert(static_cast<int>(Metamethod::Count) <= kOtherMetafields);
  return 1U << kOtherMetafields;
}

Shape* tryNewShape(Global* global, ShapeKind kind, Table* metatable, KeyList* key_list) {
  auto* shape = key_list == nullptr ? nullptr : tryNewObject<Shape>(global, Tag::Shape);
  if (shape == nullptr) return nullptr;
  shape->shape_kind = kind;
  shape->computed_children = 0;
  shape->id = newShapeId(global);
  shape->metatable = metatable;
  shape->key_count = 0;
  shape->metamethod_keys = kind == ShapeKind::Dictionary ? UINT32_MAX : 0;
  shape->key_list = key_list;
  shape->parent = nullptr;
  shape->edge = nullptr;
  return shape;
}

// A copy of `parent` that is found from it by `edge`.
Shape* tryNewChild(Global* global, Shape* parent, Object* edge, KeyList* key_list) {
  Heap& heap = global->heap;
  if (!tryReserveMember(global, &heap.shapes)) return nullptr;
  Shape* child = tryNewShape(global, parent->shape_kind, parent->metatable, key_list);
  if (child == nullptr) return nullptr;
  child->mark = heap.member_mark | kMarkNeedsRelease;
  heap.noteSpecial(child);
  child->key_count = parent->key_count;
  child->metamethod_keys = parent->metamethod_keys;
  child->parent = parent;
  child->edge = edge;
  addMember(&heap.shapes, child, transitionHash(parent, edge));
  heap.collector->kept_shapes.tryPush(child);  // keeping it only helps caches
  return child;
}

bool mayAddComputedChild(const Shape* shape) {
  return shape->key_count < kMaxComputedDepth &&
         shape->computed_children < (shape->key_count == 0 ? kComputedChildrenOfRoot : kComputedChildren);
}

Shape* tryNewKeyChild(Global* global, Shape* shape, String* key) {
  KeyList* list = shape->key_list;
  if (list->count != shape->key_count || list->count == list->capacity) {
    list = tryNewKeyList(global, &kYoungOwner, list, shape->key_count, shape->key_count + 1);
  }
  Shape* child = tryNewChild(global, shape, key, list);
  if (child == nullptr) return nullptr;
  appendKey(list, key);
  child->key_count++;
  child->metamethod_keys |= metamethodBit(global, key);
  return child;
}

Shape* tryShapeWithoutMetatable(Global* global, Shape* shape) {
  Shape* plain = shape;
  while (plain->metatable != nullptr) plain = plain->parent;
  for (uint32_t slot = plain->key_count; slot < shape->key_count && plain != nullptr; slot++) {
    Shape* known = findTransition(global->heap, plain, shape->keyAt(slot));
    plain = known != nullptr ? known : tryNewKeyChild(global, plain, shape->keyAt(slot));
  }
  return plain;
}

}  // namespace

uint32_t newShapeId(Global* global) {
  const uint32_t id = global->heap.collector->next_shape_id++;
  if (id > kLastSafeShapeId) global->interrupts.fetch_or(kInterruptCollect, std::memory_order_relaxed);
  return id;
}

bool tryMakeRootShapes(Global* global) {
  Heap& heap = global->heap;
  KeyList* no_keys = tryNewKeyList(global, &kYoungOwner, nullptr, 0, 0);
  heap.empty_shape = tryNewShape(global, ShapeKind::Shared, nullptr, no_keys);
  heap.collector->dictionary_shape = tryNewShape(global, ShapeKind::Dictionary, nullptr, no_keys);
  return heap.empty_shape != nullptr && heap.collector->dictionary_shape != nullptr;
}

Shape* emptyShape(Global* global) { return global->heap.empty_shape; }

Shape* tryDictionaryShape(Global* global, Table* metatable) {
  return tryFollowMetatable(global, global->heap.collector->dictionary_shape, metatable);
}

Shape* tryFollowKey(Global* global, Shape* shape, String* key, bool is_named) {
  if (Shape* known = findTransition(global->heap, shape, key)) return known;
  if (shape->key_count == kMaxSharedKeys || (!is_named && !mayAddComputedChild(shape))) return nullptr;
  uint32_t& debt = global->heap.collector->tables.shape_debt;
  Shape* child = debt < kFreeShapes ? tryNewKeyChild(global, shape, key) : nullptr;
  if (child == nullptr) return nullptr;
  debt++;
  if (!is_named) shape->computed_children++;
  return child;
}

Shape* tryFollowMetatable(Global* global, Shape* shape, Table* metatable) {
  if (shape->metatable == metatable) return shape;
  if (shape->metatable != nullptr) shape = tryShapeWithoutMetatable(global, shape);
  if (shape == nullptr || metatable == nullptr) return shape;
  if (Shape* known = findTransition(global->heap, shape, metatable)) return known;
  Shape* child = tryNewChild(global, shape, metatable, shape->key_list);
  if (child != nullptr) child->metatable = metatable;
  return child;
}

Shape* tryShapeWithKey(Global* global, Shape* shape, String* key) {
  if (shape->shape_kind != ShapeKind::Shared || mayCompactAt(shape->key_count)) return nullptr;
  return tryFollowKey(global, shape, key, true);
}

Shape* tryShapeWithMetatable(Global* global, Shape* shape, Table* metatable) {
  if (shape->shape_kind != ShapeKind::Shared || metafield(global, metatable, Metamethod::Gc) != nullptr ||
      metafield(global, metatable, Metamethod::Mode) != nullptr) {
    return nullptr;
  }
  return tryFollowMetatable(global, shape, metatable);
}

Shape* tryNewOwnedShape(Global* global, Table* metatable, uint32_t key_capacity) {
  return tryNewShape(global, ShapeKind::Owned, metatable,
                     tryNewKeyList(global, &kYoungOwner, nullptr, 0, key_capacity));
}

bool tryAddOwnedKey(Global* global, Shape* shape, String* key) {
  KeyList* list = shape->key_list;
  if (list->count == list->capacity) {
    KeyList* grown = tryNewKeyList(global, shape, list, list->count, list->count + 1);
    if (grown == nullptr) return false;
    std::memcpy(grown->watches(), list->watches(), list->count);
    dropStorage(global, list);
    shape->key_list = list = grown;
  }
  appendKey(list, key);
  shape->key_count++;
  shape->metamethod_keys |= metamethodBit(global, key);
  objectBarrier(global, shape);
  return true;
}

}  // namespace limb::vm
