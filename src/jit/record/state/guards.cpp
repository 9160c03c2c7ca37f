// Guards and their snapshots.
//
// A guard on a slot that has not changed since the entry is not emitted if every trace that links here knows the
// answer. It becomes a requirement of the entry, so an entry ends up asking for only what its trace uses.
#include <algorithm>
#include <optional>

#include "dag/ir/condition.h"
#include "jit/engine.h"
#include "jit/record/library/builtins.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;

namespace {

// Past this many failures at one instruction, of whatever kinds, nothing more is speculated there.
constexpr int kLongestChain = 8;

// Where `holds` does, if `condition` is that or its opposite.
std::optional<bool> truthGiven(const dag::Graph& graph, Ref condition, Ref holds) {
  if (condition == kNoRef || holds == kNoRef) return std::nullopt;
  if (condition == holds) return true;
  const auto inverts = [&graph](Ref ref, Ref other) {
    const dag::Node &a = graph[ref], &b = graph[other];
    if (a.op == Op::Xor) return a.operands[0] == other && graph.isConstant(a.operands[1]);
    return a.op == Op::Compare && b.op == Op::Compare && std::ranges::equal(a.operands, b.operands) &&
           (dag::ordersOf(a.condition()) ^ dag::ordersOf(b.condition())) ==
               dag::allOrders(dag::isFloatCondition(a.condition()));
  };
  return inverts(condition, holds) || inverts(holds, condition) ? std::optional(false) : std::nullopt;
}

}  // namespace

void Recorder::describeSlot(int index, Ref failed) {
  using Kind = SlotRecord::Kind;
  const Slot& slot = slots[index];
  const Operand& value = slot.value;
  const auto add_record = [&](Kind kind, uint32_t type_code, std::initializer_list<Ref> values) {
    trace->records.push_back({static_cast<uint16_t>(index), kind, value.type, type_code});
    snapshot_values_.insert(snapshot_values_.end(), values);
  };
  const bool is_tag_stored = slot.is_typed && slot.has_stored_tag && slot.stored_tag == value.type;
  if (slot.cell != kNoRef) {
    add_record(Kind::Cell, 0, {slot.cell});
  } else if (!slot.is_dirty) {
    if (!slot.is_typed) return;
    const bool is_known = slot.is_loaded && value.payload != kNoRef && isConstant(value.payload);
    is_known ? add_record(Kind::Constant, 0, {value.payload}) : add_record(Kind::Stored, 0, {});
  } else if (slot.is_shadowed) {
    add_record(Kind::Shadowed, value.type_code, {});
  } else if (const std::optional<bool> opposite = truthGiven(graph, value.condition, failed)) {
    trace->records.push_back({static_cast<uint16_t>(index), Kind::Bare, *opposite ? Tag::False : Tag::True, 0});
  } else if (value.condition != kNoRef) {
    add_record(Kind::Boolean, 0, {value.condition});
  } else if (value.tag != kNoRef) {
    add_record(Kind::Dynamic, 0, {value.payload, value.tag});
  } else if (value.payload != kNoRef) {
    add_record(Kind::Typed, is_tag_stored, {value.payload});
  } else if (value.unboxed != kNoRef) {
    add_record(Kind::Unboxed, value.type_code, {value.unboxed});
  } else {
    add_record(Kind::Bare, is_tag_stored, {});
  }
}

Ref Recorder::makeSnapshot(int at_pc, int live_top, Sequel first_task, Ref failed) {
  SnapshotLayout layout{.first_record = static_cast<uint32_t>(trace->records.size()),
                        .first_frame = static_cast<uint32_t>(trace->frames.size()),
                        .pc = at_pc,
                        .anchor = static_cast<uint16_t>(anchor_slot),
                        .to_guard = static_cast<int16_t>(std::abs(pc - at_pc) <= INT16_MAX ? pc - at_pc : 0),
                        .checked_top = static_cast<uint16_t>(checked_top),
                        .frame_count = static_cast<uint8_t>(frames.size()),
                        .sequel = first_task,
                        .is_first_step = steps == 0 && at_pc == pc,
                        .has_allocated = has_allocated};
  if (!trace->layouts.empty() && std::ranges::equal(frames, trace->framesOf(trace->layouts.back()))) {
    layout.first_frame = trace->layouts.back().first_frame;
  } else {
    trace->frames.insert(trace->frames.end(), frames.begin(), frames.end());
  }
  snapshot_values_.assign(1, anchor);
  for (int index = 0; index < std::min(top, live_top); ++index) describeSlot(index, failed);
  if (open.exists()) {
    trace->records.push_back({static_cast<uint16_t>(open.first), SlotRecord::Kind::Open, Tag::Nil, 0});
    snapshot_values_.push_back(open.count);
  }
  layout.record_count = static_cast<uint16_t>(trace->records.size() - layout.first_record);
  trace->layouts.push_back(layout);
  return builder.emitList(Op::Snapshot, dag::kVoid, snapshot_values_, static_cast<int64_t>(trace->layouts.size() - 1));
}

Ref Recorder::snapshot() {
  if (snapshot_ == kNoRef) snapshot_ = makeSnapshot(pc, top, sequel);
  return snapshot_;
}

void Recorder::guard(Ref condition, ExitKind kind) {
  if (isConstant(condition) && constantOf(condition) != 0) return;
  if (engine.options().has(Stress::Exits)) forceExit(kind);
  builder.guard(condition, snapshot(), static_cast<int64_t>(kind));
}

// Multiples of the golden ratio fall evenly, so every such guard fails on one of its passes in 64 or so.
void Recorder::forceExit(ExitKind kind) {
  for (Ref ref = first_of_step_; ref < graph.size(); ++ref) {
    // A guard on what a call has done fails only when it has done nothing.
    if (graph[ref].op == Op::Call && (graph[ref].flags & dag::kRemovable) == 0) return;
  }
  const Ref place = builder.address(&engine.data().stress_phase);
  const Ref phase = add(builder.load(dag::kI64, place, 0, memory::kCounter), 0x61C8864680B583EB);
  builder.store(place, 0, phase, memory::kCounter);
  builder.guard(compare(Condition::GreaterU, phase, int64_t{1} << 58), snapshot(), static_cast<int64_t>(kind));
}

void Recorder::guess(Ref condition) {
  if (!isWidened(ExitKind::Guess)) guard(condition, ExitKind::Guess);
}

void Recorder::guardBounds(Ref inside) {
  if (!is_in_counted_loop || isWidened(ExitKind::Guess) || isConstant(inside)) return guard(inside, ExitKind::Bounds);
  builder.emit({.op = Op::Guard,
                .flags = dag::kHoistable,
                .operands = {inside, snapshot()},
                .immediate = static_cast<int64_t>(ExitKind::Guess)});
}

void Recorder::guardBranch(Ref condition, int other_pc) {
  if (isConstant(condition) && constantOf(condition) != 0) return;
  // A switch may leave for its own first test, which is no step forward.
  const Sequel first_task = other_pc == pc ? Sequel::Retry : Sequel::Advance;
  const Ref other = makeSnapshot(other_pc, slotOf(flow().liveTop(other_pc)), first_task, condition);
  builder.guard(condition, other, static_cast<int64_t>(ExitKind::Branch));
  for (int index = 0; index < top; ++index) {
    const std::optional<bool> truth = truthGiven(graph, slots[index].value.condition, condition);
    if (truth && slots[index].is_dirty) assign(index, Operand::of(*truth ? Tag::True : Tag::False, kNoRef));
  }
}

bool Recorder::follow(Ref condition, bool holds, ExitKind kind) {
  guard(holds ? condition : builder.invert(condition), kind);
  return holds;
}

bool Recorder::isWidened(ExitKind kind) const {
  if (steps == 0 && trace->chain >= kLongestChain) return true;
  const Profile::Instruction* here = profile->find(pc);
  return here != nullptr && (here->widened >> static_cast<int>(kind) & 1) != 0;
}

bool Recorder::require(int slot, Detail detail) {
  const auto is_for_slot = [slot](const Fact& fact) { return fact.slot == slot; };
  const auto offer = std::ranges::find_if(provided, is_for_slot);
  if (offer == provided.end()) return false;
  if ((detail == Detail::Payload && !offer->has_payload) || (detail == Detail::TypeCode && offer->type_code == 0)) {
    return false;
  }
  auto fact = std::ranges::find_if(required, is_for_slot);
  if (!may_require) return fact != required.end() && detail == Detail::Tag;
  if (fact == required.end()) fact = required.insert(fact, {offer->slot, offer->tag});
  if (detail == Detail::TypeCode) fact->type_code = offer->type_code;
  if (detail == Detail::Payload) *fact = *offer;
  return true;
}

// What a guard has proved of a value holds for every copy of it.
void Recorder::refine(const Operand& before, const Operand& after) {
  for (int index = 0; index < top; ++index) {
    Slot& slot = slots[index];
    const Operand& value = slot.value;
    if (!slot.is_loaded || value.payload != before.payload || value.tag != before.tag ||
        value.condition != before.condition || (before.isTyped() && value.type != before.type)) {
      continue;
    }
    slot.value = after;
    slot.is_typed = true;
    if (slot.is_dirty) continue;
    slot.has_stored_tag = true;
    slot.stored_tag = after.type;
  }
}

Operand Recorder::typed(const Operand& value) {
  if (value.isTyped()) return value;
  Operand result = Operand::of(value.seen.tag, value.seen.tag > Tag::True ? value.payload : kNoRef);
  if (value.entry_slot < 0 || !require(value.entry_slot, Detail::Tag))
    guard(hasTag(value, result.type), ExitKind::Type);
  if (result.type == Tag::Float) result.payload = builder.convert(Op::Bitcast, dag::kF64, value.payload);
  result.entry_slot = value.entry_slot;
  result.seen = value.seen;
  refine(value, result);
  return result;
}

Operand Recorder::identify(const Operand& any, ExitKind kind) {
  const Operand value = typed(any);
  if (isConstant(value)) return value;
  const Operand result = constant(value.seen);
  if (value.entry_slot < 0 || !require(value.entry_slot, Detail::Payload)) {
    guard(compare(Condition::Equal, bitsOf(value), value.seen.integer), kind);
  }
  refine(value, result);
  return result;
}

Operand Recorder::settle(const Operand& loaded) {
  if (loaded.isTyped()) return loaded;
  if (loaded.tag != kNoRef && isConstant(loaded.tag)) return typed(loaded);
  if (loaded.seen.tag <= Tag::True || isWidened(ExitKind::Loaded)) return loaded;
  guard(hasTag(loaded, loaded.seen.tag), ExitKind::Loaded);
  Operand result = Operand::of(loaded.seen.tag, loaded.payload);
  if (result.type == Tag::Float) result.payload = builder.convert(Op::Bitcast, dag::kF64, loaded.payload);
  result.seen = loaded.seen;
  return result;
}

Operand Recorder::unbox(const Operand& any) {
  const Operand value = typed(any);
  if (value.unboxed != kNoRef) return value;
  const vm::Box* box = value.seen.box;
  const dag::Type type = typeOfBox(box->type_code);
  Operand result = value;
  result.type_code = box->type_code;
  if (isConstant(value.payload)) {
    result.unboxed = builder.constantWords(type, {box->words(), box->word_count});
  } else {
    if (value.entry_slot < 0 || !require(value.entry_slot, Detail::TypeCode)) {
      const Ref type_code = builder.load(dag::kI32, value.payload, offsetof(vm::Box, type_code), memory::kConstant);
      guard(compare(Condition::Equal, type_code, box->type_code), ExitKind::Type);
    }
    result.unboxed = loadBoxed(value.payload, type);
  }
  refine(value, result);
  return result;
}

}  // namespace limb::jit
