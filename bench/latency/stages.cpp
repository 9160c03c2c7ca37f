// usage: limb_latency KIND SIZE [function], from the project's root
//
// Runs a loop of loops.lua many times, loaded afresh, and reads the compiler's own clocks. It prints the median and the
// 99th percentile of each stage on stderr, and reports the median of their sum. All are in microseconds. With
// `function` it times the function tier, which has one stage.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <lua.hpp>
#include <span>
#include <vector>

#include "jit/engine.h"
#include "limb.h"
#include "vm/object/state.h"

namespace {

using limb::jit::Statistics;

// A state's thresholds grow with the code that it has compiled, so each serves for only a few samples.
constexpr int kStates = 30;
constexpr int kFewestStates = 4;
constexpr std::clock_t kEnoughTime = CLOCKS_PER_SEC;
constexpr int kSamplesPerState = 5;
constexpr int kMostRuns = 4;

struct Stage {
  const char* name;
  uint64_t Statistics::*total;
  std::vector<uint64_t> samples;

  double percentile(size_t percent) {
    std::ranges::sort(samples);
    return static_cast<double>(samples[samples.size() * percent / 100]) / 1000;
  }
};

int pushLoader(lua_State* state) {
  luaL_openlibs(state);
  if (luaL_dofile(state, "bench/latency/loops.lua")) return lua_error(state);
  lua_getfield(state, -1, "loader");
  lua_pushvalue(state, 1);
  lua_pushvalue(state, 2);
  lua_call(state, 2, 1);
  return 1;
}

void call(lua_State* state, int arguments, int results) {
  if (lua_pcall(state, arguments, results, 0) == LUA_OK) return;
  std::fprintf(stderr, "limb_latency: %s\n", lua_tostring(state, -1));
  std::exit(1);
}

// The first sample starts the compiler and grows its buffers, and does not count. Gives the size of the trace.
uint64_t sampleInNewState(const char* kind, const char* size, std::span<Stage> stages) {
  lua_State* state = luaL_newstate();
  const bool is_function_tier = stages.size() == 1;
  const auto made = is_function_tier ? &Statistics::functions : &Statistics::traces;
  if (is_function_tier) limb_setoption(state, "--jit=baseline");
  lua_pushcfunction(state, pushLoader);
  lua_pushstring(state, kind);
  lua_pushstring(state, size);
  call(state, 2, 1);
  limb::jit::Engine& engine = limb::jit::Engine::of(state->global);
  uint64_t nodes = 0;
  for (int sample = 0; sample <= kSamplesPerState; ++sample) {
    lua_settop(state, 1);
    lua_pushvalue(state, 1);
    call(state, 0, 1);
    const Statistics before = engine.statistics();
    for (int run = 0; run < kMostRuns && engine.statistics().*made == before.*made; ++run) {
      lua_pushvalue(state, 2);
      call(state, 0, 0);
    }
    const Statistics& after = engine.statistics();
    // A loop that is too long to peel gets a second version, for values that arrive unboxed.
    const uint64_t count = after.*made - before.*made;
    if (count == 0) break;
    if (sample == 0) continue;
    nodes = (after.nodes - before.nodes) / count;
    for (Stage& stage : stages) stage.samples.push_back((after.*stage.total - before.*stage.total) / count);
  }
  lua_close(state);
  return nodes;
}

}  // namespace

int main(int argc, char** argv) {
  Stage function_stages[] = {{"all", &Statistics::function_ns}};
  Stage trace_stages[] = {{"record", &Statistics::record_ns},     {"optimize", &Statistics::optimize_ns},
                          {"legalize", &Statistics::legalize_ns}, {"select", &Statistics::select_ns},
                          {"allocate", &Statistics::allocate_ns}, {"emit", &Statistics::emit_ns},
                          {"install", &Statistics::install_ns},   {"all", &Statistics::compile_ns}};
  const std::span<Stage> stages = argc > 3 ? std::span<Stage>(function_stages) : trace_stages;
  uint64_t nodes = 0;
  for (int index = 0; index < kStates && (index < kFewestStates || std::clock() < kEnoughTime); ++index) {
    nodes = sampleInNewState(argc > 1 ? argv[1] : "", argc > 2 ? argv[2] : "", stages);
  }
  if (stages[0].samples.size() < kFewestStates) {
    std::fputs("limb_latency: the loop was not compiled\n", stderr);
    return 1;
  }
  std::fprintf(stderr, "  %lu nodes:", nodes);
  for (Stage& stage : stages)
    std::fprintf(stderr, " %s %.1f/%.0f", stage.name, stage.percentile(50), stage.percentile(99));
  std::fputc('\n', stderr);
  std::printf("reported %.1f\n", stages.back().percentile(50));
  return 0;
}
