// Runs text-in, text-out tests. A file holds traces (dag/text/text.h), each followed by its checks:
//
//   ; RUN: fold optimize          the passes, in order, for this trace and the ones after it
//   ; CHECK: [[R:%\w+]] = and     a later line contains this; [[NAME:regex]] captures, [[NAME]] repeats, {{regex}}
//   matches ; CHECK-NEXT: return [[R]]    the very next line does ; CHECK-NOT: load             no line between the
//   checks around it does
//
// Traces are parsed with no folding, and verified after each pass. The passes fold, basic, sweep and optimize are built
// in.
#pragma once

#include <span>
#include <string>

#include "dag/ir/builder.h"

namespace limb::dag::testing {

struct Pass {
  const char* name;
  // What a pass writes to `output` is checked in place of the graph's text.
  void (*run)(Graph& graph, std::string& output);
};

// Watches the built-in passes.
RewriteWatch* rewriteWatch();

// The arguments are files, after an optional --print that shows each output. Gives the exit code.
int runTextTests(int argc, char** argv, std::span<const Pass> passes = {});

}  // namespace limb::dag::testing
