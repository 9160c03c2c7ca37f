// See lifetimes.h.
#include "isel/common/lifetimes.h"

namespace limb::isel {
namespace {

bool readsFlags(const Instruction& instruction) {
  return instruction.flag != Flag::Always || readsCarry(instruction.inst);
}

}  // namespace

void Lifetimes::find(Program& program) {
  values.assign(program.values.size(), {});
  invariants.clear();
  calls.assign(1, kNever);
  loop_head = first_body_end = kNever;
  contested = 0;
  last_recipe_ = ~0U;
  bool flags_live = false;
  if (program.instructions.back().inst == Inst::Repeat) noteRepeat(program, program.instructions.back());
  for (Position position = program.instructions.size(); position-- > 0;) {
    Instruction& instruction = program.instructions[position];
    const std::span<Operand> operands = program.operandsOf(instruction);
    const Inst inst = instruction.inst;
    flags_live = readsFlags(instruction) || (flags_live && !setsFlags(inst));
    if (flags_live) instruction.options |= Instruction::kFlagsLive;
    if (inst == Inst::Guard || inst == Inst::Exit) {
      noteExit(program, program.exits[operands[0].number], position);
      continue;
    }
    if (inst == Inst::LoopHead) noteLoop(program, position);
    if (inst == Inst::Continue) {
      first_body_end = position;
      noteRepeat(program, instruction);
    }
    if (inst == Inst::Call) calls.push_back(position);
    noteOperands(program, operands, position);
    const bool is_ordinary = (instruction.options & Instruction::kHasFixed) != 0;
    if (is_ordinary || inst == Inst::Call || inst == Inst::Jump || inst == Inst::Return)
      noteFixed(operands, is_ordinary);
    for (const Operand& operand : inst == Inst::Assembly ? operands : operands.first(0)) {
      if (operand.isRead() && operand.shift != 0) passHint(operands[operand.shift - 1].value, operand, position);
    }
    if ((instruction.options & Instruction::kTied) != 0) {
      passHint(operands[0].value, operands[1], position);
      if ((instruction.options & Instruction::kCommutes) != 0) passHint(operands[0].value, operands[2], position);
    }
  }
}

inline void Lifetimes::noteOperands(const Program& program, std::span<Operand> operands, Position position) {
  for (Operand& operand : operands) {
    if (operand.isRead()) {
      operand.value = program.resolve(operand.value);
      ValueState& value = values[operand.value];
      operand.number = value.next_use;
      if (value.last_needed == 0) value.last_needed = position;
      if ((operand.role & Operand::kAnywhere) == 0) value.next_use = position;
    } else if (operand.isDefined()) {
      operand.number = values[operand.value].next_use;
      values[operand.value].is_defined = true;
    }
  }
}

void Lifetimes::noteFixed(std::span<const Operand> operands, bool is_ordinary) {
  for (const Operand& operand : operands) {
    if (operand.fixed == kNoRegister) continue;
    if (is_ordinary) contested |= only(operand.fixed);
    if (operand.isRead()) values[operand.value].hint = operand.fixed;
  }
}

void Lifetimes::noteExit(Program& program, ExitUse& exit, Position position) {
  exit.is_last = exit.recipe != last_recipe_;
  last_recipe_ = exit.recipe;
  if (!exit.is_last) return;
  for (Value& leaf : std::span(program.leaves.begin() + exit.first_leaf, exit.leaf_count)) {
    leaf = program.resolve(leaf);
    if (values[leaf].last_needed == 0) values[leaf].last_needed = position;
  }
}

void Lifetimes::noteRepeat(Program& program, const Instruction& repeat) {
  const Instruction* head = &repeat;
  while (head->inst != Inst::LoopHead) --head;
  const Operand* carried = program.operandsOf(*head).data();
  for (const Operand& next : program.operandsOf(repeat)) {
    values[program.resolve(next.value)].follows = carried->value;
    carried += 2;
  }
}

// A value that the loop uses but does not define is an invariant. Every iteration needs it, so it never dies.
void Lifetimes::noteLoop(Program& program, Position head) {
  loop_head = head;
  last_recipe_ = ~0U;
  for (const Operand& operand : program.operandsOf(program.instructions[head])) {
    if (operand.isDefined()) values[operand.value].is_defined = true;
  }
  for (Value value = 0; value < values.size(); ++value) {
    ValueState& state = values[value];
    if (state.last_needed == 0 || state.is_defined) continue;
    state.last_needed = kNever;
    state.follows = kNoValue;
    invariants.push_back({value, state.next_use});
  }
}

inline void Lifetimes::passHint(Value result, const Operand& source, Position position) {
  if (!source.isRegister()) return;
  ValueState& state = values[source.value];
  if (state.last_needed != position || state.follows != kNoValue) return;
  state.follows = values[result].follows;
  state.hint = values[result].hint;
}

}  // namespace limb::isel
