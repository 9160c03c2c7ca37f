// See own_loop.h.
#include "jit/record/ends/own_loop.h"

#include <algorithm>

#include "jit/record/ends/entries.h"
#include "jit/record/ends/links.h"
#include "jit/record/ops/instructions.h"
#include "vm/bytecode/loop_layout.h"

namespace limb::jit {

using dag::Op;

namespace {

bool isAtOwnStart(const Recorder& recorder) {
  const Entry* entry = recorder.trace().entry;
  if (entry == nullptr || entry->site->position.phase != Phase::Running) return false;
  return recorder.pc() == entry->site->position.pc && recorder.frames() == entry->site->position.frames;
}

// Whether the entry says enough of the slot for it to be read with no guard.
bool isTypeOffered(const Recorder& recorder, int index) {
  if (recorder.slot(index).is_shadowed) return true;
  const auto fact = std::ranges::find(recorder.offeredFacts(), index, &Fact::slot);
  return fact != recorder.offeredFacts().end() && (fact->type_code != 0 || !recorder.observed(index).isBox());
}

TraceValue carry(Recorder& recorder, const TraceValue& first) {
  if (!first.seen.isBox()) return TraceValue::of(first.type, recorder.builder.unary(Op::Carried, first.payload));
  const TraceValue value = recorder.unbox(first);
  return TraceValue::native(value.type, value.type_code, recorder.builder.unary(Op::Carried, value.unboxed));
}

}  // namespace

// No guard may come before the Carried nodes: its snapshot would describe the first pass, in every pass.
OwnLoop openLoop(Recorder& recorder) {
  const Loop& loop = *recorder.flow().loopAt(recorder.pc());
  const vm::Bytecode back = recorder.flow().at(loop.end);
  const bool is_numeric = back.opcode() == vm::Opcode::ForLoop && loop.back_edges == 1 && trustsControls(recorder);
  OwnLoop own{&loop, recorder.frame().base, is_numeric && !loop.has_inner_loop};
  const int controls = recorder.slotOf(back.a());
  for (int index = own.base; index < recorder.slotOf(recorder.flow().liveTop(recorder.pc())); ++index) {
    if (!isCarriedBy(loop, recorder, index) || !isTypeOffered(recorder, index)) continue;
    const TraceValue value = recorder.readTyped(index);
    if (is_numeric && index == controls + vm::kForStep) continue;
    const bool is_copy = vm::kCopiesIndex && is_numeric && index == controls + vm::kForVariable &&
                         recorder.slot(controls + vm::kForIndex).is_dirty;
    recorder.assign(index, is_copy ? recorder.read(controls + vm::kForIndex) : carry(recorder, value));
    own.carried.push_back({index, recorder.slot(index), is_copy});
  }
  return own;
}

bool tryCloseLoop(Recorder& recorder) {
  const Destination self{recorder.trace().entry, 0};
  const std::vector<Fact>& facts = recorder.requiredFacts();
  const bool is_worth_peeling = !recorder.hasFullCall() && recorder.graph.size() <= kMostPeeledNodes;
  if (!isAtOwnStart(recorder) || !is_worth_peeling || !canEnter(recorder, self, facts)) return false;
  guardEntry(recorder, self, facts);
  std::vector<Ref> next_values;
  for (const OwnLoop::CarriedSlot& carried : recorder.ownLoop().carried) {
    if (carried.is_copy) continue;
    const TraceValue value = recorder.readTyped(carried.slot);
    next_values.push_back(value.seen.isBox() ? recorder.unbox(value).unboxed : value.payload);
  }
  payForSunkObjects(recorder);
  for (const OwnLoop::CarriedSlot& carried : recorder.ownLoop().carried)
    recorder.passInRegister(carried.slot, carried.at_header);
  passSlots(recorder, self);
  recorder.endWith(Op::Repeat, next_values);
  return true;
}

}  // namespace limb::jit
