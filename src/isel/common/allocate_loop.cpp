// Allocation of the loop: a plan of where each value is at its head, the moves that establish the plan, and those that
// restore it at the end. allocator.h says how the plan is found.
#include "isel/common/allocator.h"

namespace limb::isel {

void Allocator::allocateLoop() {
  const Position head = position_;
  const Position end = program_->instructions.size() - 1;
  const std::span<const Operand> carried = program_->operandsOf(program_->instructions[head]);
  const std::span<const Operand> next = program_->operandsOf(program_->instructions[end]);
  machine_before_loop_ = machine_;
  values_before_loop_ = lifetimes_.values;
  const size_t sizes[] = {out_.instructions.size(), out_.operands.size(), code_->exits.size(), code_->locations.size()};

  is_trial_ = true;
  trial_failed_ = lifetimes_.first_body_end != kNever;  // see allocateContinue
  scarce_ = 0;
  planFromEntry(carried);
  enterLoop(carried);
  allocateUpTo(end);
  is_trial_ = false;
  if (trial_failed_) {
    planFromEnd(carried, next);
    machine_ = machine_before_loop_;
    lifetimes_.values.swap(values_before_loop_);
    out_.instructions.setSize(sizes[0]);
    out_.operands.setSize(sizes[1]);
    code_->exits.resize(sizes[2]);
    code_->locations.resize(sizes[3]);
    position_ = head;
    enterLoop(carried);
    allocateUpTo(end);
  }
  closeLoop(Inst::Repeat, next);
  writer_.useSpareRegisters(head_, allocatable_[static_cast<int>(Bank::General)] & ~homes_);
}

// The plan lists the invariants, then the Carried values.
void Allocator::planFromEntry(std::span<const Operand> carried) {
  plan_.clear();
  RegisterSet taken = only(kContextRegister);
  for (const auto& [value, first_use] : lifetimes_.invariants) {
    plan_.push_back({value, value, state(value).reg, state(value).slot != 0});
    taken |= only(state(value).reg);
  }
  for (size_t index = 0; index < carried.size(); index += 2) {
    const Value first = carried[index + 1].value;
    Register reg = state(first).reg;
    if (reg == kNoRegister || (taken & only(reg)) != 0) {
      const RegisterSet free = registersFor(carried[index].value) & ~taken & ~machine_.occupied;
      reg = free != 0 ? choose(carried[index].value, free) : Register{kNoRegister};
    }
    taken |= only(reg);
    trial_failed_ |= reg == kNoRegister;
    plan_.push_back({carried[index].value, first, reg, reg == kNoRegister});
  }
}

void Allocator::planFromEnd(std::span<const Operand> carried, std::span<const Operand> next) {
  const bool has_call = lifetimes_.calls.size() > 1 && lifetimes_.calls[1] > lifetimes_.loop_head;
  RegisterSet taken = only(kContextRegister);
  Home* home = plan_.data();
  for (const auto& [value, first_use] : lifetimes_.invariants) {
    const Register reg = state(value).reg;
    const RegisterSet unfit = (has_call ? ~kCalleeSaved : 0) | (first_use == kNever ? scarce_ : 0);
    home->reg = (only(reg) & unfit) != 0 || state(value).is_crowded_out ? Register{kNoRegister} : reg;
    home->is_stored = state(value).slot != 0 || (home->reg == kNoRegister && info(value).constant == dag::kNoRef);
    taken |= only(home++->reg);
  }
  for (size_t index = 0; index < next.size(); ++index, ++home) {
    home->reg = state(next[index].value).reg;
    if (home->reg == kNoRegister || (taken & only(home->reg)) != 0) {
      RegisterSet free = registersFor(carried[2 * index].value) & ~taken & ~machine_.occupied;
      if (has_call && state(next[index].value).slot != 0) free &= kCalleeSaved;
      home->reg = free != 0 ? __builtin_ctzll(free) : kNoRegister;
    }
    home->is_stored = home->reg == kNoRegister;
    taken |= only(home->reg);
  }
}

void Allocator::enterLoop(std::span<const Operand> carried) {
  homes_ = 0;
  for (const Home& home : plan_) {
    if (home.reg != kNoRegister) addMove(home.reg, home.first, info(home.value).size);
  }
  // Slots are assigned after all the sources have been located.
  const size_t first_store = moves_.size();
  for (const Home& home : plan_) {
    if (!home.is_stored || state(home.value).slot != 0) continue;
    addMove(newSlot(info(home.value).size), home.first, info(home.value).size);
  }
  const Move* stored = moves_.data() + first_store;
  for (const Home& home : plan_) {
    if (home.is_stored && state(home.value).slot == 0) state(home.value).slot = stored++->to;
  }
  resolveMoves();
  for (size_t index = 1; index < carried.size(); index += 2) {
    if (diesHere(carried[index].value)) release(carried[index].value);
  }
  for (const Home& home : plan_) unbind(home.value);
  for (const Home& home : plan_) {
    ValueState& value = state(home.value);
    value.home = home.is_stored && home.reg == kNoRegister ? value.slot : home.reg;
    if (home.reg != kNoRegister) bind(home.value, home.reg);
    homes_ |= only(home.reg);
  }
  const Position length = program_->instructions.size() - position_;
  for (const auto& [invariant, first_use] : lifetimes_.invariants) {
    ValueState& value = state(invariant);
    value.next_use = first_use;
    if (first_use != kNever && (is_trial_ || value.reg != kNoRegister)) value.next_iteration_use = first_use + length;
  }
  for (size_t index = 0; index < carried.size(); index += 2) {
    state(carried[index].value).next_use = carried[index].number;
    if (diesHere(carried[index].value)) release(carried[index].value);
  }
  if (lifetimes_.first_body_end != kNever) machine_at_head_ = machine_;
  has_moved_ = true;
  head_ = out_.instructions.size();
  out_.add(Inst::LoopHead, {});
  ++position_;
}

void Allocator::moveInvariantsHome() {
  for (const auto& [value, first_use] : lifetimes_.invariants) {
    if (state(value).home < kNoRegister) addMove(state(value).home, value, info(value).size);
  }
}

void Allocator::closeLoop(Inst end, std::span<const Operand> next) {
  moveInvariantsHome();
  for (size_t index = 0; index < next.size(); ++index) {
    const Value value = carriedHomes()[index].value;
    addMove(state(value).home, next[index].value, info(value).size);
  }
  resolveMoves();
  out_.add(end, {});
}

// The moves run only when the branch is taken, so they change nothing here.
void Allocator::allocateBreak(Flag flag) {
  const uint32_t at = out_.instructions.size();
  out_.add(Inst::Break, {immediate(0)});
  out_.instructions[at].flag = flag;
  moveInvariantsHome();
  for (const Home& home : carriedHomes()) {
    if (!diesHere(home.value)) addMove(state(home.value).home, home.value, info(home.value).size);
  }
  resolveMoves();
  out_.operandsOf(out_.instructions[at], *program_)[0].number = out_.instructions.size() - at - 1;
}

// The trial runs on from one body into the other, so that the state that it ends in suits both.
void Allocator::allocateContinue(std::span<const Operand> next) {
  noteListUses(next);
  if (is_trial_) return releaseDead(next);
  closeLoop(Inst::Continue, next);
  machine_at_head_.slot_words = machine_.slot_words;
  machine_at_head_.next_call = machine_.next_call;
  machine_ = machine_at_head_;
  for (const Home& home : plan_) {
    ValueState& value = state(home.value);
    value.reg = home.reg;
    if (!home.is_stored) value.slot = 0;
    if (diesHere(home.value)) release(home.value);
  }
  has_moved_ = true;
}

}  // namespace limb::isel
