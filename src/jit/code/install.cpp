// From a recorded graph to installed code.
#include "jit/code/install.h"

#include <algorithm>
#include <cstdio>
#include <optional>
#include <utility>

#include "dag/ir/verify.h"
#include "dag/text/text.h"
#include "jit/code/progress.h"
#include "jit/engine.h"
#include "jit/record/recorder.h"
#include "jit/tools/dump.h"

namespace limb::jit {

namespace {

constexpr uint32_t kLandingsPerPage = 256;
constexpr size_t kLandingPageSize = kLandingsPerPage * isel::kEntryStubSize;
constexpr size_t kFirstCodeSize = size_t{256} << 10;
constexpr size_t kReserve = size_t{4} << 20;  // beyond the limit, so that the trace that reaches it still fits
constexpr size_t kWidestWindow = size_t{48} << 10;

void* refill(void* context, void* run) {
  return vm::refillCells(static_cast<vm::Global*>(context), static_cast<vm::FreeRun*>(run));
}

// For --stress=verify.
void abortOnFault(const Trace& trace, const char* stage, const dag::Graph& graph, const std::string& fault) {
  if (fault.empty()) return;
  printStage(trace, stage, dag::toText(graph) + fault + "\n");
  std::abort();
}

Passage passageOf(const Recorder& recorder, const isel::Stubs& stubs) {
  const Trace& trace = *recorder.trace;
  return {.must_poll_first = trace.entry != nullptr && trace.entry->site->position.phase != Phase::Returned,
          .has_advanced = trace.starts_advanced || recorder.steps != 0,
          .unwind = stubs.unwind};
}

uint32_t guardsBeforeLoop(const dag::Graph& graph) {
  uint32_t guards = 0;
  for (Ref ref = 0; ref < graph.size(); ++ref) {
    if (graph[ref].op == dag::Op::LoopHead) return guards;
    guards += graph[ref].op == dag::Op::Guard ? 1 : 0;
  }
  return 0;
}

// Adds the time since the last lap to a statistic.
void lap(uint64_t& since, uint64_t& total) {
  const uint64_t now = nanoseconds();
  total += now - since;
  since = now;
}

struct BackendLaps {
  static void next(void* data) {
    auto* laps = static_cast<BackendLaps*>(data);
    lap(laps->since, *laps->totals[laps->done++]);
  }

  uint64_t& since;
  uint64_t* totals[2];
  int done = 0;
};

}  // namespace

bool Engine::start() {
  if (pipeline_ != nullptr || is_unavailable_) return !is_unavailable_;
  is_unavailable_ = true;
  const bool has_memory = whileMemoryLasts([this] {
    if (!openCache(kFirstCodeSize)) return;
    recorder_ = std::make_unique<Recorder>(*this);
    pipeline_ = makePipeline();
    emitSharedCode();
    is_unavailable_ = false;
  });
  applyStress();
  return has_memory && !is_unavailable_;
}

bool Engine::openCache(size_t code_size) {
  auto cache = std::make_unique<CodeCache>();
  if (!cache->open(sizeof(TraceData) + kMostEntries * sizeof(void*), code_size, options_.code_limit + kReserve))
    return false;
  if (cache_ != nullptr) outgrown_caches_.emplace_back().swap(cache_);
  cache_ = std::move(cache);
  return true;
}

// Where the cache cannot grow in place, all code is dropped, and it starts again in a larger one.
bool Engine::makeRoomForCode(size_t size) {
  if (cache_->tryMakeRoom(size)) return true;
  const size_t wanted = 4 * (cache_->used() + size);
  dropAllCode();
  if (cache_->isAtItsLargest()) return false;
  bool has_moved = false;
  is_unavailable_ = true;
  const bool has_memory = whileMemoryLasts([&] {
    has_moved = openCache(wanted);
    if (has_moved) emitSharedCode();
  });
  is_unavailable_ = !has_memory || !has_moved;
  applyStress();
  return false;
}

std::unique_ptr<Pipeline> Engine::makePipeline() const {
  const isel::Runtime runtime{
      .refill = refill, .exit = leaveTrace, .stack_pointer_offset = offsetof(vm::Global, compiled_stack_pointer)};
  return std::make_unique<Pipeline>(options_.level(), runtime);
}

void Engine::emitSharedCode() {
  isel::Stubs stubs{};
  cache_->append(pipeline_->backend.emitStubs(cache_->next(), &data().dispatch_return, stubs));
  recorder_->builder.watch(nullptr);
  landing_pages_.clear();
  landings_.clear();
  for (const SharedRoutine& routine : sharedRoutines()) data().*routine.slot = emitRoutine(routine.build, stubs);
  cache_->endPage();  // a waiting trace leaves through the stubs, whatever becomes of its own code
  shared_code_size_ = cache_->used();
  if (!cache_->isDenied()) stubs_ = stubs;
}

const void* Engine::emitRoutine(Routine build, const isel::Stubs& stubs) {
  recorder_->builder.reset();
  build(recorder_->builder, data(), stubs);
  pipeline_->legalizer.run(recorder_->graph);
  isel::Code code;
  uint8_t* address = cache_->next();
  cache_->append(pipeline_->backend.compile(recorder_->graph, {.address = address}, code));
  return address;
}

// Landings are written a page at a time, so that a new entry costs no system call.
const void* Engine::landingFor(uint32_t index) {
  if (index / kLandingsPerPage == landing_pages_.size()) {
    uint8_t bytes[kLandingPageSize];
    for (uint32_t each = 0; each < kLandingsPerPage; ++each) {
      const size_t offset = each * isel::kEntryStubSize;
      isel::writeEntryStub(bytes + offset, cache_->next() + offset, kLandingFlag | (index + each), stubs_);
    }
    landing_pages_.push_back(cache_->next());
    cache_->append(bytes);
  }
  return landing_pages_[index / kLandingsPerPage] + index % kLandingsPerPage * isel::kEntryStubSize;
}

const char* Engine::compile() {
  Trace& trace = *recorder_->trace;
  dag::Graph& graph = recorder_->graph;
  uint64_t since = nanoseconds();
  const auto show = [&](Stage stage, const char* name) {
    if (options_.has(Stress::Verify)) abortOnFault(trace, name, graph, dag::verify(graph));
    if (options_.dumps(stage)) printStage(trace, name, dag::toText(graph));
  };
  trace.number = static_cast<uint32_t>(statistics_.traces + 1);
  statistics_.nodes += graph.size();
  if (options_.dumps(Stage::Trace)) printStage(trace, "bytecode", recorder_->listing);
  if (options_.has(Stress::Verify)) abortOnFault(trace, "as recorded", graph, dag::verify(graph));

  pipeline_->optimizer.run(recorder_->builder);
  lap(since, statistics_.optimize_ns);
  show(Stage::Dag, "dag");
  pipeline_->legalizer.run(graph);
  lap(since, statistics_.legalize_ns);
  show(Stage::Legal, "legal");

  if (const char* stall = findStall(graph, passageOf(*recorder_, stubs_))) {
    if (options_.has(Stress::Verify)) abortOnFault(trace, "progress", graph, stall);
    return stall;
  }
  trace.peeled_exits = guardsBeforeLoop(graph);
  std::string listing;
  trace.address = cache_->next();
  trace.first_exit = static_cast<uint32_t>(exits_.size());
  BackendLaps laps{since, {&statistics_.select_ns, &statistics_.allocate_ns}};
  const isel::Request request{
      trace.address,
      trace.first_exit,
      trace.parent != nullptr ? &recorder_->inheritance : nullptr,
      options_.dumps(Stage::Asm) ? &listing : nullptr,
      {.few_registers = options_.has(Stress::Registers), .stage_done = BackendLaps::next, .data = &laps}};
  const std::span<const uint8_t> bytes = pipeline_->backend.compile(graph, request, trace.code);
  lap(since, statistics_.emit_ns);
  if (options_.dumps(Stage::Asm)) printStage(trace, "asm", listing);
  if (!makeRoomForCode(bytes.size())) return "the code cache is full";

  trace.size = static_cast<uint32_t>(bytes.size());
  // An exit cannot allocate.
  for (const SnapshotLayout& layout : trace.layouts) exit_words_.reserve(1 + layout.record_count * kLargeShadow / 8);
  install(traces_.emplace_back(std::move(recorder_->trace)).get(), bytes);
  lap(since, statistics_.install_ns);
  return nullptr;
}

// Points the links to an entry straight at its trace, or with no trace back at its slot. A link that is left as it was
// still works through the slot, so only those that are writable anyway are made direct.
void Engine::patchLinks(Entry& entry, const uint8_t* writable_from) {
  std::erase_if(entry.linkers, [](const Entry::Linker& linker) { return linker.trace->is_dead; });
  for (Entry::Linker& linker : entry.linkers) {
    Trace& trace = *linker.trace;
    if (entry.trace == nullptr && std::exchange(linker.is_direct, false)) {
      const CodeCache::Window window(*cache_, trace.address, trace.size);
      if (window.isOpen()) isel::patchLink(trace.code.links[linker.link], trace.address, nullptr);
    } else if (entry.trace != nullptr && !linker.is_direct && trace.address >= writable_from) {
      isel::patchLink(trace.code.links[linker.link], trace.address, entry.trace->address);
      linker.is_direct = true;
    }
  }
}

// One window covers the new code and the recent code that leads to it, since each costs two system calls.
void Engine::install(Trace* trace, std::span<const uint8_t> bytes) {
  uint8_t* writable_from = trace->address;
  const auto include = [&](const Trace& other) {
    if (!other.is_dead && other.address + other.size + kWidestWindow >= trace->address)
      writable_from = std::min(writable_from, other.address);
  };
  if (trace->parent != nullptr) include(*trace->parent);
  if (trace->entry != nullptr) {
    for (const Entry::Linker& linker : trace->entry->linkers) include(*linker.trace);
  }
  const CodeCache::Window window(*cache_, writable_from, trace->address + trace->size - writable_from);
  if (!window.isOpen()) return;
  cache_->fill(bytes);
  exits_.resize(exits_.size() + trace->code.exits.size(), Exit{trace});
  for (const Dependency& dependency : recorder_->dependencies)
    dependents_[dependency.object].push_back({dependency.key, trace});
  if (Entry* entry = trace->entry) {
    entry->facts = recorder_->required;
    entry->trace = trace;
    *entry->slot = trace->address;
    patchLinks(*entry, writable_from);
  } else {
    Trace& parent = *trace->parent;
    std::optional<CodeCache::Window> far_window;
    if (parent.address < writable_from && !far_window.emplace(*cache_, parent.address, parent.size).isOpen()) return;
    isel::patchExit(parent.code, trace->parent_exit, parent.address, trace->address);
    exits_[parent.first_exit + trace->parent_exit].has_side_trace = true;
    parent.children.push_back(trace);
    ++statistics_.side_traces;
  }
  const auto* slots = reinterpret_cast<const void* const*>(&data() + 1);
  for (uint32_t index = 0; index < trace->code.links.size(); ++index) {
    const void* const* slot = trace->code.links[index].slot;
    if (slot < slots) continue;
    Entry& target = *landings_[slot - slots];
    target.linkers.push_back({trace, index, target.trace != nullptr});
    if (target.trace != nullptr) isel::patchLink(trace->code.links[index], trace->address, target.trace->address);
  }
  ++policy_.traces;
  ++statistics_.traces;
  statistics_.code_bytes += trace->size;
  countMemory(trace->size + sizeof(Trace) + trace->code.exits.size() * sizeof(Exit) + trace->recordBytes());
  if (options_.writes_perf_map) addToPerfMap(*trace);
}

}  // namespace limb::jit
