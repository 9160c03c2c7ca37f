// Numeric and generic `for` loops.
#include "jit/record/ops/instructions.h"
#include "vm/exec/iteration.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;

namespace {

constexpr uint64_t kLargestGuessedStep = 256;

// A step that the source spells out is a constant, wherever a trace starts.
Operand stepOf(Recorder& recorder, Bytecode code, int prep_pc) {
  const Bytecode load = recorder.flow().at(prep_pc - 1);
  const int slot = recorder.slotOf(code.a() + vm::kForStep);
  const bool is_literal = load.opcode() == Opcode::LoadI && load.a() == code.a() + vm::kForStep &&
                          !recorder.flow().isJoin(prep_pc) && !recorder.prototype()->has_edited_controls;
  if (is_literal && recorder.observed(slot).isInteger()) return recorder.constant(vm::Value::ofInteger(load.sbx()));
  const Operand step = recorder.readTyped(slot);
  // A small one is likely to be a lane count, and bounds checks leave the loop only if it is known.
  if (recorder.is_in_counted_loop && step.seen.bits - 2 < kLargestGuessedStep - 1) {
    recorder.guess(recorder.compare(Condition::Equal, step.payload, step.seen.integer));
  }
  return step;
}

// A float limit is rounded towards the loop's start.
Ref integerLimit(Recorder& recorder, const Operand& limit, bool ascends) {
  if (limit.is(Tag::Integer)) return limit.payload;
  if (!limit.is(Tag::Float)) return kNoRef;
  Operand rounded = Operand::number(recorder.builder.unary(ascends ? Op::Floor : Op::Ceil, limit.payload));
  rounded.seen = vm::Value::ofFloat(ascends ? __builtin_floor(limit.seen.number) : __builtin_ceil(limit.seen.number));
  return exactInteger(recorder, rounded);
}

void skipUnless(Recorder& recorder, Ref runs, bool seen_to_run) {
  const Flow::Successors successors = recorder.flow().successorsOf(recorder.pc);
  if (seen_to_run) return recorder.guardBranch(runs, successors.targets[1]);
  recorder.guard(recorder.builder.invert(runs), ExitKind::Branch);
  recorder.next_pc = successors.targets[1];
}

bool prepareIntegerLoop(Recorder& recorder, int slot, const Operand& start, const Operand& limit, const Operand& step) {
  dag::Builder& builder = recorder.builder;
  const bool ascends = step.seen.integer > 0;
  recorder.guard(recorder.compare(ascends ? Condition::GreaterS : Condition::LessS, step.payload, 0), ExitKind::Range);
  const Ref last = integerLimit(recorder, limit, ascends);
  if (last == kNoRef) return false;
  const Ref low = ascends ? start.payload : last;
  const Ref high = ascends ? last : start.payload;
  const bool runs = ascends ? vm::numberLessEqual(start.seen, limit.seen) : vm::numberLessEqual(limit.seen, start.seen);
  skipUnless(recorder, builder.compare(Condition::LessEqualS, low, high), runs);
  if (!runs) return true;
  const Ref stride = ascends ? step.payload : builder.binary(Op::Sub, recorder.i64(0), step.payload);
  recorder.write(slot + vm::kForLimit,
                 Operand::integer(builder.binary(Op::DivU, builder.binary(Op::Sub, high, low), stride)));
  recorder.write(slot + vm::kForVariable, start);
  recorder.prepared_at = recorder.steps + 1;
  return true;
}

// Follows a back edge, or the way out of the loop.
bool repeats(Recorder& recorder, Ref goes_on, bool seen_to_go_on) {
  const Flow::Successors successors = recorder.flow().successorsOf(recorder.pc);
  if (!seen_to_go_on) {
    recorder.guard(recorder.builder.invert(goes_on), ExitKind::Branch);
    return false;
  }
  recorder.guardBranch(goes_on, successors.targets[0]);
  recorder.next_pc = successors.targets[1];
  return true;
}

void stepFloatLoop(Recorder& recorder, int slot, const Operand& index) {
  dag::Builder& builder = recorder.builder;
  const Operand limit = recorder.readTyped(slot + vm::kForLimit);
  const Operand step = recorder.readTyped(slot + vm::kForStep);
  const Ref is_ascending = builder.compare(Condition::GreaterF, step.payload, builder.floatConstant(dag::kF64, 0));
  const bool ascends = recorder.follow(is_ascending, step.seen.number > 0, ExitKind::Range);
  const Operand next = Operand::number(builder.binary(Op::FAdd, index.payload, step.payload));
  const double seen = index.seen.number + step.seen.number;
  const Ref goes_on =
      builder.compare(ascends ? Condition::LessEqualF : Condition::GreaterEqualF, next.payload, limit.payload);
  if (!repeats(recorder, goes_on, ascends ? seen <= limit.seen.number : seen >= limit.seen.number)) return;
  recorder.write(slot, next);
  recorder.write(slot + vm::kForVariable, next);
}

}  // namespace

void recordForPrep(Recorder& recorder, Bytecode code) {
  const int slot = recorder.slotOf(code.a());
  const Operand start = recorder.readTyped(slot);
  const Operand limit = recorder.readTyped(slot + vm::kForLimit);
  const Operand step = recorder.readTyped(slot + vm::kForStep);
  const bool counts = start.is(Tag::Integer) && step.is(Tag::Integer) && step.seen.integer != 0;
  if (!counts || !prepareIntegerLoop(recorder, slot, start, limit, step)) recordSlowly(recorder);
}

void recordForLoop(Recorder& recorder, Bytecode code) {
  const int slot = recorder.slotOf(code.a());
  const Operand index = recorder.readTyped(slot);
  if (index.is(Tag::Float)) return stepFloatLoop(recorder, slot, index);
  const Operand count = recorder.readTyped(slot + vm::kForLimit);
  const Operand step = stepOf(recorder, code, recorder.pc - code.bx());
  if (!repeats(recorder, recorder.compare(Condition::NotEqual, count.payload, 0), count.seen.integer != 0)) return;
  // The count keeps the index from wrapping, as long as FORPREP made both.
  const dag::Flags flags = recorder.prototype()->has_edited_controls ? 0 : dag::kNoSignedWrap;
  const Operand next = Operand::integer(recorder.builder.emit(
      {.op = Op::Add, .flags = flags, .type = dag::kI64, .operands = {index.payload, step.payload}}));
  recorder.write(slot, next);
  recorder.write(slot + vm::kForLimit, Operand::integer(recorder.add(count.payload, -1)));
  recorder.write(slot + vm::kForVariable, next);
}

void recordIteratorPrep(Recorder& recorder, Bytecode code) {
  const int slot = recorder.slotOf(code.a());
  if (!recorder.readTyped(slot + vm::kForClosing).is(Tag::Nil)) return recordSlowly(recorder);
  const Ref from_start = recorder.hasTag(recorder.read(slot + vm::kForControl), Tag::Nil);
  recorder.write(
      slot + vm::kForClosing,
      Operand::of(Tag::Nil, recorder.builder.select(from_start, recorder.i64(0), recorder.i64(vm::kUnknownPosition))));
}

void recordIteratorCall(Recorder& recorder, Bytecode code) {
  const int slot = recorder.slotOf(code.a());
  if (tryTraverse(recorder, slot, code.c())) return;
  if (!recorder.isWidened(ExitKind::Identity) && recorder.observed(slot).tag == Tag::Builtin) {
    recorder.identify(recorder.readTyped(slot));
  }
  for (int index = 0; index < vm::kIteratorCallSize; ++index)
    recorder.write(slot + vm::kForKey + index, recorder.read(slot + index));
  // The interpreter has yet to copy them, and these registers are dead.
  vm::Value* real = recorder.state->stack + recorder.origin + slot;
  for (int index = 0; index < vm::kIteratorCallSize; ++index) real[vm::kForKey + index] = real[index];
  recordCallAt(recorder, slot + vm::kForKey, vm::kIteratorCallSize - 1, code.c());
}

void recordIteratorLoop(Recorder& recorder, Bytecode code) {
  const int slot = recorder.slotOf(code.a());
  const Operand key = recorder.read(slot + vm::kForKey);
  if (repeats(recorder, recorder.builder.invert(recorder.hasTag(key, Tag::Nil)), !key.seen.isNil()))
    recorder.write(slot + vm::kForControl, key);
}

}  // namespace limb::jit
