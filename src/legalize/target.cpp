// Indexes a target's rows by opcode, so that most nodes are found legal with one look at a table.
#include "legalize/target.h"

#include <bit>

#include "support/words.h"

namespace limb::legalize {

using dag::Op;
using dag::Signature;

namespace {

template <typename Visit>
void forEachOpcode(const Row& row, Visit visit) {
  for (int word = 0; word * 64 < dag::kOpCount; word++) {
    for (uint64_t rest = row.ops.words[word]; rest != 0; rest &= rest - 1) visit(word * 64 + std::countr_zero(rest));
  }
}

TypeSet typesOf(const dag::Graph& graph, const Operation& operation) {
  const dag::OpInfo& info = dag::infoOf(operation.op);
  std::span<const dag::Ref> operands = operation.list;
  if (!dag::isList(operation.op)) operands = {operation.operands, info.operand_count};
  TypeSet all = classOf(operation.type);
  for (dag::Ref operand : operands) all |= classOf(graph.typeOf(operand));

  if (operation.op == Op::Call || operation.op == Op::CallIf) return all;
  if ((all & kVectors) != 0) return kVectors;
  if (operation.op == Op::Compare) return classOf(graph.typeOf(operation.a()));
  switch (info.signature) {
    case Signature::Overflow: return classOf(graph.typeOf(operation.a()));
    case Signature::Stores: return classOf(graph.typeOf(operation.b()));
    case Signature::Narrows:
    case Signature::Widens:
    case Signature::ToFloat:
    case Signature::ToInteger: return all;
    default: return classOf(operation.type);
  }
}

}  // namespace

Target::Target(int level, bool flagless_multiply, std::span<const Row> scalar_rows, const VectorRules& vectors)
    : level_(level), flagless_multiply_(flagless_multiply), vectors_(vectors) {
  auto for_each_entry = [&](auto visit) {
    for (std::span<const Row> rows : {scalar_rows, vectors.rows}) {
      for (const Row& row : rows) {
        if (level < row.levels.lowest || level > row.levels.highest) continue;
        forEachOpcode(row, [&](int opcode) { visit(opcode, row); });
      }
    }
  };
  for_each_entry([&](int opcode, const Row& row) {
    first_row_[opcode + 1]++;
    types_with_rows_[opcode] |= row.types;
  });
  for (int opcode = 0; opcode < dag::kOpCount; opcode++) first_row_[opcode + 1] += first_row_[opcode];
  rows_.resize(first_row_[dag::kOpCount]);
  uint16_t placed[dag::kOpCount] = {};
  for_each_entry([&](int opcode, const Row& row) { rows_[first_row_[opcode] + placed[opcode]++] = &row; });
}

Layout Target::layoutOf(dag::Type type) const {
  if (type.isVector()) return vectors_.layout(*this, type);
  if ((classOf(type) & kInParts) != 0) return {dag::kI64, support::wordsFor(type.bits)};
  return {type, 1};
}

const Row* Target::search(const dag::Graph& graph, const Operation& operation) const {
  int opcode = static_cast<int>(operation.op);
  TypeSet types = typesOf(graph, operation);
  if ((types & types_with_rows_[opcode]) == 0) return nullptr;
  for (int index = first_row_[opcode]; index < first_row_[opcode + 1]; index++) {
    const Row* row = rows_[index];
    if ((row->types & types) != 0 && (row->when == nullptr || row->when(*this, graph, operation))) return row;
  }
  return nullptr;
}

}  // namespace limb::legalize
