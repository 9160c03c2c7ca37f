// Rules for the math library.
#include <bit>
#include <cmath>

#include "jit/record/ops/instructions.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;

namespace {

// floor(n / c) is how Lua before 5.3 divides integers. Below 2^53 the quotient cannot round up to the next integer.
Ref integerQuotient(Recorder& recorder, const TraceValue& quotient) {
  const dag::Graph& graph = recorder.graph;
  const dag::Node node = graph[quotient.payload];
  if ((node.op != Op::FDiv && node.op != Op::FMul) || graph[node.operands[0]].op != Op::SignedToFloat ||
      !recorder.isConstant(node.operands[1])) {
    return kNoRef;
  }
  const auto constant = __builtin_bit_cast(double, recorder.constantOf(node.operands[1]));
  const double divisor = node.op == Op::FDiv ? constant : 1 / constant;
  const Ref dividend = graph[node.operands[0]].operands[0];
  int64_t whole = 0;
  if (!vm::floatToInteger(divisor, &whole) || whole <= 0 || graph.typeOf(dividend) != dag::kI64) return kNoRef;
  const bool is_exact_reciprocal = std::has_single_bit(static_cast<uint64_t>(whole)) && constant * divisor == 1;
  const double seen = quotient.seen.number * divisor;
  if ((node.op == Op::FMul && !is_exact_reciprocal) || !(seen >= 0 && seen < 0x1p52) ||
      recorder.isWidened(ExitKind::Guess))
    return kNoRef;
  recorder.guess(recorder.compare(Condition::LessU, dividend, int64_t{1} << 53));
  return recorder.builder.binary(Op::DivU, dividend, recorder.i64(whole));
}

template <Op kRounding>
bool roundToInteger(Recorder& recorder, BuiltinCall& call) {
  if (call.seen(0).isInteger()) return call.give(call.typed(0));
  if (!call.seen(0).isFloat() || !(std::fabs(call.seen(0).number) < 0x1p62) || recorder.isWidened(ExitKind::Range))
    return false;
  if (const Ref quotient = kRounding == Op::Floor ? integerQuotient(recorder, call.typed(0)) : kNoRef)
    return call.give(TraceValue::integer(quotient));
  return call.give(
      TraceValue::integer(truncateInRange(recorder, recorder.builder.unary(kRounding, call.typed(0).payload))));
}

bool absolute(Recorder& recorder, BuiltinCall& call) {
  if (!call.seen(0).isNumber()) return false;
  const TraceValue value = call.typed(0);
  return call.give(
      TraceValue::of(value.type, recorder.builder.unary(value.is(Tag::Float) ? Op::FAbs : Op::Abs, value.payload)));
}

bool squareRoot(Recorder& recorder, BuiltinCall& call) {
  return call.seen(0).isNumber() &&
         call.give(TraceValue::number(recorder.builder.unary(Op::Sqrt, recorder.toFloat(call.typed(0)))));
}

template <double (*kFunction)(double)>
bool ofOneNumber(Recorder& recorder, BuiltinCall& call) {
  if (call.count() != 1 || !call.seen(0).isNumber()) return false;
  return call.give(TraceValue::number(recorder.callPure(dag::kF64, kFunction, {recorder.toFloat(call.typed(0))})));
}

// The result keeps its type, so between an integer and a float the trace follows the one that won.
template <bool kIsMaximum>
bool extreme(Recorder& recorder, BuiltinCall& call) {
  if (!call.seen(0).isNumber()) return false;
  TraceValue best = call.typed(0);
  for (int index = 1; index < call.count(); ++index) {
    if (!call.seen(index).isNumber()) return false;
    const TraceValue next = call.typed(index);
    const TraceValue &low = kIsMaximum ? best : next, &high = kIsMaximum ? next : best;
    const bool wins = vm::numberLess(low.seen, high.seen);
    if (best.type != next.type) {
      if (recorder.follow(numberLess(recorder, low, high, false), wins, ExitKind::Branch)) best = next;
      continue;
    }
    const Op op = best.is(Tag::Float) ? (kIsMaximum ? Op::FMax : Op::FMin) : (kIsMaximum ? Op::MaxS : Op::MinS);
    const vm::Value seen = wins ? next.seen : best.seen;
    best = TraceValue::of(best.type, recorder.builder.binary(op, best.payload, next.payload));
    best.seen = seen;
  }
  return call.give(best);
}

bool toInteger(Recorder& recorder, BuiltinCall& call) {
  if (call.seen(0).isFloat() && recorder.isWidened(ExitKind::Range)) return false;
  const Ref integer = integerArgument(call, 0);
  return integer != kNoRef && call.give(TraceValue::integer(integer));
}

bool numberType(Recorder& recorder, BuiltinCall& call) {
  if (call.count() == 0) return false;
  if (!call.typed(0).seen.isNumber()) return call.give(TraceValue::nil());
  const std::string_view name = call.seen(0).isFloat() ? "float" : "integer";
  const vm::String* text = vm::tryNewString(recorder.global, name.data(), name.size());
  return text != nullptr && call.give(recorder.constant(text));
}

bool unsignedLess(Recorder& recorder, BuiltinCall& call) {
  if (!call.seen(0).isInteger() || !call.seen(1).isInteger()) return false;
  const Ref left = call.typed(0).payload;
  return call.give(TraceValue::boolean(recorder.builder.compare(Condition::LessU, left, call.typed(1).payload)));
}

constexpr IntrinsicRule kRules[] = {
    {Intrinsic::MathAbs, absolute},
    {Intrinsic::MathAcos, ofOneNumber<::acos>},
    {Intrinsic::MathAsin, ofOneNumber<::asin>},
    {Intrinsic::MathCeil, roundToInteger<Op::Ceil>},
    {Intrinsic::MathCos, ofOneNumber<::cos>},
    {Intrinsic::MathExp, ofOneNumber<::exp>},
    {Intrinsic::MathFloor, roundToInteger<Op::Floor>},
    {Intrinsic::MathLog, ofOneNumber<::log>},
    {Intrinsic::MathMax, extreme<true>},
    {Intrinsic::MathMin, extreme<false>},
    {Intrinsic::MathSin, ofOneNumber<::sin>},
    {Intrinsic::MathSqrt, squareRoot},
    {Intrinsic::MathTan, ofOneNumber<::tan>},
    {Intrinsic::MathToInteger, toInteger},
    {Intrinsic::MathType, numberType},
    {Intrinsic::MathUlt, unsignedLess},
};

}  // namespace

std::span<const IntrinsicRule> mathRules() { return kRules; }

}  // namespace limb::jit
