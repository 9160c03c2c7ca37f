// Pages of equal cells: making them, handing out their free cells, and the order in which they are swept.
//
// A page whose free cells were handed out since the last collection is in the nursery, and only such pages hold young
// objects. A young collection sweeps just those, while they are still in the cache.
#include <algorithm>
#include <utility>

#include "vm/gc/cells.h"
#include "vm/gc/poison.h"
#include "vm/object/allocation.h"

namespace limb::vm {
namespace {

constexpr uint32_t kFirstPageSize = 512;
constexpr uint32_t kSmallPageSize = 1024;  // up to here pages grow slowly, since a new state fills only a few
constexpr size_t kHeapPerPage = 32;
// Larger cells are strings of every length, so a few survivors of each size would pin many large pages. They get
// those only in a large heap, which needs the system's huge pages, and only until too many have been found so pinned.
constexpr uint32_t kLargestCommonCell = 256;
constexpr uint32_t kRareCellsPageSize = 1536;
constexpr size_t kLargeHeap = size_t{32} << 20;
constexpr size_t kHeapPerPinnedByte = 16;
constexpr int kSweepsPerRefill = 8;

void push(Page** list, Page* page) {
  page->next = *list;
  *list = page;
}

Page* pop(Page** list) {
  Page* page = *list;
  if (page != nullptr) *list = page->next;
  return page;
}

Page* popUnswept(SizeClass* size_class) {
  for (Page*& list : size_class->unswept) {
    if (list != nullptr) return pop(&list);
  }
  return nullptr;
}

void freePage(Global* global, Page* page) {
  ASAN_UNPOISON_MEMORY_REGION(page, page->size);
  if (page->origin == PageOrigin::Region) {
    returnRegionPage(global, page);
  } else if (page->origin == PageOrigin::Overdraft) {
    freeOverdrawnPage(global, page);
  } else {
    global->heap.tryReallocate(page, page->size, 0);
  }
}

void retirePage(Global* global, Page* page) {
  Collector* collector = global->heap.collector;
  if (page->size != kLargestPageSize || collector->spare_bytes >= 2 * collector->nursery_size) {
    return freePage(global, page);
  }
  collector->spare_bytes += page->size;
  push(&collector->spare_pages, page);
}

// Makes a page of a block, with every cell free.
Page* formatPage(void* block, uint32_t size, uint32_t cell_size, PageOrigin origin) {
  ASAN_UNPOISON_MEMORY_REGION(block, size);
  auto* page = static_cast<Page*>(block);
  const auto count = static_cast<uint16_t>((size - sizeof(Page)) / cell_size);
  *page = {.size = size, .cell_size = cell_size, .cell_count = count, .origin = origin};
  formatCells(page);
  return page;
}

uint32_t pageSizeNear(size_t size, uint32_t cell_size) {
  if (size >= kLargestPageSize / 2) return kLargestPageSize;
  return std::max<uint32_t>(size / cell_size, 1) * cell_size + sizeof(Page);
}

bool needsSmallPages(const Collector* collector, uint32_t cell_size) {
  const size_t footprint = collector->heap->footprint;
  return cell_size > kLargestCommonCell &&
         (footprint < kLargeHeap || collector->pinned_bytes > footprint / kHeapPerPinnedByte);
}

// Each has at least one cell more than the last, but is a small share of the heap, since it may well stay almost empty.
uint32_t nextPageSize(const Collector* collector, const SizeClass* size_class, uint32_t cell_size) {
  const size_t last = size_class->page_size;
  size_t most = std::max(collector->heap->footprint, 4 * collector->nursery_size) / kHeapPerPage;
  if (needsSmallPages(collector, cell_size)) most = std::min<size_t>(most, kRareCellsPageSize);
  const size_t wanted = std::min(std::max(last * (last < kSmallPageSize ? 9 : 12) / 8, last + cell_size), most);
  return pageSizeNear(std::max<size_t>(wanted, kFirstPageSize), cell_size);
}

Page* tryPageOfSize(Global* global, uint32_t size, uint32_t cell_size) {
  void* block = size == kLargestPageSize ? tryTakeRegionPage(global) : nullptr;
  const PageOrigin origin = block != nullptr ? PageOrigin::Region : PageOrigin::Allocator;
  if (block == nullptr) block = global->heap.tryReallocate(nullptr, 0, size);
  return block == nullptr ? nullptr : formatPage(block, size, cell_size, origin);
}

Page* tryNewPage(Global* global, SizeClass* size_class, uint32_t cell_size) {
  Collector* collector = global->heap.collector;
  if (Page* spare = needsSmallPages(collector, cell_size) ? nullptr : pop(&collector->spare_pages)) {
    collector->spare_bytes -= spare->size;
    return spare->cell_size == cell_size ? spare : formatPage(spare, spare->size, cell_size, spare->origin);
  }
  Page* page = tryPageOfSize(global, nextPageSize(collector, size_class, cell_size), cell_size);
  if (page == nullptr) page = tryPageOfSize(global, pageSizeNear(kFirstPageSize, cell_size), cell_size);
  if (page != nullptr) size_class->page_size = page->size;
  return page;
}

// A nearly full page is not worth sweeping at every young collection.
void filePage(Collector* collector, SizeClass* size_class, Page* page) {
  const bool is_pinned = page->free_count != page->cell_count && page->free_count > page->cell_count / 4 * 3;
  if (is_pinned && page->cell_size > kLargestCommonCell && page->size == kLargestPageSize)
    collector->pinned_bytes += page->size;
  push(&size_class->pages[page->free_count > page->cell_count / 8 ? kAvailable : kFull], page);
}

void sweepOldPage(Global* global, Page* page) {
  Collector* collector = global->heap.collector;
  if (page->free_count == page->cell_count) return;
  collector->live_bytes -= std::min(collector->live_bytes, sweepOldCells(global, page));
}

Page* findPage(Global* global, SizeClass* size_class) {
  for (int sweeps = 0; size_class->pages[kAvailable] == nullptr && sweeps < kSweepsPerRefill; sweeps++) {
    Page* page = popUnswept(size_class);
    if (page == nullptr) break;
    sweepOldPage(global, page);
    filePage(global->heap.collector, size_class, page);
  }
  return pop(&size_class->pages[kAvailable]);
}

void handOut(Global* global, Page* page, FreeRun* run) {
  Collector* collector = global->heap.collector;
  SizeClass* size_class = &collector->classes[run - global->heap.free_cells];
  ASAN_UNPOISON_MEMORY_REGION(page, page->size);
  push(&size_class->pages[kNursery], page);
  page->was_empty = page->free_count == page->cell_count;
  const uint32_t bytes = std::exchange(page->free_count, 0) * page->cell_size;
  collector->bytes += bytes;
  charge(global, std::exchange(size_class->uncharged, bytes));
  *run = std::exchange(page->free_cells, {});
}

uint32_t cellSizeOf(const Global* global, const FreeRun* run) { return kCellSizes[run - global->heap.free_cells]; }

// Empty pages that the program has done without since the last collection, for its garbage now has other sizes.
void retireIdlePages(Global* global, SizeClass* size_class) {
  Page** list = &size_class->pages[kAvailable];
  while (*list != nullptr && (*list)->free_count == (*list)->cell_count) retirePage(global, pop(list));
}

void takeBackFreeCells(Global* global, int index) {
  global->heap.free_cells[index] = {};
  global->heap.collector->classes[index].uncharged = 0;
}

template <typename Visit>
void forEachPage(SizeClass* size_class, Visit visit) {
  for (int list = 0; list < kPageListCount; list++) {
    for (Page* page : {size_class->pages[list], size_class->unswept[list]}) {
      while (page != nullptr) visit(pop(&page));
    }
  }
}

template <typename Visit>
void forEachCell(Page* page, Visit visit) {
  for (size_t index = 0; index < page->cell_count; index++) {
    auto* object = reinterpret_cast<Object*>(page->cells() + index * page->cell_size);
    if (object->kind != Tag::Nil) visit(object);
  }
}

}  // namespace

bool tryRefillRun(Global* global, FreeRun* run) {
  SizeClass* size_class = &global->heap.collector->classes[run - global->heap.free_cells];
  Page* page = findPage(global, size_class);
  if (page == nullptr) page = tryNewPage(global, size_class, cellSizeOf(global, run));
  if (page != nullptr) handOut(global, page, run);
  return page != nullptr;
}

void* tryRefillCells(Global* global, FreeRun* run) {
  return tryRefillRun(global, run) ? takeFromRun(run, cellSizeOf(global, run)) : nullptr;
}

void* refillCells(Global* global, FreeRun* run) {
  const uint32_t cell_size = cellSizeOf(global, run);
  if (!tryRefillRun(global, run))
    handOut(global, formatPage(overdraw(global), kOverdraftPageSize, cell_size, PageOrigin::Overdraft), run);
  return takeFromRun(run, cell_size);
}

size_t sweepYoung(Global* global) {
  Collector* collector = global->heap.collector;
  for (int index = 0; index < kSizeClassCount; index++) {
    SizeClass* size_class = &collector->classes[index];
    takeBackFreeCells(global, index);
    if (size_class->pages[kNursery] == nullptr) retireIdlePages(global, size_class);
    while (Page* page = pop(&size_class->pages[kNursery])) {
      sweepYoungPage(global, page);
      filePage(collector, size_class, page);
    }
  }
  std::ranges::fill(global->heap.has_special_cell, false);
  size_t promoted_bytes = 0;
  for (LargeHeader* ring = &collector->young_large; ring->next != ring;) {
    LargeHeader* header = ring->next;
    if (header->size > kLargestPageSize && collector->isLive(header->object())) promoted_bytes += header->size;
    collector->large_garbage += sweepFirstLarge(global, ring);
  }
  return promoted_bytes;
}

void beginSweep(Global* global) {
  Collector* collector = global->heap.collector;
  for (int index = 0; index < kSizeClassCount; index++) {
    SizeClass* size_class = &collector->classes[index];
    takeBackFreeCells(global, index);
    for (int list = 0; list < kPageListCount; list++) {
      size_class->unswept[list] = std::exchange(size_class->pages[list], nullptr);
    }
  }
  moveRing(&collector->young_large, &collector->unswept_large);
  moveRing(&collector->old_large, &collector->unswept_large);
  collector->sweep_class = 0;
}

bool sweepSome(Global* global, int64_t* budget) {
  Collector* collector = global->heap.collector;
  while (collector->unswept_large.next != &collector->unswept_large) {
    if (*budget <= 0) return false;
    collector->live_bytes -= std::min(collector->live_bytes, sweepFirstLarge(global, &collector->unswept_large));
    *budget -= kMaxCellSize / 2;
  }
  while (collector->sweep_class < kSizeClassCount) {
    if (*budget <= 0) return false;
    SizeClass* size_class = &collector->classes[collector->sweep_class];
    Page* page = popUnswept(size_class);
    if (page == nullptr) {
      collector->sweep_class++;
      continue;
    }
    *budget -= page->size / 2;  // sweeping a byte is cheaper than marking one
    sweepOldPage(global, page);
    if (page->free_count == page->cell_count) {
      retirePage(global, page);
    } else {
      filePage(collector, size_class, page);
    }
  }
  return true;
}

void releaseSparePages(Global* global) {
  Collector* collector = global->heap.collector;
  while (Page* page = pop(&collector->spare_pages)) freePage(global, page);
  collector->spare_bytes = 0;
}

void releaseAllPages(Global* global) {
  Collector* collector = global->heap.collector;
  forEachPage(&collector->classes[sizeClassOf(sizeof(Prototype))], [global](Page* page) {
    forEachCell(page, [global](Object* object) {
      if (object->kind == Tag::Prototype) releaseObject(global, object);
    });
  });
  for (SizeClass& size_class : collector->classes) {
    forEachPage(&size_class, [global](Page* page) { freePage(global, page); });
  }
  releaseSparePages(global);
}

size_t unusedCellBytes(const Global* global) {
  size_t bytes = 0;
  for (int index = 0; index < kSizeClassCount; index++)
    bytes += countFreeBytes(global->heap.free_cells[index], kCellSizes[index]);
  return bytes;
}

bool canAllocatePage(Global* global) {
  Heap& heap = global->heap;
  void* block = heap.tryReallocate(nullptr, 0, kLargestPageSize);
  if (block != nullptr) heap.tryReallocate(block, kLargestPageSize, 0);
  return block != nullptr;
}

void forEachObject(Global* global, void (*visit)(Object*, void*), void* context) {
  Collector* collector = global->heap.collector;
  for (int index = 0; index < kSizeClassCount; index++) {
    clearFreeCells(global->heap.free_cells[index], kCellSizes[index]);
    forEachPage(&collector->classes[index], [](Page* page) { clearFreeCells(page->free_cells, page->cell_size); });
  }
  for (SizeClass& size_class : collector->classes) {
    forEachPage(&size_class, [=](Page* page) { forEachCell(page, [=](Object* object) { visit(object, context); }); });
  }
  for (LargeHeader* ring : {&collector->young_large, &collector->old_large, &collector->unswept_large}) {
    for (LargeHeader* header = ring->next; header != ring; header = header->next) visit(header->object(), context);
  }
}

}  // namespace limb::vm
