// Expands a wide product into 64x64 products and carry chains, by long multiplication. Limbs that only extend the ones
// below them are left out.
//
// A row is one limb of b times all of a. Each of its products is two limbs wide, so those of a's even limbs lie side by
// side without overlapping, and can be added into the sum along one carry chain, each just as it is made. The odd limbs
// take a second chain. A row so needs only two registers beyond the sum and the operands. A sign-extended operand is
// multiplied as unsigned, and the sum corrected afterwards.
#include <algorithm>

#include "dag/tuning.h"
#include "legalize/actions.h"
#include "legalize/integer/limbs.h"

namespace limb::legalize {
namespace {

// The value is `limbs`, unsigned, less 2^(64 * limbs.size()) when `sign` is -1.
struct Factor {
  Parts limbs;
  Ref sign;
};

Factor factorOf(Lowering& lowering, Parts limbs) {
  Ref sign = limbs.back();
  if (limbs.size() == 1 || !lowering.known(sign).fitsSigned(1)) return {limbs, lowering.i64(0)};
  while (limbs.size() > 1 && limbs.back() == sign) limbs.resize(limbs.size() - 1);
  return {limbs, sign};
}

struct Term {
  Ref a;
  Ref b;
  Ref low = kNoRef;
  Ref high = kNoRef;
};

class Sum {
 public:
  Sum(Lowering& lowering, int count) : lowering_(lowering), zero_(lowering.i64(0)), limbs_(count, zero_) {}

  const Parts& limbs() const { return limbs_; }

  // Adds row * factor from limb `position` up. The sum so far must be below 2^(64 * (position + row.size())).
  void addRow(int position, const Parts& row, Ref factor) {
    // The chain that reaches the highest limb goes first, while that limb is still 0.
    for (int first : {(row.size() - 1) % 2, row.size() % 2}) {
      Term terms[Parts::kCapacity / 2];
      int count = 0;
      for (int i = first; i < row.size(); i += 2) terms[count++] = {row[i], factor};
      addTerms(position + first, {terms, static_cast<size_t>(count)}, position + row.size() + 1);
    }
  }

  // Each product of two different limbs is made once and doubled; then come the squares of the limbs.
  void addSquare(const Parts& a) {
    for (int i = 0; i + 1 < a.size(); i++) addRow(2 * i + 1, a.slice(i + 1, a.size() - i - 1), a[i]);
    Chain doubling(lowering_);
    for (Ref& limb : limbs_) limb = doubling.add(limb, limb);
    Term squares[Parts::kCapacity];
    for (int i = 0; i < a.size(); i++) squares[i] = {a[i], a[i]};
    addTerms(0, {squares, static_cast<size_t>(a.size())}, 2 * a.size());
  }

  // Subtracts value & mask from limb `position` up.
  void subtractMasked(int position, Parts value, Ref mask) {
    if (isZero(lowering_, mask)) return;
    value.resize(limbs_.size() - position, zero_);
    for (Ref& limb : value) limb = lowering_.binary(Op::And, limb, mask);
    Chain chain(lowering_);
    for (int i = 0; i < value.size(); i++) limbs_[position + i] = chain.subtract(limbs_[position + i], value[i]);
  }

 private:
  bool fitsOneLimb(const Term& term) const {
    return lowering_.known(term.a).unsigned_bits + lowering_.known(term.b).unsigned_bits <= kLimbBits;
  }

  void multiply(Term& term, bool needs_high) {
    if (term.low != kNoRef) return;
    term.low = lowering_.binary(Op::Mul, term.a, term.b);
    term.high = needs_high && !fitsOneLimb(term) ? lowering_.binary(Op::MulHighU, term.a, term.b) : zero_;
  }

  // Adds products that lie side by side from limb `position` up. Nothing carries into limb `end`.
  void addTerms(int position, std::span<Term> terms, int end) {
    if (terms.empty()) return;
    if (end > limbs_.size()) end = limbs_.size();
    int count = static_cast<int>(terms.size());
    // A product that would disturb the carry is made before the chain starts.
    for (int i = 0; i < count && position + 2 * i < end; i++) {
      bool needs_high = position + 2 * i + 1 < end;
      bool is_flagless = needs_high && !fitsOneLimb(terms[i]) && lowering_.target().hasFlaglessMultiply();
      if (!is_flagless) multiply(terms[i], needs_high);
    }
    Chain chain(lowering_);
    for (int i = 0; position + i < end; i++) {
      Ref addend = zero_;
      if (i < 2 * count) {
        multiply(terms[i / 2], true);
        addend = i % 2 == 0 ? terms[i / 2].low : terms[i / 2].high;
      }
      limbs_[position + i] = chain.add(limbs_[position + i], addend);
    }
  }

  Lowering& lowering_;
  Ref zero_;
  Parts limbs_;
};

bool areSame(const Parts& a, const Parts& b) { return std::ranges::equal(a.span(), b.span()); }

int productsNeeded(int a_count, int b_count, int count) {
  int products = 0;
  for (int i = 0; i < b_count; i++) products += a_count < count - i ? a_count : count - i;
  return products;
}

Parts multiplyByCall(Lowering& lowering, const Parts& a, const Parts& b, int count) {
  bool is_full = a.size() + b.size() <= count;
  Parts left = a;
  Parts right = b;
  if (!is_full) {
    left.resize(count, lowering.i64(0));
    right.resize(count, lowering.i64(0));
  }
  int operands = left.size() + right.size();
  int results = is_full ? operands : count;
  Ref scratch = lowering.scratch((operands + results) * kLimbBytes);
  storeScratch(lowering, scratch, 0, left);
  storeScratch(lowering, scratch, left.size(), right);
  Ref result = addressOfLimb(lowering, scratch, operands);
  Ref second = addressOfLimb(lowering, scratch, left.size());
  Ref left_count = lowering.i64(left.size());
  if (is_full) {
    lowering.call(kVoid, support::multiplyFull, {result, scratch, left_count, second, lowering.i64(right.size())},
                  kScratchEffects);
  } else {
    lowering.call(kVoid, support::multiply, {result, scratch, second, left_count}, kScratchEffects);
  }
  return loadScratch(lowering, scratch, operands, results);
}

// Whether `factor` should supply the one limb of each row: the shorter does, for fewer rows. That limb must be in a
// register while the other operand's can be read from memory, so a constant is best as the other.
bool goesByRowsOf(const Lowering& lowering, const Factor& factor, const Factor& other) {
  if (factor.limbs.size() != other.limbs.size()) return factor.limbs.size() < other.limbs.size();
  return lowering.isConstant(other.limbs.back()) && !lowering.isConstant(factor.limbs.back());
}

bool isSignedLimb(const Lowering& lowering, const Factor& factor) {
  return factor.limbs.size() == 1 && isSignOf(lowering, factor.sign, factor.limbs[0]);
}

Parts multiplySignedLimbs(Lowering& lowering, Ref a, Ref b, int count) {
  Parts product{lowering.binary(Op::Mul, a, b)};
  if (lowering.known(a).signed_bits + lowering.known(b).signed_bits > kLimbBits) {
    product.push(lowering.binary(Op::MulHighS, a, b));
  }
  product.resize(count, signOf(lowering, product.back()));
  return product;
}

}  // namespace

Ref multiplyLimbs(Lowering& lowering, const Operation& operation) {
  int count = wordsFor(operation.type.bits);
  Factor a = factorOf(lowering, limbsOf(lowering, operation.a()));
  Factor b = factorOf(lowering, limbsOf(lowering, operation.b()));
  if (goesByRowsOf(lowering, a, b)) std::swap(a, b);
  bool is_signed = !isZero(lowering, a.sign) || !isZero(lowering, b.sign);
  if (is_signed && isSignedLimb(lowering, a) && isSignedLimb(lowering, b)) {
    return fromLimbs(lowering, operation.type, multiplySignedLimbs(lowering, a.limbs[0], b.limbs[0], count));
  }
  Parts whole_b = b.limbs;
  whole_b.resize(count, b.sign);
  if (productsNeeded(a.limbs.size(), b.limbs.size(), count) > dag::tuning::kMaxInlineProducts) {
    a.limbs.resize(isZero(lowering, a.sign) ? a.limbs.size() : count, a.sign);
    Parts product = multiplyByCall(lowering, a.limbs, isZero(lowering, b.sign) ? b.limbs : whole_b, count);
    return fromLimbs(lowering, operation.type, product);
  }

  Sum sum(lowering, count);
  if (a.limbs.size() > 1 && areSame(a.limbs, b.limbs)) {
    sum.addSquare(a.limbs);
  } else {
    for (int i = 0; i < b.limbs.size(); i++) sum.addRow(i, a.limbs, b.limbs[i]);
  }
  sum.subtractMasked(a.limbs.size(), whole_b, a.sign);
  sum.subtractMasked(b.limbs.size(), a.limbs, b.sign);
  return lowering.join(operation.type, sum.limbs());
}

}  // namespace limb::legalize
