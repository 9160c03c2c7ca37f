// The order of the passes. Each is skipped when the graph has nothing for it.
#include "dag/passes/optimize.h"

#include "dag/passes/dead_nodes.h"
#include "dag/passes/dead_stores.h"
#include "dag/passes/late_stores.h"
#include "dag/passes/narrow.h"
#include "dag/passes/neighbours.h"
#include "dag/passes/peel.h"
#include "dag/passes/sink.h"

namespace limb::dag {
namespace {

struct Survey {
  bool allocates = false;
  bool drops_bits = false;
  bool starts_from_constant = false;
  int mergeable_guards = 0;
};

Survey survey(const Graph& graph) {
  Survey found;
  for (const Node& node : graph.nodes) {
    found.allocates |= node.op == Op::Allocate;
    found.starts_from_constant |= node.op == Op::Carried && graph.isConstant(node.operands[0]);
    found.mergeable_guards += node.op == Op::Guard && (node.flags & kMergeable) != 0;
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
  NeighbourMerger neighbours;
  Peeler peeler;
  StoreDelayer delayer;
  Sinker sinker;
  RewriteWatch* watch = nullptr;

  void clean(Graph& graph) {
    removeDeadStores(graph, watch);
    sweeper.run(graph);
  }

  // `builder` is null, or still knows the graph.
  void peel(Graph& graph, Builder* builder) {
    if (builder != nullptr) {
      peeler.run(*builder);
    } else {
      folding.copyAll(graph);
      peeler.run(folding.builder());
      folding.finish(graph);
    }
    clean(graph);
  }

  void run(Graph& graph, Builder* builder) {
    const Survey found = survey(graph);
    const bool loops = graph.nodes.back().op == Op::Repeat;
    if (found.drops_bits && narrower.run(graph, folding)) builder = nullptr;
    if (found.mergeable_guards > 1 && neighbours.run(graph, folding)) builder = nullptr;
    if (builder == nullptr || !loops) clean(graph);
    if (loops) peel(graph, builder);
    // Peeling hid the first value of each Carried node. Constants among those can now fold in the peeled iteration.
    if (found.starts_from_constant) {
      folding.copyAll(graph);
      folding.finish(graph);
      sweeper.run(graph);
    }
    if (found.allocates) {
      if (loops && delayer.run(graph, verbatim)) sweeper.run(graph);
      sinker.run(graph, verbatim);
      sweeper.run(graph);
    }
  }
};

Optimizer::Optimizer() : state_(new State) {}
Optimizer::~Optimizer() { delete state_; }

void Optimizer::watch(RewriteWatch* watch) {
  state_->watch = watch;
  state_->folding.builder().watch(watch);
  state_->verbatim.builder().watch(watch);
}

void Optimizer::run(Graph& graph) { state_->run(graph, nullptr); }
void Optimizer::run(Builder& builder) { state_->run(builder.graph(), &builder); }

}  // namespace limb::dag
