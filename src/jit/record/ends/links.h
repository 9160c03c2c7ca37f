// The ways to end a trace at Recorder::pc, for boundaries.cpp, which decides where to.
#pragma once

#include "jit/record/recorder.h"

namespace limb::jit {

// How many inlining contexts get code of their own at one instruction.
constexpr size_t kMostLoopSites = 4;
constexpr size_t kMostReturnSites = 8;
constexpr size_t kMostJoinSites = 48;

// Comes first. `sequel` is what a side trace does if one of the link's guards fails.
void beginLink(Recorder& recorder, Sequel sequel);
// Goes to an entry for the frames from `first` on. The others become native calls.
void link(Recorder& recorder, size_t first, size_t most_sites);
// False unless the trace is back at its own start, and can repeat.
bool tryCloseLoop(Recorder& recorder);

}  // namespace limb::jit
