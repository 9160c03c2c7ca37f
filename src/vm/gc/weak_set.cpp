// Resizing a WeakSet, and removing the members that the sweep frees.
#include <cstring>

#include "vm/object/allocation.h"

namespace limb::vm {
namespace {

constexpr uint32_t kShrinkFloor = 1024;

size_t bytesFor(size_t capacity) { return capacity * sizeof(WeakSet::Member); }

}  // namespace

bool tryResizeWeakSet(Global* global, WeakSet* set, uint32_t capacity) {
  if (capacity == 0) return false;  // doubling wrapped
  void* block = tryResizeBlock(global, nullptr, 0, bytesFor(capacity));
  if (block == nullptr) return false;
  std::memset(block, 0, bytesFor(capacity));
  WeakSet old = *set;
  *set = {static_cast<WeakSet::Member*>(block), capacity - 1, 0};
  for (size_t place = 0; old.count != 0 && place <= old.mask; place++) {
    if (old.members[place].object != nullptr) addMember(set, old.members[place].object, old.members[place].hash);
  }
  releaseWeakSet(global, &old);
  return true;
}

void shrinkWeakSet(Global* global, WeakSet* set) {
  uint32_t capacity = set->mask + 1;
  while (capacity > kShrinkFloor && set->count < capacity / 8) capacity /= 2;
  if (capacity <= set->mask) tryResizeWeakSet(global, set, capacity);
}

void releaseWeakSet(Global* global, WeakSet* set) {
  if (set->members != nullptr) freeBlock(global, set->members, bytesFor(size_t{set->mask} + 1));
  *set = {};
}

// Later members of the run move back over the gap, so the set needs no tombstones.
void removeMember(WeakSet* set, const Object* object, uint32_t hash) {
  WeakSet::Member* members = set->members;
  const uint32_t mask = set->mask;
  uint32_t gap = hash & mask;
  while (members[gap].object != object) gap = (gap + 1) & mask;
  for (uint32_t place = (gap + 1) & mask; members[place].object != nullptr; place = (place + 1) & mask) {
    if (((place - members[place].hash) & mask) < ((place - gap) & mask)) continue;
    members[gap] = members[place];
    gap = place;
  }
  members[gap].object = nullptr;
  set->count--;
}

}  // namespace limb::vm
