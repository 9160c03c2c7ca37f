// Masks: making them by comparison, combining them, selecting with them, and turning them into bits and back.
#include "legalize/vector/masks.h"

#include "legalize/vector/actions.h"
#include "legalize/vector/registers.h"

namespace limb::legalize::vector {
namespace {

bool hasMaskRegisters(Lowering& lowering) { return lowering.target().isLegal(kMaskRegister); }

// An undefined mask counts as a constant with no lane set.
bool isFixed(Lowering& lowering, Ref mask) { return lowering.isConstant(mask) || lowering[mask].op == Op::Undefined; }
uint64_t fixedBits(Lowering& lowering, Ref mask) {
  return lowering.isConstant(mask) ? lowering.graph().wordsOf(mask)[0] : 0;
}

Ref registerOfMask(Lowering& lowering, Ref mask) {
  if (!isFixed(lowering, mask)) return lowering.parts(mask)[0];
  const uint64_t bits = fixedBits(lowering, mask);
  return lowering.constantWords(kMaskRegister, {&bits, 1});
}

Ref shiftRegister(Lowering& lowering, Op op, Ref mask, int count) {
  if (count == 0) return mask;
  return lowering.convert(Op::Bitcast, kMaskRegister,
                          lowering.shift(op, lowering.convert(Op::Bitcast, kI64, mask), count));
}

int widthOf(Lowering& lowering, Ref mask) {
  if (isFixed(lowering, mask)) return lowering.target().layoutOf(lowering.typeOf(mask)).part.bits;
  return lowering.typeOf(lowering.parts(mask)[0]).bits;
}

// The mask as an ordinary vector of integers. Only without mask registers.
Ref lanesOf(Lowering& lowering, Ref mask, int bits) {
  const Type type = withWidth(lowering.typeOf(mask), bits);
  if (isFixed(lowering, mask)) {
    const uint64_t fixed = fixedBits(lowering, mask);
    return laneConstant(lowering, type, [&](int lane) { return -(fixed >> lane & 1); });
  }
  const int held = widthOf(lowering, mask);
  const Ref lanes = lowering.join(withWidth(type, held), lowering.parts(mask));
  return held > bits ? pack(lowering, type, lanes) : lowering.convert(Op::SignExtend, type, lanes);
}

Ref maskOfLanes(Lowering& lowering, Ref lanes) {
  return lowering.join(withWidth(lowering.typeOf(lanes), 1), lowering.parts(lanes));
}

Ref maskOfBits(Lowering& lowering, Type type, Ref bits) {
  if (hasMaskRegisters(lowering)) return lowering.join(type, {lowering.convert(Op::Bitcast, kMaskRegister, bits)});
  const Type lanes = withWidth(type, lowering.target().layoutOf(type).part.bits);
  const int size = laneBytes(lanes);
  const Ref spread = collectBy(lowering, lanes, {fromScalar(lowering, bits)},
                               [&](int byte) { return byte / size / lanes.bits * size + byte % size; });
  const Ref own = laneConstant(lowering, lanes, [&](int lane) { return uint64_t{1} << lane % lanes.bits; });
  return lowering.compare(Condition::Equal, lowering.binary(Op::And, spread, own), own);
}

Ref compareLanes(Lowering& lowering, Condition condition, Ref a, Ref b) {
  const Type type = machineMaskType(lowering.target(), lowering.typeOf(a));
  return lowering.emit(LowOp::CompareLanes, type, a, b, kNoRef, static_cast<int64_t>(condition));
}

bool isSplatOf(Lowering& lowering, Ref value, int64_t wanted) {
  int64_t actual = 0;
  return lowering.graph().isSmallConstant(value, actual) && actual == wanted;
}

// What was added to `base` to make `sum`, or else kNoRef.
Ref addendOf(Lowering& lowering, Ref sum, Ref base) {
  const dag::Node node = lowering[sum];
  if (node.op != Op::Add) return kNoRef;
  return node.operands[0] == base ? node.operands[1] : node.operands[1] == base ? node.operands[0] : kNoRef;
}

Ref blend(Lowering& lowering, Ref mask, Ref a, Ref b) {
  const dag::Node node = lowering[mask];
  if (node.op == Op::Xor && isSplatOf(lowering, node.operands[1], -1)) return blend(lowering, node.operands[0], b, a);
  if (a == b) return a;
  if (const Ref addend = node.type.isMask() ? kNoRef : addendOf(lowering, a, b)) {
    if (isSplatOf(lowering, addend, 1)) return lowering.binary(Op::Sub, b, mask);
    return lowering.binary(Op::Add, b, lowering.binary(Op::And, addend, mask));
  }
  const Type type = lowering.typeOf(a);
  if (node.type.isMask() || !(isSplatOf(lowering, a, 0) || isSplatOf(lowering, b, 0))) {
    return lowering.emit(LowOp::Blend, type, mask, a, b);
  }
  const bool keeps_a = isSplatOf(lowering, b, 0);
  const Ref kept = view(lowering, node.type, keeps_a ? a : b);
  return view(lowering, type, lowering.binary(Op::And, kept, keeps_a ? mask : lowering.invert(mask)));
}

Ref asBytes(Lowering& lowering, Ref value) {
  const Type type = lowering.typeOf(value);
  return type.bits == 1 ? lowering.convert(Op::SignExtend, withWidth(type, 8), value) : value;
}

}  // namespace

Type machineMaskType(const Target& target, Type data) {
  return target.isLegal(kMaskRegister) ? kMaskRegister : integersLike(data);
}

Parts masksFor(Lowering& lowering, Ref mask, Type data, SpareLanes spare) {
  const Layout layout = lowering.target().layoutOf(data);
  const int in_last = data.lanes - (layout.count - 1) * layout.part.lanes;
  Parts masks;
  if (hasMaskRegisters(lowering)) {
    const Ref whole = registerOfMask(lowering, mask);
    for (int part = 0; part < layout.count; ++part) {
      masks.push(shiftRegister(lowering, Op::Shr, whole, part * layout.part.lanes));
    }
  } else {
    masks = lowering.parts(lanesOf(lowering, mask, data.bits));
  }
  if (spare == SpareLanes::Off && in_last < layout.part.lanes) {
    const Ref used = laneConstant(lowering, lowering.typeOf(masks.back()), [&](int lane) { return -(lane < in_last); });
    masks.back() = lowering.binary(Op::And, masks.back(), used);
  }
  return masks;
}

Ref bitsOf(Lowering& lowering, Ref mask) {
  if (isFixed(lowering, mask)) return lowering.i64(static_cast<int64_t>(fixedBits(lowering, mask)));
  const int lanes = lowering.typeOf(mask).lanes;
  Ref bits = lowering.i64(0);
  int done = 0;
  if (hasMaskRegisters(lowering)) {
    const Ref whole = registerOfMask(lowering, mask);
    const dag::Node node = lowering[whole];
    bits = lowering.convert(Op::Bitcast, kI64, whole);
    done = node.op == LowOp::CompareLanes ? lowering.typeOf(node.operands[0]).lanes : kMaxLanes;
  } else {
    const int held = widthOf(lowering, mask);
    for (const Ref part : lowering.parts(lanesOf(lowering, mask, held == 16 ? 8 : held))) {
      bits = lowering.binary(Op::Or, bits, lowering.shift(Op::Shl, lowering.emit(LowOp::SignBits, kI64, part), done));
      done += lowering.typeOf(part).lanes;
    }
  }
  return done <= lanes ? bits : lowering.withConstant(Op::And, bits, static_cast<int64_t>(dag::lowMask(lanes)));
}

Ref conform(Lowering& lowering, Ref value) {
  const Type type = lowering.typeOf(value);
  if (!type.isMask()) return value;
  if (hasMaskRegisters(lowering)) return lowering.join(type, {registerOfMask(lowering, value)});
  return maskOfLanes(lowering, lanesOf(lowering, value, lowering.target().layoutOf(type).part.bits));
}

Ref compare(Lowering& lowering, const Operation& operation) {
  Parts masks = lowering.parts(operation.a());
  const Parts right = lowering.parts(operation.b());
  const int in_part = lowering.typeOf(right[0]).lanes;
  for (int part = 0; part < masks.size(); ++part) {
    masks[part] = compareLanes(lowering, operation.condition(), masks[part], right[part]);
  }
  if (!hasMaskRegisters(lowering)) return lowering.join(operation.type, masks);
  Ref whole = masks[0];
  for (int part = 1; part < masks.size(); ++part) {
    whole = lowering.binary(Op::Or, whole, shiftRegister(lowering, Op::Shl, masks[part], part * in_part));
  }
  return lowering.join(operation.type, {whole});
}

Ref select(Lowering& lowering, const Operation& operation) {
  Ref mask = operation.a();
  if (!lowering.typeOf(mask).isVector()) {
    const Type type = withWidth(operation.type, 1);
    const Ref bits = lowering.convert(Op::SignExtend, kI64, mask);
    const Type lanes = withWidth(type, operation.type.isMask() ? 8 : operation.type.bits);
    mask = hasMaskRegisters(lowering)
               ? maskOfBits(lowering, type, bits)
               : maskOfLanes(lowering,
                             lowering.emit(Op::Splat, lanes, lowering.convert(Op::Truncate, lanes.lane(), bits)));
  }
  if (operation.type.isMask()) {
    const Ref difference = lowering.binary(Op::Xor, operation.b(), operation.c());
    return lowering.binary(Op::Xor, operation.c(), lowering.binary(Op::And, difference, mask));
  }
  Parts results = masksFor(lowering, mask, operation.type);
  const Parts chosen = lowering.parts(operation.b());
  const Parts other = lowering.parts(operation.c());
  for (int part = 0; part < results.size(); ++part)
    results[part] = blend(lowering, results[part], chosen[part], other[part]);
  return lowering.join(operation.type, results);
}

Ref maskLogic(Lowering& lowering, const Operation& operation) {
  if (hasMaskRegisters(lowering)) {
    const Ref a = registerOfMask(lowering, operation.a());
    return lowering.join(operation.type, {lowering.binary(operation.op, a, registerOfMask(lowering, operation.b()))});
  }
  const int bits = widthOf(lowering, isFixed(lowering, operation.a()) ? operation.b() : operation.a());
  const Ref a = lanesOf(lowering, operation.a(), bits);
  return maskOfLanes(lowering, lowering.binary(operation.op, a, lanesOf(lowering, operation.b(), bits)));
}

Ref firstLanes(Lowering& lowering, const Operation& operation) {
  const int bits = hasMaskRegisters(lowering) ? 8 : lowering.target().layoutOf(operation.type).part.bits;
  const Type type = withWidth(operation.type, bits);
  const Ref count = lowering.emit(Op::Splat, type, lowering.convert(Op::Truncate, type.lane(), operation.a()));
  return lowering.compare(Condition::GreaterS, count, laneConstant(lowering, type, [](int lane) { return lane; }));
}

Ref bitcastMask(Lowering& lowering, const Operation& operation) {
  const Type integer = Type::integer(operation.type.totalBits());
  if (lowering.typeOf(operation.a()).isMask()) {
    const Ref bits = lowering.convert(Op::Truncate, integer, bitsOf(lowering, operation.a()));
    return lowering.convert(Op::Bitcast, operation.type, bits);
  }
  const Ref bits = lowering.convert(Op::Bitcast, integer, operation.a());
  return maskOfBits(lowering, operation.type, lowering.convert(Op::AnyExtend, kI64, bits));
}

Ref extendMask(Lowering& lowering, const Operation& operation) {
  const Ref set = lowering.constant(operation.type, operation.op == Op::ZeroExtend ? 1 : -1);
  return lowering.select(operation.a(), set, lowering.constant(operation.type, 0));
}

Ref reduceMask(Lowering& lowering, const Operation& operation) {
  const Ref bits = bitsOf(lowering, operation.a());
  const auto all = static_cast<int64_t>(dag::lowMask(lowering.typeOf(operation.a()).lanes));
  switch (static_cast<Op>(operation.immediate)) {
    case Op::Or:
    case Op::MaxU:
    case Op::MinS: return lowering.compareWith(Condition::NotEqual, bits, 0);
    case Op::Xor:
    case Op::Add: return lowering.convert(Op::Truncate, kBool, lowering.unary(Op::Popcount, bits));
    default: return lowering.compareWith(Condition::Equal, bits, all);
  }
}

// Whatever moves lanes about does so on bytes, and a truncation to a mask tests the lowest bit.
Ref maskAsBytes(Lowering& lowering, const Operation& operation) {
  Ref lanes = operation.a();
  if (operation.op != Op::Truncate) {
    Operation wide = operation;
    Parts list = operation.list;
    for (Ref& operand : list) operand = asBytes(lowering, operand);
    wide.list = list.span();
    const int count = dag::isList(operation.op) ? 0 : dag::infoOf(operation.op).operand_count;
    for (int index = 0; index < count; ++index) wide.operands[index] = asBytes(lowering, operation.operands[index]);
    wide.type = withWidth(operation.type, 8);
    if (operation.op == Op::Compare) wide.type = operation.type;
    lanes = lowering.emit(wide);
  }
  if (lowering.typeOf(lanes).isMask()) return lanes;
  return lowering.compareWith(Condition::Equal, lowering.withConstant(Op::And, lanes, 1), 1);
}

Ref maskAsBits(Lowering& lowering, const Operation& operation) {
  if (operation.op == Op::ExtractLane) {
    const Ref bits = bitsOf(lowering, operation.a());
    return lowering.convert(Op::Truncate, kBool, lowering.shift(Op::Shr, bits, operation.immediate));
  }
  Operation access = operation;
  if (operation.op == Op::Load) {
    access.type = Type::integer(operation.type.lanes);
    return lowering.convert(Op::Bitcast, operation.type, lowering.emit(access));
  }
  access.operands[1] =
      lowering.convert(Op::Bitcast, Type::integer(lowering.typeOf(operation.b()).lanes), operation.b());
  return lowering.emit(access);
}

// Leaves Equal and GreaterS, and the float conditions that do not say Greater.
Ref compareByIdentity(Lowering& lowering, const Operation& operation) {
  const Condition condition = operation.condition();
  const Type type = lowering.typeOf(operation.a());
  if (type.isFloat() || condition == Condition::LessS || condition == Condition::LessU) {
    return compareLanes(lowering, dag::swapped(condition), operation.b(), operation.a());
  }
  if (condition != Condition::GreaterU) {
    return lowering.invert(compareLanes(lowering, dag::inverted(condition), operation.a(), operation.b()));
  }
  // Adding flips the sign as well as Xor does, and merges with the subtraction of a range test.
  const Ref a = lowering.withConstant(Op::Add, operation.a(), signBit(type));
  return compareLanes(lowering, Condition::GreaterS, a, lowering.withConstant(Op::Add, operation.b(), signBit(type)));
}

Ref equalInHalves(Lowering& lowering, const Operation& operation) {
  const Type type = operation.type;
  const Ref a = recast(lowering, kI32, operation.a());
  const Ref halves = compareLanes(lowering, Condition::Equal, a, recast(lowering, kI32, operation.b()));
  const Ref others =
      pick(lowering, type, halves, halves, Picks::of(type.byteCount(), [](int byte) { return byte ^ 4; }));
  return lowering.binary(Op::And, view(lowering, type, halves), others);
}

// The sign of b - a, turned round where the subtraction overflows.
Ref greaterBySubtracting(Lowering& lowering, const Operation& operation) {
  const Ref difference = lowering.binary(Op::Sub, operation.b(), operation.a());
  const Ref unlike = lowering.binary(Op::Xor, operation.a(), operation.b());
  const Ref overflow = lowering.binary(Op::And, unlike, lowering.binary(Op::Xor, difference, operation.b()));
  return lowering.shift(Op::Sar, lowering.binary(Op::Xor, difference, overflow), operation.type.bits - 1);
}

Ref blendWithLogic(Lowering& lowering, const Operation& operation) {
  const Ref mask = operation.a();
  const Type type = lowering.typeOf(mask);
  const Ref chosen = lowering.binary(Op::And, view(lowering, type, operation.b()), mask);
  const Ref other = lowering.binary(Op::And, view(lowering, type, operation.c()), lowering.invert(mask));
  return view(lowering, operation.type, lowering.binary(Op::Or, chosen, other));
}

}  // namespace limb::legalize::vector
