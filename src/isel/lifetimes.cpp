// See lifetimes.h.
#include "isel/lifetimes.h"

namespace limb::isel {
namespace {

// The highest level at which each instruction is tied.
constexpr uint8_t kTiedUpTo[] = {
#define PLAIN(name) 0,
#define TIED(name) 4,
#define SSE(name, vex) 2,
#define SSE_PLAIN(name, vex) 0,
#define PSEUDO(name) Inst::name == Inst::Copy || Inst::name == Inst::Cmov || Inst::name == Inst::Sum ? 4 : 0,
#include "isel/instructions.def"
};

bool readsFlags(const Instruction& instruction) {
  return instruction.flag != Flag::Always || instruction.inst == Inst::Adc || instruction.inst == Inst::Sbb;
}

// It may leave some out: that only costs a longer way of making a zero.
bool setsFlags(Inst inst) {
  return inst == Inst::Cmp || inst == Inst::Test || inst == Inst::Add || inst == Inst::Sub || inst == Inst::Bt ||
         inst == Inst::Ucomisd || inst == Inst::Ucomiss;
}

}  // namespace

bool isTied(const Instruction& instruction, CpuLevel level) {
  if ((instruction.options & (Instruction::kTied | Instruction::kUntied)) != 0) {
    return (instruction.options & Instruction::kTied) != 0;
  }
  return static_cast<int>(level) <= kTiedUpTo[static_cast<int>(instruction.inst)];
}

void Lifetimes::find(Program& program, CpuLevel level) {
  values.assign(program.values.size(), {});
  invariants.clear();
  calls.assign(1, kNever);
  loop_head = kNever;
  contested = 0;
  bool flags_live = false;
  uint32_t last_recipe = ~0U;
  for (Position position = program.instructions.size(); position-- > 0;) {
    Instruction& instruction = program.instructions[position];
    const std::span<Operand> operands = program.operandsOf(instruction);
    flags_live = readsFlags(instruction) || (flags_live && !setsFlags(instruction.inst));
    if (flags_live) instruction.options |= Instruction::kFlagsLive;
    const Inst inst = instruction.inst;
    if (inst == Inst::Guard || inst == Inst::Exit) {
      ExitUse& exit = program.exits[operands[0].number];
      exit.is_last = exit.recipe != last_recipe;
      last_recipe = exit.recipe;
      for (uint32_t leaf = 0; exit.is_last && leaf < exit.leaf_count; ++leaf) {
        Position& last = values[program.leaves[exit.first_leaf + leaf]].last_needed;
        if (last == 0) last = position;
      }
      continue;
    }
    if (inst == Inst::Call) calls.push_back(position);
    if (inst == Inst::Repeat) {
      Position head = position;
      while (program.instructions[head].inst != Inst::LoopHead) --head;
      const std::span<Operand> carried = program.operandsOf(program.instructions[head]);
      for (size_t index = 0; index < operands.size(); ++index)
        values[operands[index].value].follows = carried[2 * index].value;
    }
    if (inst == Inst::LoopHead) {
      noteLoop(program, position);
      last_recipe = ~0U;
    }
    noteOperands(operands, position,
                 inst == Inst::Call || inst == Inst::Jump || inst == Inst::Return || inst == Inst::Entry);
    if (isTied(instruction, level)) {
      passHint(operands[0].value, operands[1], position);
      if ((instruction.options & Instruction::kCommutes) != 0) passHint(operands[0].value, operands[2], position);
    }
  }
}

void Lifetimes::noteOperands(std::span<Operand> operands, Position position, bool is_pseudo) {
  for (Operand& operand : operands) {
    if (operand.isRegister()) operand.number = values[operand.value].next_use;
  }
  for (const Operand& operand : operands) {
    if (!operand.isRegister()) continue;
    ValueState& value = values[operand.value];
    if (operand.fixed != kNoRegister && !is_pseudo) contested |= only(operand.fixed);
    if (operand.isDefined()) {
      value.is_defined = true;
      continue;
    }
    if (value.last_needed == 0) value.last_needed = position;
    if ((operand.role & Operand::kAnywhere) == 0) value.next_use = position;
    if (operand.fixed != kNoRegister) value.hint = operand.fixed;
  }
}

// What is needed in the loop and not made there is needed for ever.
void Lifetimes::noteLoop(Program& program, Position head) {
  loop_head = head;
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

void Lifetimes::passHint(Value result, const Operand& source, Position position) {
  if (!source.isRegister()) return;
  ValueState& state = values[source.value];
  if (state.last_needed != position || state.follows != kNoValue) return;
  state.follows = values[result].follows;
  state.hint = values[result].hint;
}

}  // namespace limb::isel
