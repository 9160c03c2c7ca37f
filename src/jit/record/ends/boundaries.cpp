// See boundaries.h.
#include "jit/record/ends/boundaries.h"

#include <algorithm>

#include "jit/record/ends/entries.h"
#include "jit/record/ends/links.h"
#include "jit/record/ops/instructions.h"

namespace limb::jit {

namespace {

// A search in an inlined function often returns from its first pass, which then costs no link and no frame.
bool triesFirstPass(Recorder& recorder, const Loop& loop) {
  if (recorder.frames().size() == 1) return false;
  if (loop.has_inner_loop || loop.end - loop.header > kLargestSearch) return false;
  for (int pc = loop.header; pc < loop.end; ++pc) {
    if (recorder.flow().at(pc).opcode() == Opcode::Return1) return true;
  }
  return false;
}

// Two closures of one function that are both constants are two functions, as far as recursion goes.
int countCopiesOfLastFrame(const Recorder& recorder) {
  const auto closure_of = [&recorder](const InlineFrame& frame) {
    const Slot& slot = recorder.slot(frame.base - 1);
    return slot.is_loaded && recorder.isConstant(slot.value) ? slot.value.payload : kNoRef;
  };
  const Ref last = closure_of(recorder.frame());
  return static_cast<int>(std::ranges::count_if(recorder.frames(), [&](const InlineFrame& frame) {
    return frame.prototype == recorder.prototype() &&
           (last == kNoRef || closure_of(frame) == kNoRef || closure_of(frame) == last);
  }));
}

bool staysInlined(Recorder& recorder) {
  const InlineFrame& frame = recorder.frame();
  if (recorder.frames().size() == 1 || recorder.frames().size() > kDeepestInlining || frame.base > kHighestInlinedSlot)
    return false;
  if (frame.tail_calls > kMostInlinedTailCalls || recorder.graph.size() > kMostNodes / 2) return false;
  const int size = frame.prototype->code.size;
  if (countCopiesOfLastFrame(recorder) > (size <= kLargestInlinedInItself ? 2 : 1)) return false;
  return size <= kLargestInlined || (size <= kLargestInlinedForValues && hasUnboxed(recorder, frame.called));
}

// The pass that happened to be recorded left the loop, so it says nothing about the passes that stay.
bool missedOwnLoop(Recorder& recorder) {
  const Entry* entry = recorder.trace().entry;
  const Loop* loop = recorder.ownLoop().loop;
  if (loop == nullptr || entry->warmth.attempts > kMostLoopAttempts ||
      recorder.frames().size() > entry->site->position.frames.size()) {
    return false;
  }
  const Opcode opcode = recorder.bytecode().opcode();
  return recorder.pc() < loop->header || recorder.pc() > loop->end || vm::hasTrait(opcode, vm::kLeaves);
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

// A side trace from one of the link's own guards then goes on as `resumption` says.
void beginLink(Recorder& recorder, Resumption resumption) {
  recorder.fixRequiredFacts();
  recorder.resumeBy(resumption);
}

}  // namespace

// A loop whose few passes are a constant is recorded straight through.
bool Boundaries::unrolls(Recorder& recorder, const Loop& loop) {
  const Bytecode back = recorder.flow().at(loop.end);
  if (back.opcode() != Opcode::ForLoop || loop.back_edges != 1 || loop.has_inner_loop) return false;
  const Slot& count = recorder.slot(recorder.slotOf(back.a() + vm::kForLimit));
  if (!count.is_loaded || !count.value.is(Tag::Integer) || !recorder.isConstant(count.value)) return false;
  const uint64_t passes_left = recorder.constantOf(count.value.payload);
  const int size = loop.end - loop.header + 1;
  const UnrollLimit most = hasUnboxed(recorder, 0) ? kMostUnrolledForValues : kMostUnrolled;
  if (passes_left >= most.passes || unrolled_ + static_cast<int>(passes_left + 1) * size > most.instructions)
    return false;
  // The calls in later passes must still be inlined.
  if (recorder.graph.size() > kMostNodes / 3) return false;
  unrolled_ += size;
  return true;
}

bool Boundaries::stopsAtJoin(Recorder& recorder) {
  if (recorder.trace().seeks_alternative) return false;
  const Opcode opcode = recorder.bytecode().opcode();
  if (opcode == Opcode::ForLoop || opcode == Opcode::Jmp || vm::hasTrait(opcode, vm::kReturns)) return false;
  has_passed_join_ = false;
  if (isNearLoopEnd(recorder.flow(), recorder.pc())) return false;
  // A link would take the loop's variables out of their registers.
  const bool may_stop = recorder.ownLoop().carried.empty();
  FunctionInfo& function = recorder.function();
  const Position position = positionOf(recorder, 0, recorder.frames().size() - 1, recorder.pc());
  Site* site = function.findSite(position);
  if (site == nullptr && function.at(recorder.pc()).sites.size() >= kMostJoinSites) return may_stop;
  if (site == nullptr) site = &function.siteAt(position);
  return site->copies++ >= kMostCopiesOfJoin && may_stop;
}

bool Boundaries::endsHere(Recorder& recorder, Arrival arrival) {
  has_passed_join_ |= arrival == Arrival::Join;
  if (recorder.openList().exists() || (recorder.steps() == 0 && recorder.resumption() == Resumption::Retry))
    return false;
  if (recorder.resumption() == Resumption::NewFrame) {
    if (!staysInlined(recorder)) {
      beginLink(recorder, Resumption::NewFrame);
      link(recorder, recorder.frames().size() - 1, kMostReturnSites);
      return true;
    }
    recorder.resumeBy(Resumption::Advance);
  }
  if (missedOwnLoop(recorder)) {
    recorder.drop("the loop ended");
    return true;
  }
  if (const Loop* loop = recorder.flow().loopAt(recorder.pc())) {
    if (unrolls(recorder, *loop) || (arrival == Arrival::FirstPass && triesFirstPass(recorder, *loop))) return false;
    beginLink(recorder, Resumption::Link);
    if (!tryCloseLoop(recorder)) link(recorder, 0, hasUnboxed(recorder, 0) ? kMostJoinSites : kMostLoopSites);
    return true;
  }
  const bool is_too_long = recorder.graph.size() > kMostNodes || recorder.steps() > kMostSteps;
  const bool is_join = has_passed_join_ || recorder.flow().isJoin(recorder.pc());
  if (recorder.resumption() != Resumption::Link && !is_too_long && !(is_join && stopsAtJoin(recorder))) return false;
  beginLink(recorder, Resumption::Link);
  link(recorder, 0, kMostJoinSites);
  return true;
}

}  // namespace limb::jit
