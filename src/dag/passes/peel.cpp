// See peel.h.
#include "dag/passes/peel.h"

#include <utility>

namespace limb::dag {
namespace {

Ref appendRenamed(Graph& graph, const Graph& source, Ref ref, const std::vector<Ref>& renamed) {
  Node node = source[ref];
  if (isList(node.op)) {
    node.operands[0] = static_cast<Ref>(graph.lists.size());
    for (const Ref operand : source.operandsOf(ref)) graph.lists.push_back(renamed[operand]);
  } else {
    for (Ref& operand : node.operands) operand = renamed[operand];
  }
  graph.nodes.push_back(node);
  return graph.size() - 1;
}

}  // namespace

void Peeler::run(Builder& builder) {
  Graph& graph = builder.graph();
  head_ = graph.size() - 1;
  const std::span<const Ref> next = graph.operandsOf(head_);
  next_.assign(next.begin(), next.end());
  builder.reopen();
  emitSecondCopy(builder);
  for (const Ref guard : bounds_.plan({graph, second_}, builder)) graph.nodes[guard] = {};
  findCarried(graph);
  assemble(graph, result_);
  std::swap(graph, result_);
}

// Folding across iterations would make (i + 1) + 1 into i + 2, and the loop would have to carry both. So integer
// arithmetic from the iteration before is hidden behind a node that shows only its known bits and range.
Ref Peeler::hide(Builder& builder, Ref value) {
  const Node node = builder[value];
  const bool is_arithmetic =
      isPure(node.op) && node.op != Op::Carried && node.operands[0] != kNoRef && node.type.isInteger();
  if (value >= head_ || !is_arithmetic || second_[value] == value) return value;
  if (node.op == Op::Add && builder[node.operands[0]].op == Op::Allocate) return value;
  if (hidden_[value] == kNoRef) hidden_[value] = builder.carried(value);
  return hidden_[value];
}

Ref Peeler::emitOnSecondOperands(Builder& builder, Ref ref) {
  if (Node node = builder[ref]; !isList(node.op)) {
    for (Ref& operand : node.operands) operand = second_[operand];
    return builder.emit(node);
  }
  operands_.clear();
  for (const Ref operand : builder.graph().operandsOf(ref)) operands_.push_back(second_[operand]);
  return builder.emitList(builder[ref], operands_);
}

Ref Peeler::emitAgain(Builder& builder, Ref ref) {
  const Node node = builder[ref];
  if (node.op == Op::Snapshot) return kNoRef;  // most guards go, so it waits for one that stays
  if (node.op == Op::Guard) {
    const Ref condition = builder.resolve(second_[node.operands[0]]);
    if (builder[condition].op == Op::Const && builder[condition].immediate != 0) return kNoRef;
    const Ref snapshot = node.operands[1];
    if (second_[snapshot] == kNoRef) second_[snapshot] = emitOnSecondOperands(builder, snapshot);
  }
  // The builder would miss this load if a guard has since made its address a constant.
  const bool reads_constant = node.op == Op::Load && node.alias == kImmutable && (node.flags & kVolatile) == 0;
  bool is_invariant = isPure(node.op) || reads_constant;
  for (const Ref operand : builder.graph().operandsOf(node)) is_invariant = is_invariant && second_[operand] == operand;
  if (is_invariant) return ref;
  const Ref again = emitOnSecondOperands(builder, ref);
  if (again == builder.resolve(ref)) return ref;
  return node.op == Op::Load ? hide(builder, again) : again;
}

void Peeler::emitSecondCopy(Builder& builder) {
  second_.assign(head_, kNoRef);
  hidden_.assign(head_, kNoRef);
  const Ref* next = next_.data();
  for (Ref ref = 1; ref < head_; ++ref) {
    second_[ref] = builder[ref].op == Op::Carried ? hide(builder, *next++) : emitAgain(builder, ref);
  }
}

// Here renamed_ marks the members of carried_.
void Peeler::noteUseInLoop(const Graph& copies, Ref ref) {
  if (ref >= head_ && copies[ref].op == Op::Carried) ref = copies[ref].operands[0];
  if (ref >= head_ || second_[ref] == ref || renamed_[ref] != kNoRef) return;
  renamed_[ref] = ref;
  carried_.push_back(ref);
}

void Peeler::findCarried(const Graph& copies) {
  carried_.clear();
  renamed_.assign(copies.size(), kNoRef);
  for (Ref ref = head_; ref < copies.size(); ++ref) {
    for (const Ref operand : copies.operandsOf(ref)) noteUseInLoop(copies, operand);
  }
  for (size_t done = 0; done < carried_.size(); ++done) noteUseInLoop(copies, second_[carried_[done]]);
}

void Peeler::assemble(const Graph& copies, Graph& graph) {
  graph.clear();
  graph.pool = copies.pool;
  graph.dialect = copies.dialect;
  const auto append = [&](Ref ref) {
    const Node& node = copies[ref];
    renamed_[ref] = node.op == Op::Carried ? renamed_[node.operands[0]] : appendRenamed(graph, copies, ref, renamed_);
  };
  for (Ref ref = 1; ref < head_; ++ref) {
    append(ref);
    bounds_.emitAfter(ref, graph, renamed_.data());
  }
  bounds_.emitBeforeLoop(graph, renamed_.data());
  graph.nodes.push_back({.op = Op::LoopHead});
  for (const Ref value : carried_) {
    graph.nodes.push_back({.op = Op::Carried, .type = copies.typeOf(value), .operands = {renamed_[value]}});
    renamed_[value] = graph.size() - 1;
  }
  for (Ref ref = head_; ref < copies.size(); ++ref) {
    append(ref);
    bounds_.finishInLoop(ref, graph, renamed_.data());
  }
  const auto start = static_cast<Ref>(graph.lists.size());
  for (const Ref value : carried_) graph.lists.push_back(renamed_[second_[value]]);
  graph.nodes.push_back({.op = Op::Repeat, .operands = {start, static_cast<Ref>(carried_.size())}});
}

}  // namespace limb::dag
