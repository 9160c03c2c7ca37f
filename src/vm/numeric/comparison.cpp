// Comparisons. Integers compare by mathematical value, with each other and with Lua numbers; vectors, lane by lane.
#include "vm/numeric/numeric.h"
#include "vm/numeric/operations.h"

namespace limb::vm::numeric {
namespace {

using enum Primitive;

Primitive mirrored(Primitive relation) {
  switch (relation) {
    case Less: return Greater;
    case LessEqual: return GreaterEqual;
    case Greater: return Less;
    case GreaterEqual: return LessEqual;
    default: return relation;
  }
}

bool holdsWhenLess(Primitive relation) { return relation == Less || relation == LessEqual; }
bool holdsWhenGreater(Primitive relation) { return relation == Greater || relation == GreaterEqual; }

Term compareIntegers(Primitive relation, const Term& a, const Term& b) {
  if (a.format.isSigned() && !b.format.isSigned()) return compareIntegers(mirrored(relation), b, a);
  const int bits = a.format.bits > b.format.bits ? a.format.bits : b.format.bits;
  const bool has_common_format = a.format.kind == b.format.kind || a.format.bits < b.format.bits;
  if (has_common_format)
    return test(relation, convert(b.format.withBits(bits), a), convert(b.format.withBits(bits), b));
  // An unsigned `a` is above any negative `b`.
  const Term outcome = test(relation, a, convert(a.format, asUnsigned(b)));
  return holdsWhenGreater(relation) ? outcome | (b < 0) : outcome & (b >= 0);
}

Term compareWithFloat(Call& call, Primitive relation, const Term& a, const Term& number) {
  const Term whole = compute(Floor, number);
  if (!call.branch(isInRange(whole, a.format))) {
    if (relation == Equal) return call.constant(kBoolean, 0);
    return holdsWhenLess(relation) ? whole > 0 : whole < 0;  // both false for NaN
  }
  const Term bound = convert(a.format, whole);
  if (call.branch(equals(whole, number))) return test(relation, a, bound);
  if (relation == Equal) return call.constant(kBoolean, 0);
  return holdsWhenLess(relation) ? a <= bound : a > bound;
}

bool isScalar(const Argument& argument) { return argument.value.isNumber() || argument.value.tag == Tag::WideInteger; }

Term compareScalars(Call& call, Primitive relation, const Argument& left, const Argument& right) {
  if (!left.value.isBox()) return compareScalars(call, mirrored(relation), right, left);
  const Term a = call.payload(left);
  const Term b = call.payload(right);
  if (right.value.isFloat()) return compareWithFloat(call, relation, a, b);
  return compareIntegers(relation, a, right.value.isInteger() && a.format == kUint64 ? asUnsigned(b) : b);
}

Term equalsVector(Call& call, const Argument& vector, const Argument& other) {
  const Format format = vector.boxFormat();
  const Term a = call.payload(vector);
  if (other.boxFormat() == format && format.isMask()) return equals(maskBits(a), maskBits(call.payload(other)));
  bool converts = other.boxFormat() == format;
  if (!converts && !format.isMask()) {
    converts = other.value.isNumber()
                   ? format.isFloat() || call.branch(isExactOperand(call.payload(other), format.lane()))
                   : other.boxFormat() == format.lane();
  }
  return converts ? allLanes(equals(a, toOperand(call, other, format))) : call.constant(kBoolean, 0);
}

Term equality(Call& call) {
  const Argument left = call.argument(0);
  const Argument right = call.argument(1);
  if (left.value.tag == Tag::Vector) return equalsVector(call, left, right);
  if (right.value.tag == Tag::Vector) return equalsVector(call, right, left);
  return isScalar(left) && isScalar(right) ? compareScalars(call, Equal, left, right) : call.constant(kBoolean, 0);
}

void giveEquality(Call& call) { call.giveBoolean(equality(call)); }

void order(Call& call) {
  if (operandFormat(call).isVector()) call.fail("vectors have no order: compare their lanes with lt, le, gt or ge");
  const Argument left = call.argument(0);
  const Argument right = call.argument(1);
  if (!isScalar(left) || !isScalar(right))
    call.failType(isScalar(left) ? right : left, "attempt to compare: integer or number");
  call.giveBoolean(compareScalars(call, call.primitive(), left, right));
}

void compareLanes(Call& call) {
  const Term a = self(call);
  call.giveBox(test(call.primitive(), a, operandAt(call, 1, a.format)));
}

constexpr Operation kOperations[] = {
    {"limb.__lt", kNumeric, order, Less},         {"limb.__le", kNumeric, order, LessEqual},
    {"simd.eq", kVectors, compareLanes, Equal},   {"simd.ne", kVectors, compareLanes, NotEqual},
    {"simd.lt", kVectors, compareLanes, Less},    {"simd.le", kVectors, compareLanes, LessEqual},
    {"simd.gt", kVectors, compareLanes, Greater}, {"simd.ge", kVectors, compareLanes, GreaterEqual},
};

}  // namespace

constinit const Operations kComparisonOperations = kOperations;
constinit const Operation kEquality{"limb.__eq", kNumeric | kMasks, giveEquality, Role::Hidden};

}  // namespace limb::vm::numeric

bool limb::vm::equalNative(const Value& left, const Value& right) {
  const Value arguments[] = {left, right};
  numeric::Word scratch[numeric::Machine::kScratchWords];
  const Value* first = arguments;
  numeric::Call call(nullptr, numeric::kEquality, {&first, 2}, scratch);
  return call.branch(numeric::equality(call));
}
