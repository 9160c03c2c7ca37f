// Every vector opcode, on every lane type, at every CPU level: the legalized graph, and its machine code where the host
// can run that, must do what the evaluator does with the original. Then the same for random nests of operations. It
// also fails if some row of the legality table, or some instruction of the pattern tables, was never used.
//
// An argument multiplies the number of cases.
#include <algorithm>
#include <cstdio>
#include <cstring>
#include <set>

#include "dag/eval/evaluate.h"
#include "dag/ir/rewriter.h"
#include "dag/ir/verify.h"
#include "dag/passes/dead_nodes.h"
#include "dag/test_host.h"
#include "dag/text/text.h"
#include "isel/code_runner.h"
#include "isel/x64/target_tables.h"
#include "isel/x64/vector_patterns.h"
#include "legalize/legalize.h"
#include "vector_cases.h"

namespace limb::vector_testing {
namespace {

using isel::CpuLevel;
using isel::testing::CodeRunner;
using isel::testing::Trace;

constexpr CpuLevel kLevels[] = {CpuLevel::V1, CpuLevel::V2, CpuLevel::V3, CpuLevel::V4};
constexpr int kMaxFailures = 5;

struct Result {
  std::vector<uint64_t> words;
  std::vector<uint8_t> page;

  bool operator==(const Result&) const = default;
};

class Tester {
 public:
  explicit Tester(std::span<const CpuLevel> levels) : levels_(levels) {}

  void run(Op op, Type type, int depth) {
    if (++seed_ % 64 == 1) {
      maker_.fillPage(seed_);
      fresh_page_.assign(maker_.page(), maker_.page() + kPageSize);
    }
    original_ = maker_.make(op, type, depth, seed_);
    if (const std::string fault = dag::verify(original_); !fault.empty()) return fail(fault, original_, 0);
    expected_ = evaluate(original_);
    const dag::Graph start = seed_ % 2 == 0 ? folded(original_) : original_;
    if (evaluate(start) != expected_) return fail("folding changed the result", start, 0);
    for (const CpuLevel level : levels_) check(start, level);
  }

  int finish() {
    for (const legalize::Row& row : isel::vectorRules().rows) expectUsed(&row, "row", row.name);
    for (const isel::VectorPattern& pattern : isel::vectorPatterns()) {
      for (int column = 0; column < 4; ++column) {
        const std::string name = std::string(dag::Graph{.dialect = &legalize::kLowDialect}.nameOf(pattern.op)) +
                                 " of " + std::to_string(8 << column);
        if (pattern.by_width[column].level != UINT8_MAX) expectUsed(&pattern.by_width[column], "pattern", name);
      }
    }
    for (const isel::ShufflePattern& pattern : isel::shufflePatterns()) {
      expectUsed(&pattern, "shuffle", std::to_string(&pattern - isel::shufflePatterns().data()));
    }
    std::printf("%lu graphs, %d failures\n", seed_, failures_);
    return failures_ == 0 ? 0 : 1;
  }

 private:
  template <typename Run>
  Result onFreshPage(Run run) {
    std::memcpy(maker_.page(), fresh_page_.data(), kPageSize);
    std::vector<uint64_t> words = run();
    return {words, {maker_.page(), maker_.page() + kPageSize}};
  }

  Result evaluate(const dag::Graph& graph) {
    return onFreshPage([&] { return dag::evaluate(graph, {}, dag::testing::TestHost()).words; });
  }

  static dag::Graph folded(dag::Graph graph) {
    dag::Rewriter rewriter;
    rewriter.begin(graph);
    for (Ref ref = 1; ref < graph.size(); ++ref) rewriter.copy(ref);
    rewriter.finish(graph);
    dag::Sweeper().run(graph);
    return graph;
  }

  void check(dag::Graph graph, CpuLevel level) {
    const int number = static_cast<int>(level);
    const legalize::Target& target = isel::targetFor(level);
    const auto note = [](void* used, const legalize::Row& row) {
      static_cast<std::set<const void*>*>(used)->insert(&row);
    };
    legalize::Legalizer(target, {note, &used_}).run(graph);
    if (const std::string fault = dag::verify(graph); !fault.empty()) return fail(fault, graph, number);
    if (const Ref ref = legalize::findIllegal(target, graph))
      return fail("illegal: " + dag::nodeToText(graph, ref), graph, number);
    if (evaluate(graph) != expected_) return fail("legalizing changed the result", graph, number);
    notePatterns(graph, level);
    checkCode(graph, level);
  }

  void checkCode(const dag::Graph& graph, CpuLevel level) {
    const int number = static_cast<int>(level);
    CodeRunner& runner = runners_[number - 1];
    runner.clear();
    const Trace& trace = runner.compile(graph, {.few_registers = seed_ % 3 == 0});
    if (!runner.canRun()) return;
    const auto run = [&] { return runner.run(trace).words; };
    if (onFreshPage(run) != expected_) return fail("the code gave another result:\n" + trace.listing, graph, number);
    if (trace.code.exits.empty()) return;
    const Trace& side = attachSideTrace(runner, trace, level);
    if (onFreshPage(run) != expected_)
      fail("the side trace gave another result:\n" + trace.listing + side.listing, graph, number);
  }

  // It takes over the values of the first exit, passes each vector through a shuffle and back, and leaves with them.
  static const Trace& attachSideTrace(CodeRunner& runner, const Trace& parent, CpuLevel level) {
    dag::Graph graph;
    dag::Builder builder(graph, dag::Folding::Basic);
    std::vector<Ref> values;
    isel::Inheritance inheritance;
    isel::inheritExit(parent.code, 0, builder, values, inheritance);
    for (Ref& value : values) value = reversed(builder, reversed(builder, value));
    builder.emit(Op::Exit, dag::kVoid, builder.emitList(Op::Snapshot, dag::kVoid, values));
    legalize::Legalizer(isel::targetFor(level)).run(graph);
    const Trace& side = runner.compile(graph, {}, &inheritance);
    isel::patchExit(parent.code, 0, parent.address, side.address);
    return side;
  }

  static Ref reversed(dag::Builder& builder, Ref value) {
    const Type type = builder.typeOf(value);
    if (!type.isVector()) return value;
    uint64_t words[8] = {};
    for (int lane = 0; lane < type.lanes; ++lane) dag::writeLane(words, dag::kI8, lane, type.lanes - 1 - lane);
    return builder.emit(Op::Shuffle, type, value, value, builder.constantWords(type.withLane(dag::kI8), words));
  }

  void notePatterns(const dag::Graph& graph, CpuLevel level) {
    for (Ref ref = 1; ref < graph.size(); ++ref) {
      const dag::Node& node = graph[ref];
      const Type data = isel::dataTypeOf(graph, node, graph.operandsOf(ref));
      if (node.op == legalize::LowOp::PickBytes) {
        used_.insert(isel::findShufflePattern(level, legalize::vector::Picks::of(graph, node.operands[2])).pattern);
      } else if (data.isVector() && !data.isMask()) {
        used_.insert(isel::findVectorPattern(level, graph, node, data).instruction);
      }
    }
  }

  void expectUsed(const void* entry, const char* kind, const std::string& name) {
    if (used_.contains(entry) || levels_.size() != std::size(kLevels)) return;
    std::printf("never used: %s %s\n", kind, name.c_str());
    ++failures_;
  }

  void fail(const std::string& cause, const dag::Graph& graph, int level) {
    std::printf("case %lu, level %d: %s\n%s%s\n", seed_, level, cause.c_str(),
                dag::toText(original_, "original").c_str(), dag::toText(graph, "changed").c_str());
    if (++failures_ == kMaxFailures) std::exit(1);
  }

  std::span<const CpuLevel> levels_;
  CaseMaker maker_;
  CodeRunner runners_[4] = {CodeRunner(CpuLevel::V1), CodeRunner(CpuLevel::V2), CodeRunner(CpuLevel::V3),
                            CodeRunner(CpuLevel::V4)};
  std::vector<uint8_t> fresh_page_;
  std::set<const void*> used_;
  dag::Graph original_;
  Result expected_;
  uint64_t seed_ = 0;
  int failures_ = 0;
};

// One register of each size, several registers, and counts that leave lanes spare.
void runAllShapes(Tester& tester, Op op, Type lane, std::mt19937& random) {
  const int bits = lane.bits == 1 ? 8 : lane.bits;
  const auto up_to = [&](int limit) { return 1 + static_cast<int>(random() % limit); };
  for (const int lanes : {128 / bits, 256 / bits, 512 / bits, 64, up_to(4), up_to(16), up_to(64)}) {
    tester.run(op, Type::vector(lane, lanes), 0);
  }
  tester.run(op, Type::vector(lane, up_to(16)), 3);
}

// Opcodes with many variants get more cases.
int weightOf(Op op) {
  if (op == Op::Shuffle) return 30;
  const bool has_variants = op == Op::Compare || op == Op::Reduce || op == Op::Permute || op == Op::Truncate;
  const dag::Signature signature = dag::infoOf(op).signature;
  return has_variants || signature == dag::Signature::Shift || signature == dag::Signature::ToFloat ? 4 : 1;
}

}  // namespace
}  // namespace limb::vector_testing

int main(int argc, char** argv) {
  using namespace limb::vector_testing;
  const int rounds = argc > 1 ? std::atoi(argv[1]) : 2;
  const int lowest_level = argc > 2 ? std::clamp(std::atoi(argv[2]), 1, 4) : 1;
  Tester tester{std::span(kLevels).subspan(lowest_level - 1)};
  std::mt19937 random;
  for (int number = 0; number < limb::dag::kOpCount; ++number) {
    const auto op = static_cast<Op>(number);
    for (const Type lane : kLaneTypes) {
      if (!CaseMaker::applies(op, lane)) continue;
      for (int round = 0; round < rounds * weightOf(op); ++round) runAllShapes(tester, op, lane, random);
    }
  }
  return tester.finish();
}
