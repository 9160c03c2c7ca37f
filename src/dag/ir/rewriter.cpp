// See rewriter.h.
#include "dag/ir/rewriter.h"

#include <utility>

namespace limb::dag {

void Rewriter::begin(const Graph& source) {
  source_ = &source;
  target_.dialect = source.dialect;
  builder_.reset(source.size());
  renamed_.assign(source.size(), kNoRef);
}

void Rewriter::finish(Graph& graph) { std::swap(graph, target_); }

void Rewriter::copyAll(const Graph& source) {
  begin(source);
  for (Ref ref = 1; ref < source.size(); ++ref) copy(ref);
}

Ref Rewriter::copy(Ref old) {
  Node node = (*source_)[old];
  if (node.op == Op::Const) return set(old, builder_.constantWords(node.type, source_->wordsOf(old)));
  if (isList(node.op)) {
    operands_.clear();
    for (const Ref operand : source_->operandsOf(old)) operands_.push_back(renamed_[operand]);
    return set(old, builder_.emitList(node, operands_));
  }
  for (Ref& operand : node.operands) operand = renamed_[operand];
  return set(old, builder_.emit(node));
}

}  // namespace limb::dag
