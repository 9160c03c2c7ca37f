// Evaluates a step: takes vectors apart into lanes, and computes the float lanes.
//
// An f32 lane is computed as a double and rounded. For + - * / and sqrt that is the same as rounding once, since a
// double has more than twice its digits.
#include "vm/numeric/machine/evaluate.h"

#include <bit>
#include <cmath>

#include "support/floats.h"

namespace limb::vm::numeric {
namespace {

using enum Primitive;

bool isComparison(Primitive primitive) { return primitive >= Equal && primitive <= GreaterEqual; }

template <typename Number>
bool compare(Primitive relation, Number a, Number b) {
  switch (relation) {
    case Equal: return a == b;
    case NotEqual: return a != b;
    case Less: return a < b;
    case LessEqual: return a <= b;
    case Greater: return a > b;
    default: return a >= b;
  }
}

double flooredModulo(double a, double b) {
  const double remainder = std::fmod(a, b);
  return remainder != 0 && (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

double computeFloat(Primitive primitive, double a, double b) {
  switch (primitive) {
    case Add: return a + b;
    case Subtract: return a - b;
    case Multiply: return a * b;
    case Divide: return a / b;
    case Modulo: return flooredModulo(a, b);
    case Negate: return -a;
    case Abs: return std::fabs(a);
    case Min: return b < a ? b : a;
    case Max: return a < b ? b : a;
    case Sqrt: return std::sqrt(a);
    case Floor: return std::floor(a);
    case Ceil: return std::ceil(a);
    case Truncate: return std::trunc(a);
    case Round: return std::nearbyint(a);
    default: return std::copysign(a, b);
  }
}

Word fusedLane(Format format, Word a, Word b, Word c) {
  const double x = decodeFloat(format, a);
  const double y = decodeFloat(format, b);
  const double z = decodeFloat(format, c);
  return encodeFloat(format, format.bits == 64 ? std::fma(x, y, z) : std::fmaf(x, y, z));
}

// Lanes that would pair with padding stay as they are, which is what padding with the identity means.
Word reduce(Primitive primitive, const Term& vector) {
  const Format format = vector.format.lane();
  Word lanes[kMaxLanes] = {};
  int count = vector.format.lanes;
  for (int index = 0; index < count; ++index) lanes[index] = laneOf(vector, index);
  while (count > 1) {
    const int half = static_cast<int>(std::bit_ceil(static_cast<unsigned>(count))) / 2;
    for (int index = 0; index + half < count; ++index) {
      lanes[index] = computeLane(primitive, format, lanes[index], lanes[index + half]) & support::lowMask(format.bits);
    }
    count = half;
  }
  return lanes[0];
}

Word resultLane(const Step& step, int index) {
  const Term& a = step.operands.front();
  const Term& b = step.operands[step.operands.size() > 1 ? 1 : 0];
  const Term& c = step.operands.back();
  switch (step.primitive) {
    case Fma: return fusedLane(a.format, laneOf(a, index), laneOf(b, index), laneOf(c, index));
    case Select: return laneOf(laneOf(a, index) != 0 ? b : c, index);
    case Convert: return convertLane(a.format.lane(), laneOf(a, index), step.format.lane());
    case Build: return step.operands[index].words[0];
    case Extract: return laneOf(a, static_cast<int>(step.immediate));
    case Insert: return laneOf(index == step.immediate ? b : a, index);
    case Permute: return laneOf(a, static_cast<int>(laneOf(b, index)));
    case Reduce: return reduce(static_cast<Primitive>(step.immediate), a);
    case FirstLanes: return static_cast<Word>(index) < a.words[0];
    case Shuffle: {
      const int source = static_cast<int>(laneOf(c, index));
      return source < a.format.lanes ? laneOf(a, source) : laneOf(b, source - a.format.lanes);
    }
    default: return computeLane(step.primitive, a.format.lane(), laneOf(a, index), laneOf(b, index));
  }
}

}  // namespace

// The commonest integer steps skip the multi-word path.
Word computeLane(Primitive primitive, Format format, Word a, Word b) {
  if (format.isFloat()) {
    const double x = decodeFloat(format, a);
    const double y = decodeFloat(format, b);
    return isComparison(primitive) ? compare(primitive, x, y) : encodeFloat(format, computeFloat(primitive, x, y));
  }
  if (isComparison(primitive)) {
    return format.isSigned() ? compare(primitive, signExtendLane(format, a), signExtendLane(format, b))
                             : compare(primitive, a, b);
  }
  switch (primitive) {
    case Add: return a + b;
    case Subtract: return a - b;
    case Multiply: return a * b;
    case And: return a & b;
    case Or: return a | b;
    case Xor: return a ^ b;
    default: break;
  }
  Word result = 0;
  evaluateInteger(primitive, format, &a, &b, &result);
  return result;
}

Word convertLane(Format from, Word lane, Format to) {
  if (!from.isFloat() && !to.isFloat()) return from.isSigned() ? signExtendLane(from, lane) : lane;
  Word result = 0;
  convertScalar(from, &lane, to, &result);
  return result;
}

double decodeFloat(Format format, Word lane) {
  if (format.bits == 64) return std::bit_cast<double>(lane);
  if (format.bits == 32) return std::bit_cast<float>(static_cast<uint32_t>(lane));
  return support::halfToFloat(static_cast<uint16_t>(lane));
}

Word encodeFloat(Format format, double value) {
  if (format.bits == 64) return std::bit_cast<Word>(value);
  if (format.bits == 32) return std::bit_cast<uint32_t>(static_cast<float>(value));
  return support::doubleToHalf(value);
}

void splatLane(Word* words, Format vector, Word lane) {
  Word word = lane & support::lowMask(vector.bits);
  for (int filled = vector.bits; filled < 64; filled *= 2) word |= word << filled;
  support::fill(words, word, vector.wordCount());
  support::zeroExtend(words, vector.totalBits(), vector.wordCount());
}

void evaluate(const Step& step, Word* result) {
  if (step.primitive == CallHost) return evaluateHostCall(step, result);
  if (step.primitive >= Load) return evaluateAccess(step, result);
  const Term& first = step.operands.front();
  if (step.primitive == Bitcast) return support::copy(result, first.words, step.format.wordCount());
  if (step.primitive == Splat) return splatLane(result, step.format, first.words[0]);
  if (step.format.bits <= 64 && first.format.bits <= 64) {
    if (evaluateDirectly(step, result)) return;
    for (int index = 0; index < step.format.laneCount(); ++index)
      putLane(result, step.format, index, resultLane(step, index));
  } else if (step.primitive == Select) {
    support::copy(result, step.operands[first.words[0] != 0 ? 1 : 2].words, step.format.wordCount());
  } else if (step.primitive == Convert) {
    convertScalar(first.format, first.words, step.format, result);
  } else {
    evaluateInteger(step.primitive, first.format, first.words, step.operands.back().words, result);
  }
}

}  // namespace limb::vm::numeric
