// What the elementary functions of float lanes share. Each is a range reduction and then a series, with no table.
//
// The series are Taylor's, cut where the next term falls below the accuracy that was asked for, which is in bits.
#pragma once

#include <cmath>
#include <numbers>

#include "vm/numeric/operations.h"

namespace limb::vm::numeric {

constexpr double kInfinity = __builtin_inf();

struct Layout {
  int fraction_bits;
  int bias;
  // ln 2 in two parts. The first is short enough that its product with any exponent is exact.
  double ln2_high;
  double ln2_low;

  int fullAccuracy() const { return fraction_bits + 3; }
  // Adding it rounds a small number to an integer, which the low bits of the sum then hold.
  double roundingOffset() const { return std::ldexp(1.5, fraction_bits); }
  // Past this exponent a power of two is infinite, or below its negative, zero.
  int exponentLimit() const { return bias + fraction_bits + 3; }
};

inline Layout layoutOf(const Term& x) {
  constexpr long double kLn2 = std::numbers::ln2_v<long double>;
  constexpr auto kSplit = [](int fraction_bits, int bias, int64_t scale) {
    const double high = static_cast<double>(static_cast<int64_t>(kLn2 * scale)) / static_cast<double>(scale);
    return Layout{fraction_bits, bias, high, static_cast<double>(kLn2 - high)};
  };
  constexpr Layout kSingle = kSplit(23, 127, int64_t{1} << 15);
  constexpr Layout kDouble = kSplit(52, 1023, int64_t{1} << 32);
  return x.format.bits == 32 ? kSingle : kDouble;
}

inline Term bitsOf(const Term& x) { return bitcast(x.format.asSigned(), x); }

// Runs a formula and keeps only its result in the machine.
template <typename Formula>
Term scoped(const Term& model, Formula formula) {
  Term result = model.machine->variable(model);
  const size_t mark = model.machine->mark();
  Machine::assign(result, formula());
  model.machine->release(mark);
  return result;
}

// The sum of coefficient(k) * x^(k - first) for k from first to last.
template <typename Coefficient>
Term series(const Term& x, int first, int last, Coefficient coefficient) {
  return scoped(x, [&] {
    Term sum = like(x, coefficient(last));
    for (int k = last - 1; k >= first; --k) sum = sum * x + coefficient(k);
    return sum;
  });
}

inline double inverseFactorial(int k) {
  double factorial = 1;
  for (int factor = 2; factor <= k; ++factor) factorial *= factor;
  return 1 / factorial;
}

inline int accuracyAt(Call& call, int index, const Term& x) {
  if (!call.hasArgument(index)) return layoutOf(x).fullAccuracy();
  const int64_t bits = call.fix(indexAt(call, index));
  if (bits != 6 && bits != 12 && bits != 18) call.fail("the accuracy is 6, 12 or 18 bits");
  return static_cast<int>(bits);
}

template <Term (*kFunction)(const Term&, int)>
void elementary(Call& call) {
  const Term x = self(call);
  call.giveBox(kFunction(x, accuracyAt(call, 1, x)));
}

Term naturalExponential(const Term& x, int accuracy);

}  // namespace limb::vm::numeric
