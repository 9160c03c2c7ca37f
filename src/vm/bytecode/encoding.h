// Between the instructions of a binary chunk and Limb's own.
//
// Limb's are Lua 5.4's, with three more at the end. Lua 5.5 numbers them otherwise, and differs in a few operands.
#pragma once

#include <optional>

#include "vm/bytecode/opcodes.h"
#include "vm/object/function.h"

namespace limb::vm {

// Nothing for an opcode that the language lacks. The prototype has its parameters and flags.
std::optional<Bytecode> decode(const Prototype& prototype, uint32_t word);
uint32_t encode(const Prototype& prototype, Bytecode code);
// The instruction with the operands that a chunk has, but Limb's number for its opcode.
Bytecode asListed(const Prototype& prototype, Bytecode code);

// Sets frame_size from listed_frame_size and the code.
void settleFrameSize(Prototype* prototype);

}  // namespace limb::vm
