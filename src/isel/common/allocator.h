// Register allocation: one forward walk over the straight line of a trace.
//
// With no branches to merge, the future is known exactly (lifetimes.h). So when registers run out, the value whose next
// use is furthest away is spilled, which is Belady's rule. A value never changes, so it is stored at most once, and a
// constant is loaded again and never stored. An exit costs nothing here: it only records where its values happen to be.
//
// A loop must end with its values where it began with them, and the best such assignment is not known at its head. So
// the body is first tried with the registers as they are on entry. If that needs any load, spill or move, the trial is
// thrown away and made again from the state that it ended in, which is a good guess at a state that the body keeps.
// Constants and invariants are then loaded before the loop, and what the loop cannot hold is stored before it.
//
// A loop with two bodies has one plan for both. Each way out of the first restores it, and the second starts from it.
#pragma once

#include "isel/common/lifetimes.h"

namespace limb::isel {

class Allocator {
 public:
  // Adds the exits and their locations to `code`.
  Allocation& run(const dag::Graph& graph, CpuLevel level, const Request& request, Program& program, Code& code);

 private:
  // `from` is kNoRegister for a constant.
  struct Move {
    Location to;
    Location from;
    Value value;
    uint8_t size;
  };
  // Where a value is at the head of the loop.
  struct Home {
    Value value;
    Value first;  // what it is on the first iteration
    Register reg;
    bool is_stored;
  };
  struct Machine {
    Value held[kRegisterCount] = {};
    RegisterSet occupied = 0;
    std::vector<Location> free_slots[4];  // of 1, 2, 4 and 8 words
    uint32_t slot_words = 0;
    size_t next_call = 0;  // in Lifetimes::calls
  };

  ValueState& state(Value value) { return lifetimes_.values[value]; }
  const ValueInfo& info(Value value) const { return program_->values[value]; }
  RegisterSet registersFor(Value value) const { return allocatable_[static_cast<int>(info(value).bank)]; }
  bool diesHere(Value value) { return state(value).last_needed <= position_; }
  bool crossesCall(Value value) { return state(value).last_needed > lifetimes_.calls[machine_.next_call]; }
  bool isInLoop() const { return position_ > lifetimes_.loop_head; }

  // allocator.cpp: the walk, and ordinary instructions
  void allocateUpTo(Position end);
  void allocateInstruction(Instruction& instruction);
  RegisterSet placeFixed(std::span<Operand> operands, RegisterSet& clobbered);
  void commute(Instruction& instruction, Operand* operands, bool tied);
  RegisterSet placeUses(std::span<Operand> operands, bool tied, RegisterSet allowed);
  RegisterSet loadUses(std::span<Operand> operands, bool tied, RegisterSet allowed, RegisterSet read);
  bool foldIntoMemory(Operand& operand, RegisterSet allowed);
  Register placeTied(std::span<const Operand> operands, Location from, RegisterSet allowed);
  bool noteUses(std::span<const Operand> operands);
  void releaseDead(std::span<const Operand> operands);

  // allocate_registers.cpp: who holds what
  void bind(Value value, Register reg) {
    machine_.held[reg] = value;
    machine_.occupied |= only(reg);
    state(value).reg = reg;
  }
  void unbind(Value value) {
    machine_.occupied &= ~only(state(value).reg);
    state(value).reg = kNoRegister;
  }
  void release(Value value);
  Register preferred(Value value);
  Register choose(Value value, RegisterSet allowed, Register fallback = kNoRegister);
  Register furthest(RegisterSet candidates);
  void evict(Register reg);
  void store(Value value);
  void relocate(Value value, Register reg);
  void vacate(Register reg, RegisterSet reserved);
  Location newSlot(int size);
  Location locate(Value value) {
    const ValueState& place = state(value);
    return place.reg != kNoRegister || place.slot == 0 ? place.reg : place.slot;
  }

  // allocate_moves.cpp
  void transfer(const Operand& to, Value value, Location from, int size);
  void transfer(const Move& move);
  void addMove(Location to, Value value, int size);
  void resolveMoves();

  // allocate_control.cpp
  void allocateEntry(std::span<const Operand> operands);
  void allocateExit(const Instruction& instruction);
  void noteListUses(std::span<const Operand> operands);
  void allocateCall(std::span<const Operand> operands);
  void preserveAcrossCall(Value value);
  void allocateCallIf(const Instruction& instruction);
  void allocateLeave(const Instruction& instruction);
  Operand savedState() const;

  // allocate_assembly.cpp
  void allocateAssembly(const Instruction& instruction);
  RegisterSet placeFixedForAssembly(std::span<Operand> operands);
  void placeArgument(Operand& argument, RegisterSet reserved, RegisterSet& taken);
  void placeTiedArgument(Operand& argument, Operand& result, RegisterSet& taken);
  Register chooseUntaken(Value value, RegisterSet& taken);

  // allocate_loop.cpp
  void allocateLoop();
  void planFromEntry(std::span<const Operand> carried);
  void planFromEnd(std::span<const Operand> carried, std::span<const Operand> next);
  void enterLoop(std::span<const Operand> carried);
  void moveInvariantsHome();
  void closeLoop(Inst end, std::span<const Operand> next);
  void allocateBreak(Flag flag);
  void allocateContinue(std::span<const Operand> next);
  std::span<const Home> carriedHomes() const { return std::span(plan_).subspan(lifetimes_.invariants.size()); }

  const dag::Graph* graph_ = nullptr;
  Program* program_ = nullptr;
  Code* code_ = nullptr;
  CpuLevel level_ = {};
  RegisterSet allocatable_[3] = {};  // by Bank
  Lifetimes lifetimes_;
  Machine machine_;
  Allocation out_;
  MoveWriter writer_;
  Position position_ = 0;
  bool flags_live_ = false;
  uint32_t inherited_words_ = 0;  // the slots of the parent trace
  bool has_moved_ = false;        // any value, since the last exit; if none has, the next can share its locations
  std::vector<Move> moves_;

  std::vector<Home> plan_;
  RegisterSet homes_ = 0;
  RegisterSet scarce_ = 0;  // the banks that ran out in the trial
  bool is_trial_ = false;   // this is the first attempt at the loop
  bool trial_failed_ = false;
  Machine machine_before_loop_;
  Machine machine_at_head_;
  std::vector<ValueState> values_before_loop_;
  uint32_t head_ = 0;  // the place of the LoopHead in out_
};

}  // namespace limb::isel
