// The cells of one page: finding the dead ones, and keeping the free ones in runs.
//
// A free cell may hold what is left of an object, but has neither a colour nor kMarkNeedsRelease, so a sweep treats it
// as one more dead object and need not write to it.
#pragma once

#include "vm/gc/collector_state.h"

namespace limb::vm {

constexpr int kCountShift = 8 * sizeof(Object);  // in RunLink::header

// Makes every cell free, whatever the memory held.
void formatCells(Page* page);

// Makes runs of the dead cells, in the order of their addresses. Gives the bytes freed.
size_t sweepPage(Global* global, Page* page);
// The same in a major cycle, and for a page in the nursery.
size_t sweepOldCells(Global* global, Page* page);
void sweepYoungPage(Global* global, Page* page);

// These cover a run and those after it.
inline size_t countFreeBytes(FreeRun run, size_t cell_size) {
  if (run.first == nullptr) return 0;
  const size_t later_count = reinterpret_cast<const RunLink*>(run.last)->header >> kCountShift;
  return run.last - run.first + (1 + later_count) * cell_size;
}
void clearFreeCells(FreeRun run, size_t cell_size);  // so that what is left in them is not taken for an object

}  // namespace limb::vm
