// The order of the passes. Each is skipped when the graph has nothing for it.
#include "dag/optimize.h"

#include "dag/bounds.h"
#include "dag/dead_stores.h"
#include "dag/liveness.h"
#include "dag/narrow.h"
#include "dag/peel.h"
#include "dag/sink.h"

namespace limb::dag {
namespace {

struct Survey {
  bool allocates = false;
  bool drops_bits = false;
  bool has_hoistable = false;
};

Survey survey(const Graph& graph) {
  Survey found;
  for (const Node& node : graph.nodes) {
    found.allocates |= node.op == Op::Allocate;
    found.has_hoistable |= node.op == Op::Guard && (node.flags & kHoistable) != 0;
    // A mask on a load, such as the test of a flag, has nothing to shrink.
    if (node.op == Op::And || node.op == Op::Truncate) found.drops_bits |= isPure(graph[node.operands[0]].op);
  }
  return found;
}

}  // namespace

struct Optimizer::State {
  Rewriter folding{Folding::Full};
  Rewriter verbatim{Folding::None};
  Sweeper sweeper;
  Narrower narrower;
  Peeler peeler;
  Sinker sinker;
  RewriteWatch* watch = nullptr;
};

Optimizer::Optimizer() : state_(new State) {}
Optimizer::~Optimizer() { delete state_; }

void Optimizer::watch(RewriteWatch* watch) {
  state_->watch = watch;
  state_->folding.builder().watch(watch);
  state_->verbatim.builder().watch(watch);
}

void Optimizer::run(Graph& graph) {
  State& state = *state_;
  const auto clean = [&] {
    removeDeadStores(graph, state.watch);
    state.sweeper.run(graph);
  };
  clean();
  const Survey found = survey(graph);
  if (found.drops_bits && state.narrower.run(graph, state.folding)) state.sweeper.run(graph);
  if (graph.nodes.back().op == Op::Repeat) {
    state.peeler.run(graph, state.folding);
    clean();
    if (found.has_hoistable && hoistBoundsChecks(graph, state.folding)) state.sweeper.run(graph);
  }
  if (found.allocates) {
    state.sinker.run(graph, state.verbatim);
    state.sweeper.run(graph);
  }
}

}  // namespace limb::dag
