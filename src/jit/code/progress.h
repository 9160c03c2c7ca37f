// The rule that compiled code makes progress, which the pipeline checks before it installs a trace.
//
// Side traces form trees, so control can only come back to where it was through an entry or a loop's own back edge.
// Three conditions then keep every such cycle from hanging, or from outrunning a deadline:
//
// 1. A trace hands control on only once a bytecode has been completed since the entry of its tree.
// 2. An entry polls before any guard that can get a side trace, and a loop polls in every pass.
// 3. Entries that are returned to need not poll, because each return uses up a call, which has polled. A trace that
//    reaches them in another way, through the runtime or another thread, polls itself.
//
// A recording rule that breaks one of them loses its trace, and the interpreter runs that code.
#pragma once

#include "dag/ir/graph.h"

namespace limb::jit {

// What the check has to know of a trace besides its graph.
struct Passage {
  bool must_poll_first;  // it starts at an entry, other than one that is returned to
  bool has_advanced;     // by its end, a bytecode has been completed since the entry of its tree
  const void* unwind;    // the stub that returns to whatever frame is then on top
};

// Null, or the condition that the trace breaks.
const char* findStall(const dag::Graph& graph, const Passage& passage);

}  // namespace limb::jit
