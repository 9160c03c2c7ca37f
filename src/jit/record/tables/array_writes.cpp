// Storing in the array part of a table, and the constructors that lay one out.
#include "jit/record/ops/instructions.h"
#include "vm/table/table_parts.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;
using vm::ArrayKind;
using vm::Metamethod;

namespace {

bool suits(ArrayKind kind, const vm::Value& value) {
  if (kind == ArrayKind::Any) return !value.isNil();
  if (kind == ArrayKind::Boolean) return value.tag == Tag::False || value.tag == Tag::True;
  return value.tag == (kind == ArrayKind::Integer ? Tag::Integer : Tag::Float);
}

TraceValue guardSuits(Recorder& recorder, ArrayKind kind, const TraceValue& value) {
  if (value.tag == kNoRef) return value;
  if (kind == ArrayKind::Any) {
    recorder.guard(recorder.builder.invert(recorder.hasTag(value, Tag::Nil)), ExitKind::Type);
  } else if (kind == ArrayKind::Boolean) {
    const Ref above_nil = recorder.builder.binary(Op::Sub, value.tag, recorder.builder.constant(dag::kI8, 1));
    recorder.guard(recorder.compare(Condition::LessU, above_nil, 2), ExitKind::Type);
  } else {
    return recorder.typed(value);
  }
  return value;
}

void storeElement(Recorder& recorder, const TraceValue& table, Ref address, const TraceValue& value) {
  const ArrayKind kind = table.seen.table->array_kind;
  const dag::Access access = memory::elements(static_cast<int>(kind));
  if (kind != ArrayKind::Any) {
    return recorder.storeInObject(address, 0, kind == ArrayKind::Boolean ? recorder.tagOf(value) : value.payload,
                                  access);
  }
  storeAnew(recorder, {address, 0, access}, value);
  recorder.barrier(table.payload, address, value);
}

void storeLength(Recorder& recorder, Ref table, Ref length) {
  recorder.storeInObject(table, offsetof(vm::Table, length), recorder.builder.convert(Op::Truncate, dag::kI32, length),
                         memory::kLength);
}

// As vm::giveSize, for a table that has the room.
void giveSize(Recorder& recorder, Ref table, uint32_t size) {
  if (size < vm::kSmallestGivenSize) return;
  dag::Builder& builder = recorder.builder;
  builder.store(table, offsetof(vm::Table, capacity), builder.constant(dag::kI32, size), memory::kArray);
  const Ref mark = builder.load(dag::kI8, table, offsetof(vm::Object, mark), memory::kMark);
  builder.store(table, offsetof(vm::Object, mark),
                builder.binary(Op::Or, mark, builder.constant(dag::kI8, vm::kMarkSized)), memory::kMark);
}

// An array that doubles is seldom full. So even if it is now, the trace appends in place, and a side trace grows it.
bool canAppend(Recorder& recorder, const vm::Table* table, const vm::Value& value) {
  const bool will_have_room =
      table->length > vm::kMaxInlineElements && recorder.steps() != 0 && !vm::isDictionary(table);
  return (table->length < table->capacity || will_have_room) && suits(table->array_kind, value) &&
         !recorder.isWidened(ExitKind::Shape);
}

void guardNotHole(Recorder& recorder, ArrayKind kind, Ref address) {
  if (!vm::mayHaveHoles(kind)) return;
  const Ref tag = recorder.builder.load(dag::kI8, address, kind == ArrayKind::Any ? offsetof(vm::Value, tag) : 0,
                                        memory::elements(static_cast<int>(kind)));
  recorder.guard(recorder.compare(Condition::NotEqual, tag, static_cast<int>(Tag::Nil)), ExitKind::Bounds);
}

bool replaceNumber(Recorder& recorder, const TraceValue& table, Ref index, const TraceValue& value) {
  recorder.guardBounds(recorder.builder.compare(Condition::LessU, index, lengthOf(recorder, table.payload)));
  const Ref address = elementAddress(recorder, table, index);
  recorder.guard(recorder.holdsNumber(address, 0, memory::elements(0)), ExitKind::Branch);
  recorder.storeNumber(address, 0, value, memory::elements(0));
  return true;
}

bool replaceElement(Recorder& recorder, const TraceValue& table, Ref index, uint64_t seen_index, TraceValue value) {
  const vm::Table* real = table.seen.table;
  const ArrayKind kind = real->array_kind;
  const bool makes_hole = value.is(Tag::Nil) && vm::mayHaveHoles(kind);
  if (!makes_hole && !suits(kind, value.seen)) return false;
  const bool stays_number = kind == ArrayKind::Any && value.isTyped() && value.seen.isNumber() &&
                            vm::elementAt(real, seen_index).isNumber() && recorder.ownLoop().is_counted;
  if (stays_number) return replaceNumber(recorder, table, index, value);
  // Only __newindex cares whether it is a hole. A guard on the metatable can leave a loop, and reads no element.
  const bool may_be_hole =
      vm::elementAt(real, seen_index).isNil() || (vm::mayHaveHoles(kind) && vm::metatableOf(real) == nullptr);
  if (may_be_hole && !hasNoMetamethod(recorder, table, Metamethod::NewIndex)) return false;
  const Ref length = lengthOf(recorder, table.payload);
  recorder.guardBounds(recorder.builder.compare(Condition::LessU, index, length));
  if (makes_hole)
    recorder.guard(recorder.builder.compare(Condition::NotEqual, recorder.add(index, 1), length), ExitKind::Bounds);
  const Ref address = elementAddress(recorder, table, index);
  if (tryOverwriteBox(recorder, {address, 0, memory::elements(0)}, vm::elementAt(real, seen_index), value)) return true;
  if (!may_be_hole) guardNotHole(recorder, kind, address);
  storeElement(recorder, table, address, makes_hole ? value : guardSuits(recorder, kind, value));
  return true;
}

}  // namespace

bool storeInArray(Recorder& recorder, const TraceValue& table, const TraceValue& key, const TraceValue& value) {
  if (recorder.isWidened(ExitKind::Bounds) || recorder.isWidened(ExitKind::Shape)) return false;
  const vm::Table* real = table.seen.table;
  const uint64_t seen_index = isAboutToBeInside(recorder, table, key) ? 0 : key.seen.bits - 1;
  const Ref index = recorder.add(key.payload, -1);
  const Ref length = lengthOf(recorder, table.payload);
  if (seen_index + 1 == real->length && real->length != 0 && value.seen.isNil()) {
    recorder.typed(value);
    recorder.guard(recorder.builder.compare(Condition::Equal, key.payload, length), ExitKind::Bounds);
    return tryRemoveLast(recorder, table);
  }
  if (seen_index < real->length) return replaceElement(recorder, table, index, seen_index, value);
  if (seen_index != real->length || !canAppend(recorder, real, value.seen)) return false;
  if (!hasNoMetamethod(recorder, table, Metamethod::NewIndex)) return false;
  recorder.guard(recorder.builder.compare(Condition::Equal, index, length), ExitKind::Bounds);
  return tryAppend(recorder, table, value);
}

bool tryAppend(Recorder& recorder, const TraceValue& table, const TraceValue& value) {
  if (!canAppend(recorder, table.seen.table, value.seen)) return false;
  const Ref length = lengthOf(recorder, table.payload);
  recorder.guard(recorder.builder.compare(Condition::LessU, length, capacityOf(recorder, table.payload)),
                 ExitKind::Bounds);
  const Ref address = elementAddress(recorder, table, length);
  const TraceValue element = guardSuits(recorder, table.seen.table->array_kind, value);
  storeLength(recorder, table.payload, recorder.add(length, 1));
  storeElement(recorder, table, address, element);
  return true;
}

bool tryRemoveLast(Recorder& recorder, const TraceValue& table) {
  const vm::Table* real = table.seen.table;
  if (real->length == 0 || (real->length > 1 && vm::elementAt(real, real->length - 2).isNil())) return false;
  dag::Builder& builder = recorder.builder;
  const Ref length = lengthOf(recorder, table.payload);
  recorder.guard(recorder.compare(Condition::NotEqual, length, 0), ExitKind::Bounds);
  const Ref shorter = recorder.add(length, -1);
  // The new last element must not be a hole. If there will be none, the old one is tested instead, and passes.
  const Ref before = builder.binary(Op::MaxS, recorder.add(shorter, -1), recorder.i64(0));
  const Ref address = elementAddress(recorder, table, before);
  guardNotHole(recorder, real->array_kind, address);
  storeLength(recorder, table.payload, shorter);
  return true;
}

Next recordNewTable(Recorder& recorder, Bytecode code) {
  vm::learnTableSites(recorder.global);
  const vm::TableSite site = recorder.instruction()->site;
  if (code.k() || code.c() > site.element_count) return recordSlowly(recorder);
  if (site.hasGuessed()) recorder.depend(recorder.prototype(), nullptr);  // see gc/site_review.cpp
  dag::Builder& builder = recorder.builder;
  vm::Shape* shape = vm::emptyShape(recorder.global);
  const Ref table = recorder.allocateObject(site.cellSize());
  const uint64_t header = static_cast<uint64_t>(Tag::Table) | static_cast<uint64_t>(site.array_kind) << 16 |
                          uint64_t{site.slot_count} << 24 | uint64_t{shape->id} << 32;
  builder.store(table, 0, recorder.i64(static_cast<int64_t>(header)), memory::kShape);
  builder.store(table, offsetof(vm::Table, shape), recorder.reference(shape), memory::kShape);
  builder.store(table, offsetof(vm::Table, slots), recorder.add(table, sizeof(vm::Table)), memory::kShape);
  const Ref array = recorder.add(table, static_cast<int64_t>(sizeof(vm::Table) + site.slot_count * sizeof(vm::Value)));
  builder.store(table, offsetof(vm::Table, array), array, memory::kArray);
  builder.store(table, offsetof(vm::Table, length), builder.constant(dag::kI32, 0), memory::kLength);
  builder.store(table, offsetof(vm::Table, capacity), builder.constant(dag::kI32, site.element_count), memory::kArray);
  recorder.write(recorder.slotOf(code.a()), TraceValue::of(Tag::Table, table));
  return {};
}

Next recordSetList(Recorder& recorder, Bytecode code) {
  const int slot = recorder.slotOf(code.a());
  if (code.k() || (code.b() == 0 && !pinOpenCount(recorder))) return recordSlowly(recorder);
  const int count = code.b() != 0 ? code.b()
                                  : recorder.openList().first +
                                        static_cast<int>(recorder.constantOf(recorder.openList().count)) - slot - 1;
  const TraceValue table = recorder.readTyped(slot);
  const vm::Table* real = table.seen.table;
  bool fits = code.c() == 0 && real->length == 0 && static_cast<uint32_t>(count) <= real->capacity;
  for (int index = 1; index <= count; ++index) fits = fits && suits(real->array_kind, recorder.observed(slot + index));
  if (!fits || recorder.isWidened(ExitKind::Type) || recorder.isWidened(ExitKind::Shape)) return recordSlowly(recorder);

  recorder.guard(recorder.compare(Condition::Equal, lengthOf(recorder, table.payload), 0), ExitKind::Shape);
  recorder.guard(recorder.compare(Condition::GreaterEqualU, capacityOf(recorder, table.payload), count),
                 ExitKind::Shape);
  const Ref array = elementAddress(recorder, table, recorder.i64(0));
  TraceValue values[vm::Bytecode::kMaxOperand + kMostOpenValues];
  for (int index = 0; index < count; ++index)
    values[index] = guardSuits(recorder, real->array_kind, recorder.read(slot + 1 + index));
  storeLength(recorder, table.payload, recorder.i64(count));
  giveSize(recorder, table.payload, count);
  const auto size = static_cast<int64_t>(vm::elementSize(real->array_kind));
  for (int index = 0; index < count; ++index)
    storeElement(recorder, table, recorder.add(array, index * size), values[index]);
  recorder.setOpenList({});
  return {};
}

}  // namespace limb::jit
