// The copies that the allocator adds, one at a time or as a parallel move. The target's MoveWriter chooses their
// instructions.
#include <algorithm>

#include "isel/common/allocator.h"

namespace limb::isel {
namespace {

Operand operandAt(Location location, int size) {
  return location < kFirstSlot ? physical(location, size) : placeOf(Operand::Kind::Slot, location - kFirstSlot, size);
}

}  // namespace

void Allocator::transfer(const Move& move) {
  transfer(operandAt(move.to, move.size), move.value, move.from, move.size);
}

void Allocator::transfer(const Operand& to, Value value, Location from, int size) {
  if (from != kNoRegister) return writer_.copy(to, operandAt(from, size), info(value).bank);
  if (!graph_->isConstant(info(value).constant)) return;  // it is undefined, so whatever is there will do
  const std::span<const uint64_t> words = graph_->wordsOf(info(value).constant);
  if (to.isRegister()) return writer_.loadConstant(to.reg, words, flags_live_);
  writer_.storeConstant(to, words.first(size / 8));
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
