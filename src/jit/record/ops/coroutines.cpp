// Resuming and yielding. The trace ends by returning from the other thread's top frame, with the values in registers.
#include "jit/record/ops/instructions.h"
#include "jit/runtime/helpers.h"
#include "jit/runtime/routines.h"
#include "vm/exec/coroutine.h"

namespace limb::jit {

namespace {

void storeCallWord(Recorder& recorder, int slot, Tag callee_tag) {
  const vm::CallWord call_word = vm::CallWord::make(callee_tag, vm::CallKind::Lua, recorder.instruction());
  recorder.builder.store(recorder.anchor(), recorder.offsetOf(slot) + int64_t{offsetof(vm::Value, tag)},
                         recorder.i64(static_cast<int64_t>(call_word.word)), memory::kStack);
}

void switchThreads(Recorder& recorder, int slot, Tag callee_tag, int64_t helper, Ref other,
                   const std::vector<TraceValue>& values) {
  dag::Builder& builder = recorder.builder;
  recorder.settleCount();
  poll(recorder);
  // The arguments stay in their registers, and are dead in the stack.
  recorder.flushBelow(slot + 1);
  storeCallWord(recorder, slot, callee_tag);
  const Ref arguments[] = {recorder.thread(), recorder.addressOf(slot + 1), other};
  const Ref base = builder.call(dag::kI64, recorder.i64(helper), arguments, kAnyEffects);
  recorder.guard(recorder.compare(dag::Condition::NotEqual, base, 0), ExitKind::Bounds);
  const std::array<Ref, 4> params = passResults(recorder, base, values);
  endWithJump(recorder, builder.address(recorder.space.stubs().unwind), {params[0], params[1], params[2], params[3]});
}

std::vector<TraceValue> readSlots(Recorder& recorder, int first, int end) {
  std::vector<TraceValue> values;
  for (int index = first; index < end; ++index) values.push_back(recorder.read(index));
  return values;
}

// lua_resume finds the values in the stack, once compiled code has been left.
bool leaveForHost(Recorder& recorder, int slot, int end) {
  dag::Builder& builder = recorder.builder;
  recorder.settleCount();
  recorder.flushBelow(end);
  storeCallWord(recorder, slot, Tag::Builtin);
  const Ref is_done = recorder.call(
      dag::kI8, &yieldToHost, {recorder.thread(), recorder.addressOf(slot + 1), recorder.addressOf(end)}, kAnyEffects);
  recorder.guard(recorder.compare(dag::Condition::NotEqual, is_done, 0), ExitKind::Bounds);
  endWithJump(recorder, builder.address(recorder.space.stubs().leave), {recorder.i64(kYielded)});
  return true;
}

bool yield(Recorder& recorder, int slot, int end) {
  if (vm::canYieldToHost(recorder.state())) return leaveForHost(recorder, slot, end);
  if (!vm::canYieldInPlace(recorder.state())) return false;
  const Tag resumer_tag = recorder.state()->resumer->base[-1].tag;
  std::vector<TraceValue> values = readSlots(recorder, slot + 1, end);
  if (resumer_tag == Tag::Builtin) values.insert(values.begin(), recorder.constant(vm::Value::ofBoolean(true)));
  switchThreads(recorder, slot, Tag::Builtin, reinterpret_cast<int64_t>(&yieldToResumer),
                recorder.i64(static_cast<int>(resumer_tag)), values);
  return true;
}

bool resume(Recorder& recorder, int slot, Tag callee_tag, const TraceValue& target, int first, int end) {
  if (target.seen.tag != Tag::Thread || !vm::canResumeInPlace(recorder.state(), target.seen.thread)) return false;
  const Ref coroutine = recorder.typed(target).payload;
  switchThreads(recorder, slot, callee_tag, reinterpret_cast<int64_t>(&resumeSuspended), coroutine,
                readSlots(recorder, first, end));
  return true;
}

}  // namespace

bool trySwitchThreads(Recorder& recorder, const vm::Builtin* builtin, const TraceValue& callee, int slot,
                      int argument_count) {
  if (argument_count == kUnknownCount || argument_count >= vm::kMaxFastResults || recorder.isWidened(ExitKind::Bounds))
    return false;
  const int end = slot + 1 + argument_count;
  if (builtin->intrinsic == vm::Intrinsic::CoroutineYield) return yield(recorder, slot, end);
  if (builtin->intrinsic == vm::Intrinsic::CoroutineResume)
    return argument_count != 0 && resume(recorder, slot, callee.type, recorder.read(slot + 1), slot + 2, end);
  if (builtin->intrinsic != vm::Intrinsic::CoroutineWrapper) return false;
  const TraceValue wrapped =
      recorder.loadValue(callee.payload, sizeof(vm::CClosure), memory::kLibrary, callee.seen.c_closure->upvalues()[0]);
  return resume(recorder, slot, callee.type, wrapped, slot + 1, end);
}

}  // namespace limb::jit
