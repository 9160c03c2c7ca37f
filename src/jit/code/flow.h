// What a function's bytecode says about its control flow and its registers.
#pragma once

#include <bitset>
#include <vector>

#include "vm/bytecode/opcodes.h"
#include "vm/bytecode/registers.h"
#include "vm/object/function.h"
#include "vm/object/state.h"

namespace limb::jit {

using RegisterSet = std::bitset<vm::kRegisterCount>;

// The registers that may have these roles when an instruction is reached.
struct Captures {
  RegisterSet captured;  // an open upvalue points to it
  RegisterSet shared;    // and some function assigns it
  RegisterSet closable;  // it is to be closed

  bool operator==(const Captures&) const = default;
};

// Once debug.upvaluejoin has bound a function that assigns to a variable that had none, any may be assigned.
inline bool mayBeAssigned(const vm::Global* global, const vm::UpvalueDescription& upvalue) {
  return upvalue.is_mutable || global->has_joined_upvalues;
}

struct Loop {
  int header;
  int end;  // the last instruction that jumps back to the header
  int back_edges;
  bool has_inner_loop;
  RegisterSet assigned;
  RegisterSet literals;  // what last wrote them before the header, in the order of the code, loaded a constant
};

class Flow {
 public:
  Flow(const vm::Global* global, const vm::Prototype* prototype);

  vm::Bytecode at(int pc) const { return {prototype_->code[pc]}; }
  // Registers from here up hold nothing that the program, the collector or a debugger can miss.
  int liveTop(int pc) const { return facts_[pc].live_top; }
  bool isJoin(int pc) const { return facts_[pc].predecessors > 1; }
  const Loop* loopAt(int pc) const { return facts_[pc].loop < 0 ? nullptr : &loops_[facts_[pc].loop]; }
  const Loop* outermostLoopAround(int pc) const { return facts_[pc].nest < 0 ? nullptr : &loops_[facts_[pc].nest]; }
  const Captures& capturesAt(int pc) const { return captures_[facts_[pc].captures]; }
  int branchCount() const { return branch_count_; }

  // Where control can go next. A test counts with its jump, and arithmetic with its MMBIN.
  struct Successors {
    int count;
    int targets[2];
  };
  Successors successorsOf(int pc) const {
    const int length = facts_[pc].length;
    return length != 0 ? Successors{1, {pc + length}} : decodeSuccessors(pc);
  }

 private:
  struct InstructionFacts {
    int32_t loop = -1;  // whose header it is
    int32_t nest = -1;  // the outermost loop that it is in
    uint32_t captures = 0;
    uint16_t live_top = 0;
    uint8_t predecessors = 0;
    bool is_reached = false;
    uint8_t length = 0;  // of one that is reached and only goes on to the next
  };

  Successors decodeSuccessors(int pc) const;
  void findEdges();
  void describeLoops();
  void findLiterals();
  void findCaptures();
  uint32_t capturesAfter(int pc);
  uint32_t unite(uint32_t left, uint32_t right);
  void findLiveness();
  void keepVariablesAlive();

  const vm::Global* global_;
  const vm::Prototype* prototype_;
  std::vector<InstructionFacts> facts_;
  std::vector<Loop> loops_;
  std::vector<Captures> captures_{Captures{}};
  int branch_count_ = 0;
  bool may_capture_ = false;
};

}  // namespace limb::jit
