// exp, log and pow for float lanes, with no branch or library call. Only the f64 power fuses a multiplication, since
// without FMA in the CPU that costs a call for each lane.
#include "vm/numeric/simd/series.h"

namespace limb::vm::numeric {
namespace {

using enum Primitive;
using std::numbers::ln2;

// e^r * 2^n, for |r| <= ln 2 / 2. `offset_n` is n plus the rounding offset. The scaling takes two steps, so that it
// reaches the subnormals and overflows as it should.
Term scaledExponential(const Term& r, const Term& offset_n, int accuracy) {
  const Layout layout = layoutOf(r);
  int degree = 1;
  for (double omitted = std::numbers::sqrt2 * ln2 * ln2 / 8; omitted > std::ldexp(1.0, -accuracy); ++degree) {
    omitted *= ln2 / 2 / (degree + 2);
  }
  const Term power = series(r, 2, degree, inverseFactorial) * (r * r) + r + 1;
  const Term twice_biased = asUnsigned(bitsOf(offset_n) - bitsOf(like(r, layout.roundingOffset())) + 2 * layout.bias);
  const Term half = twice_biased >> 1;
  const Term scaled = power * bitcast(r.format, half << layout.fraction_bits);
  return scaled * bitcast(r.format, (twice_biased - half) << layout.fraction_bits);
}

// NaN passes through.
Term clamped(const Term& x, double limit) { return compute(Min, compute(Max, x, like(x, -limit)), like(x, limit)); }

// e^(x + correction), where the correction is tiny.
Term exponential(const Term& x, const Term* correction, int accuracy) {
  const Layout layout = layoutOf(x);
  const Term bounded = clamped(x, layout.exponentLimit() * ln2);
  const Term offset_n = bounded * std::numbers::log2e + layout.roundingOffset();
  const Term n = offset_n - layout.roundingOffset();
  const Term coarse = bounded - n * layout.ln2_high;
  const Term fine = n * layout.ln2_low;
  return scaledExponential(coarse - (correction != nullptr ? fine - *correction : fine), offset_n, accuracy);
}

Term binaryExponential(const Term& x, int accuracy) {
  const Layout layout = layoutOf(x);
  const Term bounded = clamped(x, layout.exponentLimit());
  const Term offset_n = bounded + layout.roundingOffset();
  return scaledExponential((bounded - (offset_n - layout.roundingOffset())) * ln2, offset_n, accuracy);
}

// x = 2^exponent * (1 + f), with 1 + f between sqrt(1/2) and sqrt(2). Then ln(1 + f) = 2 atanh(s) = s * (2 + tail).
struct Logarithm {
  Term exponent;
  Term f;
  Term s;
  Term tail;

  Logarithm(const Term& x, int accuracy) {
    const Layout layout = layoutOf(x);
    const int fraction_bits = layout.fraction_bits;
    const Term is_subnormal = x < std::ldexp(1.0, 1 - layout.bias);
    const Term bits = bitsOf(select(is_subnormal, x * std::ldexp(1.0, fraction_bits), x));
    const Term one = bitsOf(like(x, 1));
    const Term biased =
        bitcast(bits.format, asUnsigned(bits + (one - bitsOf(like(x, std::numbers::sqrt2 / 2)))) >> fraction_bits);
    const double offset = layout.roundingOffset();
    exponent = bitcast(x.format, biased + bitsOf(like(x, offset))) -
               select(is_subnormal, like(x, offset + layout.bias + fraction_bits), like(x, offset + layout.bias));
    f = bitcast(x.format, bits - (biased << fraction_bits) + one) - 1;
    s = f / (f + 2);
    constexpr double kLargestSquare = 0.02944;
    int last = 1;
    for (double power = kLargestSquare * kLargestSquare; power / (2 * last + 3) > std::ldexp(0.9, -accuracy); ++last) {
      power *= kLargestSquare;
    }
    const Term square = s * s;
    tail = series(square, 1, last, [](int k) { return 2.0 / (2 * k + 1); }) * square;
  }

  // 2s = f - s f, and starting from the exact f hides most of the rounding in s.
  Term ofFraction() const { return f - s * (f - tail); }
};

// Replaces the results for zero, infinity, negative numbers and NaN.
Term withEdges(const Term& x, const Term& logarithm) {
  const Term edge = select(equals(x, 0), like(x, -kInfinity), select(x < 0, like(x, __builtin_nan("")), x));
  return select((x > 0) & (x < kInfinity), logarithm, edge);
}

Term naturalLogarithm(const Term& x, int accuracy) {
  const Layout layout = layoutOf(x);
  const Logarithm parts(x, accuracy);
  const Term small = parts.ofFraction() + parts.exponent * layout.ln2_low;
  return withEdges(x, parts.exponent * layout.ln2_high + small);
}

Term binaryLogarithm(const Term& x, int accuracy) {
  const Logarithm parts(x, accuracy);
  return withEdges(x, parts.ofFraction() * std::numbers::log2e + parts.exponent);
}

Term decimalLogarithm(const Term& x, int accuracy) { return naturalLogarithm(x, accuracy) * std::numbers::log10e; }

Term fused(const Term& a, const Term& b, const Term& c) { return a.machine->apply(Fma, a.format, {a, b, c}); }

// An error in y ln x is multiplied by up to 745, so for f64 that product is carried as the sum of two floats.
Term extendedPower(const Term& x, const Term& y) {
  const Layout layout = layoutOf(x);
  Term correction = x.machine->variable(x);
  const Term product = scoped(x, [&] {
    const Logarithm parts(x, layout.fullAccuracy() + 8);
    const Term divisor = parts.f + 2;
    const Term s_error = (fused(-parts.s, divisor, parts.f) - parts.s * (parts.f - (divisor - 2))) / divisor;
    const Term whole = parts.exponent * layout.ln2_high;
    const Term twice_s = parts.s + parts.s;
    const Term sum = whole + twice_s;
    const Term rest = (whole - sum + twice_s) + parts.exponent * layout.ln2_low + s_error * (parts.tail * 3 + 2) +
                      parts.s * parts.tail;
    const Term high = sum + rest;
    const Term rounded = y * withEdges(x, high);
    const Term error = fused(y, high, -rounded) + y * (sum - high + rest);
    Machine::assign(correction, select(compute(Abs, rounded) < 1000, error, like(x, 0)));
    return rounded;
  });
  return exponential(product, &correction, layout.fullAccuracy());
}

// For x >= 0. The logarithm needs more bits than the result, which a wider format gives cheaply where there is one.
Term positivePower(const Term& x, const Term& y, int accuracy) {
  constexpr int kGuardBits = 11;
  const int available = layoutOf(x).fullAccuracy();
  if (accuracy + kGuardBits <= available) {
    return naturalExponential(y * scoped(x, [&] { return naturalLogarithm(x, accuracy + kGuardBits); }), accuracy + 1);
  }
  if (x.format.bits == 64) return extendedPower(x, y);
  const Format wide = x.format.withBits(64);
  return convert(x.format, positivePower(convert(wide, x), convert(wide, y), accuracy + 2));
}

void power(Call& call) {
  const Term x = self(call);
  const Term y = operandAt(call, 1, x.format);
  call.giveBox(floatPower(x, y, accuracyAt(call, 2, x)));
}

constexpr Operation kOperations[] = {
    {"simd.exp", kFloatLanes, elementary<naturalExponential>},
    {"simd.exp2", kFloatLanes, elementary<binaryExponential>},
    {"simd.log", kFloatLanes, elementary<naturalLogarithm>},
    {"simd.log2", kFloatLanes, elementary<binaryLogarithm>},
    {"simd.log10", kFloatLanes, elementary<decimalLogarithm>},
    {"simd.pow", kFloatLanes, power},
};

}  // namespace

constinit const Operations kElementaryOperations = kOperations;

Term naturalExponential(const Term& x, int accuracy) { return exponential(x, nullptr, accuracy); }

// The special cases are those of C's pow.
Term floatPower(const Term& base, const Term& exponent, int accuracy) {
  if (accuracy == 0) accuracy = layoutOf(base).fullAccuracy();
  const Term size = compute(Abs, base);
  const Term magnitude = scoped(base, [&] { return positivePower(size, exponent, accuracy); });
  const Term half = exponent * 0.5;
  const Term is_integer = equals(compute(Truncate, exponent), exponent);
  const Term is_odd = is_integer & differs(compute(Truncate, half), half);
  const Term is_one = equals(exponent, 0) | equals(base, 1) | (equals(size, 1) & is_integer);
  const Term is_complex = (base < 0) & (base > -kInfinity) & ~is_integer;
  const Term real = select(is_one, like(base, 1), select(is_complex, like(base, __builtin_nan("")), magnitude));
  return select(is_odd, compute(CopySign, real, base), real);
}

}  // namespace limb::vm::numeric
