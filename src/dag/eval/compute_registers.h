// The meaning of the opcodes that only the legalizer makes, on vector registers. Part of compute().
#pragma once

#include "dag/eval/compute.h"

namespace limb::dag {

// Gives false for any other opcode. Unspecified bits come from `junk`.
bool computeOnRegisters(const Node& node, std::span<const ValueView> operands, uint64_t junk, uint64_t* result);

}  // namespace limb::dag
