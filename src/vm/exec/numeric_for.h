// Starting a numeric `for`. `loop` is its first register (see loop_layout.h).
//
// An integer loop replaces its limit by the number of iterations after the first, unsigned, so it cannot overflow.
#pragma once

#include "vm/bytecode/loop_layout.h"
#include "vm/object/value.h"

namespace limb::vm {

inline bool isPlainIntegerLoop(const Value* loop) {
  return loop[kForStart].isInteger() && loop[kForGivenLimit].isInteger() && loop[kForGivenStep].isInteger() &&
         loop[kForGivenStep].integer != 0;
}

// The start and the step, which is not zero, are integers. False when the loop never runs.
inline bool startIntegerLoop(Value* loop, int64_t limit) {
  const int64_t first = loop[kForStart].integer;
  const int64_t step = loop[kForGivenStep].integer;
  if (step > 0 ? first > limit : first < limit) return false;
  const uint64_t span = step > 0 ? limit - loop[kForStart].bits : loop[kForStart].bits - limit;
  const uint64_t stride = step > 0 ? loop[kForGivenStep].bits : 0 - loop[kForGivenStep].bits;
  loop[kForLimit] = Value(Tag::Integer, stride == 1 ? span : span / stride);
  if (kForStep != kForGivenStep) loop[kForStep] = Value::ofInteger(step);
  loop[kForVariable] = Value::ofInteger(first);
  return true;
}

// The same for any values, raising what FORPREP raises.
bool startNumericLoop(lua_State* state, Value* loop);

// What FORLOOP does to a loop of floats. False when it ends.
inline bool stepFloatLoop(Value* loop) {
  const double index = loop[kForIndex].number + loop[kForStep].number;
  if (!(loop[kForStep].number > 0 ? index <= loop[kForLimit].number : loop[kForLimit].number <= index)) return false;
  loop[kForIndex].number = index;
  loop[kForVariable] = Value::ofFloat(index);
  return true;
}

}  // namespace limb::vm
