// Vararg functions. The extra arguments stay where the caller put them, below the frame's copy of the function.
#include "jit/record/ops/instructions.h"
#include "jit/runtime/helpers.h"
#include "vm/exec/call.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;

namespace {

constexpr int64_t kSlotSize = sizeof(vm::Value);

// The frame moves by a distance that only the runtime knows.
Next prepareSlowly(Recorder& recorder) {
  const Next next = recordSlowly(recorder);
  recorder.rebaseOnThread(recorder.state()->top);
  return next;
}

void recordVarargTable(Recorder& recorder) {
  publishState(recorder);
  recorder.callOut(dag::kVoid, &finishVarargPrep, recorder.thread());
  recorder.forget(recorder.slotOf(recorder.prototype()->parameter_count));
  recorder.forgetRegisters();
}

Ref varargCount(Recorder& recorder) {
  const InlineFrame& frame = recorder.frame();
  if (frame.vararg_count != kUnknownCount) return recorder.i64(frame.vararg_count);
  const Ref call_word = recorder.builder.load(dag::kI64, recorder.anchor(),
                                              recorder.offsetOf(0) + int64_t{offsetof(vm::Value, tag)}, memory::kStack);
  const Ref distance = recorder.builder.binary(Op::Shr, call_word, recorder.i64(vm::CallWord::kPayloadShift));
  return recorder.add(distance, -1 - recorder.prototype()->parameter_count);
}

int seenVarargCount(Recorder& recorder) {
  return static_cast<int>(vm::CallWord::of(recorder.state()->base - 1).distance()) - 1 -
         recorder.prototype()->parameter_count;
}

// `index` counts back from the end of the extra arguments, so it is negative.
TraceValue loadVararg(Recorder& recorder, Ref index, int64_t seen_index) {
  const int end = recorder.frame().base - 1;
  if (recorder.isConstant(index) && recorder.frame().vararg_count != kUnknownCount)
    return recorder.read(end + static_cast<int>(seen_index));
  for (int slot = recorder.frame().called + 1; slot < end; ++slot) recorder.flushSlot(slot);
  const Ref address = recorder.builder.binary(Op::Add, recorder.addressOf(end),
                                              recorder.builder.binary(Op::Shl, index, recorder.i64(4)));
  return recorder.loadValue(address, 0, memory::kStack, recorder.state()->base[seen_index - 1]);
}

// select('#', ...) and select(i, ...) read the extra arguments in place, however many there are.
bool trySelectInPlace(Recorder& recorder, Bytecode code) {
  const Bytecode call = recorder.flow().at(recorder.pc() + 1);
  if (code.c() != 0 || call.opcode() != Opcode::Call || call.a() + 2 != code.a()) return false;
  const int slot = recorder.slotOf(call.a());
  const vm::Value& function = recorder.observed(slot);
  const vm::Value& selector = recorder.observed(slot + 1);
  if (function.tag != Tag::Builtin || function.builtin->intrinsic != vm::Intrinsic::Select) return false;
  const bool counts = selector.tag == Tag::ShortString && selector.string->view() == "#";
  const int seen_count = seenVarargCount(recorder);
  const bool picks = call.c() == 2 && selector.isInteger() && selector.integer >= 1 && selector.integer <= seen_count;
  if ((!counts && !picks) || recorder.isWidened(ExitKind::Bounds) || recorder.isWidened(ExitKind::Identity))
    return false;
  recorder.identify(recorder.readTyped(slot));
  const Ref count = varargCount(recorder);
  TraceValue result = TraceValue::integer(count);
  if (counts) {
    recorder.identify(recorder.readTyped(slot + 1));
  } else {
    const Ref index = recorder.add(recorder.readTyped(slot + 1).payload, -1);
    recorder.guard(recorder.builder.compare(Condition::LessU, index, count), ExitKind::Bounds);
    result = loadVararg(recorder, recorder.builder.binary(Op::Sub, index, count), selector.integer - 1 - seen_count);
  }
  placeResults(recorder, slot, {&result, 1}, wantedResults(call));
  return true;
}

}  // namespace

Ref calledBase(Recorder& recorder) {
  const InlineFrame& frame = recorder.frame();
  if (!recorder.prototype()->is_vararg || frame.vararg_count != kUnknownCount)
    return recorder.addressOf(frame.called + 1);
  const Ref size = recorder.builder.binary(Op::Shl, varargCount(recorder), recorder.i64(4));
  return recorder.builder.binary(
      Op::Sub, recorder.add(recorder.addressOf(0), -recorder.prototype()->parameter_count * kSlotSize), size);
}

Next recordVarargPrep(Recorder& recorder, Bytecode) {
  if (!pinOpenCount(recorder)) return prepareSlowly(recorder);
  const int parameter_count = recorder.prototype()->parameter_count;
  const int called = recorder.frame().called;
  const int count = static_cast<int>(recorder.constantOf(recorder.openList().count));
  const int copy = called + 1 + count;
  checkStack(recorder, copy + 1 + recorder.prototype()->frame_size);
  recorder.assign(copy, recorder.readTyped(called));
  for (int index = 1; index <= parameter_count; ++index) {
    recorder.assign(copy + index, recorder.read(called + index));
    recorder.assign(called + index, TraceValue::nil());
  }
  recorder.moveFrameTo(copy, count - parameter_count);
  if (vm::kLanguage.has_vararg_parameter) recorder.write(recorder.slotOf(parameter_count), TraceValue::nil());
  if (recorder.prototype()->has_vararg_table) recordVarargTable(recorder);
  return {};
}

Next recordGetVararg(Recorder& recorder, Bytecode code) {
  const int seen_count = seenVarargCount(recorder);
  const vm::Value& seen = recorder.observed(recorder.slotOf(code.c()));
  const bool counts = seen.tag == Tag::ShortString && seen.string->view() == "n";
  if ((!counts && !seen.isInteger()) || recorder.isWidened(ExitKind::Type) || recorder.isWidened(ExitKind::Identity))
    return recordSlowly(recorder);
  const TraceValue key = recorder.readTyped(recorder.slotOf(code.c()));
  const Ref count = varargCount(recorder);
  if (counts) {
    recorder.identify(key);
    return giveResult(recorder, code.a(), TraceValue::integer(count));
  }
  const Ref index = recorder.add(key.payload, -1);
  const bool is_there = seen.bits - 1 < static_cast<uint64_t>(seen_count);
  if (!recorder.follow(recorder.builder.compare(Condition::LessU, index, count), is_there, ExitKind::Branch))
    return giveResult(recorder, code.a(), TraceValue::nil());
  return giveResult(
      recorder, code.a(),
      loadVararg(recorder, recorder.builder.binary(Op::Sub, index, count), seen.integer - 1 - seen_count));
}

Next recordVarargOfTable(Recorder& recorder, Bytecode code) {
  recordSlowly(recorder);
  if (code.c() != 0) return {};
  const int slot = recorder.slotOf(code.a());
  const Ref top = recorder.builder.load(dag::kI64, recorder.thread(), offsetof(lua_State, top), memory::kThread);
  const Ref size = recorder.builder.binary(Op::Sub, top, recorder.addressOf(slot));
  recorder.setOpenList({slot, recorder.builder.binary(Op::Shr, size, recorder.i64(4))});
  return {};
}

Next recordVararg(Recorder& recorder, Bytecode code) {
  const int after_call = recorder.pc() + 2;
  if (trySelectInPlace(recorder, code)) {
    recorder.coverNextInstruction();
    return {after_call, after_call};
  }
  const int slot = recorder.slotOf(code.a());
  const int seen_count = seenVarargCount(recorder);
  const Ref count = varargCount(recorder);
  if (!recorder.isConstant(count) && (seen_count > kMostOpenValues || recorder.isWidened(ExitKind::Count))) {
    recordSlowly(recorder);
    if (code.c() == 0) recorder.setOpenList({slot, count});
    return {};
  }
  recorder.guard(recorder.compare(Condition::Equal, count, seen_count), ExitKind::Count);
  const int used = code.c() == 0 ? seen_count : code.c() - 1;
  checkStack(recorder, slot + used);
  std::vector<TraceValue> values(used);
  for (int index = 0; index < std::min(used, seen_count); ++index) {
    values[index] = loadVararg(recorder, recorder.i64(index - seen_count), index - seen_count);
  }
  for (int index = 0; index < used; ++index) recorder.write(slot + index, values[index]);
  if (code.c() == 0) recorder.setOpenList({slot, recorder.i64(used)});
  return {};
}

}  // namespace limb::jit
