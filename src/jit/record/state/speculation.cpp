// See speculation.h.
#include "jit/record/state/speculation.h"

#include <algorithm>
#include <optional>

#include "dag/ir/condition.h"
#include "jit/record/numeric/box_type.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;

namespace {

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

void Speculation::describeSlot(int index, Ref failed) {
  using Kind = SlotRecord::Kind;
  const Slot& slot = this->slot(index);
  const TraceValue& value = slot.value;
  const auto add_record = [&](Kind kind, uint32_t type_code, std::initializer_list<Ref> values) {
    job().trace->records.push_back({static_cast<uint16_t>(index), kind, value.type, type_code});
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
    job().trace->records.push_back({static_cast<uint16_t>(index), Kind::Bare, *opposite ? Tag::False : Tag::True, 0});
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

Ref Speculation::makeSnapshot(int at_pc, int live_top, Resumption first_task, Ref failed) {
  Trace& made = *job().trace;
  SnapshotLayout layout{.first_record = static_cast<uint32_t>(made.records.size()),
                        .first_frame = static_cast<uint32_t>(made.frames.size()),
                        .pc = at_pc,
                        .anchor = static_cast<uint16_t>(anchorSlot()),
                        .to_guard = static_cast<int16_t>(std::abs(pc() - at_pc) <= INT16_MAX ? pc() - at_pc : 0),
                        .checked_top = static_cast<uint16_t>(checkedTop()),
                        .uncounted = static_cast<int16_t>(failed == kNoRef ? instructionCount().completed()
                                                                           : instructionCount().started()),
                        .frame_count = static_cast<uint8_t>(frames().size()),
                        .resumption = first_task,
                        .is_first_step = steps() == 0 && at_pc == pc(),
                        .allocation = allocation()};
  if (!made.layouts.empty() && std::ranges::equal(frames(), made.framesOf(made.layouts.back()))) {
    layout.first_frame = made.layouts.back().first_frame;
  } else {
    made.frames.insert(made.frames.end(), frames().begin(), frames().end());
  }
  snapshot_values_.assign(1, anchor());
  for (int index = 0; index < std::min(top(), live_top); ++index) describeSlot(index, failed);
  if (openList().exists()) {
    made.records.push_back({static_cast<uint16_t>(openList().first), SlotRecord::Kind::Open, Tag::Nil, 0});
    snapshot_values_.push_back(openList().count);
  }
  layout.record_count = static_cast<uint16_t>(made.records.size() - layout.first_record);
  made.layouts.push_back(layout);
  return builder.emitList(Op::Snapshot, dag::kVoid, snapshot_values_, static_cast<int64_t>(made.layouts.size() - 1));
}

Ref Speculation::snapshot() {
  if (snapshot_ == kNoRef || snapshot_version_ != version()) snapshot_ = makeSnapshot(pc(), top(), resumption_);
  snapshot_version_ = version();
  return snapshot_;
}

void Speculation::resumeBy(Resumption first_task) {
  resumption_ = first_task;
  noteChange();
}

void Speculation::startSpeculation(std::span<const Fact> offered, Resumption first_task) {
  offered_.assign(offered.begin(), offered.end());
  for (const Fact& fact : offered) touch(fact.slot).is_from_entry = true;
  resumeBy(first_task);
  first_of_instruction_ = 0;
}

void Speculation::fixRequiredFacts() {
  offered_.clear();
  for (const Fact& fact : requiredFacts()) offered_.push_back({fact.slot, fact.tag});
}

void Speculation::guard(Ref condition, ExitKind kind) {
  if (isConstant(condition) && constantOf(condition) != 0) return;
  if (options.has(Stress::Exits)) forceExit(kind);
  builder.guard(condition, snapshot(), static_cast<int64_t>(kind));
}

// Multiples of the golden ratio fall evenly, so every such guard fails on one of its passes in 64 or so.
void Speculation::forceExit(ExitKind kind) {
  for (Ref ref = first_of_instruction_; ref < graph.size(); ++ref) {
    // A guard on what a call has done fails only when it has done nothing.
    if (dag::isCall(graph[ref].op) && (graph[ref].flags & dag::kRemovable) == 0) return;
  }
  const Ref place = builder.address(&space.data().stress_phase);
  const Ref phase = add(builder.load(dag::kI64, place, 0, memory::kCounter), 0x61C8864680B583EB);
  builder.store(place, 0, phase, memory::kCounter);
  builder.guard(compare(Condition::GreaterU, phase, int64_t{1} << 58), snapshot(), static_cast<int64_t>(kind));
}

void Speculation::allowInstructions(int count) {
  if (!global->counts_instructions || instructionCount().allows(count)) return;
  const int stretch = std::max(count, kCountedStretch);
  guard(compare(Condition::GreaterS, countdown(), instructionCount().completed() + stretch), ExitKind::Countdown);
  instructionCount().allow(stretch);
}

void Speculation::guess(Ref condition) {
  if (!isWidened(ExitKind::Guess)) guard(condition, ExitKind::Guess);
}

void Speculation::guardBranch(Ref condition, int other_pc) {
  if (isConstant(condition) && constantOf(condition) != 0) return;
  // A switch may leave for its own first test, which is no step forward.
  const Resumption first_task = other_pc == pc() ? Resumption::Retry : Resumption::Advance;
  const Ref other = makeSnapshot(other_pc, slotOf(flow().liveTop(other_pc)), first_task, condition);
  builder.guard(condition, other, static_cast<int64_t>(ExitKind::Branch));
  for (int index = 0; index < top(); ++index) {
    const std::optional<bool> truth = truthGiven(graph, slot(index).value.condition, condition);
    if (truth && slot(index).is_dirty) assign(index, TraceValue::of(*truth ? Tag::True : Tag::False, kNoRef));
  }
}

bool Speculation::follow(Ref condition, bool holds, ExitKind kind) {
  guard(holds ? condition : builder.invert(condition), kind);
  return holds;
}

bool Speculation::isWidened(ExitKind kind) const {
  return (steps() == 0 && trace().failures_in_a_row >= kMostFailuresInARow) || function().isWidened(pc(), kind);
}

bool Speculation::require(int index, Detail detail) {
  const auto is_for_slot = [index](const Fact& fact) { return fact.slot == index; };
  const auto offer = std::ranges::find_if(offered_, is_for_slot);
  if (offer == offered_.end()) return false;
  if ((detail == Detail::Payload && !offer->has_payload) || (detail == Detail::TypeCode && offer->type_code == 0)) {
    return false;
  }
  std::vector<Fact>& required = job().required;
  auto fact = std::ranges::find_if(required, is_for_slot);
  if (fact == required.end()) fact = required.insert(fact, {offer->slot, offer->tag});
  if (detail == Detail::TypeCode) fact->type_code = offer->type_code;
  if (detail == Detail::Payload) *fact = *offer;
  return true;
}

TraceValue Speculation::typed(const TraceValue& value) {
  if (value.isTyped()) return value;
  if (value.entry_slot < 0 || !require(value.entry_slot, Detail::Tag))
    guard(hasTag(value, value.seen.tag), ExitKind::Type);
  return withSeenType(value);
}

// Testing the tag in memory first lets the payload be loaded at its own type.
TraceValue Speculation::readTyped(int index) {
  const Slot& known = slot(index);
  if (!known.is_typed && !known.is_loaded && known.cell == kNoRef && !isShared(index)) {
    const Tag type = observed(index).tag;
    if (!known.is_from_entry || !require(index, Detail::Tag)) {
      const Ref tag =
          builder.load(dag::kI8, anchor(), offsetOf(index) + int64_t{offsetof(vm::Value, tag)}, memory::kStack);
      guard(compare(Condition::Equal, tag, static_cast<int>(type)), ExitKind::Type);
    }
    noteStoredType(index, type);
  }
  return typed(read(index));
}

TraceValue Speculation::identify(const TraceValue& any, ExitKind kind) {
  const TraceValue value = typed(any);
  if (isConstant(value)) return value;
  const TraceValue result = constant(value.seen);
  if (value.entry_slot < 0 || !require(value.entry_slot, Detail::Payload)) {
    guard(compare(Condition::Equal, bitsOf(value), value.seen.integer), kind);
  }
  refine(value, result);
  return result;
}

TraceValue Speculation::settle(const TraceValue& loaded) {
  if (loaded.isTyped()) return loaded;
  if (loaded.tag != kNoRef && isConstant(loaded.tag)) return typed(loaded);
  if (loaded.seen.tag <= Tag::True || isWidened(ExitKind::Loaded)) return loaded;
  guard(hasTag(loaded, loaded.seen.tag), ExitKind::Loaded);
  TraceValue result = TraceValue::of(loaded.seen.tag, loaded.payload);
  if (result.type == Tag::Float) result.payload = builder.convert(Op::Bitcast, dag::kF64, loaded.payload);
  result.seen = loaded.seen;
  return result;
}

TraceValue Speculation::loadSettled(Ref base, int64_t offset, dag::Access access, const vm::Value& seen) {
  if (seen.isCollectable() && !isWidened(ExitKind::Loaded)) access.flags |= dag::kApart;  // see storeNumber
  if (!seen.isFloat() || isWidened(ExitKind::Loaded)) return settle(loadValue(base, offset, access, seen));
  const Ref tag = builder.load(dag::kI8, base, offset + int64_t{offsetof(vm::Value, tag)}, access);
  guard(compare(Condition::Equal, tag, static_cast<int>(Tag::Float)), ExitKind::Loaded);
  TraceValue value = TraceValue::number(builder.load(dag::kF64, base, offset, access));
  value.seen = seen;
  return value;
}

TraceValue Speculation::unbox(const TraceValue& any) {
  const TraceValue value = typed(any);
  if (value.unboxed != kNoRef) return value;
  const vm::Box* box = value.seen.box;
  const dag::Type type = typeOfBox(box->type_code);
  TraceValue result = value;
  result.type_code = box->type_code;
  if (isConstant(value.payload)) {
    result.unboxed = builder.constantWords(type, {box->words(), box->word_count});
  } else {
    if (value.entry_slot < 0 || !require(value.entry_slot, Detail::TypeCode)) {
      const Ref type_code = builder.load(dag::kI32, value.payload, offsetof(vm::Box, type_code), memory::kConstant);
      guard(compare(Condition::Equal, type_code, box->type_code), ExitKind::Type);
    }
    result.unboxed = loadBoxed(value.payload, type, memory::kConstant);
  }
  refine(value, result);
  return result;
}

}  // namespace limb::jit
