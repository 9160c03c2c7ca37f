// usage: limb_latency KIND SIZE, from the project's root
//
// Runs a loop of loops.lua many times, loaded afresh, and reads the compiler's own clocks. It prints the median and the
// 99th percentile of each stage on stderr, and reports the median of their sum. All are in microseconds.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <lua.hpp>
#include <vector>

#include "jit/engine.h"
#include "vm/runtime/state.h"

namespace {

using limb::jit::Statistics;

constexpr int kSamples = 300;
constexpr int kSamplesPerFlush = 6;  // more traces would raise the thresholds

struct Stage {
  const char* name;
  uint64_t Statistics::*total;
  std::vector<uint64_t> samples;

  double percentile(size_t percent) {
    std::ranges::sort(samples);
    return static_cast<double>(samples[samples.size() * percent / 100]) / 1000;
  }
};

int pushRunner(lua_State* state) {
  luaL_openlibs(state);
  if (luaL_dofile(state, "bench/latency/loops.lua")) return lua_error(state);
  lua_getfield(state, -1, "runner");
  lua_pushvalue(state, 1);
  lua_pushvalue(state, 2);
  lua_call(state, 2, 1);
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  lua_State* state = luaL_newstate();
  const auto call = [state](int arguments, int results) {
    if (lua_pcall(state, arguments, results, 0) == LUA_OK) return;
    std::fprintf(stderr, "limb_latency: %s\n", lua_tostring(state, -1));
    std::exit(1);
  };
  lua_pushcfunction(state, pushRunner);
  for (int index = 1; index <= 2; ++index) lua_pushstring(state, index < argc ? argv[index] : "");
  call(2, 1);

  Stage stages[] = {{"record", &Statistics::record_ns},     {"optimize", &Statistics::optimize_ns},
                    {"legalize", &Statistics::legalize_ns}, {"select", &Statistics::select_ns},
                    {"allocate", &Statistics::allocate_ns}, {"emit", &Statistics::emit_ns},
                    {"install", &Statistics::install_ns},   {"all", &Statistics::compile_ns}};
  limb::jit::Engine& engine = limb::jit::Engine::of(state->global);
  uint64_t nodes = 0;
  for (int sample = 0; sample < kSamples; ++sample) {
    if (sample % kSamplesPerFlush == 0) engine.flush();
    const Statistics before = engine.statistics();
    lua_pushvalue(state, -1);
    call(0, 0);
    const Statistics& after = engine.statistics();
    if (after.traces != before.traces + 1) continue;
    nodes = after.nodes - before.nodes;
    for (Stage& stage : stages) stage.samples.push_back(after.*stage.total - before.*stage.total);
  }
  if (stages[0].samples.size() < kSamples / 2) {
    std::fputs("limb_latency: the loop did not become one trace\n", stderr);
    return 1;
  }
  std::fprintf(stderr, "  %lu nodes:", nodes);
  for (Stage& stage : stages)
    std::fprintf(stderr, " %s %.1f/%.0f", stage.name, stage.percentile(50), stage.percentile(99));
  std::fputc('\n', stderr);
  std::printf("reported %.1f\n", std::end(stages)[-1].percentile(50));
  return 0;
}
