// From a recorded graph to machine code: optimize, vectorize, legalize, check for progress, select, allocate and emit.
#pragma once

#include "dag/passes/optimize.h"
#include "dag/passes/vectorize.h"
#include "jit/code/compile_job.h"
#include "jit/runtime/routines.h"
#include "jit/tools/options.h"
#include "jit/tools/statistics.h"
#include "legalize/legalize.h"

namespace limb::jit {

// They keep their working memory from one trace to the next.
struct Passes {
  Passes(isel::CpuLevel level, const isel::Runtime& runtime)
      : legalizer(isel::targetFor(level)), backend(level, runtime) {}

  dag::Optimizer optimizer;
  dag::Vectorizer vectorizer;
  legalize::Legalizer legalizer;
  isel::Backend backend;
};

// Runs the passes for one state. Bytes that it gives are valid until the next call.
class Pipeline {
 public:
  Pipeline(Passes& passes, const Options& options, Statistics& statistics)
      : passes_(passes), options_(options), statistics_(statistics) {}

  // Leaves the job's graph legal. Gives null, or why the trace must not run.
  const char* prepare(CompileJob& job, const isel::Stubs& stubs);
  // The code of a prepared job, whose trace has its address and its first exit number.
  std::span<const uint8_t> emit(CompileJob& job, const isel::Stubs& stubs);

  // The code that all traces share.
  std::span<const uint8_t> emitStubs(uint8_t* address, TraceData& data, isel::Stubs& stubs);
  std::span<const uint8_t> emitRoutine(uint8_t* address, Routine build, TraceData& data, const isel::Stubs& stubs);

 private:
  void inspect(const CompileJob& job, Stage stage, const char* name) const;
  dag::Vectorizer::Result vectorize(CompileJob& job);
  void judgeVectorized(CompileJob& job, dag::Vectorizer::Result result);

  Passes& passes_;
  const Options& options_;
  Statistics& statistics_;
};

}  // namespace limb::jit
