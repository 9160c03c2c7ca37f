// Random scalar traces, with loops, guards, calls and sunk objects, must do the same after legalizing at each CPU
// level, in the evaluator and as machine code. Arguments: how many seeds, and the first.
#include <cstdio>
#include <cstdlib>

#include "dag/optimize.h"
#include "dag/random_graph.h"
#include "dag/text.h"
#include "dag/verify.h"
#include "dag/world_layout.h"
#include "isel/native_runner.h"
#include "legalize/legalize.h"

namespace limb::legalize::testing {
namespace {

using namespace dag;
using namespace dag::testing;
using isel::testing::Context;
using isel::testing::NativeRunner;

// Machine code has the runner's Context. Its first word is a list that stays empty, and its second names the world's.
void* takeCell(void* context, void* /*list*/) {
  auto* shared = reinterpret_cast<Shared*>(static_cast<Context*>(context)->words[1]);
  void* cell = shared->free_list;
  if (cell == nullptr) return World::refill(shared, static_cast<void*>(&shared->free_list));
  shared->free_list = static_cast<void**>(cell)[1];
  return cell;
}

Observation runNatively(NativeRunner& runner, Graph graph, World& world, std::string& listing) {
  runner.context().words[1] = reinterpret_cast<uint64_t>(world.context());
  for (Node& node : graph.nodes) {
    if (node.op == Op::Context) node = {.op = Op::Const, .type = kI64, .immediate = int64_t(runner.context().words[1])};
    if (node.op == Op::Allocate || node.op == Op::Sunk) node.immediate = offsetof(Context, words);
  }
  runner.clear();
  const isel::testing::Trace& trace = runner.compile(graph);
  listing = trace.listing;
  world.reset();
  isel::testing::Result result = runner.run(trace, {world.arguments(), 4});
  return world.observe(trace.code.exits[result.exit].client_number, result.words);
}

bool checkLevel(isel::CpuLevel level, uint64_t first, uint64_t count) {
  Optimizer optimizer;
  Legalizer legalizer(isel::targetFor(level));
  NativeRunner runner(level, takeCell);
  for (uint64_t seed = first; seed < first + count; seed++) {
    Graph original;
    Builder builder(original, Folding::None);
    randomGraph(builder, seed,
                {.size = 5 + static_cast<int>(seed % 11) * 5, .vectors = false, .guards = seed % 3 != 0});
    optimizer.run(original);
    World world(seed);
    Observation expected = world.evaluate(original);
    Graph legal = original;
    legalizer.run(legal);

    std::string fault = verify(legal);
    std::string listing;
    if (fault.empty() && findIllegal(isel::targetFor(level), legal) != kNoRef) fault = "a node is still illegal";
    if (fault.empty() && world.evaluate(legal) != expected) fault = "the result differs";
    if (fault.empty() && runner.canRun() && runNatively(runner, legal, world, listing) != expected) {
      fault = "the machine code differs";
    }
    if (fault.empty()) continue;
    std::printf("%s%s%sseed %lu at v%d: %s\n", toText(original, "before").c_str(), toText(legal, "after").c_str(),
                listing.c_str(), seed, static_cast<int>(level), fault.c_str());
    return false;
  }
  return true;
}

}  // namespace
}  // namespace limb::legalize::testing

int main(int argc, char** argv) {
  using limb::isel::CpuLevel;
  uint64_t count = argc > 1 ? std::strtoull(argv[1], nullptr, 10) : 400;
  uint64_t first = argc > 2 ? std::strtoull(argv[2], nullptr, 10) : 1;
  for (CpuLevel level : {CpuLevel::V1, CpuLevel::V2, CpuLevel::V3, CpuLevel::V4}) {
    if (!limb::legalize::testing::checkLevel(level, first, count)) return 1;
    first += count;
  }
  return 0;
}
