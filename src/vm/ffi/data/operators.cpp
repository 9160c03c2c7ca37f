// Arithmetic and comparison: on 64-bit integers, and on pointers.
#include "vm/ffi/data/operations.h"

namespace limb::vm::ffi {
namespace {

using enum Primitive;

// What an operator takes a value for.
enum class Sort : uint8_t { Other, Number, Pointer };

Type* typeOrNull(const Global* global, const Value& value) {
  return value.isCdata() ? withoutReference(typeOf(global, value.cdata)) : nullptr;
}

Sort sortOf(const Global* global, const Value& value, const Value& other) {
  if (const Type* type = typeOrNull(global, value)) {
    if (type->isNumber()) return type->is_boxed && type->size > 8 ? Sort::Other : Sort::Number;
    return type->kind == Kind::Pointer || type->kind == Kind::Function || type->kind == Kind::Array ? Sort::Pointer
                                                                                                    : Sort::Other;
  }
  const Type* other_type = typeOrNull(global, other);
  if (value.isNumber() || (value.isString() && other_type != nullptr && other_type->kind == Kind::Enumeration))
    return Sort::Number;
  return value.isNil() || value.isString() || value.tag == Tag::LightUserdata || value.tag == Tag::Userdata
             ? Sort::Pointer
             : Sort::Other;
}

// The type that a pointer steps over, or null if it cannot.
Type* steppedType(const Global* global, const Value& pointer) {
  const Type* type = typeOrNull(global, pointer);
  return type != nullptr && type->kind != Kind::Function && type->element->hasFixedSize() ? type->element : nullptr;
}

bool areOrdered(const Global* global, const Value& left, const Value& right) {
  const Type* a = typeOrNull(global, left);
  const Type* b = typeOrNull(global, right);
  const auto target = [](const Type* type) { return type->kind == Kind::Function ? type : type->element; };
  return a == nullptr || b == nullptr || areCompatible(target(a), target(b));
}

struct Operands {
  Argument left;
  Argument right;
  Sort left_sort;
  Sort right_sort;

  bool are(Sort sort) const { return left_sort == sort && right_sort == sort; }
};

Operands operandsOf(Call& call) {
  const Argument left = call.argument(0);
  const Argument right = call.argument(1);
  for (const Argument& operand : {left, right}) {
    if (operand.value.isCdata()) guardType(call, operand);
  }
  return {left, right, sortOf(call.global(), left.value, right.value), sortOf(call.global(), right.value, left.value)};
}

Operands checkedOperands(Call& call, Metamethod event) {
  const Operands operands = operandsOf(call);
  if (hasPredefinedOperator(call.global(), event, operands.left.value, operands.right.value)) return operands;
  const bool compares = event == Metamethod::Lt || event == Metamethod::Le;
  call.fail(compares ? "attempt to compare '%s' with '%s'" : "attempt to perform arithmetic on '%s' and '%s'",
            nameOfValue(call, operands.left).text, nameOfValue(call, operands.right).text);
}

bool isUnsigned64(const Global* global, const Value& value) {
  const Type* type = typeOrNull(global, value);
  return type != nullptr && type->format == kUint64;
}

// Both operands as int64_t, or as uint64_t if either is.
struct Integers {
  Type* type;
  Term left;
  Term right;
};

Term integerOf(Call& call, Type* type, const Argument& value, const Argument& other) {
  if (!value.value.isString()) return toScalar(call, type, value);
  return convertNumber(type, toScalar(call, typeOrNull(call.global(), other.value), value));
}

Integers integersOf(Call& call, const Operands& operands) {
  const Global* global = call.global();
  const bool is_unsigned = isUnsigned64(global, operands.left.value) || isUnsigned64(global, operands.right.value);
  Type* type = is_unsigned ? registryOf(global).uint64_type : registryOf(global).int64_type;
  const Term left = integerOf(call, type, operands.left, operands.right);
  return {type, left, integerOf(call, type, operands.right, operands.left)};
}

Term addressOf(Call& call, const Argument& pointer) {
  const std::optional<Address> address = addressIn(call, pointer);
  return asUnsigned(address ? address->value : call.payload(pointer));
}

void giveStepped(Call& call, const Argument& pointer, const Term& steps) {
  Type* element = steppedType(call.global(), pointer.value);
  Type* type = derive(call, [element](TypeTable& types, lua_State* state) { return types.pointerTo(state, element); });
  giveInCdata(call, type, bitcast(kInt64, addressOf(call, pointer)) + steps * int64_t{element->size});
}

void giveOnIntegers(Call& call, const Operands& operands) {
  const auto [type, left, right] = integersOf(call, operands);
  giveInCdata(call, type, compute(call.primitive(), left, right));
}

void add(Call& call) {
  const Operands operands = checkedOperands(call, Metamethod::Add);
  if (operands.are(Sort::Number)) return giveOnIntegers(call, operands);
  const bool is_left = operands.left_sort == Sort::Pointer;
  giveStepped(call, is_left ? operands.left : operands.right, toIndex(call, is_left ? operands.right : operands.left));
}

void subtract(Call& call) {
  const Operands operands = checkedOperands(call, Metamethod::Sub);
  if (operands.are(Sort::Number)) return giveOnIntegers(call, operands);
  if (operands.right_sort == Sort::Number) return giveStepped(call, operands.left, -toIndex(call, operands.right));
  const Term first = addressOf(call, operands.left);
  const Term distance = bitcast(kInt64, first - addressOf(call, operands.right));
  call.giveNumber(
      compute(Quotient, distance, like(distance, int64_t{steppedType(call.global(), operands.left.value)->size})));
}

void onIntegers(Call& call) { giveOnIntegers(call, checkedOperands(call, Metamethod::Mul)); }

void negate(Call& call) {
  const Integers operands = integersOf(call, checkedOperands(call, Metamethod::Unm));
  giveInCdata(call, operands.type, call.primitive() == Negate ? -operands.left : ~operands.left);
}

// `/` and `%` are C's, and give 2^63 for a divisor of zero as in LuaJIT. `//` is Lua's.
void divide(Call& call) {
  const auto [type, left, right] = integersOf(call, checkedOperands(call, Metamethod::Div));
  if (!call.branch(equals(right, 0))) return giveInCdata(call, type, compute(call.primitive(), left, right));
  if (call.primitive() == Divide) call.fail("attempt to perform 'n//0'");
  giveInCdata(call, type, like(left, INT64_MIN));
}

// As in Lua, a negative count turns a shift round, and one of 64 or more gives 0.
void shift(Call& call) {
  Operands operands = checkedOperands(call, Metamethod::Shl);
  const Term given = bitcast(kInt64, integersOf(call, operands).right);
  if (operands.left.value.isCdata()) operands.right = operands.left;
  const Integers shifted = integersOf(call, operands);
  const Term count = call.primitive() == ShiftLeft ? given : -given;
  const bool goes_left = call.branch(count >= 0);
  const Term distance = goes_left ? count : -count;
  const Term result = compute(goes_left ? ShiftLeft : ShiftRight, shifted.left, distance & 63);
  giveInCdata(call, shifted.type, select(isBelow(distance, like(distance, 64)), result, like(result, 0)));
}

uint64_t unsignedPower(uint64_t base, uint64_t exponent) {
  uint64_t result = 1;
  for (; exponent != 0; exponent /= 2, base *= base) result *= exponent % 2 != 0 ? base : 1;
  return result;
}

// With a negative exponent the result is a fraction, truncated.
uint64_t signedPower(int64_t base, int64_t exponent) {
  if (exponent >= 0 || base == 1 || base == -1) return unsignedPower(base, exponent);
  return base == 0 ? INT64_MAX : 0;
}

void power(Call& call) {
  const auto [type, left, right] = integersOf(call, checkedOperands(call, Metamethod::Pow));
  const auto function =
      type->format.isSigned() ? reinterpret_cast<int64_t>(signedPower) : reinterpret_cast<int64_t>(unsignedPower);
  giveInCdata(call, type,
              call.apply(CallHost, left.format, {call.constant(kInt64, function), left, right},
                         static_cast<int64_t>(numeric::Purity::Pure)));
}

Term compare(Call& call, const Operands& operands) {
  if (operands.are(Sort::Number)) {
    const Integers integers = integersOf(call, operands);
    return test(call.primitive(), integers.left, integers.right);
  }
  const Term left = addressOf(call, operands.left);
  return test(call.primitive(), left, addressOf(call, operands.right));
}

void order(Call& call) { call.giveBoolean(compare(call, checkedOperands(call, Metamethod::Lt))); }

bool namesNoConstant(Call& call, const Argument& name, const Argument& other) {
  return name.value.isString() && !constantIn(call, typeOrNull(call.global(), other.value), name);
}

// Equality never fails. Other cdata are equal if they are at the same address.
void equal(Call& call) {
  const Operands operands = operandsOf(call);
  const auto& [left, right, left_sort, right_sort] = operands;
  if (operands.are(Sort::Number) && (namesNoConstant(call, left, right) || namesNoConstant(call, right, left)))
    return call.giveConstant(Value::ofBoolean(false));
  const bool are_objects =
      left.value.isCdata() && right.value.isCdata() && left_sort != Sort::Number && right_sort != Sort::Number;
  if (!operands.are(Sort::Number) && !operands.are(Sort::Pointer) && !are_objects)
    return call.giveConstant(Value::ofBoolean(false));
  call.giveBoolean(compare(call, operands));
}

constexpr Operation kOperations[] = {
    operation("cdata.__add", add, Add),
    operation("cdata.__sub", subtract, Subtract),
    operation("cdata.__mul", onIntegers, Multiply),
    operation("cdata.__div", divide, Quotient),
    operation("cdata.__mod", divide, Remainder),
    operation("cdata.__idiv", divide, Divide),
    operation("cdata.__pow", power),
    operation("cdata.__unm", negate, Negate),
    operation("cdata.__band", onIntegers, And),
    operation("cdata.__bor", onIntegers, Or),
    operation("cdata.__bxor", onIntegers, Xor),
    operation("cdata.__bnot", negate, Xor),
    operation("cdata.__shl", shift, ShiftLeft),
    operation("cdata.__shr", shift, ShiftRight),
    operation("cdata.__eq", equal, Equal),
    operation("cdata.__lt", order, Less),
    operation("cdata.__le", order, LessEqual),
};

}  // namespace

constinit const Operations kOperatorMetamethods = kOperations;

bool hasPredefinedOperator(const Global* global, Metamethod event, const Value& left, const Value& right) {
  const Sort a = sortOf(global, left, right);
  const Sort b = sortOf(global, right, left);
  if (a == Sort::Other || b == Sort::Other) return false;
  if (a == Sort::Number && b == Sort::Number) return true;
  if (a != b) {
    const bool steps = event == Metamethod::Add || (event == Metamethod::Sub && a == Sort::Pointer);
    return steps && steppedType(global, a == Sort::Pointer ? left : right) != nullptr && !left.isString() &&
           !right.isString();
  }
  if (event == Metamethod::Sub) {
    const Type* stepped = steppedType(global, left);
    return stepped != nullptr && stepped->size != 0 && areOrdered(global, left, right);
  }
  return event == Metamethod::Eq ||
         ((event == Metamethod::Lt || event == Metamethod::Le) && areOrdered(global, left, right));
}

}  // namespace limb::vm::ffi
