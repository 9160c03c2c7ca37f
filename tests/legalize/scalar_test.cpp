// Legalizes every scalar case at each CPU level, and compares what it then does, in the evaluator and as machine
// code, with what it did before.
#include <bit>
#include <cmath>
#include <set>

#include "dag/eval/evaluate.h"
#include "dag/ir/verify.h"
#include "dag/test_host.h"
#include "dag/text/text.h"
#include "isel/code_runner.h"
#include "isel/x64/target_tables.h"
#include "legalize/legalize.h"
#include "scalar_cases.h"
#include "testing.h"

namespace limb::legalize::testing {
namespace {

using namespace dag;
using isel::CpuLevel;
using isel::testing::CodeRunner;
using isel::testing::Trace;

constexpr int kInputsPerCase = 12;

struct Result {
  int64_t client_number = 0;
  std::vector<uint64_t> words;
  Memory memory;

  bool operator==(const Result&) const = default;
};

// All NaNs count as one.
void forgetNan(const std::vector<Type>& types, std::vector<uint64_t>& words) {
  if (types == std::vector{kF64} && std::isnan(std::bit_cast<double>(words[0]))) words.clear();
  if (types == std::vector{kF32} && std::isnan(std::bit_cast<float>(static_cast<uint32_t>(words[0])))) words.clear();
}

Result evaluateOn(const Graph& graph, const Memory& input, std::vector<Type>& types) {
  Result result{.memory = input};
  Outcome outcome =
      evaluate(graph, {.params = {{reinterpret_cast<uint64_t>(&result.memory)}}}, dag::testing::TestHost());
  types = outcome.types;
  result.client_number = outcome.client_number;
  result.words = outcome.words;
  forgetNan(types, result.words);
  return result;
}

Result runOn(CodeRunner& runner, const Trace& trace, const Memory& input, const std::vector<Type>& types) {
  Result result{.memory = input};
  uint64_t address = reinterpret_cast<uint64_t>(&result.memory);
  isel::testing::Result exit = runner.run(trace, {&address, 1});
  result.client_number = trace.code.exits[exit.exit].client_number;
  result.words = exit.words;
  forgetNan(types, result.words);
  return result;
}

// Empty, or a node that computes with a type that no register holds.
std::string findIllegalType(const Target& target, const Graph& graph) {
  for (Ref ref = 1; ref < graph.size(); ref++) {
    if (isDeferred(graph[ref].op) || graph.isConstant(ref)) continue;
    bool is_legal = target.isLegal(graph.typeOf(ref));
    for (Ref operand : graph.operandsOf(ref)) is_legal = is_legal && target.isLegal(graph.typeOf(operand));
    if (!is_legal) return nodeToText(graph, ref);
  }
  return "";
}

std::string findFault(const Target& target, CodeRunner& runner, const Case& original, const Graph& legal,
                      Random& random) {
  if (std::string fault = verify(legal) + findIllegalType(target, legal); !fault.empty()) return fault;
  if (Ref ref = findIllegal(target, legal); ref != kNoRef) return "still illegal: " + nodeToText(legal, ref);
  runner.clear();
  const Trace& trace = runner.compile(legal);
  for (int round = 0; round < kInputsPerCase; round++) {
    Memory input = inputsFor(original.type, random);
    std::vector<Type> types;
    Result expected = evaluateOn(original.graph, input, types);
    if (evaluateOn(legal, input, types) != expected) return "the results differ";
    if (runner.canRun() && runOn(runner, trace, input, types) != expected) return trace.listing + "runs differently";
  }
  return "";
}

TEST_CASE("every scalar operation becomes legal and keeps its meaning, and every row is used", "[legalize]") {
  std::set<const Row*> used;
  Observer observer{[](void* rows, const Row& row) { static_cast<std::set<const Row*>*>(rows)->insert(&row); }, &used};
  Random random(Catch::getSeed());
  int faults = 0;
  // No scalar row tells v4 from v3, and v2 differs from its neighbours by few, so those two get a sample.
  for (auto [level, one_in] : {std::pair{CpuLevel::V1, 1}, {CpuLevel::V2, 5}, {CpuLevel::V3, 1}, {CpuLevel::V4, 5}}) {
    const Target& target = isel::targetFor(level);
    Legalizer legalizer(target, observer);
    CodeRunner runner(level);
    forEachCase(random, [&, one_in = one_in](const Case& original) {
      if (random() % one_in != 0) return;
      Graph legal = original.graph;
      legalizer.run(legal);
      std::string fault = findFault(target, runner, original, legal, random);
      if (fault.empty()) return;
      FAIL_CHECK(fault << " at v" << target.level() << "\n" << toText(original.graph) << toText(legal));
      REQUIRE(++faults < 5);
    });
  }
  for (const Row& row : isel::scalarRows()) {
    INFO(row.name);
    CHECK(used.count(&row) == 1);
  }
}

}  // namespace
}  // namespace limb::legalize::testing
