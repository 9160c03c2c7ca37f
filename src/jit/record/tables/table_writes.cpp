// Storing in tables, and following __newindex.
#include "jit/record/ops/instructions.h"
#include "jit/runtime/helpers.h"
#include "vm/table/metamethod.h"
#include "vm/table/table_parts.h"

namespace limb::jit {

using dag::Condition;
using vm::Metamethod;
using vm::ShapeKind;

namespace {

void storeSlot(Recorder& recorder, const TraceValue& table, int slot, TraceValue value) {
  const ValuePlace place = placeOfSlot(recorder, table, slot);
  if (value.is(Tag::Integer) || value.is(Tag::Float)) {
    const Ref was_number = recorder.holdsNumber(place.base, place.offset, place.access);
    if (recorder.isConstant(was_number) && recorder.constantOf(was_number) != 0)
      return recorder.storeNumber(place.base, place.offset, value, place.access);
  }
  if (tryOverwriteBox(recorder, place, *vm::share(table.seen.table->slots + slot), value)) return;
  storeAnew(recorder, place, value);
  recorder.slotBarrier(table.payload, place.base, slot, value);
}

bool replaceField(Recorder& recorder, const TraceValue& table, int slot, const TraceValue& value) {
  vm::Table* real = table.seen.table;
  if (!vm::allowDirectStore(real, slot)) {
    // This very store ends the watch, so a later recording can store directly.
    if (recorder.function().at(recorder.pc()).refusals++ >= kMostRefusals) return false;
    recorder.drop("a constant field is assigned");
    return true;
  }
  guardShape(recorder, table);
  // An old value that is not nil rules __newindex out, in fewer loads than looking into the table's own metatable.
  const bool looks_at_old =
      vm::holdsMetatable(real) && !real->slots[slot].isNil() && !recorder.isWidened(ExitKind::Loaded);
  if (looks_at_old || !hasNoMetamethod(recorder, table, Metamethod::NewIndex)) {
    if (real->slots[slot].isNil()) return false;
    const ValuePlace place = placeOfSlot(recorder, table, slot);
    const TraceValue old = recorder.loadValue(place.base, place.offset, place.access, real->slots[slot]);
    recorder.follow(recorder.hasTag(old, Tag::Nil), false, ExitKind::Loaded);
  }
  storeSlot(recorder, table, slot, value);
  return true;
}

// The interpreter adds no key for a nil, and a trace must not either: the order of keys shows.
bool addField(Recorder& recorder, const TraceValue& table, vm::String* name, const TraceValue& value) {
  const vm::Table* real = table.seen.table;
  const int slot = static_cast<int>(real->shape->key_count);
  if (real->shape->shape_kind != ShapeKind::Shared || (slot >= real->slot_capacity && !value.seen.isNil()))
    return false;
  vm::Shape* shape = guardShape(recorder, table);
  if (!hasNoMetamethod(recorder, table, Metamethod::NewIndex)) return false;
  if (recorder.follow(recorder.hasTag(value, Tag::Nil), value.seen.isNil(), ExitKind::Type)) return true;
  vm::Shape* next = vm::tryShapeWithKey(recorder.global, shape, name);
  if (next == nullptr) return false;
  const Ref capacity =
      recorder.builder.load(dag::kI8, table.payload, offsetof(vm::Table, slot_capacity), memory::kShape);
  recorder.guard(recorder.compare(Condition::GreaterU, capacity, slot), ExitKind::Bounds);
  storeAnew(recorder, placeOfSlot(recorder, table, slot), value);
  storeShape(recorder, table.payload, next);
  return true;
}

bool storeField(Recorder& recorder, const TraceValue& table, vm::String* name, const TraceValue& value) {
  const vm::Shape* shape = table.seen.table->shape;
  if (shape->shape_kind == ShapeKind::Dictionary || isPolymorphic(recorder, table)) return false;
  const int slot = shape->find(name);
  if (slot >= 0) return replaceField(recorder, table, slot, value);
  return !recorder.isWidened(ExitKind::Bounds) && addField(recorder, table, name, value);
}

void guardStored(Recorder& recorder, Ref stored) {
  recorder.guard(recorder.compare(Condition::NotEqual, stored, 0), ExitKind::Declined);
}

// As vm::setEntryValue. A traversal counts as a read, though it may start the map of gaps, so that load is volatile.
void setEntryValue(Recorder& recorder, const TraceValue& table, Ref place, const TraceValue& value) {
  dag::Builder& builder = recorder.builder;
  const Ref old_tag = builder.load(dag::kI8, place, offsetof(vm::Value, tag), memory::kEntries);
  const Ref was_cleared = recorder.compare(Condition::Equal, old_tag, static_cast<int>(Tag::Nil));
  if (!value.is(Tag::Nil) && !(recorder.isConstant(was_cleared) && recorder.constantOf(was_cleared) == 0)) {
    const Ref dictionary = slotsOf(recorder, table);
    const Ref is_unmapped = builder.load(dag::kI8, dictionary, offsetof(vm::Dictionary, is_unmapped),
                                         {memory::kCounter.alias, dag::kVolatile});
    const Ref may_be_in_gap = recorder.compare(Condition::Equal, builder.binary(dag::Op::Or, old_tag, is_unmapped), 0);
    recorder.callIf(may_be_in_gap, &vm::noteRefill, {dictionary, place}, {0, memory::setOf(memory::kCounter)});
  }
  storeAnew(recorder, {place, 0, memory::kEntries}, value);
  recorder.barrier(table.payload, place, value);
}

bool storeInDictionary(Recorder& recorder, const TraceValue& table, const TraceValue& key, TraceValue value) {
  if (!vm::findMetamethod(recorder.global, table.seen, Metamethod::NewIndex)->isNil()) return false;
  const Ref place = recorder.isWidened(ExitKind::Declined) ? kNoRef : findEntry(recorder, table, key);
  if (place == kNoRef || !hasNoMetamethod(recorder, table, Metamethod::NewIndex)) return false;
  if (followPresence(recorder, table, key, place)) {
    if (!tryOverwriteBox(recorder, {place, 0, memory::kEntries}, vm::rawGet(table.seen.table, key.seen), value))
      setEntryValue(recorder, table, place, value);
    return true;
  }
  guardStored(recorder,
              recorder.call(dag::kI8, &tryAddEntry,
                            {recorder.context(), table.payload, recorder.bitsOf(key), recorder.tagArgument(key),
                             recorder.bitsArgument(value), recorder.tagArgument(value)},
                            kChangesTables));
  return true;
}

Next storeByHelper(Recorder& recorder, const TraceValue& table, const TraceValue& key, const TraceValue& value,
                   bool is_field) {
  if (recorder.isWidened(ExitKind::Declined)) return recordSlowly(recorder);
  const Ref context = recorder.context();
  const Ref bits = recorder.bitsArgument(value);
  const Ref tag = recorder.tagArgument(value);
  const Ref stored =
      key.is(Tag::ShortString)
          ? recorder.call(dag::kI8, is_field ? &tryStoreField : &tryStoreByString,
                          {context, table.payload, key.payload, bits, tag}, kChangesTables)
          : recorder.call(dag::kI8, &tryStore,
                          {context, table.payload, recorder.bitsArgument(key), recorder.tagArgument(key), bits, tag},
                          kChangesTables);
  guardStored(recorder, stored);
  return {};
}

bool goesToHandler(Recorder& recorder, const TraceValue& object, const TraceValue& key) {
  const bool has_handler = !vm::findMetamethod(recorder.global, object.seen, Metamethod::NewIndex)->isNil();
  return !object.is(Tag::Table) || (has_handler && vm::rawGet(object.seen.table, key.seen).isNil());
}

TraceValue keyOf(Recorder& recorder, Bytecode code) {
  if (code.opcode() == Opcode::SetI) return recorder.constant(vm::Value::ofInteger(code.b()));
  if (code.opcode() != Opcode::SetTable) return constantOperand(recorder, code.b());
  const int slot = recorder.slotOf(code.b());
  return recorder.isWidened(ExitKind::Type) ? recorder.read(slot) : recorder.readTyped(slot);
}

}  // namespace

void storeShape(Recorder& recorder, Ref table, vm::Shape* shape) {
  dag::Builder& builder = recorder.builder;
  recorder.storeInObject(table, offsetof(vm::Table, shape_id), builder.constant(dag::kI32, shape->id), memory::kShape);
  recorder.storeInObject(table, offsetof(vm::Table, shape), recorder.reference(shape), memory::kShape);
  recorder.barrier(table, table, TraceValue::of(Tag::Shape, kNoRef));
}

Next recordNewIndex(Recorder& recorder, Bytecode code) {
  TraceValue object = code.opcode() == Opcode::SetTabUp ? recorder.typed(readUpvalue(recorder, code.a()))
                                                        : recorder.readTyped(recorder.slotOf(code.a()));
  const TraceValue key = keyOf(recorder, code);
  const TraceValue value = registerOrConstant(recorder, code);
  for (int depth = 0; goesToHandler(recorder, object, key); ++depth) {
    if (recorder.isWidened(ExitKind::Shape) || depth == kLongestRecordedNewIndexChain) return recordSlowly(recorder);
    if (object.is(Tag::Table))
      recorder.follow(recorder.hasTag(rawRead(recorder, object, key), Tag::Nil), true, ExitKind::Loaded);
    const TraceValue handler = accessMetamethodOf(recorder, object, key, Metamethod::NewIndex);
    if (!handler.is(Tag::Table)) return callMetamethod(recorder, handler, {object, key, value});
    object = handler;
  }
  const bool is_field = code.opcode() == Opcode::SetField || code.opcode() == Opcode::SetTabUp;
  const std::optional<TraceValue> index = asIndexKey(recorder, key);
  if (key.is(Tag::ShortString) && recorder.isConstant(key)) {
    const bool may_add = is_field || object.seen.table->shape->find(key.seen.string) >= 0;
    if (may_add && storeField(recorder, object, key.seen.string, value)) return {};
  } else if (index && storeInArray(recorder, object, *index, value)) {
    return {};
  }
  if (storeInDictionary(recorder, object, index.value_or(key), value)) return {};
  return storeByHelper(recorder, object, index.value_or(key), value, is_field);
}

}  // namespace limb::jit
