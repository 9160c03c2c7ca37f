// What the machine's primitives compute. Results are written to words that start as zeros.
#pragma once

#include "vm/numeric/machine/machine.h"

namespace limb::vm::numeric {

void evaluate(const Step& step, Word* result);

// One lane or scalar of up to 64 bits. The bits above it are unspecified.
Word computeLane(Primitive primitive, Format format, Word a, Word b);
Word convertLane(Format from, Word lane, Format to);
// One integer lane or scalar, of any width. `format` is that of `a`, and `b` has the same unless it is a shift's count.
void evaluateInteger(Primitive primitive, Format format, const Word* a, const Word* b, Word* result);
// Primitive::Convert for one lane or scalar.
void convertScalar(Format from, const Word* value, Format to, Word* result);
// The commonest steps on lanes or scalars of a type that C++ has. False for any other.
bool evaluateDirectly(const Step& step, Word* result);
// The primitives that take an address.
void evaluateAccess(const Step& step, Word* result);
void evaluateHostCall(const Step& step, Word* result);

// For lanes of at most 64 bits. A scalar stands for all lanes.
inline Word laneOf(const Term& term, int index) {
  const unsigned bit = term.format.isVector() ? index * term.format.bits : 0;
  return term.words[bit / 64] >> bit % 64 & support::lowMask(term.format.bits);
}
inline void putLane(Word* words, Format format, int index, Word lane) {
  const unsigned bit = index * format.bits;
  words[bit / 64] |= (lane & support::lowMask(format.bits)) << bit % 64;
}
void splatLane(Word* words, Format vector, Word lane);
inline int64_t signExtendLane(Format format, Word lane) {
  return static_cast<int64_t>(lane << (64 - format.bits)) >> (64 - format.bits);
}

double decodeFloat(Format format, Word lane);
Word encodeFloat(Format format, double value);

}  // namespace limb::vm::numeric
