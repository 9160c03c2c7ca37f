// The code that all traces share: entering and leaving compiled code, taking an exit, and making a rare call.
#pragma once

#include "isel/common/backend.h"
#include "isel/x64/encoding/encoder.h"

namespace limb::isel {

// Each PushReturn takes a word of padding above its return address, and Return pops both.
constexpr int kReturnPadding = 8;
// How far below its own stack pointer `enter` starts a trace.
constexpr int kEntryDepth = 8 + kReturnPadding;

void writeStubs(Encoder& encoder, CpuLevel level, const Runtime& runtime, const void* const* return_slot, Stubs& stubs);

}  // namespace limb::isel
