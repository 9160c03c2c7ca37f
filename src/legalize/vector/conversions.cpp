// Conversions between lane types. Each is reduced to those that the target does in one instruction.
#include <cmath>

#include "dag/tuning.h"
#include "legalize/vector/actions.h"
#include "legalize/vector/registers.h"

namespace limb::legalize::vector {
namespace {

Ref powerOfTwo(Lowering& lowering, Type type, int exponent, double addend = 0) {
  return lowering.floatConstant(type, std::ldexp(1.0, exponent) + addend);
}

Ref zeroForNan(Lowering& lowering, Ref value) {
  const Ref zero = lowering.constant(lowering.typeOf(value), 0);
  return lowering.select(lowering.compare(Condition::EqualF, value, value), value, zero);
}

// All ones in the lanes of `type` where the float is at least 2 to the `exponent`.
Ref onesFrom(Lowering& lowering, Type type, Ref value, int exponent) {
  const Ref limit = powerOfTwo(lowering, lowering.typeOf(value), exponent);
  return lowering.convert(Op::SignExtend, type, lowering.compare(Condition::GreaterEqualF, value, limit));
}

// Whether the node is a load that would give the same if it were emitted again now.
bool canReload(Lowering& lowering, Ref load) {
  const dag::Graph& graph = lowering.graph();
  if (graph[load].op != Op::Load || (graph[load].flags & dag::kVolatile) != 0) return false;
  if (graph.size() - load > dag::tuning::kMaxReloadDistance) return false;
  for (Ref ref = load + 1; ref < graph.size(); ++ref) {
    const Op op = graph[ref].op;
    if (op == Op::Allocate || (dag::infoOf(op).effects == dag::Effects::Writes && op != Op::Guard)) return false;
  }
  return true;
}

// A register that starts with the bytes of `type` at `offset` in a vector. Loading them again costs less than moving
// them down a register, since the conversion does it.
Ref sourceAt(Lowering& lowering, Type type, Ref value, int offset) {
  const Parts parts = lowering.parts(value);
  const int size = lowering.typeOf(parts[0]).byteCount();
  if (type.byteCount() >= size || !canReload(lowering, parts[offset / size])) {
    return lowering.parts(bytesAt(lowering, type, value, offset))[0];
  }
  const dag::Node load = lowering[parts[offset / size]];
  return lowering.parts(
      lowering.load(type, load.operands[0], load.offset() + offset % size, {load.alias, load.flags}))[0];
}

// Packing saturates, so a clamp to the same bounds just before it is needless. Gives the value without that clamp, or
// kNoRef if the value may be out of bounds.
Ref beforeClamping(Lowering& lowering, Ref value, int64_t lowest, int64_t highest) {
  Parts parts = lowering.parts(value);
  for (Ref& part : parts) {
    const dag::Known known = lowering.builder().known(part);
    const dag::Node outer = lowering[part];
    const auto bounds = [&](const dag::Node& node, Op op, int64_t bound) {
      int64_t actual = 0;
      return node.op == op && lowering.graph().isSmallConstant(node.operands[1], actual) && actual == bound;
    };
    const bool upper_last = bounds(outer, Op::MinS, highest);
    if (upper_last || bounds(outer, Op::MaxS, lowest)) {
      const dag::Node inner = lowering[outer.operands[0]];
      if (upper_last ? bounds(inner, Op::MaxS, lowest) : bounds(inner, Op::MinS, highest)) {
        part = inner.operands[0];
        continue;
      }
    }
    if (known.low < lowest || known.high > highest) return kNoRef;
  }
  return lowering.join(lowering.typeOf(value), parts);
}

}  // namespace

Ref convertDirectly(Lowering& lowering, const Operation& operation) {
  const Type from = lowering.typeOf(operation.a());
  const Type to = operation.type;
  const auto op = static_cast<int64_t>(operation.op == Op::AnyExtend ? Op::ZeroExtend : operation.op);
  if (to.bits < from.bits) {
    Parts parts = lowering.parts(operation.a());
    const int used = lowering.typeOf(parts[0]).lanes * laneBytes(to);
    const Type type = registerOf(to.lane(), used);
    for (Ref& part : parts) part = lowering.emit(LowOp::ConvertLanes, type, part, kNoRef, kNoRef, op);
    return collectBy(lowering, to, parts, [&](int byte) { return byte / used * type.byteCount() + byte % used; });
  }
  const Layout layout = lowering.target().layoutOf(to);
  const Type needed = withLanes(from, layout.part.lanes);
  Parts parts;
  for (int part = 0; part < layout.count; ++part) {
    const Ref source = sourceAt(lowering, needed, operation.a(), part * needed.byteCount());
    parts.push(lowering.emit(LowOp::ConvertLanes, layout.part, source, kNoRef, kNoRef, op));
  }
  return lowering.join(to, parts);
}

Ref truncate(Lowering& lowering, const Operation& operation) {
  const Type from = lowering.typeOf(operation.a());
  const Type to = operation.type;
  if (to.bits == 32) {
    return collectBy(lowering, to, lowering.parts(operation.a()), [](int byte) { return byte / 4 * 8 + byte % 4; });
  }
  const Ref value = from.bits == 64 ? lowering.convert(Op::Truncate, withWidth(to, 32), operation.a()) : operation.a();
  const auto highest = static_cast<int64_t>(dag::lowMask(to.bits));
  if (const Ref inner = beforeClamping(lowering, value, ~(highest / 2), highest / 2)) return pack(lowering, to, inner);
  if (const Ref inner = beforeClamping(lowering, value, 0, highest)) return pack(lowering, to, inner, Range::Unsigned);
  return pack(lowering, to, lowering.withConstant(Op::And, value, highest), Range::Unsigned);
}

Ref narrowToFloat(Lowering& lowering, const Operation& operation) {
  const Op extension = operation.op == Op::SignedToFloat ? Op::SignExtend : Op::ZeroExtend;
  const Ref wide = lowering.convert(extension, withWidth(operation.type, 32), operation.a());
  return lowering.convert(Op::SignedToFloat, operation.type, wide);
}

// From 32 bits. Both halves convert exactly, so only their sum rounds.
Ref unsignedToFloat(Lowering& lowering, const Operation& operation) {
  const Type type = operation.type;
  const Ref high = lowering.convert(Op::SignedToFloat, type, lowering.shift(Op::Shr, operation.a(), 16));
  const Ref low = lowering.convert(Op::SignedToFloat, type, lowering.withConstant(Op::And, operation.a(), UINT16_MAX));
  return lowering.binary(Op::FAdd, lowering.binary(Op::FMul, high, powerOfTwo(lowering, type, 16)), low);
}

// Each half becomes the fraction of a double whose last place has that half's weight. Taking away the leading ones is
// exact, so only the last sum rounds. A signed upper half is biased to be positive first.
Ref longToDouble(Lowering& lowering, const Operation& operation) {
  const Type type = operation.type;
  const bool is_signed = operation.op == Op::SignedToFloat;
  const double high_base = 0x1p84 + (is_signed ? 0x1p63 : 0);
  const auto embed = [&](Ref half, double base) {
    return recast(lowering, kF64, lowering.withConstant(Op::Xor, half, __builtin_bit_cast(int64_t, base)));
  };
  const Ref high = embed(lowering.shift(Op::Shr, operation.a(), 32), high_base);
  const Ref low = embed(lowering.withConstant(Op::And, operation.a(), UINT32_MAX), 0x1p52);
  return lowering.binary(Op::FAdd, lowering.binary(Op::FSub, high, lowering.floatConstant(type, high_base + 0x1p52)),
                         low);
}

// For results that fit in an i32 and whose limits the float type holds exactly.
Ref saturateByClamping(Lowering& lowering, const Operation& operation) {
  const Type from = lowering.typeOf(operation.a());
  const Type to = operation.type;
  const bool is_signed = operation.op == Op::FloatToSignedSat;
  // What is too low for a signed result becomes the lowest i32, which packing saturates.
  const Ref number = is_signed ? zeroForNan(lowering, operation.a())
                               : lowering.binary(Op::FMax, lowering.constant(from, 0), operation.a());
  const Ref clamped = lowering.binary(Op::FMin, number, powerOfTwo(lowering, from, to.bits - (is_signed ? 1 : 0), -1));
  const Ref whole = lowering.convert(Op::FloatToSigned, withWidth(to, 32), clamped);
  return pack(lowering, to, whole, is_signed ? Range::Signed : Range::Unsigned);
}

// What is too high converts to the minimum, whose complement is the maximum.
Ref saturateSigned(Lowering& lowering, const Operation& operation) {
  const Ref whole = lowering.convert(Op::FloatToSigned, operation.type, zeroForNan(lowering, operation.a()));
  return lowering.binary(Op::Xor, whole, onesFrom(lowering, operation.type, operation.a(), operation.type.bits - 1));
}

// Only signed conversion is at hand. It turns a number in the upper half of the range into the top bit alone, and the
// other bits then come from converting the number less that bit.
Ref saturateUnsigned(Lowering& lowering, const Operation& operation) {
  const Type from = lowering.typeOf(operation.a());
  const Type to = operation.type;
  const Ref number = lowering.binary(Op::FMax, lowering.constant(from, 0), operation.a());
  const Ref whole = lowering.convert(Op::FloatToSigned, to, number);
  const Ref lowered = lowering.binary(Op::FSub, number, powerOfTwo(lowering, from, to.bits - 1));
  const Ref is_high = lowering.shift(Op::Sar, whole, to.bits - 1);
  const Ref rest = lowering.binary(Op::And, lowering.convert(Op::FloatToSigned, to, lowered), is_high);
  const Ref in_range = lowering.binary(Op::Or, whole, rest);
  return lowering.binary(Op::Or, in_range, onesFrom(lowering, to, number, to.bits));
}

// To 16 unsigned bits: negative lanes are cleared, and the rest moved into the signed range and back.
Ref packWithBias(Lowering& lowering, const Operation& operation) {
  Ref biased[2];
  for (int index = 0; index < 2; ++index) {
    const Ref value = operation.operands[index];
    const Ref positive = lowering.binary(Op::And, value, lowering.invert(lowering.shift(Op::Sar, value, 31)));
    biased[index] = lowering.withConstant(Op::Add, positive, INT16_MIN);
  }
  return lowering.withConstant(Op::Xor, lowering.emit(LowOp::Pack, operation.type, biased[0], biased[1]), INT16_MIN);
}

Ref extendByInterleaving(Lowering& lowering, const Operation& operation) {
  Ref value = operation.a();
  for (int size = laneBytes(lowering.typeOf(value)); size < laneBytes(operation.type); size *= 2) {
    const Type type = lowering.typeOf(value);
    Ref fill = lowering.constant(type, 0);
    if (static_cast<Op>(operation.immediate) == Op::SignExtend) {
      fill = lowering.convert(Op::SignExtend, type, lowering.compare(Condition::GreaterS, fill, value));
    }
    value = pick(lowering, registerOf(Type::integer(16 * size), kBlockBytes), value, fill,
                 Picks::of(kBlockBytes, [&](int byte) {
                   return byte / size % 2 * kBlockBytes + byte / size / 2 * size + byte % size;
                 }));
  }
  return value;
}

}  // namespace limb::legalize::vector
