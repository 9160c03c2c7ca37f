// Loading, storing, gathering and scattering vectors. Only the lanes that a mask leaves on are checked.
#include "vm/numeric/array/array.h"
#include "vm/numeric/operations.h"

namespace limb::vm::numeric {
namespace {

using enum Primitive;

Elements asLanes(Call& call, const Elements& elements, Format vector) {
  if (elements.element != vector.lane()) {
    call.fail("%s needs an array of %s elements, not of %s", nameOf(vector).text, nameOf(vector.lane()).text,
              nameOf(elements.element).text);
  }
  return elements;
}

// A load and a store also take f32 lanes to and from an f16 array. In memory, those are vectors of their bits.
bool convertsHalves(const Elements& elements, Format vector) {
  return elements.element == kFloat16 && vector.lane() == kFloat32;
}

Elements asLanesOrHalves(Call& call, const Elements& elements, Format vector) {
  return convertsHalves(elements, vector) ? elements : asLanes(call, elements, vector);
}

constexpr int kDroppedBits = 23 - 10;
constexpr int kBiasChange = (127 - 15) << 23;
constexpr int kLeastNormalHalf = kBiasChange + (1 << 23);
constexpr int kInfiniteHalf = 0x7c00;
constexpr int kHalfSign = 0x8000;

Term fromHalves(const Term& halves) {
  const Format floats = kFloat32.withLanes(halves.format.lanes);
  const Term bits = convert(floats.asSigned(), halves);
  const Term size = bits & (kHalfSign - 1);
  const Term normal =
      (size << kDroppedBits) + select(size < kInfiniteHalf, like(bits, kBiasChange), like(bits, 2 * kBiasChange));
  const Term subnormal = bitcast(bits.format, convert(floats, size) * 0x1p-24);
  return bitcast(floats, select(size < (1 << 10), subnormal, normal) | (bits & kHalfSign) << 16);
}

// Rounds to the nearest, and to even. A sum with 0.5 does that for a subnormal, and leaves it in the low bits.
Term toHalves(const Term& floats) {
  const Term bits = bitcast(floats.format.asSigned(), floats);
  const Term size = bits & INT32_MAX;
  const Term rounded =
      (size - kBiasChange + ((1 << (kDroppedBits - 1)) - 1) + (size >> kDroppedBits & 1)) >> kDroppedBits;
  const Term half = like(floats, 0.5);
  const Term subnormal =
      bitcast(bits.format, bitcast(floats.format, compute(Min, size, like(size, kLeastNormalHalf))) + half) -
      bitcast(bits.format, half);
  const Term number = select(size < kLeastNormalHalf, subnormal, compute(Min, rounded, like(size, kInfiniteHalf)));
  const Term is_nan = size > bitcast(bits.format, like(floats, __builtin_inf()));
  return convert(bits.format.asUnsigned().withBits(16),
                 select(is_nan, like(size, kInfiniteHalf | 1 << 9), number) | (bits >> 16 & kHalfSign));
}

// For an access that reaches past the elements: its first and last active lanes must not.
void requireActiveLanes(Call& call, const Elements& elements, const Term& offset, const Term& mask) {
  const Term bits = maskBits(mask);
  const auto holds = [&](const Term& lane) {
    return elements.holds(offset + bitcast(kInt64, lane) * (elements.element.byteCount() / elements.stride), 1);
  };
  const Term is_inside = holds(compute(TrailingZeros, bits)) & holds(compute(LeadingZeros, bits) ^ 63);
  if (!call.branch(is_inside | equals(bits, 0))) failRange(call, elements, offset, mask.format.lanes);
}

Check checkFor(Call& call, int mask_index) {
  return call.argumentCount() > mask_index ? Check::Reserve : Check::Bounds;
}

// Lanes that are in bounds can be read whatever the mask says, which is faster than a masked load and cannot be seen.
Term loadLanes(Call& call, const Elements& elements, Format format) {
  const Term offset = indexAt(call, 1) - 1;
  const bool is_inside = call.branch(elements.holds(offset, format.lanes), checkFor(call, 2));
  const Term address = elements.address(offset);
  if (!call.hasArgument(2)) {
    if (!is_inside) failRange(call, elements, offset, format.lanes);
    return load(format, address, elements.region);
  }
  const Term mask = maskAt(call, 2, format.lanes);
  if (is_inside) return select(mask, load(format, address, elements.region), call.constant(format, 0));
  requireActiveLanes(call, elements, offset, mask);
  return call.apply(MaskedLoad, format, {address, mask}, static_cast<int64_t>(elements.region));
}

void loadVector(Call& call) {
  const Format format = call.ownType();
  const Elements elements = call.argument(0).value.isString() ? stringAt(call, 0, format.lane())
                                                              : asLanesOrHalves(call, arrayAt(call, 0), format);
  call.giveBox(convertsHalves(elements, format)
                   ? fromHalves(loadLanes(call, elements, format.asUnsigned().withBits(16)))
                   : loadLanes(call, elements, format));
}

void storeVector(Call& call) {
  const Term given = self(call);
  const int lanes = given.format.lanes;
  const Elements elements = asLanesOrHalves(call, writableArrayAt(call, 1), given.format);
  const Term vector = convertsHalves(elements, given.format) ? toHalves(given) : given;
  const Term offset = indexAt(call, 2) - 1;
  const bool is_inside = call.branch(elements.holds(offset, lanes), checkFor(call, 3));
  if (call.hasArgument(3)) {
    const Term mask = maskAt(call, 3, lanes);
    if (!is_inside || !call.branch(allLanes(mask))) {
      if (!is_inside) requireActiveLanes(call, elements, offset, mask);
      call.apply(MaskedStore, kNothing, {elements.address(offset), vector, mask});
      return;
    }
  }
  if (!is_inside) failRange(call, elements, offset, lanes);
  call.apply(Store, kNothing, {elements.address(offset), vector});
}

struct Indexed {
  Term offsets;
  Term mask;
};

// From the index vector and the optional mask after it. Offsets have 32 bits where those are enough.
Indexed indexedAt(Call& call, int index, const Elements& elements, int lanes) {
  const Term indices = integerLanesAt(call, index, lanes);
  const Term mask =
      call.hasArgument(index + 1) ? maskAt(call, index + 1, lanes) : call.constant(indices.format.condition(), 1);
  const bool is_short = indices.format.bits <= 32 && call.branch(elements.length <= INT32_MAX);
  const Format offset = kInt64.withBits(is_short ? 32 : 64);
  const Term offsets = convert(offset.withLanes(lanes), indices) - 1;
  if (call.branch(anyLane(mask & ~isBelow(offsets, splat(lanes, convert(offset, elements.length)))))) {
    call.fail("an index is out of range (1 to %lld)", static_cast<long long>(elements.length.words[0]));
  }
  return {offsets, mask};
}

void gather(Call& call) {
  const Format format = call.ownType();
  const Elements elements = asLanes(call, arrayAt(call, 0), format);
  const Indexed indexed = indexedAt(call, 1, elements, format.lanes);
  call.giveBox(call.apply(Gather, format, {elements.data, indexed.offsets, indexed.mask},
                          static_cast<int64_t>(elements.region)));
}

void scatter(Call& call) {
  const Term vector = self(call);
  const Elements elements = asLanes(call, writableArrayAt(call, 1), vector.format);
  const Indexed indexed = indexedAt(call, 2, elements, vector.format.lanes);
  call.apply(Scatter, kNothing, {elements.data, indexed.offsets, vector, indexed.mask});
}

constexpr Operation kOperations[] = {
    {"simd.load", kVectors, loadVector, Role::TypeFunction},
    {"simd.gather", kVectors, gather, Role::TypeFunction},
    {"simd.store", kVectors, storeVector},
    {"simd.scatter", kVectors, scatter},
};

}  // namespace

constinit const Operations kVectorMemoryOperations = kOperations;

}  // namespace limb::vm::numeric
