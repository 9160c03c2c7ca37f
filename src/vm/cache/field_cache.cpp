// Filling the field cache, which starts small and grows while entries keep displacing each other.
#include "vm/cache/field_cache.h"

#include <algorithm>
#include <cstring>

#include "vm/gc/collector_state.h"
#include "vm/table/index_chain.h"
#include "vm/table/metamethod.h"

namespace limb::vm {
namespace {

constexpr uint32_t kFirstSize = 32;
constexpr uint32_t kLargestFreeSize = 4096;  // a larger one has to be a small part of the heap
constexpr uint32_t kLargestSize = 65536;
constexpr size_t kHeapPerCache = 4;
constexpr uint32_t kShortestObservingPeriod = 31;
constexpr uint32_t kLongestObservingPeriod = 4093;
constexpr uint32_t kEpochsPerLongerPeriod = 8;

bool tryReplaceCache(Global* global, uint32_t size) {
  void* block = tryResizeBlock(global, nullptr, 0, size * sizeof(FieldCacheEntry));
  if (block == nullptr) return false;
  closeFieldCache(global);
  global->field_cache = static_cast<FieldCacheEntry*>(block);
  global->field_cache_mask = size - 1;
  global->field_cache_conflicts = 0;
  std::memset(block, 0, size * sizeof(FieldCacheEntry));
  return true;
}

bool mayGrow(const Global* global) {
  const uint32_t size = global->field_cache_mask + 1;
  return size < kLargestFreeSize ||
         (size < kLargestSize && size * sizeof(FieldCacheEntry) * kHeapPerCache < global->heap.collector->bytes);
}

bool displaces(const Global* global, uint32_t shape_id, const String* key) {
  return placeInFieldCache(global, shape_id, key)->epoch == global->heap.lookup_epoch;
}

// True for one lookup in several. Each epoch that ends is a lost bet, and makes them rarer for good.
bool isTurnToObserve(Global* global) {
  const uint32_t period = kShortestObservingPeriod + global->heap.lookup_epoch / kEpochsPerLongerPeriod;
  if (++global->unobserved_lookups < std::min(period, kLongestObservingPeriod)) return false;
  global->unobserved_lookups = 0;
  return true;
}

[[gnu::noinline]] void remember(Global* global, uint32_t shape_id, const String* key, uintptr_t mark,
                                const Value& value) {
  const uint32_t size = global->field_cache_mask + 1;
  if (displaces(global, shape_id, key) && mayGrow(global) && ++global->field_cache_conflicts > 4 * size)
    tryReplaceCache(global, 2 * size);
  *placeInFieldCache(global, shape_id, key) = {shape_id, global->heap.lookup_epoch,
                                               reinterpret_cast<uintptr_t>(key) + mark, value};
}

// Clears the flag unless all that the result depends on can be observed.
[[gnu::noinline]] const Value* inheritObserving(Global* global, Table* metatable, String* key, bool* is_observed) {
  const auto observe = [=](Table* table, String* field) {
    *is_observed = *is_observed && observeField(global, table, field);
  };
  const auto read = [=](Table* holder) {
    observe(holder, key);
    return placeOf(holder, key);
  };
  return findInherited(global, metatable, read, observe);
}

// What a value with this metatable gives for a key that it lacks.
const Value* lookUpInherited(Global* global, Table* metatable, String* key, bool* is_cached) {
  if (metatable == nullptr) return &kAbsent;
  if (const Value* cached = probeFieldCache(global, metatable->shape_id, key, kThroughMetatable)) {
    *is_cached = cached->tag != FieldCacheEntry::kUncached;
    return *is_cached ? cached : findInheritedField(global, metatable, key);
  }
  // Observing gives a metatable a shape of its own, which is a waste for one that serves a single short-lived object.
  // It is a waste too when the cache is too small and the entry will be gone before its next use. So there only one
  // lookup in several does it, and a class that is used often is soon among them.
  const bool is_crowded = displaces(global, metatable->shape_id, key) && !mayGrow(global);
  if ((metatable->shape->shape_kind != ShapeKind::Owned || is_crowded) && !isTurnToObserve(global)) {
    *is_cached = false;
    return findInheritedField(global, metatable, key);
  }
  const Value* value = inheritObserving(global, metatable, key, is_cached);
  *is_cached = *is_cached && value != nullptr;
  if (metatable->shape->shape_kind == ShapeKind::Owned) {
    const Value uncached(FieldCacheEntry::kUncached, uint64_t{0});
    remember(global, metatable->shape_id, key, kThroughMetatable, *is_cached ? *value : uncached);
  }
  return value;
}

const Value* lookUpInTable(Global* global, Table* table, String* key) {
  // Nothing is cached or observed for a metatable that serves one object.
  if (holdsMetatable(table)) return findThroughIndex(global, table, key);
  const Shape* shape = table->shape;
  bool is_cached = true;
  const Value* place = placeOf(table, key);
  if (place != nullptr && !place->isNil()) return place;
  const Value* value = lookUpInherited(global, shape->metatable, key, &is_cached);
  if (place != nullptr || !is_cached || shape->shape_kind != ShapeKind::Shared) return value;
  remember(global, shape->id, key, 0, Value(*value));
  return &placeInFieldCache(global, shape->id, key)->value;
}

}  // namespace

void rememberSlot(Global* global, uint32_t shape_id, const String* key, size_t offset) {
  remember(global, shape_id, key, kOwnSlot, Value(Tag::Integer, offset));
}

[[gnu::flatten]] const Value* lookUpField(Global* global, const Value& object, String* key) {
  if (object.isTable()) return lookUpInTable(global, object.table, key);
  bool is_cached = true;
  const Value* value = lookUpInherited(global, metatableOf(global, object), key, &is_cached);
  return value != nullptr && !value->isNil() ? value : nullptr;  // nil may stand for a missing __index
}

bool tryOpenFieldCache(Global* global) { return tryReplaceCache(global, kFirstSize); }

void closeFieldCache(Global* global) {
  if (global->field_cache == nullptr) return;
  freeBlock(global, global->field_cache, (global->field_cache_mask + 1) * sizeof(FieldCacheEntry));
}

void clearFieldCache(Global* global) {
  std::memset(static_cast<void*>(global->field_cache), 0, (global->field_cache_mask + 1) * sizeof(FieldCacheEntry));
}

}  // namespace limb::vm
