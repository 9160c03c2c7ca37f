// The parts of Graph and of the opcode table that are not inline.
#include "dag/graph.h"

namespace limb::dag {
namespace {

struct Relatives {
  Condition inverted;
  Condition swapped;
};

using enum Condition;
constexpr Relatives kRelatives[kConditionCount] = {
    {NotEqual, Equal},               // Equal
    {Equal, NotEqual},               // NotEqual
    {GreaterEqualS, GreaterS},       // LessS
    {GreaterS, GreaterEqualS},       // LessEqualS
    {LessEqualS, LessS},             // GreaterS
    {LessS, LessEqualS},             // GreaterEqualS
    {GreaterEqualU, GreaterU},       // LessU
    {GreaterU, GreaterEqualU},       // LessEqualU
    {LessEqualU, LessU},             // GreaterU
    {LessU, LessEqualU},             // GreaterEqualU
    {NotEqualF, EqualF},             // EqualF
    {EqualF, NotEqualF},             // NotEqualF
    {NotLessF, GreaterF},            // LessF
    {LessF, NotGreaterF},            // NotLessF
    {NotLessEqualF, GreaterEqualF},  // LessEqualF
    {LessEqualF, NotGreaterEqualF},  // NotLessEqualF
    {NotGreaterF, LessF},            // GreaterF
    {GreaterF, NotLessF},            // NotGreaterF
    {NotGreaterEqualF, LessEqualF},  // GreaterEqualF
    {GreaterEqualF, NotLessEqualF},  // NotGreaterEqualF
};

constexpr char kOpNames[][24] = {
#define OP(name, ...) #name,
#include "dag/opcodes.def"
#undef OP
};

}  // namespace

const char* nameOf(Op op) { return kOpNames[static_cast<int>(op)]; }
Condition inverted(Condition condition) { return kRelatives[static_cast<int>(condition)].inverted; }
Condition swapped(Condition condition) { return kRelatives[static_cast<int>(condition)].swapped; }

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
