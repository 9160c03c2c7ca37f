// Where a trace ends: which calls it inlines, which loops it unrolls, and how many copies a join may have.
//
// Going on is free at run time, and lets the optimizer see more. But whatever follows is then compiled once more for
// each way that leads to it, so a row of ten `if`s could take a thousand traces. Ending costs a link, through which
// values pass on the stack, and keeps the code linear in the program.
#pragma once

#include "jit/code/flow.h"
#include "jit/record/next.h"

namespace limb::jit {

class Recorder;

class Boundaries {
 public:
  // Before each instruction. Ends the trace, or drops it, if this is the place for that.
  bool endsHere(Recorder& recorder, Arrival arrival);

 private:
  bool unrolls(Recorder& recorder, const Loop& loop);
  bool stopsAtJoin(Recorder& recorder);

  int unrolled_ = 0;              // instructions
  bool has_passed_join_ = false;  // and has yet to reach a place where it could end
};

}  // namespace limb::jit
