// Pages for allocation that cannot fail, after the state's allocator has refused.
//
// Compiled code and its exits take cells where no error can be raised. They get a small page from malloc, or else from
// a reserve, and the next safepoint collects or raises the error. The reserve belongs to the process, so that it costs
// a state nothing, and it starts as static memory that is never touched until it is needed.
//
// A state owes the reserve what it took, and repays with the pages that it frees or with new ones from malloc. While it
// owes more than kMostOverdraft it is stopped. So its debt stays near that, plus what it allocates between two
// safepoints.
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <functional>
#include <mutex>

#include "vm/gc/collector_state.h"

namespace limb::vm {
namespace {

constexpr ptrdiff_t kReservePageCount = 1024;

union Block {
  Block* next;
  alignas(16) char bytes[kOverdraftPageSize];
};

class Reserve {
 public:
  Block* tryTake() {
    const std::scoped_lock lock(mutex_);
    if (lent_count_ == kReservePageCount) return nullptr;
    lent_count_++;
    if (Block* block = returned_) {
      returned_ = block->next;
      return block;
    }
    return &first_blocks_[touched_count_++];
  }

  void give(void* memory) {
    const std::scoped_lock lock(mutex_);
    auto* block = static_cast<Block*>(memory);
    block->next = returned_;
    returned_ = block;
    lent_count_--;
  }

  bool isLow() const { return lent_count_ > kReservePageCount / 2; }

  bool isStatic(const void* block) const {
    return std::greater_equal<const void*>()(block, std::begin(first_blocks_)) &&
           std::less<const void*>()(block, std::end(first_blocks_));
  }

 private:
  std::mutex mutex_;
  Block* returned_ = nullptr;
  std::atomic<ptrdiff_t> lent_count_ = 0;  // below zero once a block that was replaced comes back too
  size_t touched_count_ = 0;
  Block first_blocks_[kReservePageCount] = {};
};

constinit Reserve reserve;

void* borrowFromReserve(Collector* collector) {
  void* block = reserve.tryTake();
  if (block == nullptr) {
    std::fputs("limb: not enough memory, and the reserve is used up\n", stderr);
    std::abort();
  }
  collector->owed_pages++;
  return block;
}

}  // namespace

void* overdraw(Global* global) {
  Collector* collector = global->heap.collector;
  void* block = std::malloc(kOverdraftPageSize);
  if (block == nullptr) block = borrowFromReserve(collector);
  collector->is_overdrawn = true;
  global->heap.footprint += kOverdraftPageSize;
  global->interrupts |= overdraftOf(global) > kMostOverdraft ? kInterruptCollect | kInterruptMemory : kInterruptCollect;
  return block;
}

void freeOverdrawnPage(Global* global, Page* page) {
  Collector* collector = global->heap.collector;
  global->heap.footprint -= kOverdraftPageSize;
  if (collector->owed_pages == 0 && !reserve.isStatic(page)) return std::free(page);
  collector->owed_pages -= std::min<size_t>(collector->owed_pages, 1);
  reserve.give(page);
}

void repayReserve(Collector* collector) {
  for (; collector->owed_pages != 0; collector->owed_pages--) {
    void* block = std::malloc(kOverdraftPageSize);
    if (block == nullptr) return;
    reserve.give(block);
  }
}

size_t overdraftOf(const Global* global) {
  const Heap& heap = global->heap;
  const size_t past_limit = heap.footprint - std::min(heap.footprint, heap.limit);
  const size_t owed = heap.collector->owed_pages * kOverdraftPageSize;
  // The second half of the reserve is kept for getting other states to their safepoints, so any debt is too much.
  return std::max(past_limit, owed != 0 && reserve.isLow() ? owed + kMostOverdraft : owed);
}

}  // namespace limb::vm
