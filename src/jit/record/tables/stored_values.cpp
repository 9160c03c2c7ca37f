// See stored_values.h.
//
// Any helper that reads a place may share its box, and none declares that as a write. So the guard of an overwrite
// loads the tag again, whatever the graph knows of it.
#include "jit/record/tables/stored_values.h"

#include "jit/record/numeric/box_type.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;

namespace {

constexpr int64_t kTagOffset = offsetof(vm::Value, tag);

// Code that was compiled before the first box is flushed then.
bool mayMeetBoxes(const Recorder& recorder) { return recorder.global->box_metatables != nullptr; }

Ref exclusiveTag(Recorder& recorder, Tag tag) {
  return recorder.builder.constant(dag::kI8, static_cast<int>(tag) | vm::kExclusiveBit);
}

// Pointers to objects are loaded apart from numbers; see storeNumber.
dag::Access accessToObject(const ValuePlace& place) {
  return {place.access.alias, static_cast<dag::Flags>(place.access.flags | dag::kApart)};
}

Ref loadPointer(Recorder& recorder, const ValuePlace& place) {
  return recorder.builder.load(dag::kI64, place.base, place.offset, accessToObject(place));
}

void guardTypeCode(Recorder& recorder, Ref box, uint32_t type_code, ExitKind kind) {
  const Ref actual = recorder.builder.load(dag::kI32, box, offsetof(vm::Box, type_code), memory::kConstant);
  recorder.guard(recorder.compare(Condition::Equal, actual, type_code), kind);
}

// Only boxes have the highest tags, exclusive or not, and the type code tells the rest.
TraceValue loadContents(Recorder& recorder, const ValuePlace& place, const vm::Value& seen) {
  const Ref tag = recorder.builder.load(dag::kI8, place.base, place.offset + kTagOffset, accessToObject(place));
  recorder.guard(recorder.compare(Condition::GreaterEqualU, tag, static_cast<int>(Tag::WideInteger)), ExitKind::Type);
  const Ref box = loadPointer(recorder, place);
  const uint32_t type_code = seen.box->type_code;
  guardTypeCode(recorder, box, type_code, ExitKind::Type);
  const Ref contents = recorder.loadBoxed(box, typeOfBox(type_code), memory::contentsAt(place.access));
  TraceValue value = TraceValue::native(seen.tag, type_code, contents);
  value.seen = seen;
  return value;
}

// For a value of unknown type, which the trace may copy anywhere.
TraceValue ensureShared(Recorder& recorder, const ValuePlace& place, TraceValue value) {
  if (value.tag == kNoRef || !mayMeetBoxes(recorder)) return value;
  const Ref is_exclusive = recorder.compare(Condition::LessS, value.tag, 0);
  if (!recorder.isWidened(ExitKind::Type)) {
    recorder.follow(is_exclusive, false, ExitKind::Type);
    return value;
  }
  recorder.callIf(is_exclusive, &vm::share<vm::Value>, {recorder.add(place.base, place.offset)},
                  {memory::setOf(place.access), 0});
  value.tag = recorder.builder.binary(Op::And, value.tag, recorder.builder.constant(dag::kI8, ~vm::kExclusiveBit));
  return value;
}

bool takesContents(const Recorder& recorder, const vm::Value& seen) {
  return seen.isBox() && !recorder.isWidened(ExitKind::Type);
}

// The interpreter shares every box that it meets, so a recording never sees an exclusive one. It bets on one all the
// same, and leaves making it to a side trace.
bool expectsExclusive(const Recorder& recorder) {
  const Trace& trace = recorder.trace();
  return trace.parent == nullptr || trace.parent->kindOf(trace.parent_exit) != ExitKind::Shared;
}

// Whether the trace has just overwritten this box, with no call since that could have shared it.
bool isStillExclusive(const dag::Graph& graph, Ref box) {
  for (Ref ref = graph.size() - 1; ref > box && graph.size() - ref < kMostNodesBetweenOverwrites; --ref) {
    const dag::Node& node = graph[ref];
    if (node.op == Op::Call || node.op == Op::CallIf) break;
    if (node.op == Op::Store && node.operands[0] == box) return true;
  }
  return false;
}

void guardExclusive(Recorder& recorder, const ValuePlace& place, Ref box, const TraceValue& value) {
  const Ref tag =
      recorder.builder.load(dag::kI8, place.base, place.offset + kTagOffset, {place.access.alias, dag::kVolatile});
  recorder.guard(recorder.builder.compare(Condition::Equal, tag, exclusiveTag(recorder, value.type)), ExitKind::Shared);
  guardTypeCode(recorder, box, value.type_code, ExitKind::Shared);
}

}  // namespace

TraceValue loadStored(Recorder& recorder, const ValuePlace& place, const vm::Value& seen) {
  if (takesContents(recorder, seen)) return loadContents(recorder, place, seen);
  return ensureShared(recorder, place, recorder.loadValue(place.base, place.offset, place.access, seen));
}

TraceValue loadStoredSettled(Recorder& recorder, const ValuePlace& place, const vm::Value& seen) {
  if (seen.isBox()) return loadStored(recorder, place, seen);
  return ensureShared(recorder, place, recorder.loadSettled(place.base, place.offset, place.access, seen));
}

bool tryOverwriteBox(Recorder& recorder, const ValuePlace& place, const vm::Value& old, TraceValue& value) {
  const vm::Value seen = value.seen;
  if (!old.isBox() || !takesContents(recorder, seen) || old.box->type_code != seen.box->type_code) return false;
  value = recorder.unbox(value);
  value.payload = kNoRef;
  const Ref box = loadPointer(recorder, place);
  // The guard would keep a table that this trace has made from being sunk.
  const bool is_own_store = recorder.isConstant(box) || recorder.graph[box].op == Op::Allocate;
  if (is_own_store || !expectsExclusive(recorder)) return false;
  if (!isStillExclusive(recorder.graph, box)) guardExclusive(recorder, place, box, value);
  recorder.storeBoxed(box, value.unboxed, memory::contentsAt(place.access));
  return true;
}

void storeAnew(Recorder& recorder, const ValuePlace& place, const TraceValue& value) {
  if (!value.lacksBox()) return recorder.storeValue(place.base, place.offset, value, place.access);
  const Ref box = recorder.newBox(value, memory::contentsAt(place.access));
  recorder.storeValue(place.base, place.offset, TraceValue::dynamic(exclusiveTag(recorder, value.type), box),
                      place.access);
}

}  // namespace limb::jit
