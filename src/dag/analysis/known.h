// What is known about an integer without running the trace: single bits, a range, and how many bits it really needs.
//
// Many operations have a cheaper form for some values. `(h & 0xffff) % 7` cannot be negative, so it needs no correction
// for a sign; the product of two 64-bit values extended to 256 bits needs one multiplication, not ten. The builder
// works this out for each node from its operands, and guards add to it (facts.h).
#pragma once

#include "dag/ir/graph.h"

namespace limb::dag {

// Of a vector, it holds for each lane. Of a float, nothing is known.
struct Known {
  uint64_t zeros = 0;  // among the low 64 bits; no bit above the width is set in either mask
  uint64_t ones = 0;
  // The signed range. Above 64 bits it means something only while fitsSigned(64).
  int64_t low = INT64_MIN;
  int64_t high = INT64_MAX;
  uint16_t unsigned_bits = 0;  // the bits from here up are zero
  uint16_t signed_bits = 0;    // the value is the sign extension of this many bits

  bool fitsUnsigned(int bits) const { return unsigned_bits <= bits; }
  bool fitsSigned(int bits) const { return signed_bits <= bits; }
  bool isNonNegative(Type type) const { return unsigned_bits < type.bits; }
  bool isNonZero() const { return ones != 0 || low > 0 || high < 0; }
  bool isConstant() const { return low == high; }
  int trailingZeros() const { return ~zeros == 0 ? 64 : __builtin_ctzll(~zeros); }
};

inline Known nothingKnown(Type type) {
  const int64_t most = INT64_MAX >> (type.bits < 64 && type.bits > 0 ? 64 - type.bits : 0);
  return {0, 0, ~most, most, type.bits, type.bits};
}

// Makes each part of `known` as sharp as the others allow.
void sharpen(Known& known, int bits);
// Adds what `more` says of the same value.
void combine(Known& known, const Known& more, int bits);

// What follows for `node` from what is known of its operands, in `known` by reference.
Known inferKnown(const Graph& graph, const Node& node, const Known* known);

}  // namespace limb::dag
