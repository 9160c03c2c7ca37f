// One backward walk over a Program that finds what the allocator needs to know of the future: when each value is next
// used and last needed, which register it had best be in, and where the flags are live.
//
// A position is an instruction's index. An exit keeps a value alive but is not a use, since it can read a spill slot.
#pragma once

#include "isel/common/backend.h"
#include "isel/common/machine.h"

namespace limb::isel {

using Position = uint32_t;
constexpr Position kNever = 1U << 30;

// The allocator's record of a value. The walk fills in the first part.
struct alignas(8) ValueState {
  Position next_use = kNever;
  Position last_needed = 0;  // kNever if it comes from before the loop and is needed in it
  Value follows = kNoValue;  // the Carried value that it will become, whose register it had best be in
  Register hint = kNoRegister;
  bool is_defined = false;

  Register reg = kNoRegister;
  bool is_crowded_out = false;           // in the trial of a loop, it lost its register before its first use
  Location slot = 0;                     // 0 until it has been stored
  Location home = kNoRegister;           // where it is at the head of the loop
  Position next_iteration_use = kNever;  // its first use after the loop has gone round
};

struct Lifetimes {
  struct Invariant {
    Value value;
    Position first_use;  // in the loop
  };

  // Also resolves the names of values, and puts each register operand's next use in Operand::number. Of two operands
  // with one value, the first has the right one.
  void find(Program& program);

  std::vector<ValueState> values;
  std::vector<Invariant> invariants;
  std::vector<Position> calls;  // from the last to the first
  Position loop_head = kNever;
  Position first_body_end = kNever;  // the Continue of a loop with two bodies
  RegisterSet contested = 0;         // some ordinary instruction insists on these

 private:
  void noteOperands(const Program& program, std::span<Operand> operands, Position position);
  void noteFixed(std::span<const Operand> operands, bool is_ordinary);
  void noteExit(Program& program, ExitUse& exit, Position position);
  void noteRepeat(Program& program, const Instruction& repeat);
  void noteLoop(Program& program, Position head);
  uint32_t last_recipe_ = 0;
  void passHint(Value result, const Operand& source, Position position);
};

}  // namespace limb::isel
