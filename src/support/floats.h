// Conversions between floats and multi-word integers, half floats, and a fused multiply-add for any CPU.
// Whatever rounds does so once, to nearest with ties to even.
#pragma once

#include "support/words.h"

namespace limb::support {

double wordsToDouble(const Word* a, int count, bool is_signed);
float wordsToFloat(const Word* a, int count, bool is_signed);

// Truncates toward zero into wordsFor(bits) words, extended by the signedness, and says whether the value fits in
// `bits`. When it does not, the result is the nearest value that does, or 0 for NaN.
bool doubleToWords(Word* result, double value, int bits, bool is_signed);

float halfToFloat(uint16_t half);
uint16_t doubleToHalf(double value);  // every float is a double, so this serves both

double fusedMultiplyAdd(double a, double b, double c);
float fusedMultiplyAddFloat(float a, float b, float c);

}  // namespace limb::support
