// Integers from text.
#pragma once

#include "vm/numeric/machine/machine.h"

namespace limb::vm::numeric {

// Fills support::kMaxWords words. Gives null, or what is wrong as the words between the text and the type's name.
const char* parseInteger(std::string_view text, Format format, Word* words);

}  // namespace limb::vm::numeric
