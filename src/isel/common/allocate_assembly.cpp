// Registers for inline assembly, which may have any number of results, ties and fixed registers.
//
// The code may be several instructions, and may write a result before it has read every argument. So a result shares a
// register only with an argument that is tied to it, or fixed in the same one. That is what `=&` asks for, and it costs
// other results nothing while there are registers to spare.
#include <algorithm>

#include "isel/common/allocator.h"

namespace limb::isel {

// Clears the registers that are fixed or clobbered, and loads the arguments that belong in them. Gives them all.
RegisterSet Allocator::placeFixedForAssembly(std::span<Operand> operands) {
  auto written = static_cast<RegisterSet>(operands.back().number);
  RegisterSet reserved = written;
  for (const Operand& operand : operands) {
    if (operand.fixed != kNoRegister) (operand.isDefined() ? written : reserved) |= only(operand.fixed);
  }
  reserved |= written;
  for (RegisterSet held = reserved & machine_.occupied; held != 0; held &= held - 1) {
    const Register reg = __builtin_ctzll(held);
    const Value value = machine_.held[reg];
    const auto reads = [value](const Operand& operand) { return operand.isRead() && operand.value == value; };
    const bool is_in_place =
        std::ranges::count_if(operands, reads) == 1 && std::ranges::find_if(operands, reads)->fixed == reg;
    if (!is_in_place || ((written & only(reg)) != 0 && !diesHere(value))) vacate(reg, reserved);
  }
  for (Operand& operand : operands) {
    operand.reg = operand.fixed;
    if (operand.isRead() && operand.fixed != kNoRegister && state(operand.value).reg != operand.fixed)
      transfer(physical(operand.fixed), operand.value, locate(operand.value), info(operand.value).size);
  }
  return reserved;
}

// The code may need more registers than Probe::few_registers leaves.
Register Allocator::chooseUntaken(Value value, RegisterSet& taken) {
  const Bank bank = info(value).bank;
  RegisterSet& allocatable = allocatable_[static_cast<int>(bank)];
  const RegisterSet usual = allocatable;
  if ((usual & ~taken) == 0) allocatable = allocatableRegisters(bank, level_, false);
  const Register reg = choose(value, ~taken);
  allocatable = usual;
  taken |= only(reg);
  return reg;
}

void Allocator::placeArgument(Operand& argument, RegisterSet reserved, RegisterSet& taken) {
  const Value value = argument.value;
  const ValueState& place = state(value);
  const bool is_spilled =
      place.reg == kNoRegister && place.slot != 0 && isAlignedSlot(place.slot - kFirstSlot, info(value).size);
  if ((argument.role & Operand::kInMemory) != 0 || ((argument.role & Operand::kMayBeMemory) != 0 && is_spilled)) {
    store(value);
    argument.index = place.slot - kFirstSlot;
    return;
  }
  if (place.reg == kNoRegister || (only(place.reg) & reserved) != 0) relocate(value, chooseUntaken(value, taken));
  argument.reg = place.reg;
  taken |= only(place.reg);
}

void Allocator::placeTiedArgument(Operand& argument, Operand& result, RegisterSet& taken) {
  const Value value = argument.value;
  Register reg = state(value).reg;
  if (reg == kNoRegister || (only(reg) & taken) != 0 || !diesHere(value)) {
    reg = chooseUntaken(result.value, taken);
    transfer(physical(reg), value, locate(value), info(value).size);
  }
  taken |= only(reg);
  argument.reg = result.reg = reg;
}

void Allocator::allocateAssembly(const Instruction& instruction) {
  const std::span<Operand> operands = program_->operandsOf(instruction);
  const RegisterSet reserved = placeFixedForAssembly(operands) | kExtendedRegisters;
  RegisterSet taken = reserved;
  for (Operand& operand : operands) {
    if (operand.isRead() && operand.fixed == kNoRegister && operand.shift == 0) placeArgument(operand, reserved, taken);
  }
  for (Operand& operand : operands) {
    if (operand.isRead() && operand.shift != 0) placeTiedArgument(operand, operands[operand.shift - 1], taken);
  }
  for (Operand& result : operands) {
    if (result.isDefined() && result.reg == kNoRegister && (result.role & Operand::kInMemory) == 0)
      result.reg = chooseUntaken(result.value, taken);
  }
  noteUses(operands);
  for (Operand& result : operands) {
    if (!result.isDefined()) continue;
    ValueState& value = state(result.value);
    value.next_use = result.number;
    if (result.reg != kNoRegister) {
      bind(result.value, result.reg);
    } else {
      value.slot = newSlot(info(result.value).size);
      result.index = value.slot - kFirstSlot;
    }
  }
  out_.instructions.push(instruction);
  releaseDead(operands);
}

}  // namespace limb::isel
