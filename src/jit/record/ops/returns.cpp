// Returns: into an inlined caller, or out of the trace with the first result in registers.
#include "jit/record/ends/entries.h"
#include "jit/record/ops/instructions.h"
#include "jit/runtime/helpers.h"
#include "vm/exec/call.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;
using vm::CallKind;
using vm::CallWord;

namespace {

constexpr dag::CallEffects kMovesSlots{memory::kUpvalues, memory::kUpvalues};

// `count` values from `first`, where all but the first are in the stack.
struct Run {
  int first;
  Ref count;
};

TraceValue valueOf(Recorder& recorder, Run run, int index) {
  return nilUnless(recorder, recorder.compare(Condition::GreaterS, run.count, index), recorder.read(run.first + index));
}

// An entry that is returned to does not poll, so a deep recursion could allocate all the way back with no collection,
// and no error when memory is gone. A result that has no box yet is about to get one.
void pollIfAllocating(Recorder& recorder, int first_result) {
  if (recorder.frames().size() != 1 || recorder.trace().home->site->position.phase != Phase::Returned) return;
  if (recorder.allocation() != Allocation::Nothing || hasUnboxed(recorder, first_result)) poll(recorder);
}

Next returnToCaller(Recorder& recorder, std::vector<TraceValue>& results) {
  const Arrival arrival = recorder.flow().branchCount() != 0 ? Arrival::Join : Arrival::Plain;
  int called = recorder.frame().called;
  CallWord call_word = recorder.popFrame();
  if (call_word.kind() == CallKind::Protected) {
    countCCalls(recorder, -1);
    results.insert(results.begin(), recorder.constant(vm::Value::ofBoolean(true)));
    called = recorder.frame().called;
    call_word = recorder.popFrame();
  }
  Next next;
  if (call_word.kind() == CallKind::Metamethod) {
    next = finishMetamethod(recorder, results.empty() ? TraceValue::nil() : results[0]);
  } else {
    placeResults(recorder, called, results, wantedResults(recorder.bytecode()));
  }
  next.arrival = arrival;
  return next;
}

// How many of the last frame's results are used, if that is known.
int usedResults(Recorder& recorder) {
  size_t index = recorder.frames().size() - 1;
  if (index == 0) return vm::kAllResults;
  if (CallWord{recorder.frames()[index].call_word}.kind() == CallKind::Protected) --index;
  const CallWord call_word{recorder.frames()[index].call_word};
  if (call_word.kind() == CallKind::Metamethod) return 1;
  const vm::Prototype* caller = recorder.frames()[index - 1].prototype;
  return wantedResults({caller->code[vm::indexOf(caller, call_word.instruction())]});
}

Next returnRun(Recorder& recorder, Run run) {
  const bool is_outermost = recorder.frames().size() == 1;
  if (!is_outermost && CallWord{recorder.frame().call_word}.kind() != CallKind::Lua) return recordTransfer(recorder);
  closeUpvalues(recorder, 0);
  for (int slot = run.first; slot < recorder.top(); ++slot) recorder.flushSlot(slot);
  if (is_outermost) {
    const TraceValue first = valueOf(recorder, run, 0);
    const Ref base = calledBase(recorder);
    recorder.call(dag::kVoid, &vm::moveValues, {base, recorder.addressOf(run.first + 1), recorder.add(run.count, -1)},
                  kMovesSlots);
    std::array<Ref, 4> params = passResults(recorder, base, {&first, 1});
    params[3] = run.count;
    recorder.endWith(Op::Return, params);
    return {};
  }
  const int called = recorder.frame().called;
  recorder.call(dag::kVoid, &vm::moveValues, {recorder.addressOf(called), recorder.addressOf(run.first), run.count},
                kMovesSlots);
  recorder.popFrame();
  recorder.forgetStack(called);
  recorder.setOpenList({called, run.count});
  return {};
}

}  // namespace

std::array<Ref, 4> passResults(Recorder& recorder, Ref base, std::span<const TraceValue> results) {
  for (size_t index = 1; index < results.size(); ++index) {
    recorder.storeValue(base, static_cast<int64_t>((index - 1) * sizeof(vm::Value)), results[index], memory::kStack);
  }
  const TraceValue first = results.empty() ? TraceValue::nil() : results[0];
  const Ref bits = recorder.bitsOf(first);
  const Ref tag = recorder.builder.convert(Op::ZeroExtend, dag::kI64, recorder.tagOf(first));
  return {base, bits == kNoRef ? recorder.builder.emit(Op::Undefined, dag::kI64) : bits, tag,
          recorder.i64(static_cast<int64_t>(results.size()))};
}

TraceValue nilUnless(Recorder& recorder, Ref exists, const TraceValue& value) {
  if (recorder.isConstant(exists)) return recorder.constantOf(exists) != 0 ? value : TraceValue::nil();
  const Ref bits = recorder.bitsOf(value);
  const Ref tag = recorder.builder.select(exists, recorder.tagOf(value), recorder.tagOf(TraceValue::nil()));
  TraceValue result = TraceValue::dynamic(tag, bits == kNoRef ? recorder.i64(0) : bits);
  result.seen = value.seen;
  return result;
}

int wantedResults(Bytecode call) {
  if (call.opcode() == Opcode::TailCall) return vm::kAllResults;
  return call.opcode() == Opcode::TForCall ? call.c() : call.c() - 1;
}

void placeResults(Recorder& recorder, int slot, std::span<const TraceValue> results, int wanted) {
  const int given = static_cast<int>(results.size());
  const int count = wanted == vm::kAllResults ? given : wanted;
  recorder.forgetFrom(slot);
  for (int index = 0; index < count; ++index)
    recorder.assign(slot + index, index < given ? results[index] : TraceValue::nil());
  recorder.setOpenList(wanted == vm::kAllResults ? OpenList{slot, recorder.i64(count)} : OpenList{});
}

Next finishMetamethod(Recorder& recorder, const TraceValue& result) {
  const Bytecode code = recorder.bytecode();
  if (mayCloseSeveral(code.opcode())) {
    recorder.coverInstructions(-1);  // it starts again, and must be counted only once
    return {recorder.pc()};
  }
  if (vm::isTest(code.opcode())) return branchOn(recorder, recorder.truthOf(result), !result.seen.isFalsy());
  if (vm::infoOf(code.opcode()).writes != vm::Writes::None) recorder.write(recorder.slotOf(code.a()), result);
  return {};
}

Next receiveResults(Recorder& recorder, int slot) {
  dag::Builder& builder = recorder.builder;
  const auto param = [&builder](int index) {
    return builder.emit(Op::Param, dag::kI64, kNoRef, kNoRef, kNoRef, index);
  };
  const Ref payload = param(1);
  const TraceValue first = TraceValue::dynamic(builder.convert(Op::Truncate, dag::kI8, param(2)), payload);
  const Ref count = param(3);
  const Bytecode code = recorder.bytecode();
  if (!vm::hasTrait(code.opcode(), vm::kCalls)) return finishMetamethod(recorder, first);
  const int wanted = wantedResults(code);
  if (wanted != 0) recorder.assign(slot, first);
  if (wanted == vm::kAllResults) recorder.setOpenList({slot, count});
  for (int index = 1; index < wanted; ++index) recorder.assign(slot + index, valueOf(recorder, {slot, count}, index));
  return {};
}

Next recordReturn(Recorder& recorder, Bytecode code) {
  const int first = recorder.slotOf(code.a());
  int count = code.opcode() == Opcode::Return ? code.b() - 1 : code.opcode() == Opcode::Return1;
  if (!hasNothingToClose(recorder, 0)) {
    const std::optional<Next> next = tryCloseLast(recorder, 0);
    return next ? *next : recordTransfer(recorder);
  }
  pollIfAllocating(recorder, first);
  std::vector<TraceValue> results;
  if (count == kUnknownCount) {
    const int used = usedResults(recorder);
    const bool needs_count = used == vm::kAllResults || used > vm::kMaxFastResults;
    if (needs_count) pinOpenCount(recorder);
    const Run run{first, recorder.add(recorder.openList().count, recorder.openList().first - first)};
    if (recorder.isConstant(run.count)) {
      count = static_cast<int>(recorder.constantOf(run.count));
    } else if (used == vm::kAllResults) {
      return returnRun(recorder, run);
    } else if (needs_count) {
      return recordTransfer(recorder);
    }
    const int64_t seen = recorder.state()->top - &recorder.observed(first);
    for (int index = 0; count == kUnknownCount && index < used; ++index) {
      results.push_back(valueOf(recorder, run, index));
      if (index >= seen) results.back().seen = vm::Value::nil();
    }
  }
  for (int index = 0; index < count; ++index) results.push_back(recorder.read(first + index));
  closeUpvalues(recorder, 0);
  if (recorder.frames().size() > 1) return returnToCaller(recorder, results);
  recorder.endWith(Op::Return, passResults(recorder, calledBase(recorder), results));
  return {};
}

}  // namespace limb::jit
