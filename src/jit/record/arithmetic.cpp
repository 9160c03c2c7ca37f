// Arithmetic, length and concatenation.
#include "jit/helpers.h"
#include "jit/record/instructions.h"
#include "vm/runtime/operations.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;
using vm::Arithmetic;

namespace {

struct Lowering {
  Op integer;  // Nop where it takes more than one node
  Op number;
};

// In the order of vm::Arithmetic.
constexpr Lowering kLowerings[] = {
    {Op::Add, Op::FAdd}, {Op::Sub, Op::FSub},      {Op::Mul, Op::FMul}, {Op::ModFloor, Op::Nop}, {Op::Nop, Op::Nop},
    {Op::Nop, Op::FDiv}, {Op::DivFloor, Op::FDiv}, {Op::And, Op::Nop},  {Op::Or, Op::Nop},       {Op::Xor, Op::Nop},
    {Op::Shl, Op::Nop},  {Op::Shr, Op::Nop},       {Op::Nop, Op::Nop},  {Op::Nop, Op::Nop},
};

// A count that is in range is far the commonest, and then a shift is one instruction.
Ref shift(Recorder& recorder, Op direction, Ref value, Ref count, int64_t seen_count) {
  dag::Builder& builder = recorder.builder;
  const Ref in_range = recorder.compare(Condition::LessU, count, 64);
  if (!recorder.isConstant(in_range) && seen_count >= 0 && seen_count < 64 && !recorder.isWidened(ExitKind::Range)) {
    recorder.guard(in_range, ExitKind::Range);
    return builder.binary(direction, value, count);
  }
  const Ref reverse = builder.binary(Op::Sub, recorder.i64(0), count);
  const Ref reversed =
      builder.select(recorder.compare(Condition::LessU, reverse, 64),
                     builder.binary(direction == Op::Shl ? Op::Shr : Op::Shl, value, reverse), recorder.i64(0));
  return builder.select(in_range, builder.binary(direction, value, count), reversed);
}

Ref integerArithmetic(Recorder& recorder, Arithmetic operation, Ref left, Ref right, int64_t seen_right) {
  dag::Builder& builder = recorder.builder;
  const Op op = kLowerings[static_cast<int>(operation)].integer;
  if (operation == Arithmetic::Unm) return builder.binary(Op::Sub, recorder.i64(0), left);
  if (operation == Arithmetic::BNot) return builder.invert(left);
  if (op == Op::Shl || op == Op::Shr) return shift(recorder, op, left, right, seen_right);
  if (op != Op::ModFloor && op != Op::DivFloor) return builder.binary(op, left, right);
  // A positive divisor needs none of the corrections for sign and overflow.
  const bool is_positive = seen_right > 0 && !recorder.isWidened(ExitKind::Range);
  recorder.guard(recorder.compare(is_positive ? Condition::GreaterS : Condition::NotEqual, right, 0), ExitKind::Range);
  return builder.binary(op, left, right);
}

Ref floatArithmetic(Recorder& recorder, Arithmetic operation, Ref left, Ref right) {
  dag::Builder& builder = recorder.builder;
  if (operation == Arithmetic::Unm) return builder.unary(Op::FNeg, left);
  if (operation == Arithmetic::Mod) return recorder.callPure(dag::kF64, &vm::floatModulo, {left, right});
  if (operation == Arithmetic::Pow) {
    if (right == builder.floatConstant(dag::kF64, 2)) return builder.binary(Op::FMul, left, left);
    return recorder.callPure(dag::kF64, &vm::floatPower, {left, right});
  }
  const Ref result = builder.binary(kLowerings[static_cast<int>(operation)].number, left, right);
  return operation == Arithmetic::IDiv ? builder.unary(Op::Floor, result) : result;
}

void applyOperator(Recorder& recorder, int target, Arithmetic operation, const Operand& left, const Operand& right) {
  if (left.seen.isNumber() && right.seen.isNumber()) {
    const std::optional<Operand> result = numberArithmetic(recorder, operation, left, right);
    return result ? recorder.write(recorder.slotOf(target), *result) : recordSlowly(recorder);
  }
  if (recorder.isWidened(ExitKind::Shape) || recorder.isWidened(ExitKind::Type)) return recordSlowly(recorder);
  const auto event = static_cast<vm::Metamethod>(static_cast<int>(vm::Metamethod::Add) + static_cast<int>(operation));
  Operand handler = metamethodOf(recorder, left, event);
  if (handler.is(Tag::Nil)) handler = metamethodOf(recorder, right, event);
  callMetamethod(recorder, handler, {left, right});
}

}  // namespace

Ref exactInteger(Recorder& recorder, const Operand& number) {
  if (number.is(Tag::Integer)) return number.payload;
  int64_t ignored = 0;
  if (!number.is(Tag::Float) || !vm::floatToInteger(number.seen.number, &ignored)) return kNoRef;
  dag::Builder& builder = recorder.builder;
  const Ref integer = builder.convert(Op::FloatToSigned, dag::kI64, number.payload);
  const Ref back = builder.convert(Op::SignedToFloat, dag::kF64, integer);
  recorder.guard(builder.compare(Condition::EqualF, back, number.payload), ExitKind::Range);
  return integer;
}

std::optional<Operand> numberArithmetic(Recorder& recorder, Arithmetic operation, const Operand& left,
                                        const Operand& right) {
  vm::Value seen;
  if (!vm::tryArithmetic(operation, left.seen, right.seen, &seen)) return std::nullopt;
  Operand result;
  if (seen.isInteger()) {
    int64_t seen_right = 0;
    vm::toInteger(right.seen, &seen_right);
    const Ref first = exactInteger(recorder, left);
    result = Operand::integer(integerArithmetic(recorder, operation, first, exactInteger(recorder, right), seen_right));
  } else {
    const Ref first = recorder.toFloat(left);
    result = Operand::number(floatArithmetic(recorder, operation, first, recorder.toFloat(right)));
  }
  result.seen = seen;
  return result;
}

// The MMBIN that follows has the operation and its operands as the source wrote them.
void recordArithmetic(Recorder& recorder, Bytecode code) {
  const Bytecode general = recorder.flow().at(recorder.pc + 1);
  const auto operation = static_cast<Arithmetic>(general.c() - static_cast<int>(vm::Metamethod::Add));
  Operand left = recorder.readTyped(recorder.slotOf(general.a()));
  Operand right;
  if (general.opcode() == Opcode::MmBin) {
    right = recorder.readTyped(recorder.slotOf(general.b()));
  } else if (code.opcode() == Opcode::AddI && left.seen.isNumber()) {
    // `x - 0` is compiled as `x + 0`, which differs for -0.0.
    return applyOperator(recorder, code.a(), Arithmetic::Add, left, recorder.constant(vm::Value::ofInteger(code.sc())));
  } else {
    const bool is_immediate = general.opcode() == Opcode::MmBinI;
    right =
        is_immediate ? recorder.constant(vm::Value::ofInteger(general.sb())) : constantOperand(recorder, general.b());
    if (general.k()) std::swap(left, right);
  }
  applyOperator(recorder, code.a(), operation, left, right);
}

void recordUnary(Recorder& recorder, Bytecode code) {
  const Operand value = recorder.readTyped(recorder.slotOf(code.b()));
  applyOperator(recorder, code.a(), code.opcode() == Opcode::Unm ? Arithmetic::Unm : Arithmetic::BNot, value, value);
}

void recordLength(Recorder& recorder, Bytecode code) {
  const Operand value = recorder.readTyped(recorder.slotOf(code.b()));
  const int target = recorder.slotOf(code.a());
  if (value.seen.isString()) return recorder.write(target, Operand::integer(stringLength(recorder, value)));
  if (value.is(Tag::Table) && hasNoMetamethod(recorder, value, vm::Metamethod::Len)) {
    return recorder.write(target, Operand::integer(lengthOf(recorder, value.payload)));
  }
  if (recorder.isWidened(ExitKind::Shape)) return recordSlowly(recorder);
  callMetamethod(recorder, metamethodOf(recorder, value, vm::Metamethod::Len), {value, value});
}

void recordConcatenation(Recorder& recorder, Bytecode code) {
  const int first = recorder.slotOf(code.a());
  for (int slot = first; slot < first + code.b(); ++slot) {
    if (!recorder.observed(slot).isString() && !recorder.observed(slot).isNumber()) return recordSlowly(recorder);
  }
  if (recorder.isWidened(ExitKind::Declined)) return recordSlowly(recorder);
  for (int index = 0; index < code.b(); ++index) recorder.toScratch(index, recorder.read(first + index));
  const Ref text = recorder.call(dag::kI64, &vm::tryConcatenate,
                                 {recorder.context(), recorder.scratch(0), recorder.i64(code.b())}, kReadsScratch);
  recorder.guard(recorder.compare(Condition::NotEqual, text, 0), ExitKind::Declined);
  recorder.write(first, stringOperand(recorder, text));
}

}  // namespace limb::jit
