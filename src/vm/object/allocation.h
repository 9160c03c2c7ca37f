// What strings, tables and shapes ask of the heap: objects of any size, storage, weak sets and table barriers.
// Every function here that allocates gives null or false when memory is short, and never collects.
#pragma once

#include "vm/object/state.h"
#include "vm/table/table.h"

namespace limb::vm {

// A table with no more elements and fields than this is remembered whole, and a larger one by the places written.
constexpr uint32_t kSmallTable = 32;

void* tryRefillCells(Global* global, FreeRun* run);
void* tryAllocateLarge(Global* global, size_t size);

// Uninitialized. It is aligned to 16 bytes if `size` is a multiple of that.
inline void* tryAllocate(Global* global, size_t size) {
  if (size > kMaxCellSize) [[unlikely]]
    return tryAllocateLarge(global, size);
  FreeRun* run = &global->heap.free_cells[sizeClassOf(size)];
  void* cell = takeFromRun(run, cellSizeFor(size));
  return cell != nullptr ? cell : tryRefillCells(global, run);
}

template <typename Kind>
Kind* tryNewObject(Global* global, Tag tag, size_t size = sizeof(Kind), uint8_t mark = 0) {
  auto* object = static_cast<Kind*>(tryAllocate(global, size));
  if (object == nullptr) return nullptr;
  object->kind = tag;
  object->mark = mark;
  if (mark != 0) global->heap.noteSpecial(object);
  return object;
}

// `size` includes the Storage header. It lives as long as `owner` points to it.
Storage* tryNewStorage(Global* global, const Object* owner, size_t size);
// Moves the first `kept` bytes (header included) to storage of another size, and drops the old.
Storage* tryResizeStorage(Global* global, const Object* owner, Storage* storage, size_t kept, size_t size);
void dropStorage(Global* global, Storage* storage);

// The barrier for elements, or for slots or entries, from `begin` to `end`.
void rememberSpan(Global* global, Table* table, bool in_array, uint32_t begin, uint32_t end);
inline void spanBarrier(Global* global, Table* table, bool in_array, uint32_t begin, uint32_t end) {
  if ((table->mark & kMarkNeedsBarrier) != 0) rememberSpan(global, table, in_array, begin, end);
}

bool tryResizeWeakSet(Global* global, WeakSet* set, uint32_t capacity);
void shrinkWeakSet(Global* global, WeakSet* set);
void releaseWeakSet(Global* global, WeakSet* set);
void removeMember(WeakSet* set, const Object* object, uint32_t hash);

inline bool tryReserveMember(Global* global, WeakSet* set) {
  return set->count <= set->mask / 2 || tryResizeWeakSet(global, set, (set->mask + 1) * 2);
}
inline void addMember(WeakSet* set, Object* object, uint32_t hash) {
  uint32_t place = hash & set->mask;
  while (set->members[place].object != nullptr) place = (place + 1) & set->mask;
  set->members[place] = {object, hash};
  set->count++;
}

}  // namespace limb::vm
