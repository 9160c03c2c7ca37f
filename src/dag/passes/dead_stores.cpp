// One backward walk, with a short list of the stores ahead that nothing reads before.
#include "dag/passes/dead_stores.h"

#include "dag/tuning.h"

namespace limb::dag {
namespace {

struct Extent {
  Ref base;
  AliasClass alias;
  int64_t start;
  int64_t end;
};

class Overwritten {
 public:
  explicit Overwritten(const Graph& graph) : graph_(graph) {}

  bool covers(const Extent& extent) const {
    for (const Extent& later : std::span(extents_, count_)) {
      if (later.base == extent.base && later.alias == extent.alias && later.start <= extent.start &&
          later.end >= extent.end) {
        return true;
      }
    }
    return false;
  }

  void add(const Extent& extent) {
    if (count_ < tuning::kMaxOverwritingStores) extents_[count_++] = extent;
  }
  void clear() { count_ = 0; }

  void noteRead(const Node& node) {
    const AliasSet reads = count_ == 0 ? 0 : memoryEffectsOf(node).reads;
    for (size_t index = count_; reads != 0 && index-- > 0;) {
      if (mayRead(node, reads, extents_[index])) extents_[index] = extents_[--count_];
    }
  }

 private:
  bool mayRead(const Node& node, AliasSet reads, const Extent& extent) const {
    if (node.op == Op::Load && node.operands[0] == extent.base) {
      return node.offset() < extent.end && node.offset() + node.type.byteCount() > extent.start;
    }
    // One store to a fresh object may set fields of several classes.
    return (reads >> extent.alias & 1) != 0 || graph_[extent.base].op == Op::Allocate;
  }

  const Graph& graph_;
  Extent extents_[tuning::kMaxOverwritingStores];
  size_t count_ = 0;
};

}  // namespace

void removeDeadStores(Graph& graph, RewriteWatch* watch) {
  Overwritten overwritten(graph);
  for (Ref ref = graph.size(); --ref > 0;) {
    Node& node = graph.nodes[ref];
    if (isPure(node.op) || isDeferred(node.op)) continue;
    if (node.op == Op::Guard) {
      overwritten.clear();
    } else if (node.op != Op::Store || (node.flags & kVolatile) != 0) {
      overwritten.noteRead(node);
    } else {
      const Extent extent{node.operands[0], node.alias, node.offset(),
                          node.offset() + graph.typeOf(node.operands[1]).byteCount()};
      if (!overwritten.covers(extent)) {
        overwritten.add(extent);
      } else if (watch == nullptr || watch->allows("dead-store")) {
        node = {};
      }
    }
  }
}

}  // namespace limb::dag
