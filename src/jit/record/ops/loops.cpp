// Numeric and generic `for` loops.
#include "jit/record/ops/instructions.h"
#include "vm/exec/iteration.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;

namespace {

// A step that the source spells out is a constant, wherever a trace starts.
TraceValue stepOf(Recorder& recorder, Bytecode code, int prep_pc) {
  const Bytecode load = recorder.flow().at(prep_pc - 1);
  const int slot = recorder.slotOf(code.a() + vm::kForStep);
  const bool is_literal = load.opcode() == Opcode::LoadI && load.a() == code.a() + vm::kForGivenStep &&
                          !recorder.flow().isJoin(prep_pc) && trustsControls(recorder);
  if (is_literal && recorder.observed(slot).isInteger()) return recorder.constant(vm::Value::ofInteger(load.sbx()));
  const TraceValue step = recorder.readTyped(slot);
  // A small one is likely to be a lane count, and bounds checks can be hoisted only if it is known.
  if (recorder.ownLoop().is_counted && step.seen.bits - 2 < kLargestGuessedStep - 1) {
    recorder.guess(recorder.compare(Condition::Equal, step.payload, step.seen.integer));
  }
  return step;
}

// A float limit is rounded towards the loop's start.
Ref integerLimit(Recorder& recorder, const TraceValue& limit, bool ascends) {
  if (limit.is(Tag::Integer)) return limit.payload;
  if (!limit.is(Tag::Float)) return kNoRef;
  TraceValue rounded = TraceValue::number(recorder.builder.unary(ascends ? Op::Floor : Op::Ceil, limit.payload));
  rounded.seen = vm::Value::ofFloat(ascends ? __builtin_floor(limit.seen.number) : __builtin_ceil(limit.seen.number));
  return exactInteger(recorder, rounded);
}

// Past the loop for FORPREP, and back to its head for the others.
Next jumpTarget(const Recorder& recorder) { return {recorder.flow().successorsOf(recorder.pc()).targets[1]}; }

Next prepareIntegerLoop(Recorder& recorder, int slot, const TraceValue& start, const TraceValue& limit,
                        const TraceValue& step) {
  dag::Builder& builder = recorder.builder;
  const bool ascends = step.seen.integer > 0;
  recorder.guard(recorder.compare(ascends ? Condition::GreaterS : Condition::LessS, step.payload, 0), ExitKind::Range);
  const Ref last = integerLimit(recorder, limit, ascends);
  if (last == kNoRef) return recordSlowly(recorder);
  const Ref low = ascends ? start.payload : last;
  const Ref high = ascends ? last : start.payload;
  const bool runs = ascends ? vm::numberLessEqual(start.seen, limit.seen) : vm::numberLessEqual(limit.seen, start.seen);
  const Ref has_passes = builder.compare(Condition::LessEqualS, low, high);
  if (!runs) {
    recorder.guard(builder.invert(has_passes), ExitKind::Branch);
    return jumpTarget(recorder);
  }
  recorder.guardBranch(has_passes, jumpTarget(recorder).pc);
  const Ref stride = ascends ? step.payload : builder.binary(Op::Sub, recorder.i64(0), step.payload);
  recorder.write(slot + vm::kForLimit,
                 TraceValue::integer(builder.binary(Op::DivU, builder.binary(Op::Sub, high, low), stride)));
  if (vm::kForStep != vm::kForGivenStep) recorder.write(slot + vm::kForStep, step);
  recorder.write(slot + vm::kForVariable, start);
  return {.arrival = Arrival::FirstPass};
}

// Guards that the loop goes on, or that it ends, as it is seen to.
bool repeats(Recorder& recorder, Ref goes_on, bool seen_to_go_on) {
  const Flow::Successors successors = recorder.flow().successorsOf(recorder.pc());
  if (!seen_to_go_on) {
    recorder.guard(recorder.builder.invert(goes_on), ExitKind::Branch);
    return false;
  }
  recorder.guardBranch(goes_on, successors.targets[0]);
  return true;
}

Next stepFloatLoop(Recorder& recorder, int slot, const TraceValue& index) {
  dag::Builder& builder = recorder.builder;
  const TraceValue limit = recorder.readTyped(slot + vm::kForLimit);
  const TraceValue step = recorder.readTyped(slot + vm::kForStep);
  const Ref is_ascending = builder.compare(Condition::GreaterF, step.payload, builder.floatConstant(dag::kF64, 0));
  const bool ascends = recorder.follow(is_ascending, step.seen.number > 0, ExitKind::Range);
  const TraceValue next = TraceValue::number(builder.binary(Op::FAdd, index.payload, step.payload));
  const double seen = index.seen.number + step.seen.number;
  const Ref goes_on =
      builder.compare(ascends ? Condition::LessEqualF : Condition::GreaterEqualF, next.payload, limit.payload);
  if (!repeats(recorder, goes_on, ascends ? seen <= limit.seen.number : seen >= limit.seen.number)) return {};
  recorder.write(slot + vm::kForIndex, next);
  recorder.write(slot + vm::kForVariable, next);
  return jumpTarget(recorder);
}

}  // namespace

bool trustsControls(Recorder& recorder) {
  if (recorder.prototype()->has_edited_controls) return false;
  recorder.depend(recorder.prototype(), nullptr);
  return true;
}

Next recordForPrep(Recorder& recorder, Bytecode code) {
  const int slot = recorder.slotOf(code.a());
  const TraceValue start = recorder.readTyped(slot + vm::kForStart);
  const TraceValue limit = recorder.readTyped(slot + vm::kForGivenLimit);
  const TraceValue step = recorder.readTyped(slot + vm::kForGivenStep);
  const bool counts = start.is(Tag::Integer) && step.is(Tag::Integer) && step.seen.integer != 0;
  return counts ? prepareIntegerLoop(recorder, slot, start, limit, step) : recordSlowly(recorder);
}

Next recordForLoop(Recorder& recorder, Bytecode code) {
  const int slot = recorder.slotOf(code.a());
  const TraceValue index = recorder.readTyped(slot + vm::kForIndex);
  // Where the index is the variable, debug.setupvalue can reach it.
  if (index.seen.tag != recorder.observed(slot + vm::kForStep).tag) {
    recorder.drop("a loop's variable was changed");
    return {};
  }
  if (index.is(Tag::Float)) return stepFloatLoop(recorder, slot, index);
  const TraceValue count = recorder.readTyped(slot + vm::kForLimit);
  const TraceValue step = stepOf(recorder, code, recorder.pc() - code.bx());
  if (!repeats(recorder, recorder.compare(Condition::NotEqual, count.payload, 0), count.seen.integer != 0)) return {};
  // The count keeps the index from wrapping, as long as FORPREP made both.
  const dag::Flags flags = trustsControls(recorder) ? dag::kNoSignedWrap : 0;
  const TraceValue next = TraceValue::integer(recorder.builder.emit(
      {.op = Op::Add, .flags = flags, .type = dag::kI64, .operands = {index.payload, step.payload}}));
  recorder.write(slot + vm::kForIndex, next);
  recorder.write(slot + vm::kForLimit, TraceValue::integer(recorder.add(count.payload, -1)));
  recorder.write(slot + vm::kForVariable, next);
  return jumpTarget(recorder);
}

Next recordIteratorPrep(Recorder& recorder, Bytecode code) {
  const int slot = recorder.slotOf(code.a());
  if (!recorder.readTyped(slot + vm::kForGivenClosing).is(Tag::Nil)) return recordSlowly(recorder);
  const TraceValue control = recorder.read(slot + vm::kForGivenControl);
  const Ref from_start = recorder.hasTag(control, Tag::Nil);
  if (vm::kForControl != vm::kForGivenControl) recorder.write(slot + vm::kForControl, control);
  recorder.write(slot + vm::kForClosing,
                 TraceValue::of(Tag::Nil, recorder.builder.select(from_start, recorder.i64(0),
                                                                  recorder.i64(vm::kUnknownPosition))));
  return {};
}

Next recordIteratorCall(Recorder& recorder, Bytecode code) {
  const int slot = recorder.slotOf(code.a());
  if (tryTraverse(recorder, slot, code.c())) return {};
  if (!recorder.isWidened(ExitKind::Identity) && recorder.observed(slot).tag == Tag::Builtin) {
    recorder.identify(recorder.readTyped(slot));
  }
  for (int index = 0; index < vm::kIteratorCallSize; ++index)
    recorder.write(slot + vm::kForKey + index, recorder.read(slot + vm::kIteratorCall[index]));
  // The call is recorded from what the real stack shows, so the copy is made there too. The registers were dead.
  vm::copyIteratorCall(&recorder.observed(slot));
  return recordCallAt(recorder, slot + vm::kForKey, vm::kIteratorCallSize - 1, code.c());
}

Next recordIteratorLoop(Recorder& recorder, Bytecode code) {
  const int slot = recorder.slotOf(code.a());
  const TraceValue key = recorder.read(slot + vm::kForKey);
  if (!repeats(recorder, recorder.builder.invert(recorder.hasTag(key, Tag::Nil)), !key.seen.isNil())) return {};
  recorder.write(slot + vm::kForControl, key);
  for (int index = 1; index < vm::movedResults(recorder.flow().at(recorder.pc() - 1).c()); ++index)
    recorder.write(slot + vm::kForControl + index, recorder.read(slot + vm::kForKey + index));
  return jumpTarget(recorder);
}

}  // namespace limb::jit
