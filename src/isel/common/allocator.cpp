// The allocator's walk, and how an ordinary instruction gets its registers: fixed ones, then sources, then results.
#include "isel/common/allocator.h"

#include <algorithm>

#include "dag/tuning.h"

namespace limb::isel {

Allocation& Allocator::run(const dag::Graph& graph, CpuLevel level, const Request& request, Program& program,
                           Code& code) {
  graph_ = &graph;
  program_ = &program;
  code_ = &code;
  level_ = level;
  const RegisterSet limit = request.probe.few_registers ? kFewRegisters : ~RegisterSet{0};
  for (const Bank bank : {Bank::General, Bank::Vector, Bank::Mask}) {
    allocatable_[static_cast<int>(bank)] = allocatableRegisters(bank, level, program.wide) & limit;
  }
  writer_.start(level, request.address, program, out_);
  lifetimes_.find(program);
  machine_.occupied = homes_ = 0;
  machine_.slot_words = inherited_words_ = 0;
  machine_.next_call = lifetimes_.calls.size() - 1;
  for (std::vector<Location>& slots : machine_.free_slots) slots.clear();
  out_.instructions.setSize(0);
  out_.operands.setSize(0);
  out_.outgoing_size = 0;
  out_.has_calls = lifetimes_.calls.size() > 1;
  is_trial_ = false;
  position_ = 0;
  if (lifetimes_.loop_head == kNever) {
    allocateUpTo(program.instructions.size());
  } else {
    allocateUpTo(lifetimes_.loop_head);
    allocateLoop();
  }
  out_.slot_words = machine_.slot_words;
  return out_;
}

void Allocator::allocateUpTo(Position end) {
  for (; position_ < end; ++position_) {
    Instruction& instruction = program_->instructions[position_];
    flags_live_ = (instruction.options & Instruction::kFlagsLive) != 0;
    switch (instruction.inst) {
      case Inst::Entry: allocateEntry(program_->operandsOf(instruction)); break;
      case Inst::Guard:
      case Inst::Exit: allocateExit(instruction); break;
      case Inst::Break: allocateBreak(instruction.flag); break;
      case Inst::Continue: allocateContinue(program_->operandsOf(instruction)); break;
      case Inst::Call: allocateCall(program_->operandsOf(instruction)); break;
      case Inst::Assembly: allocateAssembly(instruction); break;
      case Inst::CallIf: allocateCallIf(instruction); break;
      case Inst::Jump:
      case Inst::Return: allocateLeave(instruction); break;
      default: allocateInstruction(instruction);
    }
  }
  flags_live_ = false;
}

// A loop may be allocated twice, so all that this changes in the Program can be done again.
inline void Allocator::allocateInstruction(Instruction& instruction) {
  const std::span<Operand> operands = program_->operandsOf(instruction);
  const uint8_t options = instruction.options;
  const RegisterSet allowed = (options & Instruction::kBasicRegisters) != 0 ? ~kExtendedRegisters : ~RegisterSet{0};
  RegisterSet written = 0;
  const RegisterSet reserved = (options & Instruction::kHasFixed) != 0 ? placeFixed(operands, written) : 0;
  bool tied = (options & Instruction::kTied) != 0;
  if ((options & Instruction::kCommutes) != 0) commute(instruction, operands.data(), tied);
  const RegisterSet read = placeUses(operands, tied, allowed & ~reserved);
  if (isUntiedInRegisters(instruction.inst)) {
    tied = operands[1].reg == kNoRegister ||
           (operands[2].kind != Operand::Kind::Immediate && operands[2].reg == kNoRegister);
  }
  const Location tied_from = tied ? locate(operands[1].value) : 0;
  bool needs_release = noteUses(operands);

  // Results come first.
  for (Operand* result = operands.data(); result != operands.data() + operands.size() && result->isDefined();
       ++result) {
    const RegisterSet usable = allowed & ~written;
    if (result->fixed != kNoRegister) {
      result->reg = result->fixed;
    } else if (tied) {
      result->reg = placeTied(operands, tied_from, usable);
    } else {
      const Register source = operands.size() > 1 && operands[1].isRead() ? operands[1].reg : Register{kNoRegister};
      result->reg = choose(result->value, (result->role & Operand::kEarly) != 0 ? usable & ~read : usable, source);
    }
    written |= only(result->reg);
    bind(result->value, result->reg);
    state(result->value).next_use = result->number;
    needs_release |= diesHere(result->value);
  }
  if (tied) operands[1].reg = operands[0].reg;
  if (instruction.inst == Inst::Allocate) operands.back() = savedState();
  if (instruction.inst == Inst::Clear) {
    writer_.clear(operands[0].reg, flags_live_);
  } else if (instruction.inst != Inst::Copy) {
    out_.instructions.push(instruction);
  }
  if (needs_release) releaseDead(operands);
}

// Some instructions insist on certain registers. This moves other values out of those, and the sources into them. Gives
// all such registers.
RegisterSet Allocator::placeFixed(std::span<Operand> operands, RegisterSet& clobbered) {
  RegisterSet reserved = 0;
  RegisterSet read = 0;
  for (const Operand& operand : operands) {
    if (operand.fixed == kNoRegister) continue;
    reserved |= only(operand.fixed);
    (operand.isDefined() ? clobbered : read) |= only(operand.fixed);
  }
  for (const Operand& operand : operands) {
    const Register reg = operand.fixed;
    if (reg == kNoRegister || !operand.isDefined() || (machine_.occupied & ~read & only(reg)) == 0) continue;
    if ((operand.role & Operand::kEarly) != 0 || !diesHere(machine_.held[reg])) vacate(reg, reserved);
  }
  for (Operand& operand : operands) {
    const Register reg = operand.fixed;
    if (reg == kNoRegister || operand.isDefined()) continue;
    const Value value = operand.value;
    const bool survives = (clobbered & only(reg)) == 0;
    operand.reg = reg;
    if (state(value).reg == reg) {
      if (!survives && !diesHere(value)) vacate(reg, reserved);
      continue;
    }
    if ((machine_.occupied & only(reg)) != 0) vacate(reg, reserved);
    // Moving the value is better than copying it, as the next such instruction is likely to want it here too.
    const Register now = state(value).reg;
    const bool is_settled =
        crossesCall(value) && (only(now) & kCalleeSaved) != 0 && operand.number > position_ + dag::tuning::kNearUse;
    if (survives && (now == kNoRegister || ((only(now) & registersFor(value) & ~reserved) != 0 && !is_settled))) {
      relocate(value, reg);
    } else {
      transfer(physical(reg), value, locate(value), info(value).size);
    }
  }
  return reserved;
}

// Puts first the source that may be overwritten, and second the one that may be read from memory.
inline void Allocator::commute(Instruction& instruction, Operand* operands, bool tied) {
  Operand& first = operands[1];
  Operand& second = operands[2];
  if (!second.isRegister() || state(second.value).reg == kNoRegister || first.value == second.value) return;
  const bool first_is_held = state(first.value).reg != kNoRegister;
  if (tied ? !diesHere(second.value) : first_is_held) return;
  if (tied && first_is_held && diesHere(first.value) && state(second.value).reg != preferred(operands[0].value)) return;
  std::swap(first.value, second.value);
  std::swap(first.number, second.number);
  if (choosesByFlag(instruction.inst)) instruction.flag = opposite(instruction.flag);
}

// Gives the registers that are read.
inline RegisterSet Allocator::placeUses(std::span<Operand> operands, bool tied, RegisterSet allowed) {
  RegisterSet read = 0;
  for (Operand& operand : operands) {
    if (!operand.isRead()) continue;
    if (operand.fixed == kNoRegister) operand.reg = state(operand.value).reg;
    read |= only(operand.reg);
  }
  const RegisterSet unusable = only(kNoRegister) | (kExtendedRegisters & ~allowed);
  return (read & unusable) == 0 ? read : loadUses(operands, tied, allowed, read & ~unusable);
}

// A tied source that is not in a register is left to be loaded into the result's.
RegisterSet Allocator::loadUses(std::span<Operand> operands, bool tied, RegisterSet allowed, RegisterSet read) {
  for (size_t index = operands.size(); index-- > 0;) {
    Operand& operand = operands[index];
    if (!operand.isRead() || (only(operand.reg) & read) != 0) continue;
    operand.reg = kNoRegister;
    const Value value = operand.value;
    const Register now = state(value).reg;
    if (now == kNoRegister || (only(now) & allowed) == 0) {
      if (tied && index == 1 && !(is_trial_ && state(value).last_needed == kNever)) continue;
      if (now == kNoRegister && (operand.role & Operand::kMayBeMemory) != 0 && foldIntoMemory(operand, allowed & ~read))
        continue;
      relocate(value, choose(value, allowed & ~read));
    }
    operand.reg = state(value).reg;
    read |= only(operand.reg);
  }
  return read;
}

bool Allocator::foldIntoMemory(Operand& operand, RegisterSet allowed) {
  const ValueInfo& kind = info(operand.value);
  const ValueState& value = state(operand.value);
  // What the next iteration expects in a register must be loaded anyway.
  if (operand.size > kind.size || (value.home < kNoRegister && value.last_needed == kNever)) return false;
  const RegisterSet candidates = allowed & registersFor(operand.value);
  const bool has_room = (candidates & ~machine_.occupied) != 0;
  if (is_trial_ && value.last_needed == kNever && !crossesCall(operand.value) &&
      (has_room || (candidates != 0 && state(machine_.held[furthest(candidates)]).next_use == kNever))) {
    return false;
  }
  if (value.slot != 0) {
    if (!isAlignedSlot(value.slot - kFirstSlot, operand.size)) return false;
    operand.index = value.slot - kFirstSlot;
    return true;
  }
  // Outside a loop, an immediate saves a cache line of pool.
  if (!graph_->isConstant(kind.constant) || (kind.bank == Bank::General && has_room && !isInLoop())) return false;
  operand.index = Operand::kInPool + program_->pooled(*graph_, kind.constant).number;
  return true;
}

inline Register Allocator::placeTied(std::span<const Operand> operands, Location from, RegisterSet allowed) {
  const bool is_free = from < kNoRegister && (only(from) & allowed & ~machine_.occupied) != 0;
  if (is_free && (operands[0].role & Operand::kEarly) == 0) return from;
  for (const Operand& operand : operands.subspan(2)) {
    if (operand.isRead()) allowed &= ~only(operand.reg);
  }
  if (is_free && (only(from) & allowed) != 0) return from;
  const Register reg = choose(operands[0].value, allowed);
  const Value source = operands[1].value;
  if (reg != from) transfer(physical(reg), source, from, info(source).size);
  return reg;
}

// The sources have been read: those that die give up their registers. Gives whether any of those has a slot.
bool Allocator::noteUses(std::span<const Operand> operands) {
  Location slots = 0;
  for (size_t index = operands.size(); index-- > 0;) {
    const Operand& operand = operands[index];
    if (!operand.isRead()) continue;
    ValueState& value = state(operand.value);
    value.next_use = std::min<Position>(operand.number, value.next_iteration_use);
    if (value.last_needed > position_) continue;
    unbind(operand.value);
    slots |= value.slot;
  }
  return slots != 0;
}

// Frees the slots of operands that die here. That waits until the results are placed, since a spill that made room for
// one must not overwrite a slot that the instruction still reads.
void Allocator::releaseDead(std::span<const Operand> operands) {
  for (const Operand& operand : operands) {
    if (operand.isRegister() && diesHere(operand.value)) release(operand.value);
  }
}

}  // namespace limb::isel
