// See links.h.
#include "jit/record/ends/links.h"

#include <algorithm>

#include "jit/record/ends/entries.h"
#include "jit/record/ops/instructions.h"
#include "jit/runtime/helpers.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;
using vm::CallKind;
using vm::CallWord;

namespace {

// Chooses where each frame up to `callee` returns to, innermost first.
void chooseReturns(Recorder& recorder, size_t callee, bool may_guard, std::vector<const void* const*>& slots) {
  TraceData& data = recorder.space.data();
  while (callee > 0) {
    const InlineFrame frame = recorder.frames()[callee];
    const CallWord call_word{frame.call_word};
    if (call_word.kind() == CallKind::Protected) {
      slots.push_back(call_word.distance() == 1 ? &data.protected_return : &data.handled_return);
      --callee;
      continue;
    }
    const vm::Prototype* caller = recorder.frames()[callee - 1].prototype;
    const int pc = vm::indexOf(caller, call_word.instruction());
    const Opcode opcode = Bytecode{caller->code[pc]}.opcode();
    if (vm::isTest(opcode) || mayCloseSeveral(opcode)) return slots.push_back(&data.cold_return);
    size_t first = 0;
    slots.push_back(
        chooseEntry(recorder, first, {callee - 1, pc, frame.called, kMostReturnSites, may_guard}).entry->slot);
    callee = first;
  }
}

void pushReturns(Recorder& recorder, const std::vector<const void* const*>& slots) {
  recorder.settleCount();  // nothing may come between them and the jump
  for (auto slot = slots.rbegin(); slot != slots.rend(); ++slot) {
    recorder.builder.emit(Op::PushReturn, dag::kVoid, kNoRef, kNoRef, kNoRef, reinterpret_cast<int64_t>(*slot));
  }
}

void countSidePass(Recorder& recorder) {
  const Ref counter = recorder.builder.address(&recorder.trace().home->side_passes_left);
  const Ref left = recorder.add(recorder.builder.load(dag::kI64, counter, 0, memory::kCounter), -1);
  recorder.guard(recorder.compare(Condition::GreaterEqualS, left, 0), ExitKind::Stale);
  recorder.builder.store(counter, 0, left, memory::kCounter);
}

}  // namespace

void payForSunkObjects(Recorder& recorder) {
  if (recorder.allocation() != Allocation::Objects) return;
  dag::Builder& builder = recorder.builder;
  const Ref counter = builder.address(&recorder.space.data().unpaid_allocations);
  const Ref left = recorder.add(builder.load(dag::kI64, counter, 0, memory::kCounter), -1);
  builder.store(counter, 0, left, memory::kCounter);
  recorder.callIf(recorder.compare(Condition::LessS, left, 0), &payForAllocations, {recorder.context(), counter},
                  {memory::setOf(memory::kCounter), memory::setOf(memory::kCounter)});
}

void link(Recorder& recorder, size_t first, size_t most_sites) {
  const size_t last = recorder.frames().size() - 1;
  const Destination destination = chooseEntry(recorder, first, {last, recorder.pc(), 0, most_sites, true});
  std::vector<const void* const*> returns;
  chooseReturns(recorder, first, true, returns);
  if (recorder.trace().is_side_pass && destination.entry->site == recorder.trace().home->site) countSidePass(recorder);
  if (recorder.flow().loopAt(recorder.pc()) != nullptr) payForSunkObjects(recorder);
  passSlots(recorder, destination);
  const Ref base = recorder.addressOf(destination.shift + 1);
  const Ref target = recorder.builder.load(dag::kI64, recorder.builder.address(destination.entry->slot), 0,
                                           {memory::kCounter.alias, dag::kVolatile});
  pushReturns(recorder, returns);
  endWithJump(recorder, target, {base});
}

void poll(Recorder& recorder) {
  const dag::Access polled{memory::kCounter.alias, dag::kVolatile};
  dag::Builder& builder = recorder.builder;
  Ref interrupts = builder.load(dag::kI32, recorder.context(), offsetof(vm::Global, interrupts), polled);
  if (recorder.options.has(Stress::Stack))
    interrupts = builder.binary(Op::And, interrupts, builder.constant(dag::kI32, ~int64_t{vm::kInterruptMoveStack}));
  recorder.guard(recorder.compare(Condition::Equal, interrupts, 0), ExitKind::Interrupt);
}

void countWork(Recorder& recorder) {
  const Options& options = recorder.options;
  if (!options.countsWork()) return;
  dag::Builder& builder = recorder.builder;
  const Ref counter = builder.address(&recorder.statistics.work);
  const Ref work = recorder.add(builder.load(dag::kI64, counter, 0, memory::kCounter), 1);
  builder.store(counter, 0, work, memory::kCounter);
  recorder.callIf(recorder.compare(Condition::GreaterU, work, static_cast<int64_t>(options.work_limit)),
                  &abortAtWorkLimit, {}, {});
}

// The callee's frame is pushed already, so no guard can be emitted here: none could run the call again.
void callThroughEntry(Recorder& recorder, Ref target, Ref argument_count) {
  recorder.fixRequiredFacts();
  std::vector<const void* const*> returns;
  chooseReturns(recorder, recorder.frames().size() - 1, false, returns);
  recorder.flush();
  const Ref base = recorder.addressOf(recorder.frame().base);
  pushReturns(recorder, returns);
  endWithJump(recorder, target, {base, argument_count});
}

void endWithJump(Recorder& recorder, Ref target, std::initializer_list<Ref> arguments) {
  Ref operands[5] = {target};
  std::ranges::copy(arguments, operands + 1);
  recorder.endWith(Op::Jump, {operands, 1 + arguments.size()});
}

}  // namespace limb::jit
