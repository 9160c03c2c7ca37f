// A generic `for` over `next`. Its position is the payload of the nil in the loop's closing slot.
//
// The array part, the slots, a dictionary's entries and the end are a few ways that every such loop may take, so their
// guards count as branches. Only holes are left to the runtime.
#include "jit/record/ops/instructions.h"
#include "jit/runtime/helpers.h"
#include "vm/exec/iteration.h"
#include "vm/table/table_parts.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;

namespace {

constexpr auto kFieldPositions = static_cast<int64_t>(vm::kFieldPositions);

struct Step {
  Ref position;
  TraceValue key;
  TraceValue value;
};

Ref positionIn(Recorder& recorder, int slot) {
  const Slot& closing = recorder.slot(slot);
  if (closing.is_loaded && closing.value.payload != kNoRef) return closing.value.payload;
  return recorder.builder.load(dag::kI64, recorder.anchor(), recorder.offsetOf(slot), memory::kStack);
}

Ref elementAt(Recorder& recorder, Ref first, Ref index, size_t size) {
  const Ref distance = recorder.builder.binary(Op::Mul, index, recorder.i64(static_cast<int64_t>(size)));
  return recorder.builder.binary(Op::Add, first, distance);
}

bool isPresent(Recorder& recorder, const TraceValue& value) {
  return !recorder.follow(recorder.hasTag(value, Tag::Nil), value.seen.isNil(), ExitKind::Branch);
}

std::optional<Step> stepInArray(Recorder& recorder, const TraceValue& table, Ref position, int64_t seen) {
  const TraceValue value = loadElement(recorder, table, position, vm::elementAt(table.seen.table, seen));
  if (!isPresent(recorder, value)) return std::nullopt;
  const Ref next = recorder.add(position, 1);
  return Step{next, TraceValue::integer(next), value};
}

void loadEntry(Recorder& recorder, const TraceValue& table, Ref index, int64_t seen, Step& step) {
  vm::Entry* real = table.seen.table->dictionary->entries() + seen;
  const Ref entry =
      elementAt(recorder, recorder.add(slotsOf(recorder, table), sizeof(vm::Dictionary)), index, sizeof(vm::Entry));
  step.value = loadStored(recorder, {entry, 0, memory::kEntries}, *vm::share(real->value()));
  const Ref tag = recorder.builder.load(dag::kI8, entry, offsetof(vm::Entry, key_tag), memory::kDictionary);
  step.key = TraceValue::dynamic(
      tag, recorder.builder.load(dag::kI64, entry, offsetof(vm::Entry, key_bits), memory::kDictionary));
}

void loadSlot(Recorder& recorder, const TraceValue& table, Ref index, int64_t seen, Step& step) {
  dag::Builder& builder = recorder.builder;
  const Ref slot = elementAt(recorder, slotsOf(recorder, table), index, sizeof(vm::Value));
  step.value = loadStored(recorder, {slot, 0, memory::kAnyField}, *vm::share(table.seen.table->slots + seen));
  const Ref list =
      builder.load(dag::kI64, shapeOf(recorder, table), offsetof(vm::Shape, key_list), memory::kDictionary);
  const Ref key = elementAt(recorder, recorder.add(list, sizeof(vm::KeyList)), index, sizeof(void*));
  step.key = TraceValue::of(Tag::ShortString, builder.load(dag::kI64, key, 0, memory::kDictionary));
}

std::optional<Step> stepInFields(Recorder& recorder, const TraceValue& table, Ref position, int64_t seen_position) {
  const vm::Table* real = table.seen.table;
  const int64_t seen = std::max<int64_t>(seen_position - kFieldPositions, 0);
  const Ref index = recorder.builder.binary(Op::MaxS, recorder.add(position, -kFieldPositions), recorder.i64(0));
  const bool has_entries = recorder.follow(isDictionary(recorder, table), vm::isDictionary(real), ExitKind::Branch);
  const Ref count = has_entries ? recorder.loadUnsigned(dag::kI32, slotsOf(recorder, table),
                                                        offsetof(vm::Dictionary, count), memory::kDictionary)
                                : recorder.loadUnsigned(dag::kI32, shapeOf(recorder, table),
                                                        offsetof(vm::Shape, key_count), memory::kDictionary);
  if (!recorder.follow(recorder.builder.compare(Condition::LessU, index, count), seen < vm::fieldCount(real),
                       ExitKind::Branch))
    return Step{recorder.i64(0), TraceValue::nil(), TraceValue::nil()};
  Step step{recorder.add(index, kFieldPositions + 1)};
  (has_entries ? loadEntry : loadSlot)(recorder, table, index, seen, step);
  return isPresent(recorder, step.value) ? std::optional(step) : std::nullopt;
}

Step stepByHelper(Recorder& recorder, const TraceValue& table, Ref position) {
  const Ref next = recorder.call(dag::kI64, &nextEntryOrNil, {table.payload, position, recorder.scratch(0)},
                                 {memory::kTables, memory::setOf(memory::kPrivate)});
  const TraceValue key = recorder.loadValue(recorder.scratch(0), 0, memory::kPrivate, vm::Value::nil());
  return {next, key, recorder.loadValue(recorder.scratch(1), 0, memory::kPrivate, vm::Value::nil())};
}

// For a loop that starts from a key, or whose control was changed.
Ref findPosition(Recorder& recorder, const TraceValue& table, const TraceValue& control, Ref unknown) {
  recorder.guard(recorder.compare(Condition::LessS, unknown, 0), ExitKind::Branch);
  const Ref position = recorder.callPure(dag::kI64, &positionAfterKey,
                                         {table.payload, recorder.bitsArgument(control), recorder.tagArgument(control)},
                                         memory::kTables);
  recorder.guard(recorder.compare(Condition::GreaterEqualS, position, 0), ExitKind::Declined);
  return position;
}

Step stepFrom(Recorder& recorder, const TraceValue& table, Ref position, int64_t seen) {
  const Ref length = lengthOf(recorder, table.payload);
  std::optional<Step> step;
  if (seen >= table.seen.table->length) {
    recorder.guard(recorder.builder.compare(Condition::GreaterEqualS, position, length), ExitKind::Branch);
    step = stepInFields(recorder, table, position, seen);
  } else {
    recorder.guard(recorder.builder.compare(Condition::LessU, position, length), ExitKind::Branch);
    if (!recorder.isWidened(ExitKind::Shape)) step = stepInArray(recorder, table, position, seen);
  }
  return step ? *step : stepByHelper(recorder, table, position);
}

}  // namespace

bool tryTraverse(Recorder& recorder, int slot, int wanted) {
  const vm::Value& function = recorder.observed(slot);
  if (function.tag != Tag::Builtin || function.builtin != recorder.global->next_iterator) return false;
  recorder.identify(recorder.readTyped(slot));
  Ref position = positionIn(recorder, slot + vm::kForClosing);
  if (!recorder.readTyped(slot + vm::kForClosing).is(Tag::Nil)) return false;

  const vm::Value& subject = recorder.observed(slot + vm::kForSubject);
  const int64_t kept = recorder.observed(slot + vm::kForClosing).integer;
  int64_t seen = subject.isTable() ? kept : vm::kUnknownPosition;
  if (kept < 0 && subject.isTable()) seen = vm::positionAfter(subject.table, recorder.observed(slot + vm::kForControl));
  if (seen < 0) {
    // The call is about to raise an error. For other values it may not, and it would leave the position behind.
    recorder.write(slot + vm::kForClosing, TraceValue::of(Tag::Nil, recorder.i64(vm::kUnknownPosition)));
    return false;
  }
  const TraceValue table = recorder.readTyped(slot + vm::kForSubject);
  if (kept < 0) position = findPosition(recorder, table, recorder.read(slot + vm::kForControl), position);
  const Step step = stepFrom(recorder, table, position, seen);
  const TraceValue pair[] = {step.key, step.value};
  recorder.write(slot + vm::kForClosing, TraceValue::of(Tag::Nil, step.position));
  placeResults(recorder, slot + vm::kForKey, pair, wanted);
  return true;
}

}  // namespace limb::jit
