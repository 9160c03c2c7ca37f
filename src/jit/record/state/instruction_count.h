// A trace's account of the instructions that it has run, for a count hook. It is kept only while the state's compiled
// code counts them (Global::counts_instructions).
//
// The hook has to come at the very instruction where the interpreter would call it. So before a stretch of instructions
// the trace guards that the thread's countdown is longer, and else leaves them to the interpreter. It takes them off
// the countdown only as it ends or calls out. Until then each snapshot says how many there are.
#pragma once

#include <utility>

namespace limb::jit {

class InstructionCount {
 public:
  explicit InstructionCount(int inherited = 0) : completed_(inherited) {}

  int completed() const { return completed_; }
  int started() const { return completed_ + in_hand_; }

  // The guard has allowed so many after those that are complete.
  void allow(int count) { allowed_ = count; }
  bool allows(int count) const { return count <= allowed_; }

  // The rule in hand covers so many instructions.
  int inHand() const { return in_hand_; }
  void setInHand(int count) { in_hand_ = count; }
  void complete() {
    allowed_ -= in_hand_;
    completed_ += std::exchange(in_hand_, 0);
  }

  // Gives what to take off the countdown. Other code may count next, so nothing more is allowed.
  int settle() {
    const int count = started();
    completed_ = -in_hand_;
    allowed_ = 0;
    return count;
  }

 private:
  int completed_;  // less those that are taken off, which may include the one in hand
  int in_hand_ = 0;
  int allowed_ = 0;
};

}  // namespace limb::jit
