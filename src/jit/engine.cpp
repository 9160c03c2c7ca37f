// See engine.h. Options come from the host, the environment or a script.
#include "jit/engine.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "jit/tools/dump.h"
#include "jit/tools/profiler/profiler.h"
#include "vm/gc/collector.h"
#include "vm/limits/limits.h"
#include "vm/table/construction.h"

namespace limb::jit {

namespace {

// Options can write files, so a set-user-ID host takes none from its caller.
void applyEnvironment(Engine& engine) {
  const char* text = secure_getenv("LIMB_OPTIONS");
  for (std::string_view rest = text == nullptr ? "" : text; !rest.empty();) {
    const std::string_view option = rest.substr(0, rest.find_first_of(" \t\r\n"));
    rest.remove_prefix(std::min(option.size() + 1, rest.size()));
    const char* problem = option.empty() ? nullptr : engine.setOption(option, Engine::Asker::Host);
    if (problem != nullptr)
      std::fprintf(stderr, "limb: ignoring '%.*s' in LIMB_OPTIONS: %s\n", static_cast<int>(option.size()),
                   option.data(), problem);
  }
}

bool loosensLimit(const Request& request, const vm::Global* global) {
  if (request.timeout) return (*request.timeout == 0 ? HUGE_VAL : *request.timeout) > vm::secondsLeft(global);
  return request.memory_limit && (*request.memory_limit == 0 ? SIZE_MAX : *request.memory_limit) > global->heap.limit;
}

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

Engine::Engine(vm::Global* global) : global_(global), compiler_(global, options_, statistics_, kRuntime) {
  applyMode();
  applyEnvironment(*this);
}

Engine::~Engine() = default;

void Engine::destroy() {
  report();
  delete this;
}

void Engine::applyMode() {
  const Policy& policy = compiler_.policy();
  global_->loop_threshold = policy.firstCount(Spot::Loop);
  global_->call_threshold = policy.firstCount(Spot::Call);
  if (options_.mode == Mode::Off && options_.countsWork()) global_->loop_threshold = global_->call_threshold = 1;
}

const char* Engine::applyRequest(const Request& request, Asker asker) {
  if (asker == Asker::Script && loosensLimit(request, global_)) return "a script can only tighten a limit";
  if (asker == Asker::Script && request.work_limit != options_.work_limit) return "a script cannot set --max-work";
  // A host that has taken io and os away must not find a file overwritten.
  if (asker == Asker::Script && request.profile && !request.profile->empty()) return "a script cannot name a file";
  if (asker == Asker::Script && request.c_stack) return "a script cannot set --c-stack";
  if (request.c_stack) dispatcher_.grantCStack(*request.c_stack);
  if (request.memory_limit) vm::setMemoryLimit(global_, *request.memory_limit);
  if (request.timeout && !vm::setTimeout(global_, *request.timeout)) return "--timeout cannot start its thread";
  if (!request.profile) return nullptr;
  std::optional<std::string> path;
  compiler_.whileMemoryLasts([&] {
    path = checkProfileFile(*request.profile);
    if (path && profiler_ == nullptr) profiler_ = std::make_unique<Profiler>(global_, compiler_);
    if (path) profiler_->path = *path;
  });
  return path ? nullptr : "--profile takes the name of a file that can be written, or no value";
}

const char* Engine::setOption(std::string_view option, Asker asker) {
  Request request{options_};
  if (const char* problem = readOption(request, option)) return problem;
  if (const char* problem = applyRequest(request, asker)) return problem;
  const Options before = std::exchange(options_, static_cast<const Options&>(request));
  applyMode();
  const bool loses_tier =
      options_.mode != before.mode && (options_.mode == Mode::Off || options_.mode == Mode::Baseline);
  if (loses_tier || options_.work_limit != before.work_limit) compiler_.dropAllCode();
  if (options_.cpu != before.cpu) compiler_.changeCpuLevel();
  if (options_.stresses != before.stresses) {
    compiler_.dropAllCode();
    const vm::Stress collecting = options_.has(Stress::Collect) ? vm::Stress::Collect : vm::Stress::Off;
    vm::setStress(global_, options_.has(Stress::Heap) ? vm::Stress::CollectAndCheck : collecting);
  }
  compiler_.applyStress();
  return nullptr;
}

support::Assembly* Engine::defineAssembly(const support::AssemblySource& source, support::AssemblyProblem& problem) {
  return isel::defineAssembly(source, options_.level(), problem);
}

const Statistics& Engine::statistics() {
  Statistics& all = statistics_;
  all.compile_ns = all.record_ns + all.optimize_ns + all.legalize_ns + all.select_ns + all.allocate_ns + all.emit_ns +
                   all.install_ns + all.function_ns;
  return all;
}

const char* Engine::statistic(int index, uint64_t* value) {
  if (index < 0 || index >= static_cast<int>(std::size(kStatisticNames))) return nullptr;
  const StatisticName& wanted = kStatisticNames[index];
  *value = statistics().*wanted.field / wanted.unit;
  return wanted.name;
}

void Engine::report() {
  if (profiler_ != nullptr) compiler_.whileMemoryLasts([this] { profiler_->finish(); });
  profiler_ = nullptr;
  if (options_.report == Report::None || std::exchange(is_reported_, true)) return;
  printStatistics(statistics(), options_.report == Report::Json);
}

}  // namespace limb::jit

limb::vm::Compiler* limb::vm::createCompiler(Global* global) { return new (std::nothrow) jit::Engine(global); }
