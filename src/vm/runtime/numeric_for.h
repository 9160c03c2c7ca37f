// Starting a numeric `for`. `loop` is its first register: the index, the limit, the step and the visible variable.
//
// An integer loop replaces its limit by the number of iterations after the first, unsigned, so it cannot overflow.
#pragma once

#include "vm/runtime/value.h"

namespace limb::vm {

// The index and the step, which is not zero, are integers. False when the loop never runs.
inline bool startIntegerLoop(Value* loop, int64_t limit) {
  const int64_t first = loop[0].integer;
  const int64_t step = loop[2].integer;
  if (step > 0 ? first > limit : first < limit) return false;
  const uint64_t span = step > 0 ? limit - loop[0].bits : loop[0].bits - limit;
  const uint64_t stride = step > 0 ? loop[2].bits : 0 - loop[2].bits;
  loop[1] = Value(Tag::Integer, stride == 1 ? span : span / stride);
  loop[3] = loop[0];
  return true;
}

// The same for any values, raising what FORPREP raises.
bool startNumericLoop(lua_State* state, Value* loop);

}  // namespace limb::vm
