// The builder's front: it sends each node to the part that can simplify it, and appends what is left.
#include "dag/ir/builder.h"

#include <memory>

#include "dag/analysis/facts.h"
#include "dag/analysis/memory.h"
#include "dag/eval/compute.h"
#include "dag/fold/rules.h"
#include "dag/ir/node_table.h"
#include "dag/tuning.h"

namespace limb::dag {

struct Builder::State {
  explicit State(Builder& builder) : table(builder.graph()), facts(builder), memory(builder, table) {}

  NodeTable table;
  Facts facts;
  Memory memory;
  // A cache in front of the table. It is never cleared: an entry is checked against the graph before it is used.
  Ref recent_constants[tuning::kRecentConstants] = {};
  // What the rules made of some recent nodes, by their hashes. A trace often asks for the same one again.
  struct Rewrite {
    Node node;
    Ref result;
    uint64_t epoch;
  };
  Rewrite recent_rewrites[tuning::kRecentRewrites] = {};
  uint64_t epoch = 0;  // counts resets
};

namespace {

bool isConversion(Op op) {
  const Signature signature = infoOf(op).signature;
  return signature == Signature::Narrows || signature == Signature::Widens || op == Op::Bitcast ||
         op == Op::FloatConvert;
}

// A constant goes right, and otherwise the newer operand, so that equal operations look alike.
void orderOperands(const Graph& graph, Node& node) {
  const Ref a = node.operands[0];
  const Ref b = node.operands[1];
  if (!commutes(node.op) && node.op != Op::Compare) return;
  if (graph.isConstant(b) || (!graph.isConstant(a) && (a <= b || node.op == Op::Compare))) return;
  node.operands[0] = b;
  node.operands[1] = a;
  if (node.op == Op::Compare) node.immediate = static_cast<int64_t>(swapped(node.condition()));
}

void dropFullMask(const Graph& graph, Node& node) {
  if (node.op != Op::MaskedLoad && node.op != Op::MaskedStore) return;
  Ref& mask = node.operands[node.op == Op::MaskedLoad ? 1 : 2];
  if (int64_t lanes = 0; !graph.isSmallConstant(mask, lanes) || lanes == 0) return;
  node.op = node.op == Op::MaskedLoad ? Op::Load : Op::Store;
  mask = kNoRef;
}

}  // namespace

Builder::Builder(Graph& graph, Folding folding) : graph_(graph), folding_(folding), state_(new State(*this)) {
  std::unique_ptr<State> owner(state_);  // in case there is no memory for the rest
  reset();
  state_ = owner.release();
}

Builder::~Builder() { delete state_; }

void Builder::reset(Ref expected_size) {
  graph_.clear();
  if (resolved_.empty()) grow();
  state_->table.reset(folding_ == Folding::None ? expected_size / 4 : expected_size);
  ++state_->epoch;
  state_->facts.reset();
  state_->memory.reset();
}

void Builder::grow() {
  known_.resize(2 * known_.size() + 256);
  resolved_.resize(known_.size());
}

void Builder::reopen() { graph_.nodes.pop_back(); }

Ref Builder::append(const Node& node, const Known& known) {
  const Ref ref = graph_.size();
  known_[ref] = known;
  resolved_[ref] = ref;
  graph_.nodes.push_back(node);
  if (ref + 1 == resolved_.size()) grow();
  return ref;
}

Ref Builder::append(const Node& node) { return append(node, nothingKnown(node.type)); }

Ref Builder::emit(Op op, Type type, Ref a, Ref b, Ref c, int64_t immediate) {
  Node node{.op = op, .type = type, .operands = {a, b, c}, .immediate = immediate};
  return dispatch(node);
}

Ref Builder::emit(Node node) { return dispatch(node); }

Ref Builder::emitConstant(const Node& node) {
  const uint32_t hash = state_->table.hashOf(node);
  NodeTable::Slot& slot = state_->table.find(node, hash);
  if (slot.ref != kNoRef) return slot.ref;
  const Ref ref = append(node, inferKnown(graph_, node, known_.data()));
  state_->table.fill(slot, hash, ref);
  return ref;
}

Ref Builder::smallConstant(Type type, uint64_t bits) {
  Ref& recent =
      state_->recent_constants[(bits + type.bits * 5 + (bits >> 8) * 3) % std::size(state_->recent_constants)];
  const auto immediate = static_cast<int64_t>(bits);
  if (recent < graph_.size()) {
    const Node& node = graph_[recent];
    if (node.immediate == immediate && node.type == type && node.op == Op::Const) return recent;
  }
  return recent = emitConstant({.op = Op::Const, .type = type, .immediate = immediate});
}

Ref Builder::dispatch(Node& node) {
  if (node.op == Op::Const) return emitConstant(node);
  if (folding_ == Folding::None) return append(node);
  const OpInfo& info = infoOf(node.op);
  const bool is_full = folding_ == Folding::Full;
  if (is_full && !isList(node.op)) {
    for (Ref& operand : node.operands) operand = resolved_[operand];
  }
  if (info.effects == Effects::Pure && node.op != Op::Carried) return emitPure(node);
  if (node.op == Op::Guard) return emitGuard(node);
  if (node.op == Op::Continue) forgetFirstBody();
  if (node.op == Op::CallIf && graph_.isConstant(graph_.operandsOf(node)[0])) {
    if (graph_[graph_.operandsOf(node)[0]].immediate == 0) return kNoRef;
  }
  if (is_full) dropFullMask(graph_, node);
  Memory& memory = state_->memory;
  if (info.traits == Traits::Offset && !isList(node.op) && !isDeferred(node.op)) memory.foldAddress(node);
  if (!is_full || node.op == Op::Snapshot || info.effects == Effects::Ends) return append(node);
  switch (node.op) {
    case Op::Load: return memory.load(node);
    case Op::Store: return memory.store(node);
    case Op::Intrinsic:
    case Op::Assembly:
    case Op::Call: return memory.call(node);
    case Op::CallIf: return memory.callIf(node);
    case Op::Allocate: return memory.allocate(node);
    default: return memory.other(node);
  }
}

void Builder::forgetFirstBody() {
  Ref head = graph_.size() - 1;
  while (graph_[head].op != Op::LoopHead) --head;
  state_->table.forgetAfter(head);
  ++state_->epoch;
}

Ref Builder::emitList(Op op, Type type, std::span<const Ref> operands, int64_t immediate, Flags flags) {
  return emitList(Node{.op = op, .flags = flags, .type = type, .immediate = immediate}, operands);
}

Ref Builder::emitList(Node node, std::span<const Ref> operands) {
  const size_t count = operands.size();
  if (!isList(node.op)) {
    for (size_t index = 0; index < 3; ++index) node.operands[index] = index < count ? operands[index] : kNoRef;
    return dispatch(node);
  }
  node.operands[0] = static_cast<Ref>(graph_.lists.size());
  node.operands[1] = static_cast<Ref>(count);
  node.operands[2] = kNoRef;
  for (const Ref operand : operands) graph_.lists.push_back(resolved_[operand]);
  return dispatch(node);
}

Ref Builder::emitPure(Node& node) {
  if (isConversion(node.op) && typeOf(node.operands[0]) == node.type) return node.operands[0];
  if (isList(node.op) || graph_.isConstant(node.operands[0])) {
    if (const Ref folded = foldConstants(node)) return folded;
  }
  orderOperands(graph_, node);
  if (node.op == Op::Compare) {
    const Ref a = node.operands[0];
    const Ref b = node.operands[1];
    Orders possible = state_->facts.possibleOrders(a, b);
    if (folding_ == Folding::Full && state_->memory.areDifferentPointers(a, b)) possible &= ~kSame;
    const Orders wanted = ordersOf(node.condition());
    if ((isWithin(possible, wanted) || (possible & wanted) == 0) && allows("decide-comparison")) {
      return constant(node.type, isWithin(possible, wanted) ? -1 : 0);
    }
  }
  // A node that is in the graph has been through the rules already.
  NodeTable& table = state_->table;
  const uint32_t hash = table.hashOf(node);
  NodeTable::Slot* slot = &table.find(node, hash);
  if (slot->ref != kNoRef) return resolved_[slot->ref];
  State::Rewrite& recent = state_->recent_rewrites[hash % std::size(state_->recent_rewrites)];
  if (recent.epoch == state_->epoch && table.areEqual(recent.node, node)) return resolved_[recent.result];
  const Known known = inferKnown(graph_, node, known_.data());
  if (known.isConstant() && allows("known-value")) return constant(node.type, known.low);
  const Ref size = graph_.size();
  if (const Ref rewritten = applyRules(node)) {
    recent = {node, rewritten, state_->epoch};
    return resolved_[rewritten];
  }
  if (graph_.size() != size) slot = &table.find(node, hash);
  const Ref ref = append(node, known);
  table.fill(*slot, hash, ref);
  state_->memory.noteUses(ref);
  return ref;
}

Ref Builder::foldConstants(const Node& node) {
  const std::span<const Ref> refs = graph_.operandsOf(node);
  if (refs.empty()) return kNoRef;
  for (const Ref ref : refs) {
    if (!graph_.isConstant(ref)) return kNoRef;
  }
  // No pure operation has more operands than a vector has lanes. The storage is raw to save clearing it.
  alignas(ValueView) char storage[64 * sizeof(ValueView)];
  auto* operands = reinterpret_cast<ValueView*>(storage);
  for (size_t index = 0; index < refs.size(); ++index)
    operands[index] = {typeOf(refs[index]), graph_.wordsOf(refs[index]).data()};
  Node exact = node;
  if (node.op == Op::AnyExtend) exact.op = Op::ZeroExtend;
  uint64_t words[kMaxWords];
  if (!compute(exact, {operands, refs.size()}, words, graph_.dialect)) return kNoRef;
  return constantWords(node.type, {words, static_cast<size_t>(node.type.wordCount())});
}

Ref Builder::emitGuard(const Node& node) {
  Ref condition = node.operands[0];
  // A guard that came after the comparison was made may have decided it, so an older comparison is folded again.
  if (graph_[condition].op == Op::Compare && condition + 1 != graph_.size()) condition = emit(graph_[condition]);
  if (graph_.isConstant(condition) && graph_[condition].immediate != 0) return kNoRef;
  Node guard = node;
  guard.operands[0] = condition;
  const Ref ref = append(guard);
  if (folding_ == Folding::Full) state_->facts.assume(condition, true);
  return ref;
}

Ref Builder::constant(Type type, int64_t value) {
  if (!type.isVector() && type.bits <= 64) return smallConstant(type, value & lowMask(type.bits));
  uint64_t words[kMaxWords];
  const size_t count = type.wordCount();
  for (size_t index = 0; index < count; ++index) words[index] = index == 0 ? value : value >> 63;
  for (int lane = 0; lane < type.lanes; ++lane) writeLane(words, type, lane, value);
  return constantWords(type, {words, count});
}

Ref Builder::floatConstant(Type type, double value) {
  return constant(type,
                  type.bits == 32 ? std::bit_cast<int32_t>(static_cast<float>(value)) : std::bit_cast<int64_t>(value));
}

Ref Builder::constantWords(Type type, std::span<const uint64_t> words) {
  const size_t count = type.wordCount();
  if (count == 1) return smallConstant(type, words.empty() ? 0 : words[0] & lowMask(type.totalBits()));
  uint64_t exact[kMaxWords];  // `words` may be in the pool, which is about to move
  for (size_t index = 0; index < count; ++index) {
    exact[index] = index < words.size() ? words[index] & lowMask(type.totalBits() - 64 * index) : 0;
  }
  const size_t start = graph_.pool.size();
  graph_.pool.insert(graph_.pool.end(), exact, exact + count);
  const Ref ref = emit(Node{.op = Op::Const, .type = type, .immediate = static_cast<int64_t>(start)});
  if (graph_[ref].immediate != static_cast<int64_t>(start)) graph_.pool.resize(start);
  return ref;
}

Ref Builder::compare(Condition condition, Ref a, Ref b) {
  return emit(Op::Compare, typeOf(a).withLane(kBool), a, b, kNoRef, static_cast<int64_t>(condition));
}

Ref Builder::load(Type type, Ref base, int64_t offset, Access access) {
  Node node{Op::Load, access.flags, access.alias, type, {base}, offset};
  return dispatch(node);
}

void Builder::store(Ref base, int64_t offset, Ref value, Access access) {
  emit(Node{Op::Store, access.flags, access.alias, kVoid, {base, value}, offset});
}

Ref Builder::call(Type result, Ref function, std::span<const Ref> arguments, CallEffects effects, Flags flags) {
  const auto start = static_cast<Ref>(graph_.lists.size());
  graph_.lists.push_back(resolved_[function]);
  for (const Ref argument : arguments) graph_.lists.push_back(resolved_[argument]);
  const auto count = static_cast<Ref>(arguments.size() + 1);
  return emit(Node{Op::Call, flags, kImmutable, result, {start, count}, std::bit_cast<int64_t>(effects)});
}

void Builder::guard(Ref condition, Ref snapshot, int64_t client_number) {
  emit(Op::Guard, kVoid, condition, snapshot, kNoRef, client_number);
}

Ref Builder::carried(Ref value) {
  // Guards may have sharpened its operands since it was made.
  Known known = inferKnown(graph_, graph_[value], known_.data());
  combine(known, known_[value], typeOf(value).bits);
  const Ref ref = append(Node{.op = Op::Carried, .type = typeOf(value), .operands = {value}}, known);
  state_->memory.noteUses(ref);
  return ref;
}

}  // namespace limb::dag
