// The methods that only limb.int has. Most widen their operands so that nothing overflows, and leave it to the compiler
// to drop the limbs that are known to be zero.
#include <lua.hpp>

#include "vm/numeric/array/array.h"
#include "vm/numeric/operations.h"
#include "vm/object/string.h"

namespace limb::vm::numeric {
namespace {

using enum Primitive;

constexpr const char* kZeroDivisor = "division by zero";

Term doubled(const Term& a) { return convert(a.format.withBits(2 * a.format.bits), a); }

// With at least one more bit, and a whole number of words so that nothing needs masking.
Term withCarryRoom(const Term& a) { return convert(a.format.withBits(64 * support::wordsFor(a.format.bits + 1)), a); }

Term divisorAt(Call& call, int index, Format format) {
  const Term divisor = operandAt(call, index, format);
  requireDivisor(call, divisor, kZeroDivisor);
  return divisor;
}

void constructInteger(Call& call) { call.giveBox(construct(call, call.argument(1), call.ownType())); }

void withOverflow(Call& call) {
  const Term a = self(call);
  const Term b = operandAt(call, 1, a.format);
  const Primitive primitive = call.primitive();
  call.giveBox(compute(primitive, a, b));
  call.giveBoolean(test(primitive == Add        ? AddOverflows
                        : primitive == Subtract ? SubtractOverflows
                                                : MultiplyOverflows,
                        a, b));
}

void multiplySaturating(Call& call) {
  const Term a = self(call);
  const Term b = operandAt(call, 1, a.format);
  const Term limit = select((a ^ b) < 0, call.minimum(a.format), call.maximum(a.format));
  call.giveBox(select(test(MultiplyOverflows, a, b), limit, a * b));
}

void withCarry(Call& call) {
  const Term a = self(call);
  const Term left = withCarryRoom(asUnsigned(a));
  const Term right = withCarryRoom(asUnsigned(operandAt(call, 1, a.format)));
  const Term carry = call.hasArgument(2) ? indexAt(call, 2) : call.constant(kInt64, 0);
  if (!call.branch(asUnsigned(carry) <= 1)) call.fail("a carry is 0 or 1");
  const Term total =
      compute(call.primitive(), compute(call.primitive(), left, right), convert(left.format, convert(kBoolean, carry)));
  call.giveBox(convert(a.format, total));
  call.giveNumber(convert(kBoolean, total >> a.format.bits));
}

void multiplyWide(Call& call) {
  const Term a = self(call);
  if (2 * a.format.bits > kMaxIntegerBits) {
    call.fail("the product of two %s is wider than %d bits; use * and mul_high", nameOf(a.format).text,
              kMaxIntegerBits);
  }
  call.giveBox(doubled(a) * doubled(operandAt(call, 1, a.format)));
}

Term fixedProduct(Call& call, const Term& a) {
  const Term product = doubled(a) * doubled(operandAt(call, 1, a.format));
  const Term count = indexAt(call, 2);
  if (!call.branch(count >= 0)) call.fail("negative number of fraction bits");
  const int last = product.format.bits - 1;
  if (!call.branch(count <= last)) return a.format.isSigned() ? product >> last : like(product, 0);
  return compute(a.format.isSigned() ? ShiftRightSigned : ShiftRight, product, count);
}

void multiplyFixed(Call& call) {
  const Term a = self(call);
  call.giveBox(convert(a.format, fixedProduct(call, a)));
}

void multiplyFixedSaturating(Call& call) {
  const Term a = self(call);
  call.giveBox(saturate(a.format, fixedProduct(call, a)));
}

void divideAndModulo(Call& call) {
  const Term a = self(call);
  const Term b = divisorAt(call, 1, a.format);
  const Term quotient = a / b;
  call.giveBox(quotient);
  // The legalizer shares the quotient of a constant divisor, and knows how short its remainder is.
  call.giveBox(call.isRecorded() && call.isConstant(b) ? a % b : a - quotient * b);
}

void divideTruncating(Call& call) {
  const Term a = self(call);
  call.giveBox(compute(call.primitive(), a, divisorAt(call, 1, a.format)));
}

// Operands that are already reduced need no division.
void addModulo(Call& call) {
  const Term a = self(call);
  const Term b = operandAt(call, 1, a.format);
  const Term modulus = divisorAt(call, 2, a.format);
  if (call.branch((modulus >= 0) & isBelow(a, modulus) & isBelow(b, modulus))) {
    const Term room = modulus - b;
    return call.giveBox(select(a < room, a + b, a - room));
  }
  call.giveBox(convert(a.format, (withCarryRoom(a) + withCarryRoom(b)) % withCarryRoom(modulus)));
}

void giveProductModulo(Call& call) {
  const Term a = self(call);
  const Term b = operandAt(call, 1, a.format);
  call.giveBox(multiplyModulo(a, b, call.likelyConstant(divisorAt(call, 2, a.format))));
}

void powerModulo(Call& call) {
  const Term base = self(call);
  const Term exponent = integerAt(call, 1);
  const Term modulus = call.likelyConstant(divisorAt(call, 2, base.format));
  requireExponent(call, exponent);
  call.giveBox(raise(call, base, exponent, &modulus) % modulus);
}

Term magnitudeOf(const Term& a) { return a.format.isSigned() ? compute(Abs, a) : a; }

// The result has the sign of the modulus, as a floored remainder does.
void inverseModulo(Call& call) {
  call.interpreter();
  const Term a = self(call);
  const Term modulus = divisorAt(call, 1, a.format);
  const Term size = magnitudeOf(modulus);
  const Term zero = like(a, 0);
  const Term remainder = a % modulus;
  const Term residue = remainder + select(remainder < 0, size, zero);
  Word words[support::kMaxWords];
  if (!support::invertModulo(words, residue.words, size.words, a.format.wordCount()))
    return call.giveConstant(Value::nil());
  const Term inverse = call.constantWords(a.format, words);
  call.giveBox(inverse + select((modulus < 0) & differs(inverse, 0), modulus, zero));
}

void greatestCommonDivisor(Call& call) {
  call.interpreter();
  const Term a = self(call);
  Word words[support::kMaxWords];
  support::greatestCommonDivisor(words, magnitudeOf(a).words, magnitudeOf(operandAt(call, 1, a.format)).words,
                                 a.format.wordCount());
  const Term divisor = call.constantWords(a.format, words);
  if (call.branch(divisor < 0)) call.fail("overflow: the divisor does not fit in %s", nameOf(a.format).text);
  call.giveBox(divisor);
}

void squareRoot(Call& call) {
  call.interpreter();
  const Term a = self(call);
  if (call.branch(a < 0)) call.fail("a negative number has no square root");
  Word words[support::kMaxWords];
  support::squareRoot(words, a.words, a.format.wordCount());
  call.giveBox(call.constantWords(a.format, words));
}

void multiplyDivide(Call& call) {
  const Term a = self(call);
  const Term b = operandAt(call, 1, a.format);
  const Term divisor = divisorAt(call, 2, a.format);
  const Term quotient = doubled(a) * doubled(b) / doubled(divisor);
  if (!call.branch(fits(a.format, quotient)))
    call.fail("overflow: the quotient does not fit in %s", nameOf(a.format).text);
  call.giveBox(convert(a.format, quotient));
}

void toInteger(Call& call) {
  const Term a = self(call);
  if (!call.branch(fits(kInt64, a))) return call.giveConstant(Value::nil());
  call.giveNumber(convert(kInt64, a));
}

void toBits(Call& call) { call.giveNumber(convert(kInt64, self(call))); }

void toFloat(Call& call) { call.giveNumber(convert(kFloat64, self(call))); }

Format wholeBytes(Format format) { return format.withBits(8 * format.byteCount()); }

// Swaps the bytes unless the argument says "little".
Term inByteOrder(Call& call, int index, const Term& bytes) {
  if (call.hasArgument(index)) {
    if (!call.argument(index).value.isString()) call.failType(call.argument(index), "\"big\" or \"little\"");
    const String* order = call.pinnedArgument(index).string;
    if (order->view() == "little") return bytes;
    if (order->view() != "big") call.fail("byte order '%.40s' is not \"big\" or \"little\"", order->data());
  }
  return bytes.format.bits == 8 ? bytes : compute(ByteSwap, bytes);
}

Elements asBytes(Call& call, Elements elements, Format format) {
  if (elements.element != kUint8)
    call.fail("an array of u8 elements expected, not of %s", nameOf(elements.element).text);
  elements.element = wholeBytes(format);
  return elements;
}

// Of the bytes at the optional position.
Term addressAt(Call& call, int index, const Elements& bytes, Format format, const char* holder) {
  const Term offset = call.hasArgument(index) ? indexAt(call, index) - 1 : call.constant(kInt64, 0);
  if (!call.branch(bytes.holds(offset, 1))) {
    call.fail("%s is too short, or the position out of range: %s takes %d bytes", holder, nameOf(format).text,
              format.byteCount());
  }
  return bytes.address(offset);
}

void toBytes(Call& call) {
  const Term a = self(call);
  const Term bytes = inByteOrder(call, 1, convert(wholeBytes(a.format), a));
  if (call.hasArgument(2)) {
    const Elements target = asBytes(call, writableArrayAt(call, 2), a.format);
    call.apply(Store, kNothing, {addressAt(call, 3, target, a.format, "array"), bytes});
    return call.giveArgument(2);
  }
  lua_pushlstring(call.interpreter(), reinterpret_cast<const char*>(bytes.words), a.format.byteCount());
  call.gavePushed();
}

void fromBytes(Call& call) {
  const Format format = call.ownType();
  const bool is_array = arrayOf(call.argument(0).value) != nullptr;
  const Elements bytes = is_array ? asBytes(call, arrayAt(call, 0), format) : stringAt(call, 0, wholeBytes(format));
  const Term address = addressAt(call, 2, bytes, format, is_array ? "array" : "string");
  call.giveBox(convert(format, inByteOrder(call, 1, load(bytes.element, address, bytes.region))));
}

constexpr Operation kOperations[] = {
    {"int.__call", kIntegers, constructInteger, Role::TypeFunction},
    {"int.frombytes", kIntegers, fromBytes, Role::TypeFunction},
    {"int.add_overflow", kIntegers, withOverflow, Add},
    {"int.sub_overflow", kIntegers, withOverflow, Subtract},
    {"int.mul_overflow", kIntegers, withOverflow, Multiply},
    {"int.mul_sat", kIntegers, multiplySaturating},
    {"int.add_carry", kIntegers, withCarry, Add},
    {"int.sub_borrow", kIntegers, withCarry, Subtract},
    {"int.mul_wide", kIntegers, multiplyWide},
    {"int.mul_fixed", kIntegers, multiplyFixed},
    {"int.mul_fixed_sat", kIntegers, multiplyFixedSaturating},
    {"int.divmod", kIntegers, divideAndModulo},
    {"int.quot", kIntegers, divideTruncating, Quotient},
    {"int.rem", kIntegers, divideTruncating, Remainder},
    {"int.addmod", kIntegers, addModulo},
    {"int.mulmod", kIntegers, giveProductModulo},
    {"int.powmod", kIntegers, powerModulo},
    {"int.invmod", kIntegers, inverseModulo},
    {"int.gcd", kIntegers, greatestCommonDivisor},
    {"int.isqrt", kIntegers, squareRoot},
    {"int.muldiv", kIntegers, multiplyDivide},
    {"int.tointeger", kIntegers, toInteger},
    {"int.tobits", kIntegers, toBits},
    {"int.tofloat", kIntegers, toFloat},
    {"int.tobytes", kIntegers, toBytes},
};

}  // namespace

constinit const Operations kIntegerOperations = kOperations;

Term multiplyModulo(const Term& a, const Term& b, const Term& modulus) {
  return convert(a.format, doubled(a) * doubled(b) % doubled(modulus));
}

}  // namespace limb::vm::numeric
