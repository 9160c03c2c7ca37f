// The parts of the string library.
#pragma once

#include "vm/lib/library.h"

namespace limb::vm {

extern const Builtin kStringFormat;
extern const std::span<const Builtin> kSearchFunctions;   // find, match, gmatch and gsub
extern const std::span<const Builtin> kPackingFunctions;  // pack, packsize and unpack

}  // namespace limb::vm
