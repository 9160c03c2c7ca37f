// Integers of every width go through the same multi-word code, and a vector operation is its scalar one on each lane.
#include "dag/eval/compute.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "dag/ir/condition.h"
#include "support/floats.h"

namespace limb::dag {
namespace {

using support::Word;
using Inputs = std::span<const ValueView>;

// An integer extended to a chosen number of words.
struct Number {
  Word words[2 * kMaxWords + 1];

  Number() {}  // NOLINT: left unset, since it is large and about to be written
  Number(const ValueView& operand, bool is_signed, int count) {
    support::copy(words, operand.words, operand.type.wordCount());
    (is_signed ? support::signExtend : support::zeroExtend)(words, operand.type.bits, count);
  }
  operator Word*() { return words; }
};

void setInteger(Type type, Word* result, int64_t value) {
  support::fill(result, value >> 63, type.wordCount());
  result[0] = value;
}

// Gives the exact result of an Add, Sub or Mul, in twice the words and one more.
int exactResult(Op op, bool is_signed, Inputs in, Number& exact) {
  const int count = 2 * in[0].type.wordCount() + 1;
  Number a(in[0], is_signed, count);
  Number b(in[1], is_signed, count);
  if (op == Op::Add) support::add(exact, a, b, count);
  if (op == Op::Sub) support::subtract(exact, a, b, count);
  if (op == Op::Mul) support::multiply(exact, a, b, count);
  return count;
}

// Zero when the result fits its type, and otherwise its sign.
int overflowOf(Op op, bool is_signed, Inputs in, Number& exact) {
  const int count = exactResult(op, is_signed, in, exact);
  Number wrapped({in[0].type, exact.words}, is_signed, count);
  if (support::compareUnsigned(wrapped, exact, count) == 0) return 0;
  return support::isNegative(exact, count) ? -1 : 1;
}

void overflows(Op op, bool is_signed, Inputs in, Word* result) {
  Number exact;
  result[0] = overflowOf(op, is_signed, in, exact) != 0;
}

void saturate(Op op, bool is_signed, Inputs in, Word* result) {
  const Type type = in[0].type;
  Number exact;
  const int overflow = overflowOf(op, is_signed, in, exact);
  if (overflow == 0) return support::copy(result, exact, type.wordCount());
  setInteger(type, result, overflow > 0 ? -1 : 0);
  if (is_signed) result[(type.bits - 1) / 64] ^= Word{1} << (type.bits - 1) % 64;
}

void multiplyHigh(bool is_signed, Inputs in, Word* result) {
  Number exact;
  const int count = exactResult(Op::Mul, is_signed, in, exact);
  support::shiftRight(exact, exact, count, in[0].type.bits);
  support::copy(result, exact, in[0].type.wordCount());
}

void divide(Op op, Inputs in, Word* result) {
  const int count = in[0].type.wordCount();
  if (support::isZero(in[1].words, count)) return support::fill(result, kJunk, count);
  const bool is_signed = op != Op::DivU && op != Op::RemU;
  const bool wants_quotient = op == Op::DivU || op == Op::DivS || op == Op::DivFloor;
  Number a(in[0], is_signed, count);
  Number b(in[1], is_signed, count);
  Word* quotient = wants_quotient ? result : nullptr;
  Word* remainder = wants_quotient ? nullptr : result;
  if (!is_signed) return support::divide(quotient, remainder, a, count, b, count);
  (op == Op::DivS || op == Op::RemS ? support::divideTruncating : support::divideFlooring)(quotient, remainder, a, b,
                                                                                           count);
}

void shift(Op op, Inputs in, Word* result) {
  const int bits = in[0].type.bits;
  const int count = in[0].type.wordCount();
  const Word amount = in[1].words[0];
  if (amount >= static_cast<Word>(bits)) return support::fill(result, kJunk, count);
  switch (op) {
    case Op::Shl: return support::shiftLeft(result, in[0].words, count, amount);
    case Op::Shr: return support::shiftRight(result, in[0].words, count, amount);
    case Op::Sar: return support::shiftRightSigned(result, Number(in[0], true, count), count, amount);
    default: return support::rotateLeft(result, in[0].words, bits, op == Op::Rotl ? amount : bits - amount);
  }
}

double floatOf(const ValueView& operand) {
  if (operand.type.bits == 32) return std::bit_cast<float>(static_cast<uint32_t>(operand.words[0]));
  return std::bit_cast<double>(operand.words[0]);
}

// A double has over twice a float's digits, so rounding the four operations and Sqrt twice is rounding them once.
Word bitsOf(Type type, double value) {
  return type.bits == 32 ? std::bit_cast<uint32_t>(static_cast<float>(value)) : std::bit_cast<Word>(value);
}

bool holds(Condition condition, const ValueView& a, const ValueView& b) {
  const Orders wanted = ordersOf(condition);
  if (a.type.isFloat()) {
    const double left = floatOf(a);
    const double right = floatOf(b);
    return (wanted & (left < right ? kLess : left > right ? kGreater : left == right ? kSame : kUnordered)) != 0;
  }
  const int count = a.type.wordCount();
  const int order = support::compareUnsigned(a.words, b.words, count);
  if (order == 0) return (wanted & kSame) != 0;
  const bool signs_differ = support::testBit(a.words, a.type.bits - 1) != support::testBit(b.words, a.type.bits - 1);
  return (wanted & (order < 0 ? kBelow : kAbove) & ((order < 0) != signs_differ ? kLess : kGreater)) != 0;
}

void choose(bool first, const ValueView& a, const ValueView& b, Word* result) {
  support::copy(result, first ? a.words : b.words, a.type.wordCount());
}

void integerToFloat(Type type, bool is_signed, const ValueView& from, Word* result) {
  const int count = from.type.wordCount();
  Number value(from, is_signed, count);
  result[0] = bitsOf(type, type.bits == 32 ? support::wordsToFloat(value, count, is_signed)
                                           : support::wordsToDouble(value, count, is_signed));
}

void floatToSigned(Type type, double value, Word* result) {
  if (!support::doubleToWords(result, value, type.bits, true)) {
    support::doubleToWords(result, -HUGE_VAL, type.bits, true);
  }
}

void extend(Op op, Type type, const ValueView& from, Word* result) {
  const int count = type.wordCount();
  support::copy(result, Number(from, op == Op::SignExtend, count), count);
  if (op != Op::AnyExtend) return;
  for (int index = from.type.bits / 64; index < count; ++index) {
    result[index] |= kJunk & ~lowMask(index == from.type.bits / 64 ? from.type.bits % 64 : 0);
  }
}

bool computeFloat(const Node& node, Inputs in, Word* result) {
  const double a = floatOf(in[0]);
  const double b = in.size() > 1 ? floatOf(in[1]) : 0;
  const Word sign = Word{1} << (in[0].type.bits - 1);
  double value = 0;
  switch (node.op) {
    // These move bits, and keep even a NaN's payload.
    case Op::FNeg: result[0] = in[0].words[0] ^ sign; return true;
    case Op::FAbs: result[0] = in[0].words[0] & ~sign; return true;
    case Op::CopySign: result[0] = (in[0].words[0] & ~sign) | (in[1].words[0] & sign); return true;
    case Op::FMin: choose(b < a, in[1], in[0], result); return true;
    case Op::FMax: choose(a < b, in[1], in[0], result); return true;

    case Op::FAdd: value = a + b; break;
    case Op::FSub: value = a - b; break;
    case Op::FMul: value = a * b; break;
    case Op::FDiv: value = a / b; break;
    case Op::Sqrt: value = std::sqrt(a); break;
    case Op::Floor: value = std::floor(a); break;
    case Op::Ceil: value = std::ceil(a); break;
    case Op::FTrunc: value = std::trunc(a); break;
    case Op::Round: value = std::nearbyint(a); break;
    case Op::Fma:
      value = node.type.bits == 32 ? support::fusedMultiplyAddFloat(a, b, floatOf(in[2]))
                                   : support::fusedMultiplyAdd(a, b, floatOf(in[2]));
      break;
    default: return false;
  }
  result[0] = bitsOf(node.type, value);
  return true;
}

// It may leave junk above the width.
bool computeScalar(const Node& node, Inputs in, Word* result) {
  if (infoOf(node.op).signature == Signature::Floats) return computeFloat(node, in, result);
  const Type type = node.type;
  const int count = type.wordCount();
  const Word* a = in[0].words;
  const Word* b = in.size() > 1 ? in[1].words : a;
  const auto each_word = [&](auto operation) {
    for (int index = 0; index < count; ++index) result[index] = operation(a[index], b[index]);
  };
  switch (node.op) {
    case Op::Add: support::add(result, a, b, count); break;
    case Op::Sub: support::subtract(result, a, b, count); break;
    case Op::Mul: support::multiply(result, a, b, count); break;
    case Op::MulHighU: multiplyHigh(false, in, result); break;
    case Op::MulHighS: multiplyHigh(true, in, result); break;
    case Op::DivU:
    case Op::RemU:
    case Op::DivS:
    case Op::RemS:
    case Op::DivFloor:
    case Op::ModFloor: divide(node.op, in, result); break;
    case Op::And: each_word([](Word left, Word right) { return left & right; }); break;
    case Op::Or: each_word([](Word left, Word right) { return left | right; }); break;
    case Op::Xor: each_word([](Word left, Word right) { return left ^ right; }); break;
    case Op::Shl:
    case Op::Shr:
    case Op::Sar:
    case Op::Rotl:
    case Op::Rotr: shift(node.op, in, result); break;
    case Op::Clz: setInteger(type, result, support::countLeadingZeros(a, type.bits)); break;
    case Op::Ctz: setInteger(type, result, support::countTrailingZeros(a, type.bits)); break;
    case Op::Popcount: setInteger(type, result, support::countOnes(a, count)); break;
    case Op::ByteSwap: support::byteSwap(result, a, type.bits); break;
    case Op::Abs: (support::testBit(a, type.bits - 1) ? support::negate : support::copy)(result, a, count); break;
    case Op::MinS: choose(holds(Condition::LessS, in[0], in[1]), in[0], in[1], result); break;
    case Op::MaxS: choose(holds(Condition::GreaterS, in[0], in[1]), in[0], in[1], result); break;
    case Op::MinU: choose(holds(Condition::LessU, in[0], in[1]), in[0], in[1], result); break;
    case Op::MaxU: choose(holds(Condition::GreaterU, in[0], in[1]), in[0], in[1], result); break;
    case Op::AddSatS: saturate(Op::Add, true, in, result); break;
    case Op::AddSatU: saturate(Op::Add, false, in, result); break;
    case Op::SubSatS: saturate(Op::Sub, true, in, result); break;
    case Op::SubSatU: saturate(Op::Sub, false, in, result); break;
    case Op::AddOverflowS: overflows(Op::Add, true, in, result); break;
    case Op::AddOverflowU: overflows(Op::Add, false, in, result); break;
    case Op::SubOverflowS: overflows(Op::Sub, true, in, result); break;
    case Op::MulOverflowS: overflows(Op::Mul, true, in, result); break;
    case Op::MulOverflowU: overflows(Op::Mul, false, in, result); break;

    case Op::Compare: result[0] = holds(node.condition(), in[0], in[1]) ? ~Word{0} : 0; break;
    case Op::Select: choose(*a != 0, in[1], in[2], result); break;

    case Op::Truncate:
    case Op::AssertRange: support::copy(result, a, count); break;
    case Op::ZeroExtend:
    case Op::SignExtend:
    case Op::AnyExtend: extend(node.op, type, in[0], result); break;
    case Op::SignedToFloat: integerToFloat(type, true, in[0], result); break;
    case Op::UnsignedToFloat: integerToFloat(type, false, in[0], result); break;
    case Op::FloatToSigned: floatToSigned(type, floatOf(in[0]), result); break;
    case Op::FloatToSignedSat: support::doubleToWords(result, floatOf(in[0]), type.bits, true); break;
    case Op::FloatToUnsignedSat: support::doubleToWords(result, floatOf(in[0]), type.bits, false); break;
    case Op::FloatConvert: result[0] = bitsOf(type, floatOf(in[0])); break;
    case Op::HalfToFloat: result[0] = std::bit_cast<uint32_t>(support::halfToFloat(*a)); break;
    case Op::FloatToHalf: result[0] = support::doubleToHalf(floatOf(in[0])); break;
    default: return false;
  }
  return true;
}

Word laneOf(const ValueView& operand, int lane) { return readLane(operand.words, operand.type, lane); }

// A scalar operand, such as a shift count, serves every lane.
bool computeEachLane(const Node& node, Inputs in, Word* result) {
  Node scalar = node;
  scalar.type = node.type.lane();
  for (int lane = 0; lane < node.type.lanes; ++lane) {
    Word values[3];
    ValueView operands[3];
    for (size_t index = 0; index < in.size(); ++index) {
      values[index] = laneOf(in[index], in[index].type.isVector() ? lane : 0);
      operands[index] = {in[index].type.lane(), &values[index]};
    }
    Word value = 0;
    if (!computeScalar(scalar, {operands, in.size()}, &value)) return false;
    writeLane(result, node.type, lane, value);
  }
  return true;
}

// Leaving out a lane that would hold the identity is the same as padding with it.
Word reduce(Op op, const ValueView& vector) {
  const Node step{.op = op, .type = vector.type.lane()};
  Word lanes[64] = {};
  unsigned count = vector.type.lanes;
  for (unsigned lane = 0; lane < count; ++lane) lanes[lane] = laneOf(vector, lane);
  for (unsigned half = std::bit_ceil(count) / 2; half > 0; count = half, half /= 2) {
    for (unsigned lane = 0; lane + half < count; ++lane) {
      const ValueView pair[] = {{step.type, &lanes[lane]}, {step.type, &lanes[lane + half]}};
      Word value = 0;
      compute(step, pair, &value);
      lanes[lane] = value;
    }
  }
  return lanes[0];
}

Word sumOfLanes(const ValueView& vector) {
  Word sum = 0;
  for (int lane = 0; lane < vector.type.lanes; ++lane) sum += laneOf(vector, lane);
  return sum;
}

Word shuffledLane(Inputs in, int lane) {
  const int64_t index = signExtended(laneOf(in[2], lane), 8);
  const int count = in[0].type.lanes;
  return index < 0 ? kJunk : laneOf(in[index / count], index % count);
}

void joinParts(Type type, Inputs parts, Word* result) {
  support::fill(result, 0, type.wordCount());
  int position = 0;
  for (const ValueView& part : parts) {
    if (!type.isVector()) {
      result[position] = part.words[0] & lowMask(type.bits - position * 64);
      ++position;
    } else if (part.type.bits == type.bits && position + part.type.laneCount() <= type.lanes && type.bits >= 8) {
      std::memcpy(reinterpret_cast<char*>(result) + position * type.bits / 8, part.words, part.type.byteCount());
      position += part.type.laneCount();
    } else {
      for (int index = 0; index < part.type.laneCount() && position < type.lanes; ++index, ++position) {
        writeLane(result, type, position, laneOf(part, index));
      }
    }
  }
}

bool computeAnyShape(const Node& node, Inputs in, Word* result) {
  const Type type = node.type;
  const auto each_lane = [&](auto value_of) {
    for (int lane = 0; lane < type.lanes; ++lane) writeLane(result, type, lane, value_of(lane));
  };
  switch (node.op) {
    case Op::Undefined: support::fill(result, kJunk, type.wordCount()); break;
    case Op::Bitcast: support::copy(result, in[0].words, type.wordCount()); break;
    case Op::Parts: joinParts(type, in, result); break;
    case Op::ExtractLane: result[0] = laneOf(in[0], node.immediate); break;
    case Op::Reduce: result[0] = reduce(static_cast<Op>(node.immediate), in[0]); break;
    case Op::SumLanes: result[0] = sumOfLanes(in[0]); break;
    case Op::Splat: each_lane([&](int) { return in[0].words[0]; }); break;
    case Op::BuildVector: each_lane([&](int lane) { return in[lane].words[0]; }); break;
    case Op::InsertLane:
      each_lane([&](int lane) { return lane == node.immediate ? in[1].words[0] : laneOf(in[0], lane); });
      break;
    case Op::Shuffle: each_lane([&](int lane) { return shuffledLane(in, lane); }); break;
    case Op::Permute:
      each_lane([&](int lane) {
        const Word index = laneOf(in[1], lane);
        return index < in[0].type.lanes ? laneOf(in[0], index) : kJunk;
      });
      break;
    case Op::FirstLanes: each_lane([&](int lane) { return static_cast<Word>(lane) < in[0].words[0] ? -1 : 0; }); break;
    default:
      if (in.empty() || in.size() > 3) return false;
      return type.isVector() ? computeEachLane(node, in, result) : computeScalar(node, in, result);
  }
  return true;
}

}  // namespace

bool compute(const Node& node, std::span<const ValueView> operands, uint64_t* result, const Dialect* dialect) {
  if (isSpare(node.op)) {
    dialect->compute(node, operands, result);
  } else if (!computeAnyShape(node, operands, result)) {
    return false;
  }
  const int last = node.type.wordCount() - 1;
  result[last] &= lowMask(node.type.totalBits() - 64 * last);
  return true;
}

}  // namespace limb::dag
