// The third of the recorder's layers (see recorder.h): guards, and the snapshots that their exits rebuild frames from.
//
// The recorder sees that `x` is an integer now, and bets that it always will be: it emits a guard on the tag, and goes
// on with an integer. A failed guard runs its instruction again, in the interpreter or in a side trace. So an
// instruction emits all its guards first, and changes slots and memory after.
//
// If `x` has not changed since the trace was entered, and every trace that links here knows its type, no guard is
// needed. The fact becomes a requirement of the entry, so an entry ends up asking for only what its trace uses.
#pragma once

#include "jit/record/state/frame_state.h"

namespace limb::jit {

class Speculation : public FrameState {
 public:
  using FrameState::FrameState;

  void guard(Ref condition, ExitKind kind);               // its exit runs this instruction again
  void guardBranch(Ref condition, int other_pc);          // its exit goes on at `other_pc`
  bool follow(Ref condition, bool holds, ExitKind kind);  // guards that the condition is as seen, and gives `holds`
  // For a condition that holds now and is not needed. If it keeps failing, the trace is recorded again without it.
  void guess(Ref condition);
  Ref snapshot();  // for a guard that a rule builds itself

  // For a rule that covers several instructions, from this one on. It first guards that no count hook is due within the
  // most that it may cover. It then says how many lead to its next guardBranch, and last how many lead on.
  void allowInstructions(int count);
  void coverInstructions(int count) { instructionCount().setInHand(global->counts_instructions ? count : 0); }
  // Any rule may also cover the instruction after its own.
  void coverNextInstruction() { coverInstructions(instructionCount().inHand() + 1); }

  // Whether guards of this kind have failed here so often that the general way is better.
  bool isWidened(ExitKind kind) const;

  // These guard that a value has the type seen.
  TraceValue typed(const TraceValue& value);
  TraceValue readTyped(int index);
  TraceValue unbox(const TraceValue& value);  // and the type code seen. Gives it with `unboxed` set
  // These do so for a value from memory, whose type nothing may need, unless it has proved unstable here.
  TraceValue settle(const TraceValue& loaded);
  TraceValue loadSettled(Ref base, int64_t offset, dag::Access access, const vm::Value& seen);
  // Guards that it is the very value seen, and gives that constant.
  TraceValue identify(const TraceValue& value, ExitKind kind = ExitKind::Identity);

  // What a side trace from the guards that follow does first.
  Resumption resumption() const { return resumption_; }
  void resumeBy(Resumption first_task);

  // What the entry could promise, and what the trace has asked of it so far.
  const std::vector<Fact>& offeredFacts() const { return offered_; }
  const std::vector<Fact>& requiredFacts() const { return job().required; }
  // Withdraws the rest of the offer. A trace that links to its own entry has to know all that the entry asks.
  void fixRequiredFacts();

 protected:
  void startSpeculation(std::span<const Fact> offered, Resumption first_task);
  void startInstruction() { first_of_instruction_ = graph.size(); }
  void forceExit(ExitKind kind);  // for --stress=exits

 private:
  enum class Detail : uint8_t { Tag, TypeCode, Payload };
  bool require(int index, Detail detail);
  // `failed` is a condition that is false wherever the snapshot is used.
  Ref makeSnapshot(int at_pc, int live_top, Resumption first_task, Ref failed = kNoRef);
  void describeSlot(int index, Ref failed);

  std::vector<Fact> offered_;
  Resumption resumption_ = Resumption::Retry;
  Ref snapshot_ = kNoRef;
  uint32_t snapshot_version_ = 0;
  std::vector<Ref> snapshot_values_;
  Ref first_of_instruction_ = 0;
};

}  // namespace limb::jit
