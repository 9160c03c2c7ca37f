// Checking and converting the values that control a numeric `for`.
#include "vm/exec/numeric_for.h"

#include <cmath>

#include "vm/exec/error.h"
#include "vm/object/number.h"
#include "vm/table/metamethod.h"

namespace limb::vm {
namespace {

Value numberFor(lua_State* state, const Value& value, const char* role) {
  Value number;
  if (toNumber(value, &number)) return number;
  raiseError(state, "bad 'for' %s (number expected, got %s)", role, displayTypeName(state->global, value));
}

bool startWithIntegers(lua_State* state, Value* loop) {
  const int64_t step = loop[kForGivenStep].integer;
  if (step == 0) raiseError(state, "'for' step is zero");
  const Value limit = numberFor(state, loop[kForGivenLimit], "limit");
  if (limit.isInteger()) return startIntegerLoop(loop, limit.integer);
  int64_t last = 0;
  if (floatToInteger(step > 0 ? std::floor(limit.number) : std::ceil(limit.number), &last)) {
    return startIntegerLoop(loop, last);
  }
  // The limit is beyond all integers on one side. Lua takes NaN to be below them.
  return (limit.number > 0) == (step > 0) && startIntegerLoop(loop, step > 0 ? INT64_MAX : INT64_MIN);
}

}  // namespace

bool startNumericLoop(lua_State* state, Value* loop) {
  if (loop[kForStart].isInteger() && loop[kForGivenStep].isInteger()) return startWithIntegers(state, loop);
  const double limit = floatOf(numberFor(state, loop[kForGivenLimit], "limit"));
  const double step = floatOf(numberFor(state, loop[kForGivenStep], "step"));
  const double first = floatOf(numberFor(state, loop[kForStart], "initial value"));
  if (step == 0) raiseError(state, "'for' step is zero");
  if (step > 0 ? limit < first : first < limit) return false;
  loop[kForIndex] = loop[kForVariable] = Value::ofFloat(first);
  loop[kForLimit] = Value::ofFloat(limit);
  loop[kForStep] = Value::ofFloat(step);
  return true;
}

}  // namespace limb::vm
