// Lays an allocated trace out: its frame, its body, then what is rarely run, its exit stubs and its constant pool.
#pragma once

#include "isel/x64/stubs.h"

namespace limb::isel {

class Emitter {
 public:
  explicit Emitter(Encoder& encoder) : emit_(encoder) {}

  std::span<const uint8_t> run(Allocation& allocation, const SharedCode& shared, const Request& request,
                               Program& program, Code& code);

 private:
  using Offset = Encoder::Offset;
  struct RarePath {
    const Instruction* instruction;
    Offset branch;
    Offset resume;
  };

  std::span<const Operand> operandsOf(const Instruction& instruction) const {
    return allocation_->operandsOf(instruction, *program_);
  }

  void layOutFrame(const Request& request);
  void adjustStack(int64_t bytes);
  void emitRange(const Instruction* first, const Instruction* end);
  void emitFirstBody(const Instruction* head, const Instruction* end);
  void emitBreaks(Offset second_body);
  Offset emitLoop(const Instruction* head, const Instruction* repeat);
  const Instruction* findCountdown(const Instruction* guard, const Instruction* repeat) const;
  bool followsLogic(const Instruction* first, const Instruction* test) const;
  bool repeatsComparison(const Instruction* first, const Instruction* comparison) const;
  // emit_switch.cpp
  const Instruction* emitSwitch(const Instruction* first, const Instruction* end);
  void emitSearch(const Operand& key, std::span<const int64_t> cases);
  void emitTable(const Operand& key, std::span<const int64_t> cases);

  // emit_sequences.cpp
  void emitSum(std::span<const Operand> operands);
  void emitMulHigh(std::span<const Operand> operands);
  void emitDivide(std::span<const Operand> operands);
  void emitFindRecord(std::span<const Operand> operands);
  void emitAssembly(std::span<const Operand> operands);
  void emitAllocate(const Instruction& instruction);
  void emitNextRun(std::span<const Operand> operands, Offset resume);

  void emitInstruction(const Instruction& instruction);
  void emitExit(Flag flag);
  void emitJump(const Operand& target);
  void emitCalls(const Operand& target);
  void emitLink(const Operand& target, bool is_call);
  void emitRarePath(const RarePath& path);
  void emitExitStubs(uint32_t first_number);

  Encoder& emit_;
  Allocation* allocation_ = nullptr;
  const SharedCode* shared_ = nullptr;
  Program* program_ = nullptr;
  Code* code_ = nullptr;
  uint32_t first_exit_number_ = 0;
  uint32_t exit_count_ = 0;
  uint32_t scratch_offset_ = 0;
  std::vector<RarePath> rare_paths_;
  std::vector<RarePath> breaks_;
  std::vector<int64_t> return_slots_;
  std::vector<int64_t> cases_;
  std::vector<Offset> misses_;  // the branches of a switch to what follows it
};

}  // namespace limb::isel
