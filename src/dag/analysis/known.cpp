// Infers what is known of each operation's result. A rule fills in whichever part it can say most about, bits or range,
// and sharpen() derives the others.
#include "dag/analysis/known.h"

#include <bit>

namespace limb::dag {
namespace {

using Exact = __int128;

template <class Number>
Number lesser(Number a, Number b) {
  return a < b ? a : b;
}
template <class Number>
Number greater(Number a, Number b) {
  return a < b ? b : a;
}

int lengthOf(uint64_t value) { return std::bit_width(value); }
int signedLengthOf(int64_t value) { return lengthOf(value ^ (value >> 63)) + 1; }

void limitRange(Known& known, int64_t low, int64_t high) {
  known.low = greater(known.low, low);
  known.high = lesser(known.high, high);
}
void limitUnsigned(Known& known, int bits) { known.unsigned_bits = lesser<int>(known.unsigned_bits, greater(bits, 0)); }
void limitSigned(Known& known, int bits) { known.signed_bits = lesser<int>(known.signed_bits, greater(bits, 1)); }

// What holds for both of two values.
Known either(const Known& a, const Known& b) {
  return {a.zeros & b.zeros,
          a.ones & b.ones,
          lesser(a.low, b.low),
          greater(a.high, b.high),
          greater(a.unsigned_bits, b.unsigned_bits),
          greater(a.signed_bits, b.signed_bits)};
}

Known exactly(uint64_t value, int bits) {
  const int64_t number = signExtended(value, bits);
  return {~value & lowMask(bits),
          value,
          number,
          number,
          static_cast<uint16_t>(lengthOf(value)),
          static_cast<uint16_t>(signedLengthOf(number))};
}

Known knownOfConstant(const Graph& graph, const Node& node) {
  const Type type = node.type;
  const auto* words = reinterpret_cast<const uint64_t*>(&node.immediate);
  if (type.totalBits() > 64) words = graph.pool.data() + node.immediate;
  if (type.bits <= 64) {
    Known known = exactly(readLane(words, type, 0), type.bits);
    for (int lane = 1; lane < type.lanes; ++lane)
      known = either(known, exactly(readLane(words, type, lane), type.bits));
    return known;
  }
  Known known{.zeros = ~words[0], .ones = words[0], .signed_bits = 1};
  const uint64_t fill = -readLane(words, kBool, type.bits - 1);
  for (int index = 0; index < type.wordCount(); ++index) {
    const uint64_t significant = (words[index] ^ fill) & lowMask(type.bits - 64 * index);
    if (words[index] != 0) known.unsigned_bits = 64 * index + lengthOf(words[index]);
    if (significant != 0) known.signed_bits = 64 * index + lengthOf(significant) + 1;
  }
  sharpen(known, type.bits);
  return known;
}

struct Inference {
  const Node& node;
  const Known& a;
  const Known& b;
  int bits;
  Known result;

  bool haveRanges() const { return a.fitsSigned(64) && b.fitsSigned(64); }
  bool isNonNegative(const Known& known) const { return known.unsigned_bits < bits; }

  // The exact result lies in this range, which counts only if it cannot wrap.
  void exactRange(Exact low, Exact high) {
    const int64_t most = INT64_MAX >> (64 - lesser(bits, 64));
    if ((node.flags & kNoSignedWrap) != 0 && bits <= 64) {
      low = greater<Exact>(low, ~most);
      high = lesser<Exact>(high, most);
    }
    if (low < ~most || high > most || low > high) return;
    limitSigned(result, 64);
    limitRange(result, static_cast<int64_t>(low), static_cast<int64_t>(high));
  }

  void keepTrailingZeros(int count) { result.zeros |= lowMask(lesser(count, bits)); }

  void add() {
    keepTrailingZeros(lesser(a.trailingZeros(), b.trailingZeros()));
    limitSigned(result, greater(a.signed_bits, b.signed_bits) + 1);
    if (node.op == Op::Add) limitUnsigned(result, greater(a.unsigned_bits, b.unsigned_bits) + 1);
    if (!haveRanges()) return;
    if (node.op == Op::Add) return exactRange(Exact{a.low} + b.low, Exact{a.high} + b.high);
    exactRange(Exact{a.low} - b.high, Exact{a.high} - b.low);
  }

  void multiply() {
    keepTrailingZeros(a.trailingZeros() + b.trailingZeros());
    limitUnsigned(result, a.unsigned_bits + b.unsigned_bits);
    limitSigned(result, a.signed_bits + b.signed_bits);
    if (!haveRanges()) return;
    const Exact corners[] = {Exact{a.low} * b.low, Exact{a.low} * b.high, Exact{a.high} * b.low,
                             Exact{a.high} * b.high};
    exactRange(lesser(lesser(corners[0], corners[1]), lesser(corners[2], corners[3])),
               greater(greater(corners[0], corners[1]), greater(corners[2], corners[3])));
  }

  void divide() {
    const bool positive_divisor = b.fitsSigned(64) && b.low > 0;
    if (node.op == Op::DivU || (isNonNegative(a) && isNonNegative(b))) {
      limitUnsigned(result, a.unsigned_bits - (positive_divisor ? lengthOf(b.low) - 1 : 0));
      if (positive_divisor && a.fitsSigned(64) && a.low >= 0) exactRange(a.low / b.high, a.high / b.low);
    } else if (node.op != Op::DivU && positive_divisor && a.fitsSigned(64)) {
      exactRange(a.low < 0 ? greater<Exact>(Exact{a.low / b.low} - 1, a.low) : 0, a.high > 0 ? a.high / b.low : 0);
    }
  }

  void remainder() {
    if (node.op == Op::RemU) limitUnsigned(result, lesser(a.unsigned_bits, b.unsigned_bits));
    if (node.op != Op::RemU) limitSigned(result, b.signed_bits);
    if (!isNonNegative(b)) return;
    const bool may_be_negative = node.op == Op::RemS && !isNonNegative(a);
    if (!may_be_negative) limitUnsigned(result, b.unsigned_bits);
    if (b.fitsSigned(64)) exactRange(may_be_negative ? 1 - Exact{b.high} : 0, Exact{b.high} - 1);
  }

  void bitwise() {
    limitSigned(result, greater(a.signed_bits, b.signed_bits));
    if (node.op == Op::And) {
      result.zeros = a.zeros | b.zeros;
      result.ones = a.ones & b.ones;
      limitUnsigned(result, lesser(a.unsigned_bits, b.unsigned_bits));
      return;
    }
    limitUnsigned(result, greater(a.unsigned_bits, b.unsigned_bits));
    const bool is_or = node.op == Op::Or;
    result.zeros = (a.zeros & b.zeros) | (is_or ? 0 : a.ones & b.ones);
    result.ones = is_or ? a.ones | b.ones : (a.ones & b.zeros) | (a.zeros & b.ones);
  }

  // A count from the width up gives an unspecified result, so it can be left out of account.
  void shift() {
    const int least = b.low > 0 && b.low < bits ? static_cast<int>(b.low) : 0;
    const int most = b.low >= 0 && b.high >= least && b.high < bits ? static_cast<int>(b.high) : bits - 1;
    const bool fixed = least == most && least < 64;
    if (node.op == Op::Shl) {
      keepTrailingZeros(a.trailingZeros() + least);
      limitUnsigned(result, a.unsigned_bits + most);
      limitSigned(result, a.signed_bits + most);
      if (!fixed) return;
      result.zeros |= a.zeros << least & lowMask(bits);
      result.ones = a.ones << least & lowMask(bits);
      if (a.fitsSigned(64)) exactRange(a.low * (Exact{1} << least), a.high * (Exact{1} << least));
      return;
    }
    if (fixed) {
      result.zeros = a.zeros >> least;
      result.ones = a.ones >> least;
    }
    if (node.op == Op::Shr || isNonNegative(a)) limitUnsigned(result, a.unsigned_bits - least);
    if (node.op == Op::Shr && !isNonNegative(a)) return;
    limitSigned(result, a.signed_bits - least);
    if (fixed && a.fitsSigned(64)) exactRange(a.low >> least, a.high >> least);
  }

  void extreme() {
    result = either(a, b);
    const bool is_signed = node.op == Op::MinS || node.op == Op::MaxS;
    if (node.op == Op::MinU) limitUnsigned(result, lesser(a.unsigned_bits, b.unsigned_bits));
    if (!haveRanges() || (!is_signed && (a.low < 0 || b.low < 0))) return;
    if (node.op == Op::MinS || node.op == Op::MinU) return limitRange(result, INT64_MIN, lesser(a.high, b.high));
    limitRange(result, greater(a.low, b.low), INT64_MAX);
  }

  void resize(int from) {
    result.zeros = a.zeros & lowMask(bits);
    result.ones = a.ones & lowMask(bits);
    if (node.op == Op::AnyExtend) return;
    if (node.op != Op::SignExtend || a.unsigned_bits < from) limitUnsigned(result, a.unsigned_bits);
    if (node.op == Op::ZeroExtend && a.unsigned_bits == from) return;
    limitSigned(result, a.signed_bits);
    if (a.fitsSigned(64)) exactRange(a.low, a.high);
  }

  void atMost(uint64_t limit) {
    limitUnsigned(result, lengthOf(limit));
    exactRange(0, limit);
  }
};

}  // namespace

void sharpen(Known& known, int bits) {
  if (known.unsigned_bits < bits) limitSigned(known, known.unsigned_bits + 1);
  const uint64_t mask = lowMask(bits);
  known.zeros |= mask & ~lowMask(known.unsigned_bits);
  const bool is_blank = known.low == INT64_MIN && known.high == INT64_MAX && (known.zeros | known.ones) == 0;
  if (known.signed_bits > 64 || (known.signed_bits == 64 && is_blank)) return;
  // From here the value is an int64_t, whatever its width.
  const int width = lesser(bits, 64);
  const uint64_t sign = uint64_t{1} << (width - 1);
  const int64_t most = INT64_MAX >> (64 - known.signed_bits);
  limitRange(known, ~most, most);
  limitRange(known, signExtended(known.ones | (sign & ~known.zeros), width),
             signExtended(~known.zeros & (~sign | known.ones), width));
  const uint64_t shared = mask & ~lowMask(lengthOf(known.low ^ known.high));
  known.ones |= known.low & shared;
  known.zeros |= ~known.low & shared;
  known.signed_bits = greater(signedLengthOf(known.low), signedLengthOf(known.high));
  if (known.low >= 0) limitUnsigned(known, lengthOf(known.high));
}

void combine(Known& known, const Known& more, int bits) {
  known.zeros |= more.zeros;
  known.ones |= more.ones;
  limitRange(known, more.low, more.high);
  limitUnsigned(known, more.unsigned_bits);
  limitSigned(known, more.signed_bits);
  sharpen(known, bits);
}

Known inferKnown(const Graph& graph, const Node& node, const Known* known) {
  if (!node.type.isInteger() || isList(node.op) || node.op == Op::Compare) return nothingKnown(node.type);
  if (node.op == Op::Const) return knownOfConstant(graph, node);
  const int bits = node.type.bits;
  Inference inference{node, known[node.operands[0]], known[node.operands[1]], bits, nothingKnown(node.type)};
  const Known& a = inference.a;
  switch (node.op) {
    case Op::Add:
    case Op::Sub: inference.add(); break;
    case Op::Mul: inference.multiply(); break;
    case Op::MulHighU: limitUnsigned(inference.result, a.unsigned_bits + inference.b.unsigned_bits - bits); break;
    case Op::DivU:
    case Op::DivS:
    case Op::DivFloor: inference.divide(); break;
    case Op::RemU:
    case Op::RemS:
    case Op::ModFloor: inference.remainder(); break;
    case Op::And:
    case Op::Or:
    case Op::Xor: inference.bitwise(); break;
    case Op::Shl:
    case Op::Shr:
    case Op::Sar: inference.shift(); break;
    case Op::MinS:
    case Op::MaxS:
    case Op::MinU:
    case Op::MaxU: inference.extreme(); break;
    case Op::Clz:
    case Op::Ctz:
    case Op::Popcount: inference.atMost(bits); break;
    case Op::Abs:
      if (a.fitsSigned(bits - 1)) limitUnsigned(inference.result, a.signed_bits);
      break;
    case Op::Truncate:
    case Op::ZeroExtend:
    case Op::SignExtend:
    case Op::AnyExtend: inference.resize(graph.typeOf(node.operands[0]).bits); break;
    case Op::AssertRange:
      inference.result = a;
      inference.atMost(node.immediate);
      break;
    case Op::Select: return either(inference.b, known[node.operands[2]]);
    case Op::Splat:
    case Op::ExtractLane: return graph.typeOf(node.operands[0]).bits == bits ? a : inference.result;
    default: return isSpare(node.op) ? graph.dialect->inferKnown(node, known) : inference.result;
  }
  sharpen(inference.result, bits);
  return inference.result;
}

}  // namespace limb::dag
