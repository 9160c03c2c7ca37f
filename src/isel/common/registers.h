// What is true of registers on every machine. The target numbers its own from 0, all banks in one sequence, so that any
// set of them is one word.
#pragma once

#include <cstdint>

#include "dag/ir/type.h"

namespace limb::isel {

using Register = uint8_t;
using RegisterSet = uint64_t;
constexpr Register kNoRegister = 63;

constexpr RegisterSet only(Register reg) { return RegisterSet{1} << reg; }

// Floats are held in vector registers. A machine with no mask registers has masks legalized to vectors.
enum class Bank : uint8_t { General, Vector, Mask };

constexpr Bank bankOf(dag::Type type) {
  return type.isMask() ? Bank::Mask : type.isVector() || type.isFloat() ? Bank::Vector : Bank::General;
}

}  // namespace limb::isel
