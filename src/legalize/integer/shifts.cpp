// Expands shifts and rotations: whole limbs move first, then each limb takes its bits from two neighbours.
#include "dag/tuning.h"
#include "legalize/actions.h"
#include "legalize/integer/limbs.h"

namespace limb::legalize {
namespace {

// An operand's limbs, and what lies beyond them on either side: 0, the sign, or for a rotation the other end.
struct Shifted {
  Parts limbs;
  bool leftward;
  Ref filler;  // kNoRef in a rotation

  Ref at(int index) const {
    if (filler == kNoRef) return limbs[(index % limbs.size() + limbs.size()) % limbs.size()];
    return index < 0 || index >= limbs.size() ? filler : limbs[index];
  }
  // The limb that a move by `distance` limbs brings to `index`.
  Ref arriving(int index, int distance) const { return at(leftward ? index - distance : index + distance); }
};

Shifted operandOf(Lowering& lowering, const Operation& operation) {
  Op op = operation.op;
  Parts limbs = limbsOf(lowering, operation.a(), op == Op::Shl ? Op::AnyExtend : extensionFor(op == Op::Sar));
  if (op == Op::Rotl || op == Op::Rotr) return {limbs, op == Op::Rotl, kNoRef};
  return {limbs, op == Op::Shl, op == Op::Sar ? signOf(lowering, limbs.back()) : lowering.i64(0)};
}

void moveLimbs(Shifted& value, int distance) {
  Parts moved;
  for (int i = 0; i < value.limbs.size(); i++) moved.push(value.arriving(i, distance));
  value.limbs = moved;
}

// `limb` shifted by `count`, below 64, with the bits that come in taken from `next`.
Ref funnel(Lowering& lowering, Ref limb, Ref next, Ref count, bool leftward) {
  if (isZero(lowering, count)) return limb;
  if (isZero(lowering, next)) return lowering.binary(leftward ? Op::Shl : Op::Shr, limb, count);
  if (!leftward && isSignOf(lowering, next, limb)) return lowering.binary(Op::Sar, limb, count);
  // A double shift is microcoded on AMD processors, where two plain ones are faster.
  if (lowering.isConstant(count)) {
    const int rest = kLimbBits - static_cast<int>(lowering[count].immediate);
    const Ref kept = lowering.binary(leftward ? Op::Shl : Op::Shr, limb, count);
    return lowering.binary(Op::Or, kept, lowering.shift(leftward ? Op::Shr : Op::Shl, next, rest));
  }
  return leftward ? lowering.emit(LowOp::FunnelLeft, kI64, limb, next, count)
                  : lowering.emit(LowOp::FunnelRight, kI64, next, limb, count);
}

// It starts at the end that the bits move toward. Each limb is then at its last use when it is overwritten.
Ref shiftWithinLimbs(Lowering& lowering, Type type, const Shifted& value, Ref count) {
  if ((~lowering.known(count).zeros & (kLimbBits - 1)) == 0) return lowering.join(type, value.limbs);
  if (!lowering.known(count).fitsUnsigned(6)) count = lowering.withConstant(Op::And, count, kLimbBits - 1);
  Parts result = value.limbs;
  for (int step = 0; step < result.size(); step++) {
    int i = value.leftward ? result.size() - 1 - step : step;
    result[i] = funnel(lowering, value.limbs[i], value.arriving(i, 1), count, value.leftward);
  }
  return lowering.join(type, result);
}

bool staysWithinLimb(const Lowering& lowering, Ref count) { return lowering.known(count).fitsUnsigned(6); }

}  // namespace

bool hasConstantCount(const Target&, const dag::Graph& graph, const Operation& operation) {
  return graph.isConstant(operation.b());
}

bool hasFewLimbs(const Target&, const dag::Graph&, const Operation& operation) {
  return wordsFor(operation.type.bits) <= dag::tuning::kMaxLimbsToSelect;
}

Ref shiftByConstant(Lowering& lowering, const Operation& operation) {
  uint64_t count = lowering[operation.b()].immediate;
  if (count >= operation.type.bits) return operation.a();
  Shifted value = operandOf(lowering, operation);
  moveLimbs(value, static_cast<int>(count / kLimbBits));
  return shiftWithinLimbs(lowering, operation.type, value, lowering.i64(static_cast<int64_t>(count % kLimbBits)));
}

// One round of selects for each bit of the count from 64 up, unless that bit is known.
Ref shiftBySelecting(Lowering& lowering, const Operation& operation) {
  Shifted value = operandOf(lowering, operation);
  dag::Known count = lowering.known(operation.b());
  for (int distance = 1; distance < value.limbs.size(); distance *= 2) {
    int bit = distance * kLimbBits;
    if ((count.zeros & bit) != 0) continue;
    Parts unmoved = value.limbs;
    moveLimbs(value, distance);
    if ((count.ones & bit) != 0) continue;
    Ref moves = lowering.compareWith(Condition::NotEqual, lowering.withConstant(Op::And, operation.b(), bit), 0);
    for (int i = 0; i < unmoved.size(); i++) value.limbs[i] = lowering.select(moves, value.limbs[i], unmoved[i]);
  }
  return shiftWithinLimbs(lowering, operation.type, value, operation.b());
}

// Stores the limbs, with as many filler limbs beside them, and loads them back from an offset. That moves whole limbs
// by a variable count.
Ref shiftThroughMemory(Lowering& lowering, const Operation& operation) {
  if (staysWithinLimb(lowering, operation.b())) return shiftBySelecting(lowering, operation);
  Shifted value = operandOf(lowering, operation);
  int count = value.limbs.size();
  Ref scratch = lowering.scratch(2 * count * kLimbBytes);
  int home = value.leftward ? count : 0;
  storeScratch(lowering, scratch, home, value.limbs);
  storeScratch(lowering, scratch, count - home, value.filler == kNoRef ? value.limbs : Parts(count, value.filler));
  // A count that is too large gives any result, but must not reach outside the area.
  Ref distance = lowering.withConstant(Op::MinU, lowering.shift(Op::Shr, operation.b(), 6), count);
  Ref window = lowering.binary(value.leftward ? Op::Sub : Op::Add, scratch, lowering.shift(Op::Shl, distance, 3));
  value.limbs = loadScratch(lowering, window, home, count);
  return shiftWithinLimbs(lowering, operation.type, value, operation.b());
}

}  // namespace limb::legalize
