// Finds the node that is equal to a given one: an open-addressed table of references, keyed by xxHash.
#pragma once

#define XXH_INLINE_ALL
#define XXH_NO_STREAM
#include <xxhash.h>

#include <bit>
#include <cstring>

#include "dag/graph.h"

namespace limb::dag {

class NodeTable {
 public:
  struct Slot {
    uint32_t hash = 0;
    Ref ref = kNoRef;
  };

  explicit NodeTable(const Graph& graph) : graph_(graph) {}

  // It starts small again, so that one long trace does not slow all later ones.
  void reset(Ref expected_size) {
    slots_.assign(std::bit_ceil(2 * expected_size | kLeastSlots), {});
    count_ = 0;
  }

  // The operands of a List node and the words of a pooled constant are in the graph already.
  uint32_t hashOf(const Node& node) const {
    const Key key = keyOf(node);
    const uint64_t hash = XXH3_64bits(&key, sizeof key);
    const std::span<const std::byte> rest = restOf(node);
    return rest.empty() ? hash : hash + XXH64(rest.data(), rest.size(), 0);
  }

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
    if (2 * count_ > slots_.size()) grow();
  }

 private:
  static constexpr Ref kLeastSlots = 128;

  struct Key {
    uint64_t words[4];
    bool operator==(const Key&) const = default;
  };

  static bool isPooled(const Node& node) { return node.op == Op::Const && node.type.totalBits() > 64; }

  static Key keyOf(const Node& node) {
    return {{static_cast<uint64_t>(node.op) | node.flags << 8 | node.alias << 16 |
                 uint64_t{std::bit_cast<uint32_t>(node.type)} << 32,
             (isList(node.op) ? 0 : node.operands[0]) | uint64_t{node.operands[1]} << 32, node.operands[2],
             isPooled(node) ? 0 : static_cast<uint64_t>(node.immediate)}};
  }

  std::span<const std::byte> restOf(const Node& node) const {
    if (isList(node.op)) return std::as_bytes(graph_.operandsOf(node));
    if (isPooled(node)) return std::as_bytes(std::span(graph_.pool).subspan(node.immediate, node.type.wordCount()));
    return {};
  }

  bool areEqual(const Node& a, const Node& b) const {
    if (keyOf(a) != keyOf(b)) return false;
    const std::span<const std::byte> rest = restOf(a);
    return rest.empty() || std::memcmp(rest.data(), restOf(b).data(), rest.size()) == 0;
  }

  [[gnu::noinline]] void grow() {
    spare_.swap(slots_);
    slots_.assign(4 * spare_.size(), {});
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
