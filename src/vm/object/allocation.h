// Allocating objects, their storage and weak sets. It is declared here, below all that allocates, and defined in gc/.
//
// A function named try… gives null or false when memory is short, and never collects. Wrap it in allocateOrRaise where
// a collection and an error are both safe.
#pragma once

#include "vm/object/state.h"

namespace limb::vm {

void* tryRefillCells(Global* global, FreeRun* run);
bool tryRefillRun(Global* global, FreeRun* run);  // the same without taking a cell
void* tryAllocateLarge(Global* global, size_t size);

// Uninitialized. It is aligned to 16 bytes if `size` is a multiple of that, and the state's allocator aligns so.
inline void* tryAllocate(Global* global, size_t size) {
  if (size > kMaxCellSize) [[unlikely]]
    return tryAllocateLarge(global, size);
  FreeRun* run = &global->heap.free_cells[sizeClassOf(size)];
  void* cell = takeFromRun(run, cellSizeFor(size));
  return cell != nullptr ? cell : tryRefillCells(global, run);
}

// An uninitialized cell of 16 to kMaxCellSize bytes. It cannot fail: see refillCells.
inline void* takeCell(Global* global, size_t size) {
  FreeRun* run = &global->heap.free_cells[sizeClassOf(size)];
  void* cell = takeFromRun(run, cellSizeFor(size));
  return cell != nullptr ? cell : refillCells(global, run);
}

// False when takeCell would add to an overdraft.
inline bool canTakeCell(Global* global, size_t size) {
  if (!global->heap.is_overdrawn) [[likely]]
    return true;
  FreeRun* run = &global->heap.free_cells[sizeClassOf(size)];
  return run->first != nullptr || tryRefillRun(global, run);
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

// What an allocating function does when its try… form fails: collects all it can without running finalizers or moving
// a stack. False when it could not run.
bool collectInEmergency(lua_State* state);

[[noreturn]] void raiseMemoryError(lua_State* state);

// Calls `attempt` until it gives something true, collecting once in between, or raises LUA_ERRMEM.
template <typename Attempt>
auto allocateOrRaise(lua_State* state, Attempt attempt) {
  auto result = attempt();
  if (result) [[likely]]
    return result;
  if (collectInEmergency(state)) result = attempt();
  if (!result) raiseMemoryError(state);
  return result;
}

// `size` includes the Storage header. It lives as long as `owner` points to it.
Storage* tryNewStorage(Global* global, const Object* owner, size_t size);
// Moves the first `kept` bytes (header included) to storage of another size, and drops the old.
Storage* tryResizeStorage(Global* global, const Object* owner, Storage* storage, size_t kept, size_t size);
void dropStorage(Global* global, Storage* storage);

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
