// A function's instructions as text, in the form of `luac -l`.
#pragma once

#include "vm/object/function.h"

namespace limb::limbc {

// Prints it and then the functions in it. A full listing has their constants, locals and upvalues too.
void printListing(const vm::Prototype& prototype, bool is_full);

}  // namespace limb::limbc
