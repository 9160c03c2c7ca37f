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
void loadVector(Call& call) {
  const Format format = call.ownType();
  const Elements elements =
      call.argument(0).value.isString() ? stringAt(call, 0, format.lane()) : asLanes(call, arrayAt(call, 0), format);
  const Term offset = indexAt(call, 1) - 1;
  const bool is_inside = call.branch(elements.holds(offset, format.lanes), checkFor(call, 2));
  const Term address = elements.address(offset);
  if (!call.hasArgument(2)) {
    if (!is_inside) failRange(call, elements, offset, format.lanes);
    return call.giveBox(load(format, address, elements.region));
  }
  const Term mask = maskAt(call, 2, format.lanes);
  if (is_inside) return call.giveBox(select(mask, load(format, address, elements.region), call.constant(format, 0)));
  requireActiveLanes(call, elements, offset, mask);
  call.giveBox(call.apply(MaskedLoad, format, {address, mask}, static_cast<int64_t>(elements.region)));
}

void storeVector(Call& call) {
  const Term vector = self(call);
  const int lanes = vector.format.lanes;
  const Elements elements = asLanes(call, writableArrayAt(call, 1), vector.format);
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
