// Arithmetic, length and concatenation.
#include <cmath>

#include "jit/record/ops/selects.h"
#include "jit/runtime/helpers.h"
#include "vm/exec/operations.h"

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

// Division is cheaper with no sign to correct for, and by a variable far cheaper on 32 bits.
void guessDivisionRange(Recorder& recorder, Ref left, Ref right, int64_t seen_left, int64_t seen_right) {
  if (seen_left < 0) return;
  if (recorder.isConstant(right)) {
    if ((seen_right & (seen_right - 1)) != 0) recorder.guess(recorder.compare(Condition::GreaterEqualS, left, 0));
  } else if ((seen_left | seen_right) <= UINT32_MAX) {
    recorder.guess(recorder.compare(Condition::LessEqualU, recorder.builder.binary(Op::Or, left, right), UINT32_MAX));
  }
}

// (x << n | x >> 32 - n) is how Lua spells a 32-bit rotation. The builder can make it one only if it knows that x
// fits in 32 bits, so that is guessed.
void guessRotation(Recorder& recorder, Ref up, Ref down, int64_t seen_down) {
  const dag::Graph& graph = recorder.graph;
  const dag::Node& left = graph[up].op == Op::And ? graph[graph[up].operands[0]] : graph[up];
  const dag::Node& right = graph[down];
  int64_t up_by = 0;
  int64_t down_by = 0;
  if (left.op == Op::Shl && right.op == Op::Shr && left.operands[0] == right.operands[0] &&
      graph.isSmallConstant(left.operands[1], up_by) && graph.isSmallConstant(right.operands[1], down_by) &&
      up_by + down_by == 32 && seen_down >> up_by == 0) {
    recorder.guess(recorder.compare(Condition::LessEqualU, left.operands[0], UINT32_MAX));
  }
}

Ref integerArithmetic(Recorder& recorder, Arithmetic operation, Ref left, Ref right, int64_t seen_left,
                      int64_t seen_right) {
  dag::Builder& builder = recorder.builder;
  const Op op = kLowerings[static_cast<int>(operation)].integer;
  if (operation == Arithmetic::Unm) return builder.binary(Op::Sub, recorder.i64(0), left);
  if (operation == Arithmetic::BNot) return builder.invert(left);
  if (op == Op::Shl || op == Op::Shr) return shift(recorder, op, left, right, seen_right);
  if (op == Op::Or) {
    guessRotation(recorder, left, right, seen_right);
    guessRotation(recorder, right, left, seen_left);
  } else if (op == Op::ModFloor || op == Op::DivFloor) {
    // A positive divisor needs none of the corrections for sign and overflow.
    const bool is_positive = seen_right > 0 && !recorder.isWidened(ExitKind::Range);
    recorder.guard(recorder.compare(is_positive ? Condition::GreaterS : Condition::NotEqual, right, 0),
                   ExitKind::Range);
    if (seen_right > 0) guessDivisionRange(recorder, left, right, seen_left, seen_right);
  }
  return builder.binary(op, left, right);
}

// The quick case of vm::floatModulo.
Ref floatModulo(Recorder& recorder, Ref left, Ref right, double seen_left, double seen_right) {
  if (!vm::hasQuickModulo(seen_left, seen_right) || recorder.isWidened(ExitKind::Range))
    return recorder.callPure(dag::kF64, &vm::floatModulo, {left, right});
  dag::Builder& builder = recorder.builder;
  const auto number = [&builder](double value) { return builder.floatConstant(dag::kF64, value); };
  const auto made_positive = [&](Ref rest) {
    return builder.select(builder.compare(Condition::LessF, rest, number(0)), builder.binary(Op::FAdd, rest, right),
                          rest);
  };
  int exponent = 0;
  const bool is_power_of_two = recorder.isConstant(right) && std::frexp(seen_right, &exponent) == 0.5 && exponent > 0;
  if (is_power_of_two && seen_left > 0 && !recorder.isWidened(ExitKind::Guess)) {
    recorder.guess(builder.compare(Condition::GreaterF, left, number(0)));
    const Ref whole = builder.unary(Op::Floor, builder.binary(Op::FDiv, left, right));
    return builder.binary(Op::FSub, left, builder.binary(Op::FMul, whole, right));
  }
  const Ref size = builder.unary(Op::FAbs, left);
  recorder.guard(builder.compare(Condition::LessF, right, number(HUGE_VAL)), ExitKind::Range);
  const Ref least_divisor = builder.binary(Op::FMul, size, number(1 / vm::kLargestQuickQuotient));
  recorder.guard(builder.compare(Condition::GreaterF, right, least_divisor), ExitKind::Range);
  const Ref quotient = builder.unary(Op::Floor, builder.binary(Op::FDiv, size, right));
  const Ref rest = made_positive(builder.emit(Op::Fma, dag::kF64, builder.unary(Op::FNeg, quotient), right, size));
  if (seen_left <= 0 || recorder.isWidened(ExitKind::Guess))
    return made_positive(builder.binary(Op::CopySign, rest, left));
  recorder.guess(builder.compare(Condition::GreaterF, left, number(0)));
  return rest;
}

Ref floatArithmetic(Recorder& recorder, Arithmetic operation, Ref left, Ref right) {
  dag::Builder& builder = recorder.builder;
  if (operation == Arithmetic::Unm) return builder.unary(Op::FNeg, left);
  if (operation == Arithmetic::Pow) {
    if (right == builder.floatConstant(dag::kF64, 2)) return builder.binary(Op::FMul, left, left);
    return recorder.callPure(dag::kF64, &vm::floatPower, {left, right});
  }
  const Ref result = builder.binary(kLowerings[static_cast<int>(operation)].number, left, right);
  return operation == Arithmetic::IDiv ? builder.unary(Op::Floor, result) : result;
}

Next applyOperator(Recorder& recorder, int target, Arithmetic operation, const TraceValue& left,
                   const TraceValue& right) {
  if (left.seen.isNumber() && right.seen.isNumber()) {
    const std::optional<TraceValue> result = numberArithmetic(recorder, operation, left, right);
    return result ? giveResult(recorder, target, *result) : recordSlowly(recorder);
  }
  return applyMetamethod(recorder, eventOf(operation), left, right);
}

}  // namespace

// The range is tested first, since converting what does not fit is an invalid operation, which a host may trap.
Ref truncateInRange(Recorder& recorder, Ref number) {
  dag::Builder& builder = recorder.builder;
  recorder.guard(builder.compare(Condition::LessF, number, builder.floatConstant(dag::kF64, 0x1p63)), ExitKind::Range);
  recorder.guard(builder.compare(Condition::GreaterEqualF, number, builder.floatConstant(dag::kF64, -0x1p63)),
                 ExitKind::Range);
  return builder.convert(Op::FloatToSigned, dag::kI64, number);
}

Ref exactInteger(Recorder& recorder, const TraceValue& number) {
  if (number.is(Tag::Integer)) return number.payload;
  int64_t ignored = 0;
  if (!number.is(Tag::Float) || !vm::floatToInteger(number.seen.number, &ignored)) return kNoRef;
  dag::Builder& builder = recorder.builder;
  const Ref integer = truncateInRange(recorder, number.payload);
  const Ref back = builder.convert(Op::SignedToFloat, dag::kF64, integer);
  recorder.guard(builder.compare(Condition::EqualF, back, number.payload), ExitKind::Range);
  return integer;
}

std::optional<TraceValue> numberArithmetic(Recorder& recorder, Arithmetic operation, const TraceValue& left,
                                           const TraceValue& right) {
  vm::Value seen;
  if (!vm::tryArithmetic(operation, left.seen, right.seen, &seen)) return std::nullopt;
  TraceValue result;
  if (seen.isInteger()) {
    int64_t seen_left = 0;
    int64_t seen_right = 0;
    vm::toInteger(left.seen, &seen_left);
    vm::toInteger(right.seen, &seen_right);
    const Ref first = exactInteger(recorder, left);
    result = TraceValue::integer(
        integerArithmetic(recorder, operation, first, exactInteger(recorder, right), seen_left, seen_right));
  } else {
    const Ref first = recorder.toFloat(left);
    const Ref second = recorder.toFloat(right);
    result =
        TraceValue::number(operation == Arithmetic::Mod
                               ? floatModulo(recorder, first, second, vm::floatOf(left.seen), vm::floatOf(right.seen))
                               : floatArithmetic(recorder, operation, first, second));
  }
  result.seen = seen;
  return result;
}

vm::Metamethod eventOf(Arithmetic operation) {
  return static_cast<vm::Metamethod>(static_cast<int>(vm::Metamethod::Add) + static_cast<int>(operation));
}

// The MMBIN that follows a binary operation has it and its operands as the source wrote them.
Calculation calculationAt(Recorder& recorder, int pc, bool has_number) {
  const Bytecode code = recorder.flow().at(pc);
  if (!vm::isArithmetic(code.opcode())) {
    return {code.opcode() == Opcode::Unm ? Arithmetic::Unm : Arithmetic::BNot, Source::in(code.b()),
            Source::in(code.b())};
  }
  const Bytecode general = recorder.flow().at(pc + 1);
  const auto operation = static_cast<Arithmetic>(general.c() - static_cast<int>(vm::Metamethod::Add));
  const Source first = Source::in(general.a());
  if (general.opcode() == Opcode::MmBin) return {operation, first, Source::in(general.b())};
  // `x - 0` is compiled as `x + 0`, which differs for -0.0.
  if (code.opcode() == Opcode::AddI && has_number)
    return {Arithmetic::Add, first, Source::of(vm::Value::ofInteger(code.sc()))};
  const Source constant = Source::of(general.opcode() == Opcode::MmBinI ? vm::Value::ofInteger(general.sb())
                                                                        : recorder.prototype()->constants[general.b()]);
  return general.k() ? Calculation{operation, constant, first} : Calculation{operation, first, constant};
}

Next recordArithmetic(Recorder& recorder, Bytecode code) {
  const bool has_number = recorder.observed(recorder.slotOf(code.b())).isNumber();
  const Calculation calculation = calculationAt(recorder, recorder.pc(), has_number);
  const bool divides = calculation.operation == Arithmetic::Mod || calculation.operation == Arithmetic::IDiv;
  if (calculation.left.index >= 0) guessInvariant(recorder, calculation.left.index, false);
  if (calculation.right.index >= 0) guessInvariant(recorder, calculation.right.index, divides);
  const TraceValue left = readSource(recorder, calculation.left);
  return applyOperator(recorder, code.a(), calculation.operation, left, readSource(recorder, calculation.right));
}

Next recordLength(Recorder& recorder, Bytecode code) {
  const TraceValue value = recorder.readTyped(recorder.slotOf(code.b()));
  if (value.seen.isString()) return giveResult(recorder, code.a(), TraceValue::integer(stringLength(recorder, value)));
  if (value.is(Tag::Table) && hasNoMetamethod(recorder, value, vm::Metamethod::Len)) {
    return giveResult(recorder, code.a(), TraceValue::integer(borderOf(recorder, value)));
  }
  if (recorder.isWidened(ExitKind::Shape)) return recordSlowly(recorder);
  return callMetamethod(recorder, metamethodOf(recorder, value, vm::Metamethod::Len), {value, value});
}

Next recordConcatenation(Recorder& recorder, Bytecode code) {
  const int first = recorder.slotOf(code.a());
  for (int slot = first; slot < first + code.b(); ++slot) {
    if (recorder.observed(slot).isString() || recorder.observed(slot).isNumber()) continue;
    if (code.b() != 2) return recordSlowly(recorder);
    const TraceValue left = recorder.readTyped(first);
    return applyMetamethod(recorder, vm::Metamethod::Concat, left, recorder.readTyped(first + 1));
  }
  if (recorder.isWidened(ExitKind::Declined)) return recordSlowly(recorder);
  for (int index = 0; index < code.b(); ++index) recorder.toScratch(index, recorder.read(first + index));
  const Ref text = recorder.call(dag::kI64, &vm::tryConcatenate,
                                 {recorder.context(), recorder.scratch(0), recorder.i64(code.b())}, kReadsScratch);
  recorder.guard(recorder.compare(Condition::NotEqual, text, 0), ExitKind::Declined);
  recorder.write(first, stringOperand(recorder, text));
  return {};
}

}  // namespace limb::jit
