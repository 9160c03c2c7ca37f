// Splits the arguments and the result of a call into registers' worth, by the System V rules.
//
// A legal call fills the integer and the float registers from its arguments in order, and puts the rest on the stack in
// order. But a 128-bit integer goes whole or not at all into registers, a later integer may take the one it left, and
// on the stack it is aligned. So the arguments are reordered and padded until the simple rule puts each in its place.
#include "legalize/actions.h"
#include "legalize/integer/limbs.h"
#include "support/calling_convention.h"

namespace limb::legalize {
namespace {

// The operands before the arguments: the function, and for CallIf a condition.
size_t prefixOf(const Operation& operation) { return operation.op == Op::CallIf ? 2 : 1; }

struct Placement {
  Parts integers;
  Parts floats;
  Parts stack;

  support::ArgumentPlaces places;

  void place(Lowering& lowering, Ref argument) {
    using support::Passing;
    using enum support::RegisterClass;
    Type type = lowering.typeOf(argument);
    bool is_float = type.isFloat() || type.isVector();
    Parts parts = is_float ? Parts{argument} : limbsOf(lowering, argument, Op::ZeroExtend);
    assert(parts.size() <= 2);
    Passing passing = parts.size() == 2 ? Passing::ofDoubleWord()
                                        : Passing::in(type.isVector() ? Vector
                                                      : is_float      ? Float
                                                                      : Integer);
    int first_free = support::kFirstStackWord + places.stack_words;
    auto place = places.place(passing);
    if (place.words[0] > first_free) stack.push(lowering.i64(0));
    for (Ref part : parts) (place.isOnStack() ? stack : is_float ? floats : integers).push(part);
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
  if (placement.stack.size() > 0) placement.integers.resize(support::kIntegerRegisters, lowering.i64(0));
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
