// See cells.h.
#include "vm/gc/cells.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <utility>

#include "support/bytes.h"
#include "vm/gc/poison.h"

namespace limb::vm {
namespace {

constexpr size_t kCellsAtOnce = 64;
constexpr uint8_t kSpecialMarks = kMarkColours | kMarkNeedsRelease;

void clearHeader(char* cell) { *reinterpret_cast<Object*>(cell) = {}; }

// Puts the cells from `first` to `last` before the page's other free ones, and notes how many those are.
void addRun(Page* page, char* first, char* last, uint32_t later_count) {
  const FreeRun next = std::exchange(page->free_cells, {first, last});
  *reinterpret_cast<RunLink*>(last) = {later_count << kCountShift, static_cast<uint32_t>(next.last - next.first),
                                       next.first};
  for (char* cell = first; cell <= last; cell += page->cell_size)
    ASAN_POISON_MEMORY_REGION(cell + sizeof(RunLink), page->cell_size - sizeof(RunLink));
}

void freeAllCells(Page* page) {
  page->free_cells = {};
  page->free_count = page->cell_count;
  addRun(page, page->cells(), page->cells() + size_t{page->cell_count - 1U} * page->cell_size, 0);
}

FreeRun runAfter(FreeRun run) { return reinterpret_cast<const RunLink*>(run.last)->run(); }

// They are gathered in a register, since a wide load of bytes that were just stored would stall.
[[gnu::always_inline]] inline uint64_t marksOf(const char* first, size_t count, size_t cell_size,
                                               uintptr_t to_next_page) {
  uint64_t marks = 0;
#pragma GCC unroll 8
  for (size_t index = 0; index < count; index++) {
    const char* cell = first + index * cell_size;
    __builtin_prefetch(reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(cell) + to_next_page));
    marks |= uint64_t{reinterpret_cast<const Object*>(cell)->mark} << 8 * index;
  }
  return marks;
}

// Gives a bit for each live one of up to 64 cells, and releases the dead. Which is which is as good as random, so the
// walk has no branch on it.
uint64_t sweepCells(Global* global, const Page* page, char* first, size_t count) {
  const uint8_t live_colour = global->heap.collector->live_colour;
  const size_t cell_size = page->cell_size;
  // The page that followed in its list is swept next.
  const uintptr_t to_next_page =
      page->next == nullptr ? 0 : reinterpret_cast<uintptr_t>(page->next) - reinterpret_cast<uintptr_t>(page);
  uint64_t live = 0;
  uint64_t special = 0;
  for (size_t index = 0; index < count; index += 8) {
    const char* cell = first + index * cell_size;
    const uint64_t marks = index + 8 <= count ? marksOf(cell, 8, cell_size, to_next_page)
                                              : marksOf(cell, count - index, cell_size, to_next_page);
    live |= uint64_t{support::bytesWithAnyOf(marks, live_colour)} << index;
    special |= uint64_t{support::bytesWithAnyOf(marks, kSpecialMarks)} << index;
  }
  for (uint64_t rest = special & ~live; rest != 0; rest &= rest - 1) {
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

// Whether the cells in use are the page's first, and are all alive. In a heap that is small, and so is swept often,
// most pages stay as the standard libraries filled them.
bool isUnchanged(const Collector* collector, Page* page) {
  if (page->cell_count > kCellsAtOnce) return false;
  const char* end = page->cells() + static_cast<size_t>(page->cell_count - page->free_count) * page->cell_size;
  for (const char* cell = page->cells(); cell != end; cell += page->cell_size) {
    if (!collector->isLive(reinterpret_cast<const Object*>(cell))) return false;
  }
  return true;
}

// For a page in the nursery. It may give true for the sake of another page.
bool mayHaveSpecialCell(const Heap& heap, Page* page) {
  bool is_noted = !page->was_empty;
  const char* end = reinterpret_cast<char*>(page) + page->size;
  for (const char* place = page->cells(); place < end + kPatchSize; place += kPatchSize)
    is_noted |= heap.has_special_cell[Heap::patchOf(std::min(place, end - 1))];
  return is_noted;
}

}  // namespace

size_t sweepOldCells(Global* global, Page* page) {
  return page->size < kLargestPageSize && isUnchanged(global->heap.collector, page) ? 0 : sweepPage(global, page);
}

void formatCells(Page* page) {
  for (size_t index = 0; index < page->cell_count; index++) clearHeader(page->cells() + index * page->cell_size);
  freeAllCells(page);
}

size_t sweepPage(Global* global, Page* page) {
  const size_t cell_size = page->cell_size;
  size_t free_count = page->cell_count;
  size_t listed_count = 0;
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
      if (first + top * cell_size != last_dead) addRun(page, first + (top + 1) * cell_size, last_dead, listed_count);
      listed_count = free_count - (left + top + 1);
      last_dead = first + bottom * cell_size - cell_size;
      free_count -= top + 1 - bottom;
    }
  }
  if (last_dead >= page->cells()) addRun(page, page->cells(), last_dead, listed_count);
  const size_t freed = (free_count - page->free_count) * cell_size;
  page->free_count = static_cast<uint16_t>(free_count);
  global->heap.collector->bytes -= freed;
  return freed;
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

void clearFreeCells(FreeRun run, size_t cell_size) {
  for (; run.first != nullptr; run = runAfter(run)) {
    for (char* cell = run.first; cell != run.last; cell += cell_size) clearHeader(cell);
  }
}

}  // namespace limb::vm
