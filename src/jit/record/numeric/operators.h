// Operators on wide integers and vectors, for a recorder that is ahead of the interpreter.
#pragma once

#include <optional>

#include "jit/record/recorder.h"

namespace limb::jit {

// The result has its `seen` set. There is none if the handler is not an operation that a trace can do inline.
std::optional<Operand> recordNativeOperator(Recorder& recorder, Operand handler, const Operand& left,
                                            const Operand& right);

}  // namespace limb::jit
