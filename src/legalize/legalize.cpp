// The legalizer's one forward walk. Each node goes through Lowering::emit, which applies the target's rows. Only a
// loop's Carried nodes are handled here: one that is split becomes several, and Repeat must change to match.
#include "legalize/legalize.h"

#include "dag/ir/rewriter.h"
#include "dag/passes/dead_nodes.h"
#include "legalize/lowering.h"

namespace limb::legalize {

struct Legalizer::State {
  const Target& target;
  Observer observer;
  dag::Rewriter rewriter{dag::Folding::Basic};
  dag::Sweeper sweeper;
  std::vector<Ref> operands;
  std::vector<uint8_t> rewritten;  // by source node: whether it has become something else
  Ref first_illegal = kNoRef;

  void rewrite(Lowering& lowering);
  Ref lower(Lowering& lowering, Ref ref);
  void appendParts(Lowering& lowering, Ref old);
  Ref splitCarried(Lowering& lowering, Ref first);
};

void Legalizer::State::rewrite(Lowering& lowering) {
  const dag::Graph& source = rewriter.source();
  for (Ref ref = 1; ref < source.size();) {
    if (source[ref].op == Op::LoopHead || source[ref].op == Op::Carried) {
      ref = splitCarried(lowering, ref);
    } else {
      rewriter.set(ref, lower(lowering, ref));
      ref++;
    }
  }
}

Ref Legalizer::State::lower(Lowering& lowering, Ref ref) {
  const dag::Graph& source = rewriter.source();
  Operation operation{source[ref]};
  if (operation.op == Op::Const) return rewriter.copy(ref);
  if (operation.op == Op::Undefined) return lowering.join(operation.type, lowering.parts(rewriter.copy(ref)));
  if (!dag::isList(operation.op)) {
    bool is_untouched = true;
    for (Ref& operand : operation.operands) {
      is_untouched = is_untouched && rewritten[operand] == 0;
      operand = rewriter[operand];
    }
    // Most of a trace is legal and far from anything that is not, and folding it again would find nothing.
    if (is_untouched && (ref < first_illegal || target.find(lowering.graph(), operation) == nullptr)) {
      return lowering.builder().keep(operation);
    }
    Ref result = lowering.emit(operation);
    rewritten[ref] = result + 1 != lowering.graph().size() || lowering[result].op != operation.op;
    return result;
  }
  rewritten[ref] = !dag::isDeferred(operation.op);
  operands.clear();
  for (Ref operand : source.operandsOf(ref)) {
    if (operation.op == Op::Repeat || operation.op == Op::Continue) {
      appendParts(lowering, operand);
    } else {
      operands.push_back(rewriter[operand]);
    }
  }
  operation.list = operands;
  if (operation.op == Op::Continue) lowering.lastDivision() = {};
  return lowering.emit(operation);
}

void Legalizer::State::appendParts(Lowering& lowering, Ref old) {
  Ref value = rewriter[old];
  if (lowering.typeOf(value).isVector()) value = target.vectors().conform(lowering, value);
  for (Ref part : lowering.parts(value)) operands.push_back(part);
}

// Takes a LoopHead or a Carried node, and the Carried nodes after it. Nothing may come between those, so the first
// values are taken apart before them all, and the parts are joined after. Gives the node that follows.
Ref Legalizer::State::splitCarried(Lowering& lowering, Ref first) {
  const dag::Graph& source = rewriter.source();
  bool has_head = source[first].op == Op::LoopHead;
  Ref end = first + 1;
  while (has_head && source[end].op == Op::Carried) end++;
  Ref first_carried = has_head ? first + 1 : first;

  operands.clear();
  for (Ref ref = first_carried; ref < end; ref++) appendParts(lowering, source[ref].operands[0]);
  if (has_head) rewriter.copy(first);
  for (Ref& part : operands) part = lowering.builder().unary(Op::Carried, part);
  std::span<const Ref> rest = operands;
  for (Ref ref = first_carried; ref < end; ref++) {
    size_t count = target.layoutOf(source.typeOf(ref)).count;
    rewriter.set(ref, lowering.join(source.typeOf(ref), rest.first(count)));
    rest = rest.subspan(count);
  }
  return end;
}

Legalizer::Legalizer(const Target& target, Observer observer) : state_(new State{target, observer}) {}

Legalizer::~Legalizer() { delete state_; }

void Legalizer::run(dag::Graph& graph) {
  state_->first_illegal = findIllegal(state_->target, graph);
  if (state_->first_illegal == kNoRef) return;
  graph.dialect = &kLowDialect;
  state_->rewritten.assign(graph.size(), 0);
  state_->rewriter.begin(graph);
  Lowering lowering(state_->target, state_->rewriter.source(), state_->rewriter.builder(), state_->observer);
  state_->rewrite(lowering);
  state_->rewriter.finish(graph);
  state_->sweeper.run(graph);
}

Ref findIllegal(const Target& target, const dag::Graph& graph) {
  for (Ref ref = 1; ref < graph.size(); ref++) {
    Operation operation{graph[ref]};
    if (dag::isList(operation.op)) operation.list = graph.operandsOf(ref);
    bool has_no_rows = operation.op == Op::Carried || operation.op == Op::Undefined;
    if (has_no_rows ? !target.isLegal(operation.type) : target.find(graph, operation) != nullptr) return ref;
  }
  return kNoRef;
}

}  // namespace limb::legalize
