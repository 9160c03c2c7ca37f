// The cells of one page: finding the dead ones, and keeping the free ones in runs.
//
// A free cell may hold what is left of an object, but has neither a colour nor kMarkNeedsRelease, so a sweep treats it
// as one more dead object and need not write to it.
#pragma once

#include "vm/gc/collector_state.h"

namespace limb::vm {

// Makes every cell free, whatever the memory held.
void formatCells(Page* page);

// Makes runs of the dead cells, in the order of their addresses. Gives the bytes freed.
size_t sweepPage(Global* global, Page* page);
// The same for a page in the nursery.
void sweepYoungPage(Global* global, Page* page);

// These follow a run and those after it.
uint32_t countFreeBytes(FreeRun run, size_t cell_size);
void clearFreeCells(FreeRun run, size_t cell_size);  // so that what is left in them is not taken for an object

}  // namespace limb::vm
