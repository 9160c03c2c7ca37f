// What a recording yields: all that is needed to compile a trace and to install it.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "dag/ir/builder.h"
#include "jit/code/trace.h"

namespace limb::jit {

struct CompileJob {
  // The graph keeps its memory from one job to the next. The builder still knows it, which saves the optimizer a pass.
  dag::Graph graph;
  dag::Builder builder{graph};

  std::unique_ptr<Trace> trace;          // with its snapshots, and as yet no code
  isel::Inheritance inheritance;         // of a side trace: where its parent leaves each value
  std::vector<Fact> required;            // of an entry's trace: the facts that it relies on
  std::vector<Dependency> dependencies;  // what it takes to be constant
  bool has_advanced = false;             // see progress.h
  std::string listing;                   // its bytecodes, for --dump=trace
};

}  // namespace limb::jit
