// Reading and writing an open file, for the io library.
#pragma once

#include "vm/lib/library.h"

namespace limb::vm {

// Reads by each format in the arguments `first` to `last`, or one line when there is none, and gives what io.read does.
int readValues(lua_State* state, FILE* file, int first, int last);

// Writes the arguments `first` to `last`. False, with errno set, when the system refuses.
// Gives 0, or else how many results it has pushed for the failure.
int writeValues(lua_State* state, FILE* file, int first, int last);

}  // namespace limb::vm
