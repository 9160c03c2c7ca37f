// The few pieces of generated code that all traces share. They are built as graphs, like traces.
#pragma once

#include <span>

#include "isel/common/backend.h"
#include "jit/runtime/trace_data.h"
#include "vm/object/frame.h"

namespace limb::jit {

// What Stubs::enter gives after TraceData::cold_return and cold_call. Anything else is a vm::Transfer.
constexpr uint64_t kColdReturn = isel::Stubs::kReturned;
constexpr uint64_t kColdCall = kColdReturn + 1;
constexpr auto kYielded = static_cast<uint64_t>(vm::Transfer::Yield);

using Routine = void (*)(dag::Builder& builder, TraceData& data, const isel::Stubs& stubs);

struct SharedRoutine {
  const void* TraceData::*slot;
  Routine build;
};

std::span<const SharedRoutine> sharedRoutines();  // each needs only those before it

}  // namespace limb::jit
