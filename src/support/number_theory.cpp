// Divisors, inverses and roots of integers of several words. See words.h.
#include <utility>

#include "support/words.h"

namespace limb::support {
namespace {

// Euclid's algorithm on (modulus, a). Each remainder is a multiple of `a`, modulo the modulus, and the factors' signs
// alternate. So only their sizes are kept, which stay within the modulus.
class Euclid {
 public:
  Euclid(const Word* modulus, const Word* a, int count) : count_(count) {
    copy(remainder_, modulus, count);
    copy(next_remainder_, a, count);
    fill(factor_, 0, count);
    fill(next_factor_, 0, count);
    next_factor_[0] = 1;
  }

  void run(bool keeps_factors) {
    for (int used = 0; (used = significantWords(next_remainder_, count_)) != 0;) {
      Word quotient[kMaxWords];
      const int length = significantWords(remainder_, count_) > used ? significantWords(remainder_, count_) : used;
      fill(quotient, 0, count_);
      divide(quotient, remainder_, remainder_, length, next_remainder_, used);
      fill(remainder_ + used, 0, count_ - used);
      std::swap(remainder_, next_remainder_);
      if (keeps_factors) stepFactors(quotient);
    }
  }

  const Word* divisor() const { return remainder_; }
  const Word* factor() const { return factor_; }
  bool isFactorNegative() const { return is_negative_; }

 private:
  void stepFactors(const Word* quotient) {
    Word product[kMaxWords];
    multiply(product, quotient, next_factor_, count_);
    add(factor_, factor_, product, count_);
    std::swap(factor_, next_factor_);
    is_negative_ = !is_negative_;
  }

  int count_;
  Word storage_[4][kMaxWords];
  Word* remainder_ = storage_[0];
  Word* next_remainder_ = storage_[1];
  Word* factor_ = storage_[2];
  Word* next_factor_ = storage_[3];
  bool is_negative_ = true;
};

}  // namespace

void greatestCommonDivisor(Word* result, const Word* a, const Word* b, int count) {
  Euclid euclid(a, b, count);
  euclid.run(false);
  copy(result, euclid.divisor(), count);
}

bool invertModulo(Word* result, const Word* a, const Word* modulus, int count) {
  Euclid euclid(modulus, a, count);
  euclid.run(true);
  if (bitLength(euclid.divisor(), count) != 1) return false;
  if (euclid.isFactorNegative() && !isZero(euclid.factor(), count)) {
    subtract(result, modulus, euclid.factor(), count);
  } else {
    copy(result, euclid.factor(), count);
  }
  return true;
}

// Newton's method from above, where each step is smaller than the last until the root is reached.
void squareRoot(Word* result, const Word* a, int count) {
  Word root[kMaxWords];
  const int half_length = (bitLength(a, count) + 1) / 2;
  fill(root, 0, count);
  if (half_length != 0) root[half_length / kWordBits] = Word{1} << half_length % kWordBits;
  while (!isZero(root, count)) {
    Word next[kMaxWords];
    divide(next, nullptr, a, count, root, count);
    add(next, next, root, count);
    shiftRight(next, next, count, 1);
    if (compareUnsigned(next, root, count) >= 0) break;
    copy(root, next, count);
  }
  copy(result, root, count);
}

}  // namespace limb::support
