// Splits the arguments and the result of a call into registers' worth, by the System V rules.
//
// A legal call fills the integer and the float registers from its arguments in order, and puts the rest on the stack in
// order. But a 128-bit integer goes whole or not at all into registers, a later integer may take the one it left, and
// on the stack it is aligned. So the arguments are reordered and padded until the simple rule puts each in its place.
#include "legalize/actions.h"
#include "legalize/integer/limbs.h"

namespace limb::legalize {
namespace {

constexpr int kIntegerRegisters = 6;
constexpr int kFloatRegisters = 8;

// The operands before the arguments: the function, and for CallIf a condition.
size_t prefixOf(const Operation& operation) { return operation.op == Op::CallIf ? 2 : 1; }

struct Placement {
  Parts integers;
  Parts floats;
  Parts stack;

  void place(Lowering& lowering, Ref argument) {
    Type type = lowering.typeOf(argument);
    if (type.isFloat() || type.isVector()) return (floats.size() < kFloatRegisters ? floats : stack).push(argument);
    Parts limbs = limbsOf(lowering, argument, Op::ZeroExtend);
    assert(limbs.size() <= 2);
    bool fits = integers.size() + limbs.size() <= kIntegerRegisters;
    if (!fits && stack.size() % limbs.size() != 0) stack.push(lowering.i64(0));
    for (Ref limb : limbs) (fits ? integers : stack).push(limb);
  }
};

}  // namespace

bool hasIllegalSignature(const Target&, const dag::Graph& graph, const Operation& operation) {
  for (Ref argument : operation.list.subspan(prefixOf(operation))) {
    if ((classOf(graph.typeOf(argument)) & (kSmall | kWide)) != 0) return true;
  }
  return (classOf(operation.type) & (kBools | kInParts)) != 0;
}

Ref splitCall(Lowering& lowering, const Operation& operation) {
  Placement placement;
  for (Ref argument : operation.list.subspan(prefixOf(operation))) placement.place(lowering, argument);
  if (placement.stack.size() > 0) placement.integers.resize(kIntegerRegisters, lowering.i64(0));
  Parts operands = operation.list.first(prefixOf(operation));
  for (const Parts* group : {&placement.integers, &placement.floats, &placement.stack}) {
    for (Ref argument : *group) operands.push(argument);
  }

  Operation call = operation;
  call.list = operands.span();
  TypeSet result_class = classOf(operation.type);
  if ((result_class & (kBools | kInParts)) == 0) return lowering.emit(call);
  call.type = kI64;
  Parts limbs{lowering.emit(call)};
  if (result_class == kWide) limbs.push(lowering.unary(Op::UpperResult, limbs[0]));
  return fromLimbs(lowering, operation.type, limbs);
}

}  // namespace limb::legalize
