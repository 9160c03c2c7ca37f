// What a hot exit may call for in place of a plain side trace.
//
// A trace is recorded from one run, which may have been a poor sample. A guess that turns out wrong, or a short branch
// that goes both ways, is better served by recording the trace again than by leaving it each time.
//
// A loop is optimized for the one way through it that was recorded. A pass that goes another way leaves by an exit,
// and comes back in at the top, where all that was hoisted out of the loop is done again: a *side pass*. When side
// passes come in long runs, as after a change of phase, they move on to another copy of the loop. When they go on for
// very long, the loop is recompiled.
#pragma once

#include "jit/code/trace_table.h"

namespace limb::jit {

class Reviser {
 public:
  explicit Reviser(TraceTable& traces) : traces_(traces) {}

  // Kills the trace, and gives true, if a new recording would do better than a side trace at this exit.
  bool recordsAgain(Trace& trace, uint32_t exit_index);

  // For an exit from the first pass of a loop, which has just been taken.
  void noteFirstPassExit(const lua_State* state, const Trace& trace, uint32_t exit_index);
  // Whether the side trace of this exit should lead to another copy of the loop. That is counted as granted.
  bool claimsAlternative(Trace& trace, uint32_t exit_index);
  // For a loop whose count of side passes has run out.
  void recompileIfStale(Entry& loop);

 private:
  bool widen(const Trace& trace, uint32_t exit_index);
  bool isUsualWay(const Trace& trace, uint32_t exit_index) const;

  // How many passes in a row of a numeric loop have left by one exit.
  struct Streak {
    uint32_t exit;
    uint64_t passes_left;
    int length;
  };

  TraceTable& traces_;
  Streak streak_{};
};

}  // namespace limb::jit
