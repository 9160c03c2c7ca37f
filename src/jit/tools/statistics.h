// What the compiler has done, for --stats.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <string>

namespace limb::jit {

using CountsByCause = std::map<std::string, uint64_t>;  // by source line and reason

struct Statistics {
  uint64_t functions = 0;  // that the function tier compiled
  uint64_t traces = 0;
  uint64_t side_traces = 0;
  uint64_t vectorized_loops = 0;
  uint64_t aborts = 0;         // recordings that were dropped
  uint64_t exits = 0;          // from traces, and to the interpreter
  uint64_t invalidations = 0;  // traces that were killed: to be recorded again, or for a constant that changed or died
  uint64_t flushes = 0;
  uint64_t code_bytes = 0;
  uint64_t nodes = 0;  // as recorded
  uint64_t work = 0;   // loop passes, calls, traces entered and exits; counted only under --max-work
  uint64_t compile_ns = 0;
  // The parts of compile_ns.
  uint64_t record_ns = 0;
  uint64_t optimize_ns = 0;
  uint64_t legalize_ns = 0;
  uint64_t select_ns = 0;
  uint64_t allocate_ns = 0;
  uint64_t emit_ns = 0;
  uint64_t install_ns = 0;
  uint64_t function_ns = 0;  // all that the function tier takes

  // Kept only for the report in text.
  CountsByCause exit_causes;
  CountsByCause abort_causes;
  CountsByCause refusal_causes;  // of hot code that was not compiled
  CountsByCause scalar_causes;   // of loops over arrays that were not vectorized
};

struct StatisticName {
  const char* name;
  uint64_t Statistics::*field;
  uint64_t unit;
};

constexpr StatisticName kStatisticNames[] = {
    {"traces", &Statistics::traces, 1},
    {"side_traces", &Statistics::side_traces, 1},
    {"aborts", &Statistics::aborts, 1},
    {"exits", &Statistics::exits, 1},
    {"invalidations", &Statistics::invalidations, 1},
    {"flushes", &Statistics::flushes, 1},
    {"code_bytes", &Statistics::code_bytes, 1},
    {"nodes", &Statistics::nodes, 1},
    {"work", &Statistics::work, 1},
    {"functions", &Statistics::functions, 1},
    {"vectorized_loops", &Statistics::vectorized_loops, 1},
    {"compile_us", &Statistics::compile_ns, 1000},
    {"record_us", &Statistics::record_ns, 1000},
    {"optimize_us", &Statistics::optimize_ns, 1000},
    {"legalize_us", &Statistics::legalize_ns, 1000},
    {"select_us", &Statistics::select_ns, 1000},
    {"allocate_us", &Statistics::allocate_ns, 1000},
    {"emit_us", &Statistics::emit_ns, 1000},
    {"install_us", &Statistics::install_ns, 1000},
    {"function_us", &Statistics::function_ns, 1000},
};

void printStatistics(const Statistics& statistics, bool as_json);

class Stopwatch {
 public:
  // Adds the nanoseconds since the last lap, or else since the start.
  void lap(uint64_t& total) {
    const auto now = std::chrono::steady_clock::now();
    total += std::chrono::nanoseconds(now - since_).count();
    since_ = now;
  }

 private:
  std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
};

}  // namespace limb::jit
