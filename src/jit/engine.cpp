// See engine.h.
#include "jit/engine.h"

#include "jit/tools/profiler/profiler.h"
#include "vm/gc/collector.h"
#include "vm/table/construction.h"

namespace limb::jit {

namespace {

void* refill(void* context, void* run) {
  return vm::refillCells(static_cast<vm::Global*>(context), static_cast<vm::FreeRun*>(run));
}

uint64_t leaveTrace(void* context, uint32_t number, const isel::MachineState* machine) {
  return static_cast<uint64_t>(Engine::of(static_cast<vm::Global*>(context)).dispatcher().leave(number, *machine));
}

constexpr isel::Runtime kRuntime{.refill = refill,
                                 .exit = leaveTrace,
                                 .stack_pointer_offset = offsetof(vm::Global, compiled_stack_pointer),
                                 .stack_floor_offset = offsetof(vm::Global, compiled_stack_floor)};

}  // namespace

Engine::Engine(vm::Global* global) : Controls(global), compiler_(global, options(), counts(), kRuntime) {
  applyMode();
  applyEnvironment();
}

Engine::~Engine() = default;

void Engine::destroy() {
  report();
  delete this;
}

void Engine::applyMode() {
  const Policy& policy = compiler_.policy();
  global()->loop_threshold = policy.firstCount(Spot::Loop);
  global()->call_threshold = policy.firstCount(Spot::Call);
  if (options().mode == Mode::Off && options().countsWork()) global()->loop_threshold = global()->call_threshold = 1;
}

const char* Engine::start(const Request& request) {
  if (request.c_stack) dispatcher_.grantCStack(*request.c_stack);
  if (!request.profile) return nullptr;
  std::optional<std::string> path;
  compiler_.whileMemoryLasts([&] {
    path = checkProfileFile(*request.profile);
    if (path && profiler_ == nullptr) profiler_ = std::make_unique<Profiler>(global(), compiler_);
    if (path) profiler_->path = *path;
  });
  return path ? nullptr : "--profile takes the name of a file that can be written, or no value";
}

void Engine::adopt(const Options& before) {
  const Options& now = options();
  applyMode();
  const bool loses_tier = now.mode != before.mode && (now.mode == Mode::Off || now.mode == Mode::Baseline);
  if (loses_tier || now.work_limit != before.work_limit || now.stresses != before.stresses) compiler_.dropAllCode();
  if (now.cpu != before.cpu) compiler_.changeCpuLevel();
  compiler_.applyStress();
}

support::Assembly* Engine::defineAssembly(const support::AssemblySource& source, support::AssemblyProblem& problem) {
  return isel::defineAssembly(source, options().level(), problem);
}

void Engine::report() {
  if (profiler_ != nullptr) compiler_.whileMemoryLasts([this] { profiler_->finish(); });
  profiler_ = nullptr;
  Controls::report();
}

}  // namespace limb::jit

limb::vm::Compiler* limb::vm::createCompiler(Global* global) { return new (std::nothrow) jit::Engine(global); }
