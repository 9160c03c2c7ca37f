// Pages for allocation that cannot fail, after the state's allocator has refused.
//
// Compiled code and its exits take cells where no error can be raised. They get a small page from malloc, or else from
// a reserve, and the next safepoint collects. The reserve belongs to the process, so that it costs a state nothing, and
// it starts as static memory that is never touched until it is needed.
//
// An allocator that refuses is a host's cap on the state. So for each such page that stays in use, the state holds a
// *pledge*, an unused block of the same size from the allocator. Until it has got them all it is overdrawn, and runs
// only code that can raise an error instead of allocating. The cap is thus passed by what one trace allocates between
// two safepoints, and no further.
//
// A state also owes the reserve what it took from there, and repays with the pages that it frees or with new ones from
// malloc. While it owes more than kMostOverdraft it is stopped.
#include <algorithm>
#include <atomic>
#include <cstdio>
#include <functional>
#include <mutex>
#include <utility>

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

void repayReserve(Collector* collector) {
  for (; collector->owed_pages != 0; collector->owed_pages--) {
    void* block = std::malloc(kOverdraftPageSize);
    if (block == nullptr) return;
    reserve.give(block);
  }
}

// Pledges are chained by their first words.
bool tryPledge(const Heap& heap) {
  void* block = heap.allocate(heap.allocator_data, nullptr, 0, kOverdraftPageSize);
  if (block != nullptr) *static_cast<void**>(block) = std::exchange(heap.collector->pledges, block);
  return block != nullptr;
}

void releasePledge(const Heap& heap) {
  void* block = std::exchange(heap.collector->pledges, *static_cast<void**>(heap.collector->pledges));
  heap.allocate(heap.allocator_data, block, kOverdraftPageSize, 0);
}

}  // namespace

void* overdraw(Global* global) {
  Collector* collector = global->heap.collector;
  void* block = std::malloc(kOverdraftPageSize);
  if (block == nullptr) block = borrowFromReserve(collector);
  collector->has_new_overdraft = global->heap.is_overdrawn = true;
  collector->unpledged_pages++;
  global->heap.footprint += kOverdraftPageSize;
  global->interrupts |= overdraftOf(global) > kMostOverdraft ? kInterruptCollect | kInterruptMemory : kInterruptCollect;
  return block;
}

void freeOverdrawnPage(Global* global, Page* page) {
  Collector* collector = global->heap.collector;
  global->heap.footprint -= kOverdraftPageSize;
  if (collector->unpledged_pages != 0) {
    collector->unpledged_pages--;
  } else {
    releasePledge(global->heap);
  }
  if (collector->owed_pages == 0 && !reserve.isStatic(page)) return std::free(page);
  collector->owed_pages -= std::min<size_t>(collector->owed_pages, 1);
  reserve.give(page);
}

void settleOverdraft(Global* global) {
  Collector* collector = global->heap.collector;
  repayReserve(collector);
  while (collector->unpledged_pages != 0 && tryPledge(global->heap)) collector->unpledged_pages--;
  global->heap.is_overdrawn = collector->unpledged_pages != 0;
  if (global->heap.is_overdrawn) ++global->deoptimizations;  // a trace may be waiting for a call
}

size_t overdraftOf(const Global* global) {
  const Heap& heap = global->heap;
  const size_t past_limit = heap.footprint - std::min(heap.footprint, heap.limit);
  const size_t owed = heap.collector->owed_pages * kOverdraftPageSize;
  // The second half of the reserve is kept for getting other states to their safepoints, so any debt is too much.
  return std::max(past_limit, owed != 0 && reserve.isLow() ? owed + kMostOverdraft : owed);
}

}  // namespace limb::vm
