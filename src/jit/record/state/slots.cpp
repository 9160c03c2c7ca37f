// Reading and writing slots, and writing them back to the stack.
//
// A variable that a closure may assign is never held in a register: it is accessed as memory, in the alias class of
// upvalues, so the DAG's own forwarding decides what an access through an upvalue can change.
#include "jit/engine.h"
#include "jit/record/library/builtins.h"

namespace limb::jit {

namespace {

constexpr int64_t kClosedOffset = offsetof(vm::Upvalue, closed);
constexpr int64_t kTagOffset = offsetof(vm::Value, tag);

}  // namespace

Slot& Recorder::touch(int slot) {
  top = std::max(top, slot + 1);
  return slots[slot];
}

bool Recorder::isShared(int slot) {
  const int index = slot - frame().base;
  return index >= 0 && index < 256 && profile->prototype == prototype() && flow().capturesAt(pc).shared[index];
}

Ref Recorder::shadowAddress(int slot, dag::Type type) {
  return builder.address(engine.data().shadow(slot, type.wordCount() * 8));
}

void Recorder::storeShadow(int slot, const Operand& value) {
  builder.store(shadowAddress(slot, graph.typeOf(value.unboxed)), 0, value.unboxed, memory::kPrivate);
}

Operand Recorder::loadFromStack(int index) {
  const Slot& slot = slots[index];
  Operand value = slot.value;
  if (slot.is_shadowed) {
    const dag::Type type = typeOfBox(value.type_code);
    value.unboxed = builder.load(type, shadowAddress(index, type), 0, memory::kPrivate);
    return value;
  }
  if (!slot.is_typed) {
    value = loadValue(anchor, offsetOf(index), memory::kStack, observed(index));
  } else if (value.type > Tag::True) {
    value.payload =
        builder.load(value.type == Tag::Float ? dag::kF64 : dag::kI64, anchor, offsetOf(index), memory::kStack);
  }
  if (slot.is_pristine) value.entry_slot = static_cast<int16_t>(index);
  return value;
}

Operand Recorder::read(int index) {
  Slot& slot = touch(index);
  if (slot.cell != kNoRef) {
    const Operand value = loadValue(slot.cell, kClosedOffset, memory::kVariable, observed(index));
    return isConstant(value.tag) ? typed(value) : value;
  }
  if (!slot.is_dirty && isShared(index)) return loadValue(anchor, offsetOf(index), memory::kVariable, observed(index));
  if (!slot.is_loaded) {
    slot.value = loadFromStack(index);
    slot.is_loaded = true;
  }
  slot.value.seen = observed(index);
  if (slot.is_typed && slot.value.type != slot.value.seen.tag) drop("a slot changed behind the trace");
  return slot.value;
}

// Testing the tag in memory first lets the payload be loaded at its own type.
Operand Recorder::readTyped(int index) {
  Slot& slot = touch(index);
  if (!slot.is_typed && !slot.is_loaded && slot.cell == kNoRef && !isShared(index)) {
    const Tag type = observed(index).tag;
    if (!slot.is_pristine || !require(index, Detail::Tag)) {
      const Ref tag = builder.load(dag::kI8, anchor, offsetOf(index) + kTagOffset, memory::kStack);
      guard(compare(dag::Condition::Equal, tag, static_cast<int>(type)), ExitKind::Type);
    }
    slot.value = Operand::of(type, kNoRef);
    slot.is_typed = slot.has_stored_tag = true;
    slot.stored_tag = type;
  }
  return typed(read(index));
}

void Recorder::write(int index, const Operand& value) {
  forgetSnapshot();
  Slot& slot = touch(index);
  if (slot.cell != kNoRef) return storeValue(slot.cell, kClosedOffset, value, memory::kVariable);
  if (isShared(index)) {
    storeValue(anchor, offsetOf(index), value, memory::kVariable);
    slot = {};
    return;
  }
  assign(index, value);
}

void Recorder::assign(int index, const Operand& value) {
  forgetSnapshot();
  Slot& slot = touch(index);
  slot.value = value;
  slot.is_typed = value.isTyped();
  slot.is_loaded = slot.is_dirty = true;
  slot.is_shadowed = slot.is_pristine = false;
}

void Recorder::forgetFrom(int first) {
  for (; top > first; --top) {
    Slot& slot = slots[top - 1];
    slot = {.has_stored_tag = slot.has_stored_tag, .stored_tag = slot.stored_tag};
  }
}

// A reload is as cheap as a spill, and the collector may have cleared the dead slots.
void Recorder::forgetRegisters() {
  forgetSnapshot();
  boxes_.clear();
  has_full_call = true;
  for (int index = 0; index < top; ++index) {
    Slot& slot = slots[index];
    if (!slot.is_loaded || isConstant(slot.value)) continue;
    slot.is_loaded = false;
    slot.value = Operand::of(slot.value.type, kNoRef);
  }
  forgetStack(top);
}

void Recorder::forgetStack(int first) {
  const int end = std::min(kMaxSlots, std::max(top, checked_top) + vm::kExtraStack);
  if (first < end) std::fill(slots.begin() + first, slots.begin() + end, Slot{});
}

void Recorder::flushSlot(int index) {
  Slot& slot = slots[index];
  if (slot.cell != kNoRef) {
    call(dag::kVoid, &vm::reopenUpvalue, {thread(), slot.cell, addressOf(index)},
         {memory::kUpvalues, memory::kUpvalues});
    slot = {};
    forgetSnapshot();
  }
  if (!slot.is_dirty) return;
  forgetSnapshot();
  const Operand value = slot.is_loaded ? slot.value : loadFromStack(index);
  const Ref payload = value.is(Tag::Float) ? value.payload : bitsOf(value);
  if (payload != kNoRef) builder.store(anchor, offsetOf(index), payload, memory::kStack);
  if (!value.isTyped() || !slot.has_stored_tag || slot.stored_tag != value.type) {
    builder.store(anchor, offsetOf(index) + kTagOffset, tagOf(value), memory::kStack);
  }
  slot.value = value;
  slot.value.payload = payload;
  slot.is_loaded = true;
  slot.has_stored_tag = value.isTyped();
  slot.stored_tag = value.type;
  slot.is_dirty = slot.is_shadowed = false;
}

void Recorder::flushFrames() {
  const auto store_link = [this](int index, uint64_t link) {
    builder.store(anchor, offsetOf(index) + kTagOffset, i64(static_cast<int64_t>(link)), memory::kStack);
    slots[index].has_stored_tag = true;
    slots[index].stored_tag = static_cast<Tag>(link);
  };
  for (InlineFrame& each : frames) {
    if (each.is_written) continue;
    if (each.link != 0) store_link(each.called, each.link);
    if (each.isCopied()) store_link(each.base - 1, each.copyLink().word);
    each.is_written = true;
    forgetSnapshot();
  }
}

void Recorder::flush() {
  flushFrames();
  for (int index = 0; index < top; ++index) flushSlot(index);
}

}  // namespace limb::jit
