// Writes floats as printf's %f, %g and %e do in the C locale.
#pragma once

#include <cstddef>

namespace limb::vm {

enum class FloatStyle : char { Fixed = 'f', General = 'g', Scientific = 'e' };

// Gives the end of the text, which must fit before `limit`. It has no final zero.
char* writeFloat(double number, FloatStyle style, int precision, char* buffer, char* limit);

}  // namespace limb::vm
