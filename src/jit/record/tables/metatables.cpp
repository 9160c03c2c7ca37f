// Finding and setting metatables.
//
// A metatable is a constant of the trace, and its fields are watched, unless it serves one object. Then it is read like
// any other table.
#include "jit/record/numeric/foreign.h"
#include "jit/record/ops/instructions.h"
#include "jit/runtime/helpers.h"
#include "vm/table/metamethod.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;
using vm::Metamethod;
using vm::ShapeKind;

namespace {

TraceValue pinned(Recorder& recorder, vm::Table* metatable) {
  return metatable == nullptr ? TraceValue::nil() : recorder.constant(metatable);
}

void guardPointer(Recorder& recorder, Ref actual, const vm::Table* expected) {
  const bool is_object = expected != nullptr && expected != &vm::kHeldMetatable;
  const Ref wanted = is_object ? recorder.reference(expected) : recorder.builder.address(expected);
  recorder.guard(recorder.builder.compare(Condition::Equal, actual, wanted), ExitKind::Shape);
}

Ref slotCapacityOf(Recorder& recorder, const TraceValue& table) {
  return recorder.loadUnsigned(dag::kI8, table.payload, offsetof(vm::Table, slot_capacity), memory::kShape);
}

Ref slotAddress(Recorder& recorder, const TraceValue& table, Ref slot) {
  const Ref distance = recorder.builder.binary(Op::Shl, slot, recorder.i64(4));
  return recorder.builder.binary(Op::Add, slotsOf(recorder, table), distance);
}

TraceValue metatableOfTable(Recorder& recorder, const TraceValue& table) {
  vm::Table* real = table.seen.table;
  const bool is_owned = real->shape->shape_kind == ShapeKind::Owned;
  if (is_owned && recorder.isConstant(table) && watch(recorder, real, nullptr))
    return pinned(recorder, vm::metatableOf(real));
  if (!is_owned && isShapeKnown(recorder, table)) {
    guardShape(recorder, table);
  } else {
    // Tables of many shapes share a metatable, or have none, and an owned shape may change its own.
    const Ref actual =
        recorder.builder.load(dag::kI64, shapeOf(recorder, table), offsetof(vm::Shape, metatable), memory::kShape);
    guardPointer(recorder, actual, real->shape->metatable);
  }
  if (!vm::holdsMetatable(real)) return pinned(recorder, vm::metatableOf(real));
  const Ref address = slotAddress(recorder, table, slotCapacityOf(recorder, table));
  TraceValue held = TraceValue::of(Tag::Table, recorder.builder.load(dag::kI64, address, 0, memory::kDictionary));
  held.seen = vm::Value::ofObject(vm::metatableOf(real));
  return held;
}

bool isOrdinary(Recorder& recorder, const TraceValue& metatable) {
  return metamethodIn(recorder, metatable, Metamethod::Gc).is(Tag::Nil) &&
         metamethodIn(recorder, metatable, Metamethod::Mode).is(Tag::Nil);
}

bool tryHold(Recorder& recorder, const TraceValue& table, const TraceValue& metatable) {
  vm::Shape* shape = table.seen.table->shape;
  vm::Shape* next = vm::tryHoldingShape(recorder.global, shape);
  if (next == nullptr || shape->key_count >= table.seen.table->slot_capacity || recorder.isWidened(ExitKind::Bounds) ||
      !isOrdinary(recorder, metatable)) {
    return false;
  }
  guardShape(recorder, table);
  const Ref capacity = slotCapacityOf(recorder, table);
  recorder.guard(recorder.compare(Condition::GreaterU, capacity, shape->key_count), ExitKind::Bounds);
  const Ref last = recorder.add(capacity, -1);
  dag::Builder& builder = recorder.builder;
  builder.store(slotAddress(recorder, table, last), 0, metatable.payload, memory::kDictionary);
  builder.store(table.payload, offsetof(vm::Table, slot_capacity), builder.convert(Op::Truncate, dag::kI8, last),
                memory::kShape);
  storeShape(recorder, table.payload, next);
  return true;
}

}  // namespace

TraceValue metatableOf(Recorder& recorder, const TraceValue& value) {
  if (value.is(Tag::Table)) return metatableOfTable(recorder, value);
  vm::Table* metatable = vm::metatableOf(recorder.global, value.seen);
  if (value.seen.isBox()) recorder.unbox(value);
  if (value.is(Tag::Userdata)) {
    const Ref actual =
        recorder.builder.load(dag::kI64, value.payload, offsetof(vm::Userdata, metatable), memory::kUserdata);
    guardPointer(recorder, actual, metatable);
  }
  return pinned(recorder, metatable);
}

TraceValue metafield(Recorder& recorder, const TraceValue& metatable, vm::String* name) {
  if (metatable.is(Tag::Nil)) return metatable;
  vm::Table* real = metatable.seen.table;
  if (recorder.isConstant(metatable) && watch(recorder, real, name))
    return recorder.constant(*vm::findShortString(real, name));
  return recorder.typed(readField(recorder, metatable, name));
}

TraceValue metamethodIn(Recorder& recorder, const TraceValue& metatable, Metamethod event) {
  return metafield(recorder, metatable, recorder.global->metamethod_names[static_cast<int>(event)]);
}

TraceValue metamethodOf(Recorder& recorder, const TraceValue& value, Metamethod event) {
  return accessMetamethodOf(recorder, value, value, event);
}

TraceValue accessMetamethodOf(Recorder& recorder, const TraceValue& object, const TraceValue& key, Metamethod event) {
  if (object.is(Tag::Cdata)) return cdataMetamethodOf(recorder, event, object, recorder.typed(key));
  return metamethodIn(recorder, metatableOf(recorder, object), event);
}

bool hasNoMetamethod(Recorder& recorder, const TraceValue& object, Metamethod event) {
  if (!vm::findMetamethod(recorder.global, object.seen, event)->isNil()) return false;
  if (!isPolymorphic(recorder, object)) return metamethodOf(recorder, object, event).is(Tag::Nil);
  const Ref found =
      recorder.callPure(dag::kI8, &hasMetamethod,
                        {recorder.context(), object.payload, recorder.i64(static_cast<int>(event))}, kIndexable);
  recorder.guard(recorder.compare(Condition::Equal, found, 0), ExitKind::Declined);
  return true;
}

Next applyMetamethod(Recorder& recorder, Metamethod event, const TraceValue& left, const TraceValue& right) {
  if (recorder.isWidened(ExitKind::Shape) || recorder.isWidened(ExitKind::Type)) return recordSlowly(recorder);
  const bool has_cdata = left.is(Tag::Cdata) || right.is(Tag::Cdata);
  const bool asks_left = !left.is(Tag::Cdata) && !(has_cdata && event == Metamethod::Eq);
  TraceValue handler = asks_left ? metamethodOf(recorder, left, event) : TraceValue::nil();
  if (handler.is(Tag::Nil))
    handler = has_cdata ? cdataMetamethodOf(recorder, event, left, right) : metamethodOf(recorder, right, event);
  return callMetamethod(recorder, handler, {left, right});
}

// The interpreter may choose the other way to keep it. Shapes only guide the recording, so that does no harm.
bool trySetMetatable(Recorder& recorder, const TraceValue& table, const TraceValue& metatable) {
  vm::Shape* shape = table.seen.table->shape;
  vm::Table* real = metatable.seen.table;
  if (shape->shape_kind != ShapeKind::Shared || shape->metatable != nullptr || table.seen.table == real) return false;
  if (recorder.graph[metatable.payload].op == Op::Allocate)
    return vm::looksSingleUse(recorder.global, real) && tryHold(recorder, table, metatable);
  const bool is_class = real->shape->shape_kind == ShapeKind::Owned && !recorder.isWidened(ExitKind::Identity);
  if ((!recorder.isConstant(metatable) && !is_class) || !isOrdinary(recorder, recorder.identify(metatable)))
    return false;
  vm::Shape* next = vm::tryShapeWithMetatable(recorder.global, shape, real);
  if (next == nullptr) return false;
  guardShape(recorder, table);
  storeShape(recorder, table.payload, next);
  return true;
}

}  // namespace limb::jit
