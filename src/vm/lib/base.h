// The parts of the base library.
#pragma once

#include "vm/lib/library.h"

namespace limb::vm {

extern const Builtin kNext;
extern const Builtin kIpairsIterator;

// load, loadfile and dofile
extern const std::span<const Builtin> kLoadingFunctions;

// What tostring gives for a string, number, boolean or nil that has no __tostring. Otherwise null, as when memory is
// short.
String* tryPlainToString(Global* global, const Value& value);

}  // namespace limb::vm
