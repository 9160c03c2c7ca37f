// The long options, in their text form and as settings.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "isel/common/target.h"

namespace limb::jit {

enum class Mode : uint8_t { On, Off, Eager, Baseline };
enum class Report : uint8_t { None, Text, Json };
enum class Stage : uint8_t { Trace, Dag, Legal, Asm, Exits, Functions };
enum class Stress : uint8_t { Verify, Registers, Cache, Exits, Stack, Collect, Heap };

struct Options {
  Mode mode = Mode::On;
  isel::CpuLevel cpu = isel::CpuLevel::V4;  // the host's level caps it
  Report report = Report::None;
  uint8_t dumped_stages = 0;
  bool writes_perf_map = false;

  // For testing the compiler.
  uint32_t trace_limit = UINT32_MAX;    // no trace is compiled after this many
  uint32_t rewrite_limit = UINT32_MAX;  // and no optional rewrite is made after this many
  uint64_t work_limit = UINT64_MAX;     // the process ends past this much Statistics::work
  uint8_t stresses = 0;

  isel::CpuLevel level() const { return std::min(cpu, isel::hostCpuLevel()); }
  bool countsWork() const { return work_limit != UINT64_MAX; }
  bool has(Stress stress) const { return (stresses >> static_cast<int>(stress) & 1) != 0; }
  bool dumps(Stage stage) const { return (dumped_stages >> static_cast<int>(stage) & 1) != 0; }
};

// What one option asks for: the compiler's settings as they then are, and anything that starts at that moment.
struct Request : Options {
  std::optional<double> timeout;
  std::optional<size_t> memory_limit;
  std::optional<size_t> c_stack;
  std::optional<std::string_view> profile;  // a file's name, or empty for a report in text
};

// Reads one option such as "--jit=off". Gives null, or what is wrong and what would be right.
const char* readOption(Request& request, std::string_view option);

}  // namespace limb::jit
