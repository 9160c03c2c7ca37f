// How a trace ends: by closing its loop, or by linking to an entry.
//
// Inlined frames that the entry does not have become native calls, whose returns lead to entries of their own.
#include "jit/record/ends/links.h"

#include <algorithm>

#include "jit/engine.h"
#include "jit/record/ends/entries.h"
#include "jit/record/ops/instructions.h"
#include "jit/runtime/helpers.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;
using vm::CallKind;
using vm::CallWord;

namespace {

constexpr Ref kMostPeeledNodes = 800;

// Chooses where each frame up to `callee` returns to, innermost first.
void chooseReturns(Recorder& recorder, size_t callee, std::vector<const void* const*>& slots) {
  TraceData& data = recorder.engine.data();
  while (callee > 0) {
    const InlineFrame frame = recorder.frames[callee];
    const CallWord link{frame.link};
    if (link.kind() == CallKind::Protected) {
      slots.push_back(link.distance() == 1 ? &data.protected_return : &data.handled_return);
      --callee;
      continue;
    }
    const vm::Prototype* caller = recorder.frames[callee - 1].prototype;
    const int pc = vm::indexOf(caller, link.instruction());
    const Opcode opcode = Bytecode{caller->code[pc]}.opcode();
    if (vm::isTest(opcode) || mayCloseSeveral(opcode)) return slots.push_back(&data.cold_return);
    size_t first = 0;
    slots.push_back(chooseEntry(recorder, first, callee - 1, pc, frame.called, kMostReturnSites).entry->slot);
    callee = first;
  }
}

void pushReturns(Recorder& recorder, const std::vector<const void* const*>& slots) {
  for (auto slot = slots.rbegin(); slot != slots.rend(); ++slot) {
    recorder.builder.emit(Op::PushReturn, dag::kVoid, kNoRef, kNoRef, kNoRef, reinterpret_cast<int64_t>(*slot));
  }
}

// Objects that were sunk add nothing to the collector's debt, yet a loop may be waiting for a collection.
void payForSunkObjects(Recorder& recorder) {
  if (!recorder.has_allocated) return;
  dag::Builder& builder = recorder.builder;
  const Ref counter = builder.address(&recorder.engine.data().unpaid_allocations);
  const Ref left = recorder.add(builder.load(dag::kI64, counter, 0, memory::kCounter), -1);
  builder.store(counter, 0, left, memory::kCounter);
  recorder.callIf(recorder.compare(Condition::LessS, left, 0), &payForAllocations, {recorder.context(), counter},
                  {memory::setOf(memory::kCounter), memory::setOf(memory::kCounter)});
}

void countDetour(Recorder& recorder) {
  const Ref counter = recorder.builder.address(&recorder.trace->home->detours_left);
  const Ref left = recorder.add(recorder.builder.load(dag::kI64, counter, 0, memory::kCounter), -1);
  recorder.guard(recorder.compare(Condition::GreaterEqualS, left, 0), ExitKind::Stale);
  recorder.builder.store(counter, 0, left, memory::kCounter);
}

bool isAtOwnStart(const Recorder& recorder) {
  const Entry* entry = recorder.trace->entry;
  if (entry == nullptr || entry->site->position.phase != Phase::Running) return false;
  return recorder.pc == entry->site->position.pc && recorder.frames == entry->site->position.frames;
}

}  // namespace

void beginLink(Recorder& recorder, Sequel sequel) {
  recorder.may_require = false;
  recorder.sequel = sequel;
  recorder.forgetSnapshot();
}

void link(Recorder& recorder, size_t first, size_t most_sites) {
  const size_t last = recorder.frames.size() - 1;
  const Destination destination = chooseEntry(recorder, first, last, recorder.pc, 0, most_sites);
  std::vector<const void* const*> returns;
  chooseReturns(recorder, first, returns);
  if (recorder.trace->is_detour && destination.entry->site == recorder.trace->home->site) countDetour(recorder);
  if (recorder.flow().loopAt(recorder.pc) != nullptr) payForSunkObjects(recorder);
  passSlots(recorder, destination);
  const Ref base = recorder.addressOf(destination.shift + 1);
  const Ref target = recorder.builder.load(dag::kI64, recorder.builder.address(destination.entry->slot), 0,
                                           {memory::kCounter.alias, dag::kVolatile});
  pushReturns(recorder, returns);
  endWithJump(recorder, target, {base});
}

bool tryCloseLoop(Recorder& recorder) {
  const Destination self{recorder.trace->entry, 0};
  const bool is_worth_peeling = !recorder.has_full_call && recorder.graph.size() <= kMostPeeledNodes;
  if (!isAtOwnStart(recorder) || !is_worth_peeling || !canEnter(recorder, self, recorder.required)) return false;
  guardEntry(recorder, self, recorder.required);
  std::vector<Ref> next_values;
  for (const auto& [slot, at_header, is_copy] : recorder.carried) {
    if (is_copy) continue;
    const Operand value = recorder.readTyped(slot);
    next_values.push_back(value.seen.isBox() ? recorder.unbox(value).unboxed : value.payload);
  }
  payForSunkObjects(recorder);
  for (const auto& [index, at_header, is_copy] : recorder.carried) {
    Slot& slot = recorder.slots[index];
    if (at_header.has_stored_tag && (!slot.has_stored_tag || slot.stored_tag != at_header.stored_tag)) {
      slot.is_dirty = true;
      recorder.flushSlot(index);
    }
    slot.is_dirty = false;
    slot.is_shadowed = true;  // in the sense that the next pass has it
  }
  passSlots(recorder, self);
  recorder.builder.emitList(Op::Repeat, dag::kVoid, next_values);
  recorder.status = Recorder::Status::Complete;
  return true;
}

void poll(Recorder& recorder) {
  const dag::Access polled{memory::kCounter.alias, dag::kVolatile};
  dag::Builder& builder = recorder.builder;
  Ref interrupts = builder.load(dag::kI32, recorder.context(), offsetof(vm::Global, interrupts), polled);
  if (recorder.engine.options().has(Stress::Stack))
    interrupts = builder.binary(Op::And, interrupts, builder.constant(dag::kI32, ~int64_t{vm::kInterruptMoveStack}));
  recorder.guard(recorder.compare(Condition::Equal, interrupts, 0), ExitKind::Interrupt);
}

void countWork(Recorder& recorder) {
  const Options& options = recorder.engine.options();
  if (!options.countsWork()) return;
  dag::Builder& builder = recorder.builder;
  const Ref counter = builder.address(recorder.engine.workCounter());
  const Ref work = recorder.add(builder.load(dag::kI64, counter, 0, memory::kCounter), 1);
  builder.store(counter, 0, work, memory::kCounter);
  recorder.callIf(recorder.compare(Condition::GreaterU, work, static_cast<int64_t>(options.work_limit)),
                  &abortAtWorkLimit, {}, {});
}

// No guard may come before the Carried nodes: its snapshot would describe the first pass, in every pass.
void openLoop(Recorder& recorder) {
  recorder.own_loop = recorder.flow().loopAt(recorder.pc);
  recorder.own_base = recorder.frame().base;
  const Loop& loop = *recorder.own_loop;
  const Bytecode back = recorder.flow().at(loop.end);
  const bool is_counted =
      back.opcode() == Opcode::ForLoop && loop.back_edges == 1 && !recorder.prototype()->has_edited_controls;
  recorder.is_in_counted_loop = is_counted && !loop.has_inner_loop;
  for (int index = recorder.frame().base; index < recorder.slotOf(recorder.flow().liveTop(recorder.pc)); ++index) {
    const auto fact = std::ranges::find(recorder.provided, index, &Fact::slot);
    const bool is_told = fact != recorder.provided.end() && (fact->type_code != 0 || !recorder.observed(index).isBox());
    if (!isCarriedBy(loop, recorder, index) || (!is_told && !recorder.slots[index].is_shadowed)) continue;
    const int in_loop = is_counted ? index - recorder.slotOf(back.a()) : -1;
    Operand value = recorder.readTyped(index);
    if (in_loop == vm::kForStep) continue;
    if (in_loop == vm::kForVariable && recorder.slots[index - vm::kForVariable].is_dirty) {
      recorder.assign(index, recorder.read(index - vm::kForVariable));
    } else if (value.seen.isBox()) {
      value = recorder.unbox(value);
      recorder.assign(index,
                      Operand::native(value.type, value.type_code, recorder.builder.unary(Op::Carried, value.unboxed)));
    } else {
      recorder.assign(index, Operand::of(value.type, recorder.builder.unary(Op::Carried, value.payload)));
    }
    recorder.carried.push_back(
        {index, recorder.slots[index],
         in_loop == vm::kForVariable &&
             recorder.slots[index].value.payload == recorder.slots[index - vm::kForVariable].value.payload});
  }
}

// The callee's frame is pushed already, so no guard can be emitted here: none could run the call again.
void callThroughEntry(Recorder& recorder, Ref target, Ref argument_count) {
  beginLink(recorder, Sequel::Retry);
  std::vector<const void* const*> returns;
  chooseReturns(recorder, recorder.frames.size() - 1, returns);
  recorder.flush();
  const Ref base = recorder.addressOf(recorder.frame().base);
  pushReturns(recorder, returns);
  endWithJump(recorder, target, {base, argument_count});
}

void endWithJump(Recorder& recorder, Ref target, std::initializer_list<Ref> arguments) {
  Ref operands[5] = {target};
  std::ranges::copy(arguments, operands + 1);
  recorder.builder.emitList(Op::Jump, dag::kVoid, {operands, 1 + arguments.size()});
  recorder.status = Recorder::Status::Complete;
}

}  // namespace limb::jit
