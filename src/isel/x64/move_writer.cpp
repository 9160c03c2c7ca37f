// The moves, spills and constants that the allocator asks for; see MoveWriter in target.h.
#include <algorithm>

#include "isel/common/machine.h"

namespace limb::isel {
namespace {

Operand nextWord(Operand memory) {
  memory.number += memory.kind == Operand::Kind::Slot ? -1 : 8;
  return memory;
}

}  // namespace

void MoveWriter::start(CpuLevel level, const uint8_t* code_address, Program& program, Allocation& out) {
  level_ = level;
  code_address_ = code_address;
  program_ = &program;
  out_ = &out;
}

// From memory to memory it goes through the stack, which takes no register.
void MoveWriter::copy(const Operand& to, const Operand& from, Bank bank) {
  if (to.isRegister() || from.isRegister()) {
    const bool is_whole_register = bank == Bank::Vector && to.isRegister() && from.isRegister();
    return out_->add(is_whole_register ? Inst::Movaps : moveFor(bank, from.size), {to.sized(from.size), from});
  }
  Operand source = from;
  Operand target = to;
  for (int left = from.size; left > 0; left -= 8, source = nextWord(source), target = nextWord(target)) {
    out_->add(Inst::Push, {source.sized(8)});
    out_->add(Inst::Pop, {target.sized(8)});
  }
}

void MoveWriter::clear(Register reg, bool keeps_flags) {
  const Operand operand = physical(reg, 4);
  if (bankOf(reg) == Bank::Vector) {
    if (level_ >= CpuLevel::V3) return out_->add(Inst::Xorps, {operand, operand, operand});
    out_->add(Inst::Xorps, {operand, operand});
  } else if (bankOf(reg) == Bank::Mask) {
    const uint64_t zero = 0;
    out_->add(Inst::Kmovq, {operand, program_->pooled(&zero, sizeof zero)});
  } else if (keeps_flags) {
    out_->add(Inst::Mov, {operand, immediate(0)});
  } else {
    out_->add(Inst::Xor, {operand, operand});
  }
}

void MoveWriter::loadConstant(Register reg, std::span<const uint64_t> words, bool keeps_flags) {
  if (std::ranges::all_of(words, [](uint64_t word) { return word == 0; })) return clear(reg, keeps_flags);
  const auto number = static_cast<int64_t>(words[0]);
  if (bankOf(reg) != Bank::General) {
    const Operand pooled = program_->pooled(words.data(), static_cast<int>(words.size_bytes()));
    out_->add(moveFor(bankOf(reg), pooled.size), {physical(reg, pooled.size), pooled});
  } else if (words[0] <= UINT32_MAX) {
    out_->add(Inst::Mov, {physical(reg, 4), immediate(number)});
  } else if (!isInt32(number) && isInReach(code_address_, number)) {
    out_->add(Inst::Lea, {physical(reg), placeOf(Operand::Kind::Absolute, number, 0)});
  } else {
    out_->add(Inst::Mov, {physical(reg), immediate(number)});
  }
}

void MoveWriter::storeConstant(const Operand& to, std::span<const uint64_t> words) {
  Operand target = to.sized(8);
  for (const uint64_t word : words) {
    if (isInt32(word)) {
      out_->add(Inst::Mov, {target, immediate(word)});
    } else {
      out_->add(Inst::Push, {program_->pooled(&word, sizeof word)});
      out_->add(Inst::Pop, {target});
    }
    target = nextWord(target);
  }
}

// SSE instructions are slow while the upper half of any ymm register is in use.
void MoveWriter::leaveWideCode() {
  if (level_ >= CpuLevel::V3) out_->add(Inst::Vzeroupper, {});
}

}  // namespace limb::isel
