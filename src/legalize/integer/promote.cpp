// Does an operation on a narrow integer in a register's width, with the weakest extension that keeps it right.
//
// An extension of a value that is known to be extended already folds away, so a run of operations pays for few.
#include "legalize/actions.h"
#include "legalize/integer/limbs.h"

namespace limb::legalize {
namespace {

// An odd width lives in an i64 already. The others take an i32 where they can, whose division is faster.
Type registerFor(Type type) { return (classOf(type) & (kBools | kNarrow)) != 0 ? kI32 : kI64; }

Ref promote(Lowering& lowering, const Operation& operation, Op extension) {
  Type type = registerFor(operation.type);
  bool shifts = dag::infoOf(operation.op).signature == dag::Signature::Shift;
  Ref a = lowering.convert(extension, type, operation.a());
  Ref b = shifts ? operation.b() : lowering.convert(extension, type, operation.b());
  return lowering.convert(Op::Truncate, operation.type, lowering.binary(operation.op, a, b));
}

// The product with nothing lost, in whole limbs. Where that is more than one, it is expanded in its turn.
Ref fullProduct(Lowering& lowering, const Operation& operation, bool is_signed) {
  Type type = typeOfLimbs(wordsFor(2 * lowering.typeOf(operation.a()).bits));
  Ref a = lowering.convert(extensionFor(is_signed), type, operation.a());
  return lowering.binary(Op::Mul, a, lowering.convert(extensionFor(is_signed), type, operation.b()));
}

}  // namespace

Ref promoteAnyExtended(Lowering& lowering, const Operation& operation) {
  return promote(lowering, operation, Op::AnyExtend);
}

Ref promoteZeroExtended(Lowering& lowering, const Operation& operation) {
  return promote(lowering, operation, Op::ZeroExtend);
}

Ref promoteSignExtended(Lowering& lowering, const Operation& operation) {
  return promote(lowering, operation, Op::SignExtend);
}

Ref promoteHighProduct(Lowering& lowering, const Operation& operation) {
  Ref product = fullProduct(lowering, operation, operation.op == Op::MulHighS);
  return lowering.convert(Op::Truncate, operation.type, lowering.shift(Op::Shr, product, operation.type.bits));
}

Ref promoteProductOverflow(Lowering& lowering, const Operation& operation) {
  bool is_signed = operation.op == Op::MulOverflowS;
  Ref product = fullProduct(lowering, operation, is_signed);
  Ref wrapped = lowering.convert(Op::Truncate, lowering.typeOf(operation.a()), product);
  return lowering.compare(Condition::NotEqual, product,
                          lowering.convert(extensionFor(is_signed), lowering.typeOf(product), wrapped));
}

Ref promoteComparison(Lowering& lowering, const Operation& operation) {
  Condition condition = operation.condition();
  bool is_signed = condition == Condition::LessS || condition == Condition::LessEqualS ||
                   condition == Condition::GreaterS || condition == Condition::GreaterEqualS;
  Type type = registerFor(lowering.typeOf(operation.a()));
  Ref a = lowering.convert(extensionFor(is_signed), type, operation.a());
  return lowering.compare(condition, a, lowering.convert(extensionFor(is_signed), type, operation.b()));
}

bool givesBool(const Target&, const dag::Graph&, const Operation& operation) { return operation.type == kBool; }

Ref truncateToBool(Lowering& lowering, const Operation& operation) {
  Ref low = limbsOf(lowering, operation.a(), Op::AnyExtend, 1)[0];
  return lowering.compareWith(Condition::NotEqual, lowering.withConstant(Op::And, low, 1), 0);
}

Ref selectBools(Lowering& lowering, const Operation& operation) {
  Ref if_true = lowering.binary(Op::And, operation.a(), operation.b());
  return lowering.binary(Op::Or, if_true, lowering.binary(Op::And, lowering.invert(operation.a()), operation.c()));
}

}  // namespace limb::legalize
