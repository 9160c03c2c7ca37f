// See late_stores.h.
#include "dag/passes/late_stores.h"

#include <algorithm>

#include "dag/tuning.h"

namespace limb::dag {
namespace {

bool storesNewObject(const Graph& graph, const Node& node) {
  return node.op == Op::Store && (node.flags & kVolatile) == 0 && graph[node.operands[1]].op == Op::Allocate;
}

bool isSamePlace(const Node& a, const Node& b) {
  return a.operands[0] == b.operands[0] && a.offset() == b.offset() && a.alias == b.alias;
}

bool isInNewObject(const Graph& graph, Ref pointer) {
  const Node& node = graph[pointer];
  if (node.op == Op::Add)
    return graph[node.operands[0]].op == Op::Allocate || graph[node.operands[1]].op == Op::Allocate;
  return node.op == Op::Allocate;
}

bool mayTouch(const Graph& graph, const Node& node, const Node& store) {
  const CallEffects effects = memoryEffectsOf(node);
  const bool is_in_class = ((effects.reads | effects.writes) >> store.alias & 1) != 0;
  if (node.op != Op::Load && node.op != Op::Store) return is_in_class;
  const Ref base = node.operands[0];
  uint64_t distance = static_cast<uint64_t>(node.offset()) - store.offset();
  if (graph.isConstant(base) && graph.isConstant(store.operands[0])) {
    distance += static_cast<uint64_t>(graph[base].immediate) - graph[store.operands[0]].immediate;
  } else if (base != store.operands[0]) {
    return is_in_class;
  }
  const uint64_t size = (node.op == Op::Load ? node.type : graph.typeOf(node.operands[1])).byteCount();
  return distance < sizeof(void*) || -distance < size;
}

}  // namespace

// The earliest store to the place after which nothing else touches it. kNoRef unless that store is before the loop.
Ref StoreDelayer::firstToDelay(const Graph& graph, const Node& store) const {
  Ref first = kNoRef;
  for (Ref ref = graph.size(); --ref > 0;) {
    const Node& node = graph[ref];
    if (storesNewObject(graph, node) && isSamePlace(node, store)) {
      first = ref;
    } else if (mayTouch(graph, node, store)) {
      break;
    }
  }
  return first < head_ ? first : kNoRef;
}

void StoreDelayer::findPlaces(const Graph& graph, Builder& builder) {
  places_.clear();
  for (head_ = 1; graph[head_].op != Op::LoopHead;) ++head_;
  for (Ref ref = head_; ref < graph.size() && places_.size() < tuning::kMaxDelayedStores; ++ref) {
    const Node& node = graph[ref];
    if (!storesNewObject(graph, node) || node.operands[0] > head_ || isInNewObject(graph, node.operands[0])) continue;
    if (std::ranges::any_of(places_, [&](const Place& place) { return isSamePlace(place.store, node); })) continue;
    places_.push_back({node, firstToDelay(graph, node)});
  }
  std::erase_if(places_, [&](const Place& place) { return place.since == kNoRef || !builder.allows("delay-store"); });
}

bool StoreDelayer::delay(Ref ref, Rewriter& rewriter) {
  const Node& node = rewriter.source()[ref];
  const auto place = std::ranges::find_if(
      places_, [&](const Place& each) { return ref >= each.since && isSamePlace(each.store, node); });
  if (place == places_.end()) return false;
  place->value = rewriter[node.operands[1]];
  return true;
}

void StoreDelayer::emitGuard(Ref ref, Rewriter& rewriter) {
  const Graph& source = rewriter.source();
  Builder& builder = rewriter.builder();
  Node guard = source[ref];
  operands_.clear();
  for (const Ref operand : source.operandsOf(guard.operands[1])) operands_.push_back(rewriter[operand]);
  for (const auto& [store, since, value] : places_) {
    if (value == kNoRef) continue;
    operands_.push_back(builder.emit(
        {Op::SunkField, store.flags, store.alias, kVoid, {rewriter[store.operands[0]], value}, store.offset()}));
  }
  guard.operands[0] = rewriter[guard.operands[0]];
  guard.operands[1] = builder.emitList(source[guard.operands[1]], operands_);
  builder.emit(guard);
}

bool StoreDelayer::run(Graph& graph, Rewriter& rewriter) {
  Builder& builder = rewriter.builder();
  findPlaces(graph, builder);
  if (places_.empty()) return false;
  rewriter.begin(graph);
  const Ref repeat = graph.size() - 1;
  for (Ref ref = 1; ref < repeat; ++ref) {
    if (graph[ref].op == Op::Guard) {
      emitGuard(ref, rewriter);
    } else if (graph[ref].op != Op::Store || !delay(ref, rewriter)) {
      rewriter.copy(ref);
    }
    if (ref != head_) continue;
    for (Place& place : places_) place.value = builder.unary(Op::Carried, place.value);
  }
  operands_.clear();
  for (const Place& place : places_) operands_.push_back(place.value);
  for (const Ref next : graph.operandsOf(repeat)) operands_.push_back(rewriter[next]);
  builder.emitList(Op::Repeat, kVoid, operands_);
  rewriter.finish(graph);
  return true;
}

}  // namespace limb::dag
