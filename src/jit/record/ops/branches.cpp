// Comparisons and tests. A trace follows the way that was taken, behind a guard.
#include "jit/record/numeric/foreign.h"
#include "jit/record/ops/selects.h"
#include "jit/runtime/helpers.h"
#include "vm/exec/operations.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;

namespace {

// An integer can be compared as a float only up to 2^53. Guards that it is so small, and gives false if it is not.
bool guardFitsFloat(Recorder& recorder, const TraceValue& number) {
  if (number.is(Tag::Float)) return true;
  constexpr uint64_t kLimit = uint64_t{1} << 53;
  if (number.seen.bits + kLimit > 2 * kLimit) return false;
  if (!recorder.isConstant(number) && recorder.isWidened(ExitKind::Range)) return false;
  recorder.guard(recorder.compare(Condition::LessEqualU, recorder.add(number.payload, kLimit), 2 * kLimit),
                 ExitKind::Range);
  return true;
}

Ref callPredicate(Recorder& recorder, bool (*predicate)(const vm::Value&, const vm::Value&), const TraceValue& left,
                  const TraceValue& right) {
  const Ref first = recorder.toScratch(0, left);
  const Ref result = recorder.call(dag::kI8, predicate, {first, recorder.toScratch(1, right)}, kReadsScratch);
  return recorder.compare(Condition::NotEqual, result, 0);
}

Ref compareNumbers(Recorder& recorder, const TraceValue& left, const TraceValue& right, Condition integers,
                   Condition floats, bool (*exact)(const vm::Value&, const vm::Value&)) {
  if (left.is(Tag::Integer) && right.is(Tag::Integer))
    return recorder.builder.compare(integers, left.payload, right.payload);
  if (!guardFitsFloat(recorder, left) || !guardFitsFloat(recorder, right))
    return callPredicate(recorder, exact, left, right);
  const Ref first = recorder.toFloat(left);
  return recorder.builder.compare(floats, first, recorder.toFloat(right));
}

bool isEqualByPayload(Tag tag) {
  return tag != Tag::Integer && tag != Tag::Float && tag != Tag::LongString && tag != Tag::WideInteger &&
         tag != Tag::Vector;
}

Ref equalsTyped(Recorder& recorder, const TraceValue& any, const TraceValue& typed) {
  const Ref same_tag = recorder.hasTag(any, typed.type);
  if (typed.type <= Tag::True || (recorder.isConstant(same_tag) && recorder.constantOf(same_tag) == 0)) return same_tag;
  const Ref same_payload = recorder.builder.compare(Condition::Equal, recorder.bitsOf(any), typed.payload);
  return recorder.builder.binary(Op::And, same_tag, same_payload);
}

bool isCharacter(Recorder& recorder, const TraceValue& text) {
  return recorder.isConstant(text) && text.seen.string->length == 1 && text.seen.string->data()[0] != '\0';
}

// To compare `text` with a string of one byte, as in `c >= "a"`, only its first byte matters, and whether more follow.
// This packs the two into a number. An empty string has its ending zero as that byte.
Ref orderOfStart(Recorder& recorder, const TraceValue& text) {
  if (isCharacter(recorder, text)) return recorder.i64(static_cast<uint8_t>(text.seen.string->data()[0]) * int64_t{2});
  dag::Builder& builder = recorder.builder;
  const Ref first = recorder.loadUnsigned(dag::kI8, text.payload, sizeof(vm::String), memory::kConstant);
  const Ref goes_on = recorder.compare(Condition::GreaterU, stringLength(recorder, text), 1);
  return builder.binary(Op::Add, builder.binary(Op::Shl, first, recorder.i64(1)),
                        builder.convert(Op::ZeroExtend, dag::kI64, goes_on));
}

Ref compareStrings(Recorder& recorder, const TraceValue& left, const TraceValue& right, bool or_equal) {
  const bool has_character = isCharacter(recorder, left) || isCharacter(recorder, right);
  if (has_character && vm::collatesByBytes() && !recorder.isWidened(ExitKind::Declined)) {
    // The answer stands until a C function has run. Reading some alias class says so, since such a call writes all.
    const Ref by_bytes = recorder.callPure(dag::kI8, &vm::collatesByBytes, {}, memory::setOf(memory::kUserdata));
    recorder.guard(recorder.compare(Condition::NotEqual, by_bytes, 0), ExitKind::Declined);
    const Ref first = orderOfStart(recorder, left);
    return recorder.builder.compare(or_equal ? Condition::LessEqualU : Condition::LessU, first,
                                    orderOfStart(recorder, right));
  }
  const Ref order =
      recorder.callPure(dag::kI32, &vm::compareStrings, {left.payload, right.payload}, memory::setOf(memory::kLibrary));
  return recorder.compare(or_equal ? Condition::LessEqualS : Condition::LessS, order, 0);
}

Next recordOrder(Recorder& recorder, const TraceValue& left, const TraceValue& right, bool or_equal) {
  if (left.seen.isNumber() && right.seen.isNumber()) {
    const bool holds = (or_equal ? vm::numberLessEqual : vm::numberLess)(left.seen, right.seen);
    return branchOn(recorder, numberLess(recorder, left, right, or_equal), holds);
  }
  if (left.seen.isString() && right.seen.isString()) {
    const int order = vm::compareStrings(left.seen.string, right.seen.string);
    return branchOn(recorder, compareStrings(recorder, left, right, or_equal), or_equal ? order <= 0 : order < 0);
  }
  return applyMetamethod(recorder, or_equal ? vm::Metamethod::Le : vm::Metamethod::Lt, left, right);
}

Next recordBoxEquality(Recorder& recorder, const TraceValue& any_left, const TraceValue& any_right) {
  const TraceValue left = recorder.typed(any_left);
  const TraceValue right = recorder.typed(any_right);
  Ref equal = recordNativeEquality(recorder, left, right);
  if (equal == kNoRef) equal = callPredicate(recorder, &vm::equalNative, left, right);
  return branchOn(recorder, equal, vm::equalNative(left.seen, right.seen));
}

// Two different tables, or two userdata, may be equal by __eq.
Next recordObjectEquality(Recorder& recorder, const TraceValue& any_left, const TraceValue& any_right) {
  const TraceValue left = recorder.typed(any_left);
  const TraceValue right = recorder.typed(any_right);
  const Ref same = recorder.builder.compare(Condition::Equal, left.payload, right.payload);
  const bool is_same = left.seen.bits == right.seen.bits;
  if (hasNoMetamethod(recorder, left, vm::Metamethod::Eq) && hasNoMetamethod(recorder, right, vm::Metamethod::Eq)) {
    return branchOn(recorder, same, is_same);
  }
  if (recorder.follow(same, is_same, ExitKind::Branch))
    return branchOn(recorder, recorder.builder.constant(dag::kBool, 1), true);
  return applyMetamethod(recorder, vm::Metamethod::Eq, left, right);
}

bool mayHaveEqualityHandler(Tag tag) { return tag == Tag::Table || tag == Tag::Userdata; }

Next recordEquality(Recorder& recorder, TraceValue left, TraceValue right) {
  if (left.seen.isCdata() || right.seen.isCdata()) {
    left = recorder.typed(left);
    return applyMetamethod(recorder, vm::Metamethod::Eq, left, recorder.typed(right));
  }
  const auto is_numeric = [](const TraceValue& value) { return value.seen.isBox() || value.seen.isNumber(); };
  if ((left.seen.isBox() || right.seen.isBox()) && is_numeric(left) && is_numeric(right)) {
    return recordBoxEquality(recorder, left, right);
  }
  if (left.seen.tag == right.seen.tag && mayHaveEqualityHandler(left.seen.tag)) {
    return recordObjectEquality(recorder, left, right);
  }
  // One side's type often settles it, as in a test for nil or for a certain string.
  const auto decides = [](const TraceValue& value) {
    return isEqualByPayload(value.seen.tag) && !mayHaveEqualityHandler(value.seen.tag);
  };
  if (decides(left) && (left.isTyped() || !decides(right))) std::swap(left, right);
  const bool holds = vm::rawEqual(left.seen, right.seen);
  if (decides(right) && (right.isTyped() || !recorder.isWidened(ExitKind::Type))) {
    const Ref matches = equalsTyped(recorder, left, recorder.typed(right));
    guardNotCdata(recorder, left);
    return branchOn(recorder, matches, holds);
  }
  if (recorder.isWidened(ExitKind::Type) && !recorder.isWidened(ExitKind::Declined)) {
    const Ref first = recorder.toScratch(0, left);
    const Ref answer =
        recorder.call(dag::kI32, &equalWithoutCall, {recorder.context(), first, recorder.toScratch(1, right)},
                      {memory::kTables | memory::setOf(memory::kPrivate), 0});
    recorder.guard(recorder.compare(Condition::GreaterEqualS, answer, 0), ExitKind::Declined);
    return branchOn(recorder, recorder.compare(Condition::NotEqual, answer, 0), holds);
  }
  left = recorder.typed(left);
  return branchOn(recorder, rawEquality(recorder, left, recorder.typed(right)), holds);
}

// `x = a < b` is compiled as a jump over the loading of false. Its value is the condition itself.
bool tryMaterialize(Recorder& recorder, Ref jumps) {
  const Flow& flow = recorder.flow();
  const int pc = recorder.pc();
  if (flow.at(pc + 1).sj() != 1 || flow.at(pc + 2).opcode() != Opcode::LFalseSkip || recorder.isConstant(jumps))
    return false;
  recorder.write(recorder.slotOf(flow.at(pc + 2).a()), TraceValue::boolean(jumps));
  return true;
}

}  // namespace

Ref numberLess(Recorder& recorder, const TraceValue& left, const TraceValue& right, bool or_equal) {
  if (or_equal)
    return compareNumbers(recorder, left, right, Condition::LessEqualS, Condition::LessEqualF, &vm::numberLessEqual);
  return compareNumbers(recorder, left, right, Condition::LessS, Condition::LessF, &vm::numberLess);
}

Ref rawEquality(Recorder& recorder, const TraceValue& left, const TraceValue& right) {
  if (left.seen.isNumber() && right.seen.isNumber()) {
    return compareNumbers(recorder, left, right, Condition::Equal, Condition::EqualF, &vm::numbersEqual);
  }
  if (left.type != right.type) return recorder.builder.constant(dag::kBool, 0);
  return isEqualByPayload(left.type) ? equalsTyped(recorder, left, right)
                                     : callPredicate(recorder, &vm::rawEqual, left, right);
}

Next branchOn(Recorder& recorder, Ref condition, bool holds) {
  const bool jumps_if = recorder.bytecode().k();
  const int after_jump = recorder.pc() + 2;
  const int after_loads = after_jump + 2;
  if (tryMaterialize(recorder, jumps_if ? condition : recorder.builder.invert(condition))) {
    recorder.coverNextInstruction();  // one of the two loads
    return {after_loads, after_loads};
  }
  const Flow::Successors successors = recorder.flow().successorsOf(recorder.pc());
  const bool jumps = holds == jumps_if;
  recorder.guardBranch(holds ? condition : recorder.builder.invert(condition), successors.targets[!jumps]);
  return {successors.targets[jumps], after_jump};
}

Comparison comparisonOf(Recorder& recorder, Bytecode code) {
  using vm::Metamethod;
  const Source first = Source::in(code.a());
  const Source immediate = Source::of(code.c() != 0 ? vm::Value::ofFloat(code.sb()) : vm::Value::ofInteger(code.sb()));
  switch (code.opcode()) {
    case Opcode::Eq: return {Metamethod::Eq, first, Source::in(code.b())};
    case Opcode::Lt: return {Metamethod::Lt, first, Source::in(code.b())};
    case Opcode::Le: return {Metamethod::Le, first, Source::in(code.b())};
    case Opcode::EqK: return {Metamethod::Eq, first, Source::of(recorder.prototype()->constants[code.b()])};
    case Opcode::EqI: return {Metamethod::Eq, first, immediate};
    case Opcode::LtI: return {Metamethod::Lt, first, immediate};
    case Opcode::LeI: return {Metamethod::Le, first, immediate};
    case Opcode::GtI: return {Metamethod::Lt, immediate, first};
    default: return {Metamethod::Le, immediate, first};
  }
}

Next recordComparison(Recorder& recorder, Bytecode code) {
  if (const std::optional<Next> next = trySelect(recorder)) return *next;
  const Comparison test = comparisonOf(recorder, code);
  if (test.event == vm::Metamethod::Eq) {
    if (const std::optional<Next> next = trySwitch(recorder, test)) return *next;
    const TraceValue left = recorder.read(recorder.slotOf(test.left.index));
    const bool is_constant = test.right.index < 0;
    return recordEquality(
        recorder, left,
        is_constant ? readSource(recorder, test.right) : recorder.read(recorder.slotOf(test.right.index)));
  }
  const TraceValue left = readSource(recorder, test.left);
  return recordOrder(recorder, left, readSource(recorder, test.right), test.event == vm::Metamethod::Le);
}

Next recordTest(Recorder& recorder, Bytecode code) {
  if (const std::optional<Next> next = trySelect(recorder)) return *next;
  const TraceValue value = recorder.read(recorder.slotOf(code.a()));
  return branchOn(recorder, recorder.truthOf(value), !value.seen.isFalsy());
}

Next recordTestSet(Recorder& recorder, Bytecode code) {
  if (const std::optional<Next> next = trySelect(recorder)) return *next;
  const TraceValue value = recorder.read(recorder.slotOf(code.b()));
  if (recorder.follow(recorder.truthOf(value), !value.seen.isFalsy(), ExitKind::Branch) != code.k()) return {};
  recorder.write(recorder.slotOf(code.a()), value);
  return {recorder.flow().successorsOf(recorder.pc()).targets[1]};
}

}  // namespace limb::jit
