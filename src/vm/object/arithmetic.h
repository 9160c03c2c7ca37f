// What the operators do to numbers, inline for callers that know the operator.
#pragma once

#include <cmath>

#include "vm/object/number.h"

namespace limb::vm {

inline bool exactInteger(const Value& value, int64_t* result) {
  if (!value.isInteger()) return value.isFloat() && floatToInteger(value.number, result);
  *result = value.integer;
  return true;
}

inline uint64_t integerArithmetic(Arithmetic operation, int64_t left, int64_t right) {
  const auto left_bits = static_cast<uint64_t>(left);
  switch (operation) {
    case Arithmetic::Add: return left_bits + right;
    case Arithmetic::Sub: return left_bits - right;
    case Arithmetic::Mul: return left_bits * right;
    case Arithmetic::Mod: return floorModulo(left, right);
    case Arithmetic::IDiv: return floorDivide(left, right);
    case Arithmetic::BAnd: return left & right;
    case Arithmetic::BOr: return left | right;
    case Arithmetic::BXor: return left ^ right;
    case Arithmetic::Shl: return shiftLeft(left, right);
    case Arithmetic::Shr: return shiftRight(left, right);
    case Arithmetic::Unm: return 0 - left_bits;
    default: return ~left_bits;
  }
}

inline double floatArithmetic(Arithmetic operation, double left, double right) {
  switch (operation) {
    case Arithmetic::Add: return left + right;
    case Arithmetic::Sub: return left - right;
    case Arithmetic::Mul: return left * right;
    case Arithmetic::Mod: return floatModulo(left, right);
    case Arithmetic::Pow: return floatPower(left, right);
    case Arithmetic::Div: return left / right;
    case Arithmetic::IDiv: return std::floor(left / right);
    default: return -left;
  }
}

// As tryArithmetic.
[[gnu::always_inline]] inline bool tryCalculate(Arithmetic operation, const Value& left, const Value& right,
                                                Value* result) {
  if (!left.isNumber() || !right.isNumber()) return false;
  const bool is_float_only = operation == Arithmetic::Pow || operation == Arithmetic::Div;
  if (!isBitwise(operation) && (is_float_only || left.isFloat() || right.isFloat())) {
    *result = Value::ofFloat(floatArithmetic(operation, floatOf(left), floatOf(right)));
    return true;
  }
  int64_t first = 0;
  int64_t second = 0;
  if (!exactInteger(left, &first) || !exactInteger(right, &second)) return false;
  if (second == 0 && (operation == Arithmetic::Mod || operation == Arithmetic::IDiv)) return false;
  *result = Value(Tag::Integer, integerArithmetic(operation, first, second));
  return true;
}

}  // namespace limb::vm
