// The slots of a FrameState. See frame_state.h.
#include "jit/record/numeric/box_type.h"
#include "jit/record/state/frame_state.h"
#include "vm/exec/stack.h"

namespace limb::jit {

namespace {

constexpr int64_t kClosedOffset = offsetof(vm::Upvalue, closed);
constexpr int64_t kTagOffset = offsetof(vm::Value, tag);

}  // namespace

Slot& FrameState::touch(int slot) {
  top_ = std::max(top_, slot + 1);
  return slots_[slot];
}

bool FrameState::isShared(int slot) const {
  const int index = slot - frame().base;
  return index >= 0 && index < vm::kRegisterCount && function_->prototype == prototype() &&
         flow().capturesAt(pc_).shared[index];
}

Ref FrameState::shadowAddress(int slot, dag::Type type) {
  return builder.address(space.shadow(slot, type.wordCount() * 8));
}

void FrameState::storeShadow(int slot, const TraceValue& value) {
  builder.store(shadowAddress(slot, graph.typeOf(value.unboxed)), 0, value.unboxed, memory::kPrivate);
}

TraceValue FrameState::loadFromStack(int index) {
  const Slot& slot = slots_[index];
  TraceValue value = slot.value;
  if (slot.is_shadowed) {
    const dag::Type type = typeOfBox(value.type_code);
    value.unboxed = builder.load(type, shadowAddress(index, type), 0, memory::kPrivate);
    return value;
  }
  if (!slot.is_typed) {
    value = loadValue(anchor_, offsetOf(index), memory::kStack, observed(index));
  } else if (value.type > Tag::True) {
    value.payload =
        builder.load(value.type == Tag::Float ? dag::kF64 : dag::kI64, anchor_, offsetOf(index), memory::kStack);
  }
  if (slot.is_from_entry) value.entry_slot = static_cast<int16_t>(index);
  return value;
}

TraceValue FrameState::read(int index) {
  Slot& slot = touch(index);
  if (slot.cell != kNoRef) {
    const TraceValue value = loadValue(slot.cell, kClosedOffset, memory::kVariable, observed(index));
    const bool is_known = isConstant(value.tag) && constantOf(value.tag) == static_cast<int>(value.seen.tag);
    return is_known ? withSeenType(value) : value;
  }
  if (!slot.is_dirty && isShared(index)) return loadValue(anchor_, offsetOf(index), memory::kVariable, observed(index));
  if (!slot.is_loaded) {
    slot.value = loadFromStack(index);
    slot.is_loaded = true;
  }
  slot.value.seen = observed(index);
  if (slot.is_typed && slot.value.type != slot.value.seen.tag) drop("a slot changed behind the trace");
  return slot.value;
}

void FrameState::write(int index, const TraceValue& value) {
  noteChange();
  Slot& slot = touch(index);
  if (slot.cell != kNoRef) return storeValue(slot.cell, kClosedOffset, value, memory::kVariable);
  if (isShared(index)) {
    storeValue(anchor_, offsetOf(index), value, memory::kVariable);
    slot = {};
    return;
  }
  assign(index, value);
}

void FrameState::assign(int index, const TraceValue& value) {
  noteChange();
  Slot& slot = touch(index);
  slot.value = value;
  slot.is_typed = value.isTyped();
  slot.is_loaded = slot.is_dirty = true;
  slot.is_shadowed = slot.is_from_entry = false;
}

void FrameState::forgetFrom(int first) {
  for (; top_ > first; --top_) {
    Slot& slot = slots_[top_ - 1];
    slot = {.has_stored_tag = slot.has_stored_tag, .stored_tag = slot.stored_tag};
  }
}

// A reload is as cheap as a spill, and the collector may have cleared the dead slots.
void FrameState::forgetRegisters() {
  noteChange();
  forgetBoxes();
  has_full_call_ = true;
  for (int index = 0; index < top_; ++index) {
    Slot& slot = slots_[index];
    if (!slot.is_loaded || isConstant(slot.value)) continue;
    slot.is_loaded = false;
    slot.value = TraceValue::of(slot.value.type, kNoRef);
  }
  forgetStack(top_);
}

void FrameState::forgetStack(int first) {
  const int end = std::min(kMaxSlots, std::max(top_, checked_top_) + vm::kExtraStack);
  if (first < end) std::fill(slots_.begin() + first, slots_.begin() + end, Slot{});
}

void FrameState::flushSlot(int index) {
  Slot& slot = slots_[index];
  if (slot.cell != kNoRef) {
    call(dag::kVoid, &vm::reopenUpvalue, {thread(), slot.cell, addressOf(index)},
         {memory::kUpvalues, memory::kUpvalues});
    slot = {};
    noteChange();
  }
  if (!slot.is_dirty) return;
  noteChange();
  const TraceValue value = slot.is_loaded ? slot.value : loadFromStack(index);
  const Ref payload = value.is(Tag::Float) ? value.payload : bitsOf(value);
  if (payload != kNoRef) builder.store(anchor_, offsetOf(index), payload, memory::kStack);
  if (!value.isTyped() || !slot.has_stored_tag || slot.stored_tag != value.type) {
    builder.store(anchor_, offsetOf(index) + kTagOffset, tagOf(value), memory::kStack);
  }
  slot.value = value;
  slot.value.payload = payload;
  slot.is_loaded = true;
  slot.has_stored_tag = value.isTyped();
  slot.stored_tag = value.type;
  slot.is_dirty = slot.is_shadowed = false;
}

// A frame's call word holds its function's tag, so the two are written together: the collector reads dead slots too.
void FrameState::flushBelow(int end) {
  flushFrames();
  for (int index = 0; index < end; ++index) flushSlot(index);
}

void FrameState::assumeType(int index, Tag type) {
  Slot& slot = touch(index);
  if (slot.is_typed || slot.is_loaded) return;
  slot.value = TraceValue::of(type, kNoRef);
  slot.is_typed = true;
}

void FrameState::noteStoredType(int index, Tag type) {
  assumeType(index, type);
  slots_[index].has_stored_tag = true;
  slots_[index].stored_tag = type;
}

void FrameState::refine(const TraceValue& before, const TraceValue& after) {
  for (int index = 0; index < top_; ++index) {
    Slot& slot = slots_[index];
    const TraceValue& value = slot.value;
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

TraceValue FrameState::withSeenType(const TraceValue& value) {
  TraceValue result = TraceValue::of(value.seen.tag, value.seen.tag > Tag::True ? value.payload : kNoRef);
  if (result.type == Tag::Float) result.payload = builder.convert(dag::Op::Bitcast, dag::kF64, value.payload);
  result.entry_slot = value.entry_slot;
  result.seen = value.seen;
  refine(value, result);
  return result;
}

void FrameState::setOpenList(OpenList list) {
  open_ = list;
  noteChange();
}

void FrameState::takeFromCell(int index) {
  const TraceValue value = read(index);
  slots_[index] = {.value = value, .is_typed = value.isTyped(), .is_loaded = true, .is_dirty = true};
  noteChange();
}

// The next pass stores the payload alone if the stack had the tag at the header, so it must have it again.
void FrameState::passInRegister(int index, const Slot& at_header) {
  Slot& slot = slots_[index];
  if (at_header.has_stored_tag && (!slot.has_stored_tag || slot.stored_tag != at_header.stored_tag)) {
    slot.is_dirty = true;
    flushSlot(index);
  }
  slot.is_dirty = false;
  slot.is_shadowed = true;  // in the sense that the next pass has it
}

void FrameState::restoreSlot(const SlotRecord& record, const Ref* values) {
  using Kind = SlotRecord::Kind;
  if (record.kind == Kind::Open) return setOpenList({record.slot, values[0]});
  Slot& slot = touch(record.slot);
  if (record.kind == Kind::Cell) {
    slot.cell = values[0];
    return;
  }
  const bool is_clean = record.kind == Kind::Stored || record.kind == Kind::Constant;
  const bool is_native = record.kind == Kind::Unboxed || record.kind == Kind::Shadowed;
  slot.value = TraceValue::of(record.tag, record.valueCount() == 0 || is_native ? kNoRef : values[0]);
  if (record.kind == Kind::Dynamic) slot.value.tag = values[1];
  if (record.kind == Kind::Boolean) slot.value = TraceValue::boolean(values[0]);
  if (record.kind == Kind::Unboxed) slot.value.unboxed = values[0];
  if (is_native) slot.value.type_code = record.type_code;
  slot.is_typed = slot.value.isTyped();
  slot.is_shadowed = record.kind == Kind::Shadowed;
  slot.is_loaded = record.kind != Kind::Stored && !slot.is_shadowed;
  slot.is_dirty = !is_clean;
  slot.has_stored_tag = is_clean || (!is_native && record.type_code != 0);
  slot.stored_tag = record.tag;
}

}  // namespace limb::jit
