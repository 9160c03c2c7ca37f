// Lua's numbers: arithmetic, comparison, and conversion to and from text. Nothing here raises or allocates.
#pragma once

#include <string_view>

#include "vm/object/value.h"

namespace limb::vm {

// In the order of LUA_OP*, and of Metamethod from Add on.
enum class Arithmetic : uint8_t { Add, Sub, Mul, Mod, Pow, Div, IDiv, BAnd, BOr, BXor, Shl, Shr, Unm, BNot };

constexpr bool isBitwise(Arithmetic operation) {
  return (operation >= Arithmetic::BAnd && operation <= Arithmetic::Shr) || operation == Arithmetic::BNot;
}

// The divisor of these two is not zero.
inline int64_t floorDivide(int64_t left, int64_t right) {
  if (right == -1) return static_cast<int64_t>(0 - static_cast<uint64_t>(left));
  return left / right - static_cast<int64_t>(left % right != 0 && (left ^ right) < 0);
}
inline int64_t floorModulo(int64_t left, int64_t right) {
  if (((left | right) >> 32) == 0) return static_cast<uint32_t>(left) % static_cast<uint32_t>(right);  // far quicker
  if (right == -1) return 0;
  const int64_t remainder = left % right;
  return remainder != 0 && (remainder ^ right) < 0 ? remainder + right : remainder;
}

inline int64_t shiftLeft(int64_t value, int64_t count) {
  const auto bits = static_cast<uint64_t>(value);
  if (count <= -64 || count >= 64) return 0;
  return static_cast<int64_t>(count >= 0 ? bits << count : bits >> -count);
}
inline int64_t shiftRight(int64_t value, int64_t count) {
  return shiftLeft(value, static_cast<int64_t>(0 - static_cast<uint64_t>(count)));
}

constexpr double kLargestQuickQuotient = 0x1p52;
// Whether a division gives the remainder. No operation here or after it is invalid or overflows, as a host may trap
// those.
bool hasQuickModulo(double left, double right);
double floatModulo(double left, double right);
double floatPower(double base, double exponent);

// False unless the float has an integer's exact value.
inline bool floatToInteger(double number, int64_t* result) {
  // A NaN may be a key to look up, and these comparisons do not trap on it.
  if (!(__builtin_isgreaterequal(number, -0x1p63) && __builtin_isless(number, 0x1p63))) return false;
  *result = static_cast<int64_t>(number);
  return static_cast<double>(*result) == number;
}

inline double floatOf(const Value& number) {
  return number.isInteger() ? static_cast<double>(number.integer) : number.number;
}

// False when an operand is not a number, a bitwise one has no integer value, or an integer is divided by zero. A unary
// operation takes its operand twice.
bool tryArithmetic(Arithmetic operation, const Value& left, const Value& right, Value* result);

// Exact comparisons of two numbers of either kind.
bool numbersEqual(const Value& left, const Value& right);
bool numberLess(const Value& left, const Value& right);
bool numberLessEqual(const Value& left, const Value& right);

// Reads a whole numeral, with a sign and spaces around it. A zero byte must follow `text`.
bool parseNumber(std::string_view text, Value* result);

// Conversions that also accept a string holding a numeral.
bool toNumber(const Value& value, Value* result);
bool toFloat(const Value& value, double* result);
bool toInteger(const Value& value, int64_t* result);

// Write what `tostring` gives, with no final zero, into kMaxNumberText bytes, and return the length.
constexpr size_t kMaxNumberText = 48;
size_t formatInteger(int64_t integer, char* buffer);
size_t formatFloat(double number, char* buffer);
size_t formatAddress(const void* address, char* buffer);  // as "%p" does
inline size_t formatNumber(const Value& number, char* buffer) {
  return number.isInteger() ? formatInteger(number.integer, buffer) : formatFloat(number.number, buffer);
}

}  // namespace limb::vm
