// LuaJIT's `bit`. Numbers are taken as 32 bits and come back signed. Cdata makes an operation one on 64 bits.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "vm/ffi/data/operations.h"
#include "vm/lib/luajit/luajit.h"
#include "vm/numeric/machine/evaluate.h"

namespace limb::vm {
namespace {

using namespace numeric;
using enum Primitive;

constexpr Format kInt32 = kInt64.withBits(32);
// Adding it leaves a float's nearest integer in its low bits.
constexpr double kRoundingBias = 0x1.8p52;
constexpr int kMostHexadecimalDigits = 254;

// The type of the first `count` arguments together, or null for 32 bits.
ffi::Type* wideTypeOf(Call& call, int count) {
  const ffi::Registry& registry = ffi::registryOf(call.global());
  ffi::Type* type = nullptr;
  for (int index = 0; index < count && type != registry.uint64_type; ++index) {
    const Argument argument = call.argument(index);
    if (argument.value.isCdata())
      type = ffi::placeOf(call, argument).type->format == kUint64 ? registry.uint64_type : registry.int64_type;
  }
  return type;
}

Term operandAt(Call& call, int index, ffi::Type* wide_type) {
  call.blame(luaL_argerror, index + 1);
  Argument argument = call.argument(index);
  if (Value number; argument.value.isString() && toNumber(argument.value, &number)) {
    call.interpreter();
    argument.value = number;
  }
  if (!argument.value.isNumber() && !argument.value.isCdata()) call.failType(argument, "number");
  if (wide_type != nullptr) return ffi::toScalar(call, wide_type, argument);
  return convert(kInt32, argument.value.isFloat() ? bitcast(kInt64, call.payload(argument) + kRoundingBias)
                                                  : ffi::toIndex(call, argument));
}

void giveBits(Call& call, ffi::Type* wide_type, const Term& bits) {
  wide_type != nullptr ? ffi::giveInCdata(call, wide_type, bits) : call.giveNumber(bits);
}

void toBit(Call& call) { call.giveNumber(operandAt(call, 0, nullptr)); }

void unary(Call& call) {
  ffi::Type* type = wideTypeOf(call, 1);
  const Term operand = operandAt(call, 0, type);
  giveBits(call, type, call.primitive() == ByteSwap ? compute(ByteSwap, operand) : ~operand);
}

void combine(Call& call) {
  ffi::Type* type = nullptr;
  for (int index = 0; index < call.argumentCount(); ++index) {
    if (type == nullptr && call.argument(index).value.isCdata()) type = wideTypeOf(call, call.argumentCount());
  }
  Term result = call.variable(operandAt(call, 0, type));
  for (int index = 1; index < call.argumentCount(); ++index) {
    const size_t mark = call.mark();
    Call::assign(result, compute(call.primitive(), result, operandAt(call, index, type)));
    call.release(mark);
  }
  giveBits(call, type, result);
}

void shift(Call& call) {
  ffi::Type* type = wideTypeOf(call, 1);
  const Term operand = operandAt(call, 0, type);
  giveBits(
      call, type,
      compute(call.primitive(), operand, convert(kInt64, operandAt(call, 1, nullptr) & (operand.format.bits - 1))));
}

// A negative count asks for capitals.
size_t writeHexadecimal(char* text, uint64_t bits, int64_t count) {
  const char* digits = count < 0 ? "0123456789ABCDEF" : "0123456789abcdef";
  const size_t length = std::min<int64_t>(std::abs(count), kMostHexadecimalDigits);
  for (size_t place = length; place-- > 0; bits >>= 4) text[place] = digits[bits & 15];
  return length;
}

void toHexadecimal(Call& call) {
  lua_State* state = call.interpreter();
  const Term operand = operandAt(call, 0, wideTypeOf(call, 1));
  const int64_t count =
      call.hasArgument(1) ? signExtendLane(kInt32, operandAt(call, 1, nullptr).words[0]) : operand.format.bits / 4;
  char text[kMostHexadecimalDigits];
  lua_pushlstring(state, text, writeHexadecimal(text, operand.words[0], count));
  call.gavePushed();
}

// The fast forms take only numbers.

bool tryBits(const Value& value, uint32_t* bits) {
  *bits = static_cast<uint32_t>(value.isFloat() ? std::bit_cast<uint64_t>(value.number + kRoundingBias) : value.bits);
  return value.isNumber();
}

int giveSigned(Value* results, uint64_t bits) { return giveInteger(results, static_cast<int32_t>(bits)); }

template <Primitive kPrimitive>
int fastUnary(lua_State*, const Value* arguments, int count, Value* results) {
  uint32_t bits = 0;
  if (count == 0 || !tryBits(arguments[0], &bits)) return kDeclined;
  return giveSigned(results, kPrimitive == ByteSwap ? __builtin_bswap32(bits) : kPrimitive == Xor ? ~bits : bits);
}

template <Primitive kPrimitive>
int fastCombine(lua_State*, const Value* arguments, int count, Value* results) {
  uint32_t result = 0;
  if (count == 0 || !tryBits(arguments[0], &result)) return kDeclined;
  for (int index = 1; index < count; ++index) {
    uint32_t bits = 0;
    if (!tryBits(arguments[index], &bits)) return kDeclined;
    result = kPrimitive == And ? result & bits : kPrimitive == Or ? result | bits : result ^ bits;
  }
  return giveSigned(results, result);
}

template <Primitive kPrimitive>
int fastShift(lua_State*, const Value* arguments, int count, Value* results) {
  uint32_t bits = 0;
  uint32_t distance = 0;
  if (count < 2 || !tryBits(arguments[0], &bits) || !tryBits(arguments[1], &distance)) return kDeclined;
  const int places = static_cast<int>(distance & 31);
  if (kPrimitive == RotateLeft || kPrimitive == RotateRight)
    return giveSigned(results, std::rotl(bits, kPrimitive == RotateLeft ? places : -places));
  return giveSigned(results, kPrimitive == ShiftLeft    ? bits << places
                             : kPrimitive == ShiftRight ? bits >> places
                                                        : static_cast<int32_t>(bits) >> places);
}

int fastToHexadecimal(lua_State* state, const Value* arguments, int count, Value* results) {
  uint32_t bits = 0;
  uint32_t digits = 8;
  if (count == 0 || !tryBits(arguments[0], &bits) || (count > 1 && !tryBits(arguments[1], &digits))) return kDeclined;
  char text[kMostHexadecimalDigits];
  return giveObject(results,
                    tryMakeString(state->global, text, writeHexadecimal(text, bits, static_cast<int32_t>(digits))));
}

template <Primitive kPrimitive>
constexpr Operation combining(const char* name) {
  return ffi::operation(name, combine, kPrimitive).withFastForm(fastCombine<kPrimitive>);
}

template <Primitive kPrimitive>
constexpr Operation shifting(const char* name) {
  return ffi::operation(name, shift, kPrimitive).withFastForm(fastShift<kPrimitive>);
}

constexpr Operation kFunctions[] = {
    ffi::operation("bit.tobit", toBit).withFastForm(fastUnary<None>),
    ffi::operation("bit.tohex", toHexadecimal).withFastForm(fastToHexadecimal),
    ffi::operation("bit.bnot", unary, Xor).withFastForm(fastUnary<Xor>),
    ffi::operation("bit.bswap", unary, ByteSwap).withFastForm(fastUnary<ByteSwap>),
    combining<And>("bit.band"),
    combining<Or>("bit.bor"),
    combining<Xor>("bit.bxor"),
    shifting<ShiftLeft>("bit.lshift"),
    shifting<ShiftRight>("bit.rshift"),
    shifting<ShiftRightSigned>("bit.arshift"),
    shifting<RotateLeft>("bit.rol"),
    shifting<RotateRight>("bit.ror"),
};

}  // namespace

int openBitModule(lua_State* state) {
  push(state, Value::ofObject(newOwnedTable(state, std::size(kFunctions))));
  ffi::setOperations(state, kFunctions);
  return 1;
}

}  // namespace limb::vm
