// The graph's type for a wide integer or a vector.
#pragma once

#include "dag/ir/graph.h"

namespace limb::jit {

dag::Type typeOfBox(uint32_t type_code);  // a box's words are the words of a value of this type

}  // namespace limb::jit
