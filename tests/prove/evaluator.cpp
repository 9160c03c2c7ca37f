// Claims about the translation itself: on constants, each opcode gives what the evaluator does. It may call a result
// undefined only where the evaluator gives junk, since every claim about an undefined result is true.
#include "claims.h"
#include "dag/eval/compute.h"
#include "dag/text/text.h"
#include "legalize/low_opcodes.h"
#include "support/words.h"

namespace limb::prove {
namespace {

using namespace dag;
using legalize::LowOp;

constexpr int kWidths[] = {1, 8, 24, 64, 128, 256};
constexpr int kInputsPerSample = 6;

const struct {
  Op op;
  Type type;
  std::vector<Type> operands;
} kLowOperations[] = {
    {LowOp::AddCarry, kI64, {kI64, kI64, kBool}},
    {LowOp::CarryOut, kBool, {kI64, kI64, kBool}},
    {LowOp::SubBorrow, kI64, {kI64, kI64, kBool}},
    {LowOp::BorrowOut, kBool, {kI64, kI64, kBool}},
    {LowOp::FunnelLeft, kI64, {kI64, kI64, kI64}},
    {LowOp::FunnelRight, kI64, {kI64, kI64, kI64}},
    {LowOp::DivideLong, kI64, {kI64, kI64, kI64}},
    {LowOp::RemainderLong, kI64, {kI64, kI64, kI64}},
    {LowOp::HighestBit, kI64, {kI64}},
};

// Gives the graph as text.
std::string claimOneInput(Problem& problem, Node node, const std::vector<Type>& types, Random& random) {
  Graph graph{.dialect = &legalize::kLowDialect};
  Builder builder(graph, Folding::None);
  for (size_t index = 0; index < types.size(); ++index) {
    const bool is_small = index > 0 && random.oneIn(2);
    node.operands[index] = is_small ? builder.constant(types[index], random.below(types[0].bits + 1))
                                    : randomConstant(builder, types[index], random);
  }
  finish(builder, builder.emit(node));
  std::vector<ValueView> operands;
  for (const Ref ref : std::span(node.operands, types.size()))
    operands.push_back({graph.typeOf(ref), graph.wordsOf(ref).data()});
  uint64_t words[kMaxWords];
  compute(node, operands, words, graph.dialect);

  const Meaning meaning = translate(problem, graph, Filler::Zeros).value_or(Meaning{});
  const Term expected = constantTerm(node.type.bits, words);
  const Term junk = constantTerm(node.type.bits, std::vector(kMaxWords, kJunk));
  const int specified = node.op == Op::AnyExtend ? types[0].bits : node.type.bits;
  const Formula is_excused = node.op == Op::AssertRange
                                 ? (support::significantWords(words, node.type.wordCount()) > 1 ||
                                            words[0] > static_cast<uint64_t>(node.immediate)
                                        ? "true"
                                        : "false")
                                 : equal(expected, junk);
  problem.addClaim("true", form("ite", meaning.is_defined,
                                equal(slice(meaning.result, 0, specified), slice(expected, 0, specified)), is_excused));
  return toText(graph);
}

}  // namespace

void addTranslations(Rules& rules, int samples) {
  std::map<std::string, std::map<int, std::vector<Claim>>> by_name;
  Random random(1);
  const auto add = [&](int bits, const Node& node, const std::vector<Type>& types) {
    Problem problem;
    std::string description;
    for (int input = 0; input < kInputsPerSample * samples; ++input)
      description += claimOneInput(problem, node, types, random);
    by_name[Graph{.dialect = &legalize::kLowDialect}.nameOf(node.op)][bits].push_back({description, problem.script()});
  };
  for (const int bits : kWidths)
    forEachOperation(bits, [&](const Node& node, const std::vector<Type>& types) { add(bits, node, types); });
  for (const auto& [op, type, operands] : kLowOperations) add(64, {.op = op, .type = type}, operands);
  for (auto& [name, claims] : by_name) rules.push_back({"translation", name, std::move(claims)});
}

}  // namespace limb::prove
