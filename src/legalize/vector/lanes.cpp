// Takes vectors apart and puts them together: into registers, into lanes, and from scalars.
#include <bit>

#include "legalize/vector/actions.h"
#include "legalize/vector/registers.h"

namespace limb::legalize::vector {
namespace {

// A register with `count` scalars of one size side by side, joined as a tree to keep the chain short.
Ref joinScalars(Lowering& lowering, const Ref* scalars, int count) {
  if (count == 1) return fromScalar(lowering, scalars[0]);
  const int half = static_cast<int>(std::bit_ceil(static_cast<unsigned>(count))) / 2;
  const Ref low = joinScalars(lowering, scalars, half);
  const Ref high = joinScalars(lowering, scalars + half, count - half);
  return concatenate(lowering, low, high, half * laneBytes(lowering.typeOf(scalars[0])));
}

// The scalars are the vector's bytes in order, and have 32 or 64 bits.
Ref fromScalars(Lowering& lowering, Type type, const Parts& scalars) {
  const Type part = lowering.target().layoutOf(type).part;
  const int in_part = part.totalBits() / lowering.typeOf(scalars[0]).bits;
  Parts parts;
  for (int done = 0; done < scalars.size(); done += in_part) {
    const int left = scalars.size() - done;
    parts.push(view(lowering, part, joinScalars(lowering, scalars.begin() + done, left < in_part ? left : in_part)));
  }
  return lowering.join(type, parts);
}

Parts packIntoWords(Lowering& lowering, std::span<const Ref> lanes, int bits) {
  Parts words;
  int position = 0;
  for (const Ref lane : lanes) {
    if (position == 0) words.push(lowering.constant(kI32, 0));
    const Ref placed = lowering.shift(Op::Shl, lowering.convert(Op::ZeroExtend, kI32, lane), position);
    words.back() = lowering.binary(Op::Or, words.back(), placed);
    position = (position + bits) % 32;
  }
  return words;
}

Ref toScalarBits(Lowering& lowering, Type type, Ref value) {
  if (type.bits == 32 || type.bits == 64) return scalarAt(lowering, type, value, 0);
  Parts limbs;
  for (int limb = 0; limb < type.wordCount(); ++limb) limbs.push(scalarAt(lowering, kI64, value, 8 * limb));
  return type.bits < 64 ? lowering.convert(Op::Truncate, type, limbs[0]) : lowering.join(type, limbs);
}

Ref laneOf(Lowering& lowering, Ref value, int lane) {
  const Type type = lowering.typeOf(value);
  return type.isVector() ? lowering.emit(Op::ExtractLane, type.lane(), value, kNoRef, kNoRef, lane) : value;
}

}  // namespace

Layout layoutIn(Type type, int register_bytes, bool mask_registers) {
  if (type.isMask() && mask_registers) return {kMaskRegister, 1};
  if (type.isMask()) {
    // With nothing to go by, take the widest lanes up to 32 bits that keep it in one register.
    int bits = 32;
    while (bits > 8 && type.lanes * bits > register_bytes * 8) bits /= 2;
    type = withWidth(type, bits);
  }
  const int rounded = static_cast<int>(std::bit_ceil(static_cast<unsigned>(type.byteCount())));
  const Type part = registerOf(type.lane(), rounded < register_bytes ? rounded : register_bytes);
  return {part, (type.lanes + part.lanes - 1) / part.lanes};
}

Ref split(Lowering& lowering, const Operation& operation) {
  const Layout layout = lowering.target().layoutOf(operation.type);
  const int count = dag::infoOf(operation.op).operand_count;
  Parts operands[3];
  for (int index = 0; index < count; ++index) {
    const Ref operand = operation.operands[index];
    operands[index] = lowering.typeOf(operand).isVector() ? lowering.parts(operand) : Parts(layout.count, operand);
  }
  Operation piece = operation;
  piece.type = layout.part;
  piece.flags = 0;  // no promise covers the spare lanes
  Parts results;
  for (int part = 0; part < layout.count; ++part) {
    for (int index = 0; index < count; ++index) piece.operands[index] = operands[index][part];
    results.push(lowering.emit(piece));
  }
  return lowering.join(operation.type, results);
}

Ref scalarize(Lowering& lowering, const Operation& operation) {
  const bool shifts = dag::infoOf(operation.op).signature == dag::Signature::Shift;
  Operation scalar = operation;
  scalar.type = operation.type.lane();
  Parts lanes;
  for (int lane = 0; lane < operation.type.lanes; ++lane) {
    for (int index = 0; index < dag::infoOf(operation.op).operand_count; ++index) {
      scalar.operands[index] = laneOf(lowering, operation.operands[index], lane);
    }
    if (shifts) scalar.operands[1] = lowering.convert(Op::ZeroExtend, kI64, scalar.b());
    lanes.push(lowering.emit(scalar));
  }
  return lowering.emitList(Op::BuildVector, operation.type, lanes.span());
}

// Requires that each vector fits in one register.
Ref callWithRegisters(Lowering& lowering, const Operation& operation) {
  Parts arguments = operation.list;
  for (Ref& argument : arguments) {
    if (lowering.typeOf(argument).isVector()) argument = lowering.parts(argument)[0];
  }
  Operation call = operation;
  call.list = arguments.span();
  if (!operation.type.isVector()) return lowering.emit(call);
  call.type = lowering.target().layoutOf(operation.type).part;
  return lowering.join(operation.type, {lowering.emit(call)});
}

Ref bitcast(Lowering& lowering, const Operation& operation) {
  const Type from = lowering.typeOf(operation.a());
  if (!operation.type.isVector()) return toScalarBits(lowering, operation.type, operation.a());
  if (from.isVector()) return recast(lowering, operation.type.lane(), operation.a());
  return fromScalars(lowering, operation.type, lowering.parts(operation.a()));
}

Ref splat(Lowering& lowering, const Operation& operation) {
  const Layout layout = lowering.target().layoutOf(operation.type);
  if (layout.part != operation.type) {
    return lowering.join(operation.type, Parts(layout.count, lowering.emit(Op::Splat, layout.part, operation.a())));
  }
  Ref scalar = operation.a();
  if (operation.type.bits < 32) {
    const auto ones = static_cast<int64_t>(UINT32_MAX / dag::lowMask(operation.type.bits));
    scalar = lowering.withConstant(Op::Mul, lowering.convert(Op::ZeroExtend, kI32, scalar), ones);
  }
  const int bytes = laneBytes(lowering.typeOf(scalar));
  return collectBy(lowering, operation.type, {fromScalar(lowering, scalar)}, [&](int byte) { return byte % bytes; });
}

Ref buildVector(Lowering& lowering, const Operation& operation) {
  const Parts lanes = operation.list;
  const int bits = operation.type.bits;
  return fromScalars(lowering, operation.type, bits < 32 ? packIntoWords(lowering, lanes.span(), bits) : lanes);
}

Ref extractLane(Lowering& lowering, const Operation& operation) {
  return scalarAt(lowering, operation.type, operation.a(), operation.immediate * laneBytes(operation.type));
}

Ref insertLane(Lowering& lowering, const Operation& operation) {
  Parts parts = lowering.parts(operation.a());
  const Type type = lowering.typeOf(parts[0]);
  const int size = type.byteCount();
  const int lane = operation.immediate % type.lanes;
  const Ref source = lane == 0 ? fromScalar(lowering, operation.b()) : lowering.emit(Op::Splat, type, operation.b());
  Ref& part = parts[operation.immediate / type.lanes];
  part = pick(lowering, type, part, source,
              Picks::of(size, [&](int byte) { return byte / laneBytes(type) == lane ? size + byte : byte; }));
  return lowering.join(operation.type, parts);
}

// Combines the lower half with the upper until one lane is left. When the count is not a power of two, some lanes have
// no partner. They are kept as they are, which is the same as padding with the identity and needs no constant.
Ref reduce(Lowering& lowering, const Operation& operation) {
  const auto op = static_cast<Op>(operation.immediate);
  Ref value = operation.a();
  Type type = lowering.typeOf(value);
  if (type.isFloat() && type.lanes == 3) {  // the middle lane has no partner, and scalars save a blend
    const Ref first = laneOf(lowering, value, 0);
    const Ref outer = lowering.binary(op, first, laneOf(lowering, value, 2));
    return lowering.binary(op, outer, laneOf(lowering, value, 1));
  }
  while (type.lanes > 1) {
    const Type half = withLanes(type, static_cast<int>(std::bit_ceil(type.lanes)) / 2);
    const Ref lower = bytesAt(lowering, half, value, 0);
    const Ref upper = bytesAt(lowering, half, value, half.byteCount());
    const int paired = type.lanes - half.lanes;
    const Ref choice =
        laneConstant(lowering, withWidth(half, 8), [&](int lane) { return lane < paired ? lane : half.lanes + lane; });
    value = lowering.binary(op, lower, upper);
    if (paired < half.lanes) value = lowering.emit(Op::Shuffle, half, value, lower, choice);
    type = half;
  }
  return laneOf(lowering, value, 0);
}

Ref sumLanes(Lowering& lowering, const Operation& operation) {
  const Type words = Type::vector(kI64, lowering.typeOf(operation.a()).wordCount());
  const Ref sums = lowering.unary(LowOp::SumBytes, lowering.convert(Op::Bitcast, words, operation.a()));
  return lowering.emit(Op::Reduce, kI64, sums, kNoRef, kNoRef, static_cast<int>(Op::Add));
}

}  // namespace limb::legalize::vector
