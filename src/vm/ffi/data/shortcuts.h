// The commonest conversions of C data, for code that is outside any trace. They need neither a frame nor the machine of
// terms, and take a fifth of its time. Each must do what the rest of this folder does, or decline.
#pragma once

#include "vm/ffi/registry.h"

namespace limb::vm::ffi {

// The value of a scalar in memory, or in the low bytes of a word. Nil where it declines.
Value tryRead(Global* global, const Type* type, const void* address);
// A value as a register holds it for a call.
bool tryMakeWord(const Global* global, const Type* type, const Value& value, support::Word* word);

}  // namespace limb::vm::ffi
