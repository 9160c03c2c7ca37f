// Gives the registers that a loop leaves unused to the constants that it compares memory with.
//
// A comparison with both a displacement and an immediate does not fuse with its branch, and most guards on a tag, a
// shape or a mark are of that form. With the constant in a register, such a guard is one operation in place of two.
#include <algorithm>

#include "isel/common/machine.h"

namespace limb::isel {

// Also lists those constants in compared_.
RegisterSet MoveWriter::findSpareRegisters(uint32_t head, RegisterSet spare) {
  compared_.clear();
  for (const Instruction& instruction : std::span(out_->instructions.begin() + head, out_->instructions.end())) {
    const std::span<Operand> operands = out_->operandsOf(instruction, *program_);
    for (const Operand& operand : operands) spare &= ~only(operand.reg);
    if (instruction.inst == Inst::Call) spare &= kCalleeSaved;
    if (instruction.inst == Inst::Assembly) spare &= ~static_cast<RegisterSet>(operands.back().number);
    if (spare == 0) break;
    const bool compares = instruction.inst == Inst::Cmp || instruction.inst == Inst::Test;
    if (!compares || operands[0].kind != Operand::Kind::Memory || operands[0].number == 0) continue;
    Operand& constant = operands.back();  // the address's registers come between
    if (constant.kind != Operand::Kind::Immediate) continue;
    constant.size = operands[0].size;
    compared_.push_back(&constant);
  }
  return spare;
}

void MoveWriter::useSpareRegisters(uint32_t head, RegisterSet unreserved) {
  RegisterSet spare = findSpareRegisters(head, unreserved);
  const auto uses_of = [this](const Operand* one) {
    return std::ranges::count(compared_, one->number, &Operand::number);
  };
  std::pair<Register, int64_t> given[kXmm0];
  size_t count = 0;
  for (; spare != 0 && !compared_.empty(); spare &= spare - 1) {
    const Register reg = __builtin_ctzll(spare);
    const int64_t number = std::ranges::max(compared_, {}, uses_of)->number;
    std::erase_if(compared_, [=](Operand* operand) {
      if (operand->number != number) return false;
      *operand = physical(reg, operand->size);
      return true;
    });
    given[count++] = {reg, number};
  }
  // Adding instructions may move the operands, so it comes last.
  const uint32_t end = out_->instructions.size();
  for (const auto& [reg, number] : std::span(given, count))
    out_->add(Inst::Mov, {physical(reg, number < 0 ? 8 : 4), immediate(number)});
  std::rotate(out_->instructions.begin() + head, out_->instructions.begin() + end, out_->instructions.end());
}

}  // namespace limb::isel
