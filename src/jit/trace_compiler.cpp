// See trace_compiler.h.
#include "jit/trace_compiler.h"

#include <algorithm>
#include <cstdio>

#include "jit/code/pipeline.h"
#include "jit/record/recorder.h"
#include "jit/tools/dump.h"

namespace limb::jit {

using vm::Transfer;
using Status = Recorder::Status;

TraceCompiler::TraceCompiler(vm::Global* global, const Options& options, Statistics& statistics,
                             const isel::Runtime& runtime)
    : global_(global), options_(options), statistics_(statistics), runtime_(runtime) {}

TraceCompiler::~TraceCompiler() = default;

bool TraceCompiler::isRecording() const { return recorder_ != nullptr && recorder_->status() != Status::Idle; }

// Until the shared code is complete there is nothing to drop, which being unavailable says.
template <typename Prepare>
bool TraceCompiler::restart(Prepare prepare) {
  is_unavailable_ = true;
  bool is_prepared = false;
  const bool has_memory = whileMemoryLasts([&] {
    is_prepared = prepare();
    if (is_prepared) space_.emitSharedCode(*pipeline_);
  });
  is_unavailable_ = !has_memory || !is_prepared;
  applyStress();
  return !is_unavailable_;
}

bool TraceCompiler::start() {
  if (pipeline_ != nullptr || is_unavailable_) return !is_unavailable_;
  return restart([this] {
    if (!space_.open(kFirstCodeSize)) return false;
    recorder_ = std::make_unique<Recorder>(Recorder::Surroundings{global_, options_, statistics_, space_, traces_});
    pipeline_ = std::make_unique<Pipeline>(options_, statistics_, runtime_);
    return true;
  });
}

// The shared stubs suit one level. A trace that is waiting for this call still leaves through the old ones.
void TraceCompiler::changeCpuLevel() {
  if (pipeline_ == nullptr || is_unavailable_) return;
  dropAllCode();
  restart([this] {
    pipeline_ = std::make_unique<Pipeline>(options_, statistics_, runtime_);
    return true;
  });
}

// Where the cache cannot grow in place, all code is dropped, and it starts again in a larger one.
bool TraceCompiler::makeRoomForCode(size_t size) {
  if (space_.cache().tryMakeRoom(size)) return true;
  const size_t wanted = 4 * (space_.cache().used() + size);
  dropAllCode();
  if (!space_.cache().isAtItsLargest()) restart([&] { return space_.open(wanted); });
  return false;
}

void TraceCompiler::giveUp() {
  dropAllCode();
  is_unavailable_ = true;
}

void TraceCompiler::dropAllCode() {
  if (pipeline_ == nullptr || is_unavailable_) return;
  if (isRecording()) ++statistics_.aborts;
  recorder_->cancel();
  traces_.clear();
  dependencies_.clear();
  space_.clear();
  ++statistics_.flushes;
}

// The stack stays put during a recording, which a move would end at its first call.
void TraceCompiler::applyStress() {
  if (options_.has(Stress::Stack) && !isRecording()) {
    global_->interrupts.fetch_or(vm::kInterruptMoveStack, std::memory_order_relaxed);
  } else {
    global_->interrupts.fetch_and(~uint32_t{vm::kInterruptMoveStack}, std::memory_order_relaxed);
  }
  if (pipeline_ == nullptr) return;
  rewrites_.limit = options_.rewrite_limit;
  rewrites_.observe = [](dag::RewriteWatch& watch) {
    if (watch.count == watch.limit) std::fprintf(stderr, "limb: rewrite %lu is %s\n", watch.count, watch.last);
  };
  dag::RewriteWatch* watch = options_.rewrite_limit == UINT32_MAX ? nullptr : &rewrites_;
  recorder_->builder.watch(watch);
  pipeline_->watch(watch);
}

bool TraceCompiler::hasMemoryToCompile() const {
  return traces_.footprint() < global_->heap.limit / kLimitPerTraceByte && global_->heap.hasRoomFor(kLargeTrace);
}

bool TraceCompiler::mayRecord() {
  if (!start()) return false;
  const uint64_t flushes = statistics_.flushes;
  stopRecording();
  const size_t used = space_.unsharedBytes();
  const size_t dead = traces_.deadBytes();
  const bool is_full = used > (options_.has(Stress::Cache) ? kStressedCodeSize : kMostCodeSize);
  const bool is_short = !hasMemoryToCompile();
  if (is_full || traces_.isOutOfEntries() || ((is_short || dead > kLeastDeadCode) && dead > used / 2)) dropAllCode();
  if (!is_short && !is_unavailable_) makeRoomForCode(CodeSpace::kStubRoom);
  recording_time_ = {};
  return !is_short && !is_unavailable_ && statistics_.flushes == flushes && statistics_.traces < options_.trace_limit;
}

void TraceCompiler::recordEntry(lua_State* state, Entry& entry) { recorder_->startAtEntry(state, entry); }

void TraceCompiler::recordExit(lua_State* state, Trace& parent, uint32_t exit_index, bool is_usual_way) {
  recorder_->startAtExit(state, parent, exit_index, is_usual_way);
}

Transfer TraceCompiler::record(lua_State* state) {
  if (!isRecording()) return Transfer::Resume;
  // A C function may run for any length of time between two steps.
  if (recorder_->hasFullCall()) recording_time_ = {};
  whileMemoryLasts([&] {
    recorder_->step(state);
    if (recorder_->status() != Status::Recording) conclude();
  });
  if (options_.has(Stress::Stack)) applyStress();
  if (!isRecording()) return Transfer::Resume;
  if (recorder_->hasFullCall()) recording_time_.lap(statistics_.record_ns);
  return Transfer::Record;
}

void TraceCompiler::stopRecording() {
  if (!isRecording()) return;
  recording_time_ = {};
  whileMemoryLasts([this] {
    recorder_->cut();
    conclude();
  });
}

void TraceCompiler::conclude() {
  recording_time_.lap(statistics_.record_ns);
  CompileJob* job = recorder_->finish();
  const char* problem = job != nullptr ? compile(*job) : recorder_->dropReason();
  if (problem == nullptr) return;
  ++statistics_.aborts;
  if (options_.dumps(Stage::Trace)) std::fprintf(stderr, "---- recording dropped: %s\n", problem);
}

const char* TraceCompiler::compile(CompileJob& job) {
  job.trace->number = static_cast<uint32_t>(statistics_.traces + 1);
  job.trace->address = space_.cache().next();
  job.trace->first_exit = traces_.exitCount();
  if (const char* problem = pipeline_->prepare(job, space_.stubs())) return problem;
  const std::span<const uint8_t> bytes = pipeline_->emit(job);
  if (!makeRoomForCode(bytes.size())) return "the code cache is full";

  Stopwatch watch;
  Trace& trace = traces_.install(job, bytes);
  dependencies_.add(trace, job.dependencies);
  policy_.countTrace();
  if (options_.writes_perf_map) addToPerfMap(trace);
  watch.lap(statistics_.install_ns);
  return nullptr;
}

void TraceCompiler::invalidate(vm::Object* object, vm::String* key) {
  if (isRecording() && recorder_->dependsOn(object, key)) recorder_->drop("a constant changed");
  dependencies_.invalidate(object, key);
  if (space_.isDenied()) giveUp();
}

void TraceCompiler::finishMarking(bool is_young_collection) {
  dependencies_.finishMarking(is_young_collection);
  const bool is_under_way = recorder_ != nullptr && recorder_->status() == Status::Recording;
  if (is_under_way && !dependencies_.survives(recorder_->trace())) recorder_->drop("a constant was collected");
  if (space_.isDenied()) giveUp();
}

}  // namespace limb::jit
