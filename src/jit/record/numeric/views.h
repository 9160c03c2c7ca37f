// Views of an array are made inline. Their fields are then known, and one that stays in the trace is never allocated.
#pragma once

#include <optional>

#include "jit/record/recorder.h"
#include "vm/numeric/array/array.h"

namespace limb::jit {

std::optional<TraceValue> tryMakeView(Recorder& recorder, const TraceValue& parent, const vm::numeric::Array& seen,
                                      Ref data, Ref length);

}  // namespace limb::jit
