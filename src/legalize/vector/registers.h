// Moves bytes between vector registers, which is all that splitting and widening a vector comes down to.
//
// A vector that fits in a register lies at the bottom of the smallest one that holds it, and a larger one fills as many
// of the widest as it needs. Either way its bytes are contiguous and those after them are unspecified, whatever the
// lane type. So slices, concatenations, shuffles and truncations are one problem here: which byte goes where.
#pragma once

#include "legalize/lowering.h"

namespace limb::legalize::vector {

constexpr int kBlockBytes = 16;  // the smallest register, and the reach of most shuffles in a larger one
constexpr int kMaxRegisterBytes = 64;
constexpr int kMaxLanes = 64;
constexpr int kAnyByte = -1;
constexpr Type kMaskRegister = Type::vector(kBool, kMaxLanes);

constexpr Type registerOf(Type lane, int bytes) {
  return Type::vector(lane, (bytes < kBlockBytes ? kBlockBytes : bytes) * 8 / lane.bits);
}
constexpr Type withWidth(Type type, int bits) { return type.withLane(Type::integer(bits)); }
constexpr Type integersLike(Type type) { return withWidth(type, type.bits); }
constexpr Type withLanes(Type type, int lanes) { return Type::vector(type, lanes); }
constexpr int laneBytes(Type type) { return type.bits / 8; }
constexpr int64_t signBit(Type type) { return static_cast<int64_t>(uint64_t{1} << (type.bits - 1)); }

// Where each byte of one register comes from: a byte of the first source, then of the second, or kAnyByte.
struct Picks {
  int size = 0;
  int8_t from[kMaxRegisterBytes] = {};

  template <typename Function>
  static Picks of(int size, Function source) {
    Picks picks{size};
    for (int byte = 0; byte < size; ++byte) picks.from[byte] = static_cast<int8_t>(source(byte));
    return picks;
  }
  static Picks of(const dag::Graph& graph, Ref constant);

  template <typename Function>
  bool all(Function holds) const {
    for (int byte = 0; byte < size; ++byte) {
      if (from[byte] != kAnyByte && !holds(byte, from[byte])) return false;
    }
    return true;
  }
  bool hasOneSource() const {
    return all([&](int, int source) { return source < size; });
  }
  bool movesWhole(int element_bytes) const;
  int sourceOf(int element, int element_bytes) const;  // in elements, or kAnyByte; requires movesWhole
};

template <typename Function>
Ref laneConstant(Lowering& lowering, Type type, Function value_of_lane) {
  uint64_t words[kMaxLanes] = {};
  for (int lane = 0; lane < type.lanes; ++lane) {
    const int bit = lane * type.bits;
    words[bit / 64] |= (static_cast<uint64_t>(value_of_lane(lane)) & dag::lowMask(type.bits)) << bit % 64;
  }
  return lowering.constantWords(type, {words, static_cast<size_t>(type.wordCount())});
}

// The `index`th piece of a register, as a register of another type. Piece 0 costs nothing.
Ref view(Lowering& lowering, Type type, Ref source, int index = 0);
// The same bytes in lanes of another type, for a vector of any size.
Ref recast(Lowering& lowering, Type lane, Ref value);

// The sources have the size of the result.
Ref pick(Lowering& lowering, Type type, Ref first, Ref second, Picks picks);

// A vector of any type whose byte i is byte from[i] of the sources, which are registers of one size laid end to end.
Ref collect(Lowering& lowering, Type type, const Parts& sources, const int16_t* from);

template <typename Function>
Ref collectBy(Lowering& lowering, Type type, const Parts& sources, Function source_of_byte) {
  int16_t from[kMaxLanes * 8];
  for (int byte = 0; byte < type.byteCount(); ++byte) from[byte] = static_cast<int16_t>(source_of_byte(byte));
  return collect(lowering, type, sources, from);
}

Ref bytesAt(Lowering& lowering, Type type, Ref value, int offset);   // a vector from within another
Ref scalarAt(Lowering& lowering, Type type, Ref value, int offset);  // the offset is a multiple of the scalar's size
Ref fromScalar(Lowering& lowering, Ref scalar);                      // a register with the scalar at its bottom

// A register with the lowest `bytes` of `low`, a power of two, and then as many of `high`.
Ref concatenate(Lowering& lowering, Ref low, Ref high, int bytes);

enum class Range : uint8_t { Signed, Unsigned };

// Narrows signed integers to the lanes of `type`, saturating to the range. Those of 64 bits must fit in 32.
Ref pack(Lowering& lowering, Type type, Ref value, Range range = Range::Signed);

}  // namespace limb::legalize::vector
