// How arguments become terms of a given format. Each function fails the call when its argument does not convert.
#pragma once

#include "vm/numeric/call.h"

namespace limb::vm::numeric {

// The first argument, a box that the operation applies to.
Term self(Call& call);
// The format that an operator or method works in: that of a vector among its first two arguments, or else of a box.
Format operandFormat(Call& call);

// T(x), for a scalar format.
Term construct(Call& call, const Argument& argument, Format format);
// As an operator takes it: the same type, or a number that fits, which a vector splats.
Term toOperand(Call& call, const Argument& argument, Format format);
inline Term operandAt(Call& call, int index, Format format) { return toOperand(call, call.argument(index), format); }

// Whether a Lua number is acceptable to toOperand for an integer format, as a condition.
Term isExactOperand(const Term& number, Format format);
// Whether a float with an integer value is in an integer format's range.
Term isInRange(const Term& whole, Format format);

// An integer of any type that keeps its value, such as a count or an exponent; a Lua number gives an i64.
Term integerAt(Call& call, int index);
// The same, clamped to an i64.
Term indexAt(Call& call, int index);
// A vector of integers. A lane count other than 0 must match.
Term integerLanesAt(Call& call, int index, int lanes);
// A vector that is not a mask.
Term vectorAt(Call& call, int index);
Term maskAt(Call& call, int index, int lanes);

}  // namespace limb::vm::numeric
