// Barrett's division by a constant; see modulus.cpp.
#pragma once

#include "legalize/lowering.h"

namespace limb::legalize {

// For a DivU or a RemU by a constant from 3 up, of a dividend with so many bits at most.
Ref divideByEstimate(Lowering& lowering, const Operation& operation, int dividend_bits);

}  // namespace limb::legalize
