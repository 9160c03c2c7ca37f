// Which value holds which register and which spill slot, and which to spill when none is free.
#include "isel/common/allocator.h"

namespace limb::isel {
namespace {

int sizeClassOf(int size) { return __builtin_ctz(size / 8); }

void prefer(RegisterSet& choices, RegisterSet better) {
  if ((choices & better) != 0) choices &= better;
}

}  // namespace

// A slot that the next iteration of the loop expects, or that two Params may share, is not used again.
void Allocator::release(Value value) {
  unbind(value);
  ValueState& dead = state(value);
  if (dead.slot > kFirstSlot + inherited_words_ && dead.slot != dead.home) {
    machine_.free_slots[sizeClassOf(info(value).size)].push_back(dead.slot);
  }
  dead.slot = 0;
}

Register Allocator::preferred(Value value) {
  const ValueState& wish = state(value);
  const Location home = wish.follows != kNoValue ? state(wish.follows).home : wish.home;
  return home < kNoRegister ? home : wish.hint;
}

Register Allocator::choose(Value value, RegisterSet allowed, Register fallback) {
  allowed &= registersFor(value);
  RegisterSet choices = allowed & ~machine_.occupied;
  if (choices == 0) {
    const Register reg = furthest(allowed);
    evict(reg);
    return reg;
  }
  if (crossesCall(value)) prefer(choices, kCalleeSaved);
  prefer(choices, only(preferred(value)));
  prefer(choices, ~homes_);
  prefer(choices, ~lifetimes_.contested);
  prefer(choices, ~kCalleeSaved);
  prefer(choices, only(fallback));
  return __builtin_ctzll(choices);
}

// The register that is best spilled: the one whose next use is furthest away. A value that is in memory already costs
// no store, so it counts as twice as far. In a loop, constants go first of all, even before values that only exits
// need, since most instructions can read a constant from the pool at no cost.
Register Allocator::furthest(RegisterSet candidates) {
  Register best = kNoRegister;
  int64_t best_score = -1;
  for (; candidates != 0; candidates &= candidates - 1) {
    const Register reg = __builtin_ctzll(candidates);
    const Value value = machine_.held[reg];
    const bool is_clean = state(value).slot != 0 || info(value).constant != dag::kNoRef ||
                          (is_trial_ && state(value).last_needed == kNever);
    const bool is_pooled = isInLoop() && info(value).constant != dag::kNoRef;
    const int64_t score = (int64_t{state(value).next_use} - position_) * (is_clean ? 2 : 1) + (is_pooled ? kNever : 0);
    if (score > best_score) {
      best = reg;
      best_score = score;
    }
  }
  return best;
}

void Allocator::evict(Register reg) {
  const Value value = machine_.held[reg];
  if (info(value).constant == dag::kNoRef) store(value);
  ValueState& evicted = state(value);
  evicted.is_crowded_out |= is_trial_ && evicted.next_use + program_->instructions.size() - lifetimes_.loop_head ==
                                             evicted.next_iteration_use;
  unbind(value);
  has_moved_ = trial_failed_ = true;
  scarce_ |= registersFor(value);
}

void Allocator::store(Value value) {
  ValueState& stored = state(value);
  if (stored.slot != 0) return;
  const Location from = locate(value);
  // What a loop carries in memory goes straight to where the next iteration reads it, once this iteration has done with
  // that.
  const ValueState& carried = state(stored.follows);
  if (isInLoop() && carried.home >= kFirstSlot && carried.last_needed < position_ &&
      stored.last_needed + 1 == program_->instructions.size() && info(stored.follows).size == info(value).size) {
    stored.slot = carried.home;
  } else {
    stored.slot = newSlot(info(value).size);
  }
  transfer({stored.slot, from, value, info(value).size});
}

// Moves or loads a value into a free register.
void Allocator::relocate(Value value, Register reg) {
  transfer(physical(reg), value, locate(value), info(value).size);
  has_moved_ |= state(value).reg != kNoRegister;
  trial_failed_ = true;
  unbind(value);
  bind(value, reg);
}

void Allocator::vacate(Register reg, RegisterSet reserved) {
  const Value value = machine_.held[reg];
  const RegisterSet others = registersFor(value) & ~reserved;
  if (info(value).constant != dag::kNoRef) return evict(reg);
  if ((others & ~machine_.occupied) == 0 && furthest(others | only(reg)) == reg) return evict(reg);
  relocate(value, choose(value, others));
}

// Slot n starts n words below the top of the frame.
Location Allocator::newSlot(int size) {
  std::vector<Location>& free = machine_.free_slots[sizeClassOf(size)];
  if (!free.empty()) {
    const Location slot = free.back();
    free.pop_back();
    return slot;
  }
  machine_.slot_words = alignedSlot(machine_.slot_words + size / 8, size);
  return kFirstSlot + machine_.slot_words;
}

}  // namespace limb::isel
