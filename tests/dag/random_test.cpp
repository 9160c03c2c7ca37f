// Checks the builder, the text form and the optimizer against the evaluator on random traces.
// Arguments: how many seeds, and the first. A failure names the first rewrite that changes the result.
#include <cstdio>
#include <cstdlib>

#include "dag/ir/rewriter.h"
#include "dag/ir/verify.h"
#include "dag/passes/optimize.h"
#include "dag/text/text.h"
#include "random_graph.h"

namespace limb::dag::testing {
namespace {

RandomOptions optionsFor(uint64_t seed) {
  const bool is_plain = seed % 3 == 0;
  return {.size = 5 + static_cast<int>(seed % 13) * 5,
          .wide = !is_plain,
          .vectors = seed % 3 == 2,
          .guards = seed % 7 > 1,
          .allocations = seed % 5 < 3};
}

struct Pipeline {
  Rewriter full{Folding::Full};
  Rewriter basic{Folding::Basic};
  Optimizer optimizer;

  bool continues = false;  // whether the optimizer goes on from the builder

  void runStage(int stage, Graph& graph, RewriteWatch& watch) {
    optimizer.watch(&watch);
    if (stage == 1 && !continues) return optimizer.run(graph);
    Rewriter& rewriter = stage == 2 ? basic : full;
    rewriter.builder().watch(&watch);
    rewriter.copyAll(graph);
    if (stage == 1) optimizer.run(rewriter.builder());
    rewriter.finish(graph);
  }

  // Empty, or what went wrong.
  std::string run(Graph& graph, World& world, const Observation& expected, RewriteWatch& watch) {
    constexpr const char* kStages[] = {"folding", "optimizing", "basic folding"};
    for (int stage = 0; stage < 3; ++stage) {
      runStage(stage, graph, watch);
      std::string fault = verify(graph);
      if (fault.empty() && world.evaluate(graph) != expected) fault = "the result differs";
      if (!fault.empty()) return fault + " after " + kStages[stage];
    }
    return {};
  }
};

bool parsesBack(const Graph& graph, World& world, const Observation& expected) {
  Graph parsed;
  Builder builder(parsed, Folding::None);
  const std::string error = parse(toText(graph), builder).error;
  if (error.empty() && verify(parsed).empty() && world.evaluate(parsed) == expected) return true;
  std::printf("%sdoes not parse back: %s\n", toText(graph).c_str(), error.c_str());
  return false;
}

void bisect(Pipeline& pipeline, const Graph& original, World& world, const Observation& expected, uint64_t bad) {
  Graph graph;
  RewriteWatch watch;
  const auto attempt = [&](uint64_t limit) {
    graph = original;
    watch = {.limit = limit};
    return pipeline.run(graph, world, expected, watch);
  };
  for (uint64_t least = 0; least < bad;) {
    const uint64_t middle = (least + bad) / 2;
    attempt(middle).empty() ? least = middle + 1 : bad = middle;
  }
  const std::string fault = attempt(bad);
  std::printf("%s%s%s, from rewrite %lu (%s)\n", toText(original, "before").c_str(), toText(graph, "after").c_str(),
              fault.c_str(), bad, watch.last != nullptr ? watch.last : "none");
}

bool check(Pipeline& pipeline, uint64_t seed) {
  Graph original;
  Builder builder(original, Folding::None);
  randomGraph(builder, seed, optionsFor(seed));
  if (const std::string fault = verify(original); !fault.empty()) {
    std::printf("the generator made %s\n", fault.c_str());
    return false;
  }
  World world(seed);
  const Observation expected = world.evaluate(original);
  pipeline.continues = seed % 2 == 0;
  Graph graph = original;
  RewriteWatch watch;
  if (!pipeline.run(graph, world, expected, watch).empty()) {
    bisect(pipeline, original, world, expected, watch.count);
    return false;
  }
  return seed % 16 != 0 || parsesBack(graph, world, expected);
}

}  // namespace
}  // namespace limb::dag::testing

int main(int argc, char** argv) {
  const uint64_t count = argc > 1 ? std::strtoull(argv[1], nullptr, 10) : 1000;
  const uint64_t first = argc > 2 ? std::strtoull(argv[2], nullptr, 10) : 1;
  limb::dag::testing::Pipeline pipeline;
  for (uint64_t seed = first; seed < first + count; ++seed) {
    if (limb::dag::testing::check(pipeline, seed)) continue;
    std::printf("seed %lu failed\n", seed);
    return 1;
  }
  std::printf("%lu traces agree\n", count);
  return 0;
}
