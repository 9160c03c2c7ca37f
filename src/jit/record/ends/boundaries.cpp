// Where a trace ends: which calls it inlines, which loops it unrolls, and how many copies a join may have.
#include <algorithm>

#include "jit/engine.h"
#include "jit/record/ends/entries.h"
#include "jit/record/ends/links.h"
#include "jit/record/ops/instructions.h"

namespace limb::jit {

namespace {

constexpr Ref kMostNodes = 4000;
constexpr int kMostSteps = 4000;
constexpr size_t kDeepestInlining = 12;
constexpr int kHighestInlinedSlot = 600;
constexpr int kMostInlinedTailCalls = 3;
constexpr int kLargestInlined = 80;
constexpr int kLargestInlinedInItself = 32;
constexpr int kLargestInlinedForValues = 600;  // where a call would box its arguments
constexpr int kLargestSearch = 40;
constexpr int kMostCopiesOfJoin = 2;
constexpr int kLongestCopiedTail = 16;
constexpr int kMostLoopAttempts = 3;

struct UnrollLimit {
  uint64_t passes;
  int instructions;
};
constexpr UnrollLimit kMostUnrolled{8, 400};
constexpr UnrollLimit kMostUnrolledForValues{32, 800};  // where a link would move them through memory

bool hasUnboxed(const Recorder& recorder, int first_slot) {
  return std::any_of(recorder.slots.begin() + first_slot, recorder.slots.begin() + std::max(first_slot, recorder.top),
                     isUnboxed);
}

// A loop whose few passes are a constant is recorded straight through.
bool unrolls(Recorder& recorder, const Loop& loop) {
  const Bytecode back = recorder.flow().at(loop.end);
  if (back.opcode() != Opcode::ForLoop || loop.back_edges != 1 || loop.has_inner_loop) return false;
  const Slot& count = recorder.slots[recorder.slotOf(back.a() + vm::kForLimit)];
  if (!count.is_loaded || !count.value.is(Tag::Integer) || !recorder.isConstant(count.value)) return false;
  const uint64_t passes_left = recorder.constantOf(count.value.payload);
  const int size = loop.end - loop.header + 1;
  const UnrollLimit most = hasUnboxed(recorder, 0) ? kMostUnrolledForValues : kMostUnrolled;
  if (passes_left >= most.passes || recorder.unrolled + static_cast<int>(passes_left + 1) * size > most.instructions)
    return false;
  // The calls in later passes must still be inlined.
  if (recorder.graph.size() > kMostNodes / 3) return false;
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
  return recorder.pc < loop->header || recorder.pc > loop->end || vm::hasTrait(opcode, vm::kLeaves);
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
  const bool is_last = opcode == Opcode::ForLoop || opcode == Opcode::Jmp || vm::hasTrait(opcode, vm::kReturns);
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
    if (!tryCloseLoop(recorder)) link(recorder, 0, hasUnboxed(recorder, 0) ? kMostJoinSites : kMostLoopSites);
    return true;
  }
  const bool is_too_long = recorder.graph.size() > kMostNodes || recorder.steps > kMostSteps;
  const bool is_join = recorder.is_at_join || recorder.flow().isJoin(recorder.pc);
  if (recorder.sequel != Sequel::Link && !is_too_long && !(is_join && stopsAtJoin(recorder))) return false;
  beginLink(recorder, Sequel::Link);
  link(recorder, 0, kMostJoinSites);
  return true;
}

}  // namespace limb::jit
