// The patterns for scalar operations, and for loads and stores of any type.
#pragma once

#include "isel/x64/selector.h"

namespace limb::isel {

// Gives the value that holds the node. `counts`, unless null, counts the pattern that was used.
Value selectScalar(Selector& selector, dag::Ref ref, uint32_t* counts);

// The instruction that moves `size` bytes between memory and a register of the bank.
constexpr Inst moveFor(Bank bank, int size) {
  if (bank != Bank::Vector) return bank == Bank::General ? Inst::Mov : Inst::Kmovq;
  return size == 4 ? Inst::Movss : size == 8 ? Inst::Movsd : Inst::Movups;
}

}  // namespace limb::isel
