// Returns: into an inlined caller, or out of the trace with the first result in registers.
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

Operand valueOf(Recorder& recorder, Run run, int index) {
  return nilUnless(recorder, recorder.compare(Condition::GreaterS, run.count, index), recorder.read(run.first + index));
}

void endWithReturn(Recorder& recorder, const std::array<Ref, 4>& params) {
  recorder.builder.emitList(Op::Return, dag::kVoid, params);
  recorder.status = Recorder::Status::Complete;
}

CallWord popFrame(Recorder& recorder) {
  const InlineFrame frame = recorder.frame();
  const CallWord link{frame.link};
  recorder.frames.pop_back();
  recorder.open = {};
  recorder.forgetFrom(frame.called - (link.kind() == CallKind::Metamethod ? 2 : 0));
  if (link.kind() == CallKind::Protected) return link;
  recorder.enterFrame(vm::indexOf(recorder.prototype(), link.instruction()));
  recorder.next_pc = recorder.flow().successorsOf(recorder.pc).targets[0];
  return link;
}

void returnToCaller(Recorder& recorder, std::vector<Operand>& results) {
  recorder.is_at_join |= recorder.flow().branchCount() != 0;
  int called = recorder.frame().called;
  CallWord link = popFrame(recorder);
  if (link.kind() == CallKind::Protected) {
    countCCalls(recorder, -1);
    results.insert(results.begin(), recorder.constant(vm::Value::ofBoolean(true)));
    called = recorder.frame().called;
    link = popFrame(recorder);
  }
  if (link.kind() == CallKind::Metamethod)
    return finishMetamethod(recorder, results.empty() ? Operand::nil() : results[0]);
  placeResults(recorder, called, results, wantedResults(recorder.flow().at(recorder.pc)));
}

// How many of the last frame's results are used, if that is known.
int usedResults(Recorder& recorder) {
  size_t index = recorder.frames.size() - 1;
  if (index == 0) return vm::kAllResults;
  if (CallWord{recorder.frames[index].link}.kind() == CallKind::Protected) --index;
  const CallWord link{recorder.frames[index].link};
  if (link.kind() == CallKind::Metamethod) return 1;
  const vm::Prototype* caller = recorder.frames[index - 1].prototype;
  return wantedResults({caller->code[vm::indexOf(caller, link.instruction())]});
}

void returnRun(Recorder& recorder, Run run) {
  const bool is_outermost = recorder.frames.size() == 1;
  if (!is_outermost && CallWord{recorder.frame().link}.kind() != CallKind::Lua) return recordTransfer(recorder);
  closeUpvalues(recorder, 0);
  for (int slot = run.first; slot < recorder.top; ++slot) recorder.flushSlot(slot);
  if (is_outermost) {
    const Operand first = valueOf(recorder, run, 0);
    const Ref base = calledBase(recorder);
    recorder.call(dag::kVoid, &vm::moveValues, {base, recorder.addressOf(run.first + 1), recorder.add(run.count, -1)},
                  kMovesSlots);
    std::array<Ref, 4> params = passResults(recorder, base, {&first, 1});
    params[3] = run.count;
    return endWithReturn(recorder, params);
  }
  const int called = recorder.frame().called;
  recorder.call(dag::kVoid, &vm::moveValues, {recorder.addressOf(called), recorder.addressOf(run.first), run.count},
                kMovesSlots);
  popFrame(recorder);
  recorder.forgetStack(called);
  recorder.open = {called, run.count};
}

}  // namespace

std::array<Ref, 4> passResults(Recorder& recorder, Ref base, std::span<const Operand> results) {
  for (size_t index = 1; index < results.size(); ++index) {
    recorder.storeValue(base, static_cast<int64_t>((index - 1) * sizeof(vm::Value)), results[index], memory::kStack);
  }
  const Operand first = results.empty() ? Operand::nil() : results[0];
  const Ref bits = recorder.bitsOf(first);
  const Ref tag = recorder.builder.convert(Op::ZeroExtend, dag::kI64, recorder.tagOf(first));
  return {base, bits == kNoRef ? recorder.builder.emit(Op::Undefined, dag::kI64) : bits, tag,
          recorder.i64(static_cast<int64_t>(results.size()))};
}

Operand nilUnless(Recorder& recorder, Ref exists, const Operand& value) {
  if (recorder.isConstant(exists)) return recorder.constantOf(exists) != 0 ? value : Operand::nil();
  const Ref bits = recorder.bitsOf(value);
  const Ref tag = recorder.builder.select(exists, recorder.tagOf(value), recorder.tagOf(Operand::nil()));
  Operand result = Operand::dynamic(tag, bits == kNoRef ? recorder.i64(0) : bits);
  result.seen = value.seen;
  return result;
}

int wantedResults(Bytecode call) {
  if (call.opcode() == Opcode::TailCall) return vm::kAllResults;
  return call.opcode() == Opcode::TForCall ? call.c() : call.c() - 1;
}

void placeResults(Recorder& recorder, int slot, std::span<const Operand> results, int wanted) {
  const int given = static_cast<int>(results.size());
  const int count = wanted == vm::kAllResults ? given : wanted;
  recorder.forgetFrom(slot);
  for (int index = 0; index < count; ++index)
    recorder.assign(slot + index, index < given ? results[index] : Operand::nil());
  recorder.open = wanted == vm::kAllResults ? OpenList{slot, recorder.i64(count)} : OpenList{};
  recorder.forgetSnapshot();
}

void finishMetamethod(Recorder& recorder, const Operand& result) {
  const Bytecode code = recorder.flow().at(recorder.pc);
  if (mayCloseSeveral(code.opcode())) {
    recorder.next_pc = recorder.pc;
    return;
  }
  if (vm::isTest(code.opcode())) return branchOn(recorder, recorder.truthOf(result), !result.seen.isFalsy());
  if (vm::infoOf(code.opcode()).writes != vm::Writes::None) recorder.write(recorder.slotOf(code.a()), result);
}

void receiveResults(Recorder& recorder, int slot) {
  dag::Builder& builder = recorder.builder;
  const auto param = [&builder](int index) {
    return builder.emit(Op::Param, dag::kI64, kNoRef, kNoRef, kNoRef, index);
  };
  const Ref payload = param(1);
  const Operand first = Operand::dynamic(builder.convert(Op::Truncate, dag::kI8, param(2)), payload);
  const Ref count = param(3);
  const Bytecode code = recorder.flow().at(recorder.pc);
  recorder.next_pc = recorder.flow().successorsOf(recorder.pc).targets[0];
  recorder.steps = 1;
  if (!vm::hasTrait(code.opcode(), vm::kCalls)) return finishMetamethod(recorder, first);
  const int wanted = wantedResults(code);
  if (wanted != 0) recorder.assign(slot, first);
  if (wanted == vm::kAllResults) recorder.open = {slot, count};
  for (int index = 1; index < wanted; ++index) recorder.assign(slot + index, valueOf(recorder, {slot, count}, index));
}

void recordReturn(Recorder& recorder, Bytecode code) {
  const int first = recorder.slotOf(code.a());
  int count = code.opcode() == Opcode::Return ? code.b() - 1 : code.opcode() == Opcode::Return1;
  if (!hasNothingToClose(recorder, 0)) {
    if (!tryCloseLast(recorder, 0)) recordTransfer(recorder);
    return;
  }
  std::vector<Operand> results;
  if (count == kUnknownCount) {
    const int used = usedResults(recorder);
    const bool needs_count = used == vm::kAllResults || used > vm::kMaxFastResults;
    if (needs_count) pinOpenCount(recorder);
    const Run run{first, recorder.add(recorder.open.count, recorder.open.first - first)};
    if (recorder.isConstant(run.count)) {
      count = static_cast<int>(recorder.constantOf(run.count));
    } else if (used == vm::kAllResults) {
      return returnRun(recorder, run);
    } else if (needs_count) {
      return recordTransfer(recorder);
    }
    const int64_t seen = recorder.state->top - &recorder.observed(first);
    for (int index = 0; count == kUnknownCount && index < used; ++index) {
      results.push_back(valueOf(recorder, run, index));
      if (index >= seen) results.back().seen = vm::Value::nil();
    }
  }
  for (int index = 0; index < count; ++index) results.push_back(recorder.read(first + index));
  closeUpvalues(recorder, 0);
  recorder.frames.size() == 1 ? endWithReturn(recorder, passResults(recorder, calledBase(recorder), results))
                              : returnToCaller(recorder, results);
}

}  // namespace limb::jit
