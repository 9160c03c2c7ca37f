// The one place where the machine-independent half of the back end names a machine.
//
// Everything in this folder gets its registers, conventions and instructions from the header below, when it is
// compiled. So there are no virtual calls, and a set of registers is a constant. Another machine is another folder with
// a target.h that declares the same names, as far as the line in it that says where they end.
#pragma once

#include "isel/x64/target.h"
