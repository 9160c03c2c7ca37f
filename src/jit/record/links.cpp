// Where a trace ends, and how: by closing its loop, or by linking to the entry at a loop, a function or a join.
//
// Inlined frames that the entry does not have become native calls, whose returns lead to entries of their own.
#include <algorithm>

#include "jit/engine.h"
#include "jit/helpers.h"
#include "jit/record/entries.h"
#include "jit/record/instructions.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;
using vm::Link;
using vm::LinkKind;

namespace {

constexpr Ref kMostNodes = 4000;
constexpr int kMostSteps = 4000;
constexpr Ref kMostPeeledNodes = 800;
constexpr size_t kDeepestInlining = 12;
constexpr int kHighestInlinedSlot = 600;
constexpr int kMostInlinedTailCalls = 3;
constexpr int kLargestInlined = 80;
constexpr int kLargestInlinedInItself = 32;
constexpr int kLargestInlinedForValues = 600;  // where a call would box its arguments
constexpr int kMostUnrolledPasses = 8;
constexpr int kMostUnrolledPassesForValues = 32;  // where a link would move them through memory
constexpr int kMostUnrolledInstructions = 400;
constexpr int kLargestSearch = 40;
constexpr int kMostCopiesOfJoin = 2;
constexpr int kLongestCopiedTail = 16;
constexpr int kMostLoopAttempts = 3;
// How many inlining contexts get code of their own at one instruction.
constexpr size_t kMostLoopSites = 4;
constexpr size_t kMostReturnSites = 8;
constexpr size_t kMostJoinSites = 48;

bool hasUnboxed(const Recorder& recorder, int first_slot) {
  return std::any_of(recorder.slots.begin() + first_slot, recorder.slots.begin() + std::max(first_slot, recorder.top),
                     isUnboxed);
}

// Chooses where each frame up to `callee` returns to, innermost first.
void chooseReturns(Recorder& recorder, size_t callee, std::vector<const void* const*>& slots) {
  TraceData& data = recorder.engine.data();
  while (callee > 0) {
    const InlineFrame frame = recorder.frames[callee];
    const Link link{frame.link};
    if (link.kind() == LinkKind::Protected) {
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

bool isAtOwnStart(const Recorder& recorder) {
  const Entry* entry = recorder.trace->entry;
  if (entry == nullptr || entry->site->position.phase != Phase::Running) return false;
  return recorder.pc == entry->site->position.pc && recorder.frames == entry->site->position.frames;
}

bool tryCloseLoop(Recorder& recorder) {
  const Destination self{recorder.trace->entry, 0};
  const bool is_worth_peeling = !recorder.has_full_call && recorder.graph.size() <= kMostPeeledNodes;
  if (!is_worth_peeling || !canEnter(recorder, self, recorder.required)) return false;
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

// A loop whose few passes are a constant is recorded straight through.
bool unrolls(Recorder& recorder, const Loop& loop) {
  const Bytecode back = recorder.flow().at(loop.end);
  if (back.opcode() != Opcode::ForLoop || loop.back_edges != 1 || loop.has_inner_loop) return false;
  const Slot& count = recorder.slots[recorder.slotOf(back.a() + 1)];
  if (!count.is_loaded || !count.value.is(Tag::Integer) || !recorder.isConstant(count.value)) return false;
  const uint64_t passes_left = recorder.constantOf(count.value.payload);
  const int size = loop.end - loop.header + 1;
  const uint64_t most_passes = hasUnboxed(recorder, 0) ? kMostUnrolledPassesForValues : kMostUnrolledPasses;
  if (passes_left >= most_passes ||
      recorder.unrolled + static_cast<int>(passes_left + 1) * size > kMostUnrolledInstructions)
    return false;
  recorder.unrolled += size;
  return true;
}

// A search in an inlined function often returns from its first pass, which then costs no link and no frame.
bool triesFirstPass(Recorder& recorder, const Loop& loop) {
  if (recorder.steps == 0 || recorder.prepared_at != recorder.steps || recorder.frames.size() == 1) return false;
  if (loop.has_inner_loop || loop.end - loop.header > kLargestSearch) return false;
  for (int pc = loop.header; pc < loop.end; ++pc) {
    if (recorder.flow().at(pc).opcode() == Opcode::Return1) return true;
  }
  return false;
}

bool staysInlined(Recorder& recorder) {
  const InlineFrame& frame = recorder.frame();
  if (recorder.frames.size() == 1 || recorder.frames.size() > kDeepestInlining || frame.base > kHighestInlinedSlot)
    return false;
  if (frame.tail_calls > kMostInlinedTailCalls || recorder.graph.size() > kMostNodes / 2) return false;
  const int size = frame.prototype->code.size;
  const auto copies = std::ranges::count(recorder.frames, frame.prototype, &InlineFrame::prototype);
  if (copies > (size <= kLargestInlinedInItself ? 2 : 1)) return false;
  return size <= kLargestInlined || (size <= kLargestInlinedForValues && hasUnboxed(recorder, frame.called));
}

// The pass that happened to be recorded left the loop, so it says nothing about the passes that stay.
bool missedOwnLoop(Recorder& recorder) {
  const Entry* entry = recorder.trace->entry;
  const Loop* loop = recorder.own_loop;
  if (loop == nullptr || entry->warmth.attempts > kMostLoopAttempts ||
      recorder.frames.size() > entry->site->position.frames.size()) {
    return false;
  }
  const Opcode opcode = recorder.flow().at(recorder.pc).opcode();
  return recorder.pc < loop->header || recorder.pc > loop->end ||
         (opcode >= Opcode::TailCall && opcode <= Opcode::Return1);
}

// Whether a few instructions with no branch lead from here back to the head of a loop. A link would cost more than
// they.
bool isNearLoopEnd(const Flow& flow, int pc) {
  for (int count = 0; count < kLongestCopiedTail; ++count) {
    const Flow::Successors successors = flow.successorsOf(pc);
    if (successors.count != 0 && successors.targets[successors.count - 1] <= pc) return true;
    if (successors.count != 1) return false;
    pc = successors.targets[0];
  }
  return false;
}

bool stopsAtJoin(Recorder& recorder) {
  if (recorder.trace->seeks_alternative) return false;
  const Opcode opcode = recorder.flow().at(recorder.pc).opcode();
  const bool is_last =
      opcode == Opcode::ForLoop || opcode == Opcode::Jmp || (opcode >= Opcode::Return && opcode <= Opcode::Return1);
  if (is_last) return false;
  recorder.is_at_join = false;
  if (isNearLoopEnd(recorder.flow(), recorder.pc)) return false;
  const Position position = positionOf(recorder, 0, recorder.frames.size() - 1, recorder.pc);
  Site* site = recorder.profile->findSite(position);
  if (site == nullptr && recorder.profile->at(recorder.pc).sites.size() >= kMostJoinSites)
    return recorder.carried.empty();
  if (site == nullptr) site = &recorder.profile->siteAt(position);
  return site->copies++ >= kMostCopiesOfJoin && recorder.carried.empty();
}

}  // namespace

void poll(Recorder& recorder) {
  const dag::Access polled{memory::kCounter.alias, dag::kVolatile};
  dag::Builder& builder = recorder.builder;
  Ref interrupts = builder.load(dag::kI32, recorder.context(), offsetof(vm::Global, interrupts), polled);
  if (recorder.engine.options().has(Stress::Stack))
    interrupts = builder.binary(Op::And, interrupts, builder.constant(dag::kI32, ~int64_t{vm::kInterruptMoveStack}));
  recorder.guard(recorder.compare(Condition::Equal, interrupts, 0), ExitKind::Interrupt);
}

// No guard may come before the Carried nodes: its snapshot would describe the first pass, in every pass.
void openLoop(Recorder& recorder) {
  recorder.own_loop = recorder.flow().loopAt(recorder.pc);
  const Loop& loop = *recorder.own_loop;
  const Bytecode back = recorder.flow().at(loop.end);
  const bool is_counted = back.opcode() == Opcode::ForLoop && loop.back_edges == 1;
  recorder.is_in_counted_loop = is_counted && !loop.has_inner_loop;
  for (int index = recorder.frame().base; index < recorder.slotOf(recorder.flow().liveTop(recorder.pc)); ++index) {
    const auto fact = std::ranges::find(recorder.provided, index, &Fact::slot);
    const bool is_told = fact != recorder.provided.end() && (fact->type_code != 0 || !recorder.observed(index).isBox());
    if (!isCarriedBy(loop, recorder, index) || (!is_told && !recorder.slots[index].is_shadowed)) continue;
    const int in_loop = is_counted ? index - recorder.slotOf(back.a()) : -1;
    Operand value = recorder.readTyped(index);
    if (in_loop == 2) continue;  // the step
    if (in_loop == 3 && recorder.slots[index - 3].is_dirty) {
      recorder.assign(index, recorder.read(index - 3));
    } else if (value.seen.isBox()) {
      value = recorder.unbox(value);
      recorder.assign(index,
                      Operand::native(value.type, value.type_code, recorder.builder.unary(Op::Carried, value.unboxed)));
    } else {
      recorder.assign(index, Operand::of(value.type, recorder.builder.unary(Op::Carried, value.payload)));
    }
    recorder.carried.push_back(
        {index, recorder.slots[index],
         in_loop == 3 && recorder.slots[index].value.payload == recorder.slots[index - 3].value.payload});
  }
}

bool endsHere(Recorder& recorder) {
  if (recorder.open.exists() || (recorder.steps == 0 && recorder.sequel == Sequel::Retry)) return false;
  if (recorder.sequel == Sequel::NewFrame) {
    if (!staysInlined(recorder)) {
      beginLink(recorder, Sequel::NewFrame);
      link(recorder, recorder.frames.size() - 1, kMostReturnSites);
      return true;
    }
    recorder.sequel = Sequel::Advance;
  }
  if (missedOwnLoop(recorder)) {
    recorder.drop("the loop ended");
    return true;
  }
  if (const Loop* loop = recorder.flow().loopAt(recorder.pc)) {
    if (unrolls(recorder, *loop) || triesFirstPass(recorder, *loop)) return false;
    beginLink(recorder, Sequel::Link);
    if (!isAtOwnStart(recorder) || !tryCloseLoop(recorder))
      link(recorder, 0, hasUnboxed(recorder, 0) ? kMostJoinSites : kMostLoopSites);
    return true;
  }
  const bool is_too_long = recorder.graph.size() > kMostNodes || recorder.steps > kMostSteps;
  const bool is_join = recorder.is_at_join || recorder.flow().isJoin(recorder.pc);
  if (recorder.sequel != Sequel::Link && !is_too_long && !(is_join && stopsAtJoin(recorder))) return false;
  beginLink(recorder, Sequel::Link);
  link(recorder, 0, kMostJoinSites);
  return true;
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
