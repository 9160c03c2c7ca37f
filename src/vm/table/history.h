// What a state remembers of its latest tables, to guess about the next ones and to notice guesses that keep losing.
// Only speed and memory depend on any of it.
#pragma once

#include "vm/table/table.h"

namespace limb::vm {

struct SiteSample {
  TableSite* site;
  Table* table;
};

// A table that was given its metatable to hold, and how many in a row have been given that one.
struct RecentHolder {
  Table* table;
  uint32_t count;
};

struct TableHistory {
  static constexpr int kSampleCount = 16;
  static constexpr uint32_t kManyNewClasses = 128;

  SiteSample samples[kSampleCount];
  uint32_t next_sample;
  RecentHolder recent_holders[16];  // by a hash of the metatable
  uint32_t new_classes;             // first uses of young metatables that look like classes; see hasManyNewClasses
  uint32_t shape_debt;              // shapes made for keys, less some for each collection
  size_t reviewed_bytes;            // the size of the heap when its sites were last reviewed, or less
  size_t quiet_bytes;               // they are not reviewed in a smaller heap

  // Whether classes come too fast for most of them to have many objects. The count is halved at each collection. But
  // once this is true it stays so, since compiled code that has adapted counts no more.
  bool hasManyNewClasses() const { return new_classes >= kManyNewClasses; }
};

// At the end of marking. The history keeps no table alive, so it lets go of them all.
void ageTableHistory(Global* global);

}  // namespace limb::vm
