// Claims about the legalizer's rows for integers: a legal graph means what the one operation did.
#include <algorithm>
#include <set>

#include "claims.h"
#include "isel/x64/target_tables.h"
#include "legalize/actions.h"
#include "legalize/integer/limbs.h"
#include "legalize/legalize.h"

namespace limb::prove {
namespace {

using namespace dag;
using legalize::Lowering;
using legalize::Operation;
using legalize::Row;

constexpr int kWidths[] = {1, 8, 24, 32, 64, 128, 256};
constexpr int kWidthForShiftsThroughMemory = 320;
constexpr int kLevels[] = {1, 3};  // between them they have every row
constexpr int kBytesPerInput = 64;

enum class Form : uint8_t { Unknown, Constant, SmallConstant, NearPowerOfTwo, ZeroExtended, SignExtended, Same };
constexpr Form kFormPairs[][2] = {
    {Form::Unknown, Form::Unknown},
    {Form::Unknown, Form::SmallConstant},
    {Form::Unknown, Form::NearPowerOfTwo},
    {Form::Unknown, Form::Constant},
    {Form::ZeroExtended, Form::ZeroExtended},
    {Form::SignExtended, Form::SignExtended},
    {Form::Unknown, Form::Same},
    {Form::Constant, Form::Unknown},
    {Form::SignExtended, Form::ZeroExtended},
    {Form::ZeroExtended, Form::SmallConstant},
};

// Whole words are loaded and cut, so the unused bits of the last limb can be anything.
Ref input(Builder& builder, Type type, int index) {
  const Ref words =
      builder.load(Type::integer(64 * type.wordCount()), builder.emit(Op::Context, kI64), index * kBytesPerInput, {});
  return builder.typeOf(words) == type ? words : builder.convert(Op::Truncate, type, words);
}

Ref operandOf(Builder& builder, Type type, int index, Form form, Random& random) {
  if (form == Form::Constant) return randomConstant(builder, type, random);
  if (form == Form::SmallConstant) return builder.constant(type, 3 + random.below(20));
  if (form == Form::NearPowerOfTwo) {
    std::vector<uint64_t> words(type.wordCount(), UINT64_MAX);
    words[0] -= 18;
    support::zeroExtend(words.data(), type.bits * 3 / 4 + 1, type.wordCount());
    return builder.constantWords(type, words);
  }
  if ((form != Form::ZeroExtended && form != Form::SignExtended) || type.bits == 1) return input(builder, type, index);
  return builder.convert(form == Form::SignExtended ? Op::SignExtend : Op::ZeroExtend, type,
                         input(builder, Type::integer(type.bits / 2), index));
}

Graph graphOf(Node node, const std::vector<Type>& types, const Form (&forms)[2], Random& random) {
  Graph graph;
  Builder builder(graph, Folding::None);
  for (int index = 0; index < std::ssize(types); ++index) {
    const Form form = forms[std::min(index, 1)];
    const bool is_count = index == 1 && infoOf(node.op).signature == Signature::Shift;
    if (is_count && form >= Form::Constant && form <= Form::NearPowerOfTwo) {
      node.operands[index] = builder.i64(random.below(node.type.bits));
    } else if (form == Form::Same && types[index] == types[0]) {
      node.operands[index] = node.operands[0];
    } else {
      node.operands[index] = operandOf(builder, types[index], index, form, random);
    }
  }
  finish(builder, builder.emit(node));
  return graph;
}

// Stands in for the row of wide products while others are proved, so that each of those is not as hard as that one.
Ref keepProduct(Lowering& lowering, const Operation& operation) {
  Builder& builder = lowering.builder();
  const int count = operation.type.wordCount();
  const Ref product = builder.convert(Op::AnyExtend, legalize::typeOfLimbs(count),
                                      builder.binary(Op::Mul, operation.a(), operation.b()));
  legalize::Parts limbs;
  for (int limb = 0; limb < count; ++limb)
    limbs.push(builder.convert(Op::Truncate, kI64, builder.binary(Op::Shr, product, builder.i64(64 * limb))));
  return lowering.join(operation.type, limbs);
}

struct Legalized {
  const char* row;  // the one that took the operation, or null
  Graph graph;
};

Legalized legalized(const Graph& before, int level, std::vector<Row> rows) {
  const Operation root{before[before.size() - 3]};
  if (root.op != Op::Mul) rows.push_back({"kept-product", {Op::Mul}, legalize::kWide, keepProduct});
  rows.insert(rows.end(), isel::scalarRows().begin(), isel::scalarRows().end());
  const legalize::Target target(level, level >= 3, rows, isel::vectorRules());
  const Row* row = target.find(before, root);
  Legalized result{row != nullptr ? row->name : nullptr, before};
  legalize::Legalizer(target).run(result.graph);
  return result;
}

bool isOnIntegers(const Row& row) {
  for (int code = 0; code < kOpCount; ++code) {
    if ((row.ops.words[code / 64] >> code % 64 & 1) != 0 && isTranslated(static_cast<Op>(code))) return true;
  }
  return false;
}

void addClaims(std::map<std::string, Rule>& by_name, int bits, const Node& node, const std::vector<Type>& types,
               int samples) {
  Random random(bits);
  std::map<std::string, std::set<std::string>> made;
  for (const auto& forms : kFormPairs) {
    const Graph before = graphOf(node, types, forms, random);
    for (const int level : kLevels) {
      const Legalized after = legalized(before, level, {});
      if (after.row == nullptr || std::ssize(made[after.row]) == samples) continue;
      const Claim claim = sameMeaning(before, after.graph);
      if (made[after.row].insert(claim.description).second) by_name.at(after.row).claims[bits].push_back(claim);
    }
  }
}

const struct {
  Node node;
  Row row;
} kMistakes[] = {
    {{.op = Op::Shr, .type = kI8},
     {"a right shift keeps the bits above the width", {Op::Shr}, legalize::kNarrow, legalize::promoteAnyExtended}},
    {{.op = Op::DivS, .type = kI8},
     {"a signed division is promoted with zeros", {Op::DivS}, legalize::kNarrow, legalize::promoteZeroExtended}},
    {{.op = Op::Add, .type = Type::integer(256)},
     {"a wide sum drops its carries", {Op::Add}, legalize::kWide, legalize::eachLimb}},
};

}  // namespace

void addExpansions(Rules& rules, int samples) {
  std::map<std::string, Rule> by_name;
  for (const Row& row : isel::scalarRows()) {
    if (isOnIntegers(row)) by_name[row.name] = {"expansion", row.name};
  }
  for (const int bits : kWidths) {
    forEachOperation(bits, [&](const Node& node, const std::vector<Type>& types) {
      addClaims(by_name, bits, node, types, samples);
    });
  }
  forEachOperation(kWidthForShiftsThroughMemory, [&](const Node& node, const std::vector<Type>& types) {
    if (infoOf(node.op).signature == Signature::Shift) addClaims(by_name, kWidthForShiftsThroughMemory, node, types, 1);
  });
  for (auto& [name, rule] : by_name) rules.push_back(std::move(rule));

  Random random(1);
  for (const auto& [node, row] : kMistakes) {
    const Graph before = graphOf(node, {node.type, node.op == Op::Shr ? kI64 : node.type}, kFormPairs[0], random);
    rules.push_back(
        {"expansion", row.name, {{node.type.bits, {sameMeaning(before, legalized(before, 3, {row}).graph)}}}, true});
  }
}

}  // namespace limb::prove
