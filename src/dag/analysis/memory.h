// The part of the builder that knows what memory holds. After `p.x = 1`, a load of `p.x` is 1 and needs no code. The
// same knowledge merges repeated loads and read-only calls, and drops a store of the value that is there already.
//
// The question is always whether a write in between may have changed the place. Three things can say no:
//
//   The alias class. Each class has a list of its writes, newest first, and a load looks only at its own. It stops at a
//   write that supplies its bytes, at one that might overlap them, or at an earlier equal load.
//   The address. Different offsets from one base are apart, and so are different fields (kField).
//   Escape analysis. A new object cannot be reached through any pointer that was made before the object escaped, which
//   is when it was stored somewhere or passed to a call.
//
// A new object also has a list of its own, because the client may initialize fields of several classes in one store.
#pragma once

#include "dag/ir/builder.h"

namespace limb::dag {

class NodeTable;

class Memory {
 public:
  Memory(Builder& builder, NodeTable& table) : builder_(builder), graph_(builder.graph()), table_(table) {}

  void reset();

  // Moves constant terms of the address into the offset.
  void foldAddress(Node& node);

  Ref load(const Node& node);
  Ref store(Node node);
  Ref call(const Node& node);  // or an Intrinsic
  Ref callIf(const Node& node);
  Ref allocate(const Node& node);
  Ref other(const Node& node);  // any other node that may read or write

  // Objects that the node takes as plain values escape.
  void noteUses(Ref ref) {
    if (objects_.size() > 1) escapeOperands(ref);
  }
  bool areDifferentPointers(Ref a, Ref b) const;

 private:
  static constexpr int kClassCount = 32;
  static constexpr int64_t kUnknownSize = 0;

  struct Object {
    Ref ref = kNoRef;
    Ref escaped_at = UINT32_MAX;
    uint32_t last_write = 0;
  };

  struct Location {
    Ref base = kNoRef;    // kNoRef for a constant address
    uint32_t object = 0;  // the fresh object that it is in, if that is known
    Ref origin = kNoRef;  // otherwise the newest node that the pointer may come from
    bool is_field = false;
    int64_t position = 0;  // from the base
    int64_t field_offset = 0;
    int64_t size = kUnknownSize;
    bool is_apart = false;
  };

  struct Write {
    Location location;
    Ref ref = kNoRef;
    uint32_t previous_in_class = 0;
    uint32_t previous_in_object = 0;
  };

  // Where the bytes of a location are: at `position` in `value`. With no value they are unknown.
  struct Content {
    Ref value = kNoRef;
    int64_t position = 0;
  };

  uint32_t objectOf(Ref pointer) const;
  Ref originOf(Ref pointer) const;
  Location locate(const Node& node, int64_t size) const;
  bool mayOverlap(const Location& a, const Location& b) const;
  Content contentAfter(const Write& write, const Location& location) const;
  Content find(const Location& location, AliasClass alias, Ref equal_load) const;
  Content contentBefore(const Node& store, Location location) const;
  Ref extract(Content content, Type type);
  Ref withoutConstant(Ref term, int64_t& offset);
  void record(const Location& location, Ref ref);
  void clobber(AliasSet classes, Ref ref);
  void escapeOperands(Ref ref);
  void escape(uint32_t object, Ref at);
  void escapeContents(uint32_t object, Ref at);

  Builder& builder_;
  const Graph& graph_;
  NodeTable& table_;
  std::vector<Object> objects_;  // in order; like writes_, from index 1
  std::vector<Write> writes_;
  std::vector<uint32_t> pending_;
  std::vector<Ref> idempotent_calls_;  // those that still hold
  uint32_t last_write_[kClassCount] = {};
  Ref last_clobber_[kClassCount] = {};  // a call or the like, which may write anything of the class
};

}  // namespace limb::dag
