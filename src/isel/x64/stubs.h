// The code that all traces share: entering and leaving compiled code, taking an exit, and making a rare call.
#pragma once

#include "isel/common/backend.h"
#include "isel/x64/encoder.h"

namespace limb::isel {

struct SharedCode {
  const void* exits[2];  // by Code::wide. The exit's number is on top of the stack.
  // By SavedState. On the stack are a function, up to six integers, and after all six any floats. It calls the function
  // with those, puts the result in the function's place, and leaves every register as it was.
  const void* rare_calls[3];
  const void* refill;
};

// Each PushReturn takes a word of padding above its return address, and Return pops both.
constexpr int kReturnPadding = 8;

SharedCode writeStubs(Encoder& encoder, CpuLevel level, const Runtime& runtime, const void* const* return_slot,
                      Stubs& stubs);

}  // namespace limb::isel
