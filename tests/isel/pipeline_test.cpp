// Random traces of every type go through the whole compiler, and must do as machine code what the evaluator does with
// them as they were made. The exit that each takes then gets a side trace, which must hand over the same again.
//
// usage: isel_pipeline_test [COUNT [FIRST_SEED]]
#include <cstdio>
#include <cstdlib>

#include "code_runner.h"
#include "dag/ir/rewriter.h"
#include "dag/passes/optimize.h"
#include "dag/random_graph.h"
#include "dag/text/text.h"
#include "dag/world_layout.h"
#include "legalize/legalize.h"

namespace limb::isel::testing {
namespace {

using dag::testing::Observation;
using dag::testing::World;

class Pipeline {
 public:
  explicit Pipeline(CpuLevel level)
      : legalizer_(targetFor(level)), runner_(level, World::refill, offsetof(dag::testing::Shared, stack_pointer)) {}

  bool passes(uint64_t seed) {
    runner_.clear();
    probe_.few_registers = seed % 4 == 0;
    dag::Builder unfolded(graph_, dag::Folding::None);
    unfolded.reset();
    dag::testing::randomGraph(
        unfolded, seed, {.size = 5 + static_cast<int>(seed % 11) * 6, .wide = seed % 3 != 0, .vectors = seed % 3 == 2});
    World world(seed);
    const Observation expected = world.evaluate(graph_);
    folder_.begin(graph_);
    for (dag::Ref ref = 1; ref < graph_.size(); ++ref) folder_.copy(ref);
    folder_.finish(graph_);
    const Trace& root = compile(nullptr);
    if (!runner_.canRun()) return true;
    Result result;
    if (observe(root, world, result) != expected)
      return fail(root, world.evaluate(graph_) == expected ? "the code" : "the legal graph");

    dag::Builder builder(graph_);
    builder.reset();
    std::vector<dag::Ref> values;
    Inheritance inheritance;
    inheritExit(root.code, result.exit, builder, values, inheritance);
    builder.emit(dag::Op::Exit, dag::kVoid, builder.emitList(dag::Op::Snapshot, dag::kVoid, values), dag::kNoRef,
                 dag::kNoRef, expected.client_number);
    const Trace& side = compile(&inheritance);
    patchExit(root.code, result.exit, root.address, side.address);
    return (observe(root, world, result) == expected && result.trace == &side) || fail(side, "the side trace");
  }

 private:
  const Trace& compile(const Inheritance* inheritance) {
    optimizer_.run(graph_);
    legalizer_.run(graph_);
    return runner_.compile(graph_, probe_, inheritance);
  }

  Observation observe(const Trace& root, World& world, Result& result) {
    world.reset();
    result = runner_.run(root, {world.arguments(), 4}, world.context());
    return world.observe(result.trace->code.exits[result.exit].client_number, result.words);
  }

  bool fail(const Trace& trace, const char* culprit) const {
    std::printf("%s%s%s is wrong\n", dag::toText(graph_).c_str(), trace.listing.c_str(), culprit);
    return false;
  }

  dag::Graph graph_;
  dag::Rewriter folder_{dag::Folding::Full};
  dag::Optimizer optimizer_;
  legalize::Legalizer legalizer_;
  CodeRunner runner_;
  Probe probe_;
};

}  // namespace
}  // namespace limb::isel::testing

int main(int argc, char** argv) {
  const uint64_t count = argc > 1 ? std::strtoull(argv[1], nullptr, 10) : 600;
  const uint64_t first = argc > 2 ? std::strtoull(argv[2], nullptr, 10) : 1;
  for (int level = 1; level <= 4; ++level) {
    limb::isel::testing::Pipeline pipeline(static_cast<limb::isel::CpuLevel>(level));
    for (uint64_t seed = first; seed < first + count; ++seed) {
      if (pipeline.passes(seed)) continue;
      std::printf("seed %lu failed at level %d\n", seed, level);
      return 1;
    }
  }
  return 0;
}
