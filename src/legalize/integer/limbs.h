// Integers as lists of i64 limbs, lowest first: getting and making them, and the carry chains on them.
//
// The limbs are separate nodes so that they fold and die separately. The upper limbs of a zero-extended value are the
// constant 0, and the additions and products that would use them are never emitted.
#pragma once

#include "legalize/lowering.h"
#include "support/words.h"

namespace limb::legalize {

using support::wordsFor;

constexpr int kLimbBits = support::kWordBits;
constexpr int kLimbBytes = kLimbBits / 8;

constexpr Type typeOfLimbs(int count) { return Type::integer(count * kLimbBits); }
constexpr Op extensionFor(bool is_signed) { return is_signed ? Op::SignExtend : Op::ZeroExtend; }

inline bool isZero(const Lowering& lowering, Ref legal) {
  return lowering.isConstant(legal) && lowering.graph()[legal].immediate == 0;
}

// The limbs of any integer, with the bits beyond its width as the extension has them, and as many as asked for.
Parts limbsOf(Lowering& lowering, Ref value, Op extension, int count);
Parts limbsOf(Lowering& lowering, Ref value, Op extension = Op::AnyExtend);
Ref fromLimbs(Lowering& lowering, Type type, const Parts& limbs);  // truncates

Ref signOf(Lowering& lowering, Ref limb);  // 0 or -1
bool isSignOf(const Lowering& lowering, Ref upper, Ref limb);
Parts withoutLeadingZeros(const Lowering& lowering, Parts limbs);  // leaves one limb at least
int unsignedBitsOf(const Lowering& lowering, const Parts& limbs);

// At any width: a's sign in every bit, and -a where such a sign is -1.
inline Ref signBits(Lowering& lowering, Ref a) { return lowering.shift(Op::Sar, a, lowering.typeOf(a).bits - 1); }
inline Ref negateIf(Lowering& lowering, Ref a, Ref sign) {
  return lowering.binary(Op::Sub, lowering.binary(Op::Xor, a, sign), sign);
}

// The steps of one carry chain. Their operands must exist before the first, or their code would come between the steps.
class Chain {
 public:
  explicit Chain(Lowering& lowering) : lowering_(lowering), carry_(lowering.constant(kBool, 0)) {}

  Ref add(Ref a, Ref b);
  Ref subtract(Ref a, Ref b);
  Ref carry() const { return carry_; }

 private:
  Lowering& lowering_;
  Ref carry_;
};

// For library calls.
void storeScratch(Lowering& lowering, Ref scratch, int first_limb, const Parts& limbs);
Parts loadScratch(Lowering& lowering, Ref scratch, int first_limb, int count);
Ref addressOfLimb(Lowering& lowering, Ref scratch, int limb);

}  // namespace limb::legalize
