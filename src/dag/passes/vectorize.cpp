// See vectorize.h.
#include "dag/passes/vectorize.h"

#include <algorithm>
#include <utility>

#include "dag/ir/condition.h"
#include "dag/passes/dead_nodes.h"
#include "dag/tuning.h"

namespace limb::dag {
namespace {

bool isLoadOrStore(const Node& node) { return node.op == Op::Load || node.op == Op::Store; }
Type accessedType(const Graph& graph, const Node& node) {
  return node.op == Op::Load ? node.type : graph.typeOf(node.operands[1]);
}

Ref find(const Graph& graph, Op op) { return std::ranges::find(graph.nodes, op, &Node::op) - graph.nodes.begin(); }

const char* refusalOf(const Node& node) {
  if (node.op == Op::Call || node.op == Op::Intrinsic) return "it makes a call or a lookup";
  if (node.op == Op::Allocate || node.op == Op::Sunk) return "it makes an object";
  if (node.type.isVector()) return "its values are not plain numbers";
  const bool is_handled = isLoadOrStore(node) || node.op == Op::Guard || node.op == Op::CallIf || endsTrace(node.op);
  return is_handled || isPure(node.op) || isDeferred(node.op) ? nullptr : "an operation has no vector form";
}

bool mayConflict(const Graph& graph, const Node& a, const Node& b) {
  if (a.alias != b.alias || (a.op == Op::Load && b.op == Op::Load)) return false;
  return (a.flags & b.flags & kField) == 0 || (a.offset() < b.offset() + accessedType(graph, b).byteCount() &&
                                               b.offset() < a.offset() + accessedType(graph, a).byteCount());
}

// The commonest reason against a loop, so it is looked for before anything is built.
bool accumulatesFloat(const Graph& graph, const LoopVariation& variation) {
  const std::span<const Ref> next = graph.operandsOf(graph.size() - 1);
  for (size_t index = 0; index < next.size(); ++index) {
    const Variation& how = variation[next[index]];
    if (graph.typeOf(next[index]).isFloat() && !how.isUniform() && (how.sources >> index & 1) != 0) return true;
  }
  return false;
}

// Roughly, the instructions from `first` up to `end`. A comparison fuses with its branch, and an address is an operand.
int costOf(const Graph& graph, Ref first, Ref end) {
  int cost = 0;
  for (const Node& node : std::span(graph.nodes).subspan(first, end - first)) {
    const bool is_free =
        node.op == Op::Const || node.op == Op::Carried || node.op == Op::Compare || isDeferred(node.op);
    const bool has_address = isLoadOrStore(node) && graph[node.operands[0]].op == Op::Add && node.operands[0] > first;
    cost += node.op == Op::Call ? tuning::kCostOfCall : is_free || has_address ? 0 : 1;
  }
  return cost;
}

}  // namespace

// Gives whether the loop steps through memory, and sets the first reason against it that is plain to see.
bool Vectorizer::survey(const Graph& graph, const char*& refusal) {
  head_ = find(graph, Op::LoopHead);
  if (head_ == graph.size() || graph.operandsOf(graph.size() - 1).size() > LoopVariation::kMaxCarried) return false;
  variation_.analyze(graph, head_);
  accesses_.clear();
  if (graph.size() - head_ > tuning::kMaxVectorizedNodes) refusal = "it is too long";
  bool steps = false;
  for (Ref ref = head_ + 1; ref < graph.size(); ++ref) {
    const Node& node = graph[ref];
    if (refusal == nullptr) refusal = refusalOf(node);
    if (!isLoadOrStore(node)) continue;
    accesses_.push_back(ref);
    const Variation& address = variation_[node.operands[0]];
    if (refusal == nullptr && (node.flags & kRaw) != 0 && (node.flags & kVolatile) != 0)
      refusal = "an access is volatile";
    if (address.isUniform()) continue;
    steps = true;
    const bool is_adjacent = std::abs(address.stride) * 8 == accessedType(graph, node).totalBits();
    if (refusal == nullptr && (!is_adjacent || (node.flags & kVolatile) != 0))
      refusal = "it does not step through adjacent numbers of one type";
  }
  if (refusal == nullptr && accumulatesFloat(graph, variation_)) refusal = "floats must be added or compared in order";
  return steps;
}

// A counter that goes through an extension could wrap on its way to the next iteration.
void Vectorizer::requireCounters() {
  const std::span<const Ref> next = source().operandsOf(source().size() - 1);
  for (size_t index = 0; index < next.size(); ++index) {
    const Ref carried = variation_.carried()[index];
    if (!variation_[carried].is_affine || variation_[next[index]].is_exact) continue;
    const Ref step = builder().constant(source().typeOf(carried), variation_[carried].stride);
    const Ref expected = builder().binary(Op::Add, copy_[carried], step);
    lanes_.require(builder().compare(Condition::Equal, lanes_.first(next[index]), expected));
  }
}

bool Vectorizer::isOnCounters(Ref condition) const {
  const Node& node = source()[condition];
  if (variation_[condition].isUniform()) return true;
  return node.op == Op::Compare && variation_[node.operands[0]].is_affine && variation_[node.operands[1]].is_affine;
}

// Two lines that do not wrap are in an order all the way if they are at the end where they are closest.
void Vectorizer::requireOfCounters(Ref condition, bool holds) {
  const Node& node = source()[condition];
  if (variation_[condition].isUniform())
    return lanes_.require(holds ? lanes_.first(condition) : builder().invert(lanes_.first(condition)));
  const Ref a = node.operands[0];
  const Ref b = node.operands[1];
  const Ref first[] = {lanes_.first(a), lanes_.first(b)};
  const int64_t gain = variation_[a].stride - variation_[b].stride;
  const Condition test = holds ? node.condition() : inverted(node.condition());
  const Ref at_first = builder().compare(test, first[0], first[1]);
  if (test == Condition::Equal || test == Condition::NotEqual) {
    if (gain == 0) return lanes_.require(at_first);
    if (test == Condition::Equal) return lanes_.require(builder().constant(kBool, 0));
    const Ref ahead = builder().binary(Op::Sub, first[gain > 0], first[gain < 0]);
    const Ref covered = builder().constant(source().typeOf(a), (lanes_.count() - 1) * std::abs(gain));
    return lanes_.require(builder().compare(Condition::GreaterU, ahead, covered));
  }
  const bool is_signed = test <= Condition::GreaterEqualS;
  lanes_.requireNoWrap(first[0], variation_[a].stride, is_signed);
  lanes_.requireNoWrap(first[1], variation_[b].stride, is_signed);
  const bool closes_in = (ordersOf(test) & kLessBelow) != 0 ? gain > 0 : gain < 0;
  const Ref last = lanes_.last(a);
  lanes_.require(closes_in ? builder().compare(test, last, lanes_.last(b)) : at_first);
}

// A CallIf is a guard that the call is not due.
void Vectorizer::requireGuards(bool on_counters) {
  bool follows_test_of_data = false;
  for (Ref ref = head_; ref < source().size(); ++ref) {
    const Op op = source()[ref].op;
    if (op != Op::Guard && op != Op::CallIf) continue;
    Ref condition = source().operandsOf(ref)[0];
    follows_test_of_data |= !isOnCounters(condition);
    if (follows_test_of_data &&
        std::ranges::any_of(accesses_, [this](Ref access) { return (source()[access].flags & kRaw) != 0; }))
      lanes_.refuse("it branches on data, and nothing says where its C array ends");
    if (follows_test_of_data && variation_[condition].may_trap)
      lanes_.refuse("it branches on the result of float arithmetic");
    if (isOnCounters(condition) != on_counters) continue;
    if (on_counters) {
      requireOfCounters(condition, op == Op::Guard);
      continue;
    }
    condition = lanes_.all(condition);
    if (lanes_.refusal() != nullptr) return;
    const auto both = static_cast<int>(op == Op::Guard ? Op::And : Op::Or);
    const Ref holds = builder().emit(Op::Reduce, kBool, condition, kNoRef, kNoRef, both);
    lanes_.require(op == Op::Guard ? holds : builder().invert(holds));
  }
}

// A block does all its loads, and then each store for all its iterations. The distances at which that differs from the
// scalar order lie between `low` and `high`, both left out.
Ref Vectorizer::missEachOther(const Node& earlier, const Node& later) {
  const Variation& a = variation_[earlier.operands[0]];
  const Variation& b = variation_[later.operands[0]];
  const int64_t steps = lanes_.count() - 1;
  const int64_t size = accessedType(source(), earlier).byteCount();
  int64_t low = steps * (std::min<int64_t>(a.stride, 0) - std::max<int64_t>(b.stride, 0)) -
                accessedType(source(), later).byteCount();
  int64_t high = steps * (std::max<int64_t>(a.stride, 0) - std::min<int64_t>(b.stride, 0)) + size;
  if (a.stride == b.stride && a.stride != 0) {
    // A store may hit what the same or an earlier iteration has done with. A load may not look back at all.
    const bool keeps_high = (later.op == Op::Store) == (a.stride > 0);
    const int64_t near = later.op == Op::Store ? 0 : size;
    (keeps_high ? low : high) = keeps_high ? -near : near;
  }
  const bool is_fixed = a.stride == b.stride && a.is_exact && b.is_exact;
  const auto base = [&](const Node& node) {
    return is_fixed ? lanes_.firstOnEntry(node.operands[0]) : lanes_.first(node.operands[0]);
  };
  const Ref from = base(earlier);
  const Ref distance = builder().binary(Op::Sub, base(later), from);
  const Ref past_low = builder().binary(Op::Add, distance, builder().i64(later.offset() - earlier.offset() - low - 1));
  return builder().compare(Condition::GreaterEqualU, past_low, builder().i64(high - low - 1));
}

void Vectorizer::requireNoOverlap() {
  Ref fixed = builder().constant(kBool, 1);
  int checks = 0;
  for (size_t index = 0; index < accesses_.size(); ++index) {
    const Node& later = source()[accesses_[index]];
    const Variation& b = variation_[later.operands[0]];
    for (const Ref ref : std::span(accesses_).first(index)) {
      const Node& earlier = source()[ref];
      const Variation& a = variation_[earlier.operands[0]];
      const bool keep_order = a.stride == 0 && b.stride == 0 && earlier.op == later.op;
      if (keep_order || !mayConflict(source(), earlier, later)) continue;
      const Ref miss = missEachOther(earlier, later);
      if (!builder().graph().isConstant(miss) && ++checks > tuning::kMaxOverlapChecks)
        return lanes_.refuse("too many of its arrays could overlap");
      if (a.stride == b.stride && a.is_exact && b.is_exact) {
        fixed = builder().binary(Op::And, fixed, miss);
      } else {
        lanes_.require(miss);
      }
    }
  }
  lanes_.require(fixed);
}

// A place that every iteration writes gets what the last one wrote.
void Vectorizer::planStores() {
  stores_.clear();
  for (const Ref ref : accesses_) {
    Node store = source()[ref];
    if (store.op != Op::Store) continue;
    const int64_t stride = variation_[store.operands[0]].stride;
    const Ref value = stride == 0 ? lanes_.last(store.operands[1]) : lanes_.all(store.operands[1]);
    if (lanes_.refusal() != nullptr) return;
    store.operands[0] = lanes_.first(store.operands[0]);
    store.operands[1] = stride == 0 ? value : lanes_.inMemoryOrder(value, stride);
    store.immediate += std::min<int64_t>(stride, 0) * (lanes_.count() - 1);
    stores_.push_back(builder().emit(store));
  }
}

// Copies the nodes under `ref` that need nothing from the loop.
void Vectorizer::hoist(Ref ref) {
  const Graph& graph = result_.source();
  if (result_[ref] != kNoRef || graph[ref].op == Op::Carried || std::exchange(is_seen_[ref], 1) != 0) return;
  bool is_invariant = isPure(graph[ref].op);
  for (const Ref operand : graph.operandsOf(ref)) {
    hoist(operand);
    is_invariant = is_invariant && result_[operand] != kNoRef;
  }
  if (is_invariant) result_.copy(ref);
}

Ref Vectorizer::place(Ref ref) {
  if (result_[ref] != kNoRef) return result_[ref];
  for (const Ref operand : result_.source().operandsOf(ref)) place(operand);
  return result_.copy(ref);
}

void Vectorizer::assemble(Graph& graph) {
  const Graph& copy = builder().graph();
  const Ref head = copy_[head_];
  const Ref repeat = copy_[graph.size() - 1];
  result_.begin(copy);
  for (Ref ref = 1; ref < head; ++ref) result_.copy(ref);
  is_seen_.assign(copy.size(), 0);
  for (const std::span<const Ref> roots :
       {lanes_.conditions(), std::span<const Ref>(stores_), std::span<const Ref>(next_)}) {
    for (const Ref ref : roots) hoist(ref);
  }
  result_.copy(head);
  for (const Ref carried : variation_.carried()) result_.copy(copy_[carried]);

  Builder& out = result_.builder();
  for (const Ref condition : lanes_.conditions()) out.emit(Op::Break, kVoid, place(condition));
  for (const Ref store : stores_) {
    for (const Ref operand : copy.operandsOf(store)) place(operand);
  }
  for (Ref& next : next_) next = place(next);
  for (const Ref store : stores_) result_.copy(store);
  out.emitList(Op::Continue, kVoid, next_);

  for (Ref ref = head + 1; ref <= repeat; ++ref) {
    if (copy[ref].op != Op::Carried) result_.copy(ref);
  }
  result_.finish(graph);
}

Vectorizer::Result Vectorizer::run(Graph& graph, int register_bytes) {
  const char* refusal = nullptr;
  if (!survey(graph, refusal)) return {};
  if (refusal != nullptr) return {0, refusal};
  copy_.copyAll(graph);
  lanes_.start(copy_, head_, variation_, register_bytes);
  requireCounters();
  requireGuards(true);
  requireNoOverlap();
  lanes_.setSpeculating(true);
  requireGuards(false);
  lanes_.setSpeculating(false);
  planStores();
  next_.clear();
  for (const Ref next : graph.operandsOf(graph.size() - 1)) next_.push_back(lanes_.last(next));
  if (lanes_.refusal() != nullptr) return {0, lanes_.refusal()};
  assemble(graph);
  return {lanes_.count()};
}

bool keepBlockIfFaster(Graph& graph, int lanes) {
  const Ref head = find(graph, Op::LoopHead);
  const Ref end = find(graph, Op::Continue) + 1;
  if (tuning::kLeastVectorGain * costOf(graph, head, end) <= 100 * lanes * costOf(graph, end, graph.size()))
    return true;
  for (Node& node : std::span(graph.nodes).subspan(head + 1, end - head - 1)) {
    if (hasEffect(node)) node = {};
  }
  Sweeper().run(graph);
  return false;
}

}  // namespace limb::dag
