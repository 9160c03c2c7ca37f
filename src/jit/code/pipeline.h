// From a recorded graph to machine code: optimize, legalize, check for progress, select, allocate and emit.
#pragma once

#include "dag/passes/optimize.h"
#include "jit/code/compile_job.h"
#include "jit/runtime/routines.h"
#include "jit/tools/options.h"
#include "jit/tools/statistics.h"
#include "legalize/legalize.h"

namespace limb::jit {

// The passes keep their working memory from one trace to the next. Bytes that they give are valid until the next call.
class Pipeline {
 public:
  Pipeline(const Options& options, Statistics& statistics, const isel::Runtime& runtime);

  void watch(dag::RewriteWatch* rewrites) { optimizer_.watch(rewrites); }

  // Leaves the job's graph legal. Gives null, or why the trace must not run.
  const char* prepare(CompileJob& job, const isel::Stubs& stubs);
  // The code of a prepared job, whose trace has its address and its first exit number.
  std::span<const uint8_t> emit(CompileJob& job);

  // The code that all traces share.
  std::span<const uint8_t> emitStubs(uint8_t* address, TraceData& data, isel::Stubs& stubs);
  std::span<const uint8_t> emitRoutine(uint8_t* address, Routine build, TraceData& data, const isel::Stubs& stubs);

 private:
  void inspect(const CompileJob& job, Stage stage, const char* name) const;

  const Options& options_;
  Statistics& statistics_;
  dag::Optimizer optimizer_;
  legalize::Legalizer legalizer_;
  isel::Backend backend_;
};

}  // namespace limb::jit
