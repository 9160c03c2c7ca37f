// A growing array of plain values for the back end's inner loops. Unlike std::vector, it adds several elements after
// one test and leaves them uninitialized, and its size takes no division.
#pragma once

#include <cstdint>
#include <cstring>
#include <new>

namespace limb::isel {

template <class Item>
class FlatList {
 public:
  FlatList() = default;
  FlatList(const FlatList&) = delete;
  FlatList& operator=(const FlatList&) = delete;
  ~FlatList() { ::operator delete(items_); }

  uint32_t size() const { return size_; }
  Item* begin() const { return items_; }
  Item* end() const { return items_ + size_; }
  Item& operator[](size_t index) const { return items_[index]; }
  Item& back() const { return items_[size_ - 1]; }

  // Makes room for `count` more, and gives the end. setSize then says how many were written.
  [[gnu::always_inline]] Item* reserve(uint32_t count) {
    if (size_ + count > capacity_) [[unlikely]]
      grow(size_ + count);
    return end();
  }
  void setSize(uint32_t size) { size_ = size; }
  [[gnu::always_inline]] void push(const Item& item) {
    *reserve(1) = item;
    ++size_;
  }
  void assign(uint32_t count, const Item& item) {
    size_ = 0;
    for (Item *next = reserve(count), *last = next + count; next != last; ++next) *next = item;
    size_ = count;
  }

 private:
  [[gnu::noinline]] void grow(uint32_t least) {
    capacity_ = 2 * least + 64;
    auto* larger = static_cast<Item*>(::operator new(sizeof(Item) * capacity_));
    if (size_ != 0) std::memcpy(larger, items_, sizeof(Item) * size_);
    ::operator delete(items_);
    items_ = larger;
  }

  Item* items_ = nullptr;
  uint32_t size_ = 0;
  uint32_t capacity_ = 0;
};

}  // namespace limb::isel
