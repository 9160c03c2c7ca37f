// Arithmetic on numbers of either kind, exact comparison, and coercion.
#include "vm/object/number.h"

#include <cmath>
#include <compare>

#include "vm/object/arithmetic.h"
#include "vm/object/string.h"

namespace limb::vm {
namespace {

// Rounding an integer to a float keeps its order against any float but the one it rounds to.
std::partial_ordering compareMixed(int64_t integer, double number) {
  const auto rounded = static_cast<double>(integer);
  if (rounded != number) return rounded <=> number;
  return number >= 0x1p63 ? std::partial_ordering::less : integer <=> static_cast<int64_t>(number);
}

std::partial_ordering compare(const Value& left, const Value& right) {
  if (left.isInteger()) {
    return right.isInteger() ? left.integer <=> right.integer : compareMixed(left.integer, right.number);
  }
  return right.isFloat() ? left.number <=> right.number : 0 <=> compareMixed(right.integer, left.number);
}

}  // namespace

bool hasQuickModulo(double left, double right) {
  return std::isfinite(right) && std::isgreater(right, std::fabs(left) * (1 / kLargestQuickQuotient));
}

// fmod takes a step for each bit of the quotient. This is exact too, while the quotient is at most one too large.
double floatModulo(double left, double right) {
  if (hasQuickModulo(left, right)) {
    const double size = std::fabs(left);
    const double rest = std::fma(-std::floor(size / right), right, size);
    const double remainder = std::copysign(rest < 0 ? rest + right : rest, left);
    return remainder < 0 ? remainder + right : remainder;
  }
  const double remainder = std::fmod(left, right);
  return (remainder > 0 && right < 0) || (remainder < 0 && right > 0) ? remainder + right : remainder;
}

double floatPower(double base, double exponent) { return exponent == 2 ? base * base : std::pow(base, exponent); }

bool tryArithmetic(Arithmetic operation, const Value& left, const Value& right, Value* result) {
  return tryCalculate(operation, left, right, result);
}

bool numbersEqual(const Value& left, const Value& right) {
  if (left.isFloat() && right.isFloat()) return left.number == right.number;
  int64_t first = 0;
  int64_t second = 0;
  return exactInteger(left, &first) && exactInteger(right, &second) && first == second;
}

bool numberLess(const Value& left, const Value& right) { return std::is_lt(compare(left, right)); }
bool numberLessEqual(const Value& left, const Value& right) { return std::is_lteq(compare(left, right)); }

bool toNumber(const Value& value, Value* result) {
  if (!value.isNumber()) return value.isString() && parseNumber(value.string->view(), result);
  *result = value;
  return true;
}

bool toFloat(const Value& value, double* result) {
  Value number;
  if (!toNumber(value, &number)) return false;
  *result = floatOf(number);
  return true;
}

bool toInteger(const Value& value, int64_t* result) {
  Value number;
  return toNumber(value, &number) && exactInteger(number, result);
}

}  // namespace limb::vm
