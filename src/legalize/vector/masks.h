// The forms in which instructions take a mask.
//
// With mask registers, every mask is one of them, and its bits past the last lane are unspecified. Without, a mask is
// integer lanes of all ones or all zeros, as wide as whatever made it. It changes width only where a user needs that,
// so comparing and then selecting lanes of one size costs nothing extra.
#pragma once

#include "legalize/lowering.h"

namespace limb::legalize::vector {

enum class SpareLanes : uint8_t { Unspecified, Off };

// One mask for each register of a vector of type `data`.
Parts masksFor(Lowering& lowering, Ref mask, Type data, SpareLanes spare = SpareLanes::Unspecified);

Ref bitsOf(Lowering& lowering, Ref mask);  // an i64 with lane 0 in bit 0, and zeros past the last lane

// The type of the mask that an instruction on the register type `data` takes or gives.
Type machineMaskType(const Target& target, Type data);

}  // namespace limb::legalize::vector
