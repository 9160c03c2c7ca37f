// Rules for the table library, at the end of an array.
#include "jit/record/ops/instructions.h"

namespace limb::jit {

using dag::Condition;
using vm::Metamethod;

namespace {

bool hasPlainLength(Recorder& recorder, const TraceValue& table) {
  return hasNoMetamethod(recorder, table, Metamethod::Len) && isLengthTheBorder(recorder, table);
}

bool isPlain(Recorder& recorder, const TraceValue& table, Metamethod access) {
  return hasPlainLength(recorder, table) && hasNoMetamethod(recorder, table, access);
}

bool insert(Recorder& recorder, BuiltinCall& call) {
  if (call.count() != 2 || !call.seen(0).isTable() || recorder.isWidened(ExitKind::Bounds)) return false;
  const TraceValue table = call.typed(0);
  return isPlain(recorder, table, Metamethod::NewIndex) && tryAppend(recorder, table, call.loose(1));
}

bool remove(Recorder& recorder, BuiltinCall& call) {
  if (call.count() != 1 || !call.seen(0).isTable() || call.seen(0).table->length == 0) return false;
  if (recorder.isWidened(ExitKind::Bounds) || recorder.isWidened(ExitKind::Shape)) return false;
  const TraceValue table = call.typed(0);
  if (!hasPlainLength(recorder, table)) return false;
  const Ref length = lengthOf(recorder, table.payload);
  recorder.guard(recorder.compare(Condition::NotEqual, length, 0), ExitKind::Bounds);
  const vm::Value seen = vm::elementAt(table.seen.table, table.seen.table->length - 1);
  const TraceValue last = loadElement(recorder, table, recorder.add(length, -1), seen);
  return tryRemoveLast(recorder, table) && call.give(last);
}

bool unpack(Recorder& recorder, BuiltinCall& call) {
  if (call.count() != 1 || !call.seen(0).isTable() || call.seen(0).table->length > kMostRecordedUnpacked) return false;
  if (recorder.isWidened(ExitKind::Count) || recorder.isWidened(ExitKind::Shape)) return false;
  const TraceValue table = call.typed(0);
  if (!isPlain(recorder, table, Metamethod::Index)) return false;
  const uint32_t length = table.seen.table->length;
  recorder.guard(recorder.compare(Condition::Equal, lengthOf(recorder, table.payload), length), ExitKind::Count);
  for (uint32_t index = 0; index < length; ++index) {
    call.give(loadElement(recorder, table, recorder.i64(index), vm::elementAt(table.seen.table, index)));
  }
  return true;
}

constexpr IntrinsicRule kRules[] = {
    {Intrinsic::TableInsert, insert}, {Intrinsic::TableRemove, remove}, {Intrinsic::TableUnpack, unpack}};

}  // namespace

std::span<const IntrinsicRule> tableRules() { return kRules; }

}  // namespace limb::jit
