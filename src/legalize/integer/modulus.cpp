// Unsigned division of a wide integer by a constant, where one exact reciprocal (reciprocal.h) is not the best way.
//
// A modulus just under a power of two is *folded*: with m = 2^k - c, the part of x above bit k counts only c times, so
// it is multiplied by c and added to the rest. Any other uses Barrett's method, which estimates the quotient from the
// upper part of x alone. Both leave less than twice the modulus, and one subtraction finishes.
#include "legalize/integer/modulus.h"

#include <algorithm>
#include <optional>

#include "dag/tuning.h"
#include "legalize/actions.h"
#include "legalize/integer/limbs.h"

namespace limb::legalize {
namespace {

using support::Word;

// The modulus is 2^bits - gap.
struct Fold {
  int bits;
  Word gap;

  // How long the part above `bits` is, once it has been multiplied.
  int foldedBits(int length) const { return length - bits + support::bitLength(&gap, 1); }
  bool isLast(int length) const { return foldedBits(length) <= bits - 2; }
  int lengthAfter(int length) const { return std::max(bits, foldedBits(length)) + 1; }
};

std::optional<Fold> foldFor(const dag::Graph& graph, Ref modulus) {
  const std::span<const Word> words = graph.wordsOf(modulus);
  const int count = static_cast<int>(words.size());
  const int bits = support::bitLength(words.data(), count);
  Word gap[support::kMaxWords];
  support::negate(gap, words.data(), count);
  support::zeroExtend(gap, bits, count);
  if (support::significantWords(gap, count) != 1) return std::nullopt;
  const Fold fold{bits, gap[0]};
  int length = graph.typeOf(modulus).bits;
  for (int folds = 1; folds <= dag::tuning::kMaxFolds; ++folds, length = fold.lengthAfter(length)) {
    if (length > bits && fold.isLast(length)) return fold;
    if (fold.lengthAfter(length) >= length) break;
  }
  return std::nullopt;
}

Type typeFor(int bits) { return typeOfLimbs(wordsFor(bits)); }

Ref constantOf(Lowering& lowering, Type type, const Word* words, int count) {
  return lowering.constantWords(type, {words, static_cast<size_t>(std::min(count, type.wordCount()))});
}

Ref foldOnce(Lowering& lowering, Ref x, int length, Fold fold) {
  const Type type = typeFor(fold.lengthAfter(length));
  const Ref upper = lowering.resize(Op::ZeroExtend, typeFor(length - fold.bits), lowering.shift(Op::Shr, x, fold.bits));
  Word mask[support::kMaxWords];
  support::fill(mask, ~Word{0}, type.wordCount());
  support::zeroExtend(mask, fold.bits, type.wordCount());
  const Ref lower = lowering.binary(Op::And, lowering.resize(Op::ZeroExtend, type, x),
                                    constantOf(lowering, type, mask, type.wordCount()));
  const Ref product =
      lowering.binary(Op::Mul, lowering.resize(Op::ZeroExtend, type, upper), constantOf(lowering, type, &fold.gap, 1));
  return lowering.binary(Op::Add, lower, product);
}

struct Reduced {
  Ref was_below;
  Ref value;
};

// For x under twice the modulus.
Reduced subtractOnce(Lowering& lowering, Ref x, Ref modulus, Type result) {
  const Ref wide = lowering.resize(Op::ZeroExtend, lowering.typeOf(x), modulus);
  const Ref is_below = lowering.compare(Condition::LessU, x, wide);
  const Ref lowered = lowering.binary(Op::Sub, x, wide);
  const Type narrow =
      typeFor(support::bitLength(lowering.graph().wordsOf(modulus).data(), lowering.typeOf(modulus).wordCount()));
  const Ref value = lowering.select(is_below, lowering.resize(Op::ZeroExtend, narrow, x),
                                    lowering.resize(Op::ZeroExtend, narrow, lowered));
  return {is_below, lowering.resize(Op::ZeroExtend, result, value)};
}

}  // namespace

bool hasFoldingModulus(const Target&, const dag::Graph& graph, const Operation& operation) {
  return graph.isConstant(operation.b()) && foldFor(graph, operation.b());
}

Ref remainderByFolding(Lowering& lowering, const Operation& operation) {
  const Fold fold = foldFor(lowering.graph(), operation.b()).value_or(Fold{});
  Ref x = operation.a();
  int length = unsignedBitsOf(lowering, limbsOf(lowering, x, Op::ZeroExtend));
  // The same at a border of limbs takes no shifts.
  const int padding = -fold.bits & (kLimbBits - 1);
  const Fold aligned{fold.bits + padding, fold.gap << padding};
  if (aligned.gap >> padding == fold.gap && !fold.isLast(length) && aligned.lengthAfter(length) < length) {
    x = foldOnce(lowering, x, length, aligned);
    length = aligned.lengthAfter(length);
  }
  for (bool is_done = length <= fold.bits; !is_done; length = fold.lengthAfter(length)) {
    is_done = fold.isLast(length);
    x = foldOnce(lowering, x, length, fold);
  }
  return subtractOnce(lowering, x, operation.b(), operation.type).value;
}

// With n bits in x and k in m, the estimate is (x >> k - 2) * (2^(n + 1) / m) >> n - k + 3. Each of the two truncations
// takes less than a half off the exact quotient, so its floor is right or one short.
Ref divideByEstimate(Lowering& lowering, const Operation& operation, int dividend_bits) {
  const std::span<const Word> divisor = lowering.graph().wordsOf(operation.b());
  const int count = static_cast<int>(divisor.size());
  const int divisor_bits = support::bitLength(divisor.data(), count);
  const int length = std::max(dividend_bits, divisor_bits);
  const int kept_bits = length - divisor_bits + 2;
  Word inverse[support::kMaxWords] = {};
  inverse[(length + 1) / kLimbBits] = Word{1} << (length + 1) % kLimbBits;
  support::divide(inverse, nullptr, inverse, count + 1, divisor.data(), count);

  const Type product_type = typeFor(2 * kept_bits + 1);
  const Ref upper =
      lowering.resize(Op::ZeroExtend, product_type, lowering.shift(Op::Shr, operation.a(), divisor_bits - 2));
  const Ref product = lowering.binary(Op::Mul, upper, constantOf(lowering, product_type, inverse, count + 1));
  const Ref estimate = lowering.shift(Op::Shr, product, kept_bits + 1);
  const auto cut = [&](Ref value) { return lowering.resize(Op::ZeroExtend, typeFor(divisor_bits + 1), value); };
  const Ref rest =
      lowering.binary(Op::Sub, cut(operation.a()), lowering.binary(Op::Mul, cut(estimate), cut(operation.b())));
  const Reduced reduced = subtractOnce(lowering, rest, operation.b(), operation.type);
  if (operation.op == Op::RemU) return reduced.value;
  const Ref shortfall = lowering.convert(Op::ZeroExtend, operation.type, lowering.invert(reduced.was_below));
  return lowering.binary(Op::Add, lowering.resize(Op::ZeroExtend, operation.type, estimate), shortfall);
}

}  // namespace limb::legalize
