// The parts of Graph and of the opcode table that are not inline.
#include "dag/ir/graph.h"

#include "dag/ir/condition.h"

namespace limb::dag {
namespace {

struct Relatives {
  Condition inverted[kConditionCount] = {};
  Condition swapped[kConditionCount] = {};
};

constexpr Relatives kRelatives = [] {
  Relatives relatives;
  for (int index = 0; index < kConditionCount; ++index) {
    const bool floats = isFloatCondition(static_cast<Condition>(index));
    findCondition(allOrders(floats) & ~kOrdersOfCondition[index], floats, relatives.inverted[index]);
    findCondition(mirrored(kOrdersOfCondition[index]), floats, relatives.swapped[index]);
  }
  return relatives;
}();

constexpr bool flagsShareNoBit() {
  Flags taken = 0;
  for (const FlagInfo& info : kFlagInfo) {
    if ((taken & info.flag) != 0) return false;
    taken |= info.flag;
  }
  return true;
}
static_assert(flagsShareNoBit());
static_assert(sizeof(Node) == 32, "two nodes fill a cache line");

constexpr char kOpNames[][24] = {
#define OP(name, ...) #name,
#include "dag/ir/opcodes.def"
#undef OP
};

}  // namespace

const char* nameOf(Op op) { return kOpNames[static_cast<int>(op)]; }
Condition inverted(Condition condition) { return kRelatives.inverted[static_cast<int>(condition)]; }
Condition swapped(Condition condition) { return kRelatives.swapped[static_cast<int>(condition)]; }

const char* Graph::nameOf(Op op) const {
  const DialectOp* own = findInDialect(op);
  return own != nullptr ? own->name : dag::nameOf(op);
}

Traits Graph::traitsOf(Op op) const {
  const DialectOp* own = findInDialect(op);
  return own != nullptr ? own->traits : infoOf(op).traits;
}

std::span<const Ref> Graph::valuesOf(Ref snapshot) const {
  const std::span<const Ref> operands = operandsOf(snapshot);
  size_t count = operands.size();
  while (count > 0 && nodes[operands[count - 1]].op == Op::SunkField) --count;
  return operands.first(count);
}

bool Graph::isSmallPooledConstant(Ref ref, int64_t& value) const {
  const Type type = typeOf(ref);
  const std::span<const uint64_t> words = wordsOf(ref);
  if (type.isVector()) {
    const uint64_t first = laneOf(ref, 0);
    for (int lane = 1; lane < type.lanes; ++lane) {
      if (readLane(words.data(), type, lane) != first) return false;
    }
    value = signExtended(first, type.bits);
    return true;
  }
  const uint64_t fill = static_cast<int64_t>(words[0]) >> 63;
  for (int index = 1; index < type.wordCount(); ++index) {
    if (words[index] != (fill & lowMask(type.bits - 64 * index))) return false;
  }
  value = static_cast<int64_t>(words[0]);
  return true;
}

void Graph::clear() {
  nodes.assign(1, Node{});
  lists.clear();
  pool.clear();
}

CallEffects memoryEffectsOf(const Node& node) {
  const OpInfo& info = infoOf(node.op);
  const AliasSet own = AliasSet{1} << node.alias;
  if (info.traits == Traits::Effects) return node.callEffects();
  switch (node.op) {
    case Op::Prefetch:
    case Op::SunkField: return {};
    case Op::CopyMemory: return {~AliasSet{0}, own};  // the alias class is that of the destination
    case Op::AtomicLoad:
    case Op::AtomicUpdate:
    case Op::CompareExchange:
    case Op::Fence: return {~AliasSet{0}, kAllMemory};
    default: break;
  }
  if (info.signature == Signature::Loads) return {own, 0};
  if (info.signature == Signature::Stores) return {0, own};
  return {};
}

}  // namespace limb::dag
