// Integer primitives at any width. Operands are extended to leave a spare bit, so that both kinds of integer become
// signed numbers whose sums are exact; the result is then cut back, clamped, or tested for whether it fits.
#include "support/floats.h"
#include "vm/numeric/machine/evaluate.h"

namespace limb::vm::numeric {
namespace {

using enum Primitive;
using namespace support;

struct Extended {
  Word words[kMaxWords];

  Extended() = default;
  Extended(Format format, const Word* value, int count) {
    copy(words, value, format.wordCount());
    extend(format, count);
  }
  void extend(Format format, int count) { (format.isSigned() ? signExtend : zeroExtend)(words, format.bits, count); }

  bool fits(Format format, int count) const {
    return compareUnsigned(Extended(format, words, count).words, words, count) == 0;
  }
  void clamp(Format format, int count) {
    if (fits(format, count)) return;
    const bool is_low = isNegative(words, count);
    fill(words, ~Word{0}, count);
    zeroExtend(words, format.magnitudeBits(), count);
    if (!is_low) return;
    for (int index = 0; index < count; ++index) words[index] = format.isSigned() ? ~words[index] : 0;
  }
  void cut(Format format, Word* result) {
    zeroExtend(words, format.bits, format.wordCount());
    copy(result, words, format.wordCount());
  }
};

// The primitives that see a row of bits, whatever its sign.
bool computeBits(Primitive primitive, Format format, const Word* a, const Word* b, Extended& result) {
  const int count = format.wordCount();
  const int bits = format.bits;
  const auto set_count = [&](int value) {
    fill(result.words, 0, count);
    result.words[0] = value;
  };
  const auto each_word = [&](auto combine) {
    for (int index = 0; index < count; ++index) result.words[index] = combine(a[index], b[index]);
  };
  switch (primitive) {
    case Add: add(result.words, a, b, count); break;
    case Subtract: subtract(result.words, a, b, count); break;
    case Multiply: multiply(result.words, a, b, count); break;
    case Negate: negate(result.words, a, count); break;
    case And: each_word([](Word x, Word y) { return x & y; }); break;
    case Or: each_word([](Word x, Word y) { return x | y; }); break;
    case Xor: each_word([](Word x, Word y) { return x ^ y; }); break;
    case ShiftLeft: shiftLeft(result.words, a, count, b[0]); break;
    case ShiftRight: shiftRight(result.words, a, count, b[0]); break;
    case ShiftRightSigned:
      shiftRightSigned(result.words, Extended(format.asSigned(), a, count).words, count, b[0]);
      break;
    case RotateLeft: rotateLeft(result.words, a, bits, static_cast<int>(b[0])); break;
    case RotateRight: rotateLeft(result.words, a, bits, bits - static_cast<int>(b[0])); break;
    case ByteSwap: byteSwap(result.words, a, bits); break;
    case LeadingZeros: set_count(countLeadingZeros(a, bits)); break;
    case TrailingZeros: set_count(countTrailingZeros(a, bits)); break;
    case Popcount: set_count(countOnes(a, count)); break;
    default: return false;
  }
  return true;
}

void computeExact(Primitive primitive, Format format, const Word* a, const Word* b, int count, Word* result) {
  Extended unused;
  switch (primitive) {
    case AddSaturating:
    case AddOverflows: add(result, a, b, count); break;
    case SubtractSaturating:
    case SubtractOverflows: subtract(result, a, b, count); break;
    case MultiplyOverflows: multiply(result, a, b, count); break;
    case MultiplyHigh:
      multiply(result, a, b, count);
      shiftRightSigned(result, result, count, format.bits);
      break;
    case Divide: divideFlooring(result, unused.words, a, b, count); break;
    case Modulo: divideFlooring(unused.words, result, a, b, count); break;
    case Quotient: divideTruncating(result, unused.words, a, b, count); break;
    case Remainder: divideTruncating(unused.words, result, a, b, count); break;
    case Min: copy(result, compareSigned(b, a, count) < 0 ? b : a, count); break;
    case Max: copy(result, compareSigned(a, b, count) < 0 ? b : a, count); break;
    default: (isNegative(a, count) ? negate : copy)(result, a, count); break;
  }
}

bool holds(Primitive relation, int order) {
  const bool outcomes[] = {order == 0, order != 0, (order < 0), order <= 0, (order > 0), order >= 0};
  return outcomes[static_cast<int>(relation) - static_cast<int>(Equal)];
}

}  // namespace

void evaluateInteger(Primitive primitive, Format format, const Word* a, const Word* b, Word* result) {
  if (format.bits % kWordBits == 0 && (primitive == Add || primitive == Subtract)) {
    (primitive == Add ? add : subtract)(result, a, b, format.wordCount(), false);
    return;
  }
  Extended value;
  if (computeBits(primitive, format, a, b, value)) return value.cut(format, result);

  const bool is_product = primitive == MultiplyHigh || primitive == MultiplyOverflows;
  const int count = wordsFor(format.bits * (is_product ? 2 : 1) + 2);
  const Extended left(format, a, count);
  const Extended right(format, b, count);
  if (primitive >= Equal && primitive <= GreaterEqual) {
    result[0] = holds(primitive, compareSigned(left.words, right.words, count));
    return;
  }
  computeExact(primitive, format, left.words, right.words, count, value.words);
  if (primitive >= AddOverflows && primitive <= MultiplyOverflows) {
    result[0] = !value.fits(format, count);
    return;
  }
  if (primitive == AddSaturating || primitive == SubtractSaturating) value.clamp(format, count);
  value.cut(format, result);
}

void convertScalar(Format from, const Word* value, Format to, Word* result) {
  if (from.isFloat() && to.isFloat()) {
    result[0] = encodeFloat(to, decodeFloat(from, value[0]));
  } else if (from.isFloat()) {
    Extended integer;
    doubleToWords(integer.words, decodeFloat(from, value[0]), to.bits, to.isSigned());
    integer.cut(to, result);
  } else {
    const int count = wordsFor(from.bits > to.bits ? from.bits : to.bits);
    Extended integer(from, value, count);
    if (!to.isFloat()) return integer.cut(to, result);
    result[0] = encodeFloat(to, to == kFloat32 ? wordsToFloat(integer.words, count, from.isSigned())
                                               : wordsToDouble(integer.words, count, from.isSigned()));
  }
}

}  // namespace limb::vm::numeric
