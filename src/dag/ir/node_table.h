// Finds the node that is equal to a given one, which is how the builder eliminates common subexpressions. It is an
// open-addressed hash table of references.
#pragma once

#define XXH_INLINE_ALL
#define XXH_NO_STREAM
#include <xxhash.h>

#include <bit>
#include <cstring>

#include "dag/ir/graph.h"
#include "dag/tuning.h"

namespace limb::dag {

class NodeTable {
 public:
  struct Slot {
    uint32_t hash;
    Ref ref;
  };

  explicit NodeTable(const Graph& graph) : graph_(graph) {}

  // It starts small again, so that one long trace does not slow all later ones.
  void reset(Ref expected_size) {
    empty(std::bit_ceil(2 * expected_size | tuning::kLeastNodeSlots));
    count_ = 0;
  }

  // The operands of a List node and the words of a pooled constant are in the graph already.
  uint32_t hashOf(const Node& node) const { return hasRest(node) ? hashWithRest(node) : hashOfFields(node); }

  // The slot of an equal node, or the empty one where this node belongs.
  Slot& find(const Node& node, uint32_t hash) {
    const size_t mask = slots_.size() - 1;
    for (size_t index = hash & mask;; index = (index + 1) & mask) {
      Slot& slot = slots_[index];
      if (slot.ref == kNoRef || (slot.hash == hash && areEqual(graph_[slot.ref], node))) return slot;
    }
  }

  // Makes `ref` the node that is found from now on. It invalidates slots.
  void fill(Slot& slot, uint32_t hash, Ref ref) {
    count_ += slot.ref == kNoRef;
    slot = {hash, ref};
    if (2 * count_ > slots_.size()) rehash(4 * slots_.size());
  }

  // Forgets the nodes after `ref`, apart from constants.
  void forgetAfter(Ref ref) {
    for (Slot& slot : slots_) {
      if (slot.ref > ref && !graph_.isConstant(slot.ref)) slot.ref = kNoRef;
    }
    rehash(slots_.size());
  }

  bool areEqual(const Node& a, const Node& b) const {
    if (!haveSameHead(a, b)) return false;
    if (hasRest(a)) return haveSameRest(a, b);
    return a.immediate == b.immediate && std::memcmp(a.operands, b.operands, sizeof a.operands) == 0;
  }

 private:
  static bool hasRest(const Node& node) {
    return isList(node.op) || (node.op == Op::Const && node.type.totalBits() > 64);
  }

  [[gnu::always_inline]] static uint32_t hashOfFields(const Node& node) {
    const uint64_t key[] = {(node.operands[0] | uint64_t{node.operands[1]} << 32) + (uint64_t{node.operands[2]} << 16),
                            node.immediate + (static_cast<uint64_t>(node.op) << 52) + (uint64_t{node.type.bits} << 40)};
    return XXH3_64bits(key, sizeof key);
  }

  static bool haveSameHead(const Node& a, const Node& b) {
    return a.op == b.op && a.flags == b.flags && a.alias == b.alias && a.type == b.type;
  }

  std::span<const std::byte> restOf(const Node& node) const {
    if (isList(node.op)) return std::as_bytes(graph_.operandsOf(node));
    return std::as_bytes(std::span(graph_.pool).subspan(node.immediate, node.type.wordCount()));
  }

  [[gnu::noinline]] uint32_t hashWithRest(const Node& node) const {
    return XXH64(restOf(node).data(), restOf(node).size(), static_cast<uint64_t>(node.op));
  }

  [[gnu::noinline]] bool haveSameRest(const Node& a, const Node& b) const {
    const std::span<const std::byte> rest = restOf(a);
    return (!isList(a.op) || a.immediate == b.immediate) && rest.size() == restOf(b).size() &&
           (rest.empty() || std::memcmp(rest.data(), restOf(b).data(), rest.size()) == 0);
  }

  void empty(size_t size) {
    slots_.resize(size);
    std::memset(slots_.data(), 0, size * sizeof(Slot));
  }

  [[gnu::noinline]] void rehash(size_t size) {
    spare_.swap(slots_);
    empty(size);
    const size_t mask = slots_.size() - 1;
    for (const Slot& slot : spare_) {
      if (slot.ref == kNoRef) continue;
      size_t index = slot.hash & mask;
      while (slots_[index].ref != kNoRef) index = (index + 1) & mask;
      slots_[index] = slot;
    }
  }

  const Graph& graph_;
  std::vector<Slot> slots_;
  std::vector<Slot> spare_;
  size_t count_ = 0;
};

}  // namespace limb::dag
