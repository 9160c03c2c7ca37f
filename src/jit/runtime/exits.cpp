// See exits.h.
#include "jit/runtime/exits.h"

#include <cstring>

#include "jit/record/numeric/box_type.h"
#include "vm/cache/instruction.h"
#include "vm/exec/stack.h"
#include "vm/table/construction.h"

namespace limb::jit {

using vm::Tag;
using vm::Transfer;
using vm::Value;

namespace {

void* takeCellAtExit(void* context, void* run) {
  auto* global = static_cast<vm::Global*>(context);
  return vm::takeCell(global, vm::kCellSizes[static_cast<vm::FreeRun*>(run) - global->heap.free_cells]);
}

Value boxed(vm::Global* global, Tag tag, uint32_t type_code, const void* contents) {
  const dag::Type type = typeOfBox(type_code);
  const int words = type.wordCount();
  auto* box = static_cast<vm::Box*>(vm::takeCell(global, sizeof(vm::Box) + words * size_t{8}));
  *box = {{tag, 0}, static_cast<uint16_t>(words), type_code};
  std::memcpy(box->words(), contents, words * size_t{8});
  box->words()[words - 1] &= dag::lowMask(type.totalBits() - (words - 1) * 64);
  return {tag, box};
}

Value boxedShadow(vm::Global* global, CodeSpace& space, int slot, Tag tag, uint32_t type_code) {
  return boxed(global, tag, type_code, space.shadow(slot, typeOfBox(type_code).wordCount() * 8));
}

// Gives the number of words that the record takes.
int restoreSlot(lua_State* state, CodeSpace& space, Value* slots, const SlotRecord& record, const uint64_t* words) {
  Value& slot = slots[record.slot];
  switch (record.kind) {
    case SlotRecord::Kind::Stored:
    case SlotRecord::Kind::Constant: break;
    case SlotRecord::Kind::Bare: slot.tag = record.tag; break;
    case SlotRecord::Kind::Typed: slot = Value(record.tag, words[0]); break;
    case SlotRecord::Kind::Dynamic: slot = Value(static_cast<Tag>(words[1]), words[0]); break;
    case SlotRecord::Kind::Boolean: slot = Value::ofBoolean((words[0] & 1) != 0); break;
    case SlotRecord::Kind::Shadowed:
      slot = boxedShadow(state->global, space, record.slot, record.tag, record.type_code);
      break;
    case SlotRecord::Kind::Cell: vm::reopenUpvalue(state, reinterpret_cast<vm::Upvalue*>(words[0]), &slot); break;
    case SlotRecord::Kind::Open: state->top = &slot + words[0]; break;
    case SlotRecord::Kind::Unboxed:
      slot = boxed(state->global, record.tag, record.type_code, words);
      return typeOfBox(record.type_code).wordCount();
  }
  return record.valueCount();
}

void moveTo(lua_State* state, Value* slots, const InlineFrame& frame, int pc) {
  state->base = slots + frame.base;
  state->pc = frame.prototype->instructions + pc;
}

}  // namespace

Transfer putResults(lua_State* state, const uint64_t params[4]) {
  auto* base = reinterpret_cast<Value*>(params[0]);
  const auto count = static_cast<ptrdiff_t>(params[3]);
  for (ptrdiff_t index = count - 1; index > 0; --index) base[index] = base[index - 1];
  if (count != 0) *base = Value(static_cast<Tag>(params[2]), params[1]);
  state->base = base;
  state->top = base + count;
  return Transfer::Return;
}

void takeResults(lua_State* state, uint64_t params[4]) {
  Value* base = state->base;
  const ptrdiff_t count = state->top - base;
  params[0] = reinterpret_cast<uint64_t>(base);
  params[1] = base->bits;
  params[2] = static_cast<uint64_t>(count == 0 ? Tag::Nil : base->tag);
  params[3] = count;
  vm::moveValues(base, base + 1, count - 1);
}

Transfer restoreAtExit(vm::Global* global, CodeSpace& space, const Trace& trace, uint32_t exit_index,
                       const isel::MachineState& machine, std::vector<uint64_t>& words) {
  const SnapshotLayout& layout = trace.layoutOf(exit_index);
  isel::readExit(trace.code, exit_index, machine, global, takeCellAtExit, words);
  lua_State* state = global->running;
  const uint64_t* next = words.data();
  Value* slots = reinterpret_cast<Value*>(*next++) - layout.anchor;
  for (const SlotRecord& record : trace.recordsOf(layout)) next += restoreSlot(state, space, slots, record, next);
  for (const InlineFrame& frame : trace.framesOf(layout)) {
    if (frame.is_written) continue;
    if (frame.call_word != 0) vm::CallWord{frame.call_word}.storeIn(slots + frame.called);
    if (frame.isCopied()) frame.copyWord().storeIn(slots + frame.base - 1);
  }
  const InlineFrame& last = trace.framesOf(layout).back();
  moveTo(state, slots, last, layout.pc);
  state->hook_countdown -= layout.uncounted;
  return layout.resumption == Resumption::Prologue ? Transfer::Call : Transfer::Resume;
}

Transfer restoreAtEntry(vm::Global* global, CodeSpace& space, const Entry& entry, const isel::MachineState& machine) {
  lua_State* state = global->running;
  const uint64_t params[] = {machine.param(0), machine.param(1), machine.param(2), machine.param(3)};
  if (entry.site->position.phase == Phase::Returned) return putResults(state, params);
  Value* slots = reinterpret_cast<Value*>(params[0]) - 1;
  for (const ShadowSlot& shadow : entry.shadows)
    slots[shadow.slot] = boxedShadow(global, space, shadow.slot, shadow.tag, shadow.type_code);
  moveTo(state, slots, entry.site->position.frames.back(), entry.site->position.pc);
  return Transfer::Resume;
}

}  // namespace limb::jit
