// To-be-closed variables. A trace keeps the thread's list of them up to date.
#include "vm/exec/closing.h"
#include "jit/record/ops/instructions.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;

namespace {

Ref sizeOfList(Recorder& recorder) {
  return recorder.loadUnsigned(dag::kI32, recorder.thread(), offsetof(lua_State, to_be_closed.size), memory::kThread);
}

void resizeList(Recorder& recorder, int change) {
  const Ref size = recorder.builder.convert(Op::Truncate, dag::kI32, recorder.add(sizeOfList(recorder), change));
  recorder.builder.store(recorder.thread(), offsetof(lua_State, to_be_closed.size), size, memory::kThread);
}

Ref endOfList(Recorder& recorder) {
  dag::Builder& builder = recorder.builder;
  const Ref data = builder.load(dag::kI64, recorder.thread(), offsetof(lua_State, to_be_closed.data), memory::kThread);
  return builder.binary(Op::Add, data, builder.binary(Op::Shl, sizeOfList(recorder), recorder.i64(2)));
}

Ref lastInList(Recorder& recorder) {
  return recorder.loadUnsigned(dag::kI32, endOfList(recorder), -4, memory::kPrivate);
}

Ref slotNumber(Recorder& recorder, int slot) {
  dag::Builder& builder = recorder.builder;
  const Ref stack = builder.load(dag::kI64, recorder.thread(), offsetof(lua_State, stack), memory::kThread);
  return builder.binary(Op::Shr, builder.binary(Op::Sub, recorder.addressOf(slot), stack), recorder.i64(4));
}

bool isListEmpty(Recorder& recorder) {
  return recorder.follow(recorder.compare(Condition::Equal, sizeOfList(recorder), 0),
                         recorder.state()->to_be_closed.size == 0, ExitKind::Branch);
}

// Whether the to-be-closed variables are all nil or false, as in nearly every generic `for`. If so it guards that,
// which is cheaper than looking at the thread's list.
bool areAllFalsy(Recorder& recorder, int first_register) {
  const RegisterSet& closable = recorder.flow().capturesAt(recorder.pc()).closable;
  if (!trustsControls(recorder)) return false;
  for (int index = first_register; closable.any() && index < recorder.prototype()->frame_size; ++index) {
    if (!closable[index]) continue;
    const TraceValue value = recorder.read(recorder.slotOf(index));
    if (!value.seen.isFalsy()) return false;
    recorder.follow(recorder.truthOf(value), false, ExitKind::Type);
  }
  return true;
}

}  // namespace

Next recordToBeClosed(Recorder& recorder, Bytecode code) {
  const int slot = recorder.slotOf(code.a());
  const vm::List<uint32_t>& list = recorder.state()->to_be_closed;
  if (recorder.isWidened(ExitKind::Type) || recorder.isWidened(ExitKind::Shape)) return recordSlowly(recorder);
  const TraceValue value = recorder.readTyped(slot);
  if (value.seen.isFalsy()) return {};
  if (list.size == list.capacity || metamethodOf(recorder, value, vm::Metamethod::Close).is(Tag::Nil))
    return recordSlowly(recorder);
  dag::Builder& builder = recorder.builder;
  const Ref capacity =
      recorder.loadUnsigned(dag::kI32, recorder.thread(), offsetof(lua_State, to_be_closed.capacity), memory::kThread);
  recorder.guard(builder.compare(Condition::LessU, sizeOfList(recorder), capacity), ExitKind::Branch);
  builder.store(endOfList(recorder), 0, builder.convert(Op::Truncate, dag::kI32, slotNumber(recorder, slot)),
                memory::kPrivate);
  resizeList(recorder, 1);
  return {};
}

bool hasNothingToClose(Recorder& recorder, int first_register) {
  if (areAllFalsy(recorder, first_register)) return true;
  const int first = recorder.slotOf(first_register);
  if (vm::hasPendingClose(recorder.state(), &recorder.observed(first))) return false;
  if (isListEmpty(recorder)) return true;
  const Ref last = lastInList(recorder);
  recorder.guard(recorder.builder.compare(Condition::LessU, last, slotNumber(recorder, first)), ExitKind::Branch);
  return true;
}

std::optional<Next> tryCloseLast(Recorder& recorder, int first_register) {
  if (recorder.openList().exists() || recorder.isWidened(ExitKind::Type) || recorder.isWidened(ExitKind::Shape))
    return std::nullopt;
  const int slot = recorder.slotAt(recorder.state()->stack + recorder.state()->to_be_closed.last());
  isListEmpty(recorder);
  const Ref last = lastInList(recorder);
  recorder.guard(recorder.builder.compare(Condition::Equal, last, slotNumber(recorder, slot)), ExitKind::Branch);
  const TraceValue value = recorder.readTyped(slot);
  const TraceValue handler = metamethodOf(recorder, value, vm::Metamethod::Close);
  if (!handler.is(Tag::LuaClosure)) return std::nullopt;
  const auto unlist = [&] {
    closeUpvalues(recorder, first_register);
    resizeList(recorder, -1);
  };
  if (vm::kLanguage.close_arguments == 1) return enterMetamethod(recorder, handler, {value}, unlist);
  return enterMetamethod(recorder, handler, {value, TraceValue::nil()}, unlist);
}

Next recordClose(Recorder& recorder, Bytecode code) {
  if (hasNothingToClose(recorder, code.a())) {
    closeUpvalues(recorder, code.a());
    return {};
  }
  const std::optional<Next> next = tryCloseLast(recorder, code.a());
  return next ? *next : recordSlowly(recorder);
}

}  // namespace limb::jit
