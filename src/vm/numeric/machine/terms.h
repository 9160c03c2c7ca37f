// Formulas over the machine's terms. A plain number beside a term takes that term's format.
#pragma once

#include <type_traits>

#include "vm/numeric/machine/machine.h"

namespace limb::vm::numeric {

inline const Term& like(const Term& /*model*/, const Term& term) { return term; }
template <typename Number, typename = std::enable_if_t<std::is_arithmetic_v<Number>>>
Term like(const Term& model, Number number) {
  return model.machine->constant(model.format, number);
}

// A step whose result has the format of `a`, and one that gives a condition.
Term compute(Primitive primitive, const Term& a);
Term compute(Primitive primitive, const Term& a, const Term& b);
Term test(Primitive primitive, const Term& a, const Term& b);

#define LIMB_TERM_OPERATOR(symbol, step, primitive)     \
  template <typename Right>                             \
  Term operator symbol(const Term& a, const Right& b) { \
    return step(Primitive::primitive, a, like(a, b));   \
  }
LIMB_TERM_OPERATOR(+, compute, Add)
LIMB_TERM_OPERATOR(-, compute, Subtract)
LIMB_TERM_OPERATOR(*, compute, Multiply)
LIMB_TERM_OPERATOR(/, compute, Divide)
LIMB_TERM_OPERATOR(%, compute, Modulo)
LIMB_TERM_OPERATOR(&, compute, And)
LIMB_TERM_OPERATOR(|, compute, Or)
LIMB_TERM_OPERATOR(^, compute, Xor)
LIMB_TERM_OPERATOR(<, test, Less)
LIMB_TERM_OPERATOR(<=, test, LessEqual)
LIMB_TERM_OPERATOR(>, test, Greater)
LIMB_TERM_OPERATOR(>=, test, GreaterEqual)
#undef LIMB_TERM_OPERATOR

template <typename Right>
Term equals(const Term& a, const Right& b) {
  return test(Primitive::Equal, a, like(a, b));
}
template <typename Right>
Term differs(const Term& a, const Right& b) {
  return test(Primitive::NotEqual, a, like(a, b));
}

inline Term operator-(const Term& a) { return compute(Primitive::Negate, a); }
inline Term operator~(const Term& a) { return a ^ -1; }
Term operator<<(const Term& a, int count);
Term operator>>(const Term& a, int count);  // keeps the sign of a signed term

Term select(const Term& condition, const Term& a, const Term& b);
Term convert(Format format, const Term& a);
Term bitcast(Format format, const Term& a);
inline Term asUnsigned(const Term& a) { return bitcast(a.format.asUnsigned(), a); }
// Whether 0 <= index < limit, for a limit that is not negative.
Term isBelow(const Term& index, const Term& limit);
// Between integer formats: the nearest value, and whether that is the value itself.
Term saturate(Format format, const Term& a);
Term fits(Format format, const Term& a);

// `scalar` in each of the lanes; itself for 0 lanes.
Term splat(int lanes, const Term& scalar);
Term extract(const Term& vector, int lane);
// These take a mask, or a single condition.
Term maskBits(const Term& mask);  // as a u64
Term anyLane(const Term& mask);
Term allLanes(const Term& mask);

Term load(Format format, const Term& address, Region region);
void store(const Term& address, const Term& value, Region region);

}  // namespace limb::vm::numeric
