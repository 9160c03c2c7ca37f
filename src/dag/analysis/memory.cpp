// See memory.h.
#include "dag/analysis/memory.h"

#include <algorithm>

#include "dag/analysis/facts.h"
#include "dag/ir/node_table.h"
#include "dag/tuning.h"

namespace limb::dag {
namespace {

constexpr int64_t kMaxOffset = int64_t{1} << 30;

bool isSmallOffset(int64_t offset) { return offset > -kMaxOffset && offset < kMaxOffset; }
bool isWholeBytes(Type type) { return type.bits % 8 == 0; }

bool rangesOverlap(int64_t a, int64_t a_size, int64_t b, int64_t b_size) {
  const uint64_t distance = static_cast<uint64_t>(b) - a;
  return distance < static_cast<uint64_t>(a_size) || -distance < static_cast<uint64_t>(b_size);
}

}  // namespace

void Memory::reset() {
  objects_.assign(1, {});
  writes_.assign(1, {});
  idempotent_calls_.clear();
  std::memset(last_write_, 0, sizeof last_write_);
  std::memset(last_clobber_, 0, sizeof last_clobber_);
}

// Moves the constant of i + c, (i + c) << s or (i + c) * s into `offset`, and gives what is left. Then a[i] and
// a[i + 1] have one base, and are plainly apart.
Ref Memory::withoutConstant(Ref term, int64_t& offset) {
  const Node node = graph_[term];
  int64_t scale = 1;
  const bool is_scaled = (node.op == Op::Shl || node.op == Op::Mul) && graph_.isSmallConstant(node.operands[1], scale);
  if (is_scaled && node.op == Op::Shl) scale = scale >= 0 && scale < 30 ? int64_t{1} << scale : kMaxOffset;
  const Sum sum = asSum(graph_, is_scaled ? node.operands[0] : term);
  if (sum.addend == 0 || !isSmallOffset(sum.addend) || !isSmallOffset(scale) ||
      !isSmallOffset(offset + sum.addend * scale)) {
    return term;
  }
  offset += sum.addend * scale;
  return is_scaled ? builder_.binary(node.op, sum.base, node.operands[1]) : builder_.resolve(sum.base);
}

void Memory::foldAddress(Node& node) {
  if (graph_[node.operands[0]].op != Op::Add || !isSmallOffset(node.immediate)) return;
  const int64_t old_offset = node.immediate;
  Ref base = withoutConstant(node.operands[0], node.immediate);
  if (const Node sum = graph_[base]; sum.op == Op::Add) {
    const Ref left = withoutConstant(sum.operands[0], node.immediate);
    const Ref right = withoutConstant(sum.operands[1], node.immediate);
    if (left != sum.operands[0] || right != sum.operands[1]) base = builder_.binary(Op::Add, left, right);
  }
  node.operands[0] = base;
  // The new base is not the start of the object, which kField promises.
  if (node.immediate != old_offset) node.flags &= ~kField;
}

// An Allocate, or a sum with one in it, points into that object.
uint32_t Memory::objectOf(Ref pointer) const {
  if (objects_.size() == 1) return 0;
  const Node& node = graph_[pointer];
  if (node.op == Op::Add) {
    const bool first = graph_[node.operands[0]].op == Op::Allocate;
    if (first == (graph_[node.operands[1]].op == Op::Allocate)) return 0;
    pointer = node.operands[first ? 0 : 1];
  } else if (node.op != Op::Allocate) {
    return 0;
  }
  uint32_t low = 1;
  for (uint32_t high = objects_.size() - 1; low < high;) {
    const uint32_t middle = (low + high) / 2;
    objects_[middle].ref < pointer ? low = middle + 1 : high = middle;
  }
  return low;
}

Ref Memory::originOf(Ref pointer) const {
  // A scaled term is an index, not a pointer.
  const auto origin = [this](Ref term) {
    const Op op = graph_[term].op;
    return op == Op::Const || op == Op::Param || op == Op::Context || op == Op::Shl || op == Op::Mul ? kNoRef : term;
  };
  const Node& node = graph_[pointer];
  if (node.op == Op::Shl || node.op == Op::Mul) return pointer;
  if (node.op != Op::Add) return origin(pointer);
  if (objectOf(node.operands[0]) != 0 || objectOf(node.operands[1]) != 0) return pointer;
  const Ref left = origin(node.operands[0]);
  const Ref right = origin(node.operands[1]);
  return left > right ? left : right;
}

Memory::Location Memory::locate(const Node& node, int64_t size) const {
  const Ref base = graph_.operandsOf(node)[0];
  Location location{base, objectOf(base), originOf(base), (node.flags & kField) != 0, node.offset(), node.offset(),
                    size};
  location.is_apart = (node.flags & kApart) != 0;
  if ((node.flags & kRaw) != 0 && !graph_.isConstant(base)) location.origin = base;
  if (graph_.isConstant(base)) {
    location.base = kNoRef;
    location.position = static_cast<int64_t>(static_cast<uint64_t>(graph_[base].immediate) + node.offset());
  }
  return location;
}

bool Memory::mayOverlap(const Location& a, const Location& b) const {
  const bool sized = a.size != kUnknownSize && b.size != kUnknownSize;
  if (a.base == b.base) return !sized || rangesOverlap(a.position, a.size, b.position, b.size);
  if (sized && a.is_field && b.is_field && !rangesOverlap(a.field_offset, a.size, b.field_offset, b.size)) return false;
  if (a.object != 0 && b.object != 0) return a.object == b.object;
  if (a.object != 0) return b.origin >= objects_[a.object].escaped_at;
  return b.object == 0 || a.origin >= objects_[b.object].escaped_at;
}

bool Memory::areDifferentPointers(Ref a, Ref b) const {
  const auto is_fresh_beside = [this](Ref fresh, Ref other) {
    if (graph_[fresh].op != Op::Allocate || fresh == other) return false;
    return graph_[other].op == Op::Allocate ||
           (objectOf(other) == 0 && originOf(other) < objects_[objectOf(fresh)].escaped_at);
  };
  return is_fresh_beside(a, b) || is_fresh_beside(b, a);
}

Memory::Content Memory::contentAfter(const Write& write, const Location& location) const {
  const Node& node = graph_[write.ref];
  const int64_t position = location.position - write.location.position;
  if (node.op != Op::Store || write.location.base != location.base || position < 0 ||
      position + location.size > write.location.size) {
    return {};
  }
  return {builder_.resolve(node.operands[1]), position};
}

Memory::Content Memory::find(const Location& location, AliasClass alias, Ref equal_load) const {
  Content content{builder_.resolve(equal_load)};
  Ref since = equal_load;
  int searched = 0;
  const Object& object = objects_[location.object];
  for (uint32_t index = object.last_write; writes_[index].ref > since; index = writes_[index].previous_in_object) {
    if (++searched > tuning::kMaxWritesSearched) return {};
    if (!mayOverlap(writes_[index].location, location)) continue;
    content = contentAfter(writes_[index], location);
    since = writes_[index].ref;
  }
  const Ref clobber = location.object == 0 || object.escaped_at <= last_clobber_[alias] ? last_clobber_[alias] : kNoRef;
  if (location.object == 0 || object.escaped_at != UINT32_MAX) {
    const Ref floor = since > clobber ? since : clobber;
    for (uint32_t index = last_write_[alias]; writes_[index].ref > floor; index = writes_[index].previous_in_class) {
      if (++searched > tuning::kMaxWritesSearched) return alias == kImmutable ? content : Content{};
      const Write& write = writes_[index];
      const bool are_apart = location.is_apart && write.location.is_apart && write.location.base != location.base;
      const bool is_missed =
          equal_load != kNoRef && (graph_[equal_load].flags & graph_[write.ref].flags & kDisjoint) != 0;
      if (are_apart || is_missed || !mayOverlap(write.location, location)) continue;
      if (alias != kImmutable || write.location.base == location.base) return contentAfter(write, location);
    }
  }
  return since > clobber ? content : Content{};
}

Ref Memory::extract(Content content, Type type) {
  const Type held = graph_.typeOf(content.value);
  if (held == type) return content.value;
  if (!isWholeBytes(held) || !isWholeBytes(type)) return kNoRef;
  if (held.totalBits() == type.totalBits()) {
    const bool is_cheap = held.isVector() == type.isVector() || graph_.isConstant(content.value);
    return is_cheap ? builder_.convert(Op::Bitcast, type, content.value) : kNoRef;
  }
  if (held.isVector() && held.lane() == type && content.position % type.byteCount() == 0) {
    return builder_.emit(Op::ExtractLane, type, content.value, kNoRef, kNoRef, content.position / type.byteCount());
  }
  const bool can_split = !held.isVector() || (graph_.isConstant(content.value) && held.totalBits() <= kMaxIntegerBits);
  if (!can_split || type.isVector()) return kNoRef;
  const Ref bits = builder_.convert(Op::Bitcast, Type::integer(held.totalBits()), content.value);
  const Ref shifted = builder_.binary(Op::Shr, bits, builder_.i64(8 * content.position));
  return builder_.convert(Op::Bitcast, type, builder_.convert(Op::Truncate, Type::integer(type.bits), shifted));
}

Ref Memory::load(const Node& node) {
  if ((node.flags & kVolatile) != 0) return other(node);
  const Location location = locate(node, node.type.byteCount());
  const uint32_t hash = table_.hashOf(node);
  const Content content = find(location, node.alias, table_.find(node, hash).ref);
  if (content.value != kNoRef && builder_.allows("forward-load")) {
    if (const Ref value = extract(content, node.type)) return value;
  }
  const Ref ref = builder_.append(node);
  table_.fill(table_.find(node, hash), hash, ref);
  escapeContents(location.object, ref);
  return ref;
}

// What the place holds before a store, from an earlier store or load. kApart is ignored in the search: a stale value
// is harmless to a load that only leads to an exit, but would make this store look redundant when it is not.
Memory::Content Memory::contentBefore(const Node& store, Location location) const {
  const Type type = graph_.typeOf(store.operands[1]);
  const auto flags = static_cast<Flags>(store.flags & ~(kApart | kDisjoint));
  Node load{Op::Load, flags, store.alias, type, {store.operands[0]}, store.immediate};
  const uint32_t hash = table_.hashOf(load);
  Ref equal_load = table_.find(load, hash).ref;
  load.flags |= kApart;
  if (equal_load == kNoRef && graph_.isConstant(store.operands[1])) equal_load = table_.find(load, hash).ref;
  location.is_apart = false;
  return find(location, store.alias, equal_load);
}

Ref Memory::store(Node node) {
  if (const Node& value = graph_[node.operands[1]]; value.op == Op::Bitcast) {
    const Type source = graph_.typeOf(value.operands[0]);
    if (isWholeBytes(source) && isWholeBytes(value.type)) node.operands[1] = builder_.resolve(value.operands[0]);
  }
  const Ref value = node.operands[1];
  const Type type = graph_.typeOf(value);
  const Location location = locate(node, type.byteCount());
  // A store also clears the padding bits, which a load ignores.
  if ((node.flags & kVolatile) == 0 && type.totalBits() % 8 == 0) {
    const Content content = contentBefore(node, location);
    const bool is_there = content.value == value || (graph_.isConstant(content.value) && graph_.isConstant(value) &&
                                                     extract(content, type) == value);
    if (is_there && builder_.allows("redundant-store")) return kNoRef;
  }
  const Ref ref = builder_.append(node);
  record(location, ref);
  // A pointer stored in an object that has not escaped is still private. It escapes when that object does, or when a
  // load from the object cannot be forwarded and so might give it.
  if (location.object == 0 || objects_[location.object].escaped_at != UINT32_MAX) escape(objectOf(value), ref);
  return ref;
}

Ref Memory::call(const Node& node) {
  const CallEffects effects = memoryEffectsOf(node);
  if (hasEffect(node) || effects.writes != 0) return other(node);
  const uint32_t hash = table_.hashOf(node);
  Ref equal = table_.find(node, hash).ref;
  for (AliasSet rest = effects.reads & kAllMemory; rest != 0; rest &= rest - 1) {
    const int alias = __builtin_ctz(rest);
    if (last_clobber_[alias] > equal || writes_[last_write_[alias]].ref > equal) equal = kNoRef;
  }
  if (equal != kNoRef && builder_.allows("merge-call")) return builder_.resolve(equal);
  const Ref ref = other(node);
  table_.fill(table_.find(node, hash), hash, ref);
  return ref;
}

Ref Memory::callIf(const Node& node) {
  if ((node.flags & kIdempotent) == 0) return other(node);
  const auto is_same = [this](Ref a, Ref b) { return builder_.resolve(a) == builder_.resolve(b); };
  for (const Ref earlier : idempotent_calls_) {
    const bool repeats =
        std::ranges::equal(graph_.operandsOf(earlier).subspan(1), graph_.operandsOf(node).subspan(1), is_same);
    if (repeats && builder_.allows("repeated-call")) return kNoRef;
  }
  const Ref ref = other(node);
  if (idempotent_calls_.size() < tuning::kMaxIdempotentCalls) idempotent_calls_.push_back(ref);
  return ref;
}

Ref Memory::allocate(const Node& node) {
  const Ref ref = builder_.append(node);
  objects_.push_back({ref});
  return ref;
}

Ref Memory::other(const Node& node) {
  const Ref ref = builder_.append(node);
  noteUses(ref);
  if (isCall(node.op) || node.op == Op::LoopHead) {
    const AliasSet writes = isCall(node.op) ? node.callEffects().writes : kAllMemory;
    std::erase_if(idempotent_calls_, [&](Ref call) { return (graph_[call].callEffects().writes & writes) != 0; });
  }
  if (node.op == Op::LoopHead || node.op == Op::Continue) {
    // The body is yet to come, and may have done anything on an earlier iteration.
    for (uint32_t object = 1; object < objects_.size(); ++object) escape(object, ref);
    clobber(kAllMemory, ref);
  } else if (infoOf(node.op).signature == Signature::Stores && hasEffect(node) && node.op != Op::Prefetch) {
    const bool is_masked = node.op == Op::MaskedStore;
    record(locate(node, is_masked ? graph_.typeOf(node.operands[1]).byteCount() : kUnknownSize), ref);
  } else {
    clobber(memoryEffectsOf(node).writes & kAllMemory, ref);
  }
  return ref;
}

void Memory::record(const Location& location, Ref ref) {
  const AliasClass alias = graph_[ref].alias;
  writes_.push_back({location, ref, last_write_[alias], objects_[location.object].last_write});
  last_write_[alias] = writes_.size() - 1;
  if (location.object != 0) objects_[location.object].last_write = last_write_[alias];
}

void Memory::clobber(AliasSet classes, Ref ref) {
  for (; classes != 0; classes &= classes - 1) last_clobber_[__builtin_ctz(classes)] = ref;
}

void Memory::escapeOperands(Ref ref) {
  if (graph_[ref].op == Op::Compare || objectOf(ref) != 0) return;
  for (const Ref operand : graph_.operandsOf(ref)) escape(objectOf(operand), ref);
}

void Memory::escape(uint32_t object, Ref at) {
  if (object == 0 || objects_[object].escaped_at != UINT32_MAX) return;
  escapeContents(object, at);
  objects_[object].escaped_at = at;
}

void Memory::escapeContents(uint32_t object, Ref at) {
  if (object == 0 || objects_[object].escaped_at != UINT32_MAX) return;
  for (pending_.assign(1, object); !pending_.empty();) {
    uint32_t index = objects_[pending_.back()].last_write;
    pending_.pop_back();
    for (; index != 0; index = writes_[index].previous_in_object) {
      const Node& write = graph_[writes_[index].ref];
      const uint32_t inner = write.op == Op::Store ? objectOf(write.operands[1]) : 0;
      if (inner == 0 || objects_[inner].escaped_at != UINT32_MAX) continue;
      objects_[inner].escaped_at = at;
      pending_.push_back(inner);
    }
  }
}

}  // namespace limb::dag
