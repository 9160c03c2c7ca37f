// Choosing the entry that a trace links to, and meeting what that entry assumes.
#pragma once

#include "jit/record/recorder.h"

namespace limb::jit {

// An entry, as the trace being recorded sees it.
struct Destination {
  Entry* entry;
  int shift;  // the recorder's slot that is the entry's slot 0
};

// The position of frames first..last, at `pc` of the last.
Position positionOf(const Recorder& recorder, size_t first, size_t last, int pc);

struct LinkTarget {
  size_t last;        // of the frames
  int pc;             // in that frame
  int returned_slot;  // or 0, for Phase::Running
  size_t most_sites;
  bool may_guard;  // or else only an entry will do whose facts are known
};
// Picks a site for frames first..last, or for just the last if too many sites are there already, and then raises
// `first`. Emits the guards that the chosen entry needs.
Destination chooseEntry(Recorder& recorder, size_t& first, const LinkTarget& target);

// Whether the entry's assumptions hold in the run being recorded, and their guards.
bool canEnter(Recorder& recorder, const Destination& destination, const std::vector<Fact>& facts);
void guardEntry(Recorder& recorder, const Destination& destination, const std::vector<Fact>& facts);

// Writes the frames and slots out, with the entry's unboxed values in their shadows.
void passSlots(Recorder& recorder, const Destination& destination);

bool isUnboxed(const Slot& slot);  // it has no box, and would need one to be flushed
bool hasUnboxed(const Recorder& recorder, int first_slot);
bool isCarriedBy(const Loop& loop, Recorder& recorder, int slot);

}  // namespace limb::jit
