// The base library's functions that pass control on.
#pragma once

#include "vm/runtime/builtin.h"

namespace limb::vm {

extern const Builtin kPcall;
extern const Builtin kXpcall;

}  // namespace limb::vm
