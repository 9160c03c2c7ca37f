// Checks every fold rule against the evaluator, on random instances of its own pattern, and fails if a rule is
// exercised neither by those nor by the .dag files that are given as arguments.
#include <cstdio>
#include <set>
#include <string>

#include "dag/eval/evaluate.h"
#include "dag/fold/rules.h"
#include "dag/ir/rewriter.h"
#include "dag/ir/verify.h"
#include "dag/text/text.h"
#include "pattern_instance.h"
#include "test_host.h"
#include "text_runner.h"
#include "world_layout.h"

namespace limb::dag::testing {
namespace {

constexpr int kMaxInstances = 4000;
constexpr int kEnoughHits = 60;
constexpr int kInputsPerInstance = 8;
constexpr int kWidths[] = {1, 8, 16, 24, 32, 32, 64, 64, 64, 64, 96, 128, 256};

// Leaves the trace, with no values, wherever a divisor is zero.
Graph withDivisorsChecked(const Graph& graph) {
  Rewriter rewriter(Folding::None);
  Builder& builder = rewriter.builder();
  rewriter.begin(graph);
  for (Ref ref = 1; ref < graph.size(); ++ref) {
    const Node& node = graph[ref];
    if (node.op >= Op::DivU && node.op <= Op::ModFloor) {
      Ref valid = builder.compare(Condition::NotEqual, rewriter[node.operands[1]], builder.constant(node.type, 0));
      if (node.type.isVector())
        valid = builder.emit(Op::Reduce, kBool, valid, kNoRef, kNoRef, static_cast<int>(Op::And));
      builder.guard(valid, builder.emitList(Op::Snapshot, kVoid, {}));
    }
    rewriter.copy(ref);
  }
  Graph checked;
  rewriter.finish(checked);
  return checked;
}

bool agree(const Outcome& a, const Outcome& b) {
  if (a.types != b.types || !a.types[0].isFloat()) return a == b;
  const Type type = a.types[0];
  const uint64_t infinity = type.bits == 32 ? 0x7f800000 : 0x7ff0000000000000;
  for (int lane = 0; lane < type.laneCount(); ++lane) {
    const uint64_t left = readLane(a.words.data(), type, lane);
    const uint64_t right = readLane(b.words.data(), type, lane);
    const uint64_t magnitude = lowMask(type.bits - 1);
    if (left != right && ((left & magnitude) <= infinity || (right & magnitude) <= infinity)) return false;
  }
  return true;
}

bool agreeOnRandomInputs(const Graph& before, const Graph& after, const std::vector<Type>& params, Random& random) {
  const Graph checked = withDivisorsChecked(before);
  for (int attempt = 0; attempt < kInputsPerInstance; ++attempt) {
    Environment environment;
    for (const Type type : params) {
      std::vector<uint64_t>& words = environment.params.emplace_back(type.wordCount());
      for (uint64_t& word : words) word = random.edgy();
      if (type.isVector() || !type.isFloat() || random.oneIn(2)) continue;
      const double number = random.among(kPlainFloats);
      words[0] = type.bits == 32 ? __builtin_bit_cast(uint32_t, static_cast<float>(number))
                                 : __builtin_bit_cast(uint64_t, number);
    }
    const Outcome expected = evaluate(checked, environment, TestHost());
    if (expected.end == Op::Exit && !agree(expected, evaluate(after, environment, TestHost()))) return false;
  }
  return true;
}

std::multiset<std::string> exercised;

// Random operands would break what these require.
bool needsCare(const Graph& graph) {
  for (const Node& node : graph.nodes) {
    if (node.op == Op::Load || node.op == Op::AssertRange || node.op == Op::Shuffle || node.op == Op::Permute)
      return true;
  }
  return false;
}

bool checkRule(const FoldRule& rule, Random& random) {
  Graph before;
  Builder builder(before, Folding::None);
  Rewriter rewriter;
  rewriter.builder().watch(rewriteWatch());
  for (int count = 0; count < kMaxInstances && exercised.count(rule.name) < kEnoughHits; ++count) {
    const std::vector<Type> params = buildInstance(builder, random, rule.match, {kWidths});
    if (needsCare(before) || !verify(before).empty()) continue;
    Graph after;
    rewriter.copyAll(before);
    rewriter.finish(after);
    if (verify(after).empty() && agreeOnRandomInputs(before, after, params, random)) continue;
    std::printf("%s%san instance of %s is folded wrongly\n", toText(before).c_str(), toText(after).c_str(), rule.name);
    return false;
  }
  if (!exercised.contains(rule.name)) std::printf("no test exercises %s\n", rule.name);
  return exercised.contains(rule.name);
}

}  // namespace
}  // namespace limb::dag::testing

int main(int argc, char** argv) {
  using namespace limb::dag;
  testing::rewriteWatch()->observe = [](RewriteWatch& watch) { testing::exercised.insert(watch.last); };
  bool passed = testing::runTextTests(argc, argv) == 0;
  testing::Random random(1);
  int count = 0;
  for (const RuleSet* set : allRuleSets()) {
    for (const FoldRule& rule : set->rules) passed = testing::checkRule(rule, random) && passed;
    count += static_cast<int>(set->rules.size());
  }
  std::printf("%d rules\n", count);
  return passed ? 0 : 1;
}
