// Pages of equal cells: handing out their runs of free cells, and sweeping them.
//
// A page whose free cells were handed out since the last collection is in the nursery, and only such pages hold young
// objects. A young collection sweeps just those, while they are still in the cache. A free cell may hold what is left
// of an object, but has neither a colour nor kMarkNeedsRelease, so the sweep treats it as one more dead one.
#include <emmintrin.h>
#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <bit>
#include <cassert>
#include <utility>

#include "vm/gc/collector_state.h"
#include "vm/gc/storage.h"

namespace limb::vm {
namespace {

constexpr uint32_t kFirstPageSize = 512;
constexpr uint32_t kSmallPageSize = 1024;  // up to here pages grow slowly, since a new state fills only a few
constexpr int kSweepsPerRefill = 8;
constexpr size_t kReserveSize = 1024 * 1024;

constexpr size_t kCellsAtOnce = 64;
constexpr uint8_t kSpecialMarks = kMarkColours | kMarkNeedsRelease;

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
    global->heap.footprint -= page->size;
    std::free(page);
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

void clearHeader(char* cell) { *reinterpret_cast<Object*>(cell) = {}; }

// Puts the cells from `first` to `last` before the page's other free ones.
void addRun(Page* page, char* first, char* last) {
  const FreeRun next = std::exchange(page->free_cells, {first, last});
  *reinterpret_cast<RunLink*>(last) = {0, static_cast<uint32_t>(next.last - next.first), next.first};
  for (char* cell = first; cell <= last; cell += page->cell_size)
    ASAN_POISON_MEMORY_REGION(cell + sizeof(RunLink), page->cell_size - sizeof(RunLink));
}

void freeAllCells(Page* page) {
  page->free_cells = {};
  page->free_count = page->cell_count;
  addRun(page, page->cells(), page->cells() + size_t{page->cell_count - 1U} * page->cell_size);
}

// Makes a page of a block, with every cell free.
Page* formatPage(void* block, uint32_t size, uint32_t cell_size, PageOrigin origin) {
  ASAN_UNPOISON_MEMORY_REGION(block, size);
  auto* page = static_cast<Page*>(block);
  const auto count = static_cast<uint16_t>((size - sizeof(Page)) / cell_size);
  *page = {.size = size, .cell_size = cell_size, .cell_count = count, .origin = origin};
  for (size_t index = 0; index < count; index++) clearHeader(page->cells() + index * cell_size);
  freeAllCells(page);
  return page;
}

Page* tryNewPage(Global* global, SizeClass* size_class, uint32_t cell_size) {
  Collector* collector = global->heap.collector;
  if (Page* spare = pop(&collector->spare_pages)) {
    collector->spare_bytes -= spare->size;
    return spare->cell_size == cell_size ? spare : formatPage(spare, spare->size, cell_size, spare->origin);
  }
  uint32_t size = std::max(
      {kFirstPageSize, size_class->page_size * (size_class->page_size < kSmallPageSize ? 9 : 12) / 8, cell_size});
  size = size >= kLargestPageSize / 2 ? kLargestPageSize : size / cell_size * cell_size + sizeof(Page);
  void* block = size == kLargestPageSize ? tryTakeRegionPage(global) : nullptr;
  const PageOrigin origin = block != nullptr ? PageOrigin::Region : PageOrigin::Allocator;
  if (block == nullptr) block = global->heap.tryReallocate(nullptr, 0, size);
  if (block == nullptr) return nullptr;
  size_class->page_size = size;
  if (size == kLargestPageSize && collector->reserve == nullptr) collector->reserve = std::malloc(kReserveSize);
  return formatPage(block, size, cell_size, origin);
}

Page* overdrawPage(Global* global, uint32_t cell_size) {
  Collector* collector = global->heap.collector;
  constexpr uint32_t kSize = sizeof(Page) + 2 * kMaxCellSize;
  std::free(std::exchange(collector->reserve, nullptr));
  void* block = std::malloc(kSize);
  if (block == nullptr) std::abort();
  collector->is_overdrawn = true;
  global->heap.footprint += kSize;
  global->interrupts |= global->heap.isFarPastLimit() ? kInterruptCollect | kInterruptMemory : kInterruptCollect;
  return formatPage(block, kSize, cell_size, PageOrigin::Overdraft);
}

// A bit for each of the marks that has one of these bits.
uint64_t cellsWith(const uint8_t* marks, uint8_t bits) {
  uint64_t cells = 0;
  for (size_t index = 0; index < kCellsAtOnce; index += sizeof(__m128i)) {
    const __m128i some = _mm_load_si128(reinterpret_cast<const __m128i*>(marks + index));
    const __m128i lack =
        _mm_cmpeq_epi8(_mm_and_si128(some, _mm_set1_epi8(static_cast<char>(bits))), _mm_setzero_si128());
    cells |= static_cast<uint64_t>(_mm_movemask_epi8(lack)) << index;
  }
  return ~cells;
}

// Gives a bit for each live one of up to 64 cells, and releases the dead. Which is which is as good as random, so the
// walk has no branch on it.
uint64_t sweepCells(Global* global, const Page* page, char* first, size_t count) {
  const uint8_t live_colour = global->heap.collector->live_colour;
  const size_t cell_size = page->cell_size;
  // The page that followed in its list is swept next.
  const uintptr_t to_next_page =
      page->next == nullptr ? 0 : reinterpret_cast<uintptr_t>(page->next) - reinterpret_cast<uintptr_t>(page);
  alignas(16) uint8_t marks[kCellsAtOnce] = {};
  for (size_t index = 0; index < count; index++) {
    const char* cell = first + index * cell_size;
    __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(cell) + to_next_page));
    marks[index] = reinterpret_cast<const Object*>(cell)->mark;
  }
  const uint64_t live = cellsWith(marks, live_colour);
  for (uint64_t rest = cellsWith(marks, kSpecialMarks) & ~live; rest != 0; rest &= rest - 1) {
    auto* object = reinterpret_cast<Object*>(first + std::countr_zero(rest) * cell_size);
    if ((object->mark & kMarkNeedsRelease) != 0) releaseObject(global, object);
    *object = {};
  }
  return live;
}

size_t takeHighestBit(uint64_t* bits) {
  const int index = 63 - std::countl_zero(*bits);
  *bits ^= uint64_t{1} << index;
  return index;
}

// Makes runs of the dead cells, in the order of their addresses. Gives the bytes freed.
size_t sweepPage(Global* global, Page* page) {
  const size_t cell_size = page->cell_size;
  size_t free_count = page->cell_count;
  char* last_dead = page->cells() + (free_count - 1) * cell_size;
  page->free_cells = {};
  for (size_t left = page->cell_count; left != 0;) {
    const size_t count = std::min(left, kCellsAtOnce);
    left -= count;
    char* first = page->cells() + left * cell_size;
    const uint64_t live = sweepCells(global, page, first, count);
    for (uint64_t tops = live & ~(live >> 1), bottoms = live & ~(live << 1); tops != 0;) {
      const size_t top = takeHighestBit(&tops);
      const size_t bottom = takeHighestBit(&bottoms);
      if (first + top * cell_size != last_dead) addRun(page, first + (top + 1) * cell_size, last_dead);
      last_dead = first + bottom * cell_size - cell_size;
      free_count -= top + 1 - bottom;
    }
  }
  if (last_dead >= page->cells()) addRun(page, page->cells(), last_dead);
  const size_t freed = (free_count - page->free_count) * cell_size;
  page->free_count = static_cast<uint16_t>(free_count);
  global->heap.collector->bytes -= freed;
  return freed;
}

// For a page in the nursery. It may give true for the sake of another page.
bool mayHaveSpecialCell(const Heap& heap, Page* page) {
  bool is_noted = !page->was_empty;
  const char* end = reinterpret_cast<char*>(page) + page->size;
  for (const char* place = page->cells(); place < end + kPatchSize; place += kPatchSize)
    is_noted |= heap.has_special_cell[Heap::patchOf(std::min(place, end - 1))];
  return is_noted;
}

// Most young objects die, so most pages become empty with no look at their cells.
void sweepYoungPage(Global* global, Page* page) {
  if (mayHaveSpecialCell(global->heap, page)) {
    sweepPage(global, page);
    return;
  }
  for ([[maybe_unused]] size_t index = 0; index < page->cell_count; index++)
    assert((reinterpret_cast<Object*>(page->cells() + index * page->cell_size)->mark & kSpecialMarks) == 0);
  global->heap.collector->bytes -= size_t{page->cell_count} * page->cell_size;
  freeAllCells(page);
}

// A nearly full page is not worth sweeping at every young collection.
void filePage(SizeClass* size_class, Page* page) {
  push(&size_class->pages[page->free_count > page->cell_count / 8 ? kAvailable : kFull], page);
}

void sweepOldPage(Global* global, Page* page) {
  Collector* collector = global->heap.collector;
  collector->live_bytes -= std::min(collector->live_bytes, sweepPage(global, page));
}

Page* findPage(Global* global, SizeClass* size_class) {
  for (int sweeps = 0; size_class->pages[kAvailable] == nullptr && sweeps < kSweepsPerRefill; sweeps++) {
    Page* page = popUnswept(size_class);
    if (page == nullptr) break;
    sweepOldPage(global, page);
    filePage(size_class, page);
  }
  return pop(&size_class->pages[kAvailable]);
}

void* refill(Global* global, FreeRun* run, bool may_overdraw) {
  Collector* collector = global->heap.collector;
  const ptrdiff_t index = run - global->heap.free_cells;
  SizeClass* size_class = &collector->classes[index];
  Page* page = findPage(global, size_class);
  if (page == nullptr) page = tryNewPage(global, size_class, kCellSizes[index]);
  if (page == nullptr && !may_overdraw) return nullptr;
  if (page == nullptr) page = overdrawPage(global, kCellSizes[index]);
  ASAN_UNPOISON_MEMORY_REGION(page, page->size);
  push(&size_class->pages[kNursery], page);
  page->was_empty = page->free_count == page->cell_count;
  const uint32_t bytes = std::exchange(page->free_count, 0) * page->cell_size;
  collector->bytes += bytes;
  charge(global, std::exchange(size_class->uncharged, bytes));
  size_class->counted = nullptr;
  *run = std::exchange(page->free_cells, {});
  return takeFromRun(run, page->cell_size);
}

void takeBackFreeCells(Global* global, int index) {
  global->heap.free_cells[index] = {};
  global->heap.collector->classes[index].uncharged = 0;
}

FreeRun runAfter(FreeRun run) { return reinterpret_cast<const RunLink*>(run.last)->run(); }

uint32_t countFreeBytes(FreeRun run, size_t cell_size) {
  size_t bytes = 0;
  for (; run.first != nullptr; run = runAfter(run)) bytes += run.last - run.first + cell_size;
  return bytes;
}

// So that what is left in them is not taken for an object.
void clearFreeCells(FreeRun run, size_t cell_size) {
  for (; run.first != nullptr; run = runAfter(run)) {
    for (char* cell = run.first; cell != run.last; cell += cell_size) clearHeader(cell);
  }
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

void* refillCells(Global* global, FreeRun* run) { return refill(global, run, true); }
void* tryRefillCells(Global* global, FreeRun* run) { return refill(global, run, false); }

void sweepYoung(Global* global) {
  Collector* collector = global->heap.collector;
  for (int index = 0; index < kSizeClassCount; index++) {
    SizeClass* size_class = &collector->classes[index];
    takeBackFreeCells(global, index);
    while (Page* page = pop(&size_class->pages[kNursery])) {
      sweepYoungPage(global, page);
      filePage(size_class, page);
    }
  }
  std::ranges::fill(global->heap.has_special_cell, false);
  while (collector->young_large.next != &collector->young_large) sweepFirstLarge(global, &collector->young_large);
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
      filePage(size_class, page);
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
  for (int index = 0; index < kSizeClassCount; index++) {
    SizeClass* size_class = &global->heap.collector->classes[index];
    const FreeRun run = global->heap.free_cells[index];
    if (run.first == nullptr) continue;
    if (run.first != size_class->counted) size_class->counted_bytes = countFreeBytes(run, kCellSizes[index]);
    size_class->counted = run.first;
    bytes += size_class->counted_bytes;
  }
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
