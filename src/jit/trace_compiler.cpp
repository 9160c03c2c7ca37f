// See trace_compiler.h.
#include "jit/trace_compiler.h"

#include <algorithm>
#include <cstdio>
#include <utility>

#include "jit/baseline/function_emitter.h"
#include "jit/tools/dump.h"
#include "jit/workspace.h"

namespace limb::jit {

using vm::Transfer;
using Status = Recorder::Status;

TraceCompiler::TraceCompiler(vm::Global* global, const Options& options, Statistics& statistics,
                             const isel::Runtime& runtime)
    : global_(global), options_(options), statistics_(statistics), runtime_(runtime) {}

TraceCompiler::~TraceCompiler() {
  if (is_started_ && workspace_ == nullptr) freeSpareWorkspace();
}

Workspace& TraceCompiler::workspace() {
  if (workspace_ == nullptr || workspace_->level != options_.level()) {
    recorder_ = nullptr;
    workspace_ = borrowWorkspace(options_.level(), runtime_);
  }
  dag::RewriteWatch* watch = options_.rewrite_limit == UINT32_MAX ? nullptr : &rewrites_;
  workspace_->job.builder.watch(watch);
  workspace_->passes.optimizer.watch(watch);
  return *workspace_;
}

Recorder& TraceCompiler::newRecorder(const vm::Prototype* prototype, int pc) {
  if (options_.report == Report::Text) recording_place_ = placeOf(prototype, pc);
  Workspace& memory = workspace();
  const Recorder::Surroundings around{global_, options_, statistics_, space_, traces_};
  recorder_ = nullptr;
  recorder_ = std::make_unique<Recorder>(around, memory.job, memory.slots);
  return *recorder_;
}

// One in which memory ran out may be in any state.
void TraceCompiler::returnIdleWorkspace() {
  if (isRecording() && !is_unavailable_) return;
  recorder_ = nullptr;
  if (!is_unavailable_) returnWorkspace(std::move(workspace_));
  workspace_ = nullptr;
}

bool TraceCompiler::isRecording() const { return recorder_ != nullptr && recorder_->status() != Status::Idle; }

// Until the shared code is complete there is nothing to drop, which being unavailable says.
template <typename Prepare>
bool TraceCompiler::restart(Prepare prepare) {
  is_unavailable_ = true;
  whileMemoryLasts([&] {
    if (!prepare()) return;
    Pipeline pipeline(workspace().passes, options_, statistics_);
    space_.emitSharedCode(pipeline);
    is_unavailable_ = space_.isDenied();
  });
  return !is_unavailable_;
}

bool TraceCompiler::start() {
  if (std::exchange(is_started_, true) || is_unavailable_) return !is_unavailable_;
  return restart([this] { return space_.open(kFirstCodeSize, 0); });
}

// The shared stubs suit one level. A trace that is waiting for this call still leaves through the old ones.
void TraceCompiler::changeCpuLevel() {
  if (!is_started_ || is_unavailable_) return;
  dropAllCode();
  restart([] { return true; });
}

// Where the cache cannot grow in place, all code is dropped, and it starts again in a larger one.
bool TraceCompiler::makeRoom(size_t code_size, size_t data_size) {
  if (space_.tryMakeRoom(code_size, data_size)) return true;
  const size_t wanted_code = 4 * (space_.cache().used() + code_size);
  const size_t wanted_data = 4 * (space_.dataBytes() + data_size);
  dropAllCode();
  if (!space_.cache().isAtItsLargest()) restart([&] { return space_.open(wanted_code, wanted_data); });
  return false;
}

void TraceCompiler::giveUp() {
  dropAllCode();
  is_unavailable_ = true;
}

void TraceCompiler::dropAllCode() {
  if (!is_started_ || is_unavailable_) return;
  if (isRecording()) ++statistics_.aborts;
  if (recorder_ != nullptr) recorder_->cancel();
  traces_.clear();
  dependencies_.clear();
  space_.clear();
  ++statistics_.flushes;
}

void TraceCompiler::countInstructions(bool counts) {
  dropAllCode();
  global_->counts_instructions = counts;
}

// The stack stays put during a recording, which a move would end at its first call.
void TraceCompiler::applyStress() {
  if (options_.has(Stress::Stack) && !isRecording()) {
    global_->interrupts.fetch_or(vm::kInterruptMoveStack, std::memory_order_relaxed);
  } else {
    global_->interrupts.fetch_and(~uint32_t{vm::kInterruptMoveStack}, std::memory_order_relaxed);
  }
  rewrites_.limit = options_.rewrite_limit;
  rewrites_.observe = [](dag::RewriteWatch& watch) {
    if (watch.count == watch.limit) std::fprintf(stderr, "limb: rewrite %lu is %s\n", watch.count, watch.last);
  };
}

bool TraceCompiler::hasMemoryToCompile() const {
  return traces_.footprint() < global_->heap.limit / kLimitPerTraceByte && global_->heap.hasRoomFor(kLargeTrace);
}

bool TraceCompiler::mayCompile(size_t code_size, size_t data_size) {
  if (!start()) return false;
  const uint64_t flushes = statistics_.flushes;
  stopRecording();
  const size_t used = space_.unsharedBytes();
  const size_t dead = traces_.deadBytes();
  const bool is_full =
      used > (options_.has(Stress::Cache) ? kStressedCodeSize : kMostCodeSize) || space_.dataBytes() > kMostDataSize;
  const bool is_short = !hasMemoryToCompile();
  if (is_full || traces_.isOutOfEntries() || ((is_short || dead > kLeastDeadCode) && dead > used / 2)) dropAllCode();
  return !is_short && !is_unavailable_ && makeRoom(code_size, data_size) && statistics_.flushes == flushes;
}

bool TraceCompiler::mayRecord() {
  const bool has_room = mayCompile(CodeSpace::kStubRoom, 0);
  recording_time_ = {};
  return has_room && statistics_.traces < options_.trace_limit;
}

void TraceCompiler::compileFunction(vm::Prototype* prototype, bool trusts_checks) {
  if (prototype->code.size > kLongestFunction) return noteRefusal(prototype, 0, "the function is too long");
  if (!hasMemoryToCompile()) noteRefusal(prototype, 0, "the memory limit is near");
  if (!mayCompile(0, baseline::mostDataFor(prototype))) return;
  Stopwatch watch;
  const size_t data_before = space_.dataBytes();
  auto function = std::make_unique<CompiledFunction>();
  baseline::FunctionEmitter emitter(prototype, space_, workspace().assembler,
                                    {trusts_checks, global_->counts_instructions, global_->foreign.registry != nullptr,
                                     policy_.firstCount(Spot::Loop), policy_.firstCount(Spot::Call)});
  const std::span<const uint8_t> bytes = emitter.run(*function);
  if (!makeRoom(bytes.size())) return;
  if (options_.dumps(Stage::Functions)) printFunction(prototype, *function);
  if (options_.writes_perf_map) addToPerfMap(function->address, function->size, describeFunction(prototype));
  const size_t size = bytes.size() + space_.dataBytes() - data_before + function->points.size() * sizeof(CodePoint);
  traces_.install(prototype, std::move(function), bytes);
  traces_.countMemory(static_cast<ptrdiff_t>(size));
  policy_.spend((kRecordingCost + size) / kFunctionBytesPerTraceByte);
  watch.lap(statistics_.function_ns);
}

void TraceCompiler::noteRefusal(const vm::Prototype* prototype, int pc, const char* reason) {
  if (options_.report != Report::Text) return;
  whileMemoryLasts([&] { ++statistics_.refusal_causes[placeOf(prototype, pc) + " (" + reason + ")"]; });
}

void* TraceCompiler::tryTakeData(size_t size) {
  if (space_.dataBytes() > kMostDataSize || !hasMemoryToCompile() || !space_.tryMakeRoom(0, size)) return nullptr;
  traces_.countMemory(static_cast<ptrdiff_t>(size));
  return space_.takeData(size);
}

void TraceCompiler::recordEntry(lua_State* state, Entry& entry) {
  const isel::QuietFloats quiet;
  const Position& position = entry.site->position;
  newRecorder(position.frames.back().prototype, position.pc).startAtEntry(state, entry);
}

void TraceCompiler::recordExit(lua_State* state, Trace& parent, uint32_t exit_index, bool is_usual_way) {
  const isel::QuietFloats quiet;
  const SnapshotLayout& layout = parent.layoutOf(exit_index);
  newRecorder(parent.framesOf(layout).back().prototype, layout.pc).startAtExit(state, parent, exit_index, is_usual_way);
}

Transfer TraceCompiler::record(lua_State* state) {
  if (!isRecording()) return Transfer::Resume;
  // A C function may run for any length of time between two steps.
  if (recorder_->hasFullCall()) recording_time_ = {};
  whileMemoryLasts([&] {
    const isel::QuietFloats quiet;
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
    const isel::QuietFloats quiet;
    recorder_->cut();
    conclude();
  });
}

void TraceCompiler::conclude() {
  recording_time_.lap(statistics_.record_ns);
  policy_.spend(kRecordingCost);
  CompileJob* job = recorder_->finish();
  const char* problem = job != nullptr ? compile(*job) : recorder_->dropReason();
  if (problem == nullptr) return;
  ++statistics_.aborts;
  if (options_.report == Report::Text) ++statistics_.abort_causes[recording_place_ + " (" + problem + ")"];
  if (options_.dumps(Stage::Trace)) std::fprintf(stderr, "---- recording dropped: %s\n", problem);
}

const char* TraceCompiler::compile(CompileJob& job) {
  job.trace->number = static_cast<uint32_t>(statistics_.traces + 1);
  job.trace->address = space_.cache().next();
  job.trace->first_exit = traces_.exitCount();
  Pipeline pipeline(workspace_->passes, options_, statistics_);
  if (const char* problem = pipeline.prepare(job, space_.stubs())) return problem;
  const std::span<const uint8_t> bytes = pipeline.emit(job, space_.stubs());
  if (!makeRoom(bytes.size())) return "the code cache is full";

  Stopwatch watch;
  Trace& trace = traces_.install(job, bytes);
  dependencies_.add(trace, job.dependencies);
  policy_.spend(trace.size + sizeof(Trace) + trace.recordBytes());
  if (options_.writes_perf_map) addToPerfMap(trace.address, trace.size, describe(trace));
  watch.lap(statistics_.install_ns);
  return nullptr;
}

void TraceCompiler::invalidate(vm::Object* object, vm::String* key) {
  if (isRecording() && recorder_->dependsOn(object, key)) recorder_->drop("a constant changed");
  dependencies_.invalidate(object, key);
  if (space_.isDenied()) giveUp();
}

void TraceCompiler::finishMarking(bool is_young_collection) {
  ++collections_;
  dependencies_.finishMarking(is_young_collection);
  const bool is_under_way = recorder_ != nullptr && recorder_->status() == Status::Recording;
  if (is_under_way && !dependencies_.survives(recorder_->trace())) recorder_->drop("a constant was collected");
  if (space_.isDenied()) giveUp();
}

}  // namespace limb::jit
