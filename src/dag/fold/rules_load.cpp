// Merges adjacent loads: bytes that are shifted and joined in either order become one load, and perhaps a byte swap.
#include "dag/fold/rules.h"

namespace limb::dag {
namespace {

using namespace pattern;

// Which byte of memory each byte of an integer is.
class ByteMap {
 public:
  explicit ByteMap(const Graph& graph) : graph_(graph) {}

  // Gives false unless `node`, moved up by `shift` bytes, is made of loaded bytes that go where none is yet.
  bool add(const Node& node, int64_t shift, int depth = 0) {
    int64_t count = 0;
    if (depth > 2 * kMaxBytes) return false;
    if (node.op == Op::Or || node.op == Op::Add) {
      return add(graph_[node.operands[0]], shift, depth + 1) && add(graph_[node.operands[1]], shift, depth + 1);
    }
    if (node.op == Op::Shl && graph_.isSmallConstant(node.operands[1], count) && count > 0 && count % 8 == 0) {
      return add(graph_[node.operands[0]], shift + count / 8, depth + 1);
    }
    if (node.op != Op::ZeroExtend) return false;
    const Node& inner = graph_[node.operands[0]];
    const bool is_swapped = inner.op == Op::ByteSwap;
    return addLoad(is_swapped ? inner.operands[0] : node.operands[0], is_swapped, shift);
  }

  // The integer of this type, or kNoRef.
  Ref emit(Builder& builder, Type type) const {
    const int count = __builtin_popcount(filled_);
    if (filled_ != lowMask(count) || (count & (count - 1)) != 0 || 8 * count > type.bits) return kNoRef;
    const int64_t step = offsets_[1] - offsets_[0];
    for (int index = 1; index < count; ++index) {
      if ((step != 1 && step != -1) || offsets_[index] != offsets_[index - 1] + step) return kNoRef;
    }
    // Emitting a load again gives back the same node only if its memory has not been written since.
    for (const Ref load : std::span(loads_, load_count_)) {
      if (builder.emit(graph_[load]) != load) return kNoRef;
    }
    const Node first = graph_[loads_[0]];
    const Ref whole =
        builder.load(Type::integer(8 * count), first.operands[0], offsets_[step > 0 ? 0 : count - 1], {first.alias});
    return builder.convert(Op::ZeroExtend, type, step > 0 ? whole : builder.unary(Op::ByteSwap, whole));
  }

 private:
  static constexpr int kMaxBytes = 8;

  bool addLoad(Ref ref, bool is_swapped, int64_t shift) {
    const Node& load = graph_[ref];
    const int size = load.type.bits / 8;
    if (load.op != Op::Load || load.type.bits % 8 != 0 || (load.flags & kVolatile) != 0 || shift + size > kMaxBytes)
      return false;
    const Node& first = load_count_ == 0 ? load : graph_[loads_[0]];
    const unsigned bytes = lowMask(size) << shift;
    if (load.operands[0] != first.operands[0] || load.alias != first.alias || (filled_ & bytes) != 0) return false;
    filled_ |= bytes;
    loads_[load_count_++] = ref;
    for (int index = 0; index < size; ++index)
      offsets_[shift + index] = load.offset() + (is_swapped ? size - 1 - index : index);
    return true;
  }

  const Graph& graph_;
  int64_t offsets_[kMaxBytes] = {};
  Ref loads_[kMaxBytes] = {};
  size_t load_count_ = 0;
  unsigned filled_ = 0;
};

Ref mergeLoads(const FoldMatch& m) {
  ByteMap bytes(m.graph);
  return m.isScalar() && bytes.add(m.root, 0) ? bytes.emit(m.builder, m.root.type) : kNoRef;
}

// clang-format off
constexpr auto kTable = byRoot<FoldRule>({
  {"or-low-load",    Or(x, ZeroExtend(Load(p))),           mergeLoads},
  {"or-high-load",   Or(x, Shl(ZeroExtend(Load(p)), c)),   mergeLoads},
  {"add-low-load",   Add(x, ZeroExtend(Load(p))),          mergeLoads},
  {"add-high-load",  Add(x, Shl(ZeroExtend(Load(p)), c)),  mergeLoads},
});
// clang-format on

}  // namespace

constinit const RuleSet kLoadRules = ruleSet<kTable>();

}  // namespace limb::dag
