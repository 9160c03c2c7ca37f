// A growable list for the collector's own bookkeeping. It uses malloc, so a state at its memory limit can still
// collect.
#pragma once

#include <cstddef>
#include <cstdlib>

namespace limb::vm {

// Doubles a block of `*capacity` items, or ends the process.
void* growWorkList(void* items, size_t* capacity, size_t item_size);

template <typename Item>
struct WorkList {
  Item* items;
  size_t count;
  size_t capacity;

  Item* begin() const { return items; }
  Item* end() const { return items + count; }
  bool isEmpty() const { return count == 0; }
  Item& operator[](size_t index) const { return items[index]; }
  Item pop() { return items[--count]; }
  // The new last item is uninitialized.
  Item& add() {
    if (count == capacity) [[unlikely]]
      items = static_cast<Item*>(growWorkList(items, &capacity, sizeof(Item)));
    return items[count++];
  }
  [[gnu::always_inline]] void push(Item item) { add() = item; }
  void release() {
    std::free(static_cast<void*>(items));
    *this = {};
  }
};

}  // namespace limb::vm
