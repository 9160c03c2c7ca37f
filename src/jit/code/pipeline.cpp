// See pipeline.h.
#include "jit/code/pipeline.h"

#include <cstdlib>

#include "dag/ir/verify.h"
#include "dag/text/text.h"
#include "jit/code/progress.h"
#include "jit/tools/dump.h"
#include "legalize/target.h"

namespace limb::jit {
namespace {

// For --stress=verify.
void abortOnFault(const CompileJob& job, const char* stage, const std::string& fault) {
  if (fault.empty()) return;
  printStage(*job.trace, stage, dag::toText(job.graph) + fault + "\n");
  std::abort();
}

Passage passageOf(const CompileJob& job, const isel::Stubs& stubs) {
  const Entry* entry = job.trace->entry;
  return {.must_poll_first = entry != nullptr && entry->site->position.phase != Phase::Returned,
          .has_advanced = job.has_advanced,
          .unwind = stubs.unwind};
}

uint32_t guardsBeforeLoop(const dag::Graph& graph) {
  uint32_t guards = 0;
  for (const dag::Node& node : graph.nodes) {
    if (node.op == dag::Op::LoopHead) return guards;
    guards += node.op == dag::Op::Guard ? 1 : 0;
  }
  return 0;
}

// Times the stages that the back end reports.
struct BackendLaps {
  static void next(void* data) {
    auto* laps = static_cast<BackendLaps*>(data);
    laps->watch.lap(*laps->totals[laps->done++]);
  }
  uint64_t* totals[2];
  Stopwatch watch;
  int done = 0;
};

}  // namespace

void Pipeline::inspect(const CompileJob& job, Stage stage, const char* name) const {
  if (options_.has(Stress::Verify)) abortOnFault(job, name, dag::verify(job.graph));
  if (options_.dumps(stage)) printStage(*job.trace, name, stage == Stage::Trace ? job.listing : dag::toText(job.graph));
}

dag::Vectorizer::Result Pipeline::vectorize(CompileJob& job) {
  if (job.graph.nodes.back().op != dag::Op::Repeat || !job.builder.allows("vectorize")) return {};
  const dag::Type longest = dag::Type::vector(dag::kI8, 64);
  return passes_.vectorizer.run(job.graph, isel::targetFor(options_.level()).layoutOf(longest).part.byteCount());
}

// Only the legal graph shows what the vectors cost on this machine.
void Pipeline::judgeVectorized(CompileJob& job, dag::Vectorizer::Result result) {
  if (result.lanes != 0 && dag::keepBlockIfFaster(job.graph, result.lanes)) return void(++statistics_.vectorized_loops);
  if (result.lanes != 0) result.refusal = "vectors would be no faster at this CPU level";
  if (result.refusal == nullptr || options_.report != Report::Text) return;
  const Position& start = job.trace->entry->site->position;
  ++statistics_.scalar_causes[placeOf(start.frames.back().prototype, start.pc) + " (" + result.refusal + ")"];
}

const char* Pipeline::prepare(CompileJob& job, const isel::Stubs& stubs) {
  Stopwatch watch;
  statistics_.nodes += job.graph.size();
  inspect(job, Stage::Trace, "bytecode");
  passes_.optimizer.run(job.builder);
  const dag::Vectorizer::Result vectorized = vectorize(job);
  watch.lap(statistics_.optimize_ns);
  inspect(job, Stage::Dag, "dag");
  passes_.legalizer.run(job.graph);
  judgeVectorized(job, vectorized);
  job.trace->peeled_exits = guardsBeforeLoop(job.graph);
  const char* stall = findStall(job.graph, passageOf(job, stubs));
  watch.lap(statistics_.legalize_ns);
  inspect(job, Stage::Legal, "legal");
  if (stall != nullptr && options_.has(Stress::Verify)) abortOnFault(job, "progress", stall);
  return stall;
}

std::span<const uint8_t> Pipeline::emit(CompileJob& job, const isel::Stubs& stubs) {
  passes_.backend.useStubs(stubs);
  Trace& trace = *job.trace;
  std::string listing;
  BackendLaps laps{{&statistics_.select_ns, &statistics_.allocate_ns}};
  const isel::Request request{
      trace.address,
      trace.first_exit,
      trace.parent != nullptr ? &job.inheritance : nullptr,
      options_.dumps(Stage::Asm) ? &listing : nullptr,
      {.few_registers = options_.has(Stress::Registers), .stage_done = BackendLaps::next, .data = &laps}};
  const std::span<const uint8_t> bytes = passes_.backend.compile(job.graph, request, trace.code);
  laps.watch.lap(statistics_.emit_ns);
  if (options_.dumps(Stage::Asm)) printStage(trace, "asm", listing);
  return bytes;
}

std::span<const uint8_t> Pipeline::emitStubs(uint8_t* address, TraceData& data, isel::Stubs& stubs) {
  return passes_.backend.emitStubs(address, &data.dispatch_return, stubs);
}

std::span<const uint8_t> Pipeline::emitRoutine(uint8_t* address, Routine build, TraceData& data,
                                               const isel::Stubs& stubs) {
  dag::Graph graph;
  dag::Builder builder(graph);
  build(builder, data, stubs);
  passes_.legalizer.run(graph);
  isel::Code code;
  return passes_.backend.compile(graph, {.address = address}, code);
}

}  // namespace limb::jit
