// The formulas that several operations share.
#include "vm/numeric/machine/terms.h"

#include <cstring>

#include "vm/numeric/machine/evaluate.h"

namespace limb::vm::numeric {

using enum Primitive;

Term compute(Primitive primitive, const Term& a) { return a.machine->apply(primitive, a.format, {a}); }

Term compute(Primitive primitive, const Term& a, const Term& b) {
  if (a.machine->isDirect(a.format))
    return a.machine->word(a.format, computeLane(primitive, a.format, *a.words, *b.words));
  return a.machine->apply(primitive, a.format, {a, b});
}

Term test(Primitive primitive, const Term& a, const Term& b) {
  if (a.machine->isDirect(a.format))
    return a.machine->word(kBoolean, computeLane(primitive, a.format, *a.words, *b.words));
  return a.machine->apply(primitive, a.format.condition(), {a, b});
}

Term operator<<(const Term& a, int count) { return compute(ShiftLeft, a, a.machine->constant(kInt64, count)); }

Term operator>>(const Term& a, int count) {
  return compute(a.format.isSigned() ? ShiftRightSigned : ShiftRight, a, a.machine->constant(kInt64, count));
}

Term select(const Term& condition, const Term& a, const Term& b) {
  return a.machine->apply(Select, a.format, {condition, a, b});
}

Term convert(Format format, const Term& a) {
  if (format.bits == a.format.bits && format.isFloat() == a.format.isFloat()) return bitcast(format, a);
  if (a.machine->isDirect(format) && a.format.bits <= 64)
    return a.machine->word(format, convertLane(a.format, *a.words, format));
  return a.machine->apply(Convert, format, {a});
}

Term bitcast(Format format, const Term& a) {
  const bool differs_in_sign_alone =
      format.asUnsigned() == a.format.asUnsigned() && format.isFloat() == a.format.isFloat();
  return differs_in_sign_alone ? Term{a.machine, a.words, format, a.node} : a.machine->apply(Bitcast, format, {a});
}

Term isBelow(const Term& index, const Term& limit) { return asUnsigned(index) < asUnsigned(limit); }

Term saturate(Format format, const Term& a) {
  Term clamped = a;
  const bool is_narrower = format.magnitudeBits() < a.format.magnitudeBits();
  if (is_narrower) clamped = compute(Min, clamped, convert(a.format, a.machine->maximum(format)));
  if (a.format.isSigned() && (is_narrower || !format.isSigned())) {
    clamped = compute(Max, clamped, convert(a.format, a.machine->minimum(format)));
  }
  return convert(format, clamped);
}

Term fits(Format format, const Term& a) {
  const int source_bits = a.format.magnitudeBits();
  if (format.magnitudeBits() >= source_bits) {
    return a.format.isSigned() && !format.isSigned() ? a >= 0 : a.machine->constant(a.format.condition(), 1);
  }
  if (a.format.isSigned() && format.isSigned()) return equals(convert(a.format, convert(format, a)), a);
  return equals(asUnsigned(a) >> format.magnitudeBits(), 0);
}

Term splat(int lanes, const Term& scalar) {
  return lanes == 0 ? scalar : scalar.machine->apply(Splat, scalar.format.withLanes(lanes), {scalar});
}

Term extract(const Term& vector, int lane) {
  return vector.machine->apply(Extract, vector.format.lane(), {vector}, lane);
}

Term maskBits(const Term& mask) { return convert(kUint64, bitcast(kUint64.withBits(mask.format.laneCount()), mask)); }

Term anyLane(const Term& mask) { return mask.format.isVector() ? differs(maskBits(mask), 0) : mask; }

Term allLanes(const Term& mask) {
  if (!mask.format.isVector()) return mask;
  return equals(maskBits(mask), static_cast<int64_t>(support::lowMask(mask.format.lanes)));
}

Term load(Format format, const Term& address, Region region) {
  if (address.machine->isDirect(format) && (format.bits == 32 || format.bits == 64)) {
    const auto* place = reinterpret_cast<const char*>(*address.words);
    Word value = 0;
    format.bits == 64 ? std::memcpy(&value, place, 8) : std::memcpy(&value, place, 4);
    return address.machine->word(format, value);
  }
  return address.machine->apply(Load, format, {address}, static_cast<int64_t>(region));
}

void store(const Term& address, const Term& value, Region region) {
  if (address.machine->isRecorded()) {
    address.machine->apply(Store, kNothing, {address, value}, static_cast<int64_t>(region));
  } else {
    std::memcpy(reinterpret_cast<char*>(*address.words), value.words, value.format.byteCount());
  }
}

}  // namespace limb::vm::numeric
