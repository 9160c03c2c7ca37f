// Growable arrays for the time of one load.
//
// Errors leave by longjmp, so they have no destructors. Each one that takes memory joins its ScratchPool's list, and
// the code that catches the error releases the pool. So an array that has been used must outlive the protected call.
#pragma once

#include "vm/object/state.h"

namespace limb::vm {

class ScratchPool {
 public:
  struct Memory {
    void* bytes = nullptr;
    size_t size = 0;
    Memory* next = nullptr;
  };

  explicit ScratchPool(lua_State* state) : state_(state) {}

  [[gnu::noinline]] void grow(Memory* memory, size_t needed) {
    size_t size = memory->size == 0 ? 256 : memory->size * 2;
    while (size < needed) size *= 2;
    memory->bytes = resizeBlock(state_, memory->bytes, memory->size, size);
    if (memory->size == 0) {
      memory->next = first_;
      first_ = memory;
    }
    memory->size = size;
  }

  void release() {
    for (; first_ != nullptr; first_ = first_->next) freeBlock(state_->global, first_->bytes, first_->size);
  }

 private:
  lua_State* state_;
  Memory* first_ = nullptr;
};

template <typename Element>
class Scratch {
 public:
  Scratch(ScratchPool& pool) : pool_(pool) {}
  Scratch(const Scratch&) = delete;

  size_t size() const { return size_; }
  Element* begin() const { return static_cast<Element*>(memory_.bytes); }
  Element* end() const { return begin() + size_; }
  Element& operator[](size_t index) const { return begin()[index]; }
  Element& last() const { return begin()[size_ - 1]; }

  // New elements are uninitialized.
  void resize(size_t size) {
    if (size * sizeof(Element) > memory_.size) [[unlikely]]
      pool_.grow(&memory_, size * sizeof(Element));
    size_ = size;
  }
  void push(Element element) {
    resize(size_ + 1);
    last() = element;
  }

 private:
  ScratchPool& pool_;
  ScratchPool::Memory memory_;
  size_t size_ = 0;
};

}  // namespace limb::vm
