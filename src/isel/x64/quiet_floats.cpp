// Kept out of target.h, whose types other machines use too.
#include "isel/x64/target.h"

namespace limb::isel {

constexpr uint32_t kExceptionMasks = 0x1f80;

QuietFloats::QuietFloats() : saved_(__builtin_ia32_stmxcsr()) { __builtin_ia32_ldmxcsr(saved_ | kExceptionMasks); }

QuietFloats::~QuietFloats() { __builtin_ia32_ldmxcsr(saved_); }

}  // namespace limb::isel
