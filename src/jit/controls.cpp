// See controls.h.
#include "jit/controls.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "vm/gc/collector.h"
#include "vm/limits/limits.h"

namespace limb::jit {

namespace {

bool loosensLimit(const Request& request, const vm::Global* global) {
  if (request.timeout) return (*request.timeout == 0 ? HUGE_VAL : *request.timeout) > vm::secondsLeft(global);
  return request.memory_limit && (*request.memory_limit == 0 ? SIZE_MAX : *request.memory_limit) > global->heap.limit;
}

vm::Stress collectorStressOf(const Options& options) {
  if (options.has(Stress::Heap)) return vm::Stress::CollectAndCheck;
  return options.has(Stress::Collect) ? vm::Stress::Collect : vm::Stress::Off;
}

}  // namespace

// Options can write files, so a set-user-ID host takes none from its caller.
void Controls::applyEnvironment() {
  const char* text = secure_getenv("LIMB_OPTIONS");
  for (std::string_view rest = text == nullptr ? "" : text; !rest.empty();) {
    const std::string_view option = rest.substr(0, rest.find_first_of(" \t\r\n"));
    rest.remove_prefix(std::min(option.size() + 1, rest.size()));
    const char* problem = option.empty() ? nullptr : setOption(option, Asker::Host);
    if (problem != nullptr)
      std::fprintf(stderr, "limb: ignoring '%.*s' in LIMB_OPTIONS: %s\n", static_cast<int>(option.size()),
                   option.data(), problem);
  }
}

const char* Controls::refusalOf(const Request& request, Asker asker) const {
  if (asker == Asker::Host) return nullptr;
  if (loosensLimit(request, global_)) return "a script can only tighten a limit";
  if (request.work_limit != options_.work_limit) return "a script cannot set --max-work";
  // A host that has taken io and os away must not find a file overwritten.
  if (request.profile && !request.profile->empty()) return "a script cannot name a file";
  return request.c_stack ? "a script cannot set --c-stack" : nullptr;
}

const char* Controls::setOption(std::string_view option, Asker asker) {
  Request request{options_};
  if (const char* problem = readOption(request, option)) return problem;
  if (const char* problem = refusalOf(request, asker)) return problem;
  if (request.memory_limit) vm::setMemoryLimit(global_, *request.memory_limit);
  if (request.timeout && !vm::setTimeout(global_, *request.timeout)) return "--timeout cannot start its thread";
  if (const char* problem = start(request)) return problem;
  const Options before = std::exchange(options_, static_cast<const Options&>(request));
  adopt(before);
  if (options_.stresses != before.stresses) vm::setStress(global_, collectorStressOf(options_));
  return nullptr;
}

const Statistics& Controls::statistics() {
  Statistics& all = statistics_;
  all.compile_ns = all.record_ns + all.optimize_ns + all.legalize_ns + all.select_ns + all.allocate_ns + all.emit_ns +
                   all.install_ns + all.function_ns;
  return all;
}

const char* Controls::statistic(int index, uint64_t* value) {
  if (index < 0 || index >= static_cast<int>(std::size(kStatisticNames))) return nullptr;
  const StatisticName& wanted = kStatisticNames[index];
  *value = statistics().*wanted.field / wanted.unit;
  return wanted.name;
}

void Controls::report() {
  if (options_.report == Report::None || std::exchange(is_reported_, true)) return;
  printStatistics(statistics(), options_.report == Report::Json);
}

}  // namespace limb::jit
