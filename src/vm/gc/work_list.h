// A growable list for the collector's own bookkeeping. It uses malloc, so a state at its memory limit can still
// collect. Malloc may refuse too, so whoever adds to a list has a slower way to do without; see overflow.cpp.
#pragma once

#include <cstddef>
#include <cstdlib>

namespace limb::vm {

// Gives a block room for `wanted` items, and at least doubles it. Null, with nothing changed, when malloc refuses.
void* tryGrowWorkList(void* items, size_t* capacity, size_t wanted, size_t item_size);

template <typename Item>
struct WorkList {
  Item* items;
  size_t count;
  size_t capacity;
  bool has_overflowed;  // an item was left out. Once malloc has refused, it is not asked again for each item

  Item* begin() const { return items; }
  Item* end() const { return items + count; }
  bool isEmpty() const { return count == 0; }
  Item& operator[](size_t index) const { return items[index]; }
  Item pop() { return items[--count]; }

  bool tryReserve(size_t wanted) {
    if (wanted <= capacity) return true;
    void* grown = tryGrowWorkList(static_cast<void*>(items), &capacity, wanted, sizeof(Item));
    if (grown != nullptr) items = static_cast<Item*>(grown);
    return grown != nullptr;
  }
  // Makes room for one more item, or notes the overflow.
  [[gnu::always_inline]] bool tryMakeRoom() {
    if (count != capacity) [[likely]]
      return true;
    has_overflowed = has_overflowed || !tryReserve(count + 1);
    return !has_overflowed;
  }
  [[gnu::always_inline]] bool tryPush(Item item) {
    if (!tryMakeRoom()) return false;
    items[count++] = item;
    return true;
  }
  // There is room.
  void push(Item item) { items[count++] = item; }

  void clear() {
    count = 0;
    has_overflowed = false;
  }
  void release() {
    std::free(static_cast<void*>(items));
    *this = {};
  }
};

}  // namespace limb::vm
