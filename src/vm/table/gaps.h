// The map of a dictionary's gaps, which lets a traversal jump over cleared entries.
//
// Entries are in the order of insertion, so when the oldest keys leave, the cleared ones lie in one long run at the
// front. `next(t)` would walk all of it at each call. So the map has a bit for each *group* of entries, which a
// traversal turns off when it finds the whole group cleared. Above those is a bit for each of their words, and so on up
// to a single word. A bit that is on promises nothing, so adding and clearing entries leave the map alone. Only a store
// into a cleared entry has to tell it.
#pragma once

#include "vm/table/dictionary.h"

namespace limb::vm {

// The bytes of the map. A small dictionary has none.
size_t gapMapSize(uint32_t capacity);
void resetGapMap(Dictionary* dictionary);

// The index of the first present entry from `index` on, or else at least `count`.
uint64_t skipGap(Dictionary* dictionary, uint64_t index);
bool isInMappedGap(Dictionary* dictionary, uint64_t index);

// For the value of an entry that is set again.
void noteRefill(Dictionary* dictionary, const Value* place);

}  // namespace limb::vm
