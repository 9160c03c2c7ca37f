// Logic, shifts, rotations and bit counts, for integers and integer lanes. A count is one integer or a vector of them.
#include <bit>

#include "vm/numeric/operations.h"

namespace limb::vm::numeric {
namespace {

using enum Primitive;

Term countFor(Call& call, Format format) {
  if (format.isVector() && call.argument(1).value.tag == Tag::Vector) return integerLanesAt(call, 1, format.lanes);
  return integerAt(call, 1);
}

// The primitives take a scalar count as an i64, and a vector in the format of what is shifted.
Term asAmount(const Term& count, Format shifted) { return convert(count.format.isVector() ? shifted : kInt64, count); }

// The count is unsigned, and may be the width or more.
Term shiftOneWay(Primitive primitive, const Term& a, const Term& count) {
  const int last = a.format.bits - 1;
  if (primitive == ShiftRightSigned)
    return compute(primitive, a, asAmount(compute(Min, count, like(count, last)), a.format));
  return select(count <= last, compute(primitive, a, asAmount(count, a.format)), like(a, 0));
}

void shift(Call& call) {
  const Format format = operandFormat(call);
  const Term a = operandAt(call, 0, format);
  Term count = countFor(call, format);
  if (!count.format.isVector()) count = saturate(kInt64, count);
  const Term forward = shiftOneWay(call.primitive(), a, asUnsigned(count));
  if (!count.format.isSigned() || !call.branch(anyLane(count < 0))) return call.giveBox(forward);
  const Term backward = shiftOneWay(call.primitive() == ShiftLeft ? ShiftRight : ShiftLeft, a, asUnsigned(-count));
  call.giveBox(count.format.isVector() ? select(count < 0, backward, forward) : backward);
}

void rotate(Call& call) {
  const Term a = self(call);
  const Term count = countFor(call, a.format);
  const int width = a.format.bits;
  if (std::has_single_bit(a.format.bits)) {
    return call.giveBox(compute(call.primitive(), a, asAmount(count, a.format) & (width - 1)));
  }
  const Term wide_count = count.format.bits < 64 ? convert(kInt64, count) : count;
  call.giveBox(compute(call.primitive(), a, convert(kInt64, wide_count % width)));
}

void complement(Call& call) { call.giveBox(~self(call)); }

void countBits(Call& call) {
  const Term count = compute(call.primitive(), self(call));
  if (count.format.isVector()) return call.giveBox(count);
  call.giveNumber(convert(kInt64, asUnsigned(count)));
}

void swapBytes(Call& call) {
  const Term a = self(call);
  if (a.format.bits % 8 != 0) call.fail("%s is not a whole number of bytes", nameOf(a.format).text);
  call.giveBox(a.format.bits == 8 ? a : compute(ByteSwap, a));
}

constexpr Operation kOperations[] = {
    {"limb.__band", kIntegral | kMasks, binary, And},
    {"limb.__bor", kIntegral | kMasks, binary, Or},
    {"limb.__bxor", kIntegral | kMasks, binary, Xor},
    {"limb.__bnot", kIntegral | kMasks, complement},
    {"limb.__shl", kIntegral, shift, ShiftLeft},
    {"limb.__shr", kIntegral, shift, ShiftRight},
    {"limb.sar", kIntegral, shift, ShiftRightSigned},
    {"limb.rotl", kIntegral, rotate, RotateLeft},
    {"limb.rotr", kIntegral, rotate, RotateRight},
    {"limb.clz", kIntegral, countBits, LeadingZeros},
    {"limb.ctz", kIntegral, countBits, TrailingZeros},
    {"limb.popcount", kIntegral, countBits, Popcount},
    {"limb.bswap", kIntegral, swapBytes},
};

}  // namespace

constinit const Operations kBitOperations = kOperations;

}  // namespace limb::vm::numeric
