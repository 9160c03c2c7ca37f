// Ending a trace with a jump to another: a *link*. See boundaries.h for where that is done.
//
// Inlined frames that the entry does not have become machine calls, whose returns lead to entries of their own.
#pragma once

#include "jit/record/recorder.h"

namespace limb::jit {

// Goes to an entry for the frames from `first` on. The trace's required facts must be fixed by now.
void link(Recorder& recorder, size_t first, size_t most_sites);
// Ends the trace by calling `target` for the last frame, which is in Phase::Called.
void callThroughEntry(Recorder& recorder, Ref target, Ref argument_count);
void endWithJump(Recorder& recorder, Ref target, std::initializer_list<Ref> arguments);

// What code that may run again and again has to do each time.
void poll(Recorder& recorder);
void countWork(Recorder& recorder);  // for --max-work
// Objects that were sunk add nothing to the collector's debt, yet a loop may be waiting for a collection.
void payForSunkObjects(Recorder& recorder);

}  // namespace limb::jit
