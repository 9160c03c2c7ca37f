// How long each stage of the compiler takes, on scalar, wide and vector loops of about 20, 200 and 2,000 nodes.
//
//   limb_latency            a table of the median and the 99th percentile, in microseconds
//   limb_latency LLC        also the time that this llc takes at -O2 for the same loop, per function in a module of
//   many
//
// "build" is the folding builder, which is the compiler's share of recording. "install" copies the code into a page
// between two calls of mprotect. Every sample compiles the same trace, so caches and branch predictors are warm.
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>

#include "dag/optimize.h"
#include "isel/backend.h"
#include "latency_loops.h"
#include "legalize/legalize.h"

namespace limb::bench {
namespace {

using Clock = std::chrono::steady_clock;

constexpr const char* kStages[] = {"build", "optimize", "legalize", "select", "allocate", "emit", "install", "total"};
constexpr size_t kStageCount = std::size(kStages);
constexpr size_t kCodeSize = 4 << 20;

double microsecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::micro>(Clock::now() - start).count();
}

class Stopwatch {
 public:
  void start() {
    stage_ = 0;
    first_ = last_ = Clock::now();
  }
  void lap() {
    samples_[stage_++].push_back(microsecondsSince(last_));
    if (stage_ + 1 == kStageCount) samples_[stage_].push_back(microsecondsSince(first_));
    last_ = Clock::now();
  }
  double percentile(size_t stage, size_t percent) {
    std::sort(samples_[stage].begin(), samples_[stage].end());
    return samples_[stage][samples_[stage].size() * percent / 100];
  }

 private:
  std::vector<double> samples_[kStageCount];
  size_t stage_ = 0;
  Clock::time_point first_;
  Clock::time_point last_;
};

class Compiler {
 public:
  Compiler()
      : memory_(static_cast<uint8_t*>(
            mmap(nullptr, kCodeSize, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0))) {
    isel::Stubs stubs{};
    backend_.emitStubs(memory_, nullptr, stubs);
  }

  // Gives the size of the code.
  size_t compile(const Loop& loop, int nodes, Stopwatch& watch) {
    watch.start();
    build(loop, nodes);
    watch.lap();
    optimizer_.run(builder_);
    watch.lap();
    legalizer_.run(graph_);
    watch.lap();
    isel::Code code;
    const isel::Probe probe{.stage_done = [](void* data) { static_cast<Stopwatch*>(data)->lap(); }, .data = &watch};
    const std::span<const uint8_t> bytes = backend_.compile(graph_, {memory_, 0, nullptr, nullptr, probe}, code);
    watch.lap();
    mprotect(memory_, bytes.size(), PROT_READ | PROT_WRITE);
    std::memcpy(memory_, bytes.data(), bytes.size());
    mprotect(memory_, bytes.size(), PROT_READ | PROT_EXEC);
    watch.lap();
    return bytes.size();
  }

  const dag::Graph& build(const Loop& loop, int nodes) {
    builder_.reset();
    buildLoop(builder_, loop, nodes);
    return graph_;
  }

 private:
  uint8_t* memory_;
  dag::Graph graph_;
  dag::Builder builder_{graph_};
  dag::Optimizer optimizer_;
  legalize::Legalizer legalizer_{isel::targetFor(isel::hostCpuLevel())};
  isel::Backend backend_{isel::hostCpuLevel(), {}};
};

// Negative if llc fails.
double timeModule(const char* llc, const dag::Graph& graph, int functions) {
  std::string module;
  for (int index = 0; index < functions; ++index) module += toLlvm(graph, index);
  const Clock::time_point start = Clock::now();
  FILE* input = popen((std::string(llc) + " -O2 -mcpu=native -filetype=obj -o /dev/null").c_str(), "w");
  std::fputs(module.c_str(), input);
  return pclose(input) == 0 ? microsecondsSince(start) : -1;
}

bool report(Compiler& compiler, const Loop& loop, int nodes, const char* llc) {
  Stopwatch watch;
  size_t bytes = 0;
  for (int sample = 0; sample < std::max(200, 40'000 / nodes); ++sample) bytes = compiler.compile(loop, nodes, watch);
  const dag::Graph& graph = compiler.build(loop, nodes);
  std::printf("%-7s %5u %6zu", loop.name, graph.size(), bytes);
  for (size_t stage = 0; stage < kStageCount; ++stage)
    std::printf(" %7.1f/%-6.0f", watch.percentile(stage, 50), watch.percentile(stage, 99));
  if (llc != nullptr) {
    const int more = 6'000 / nodes;
    const double one = timeModule(llc, graph, 1);
    if (one < 0) return false;
    const double each = (timeModule(llc, graph, 1 + more) - one) / more;
    std::printf(" %8.0f (%.0fx)", each, each / watch.percentile(kStageCount - 1, 50));
  }
  std::puts("");
  return true;
}

}  // namespace
}  // namespace limb::bench

int main(int argc, char** argv) {
  using namespace limb::bench;
  const char* llc = argc > 1 ? argv[1] : nullptr;
  std::printf("%-7s %5s %6s", "loop", "nodes", "bytes");
  for (const char* stage : kStages) std::printf(" %10s    ", stage);
  std::puts(llc != nullptr ? "  llc -O2" : "");
  Compiler compiler;
  for (const Loop& loop : kLoops) {
    for (const int nodes : {20, 200, 2000}) {
      if (!report(compiler, loop, nodes, llc)) return 1;
    }
  }
  return 0;
}
