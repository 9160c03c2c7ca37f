// sin, cos, tan, tanh and atan2 for float lanes.
#include "vm/numeric/machine/evaluate.h"
#include "vm/numeric/simd/series.h"

namespace limb::vm::numeric {
namespace {

using enum Primitive;
using std::numbers::pi;

// Half of pi in parts. All but the last have 33 bits, so their products with a number of quarter turns are exact, up to
// the largest angle.
constexpr double kHalfPi[] = {0x1.921fb544p+0, 0x1.0b4611a6p-34, 0x1.3198a2ep-69, 0x1.b839a252049c1p-104};
constexpr double kLargestAngle = 0x1p20;

double alternating(int k) { return k % 2 == 0 ? 1 : -1; }

// The last k at which `relative_size(k)` of a term still counts.
template <typename RelativeSize>
int lastTerm(int first, int accuracy, RelativeSize relative_size) {
  int last = first;
  while (relative_size(last + 1) > std::ldexp(0.5, -accuracy)) ++last;
  return last;
}

Term negatedIf(const Term& top_bit, const Term& x) {
  return bitcast(x.format, bitsOf(x) ^ (top_bit & x.machine->minimum(top_bit.format)));
}

// An angle from 0 up, as a number of quarter turns and a rest of at most an eighth of a turn either way.
struct Angle {
  Term quarters;
  Term sine;
  Term cosine;

  Angle(const Term& size, int accuracy) : quarters(size.machine->variable(bitsOf(size))) {
    const Term rest = scoped(size, [&] {
      Term wide = convert(size.format.withBits(64), size);
      const double offset = layoutOf(wide).roundingOffset();
      const Term offset_n = wide * (2 / pi) + offset;
      const Term n = offset_n - offset;
      Machine::assign(quarters, convert(quarters.format, bitsOf(offset_n)));
      for (int part = 0; part < (size.format.bits == 32 ? 3 : 4); ++part) wide = wide - n * kHalfPi[part];
      return convert(size.format, wide);
    });
    const Term square = rest * rest;
    const auto tail = [&](int odd) {
      const int last =
          lastTerm(1, accuracy, [=](int k) { return 1.5 * std::pow(pi / 4, 2 * k) * inverseFactorial(2 * k + odd); });
      return series(square, 1, last, [=](int k) { return alternating(k) * inverseFactorial(2 * k + odd); }) * square;
    };
    sine = rest + rest * tail(1);
    cosine = tail(0) + 1;
  }

  // The sine of the angle, after so many more quarter turns.
  Term sineAfter(int more) const {
    const Term turned = quarters + more;
    return negatedIf(turned << (turned.format.bits - 2), select(equals(turned & 1, 0), sine, cosine));
  }
};

Term sineOf(const Term& x, const Angle& angle) { return negatedIf(bitsOf(x), angle.sineAfter(0)); }
Term cosineOf(const Term& /*x*/, const Angle& angle) { return angle.sineAfter(1); }

Term tangentOf(const Term& x, const Angle& angle) {
  const Term is_even = equals(angle.quarters & 1, 0);
  return negatedIf(bitsOf(x), select(is_even, angle.sine, -angle.cosine) / select(is_even, angle.cosine, angle.sine));
}

// Larger angles need a thousand bits of pi, so the C library does those lanes.
template <Term (*kFormula)(const Term&, const Angle&), double (*kInLibrary)(double)>
void periodic(Call& call) {
  const Term x = self(call);
  const int accuracy = accuracyAt(call, 1, x);
  const Term size = compute(Abs, x);
  const Term is_large = size > kLargestAngle;
  if (!call.branch(anyLane(is_large))) return call.giveBox(kFormula(x, Angle(size, accuracy)));
  call.interpreter();
  const Term near = kFormula(x, Angle(select(is_large, like(x, 1), size), accuracy));
  Word far[kMaxLanes] = {};
  for (int lane = 0; lane < x.format.lanes; ++lane) {
    const double angle = decodeFloat(x.format, laneOf(x, lane));
    putLane(far, x.format, lane, encodeFloat(x.format, kInLibrary(angle)));
  }
  call.giveBox(select(is_large, call.constantWords(x.format, far), near));
}

// With t = e^(2x) - 1 it is t / (t + 2). Near 0 the subtraction would cancel, so there t has a series of its own.
Term hyperbolicTangent(const Term& x, int accuracy) {
  constexpr double kSmall = 0.7;
  constexpr double kSaturated = 20;
  const Term doubled = compute(Min, compute(Abs, x), like(x, kSaturated)) * 2;
  const int last = lastTerm(2, accuracy, [](int k) { return std::pow(kSmall, k - 1) * inverseFactorial(k); });
  const Term small = series(doubled, 2, last, inverseFactorial) * (doubled * doubled) + doubled;
  const Term large = scoped(x, [&] { return naturalExponential(doubled, accuracy + 1) - 1; });
  const Term t = select(doubled < kSmall, small, large);
  return compute(CopySign, t / (t + 2), x);
}

// For a ratio from 0 to 1. Past the tangent of pi / 8, it is measured from the diagonal.
Term arcTangent(const Term& ratio, int accuracy) {
  constexpr double kLargest = std::numbers::sqrt2 - 1;
  const Term is_steep = ratio > kLargest;
  const Term t = select(is_steep, (ratio - 1) / (ratio + 1), ratio);
  const Term square = t * t;
  const int last = lastTerm(1, accuracy, [](int k) { return 1.1 * std::pow(kLargest, 2 * k) / (2 * k + 1); });
  const Term tail = series(square, 1, last, [](int k) { return alternating(k) / (2 * k + 1); }) * square;
  return select(is_steep, like(t, pi / 4), like(t, 0)) + (t + t * tail);
}

// The special cases are those of C's atan2.
void angleOfPoint(Call& call) {
  const Term y = self(call);
  const Term x = operandAt(call, 1, y.format);
  const int accuracy = accuracyAt(call, 2, y);
  const Term height = compute(Abs, y);
  const Term width = compute(Abs, x);
  const Term is_tall = height > width;
  const Term ratio = scoped(y, [&] {
    const Term is_diagonal = equals(height, width);  // as two zeros are, and two infinities
    const Term one = like(y, 1);
    const Term shorter = select(is_diagonal, select(equals(height, 0), height, one), select(is_tall, width, height));
    return shorter / select(is_diagonal, one, select(is_tall, height, width));
  });
  const Term flat = scoped(y, [&] { return arcTangent(ratio, accuracy); });
  const Term acute = select(is_tall, like(y, pi / 2) - flat, flat);
  call.giveBox(compute(CopySign, select(bitsOf(x) < 0, like(y, pi) - acute, acute), y));
}

constexpr Operation kOperations[] = {
    {"simd.sin", kFloatLanes, periodic<sineOf, ::sin>},
    {"simd.cos", kFloatLanes, periodic<cosineOf, ::cos>},
    {"simd.tan", kFloatLanes, periodic<tangentOf, ::tan>},
    {"simd.tanh", kFloatLanes, elementary<hyperbolicTangent>},
    {"simd.atan2", kFloatLanes, angleOfPoint},
};

}  // namespace

constinit const Operations kTrigonometricOperations = kOperations;

}  // namespace limb::vm::numeric
