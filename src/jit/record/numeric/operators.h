// Operators on wide integers and vectors, for a recorder that is ahead of the interpreter.
#pragma once

#include <optional>

#include "jit/record/recorder.h"

namespace limb::jit {

// The result has its `seen` set. There is none if the handler is not an operation that a trace can do inline.
std::optional<TraceValue> recordNativeOperator(Recorder& recorder, TraceValue handler, const TraceValue& left,
                                               const TraceValue& right);

}  // namespace limb::jit
