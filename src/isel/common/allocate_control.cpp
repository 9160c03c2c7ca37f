// Allocation where a convention says which registers to use: at the entry, exits, calls, jumps and returns.
#include <algorithm>

#include "isel/common/allocator.h"

namespace limb::isel {

void Allocator::allocateEntry(std::span<const Operand> operands) {
  for (size_t index = 1; index < operands.size(); index += 2) {
    inherited_words_ = std::max<int64_t>(inherited_words_, operands[index].number - kFirstSlot);
  }
  machine_.slot_words = inherited_words_;
  for (size_t index = 0; index < operands.size(); index += 2) {
    const Operand& param = operands[index];
    const auto location = static_cast<Location>(operands[index + 1].number);
    ValueState& value = state(param.value);
    value.next_use = param.number;
    if (param.fixed == kContextRegister) {
      value.last_needed = kNever;
      bind(param.value, kContextRegister);
    } else if (diesHere(param.value)) {
      continue;
    } else if (location >= kFirstSlot) {
      value.slot = location;
    } else if (location != kContextRegister && (machine_.occupied & only(location)) == 0) {
      bind(param.value, location);
    } else {
      // Two Params arrive in one register, as when the parent saw it as two types. The second is given a slot.
      value.slot = newSlot(info(param.value).size);
      transfer({value.slot, location, param.value, info(param.value).size});
    }
  }
}

void Allocator::allocateExit(const Instruction& instruction) {
  const ExitUse& use = program_->exits[program_->operandsOf(instruction)[0].number];
  const std::span<const Value> leaves(program_->leaves.begin() + use.first_leaf, use.leaf_count);
  std::vector<ExitSite>& exits = code_->exits;
  auto locations = static_cast<uint32_t>(code_->locations.size());
  if (!has_moved_ && !exits.empty() && exits.back().recipe == use.recipe) {
    locations = exits.back().locations;
  } else {
    for (const Value leaf : leaves) {
      if (locate(leaf) == kNoRegister) store(leaf);
      code_->locations.push_back(locate(leaf));
    }
  }
  has_moved_ = false;
  exits.push_back({use.snapshot_number, use.client_number, use.recipe, locations, 0});
  out_.instructions.push({instruction.inst, 0, instruction.flag});
  if (!use.is_last) return;
  for (const Value leaf : leaves) {
    if (diesHere(leaf)) release(leaf);
  }
}

// Gives it a register that the callee saves, if one is free or worth taking; or else a slot.
void Allocator::preserveAcrossCall(Value value) {
  if (info(value).constant != dag::kNoRef) return;
  const RegisterSet safe = registersFor(value) & kCalleeSaved;
  if (safe == 0 || state(value).next_use == kNever) return store(value);
  if ((safe & ~machine_.occupied) == 0) {
    const Value rival = machine_.held[furthest(safe)];
    if (!isInLoop() || diesHere(rival) || state(rival).next_use <= state(value).next_use) return store(value);
  }
  relocate(value, choose(value, safe));
}

void Allocator::noteListUses(std::span<const Operand> operands) {
  for (size_t index = operands.size(); index-- > 0;) {
    const Operand& operand = operands[index];
    if (!operand.isRegister()) continue;
    ValueState& value = state(operand.value);
    value.next_use = std::min<Position>(operand.number, value.next_iteration_use);
  }
}

void Allocator::allocateCall(std::span<const Operand> operands) {
  const std::span<const Operand> arguments = operands.subspan(2);
  noteListUses(arguments);
  for (RegisterSet exposed = machine_.occupied & ~kCalleeSaved; exposed != 0; exposed &= exposed - 1) {
    const Value value = machine_.held[__builtin_ctzll(exposed)];
    if (!diesHere(value)) preserveAcrossCall(value);
  }
  uint32_t outgoing = 0;
  bool passes_wide = false;
  for (const Operand& argument : arguments) {
    if (!argument.isRegister()) continue;
    const uint32_t size = std::max<uint32_t>(argument.size, 8);
    passes_wide |= size > kBasicVectorBytes;
    if (argument.fixed != kNoRegister) {
      addMove(argument.fixed, argument.value, size);
      continue;
    }
    outgoing = (outgoing + size - 1) / size * size;
    transfer(placeOf(Operand::Kind::Stack, outgoing), argument.value, locate(argument.value),
             std::min<int>(size, info(argument.value).size));
    outgoing += size;
  }
  out_.outgoing_size = std::max(out_.outgoing_size, outgoing);
  resolveMoves();
  if (program_->wide && !passes_wide) writer_.leaveWideCode();
  out_.add(Inst::Call, {arguments[0].isRegister() ? physical(arguments[0].fixed) : arguments[0]});

  for (RegisterSet lost = machine_.occupied & ~kCalleeSaved; lost != 0; lost &= lost - 1) {
    const Value value = machine_.held[__builtin_ctzll(lost)];
    trial_failed_ |= !diesHere(value);
    unbind(value);
  }
  has_moved_ = true;
  --machine_.next_call;
  for (const Operand& result : operands.first(2)) {
    if (!result.isRegister()) continue;
    bind(result.value, result.fixed);
    state(result.value).next_use = result.number;
  }
  releaseDead(operands);
}

Operand Allocator::savedState() const {
  const bool has_scalars = (machine_.occupied & ~kGeneralRegisters) != 0;
  const SavedState saved = program_->wide ? SavedState::Everything
                           : has_scalars  ? SavedState::Scalars
                                          : SavedState::Nothing;
  return immediate(static_cast<int>(saved));
}

// The rare path pushes the arguments from wherever they are, so nothing moves on the hot path. Its stub takes the
// function, one word for each of kArgumentRegisters, and then the floats.
void Allocator::allocateCallIf(const Instruction& instruction) {
  const std::span<const Operand> operands = program_->operandsOf(instruction);
  const auto first = static_cast<uint32_t>(out_.operands.size());
  for (const Bank bank : {Bank::General, Bank::Vector}) {
    for (size_t index = 0; index < operands.size(); index += 2) {
      const Operand& operand = operands[index];
      const ValueInfo& kind = info(operand.value);
      if (kind.bank != bank) continue;
      while (bank == Bank::Vector && out_.operands.size() - first <= std::size(kArgumentRegisters))
        out_.operands.push(immediate(0));
      const Location from = locate(operand.value);
      const int64_t number = (*graph_)[kind.constant].immediate;
      out_.operands.push(from >= kFirstSlot      ? placeOf(Operand::Kind::Slot, from - kFirstSlot)
                         : from != kNoRegister   ? physical(from)
                         : fitsImmediate(number) ? immediate(number)
                                                 : program_->pooled(&number, sizeof number));
      out_.operands.back().index = operands[index + 1].number;
    }
  }
  releaseDead(operands);
  out_.operands.push(savedState());
  out_.instructions.push({Inst::CallIf, 0, instruction.flag, Allocation::kAdded + first,
                          static_cast<uint32_t>(out_.operands.size() - first)});
}

void Allocator::allocateLeave(const Instruction& instruction) {
  const std::span<const Operand> operands = program_->operandsOf(instruction);
  for (const Operand& operand : operands) {
    if (operand.isRegister()) addMove(operand.fixed, operand.value, 8);
  }
  resolveMoves();
  if (program_->wide) writer_.leaveWideCode();
  if (instruction.inst == Inst::Return) return out_.add(Inst::Return, {});
  out_.add(Inst::Jump, {operands[0].isRegister() ? physical(operands[0].fixed) : operands[0]});
}

}  // namespace limb::isel
