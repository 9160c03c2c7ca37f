// Calling the state's allocator, and borrowing from malloc where that refuses and no error may be raised.
//
// Lua's lua_setmetatable allocates nothing, so hosts call it with no protection. Limb's may need a shape, or room to
// register a finalizer. Any block can so be a *loan*, and its owner cannot tell. There are seldom any, so a list that
// is searched at each call will do.
#include <algorithm>
#include <cstring>
#include <utility>

#include "vm/gc/collector_state.h"

namespace limb::vm {

// Precedes the block.
struct alignas(16) Loan {
  Loan* next;
};

namespace {

void* tryAskAllocator(Heap* heap, void* block, size_t old_size, size_t new_size) {
  if (new_size > old_size && !heap->hasRoomFor(new_size - old_size)) return nullptr;
  void* resized = heap->allocate(heap->allocator_data, block, old_size, new_size);
  if (resized != nullptr || new_size == 0) heap->footprint += new_size - old_size;
  return resized;
}

void* tryBorrow(Heap* heap, size_t size) {
  Collector* collector = heap->collector;
  auto* loan = static_cast<Loan*>(collector->may_borrow ? std::malloc(sizeof(Loan) + size) : nullptr);
  if (loan == nullptr) return nullptr;
  loan->next = std::exchange(collector->loans, loan);
  heap->footprint += size;
  return loan + 1;
}

// The link that leads to the block, or null if it is no loan.
Loan** findLoan(Collector* collector, const void* block) {
  for (Loan** link = &collector->loans; *link != nullptr; link = &(*link)->next) {
    if (*link + 1 == block) return link;
  }
  return nullptr;
}

void release(Heap* heap, void* block, size_t size) {
  if (Loan** link = findLoan(heap->collector, block)) {
    std::free(std::exchange(*link, (*link)->next));
    heap->footprint -= size;
  } else {
    tryAskAllocator(heap, block, size, 0);
  }
}

// For a block that is a loan, or may become one.
[[gnu::noinline]] void* tryMove(Heap* heap, void* block, size_t old_size, size_t new_size) {
  void* moved = nullptr;
  if (new_size != 0) {
    moved = tryAskAllocator(heap, nullptr, 0, new_size);
    if (moved == nullptr) moved = tryBorrow(heap, new_size);
    if (moved == nullptr || block == nullptr) return moved;
    std::memcpy(moved, block, std::min(old_size, new_size));
  }
  release(heap, block, old_size);
  return moved;
}

}  // namespace

void* Heap::tryReallocate(void* block, size_t old_size, size_t new_size) {
  if (findLoan(collector, block) != nullptr) return tryMove(this, block, old_size, new_size);
  void* resized = tryAskAllocator(this, block, old_size, new_size);
  const bool may_go_on = resized == nullptr && new_size != 0 && collector->may_borrow;
  return may_go_on ? tryMove(this, block, old_size, new_size) : resized;
}

void allowLoans(Global* global, bool are_allowed) { global->heap.collector->may_borrow = are_allowed; }

}  // namespace limb::vm
