// The copies that the allocator adds: between registers and slots, of constants, and several at once. None of them
// changes flags that are live, and none needs a spare register.
#include <algorithm>

#include "isel/common/allocator.h"
#include "isel/x64/scalar_patterns.h"

namespace limb::isel {
namespace {

Operand operandAt(Location location, int size) {
  return location < kFirstSlot ? physical(location, size) : placeOf(Operand::Kind::Slot, location - kFirstSlot, size);
}

Operand nextWord(Operand memory) {
  memory.number += memory.kind == Operand::Kind::Slot ? -1 : 8;
  return memory;
}

}  // namespace

void Allocator::transfer(const Move& move) {
  transfer(operandAt(move.to, move.size), move.value, move.from, move.size);
}

void Allocator::transfer(const Operand& to, Value value, Location from, int size) {
  if (from == kNoRegister) {
    if (!graph_->isConstant(info(value).constant)) return;
    return to.isRegister() ? materialize(to.reg, value) : storeConstant(to, value, size);
  }
  const Bank bank = info(value).bank;
  Operand source = operandAt(from, size);
  if (to.isRegister() || source.isRegister()) {
    const bool is_whole_register = bank == Bank::Vector && to.isRegister() && source.isRegister();
    return output(is_whole_register ? Inst::Movaps : moveFor(bank, size), {to.sized(size), source});
  }
  Operand target = to;
  for (; size > 0; size -= 8, source = nextWord(source), target = nextWord(target)) {
    output(Inst::Push, {source.sized(8)});
    output(Inst::Pop, {target.sized(8)});
  }
}

void Allocator::materializeZero(Register reg) {
  const Operand operand = physical(reg, 4);
  if (bankOf(reg) == Bank::Vector) {
    if (level_ >= CpuLevel::V3) return output(Inst::Xorps, {operand, operand, operand});
    output(Inst::Xorps, {operand, operand});
  } else if (bankOf(reg) == Bank::Mask) {
    const uint64_t zero = 0;
    output(Inst::Kmovq, {operand, program_->pooled(&zero, sizeof zero)});
  } else if (flags_live_) {
    output(Inst::Mov, {operand, immediate(0)});
  } else {
    output(Inst::Xor, {operand, operand});
  }
}

void Allocator::materialize(Register reg, Value constant) {
  const dag::Ref ref = info(constant).constant;
  const std::span<const uint64_t> words = graph_->wordsOf(ref);
  if (std::all_of(words.begin(), words.end(), [](uint64_t word) { return word == 0; })) return materializeZero(reg);
  const auto number = static_cast<int64_t>(words[0]);
  if (bankOf(reg) != Bank::General) {
    const Operand pooled = program_->pooled(*graph_, ref);
    output(moveFor(bankOf(reg), pooled.size), {physical(reg, pooled.size), pooled});
  } else if (words[0] <= UINT32_MAX) {
    output(Inst::Mov, {physical(reg, 4), immediate(number)});
  } else if (!isInt32(number) && isInReach(request_->address, number)) {
    output(Inst::Lea, {physical(reg), placeOf(Operand::Kind::Absolute, number, 0)});
  } else {
    output(Inst::Mov, {physical(reg), immediate(number)});
  }
}

void Allocator::storeConstant(Operand to, Value constant, int size) {
  for (const uint64_t word : graph_->wordsOf(info(constant).constant).first(size / 8)) {
    if (isInt32(word)) {
      output(Inst::Mov, {to.sized(8), immediate(word)});
    } else {
      output(Inst::Push, {program_->pooled(&word, sizeof word)});
      output(Inst::Pop, {to.sized(8)});
    }
    to = nextWord(to);
  }
}

void Allocator::addMove(Location to, Value value, int size) {
  const Location from = to >= kFirstSlot && to == state(value).slot ? to : locate(value);
  moves_.push_back({to, from, value, std::min<uint8_t>(size, info(value).size)});
}

// Makes all the moves as if at once. A move waits until nothing else reads its target; when all wait, they form
// cycles, and one source is set aside.
void Allocator::resolveMoves() {
  RegisterSet busy = machine_.occupied;
  for (const Move& move : moves_) busy |= move.to < kFirstSlot ? only(move.to) : 0;
  std::erase_if(moves_, [](const Move& move) { return move.to == move.from; });
  const auto set_aside = [&](const Move& move) {
    const RegisterSet spare = registersFor(move.value) & ~busy;
    const uint8_t size = info(move.value).size;
    const Location place = spare != 0 ? __builtin_ctzll(spare) : newSlot(size);
    transfer({place, move.from, move.value, size});
    return place;
  };
  while (!moves_.empty()) {
    size_t waiting = 0;
    for (size_t index = 0; index < moves_.size(); ++index) {
      const Move move = moves_[index];
      const auto reads_target = [&move](const Move& other) { return other.from == move.to; };
      if (std::any_of(moves_.begin(), moves_.begin() + waiting, reads_target) ||
          std::any_of(moves_.begin() + index + 1, moves_.end(), reads_target)) {
        moves_[waiting++] = move;
      } else {
        transfer(move);
      }
    }
    if (waiting == moves_.size()) moves_[0].from = set_aside(moves_[0]);
    moves_.resize(waiting);
  }
}

}  // namespace limb::isel
