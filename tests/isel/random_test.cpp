// Random legal graphs must do as machine code what they do in the evaluator, at each CPU level, with all registers and
// with few, and so must a chain of side traces on the exit that each takes. Every pattern must get used.
//
// usage: isel_random_test [COUNT [FIRST_SEED]]
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "dag/test_host.h"
#include "dag/text/text.h"
#include "legal_graphs.h"

namespace limb::isel::testing {
namespace {

class Case {
 public:
  Case(CodeRunner& runner, CpuLevel level, uint64_t seed, uint32_t* pattern_counts)
      : runner_(runner),
        level_(level),
        seed_(seed),
        probe_{.few_registers = seed % 3 == 0, .pattern_counts = pattern_counts} {
    std::mt19937_64 random(seed);
    for (uint64_t& param : params_) param = random() >> random() % 64;
  }

  bool passes() {
    runner_.clear();
    GraphMaker(builder_, level_, seed_).makeRoot();
    const Trace& root = runner_.compile(graph_, probe_);
    if (!runner_.canRun()) return true;
    dag::Environment environment{.context = &runner_.context()};
    for (const uint64_t param : params_) environment.params.push_back({param});
    resetMemory(runner_.context(), seed_);
    const dag::Outcome expected =
        dag::evaluate(graph_, environment, dag::testing::TestHost(environment.context, refill));
    const Memory expected_memory = memory;
    Result result = run(root);
    if (!CodeRunner::agrees(expected, result)) return fail("the results differ", root, expected.words, result.words);
    if (std::memcmp(&expected_memory, &memory, sizeof memory) != 0) return fail("memory differs", root);
    for (int depth = 0; depth < 2 && result.trace != nullptr; ++depth) {
      if (!sideTracePasses(root, result)) return false;
    }
    return true;
  }

 private:
  Result run(const Trace& root) {
    resetMemory(runner_.context(), seed_);
    return runner_.run(root, params_);
  }

  // The side trace hands on what it inherits, so its exit starts with its parent's values.
  bool sideTracePasses(const Trace& root, Result& result) {
    const Result parent = result;
    builder_.reset();
    std::vector<dag::Ref> values;
    Inheritance inheritance;
    inheritExit(parent.trace->code, parent.exit, builder_, values, inheritance);
    GraphMaker(builder_, level_, seed_ + parent.words.size()).makeSide(values);
    const Trace& side = runner_.compile(graph_, probe_, &inheritance);
    patchExit(parent.trace->code, parent.exit, parent.trace->address, side.address);
    result = run(root);
    if (result.trace == &side && std::equal(parent.words.begin(), parent.words.end(), result.words.begin()))
      return true;
    return fail("a side trace lost a value", side, parent.words, result.words);
  }

  bool fail(const char* why, const Trace& trace, std::span<const uint64_t> expected = {},
            std::span<const uint64_t> actual = {}) const {
    std::printf("%s%s", dag::toText(graph_).c_str(), trace.listing.c_str());
    for (size_t index = 0; index < std::min(expected.size(), actual.size()); ++index) {
      if (expected[index] != actual[index])
        std::printf("word %zu: expected %lx, got %lx\n", index, expected[index], actual[index]);
    }
    std::printf("seed %lu, level %d: %s\n", seed_, static_cast<int>(level_), why);
    return false;
  }

  CodeRunner& runner_;
  CpuLevel level_;
  uint64_t seed_;
  Probe probe_;
  uint64_t params_[4] = {};
  dag::Graph graph_;
  dag::Builder builder_{graph_, dag::Folding::None};
};

int runAll(uint64_t count, uint64_t first_seed) {
  const std::vector<const char*> names = scalarPatternNames();
  std::vector<uint32_t> counts(names.size());
  for (const CpuLevel level : {CpuLevel::V1, CpuLevel::V2, CpuLevel::V3, CpuLevel::V4}) {
    CodeRunner runner(level, refill);
    for (uint64_t seed = first_seed; seed < first_seed + count; ++seed) {
      if (!Case(runner, level, seed, counts.data()).passes()) return 1;
    }
  }
  int unused = 0;
  for (size_t index = 0; index < names.size(); ++index) {
    if (counts[index] == 0) unused += std::printf("no graph used the pattern %s\n", names[index]);
  }
  return unused == 0 ? 0 : 1;
}

}  // namespace
}  // namespace limb::isel::testing

int main(int argc, char** argv) {
  return limb::isel::testing::runAll(argc > 1 ? std::atoll(argv[1]) : 1000, argc > 2 ? std::atoll(argv[2]) : 0);
}
