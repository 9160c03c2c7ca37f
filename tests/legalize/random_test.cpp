// Random scalar traces, with loops, guards, calls and sunk objects, must do the same after legalizing at each CPU
// level. Arguments: how many seeds, and the first.
#include <cstdio>
#include <cstdlib>

#include "dag/ir/verify.h"
#include "dag/passes/optimize.h"
#include "dag/random_graph.h"
#include "dag/text/text.h"
#include "isel/common/backend.h"
#include "legalize/legalize.h"

namespace limb::legalize::testing {
namespace {

using namespace dag;
using namespace dag::testing;

bool checkLevel(isel::CpuLevel level, uint64_t first, uint64_t count) {
  Optimizer optimizer;
  Legalizer legalizer(isel::targetFor(level));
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
    if (fault.empty() && findIllegal(isel::targetFor(level), legal) != kNoRef) fault = "a node is still illegal";
    if (fault.empty() && world.evaluate(legal) != expected) fault = "the result differs";
    if (fault.empty()) continue;
    std::printf("%s%sseed %lu at v%d: %s\n", toText(original, "before").c_str(), toText(legal, "after").c_str(), seed,
                static_cast<int>(level), fault.c_str());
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
