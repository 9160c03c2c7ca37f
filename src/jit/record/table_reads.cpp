// Reading tables, and following __index.
//
// A field of a table that is itself a constant (the globals, a library, a class) is watched rather than loaded: the
// trace takes its value as a constant, and is thrown away if the field is ever assigned.
#include "jit/helpers.h"
#include "jit/record/instructions.h"
#include "vm/runtime/dictionary.h"
#include "vm/runtime/metamethod.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;
using vm::ArrayKind;
using vm::Metamethod;
using vm::ShapeKind;

namespace {

constexpr int kLongestIndexChain = 8;

Ref shapeOf(Recorder& recorder, Ref table) {
  return recorder.builder.load(dag::kI64, table, offsetof(vm::Table, shape), memory::kShape);
}

bool isShapeKnown(Recorder& recorder, const Operand& table) {
  return recorder.isConstant(
      recorder.builder.load(dag::kI32, table.payload, offsetof(vm::Table, shape_id), memory::kShape));
}

Operand fromScratch(Recorder& recorder, const vm::Value& seen) {
  return recorder.loadSettled(recorder.scratch(0), 0, memory::kPrivate, seen);
}

Operand lookUp(Recorder& recorder, const Operand& table, const Operand& key) {
  if (key.is(Tag::ShortString)) {
    recorder.call(dag::kVoid, &getShortString, {table.payload, key.payload, recorder.scratch(0)}, kLooksUp);
  } else {
    recorder.call(dag::kVoid, &getAny, {table.payload, recorder.toScratch(0, key)}, kLooksUp);
  }
  return fromScratch(recorder, vm::rawGet(table.seen.table, key.seen));
}

bool watch(Recorder& recorder, vm::Table* table, vm::String* key) {
  if (!vm::watchField(recorder.global, table, key)) return false;
  recorder.depend(table, key);
  return true;
}

Operand readField(Recorder& recorder, const Operand& table, const Operand& key) {
  vm::Table* real = table.seen.table;
  vm::String* name = key.seen.string;
  const vm::Value seen = *vm::findShortString(real, name);
  const bool is_constant = recorder.isConstant(table);
  const bool is_worth_watching = real->shape->shape_kind == ShapeKind::Owned || seen.isFunction();
  if (is_constant && is_worth_watching && watch(recorder, real, name)) return recorder.constant(seen);
  if (real->shape->shape_kind == ShapeKind::Dictionary || recorder.isWidened(ExitKind::Shape))
    return lookUp(recorder, table, key);
  const vm::Shape* shape = guardShape(recorder, table);
  const bool is_owned = shape->shape_kind == ShapeKind::Owned;
  if (is_owned && !is_constant) return readField(recorder, recorder.constant(table.seen), key);
  const int slot = shape->find(name);
  if (slot < 0) return is_owned ? lookUp(recorder, table, key) : Operand::nil();
  const Ref slots = recorder.builder.load(dag::kI64, table.payload, offsetof(vm::Table, slots), memory::kShape);
  return recorder.loadSettled(slots, slot * int64_t{sizeof(vm::Value)}, memory::field(slot), seen);
}

Operand readElement(Recorder& recorder, const Operand& table, Ref key, int64_t seen_key) {
  const vm::Table* real = table.seen.table;
  const vm::Value seen = vm::getInteger(real, seen_key);
  const bool is_dictionary = real->shape->shape_kind == ShapeKind::Dictionary;
  const bool is_inside = static_cast<uint64_t>(seen_key) - 1 < real->length;
  if (!recorder.isWidened(ExitKind::Bounds) && !recorder.isWidened(ExitKind::Shape) && (is_inside || !is_dictionary)) {
    const Ref index = recorder.add(key, -1);
    const Ref inside = recorder.builder.compare(Condition::LessU, index, lengthOf(recorder, table.payload));
    if (is_inside) {
      recorder.guardBounds(inside);
      return loadElement(recorder, table, index, seen);
    }
    recorder.guard(recorder.builder.invert(inside), ExitKind::Bounds);
    guardNoDictionary(recorder, table);
    return Operand::nil();
  }
  recorder.call(dag::kVoid, &getByInteger, {table.payload, key, recorder.scratch(0)}, kLooksUp);
  return fromScratch(recorder, seen);
}

// Follows __index through tables at run time, for a place that meets too many kinds of object.
bool indexGenerally(Recorder& recorder, const Operand& object, const Operand& key, Operand& result) {
  vm::Value values[] = {object.seen, key.seen};
  if (recorder.isWidened(ExitKind::Declined) || !tryIndex(recorder.global, values)) return false;
  Ref found = kNoRef;
  if (object.is(Tag::Table) && key.is(Tag::ShortString)) {
    found = recorder.call(dag::kI8, &tryIndexField,
                          {recorder.context(), object.payload, key.payload, recorder.scratch(0)}, kFillsCache);
  } else {
    recorder.toScratch(1, key);
    found = recorder.call(dag::kI8, &tryIndex, {recorder.context(), recorder.toScratch(0, object)}, kLooksUp);
  }
  recorder.guard(recorder.compare(Condition::NotEqual, found, 0), ExitKind::Declined);
  result = fromScratch(recorder, values[0]);
  return true;
}

// Whether a raw read gives the result. Otherwise it is guarded to be nil, and there is an __index to follow.
bool isFinal(Recorder& recorder, const Operand& table, const Operand& value) {
  if (value.isTyped() && !value.is(Tag::Nil)) return true;
  const Ref is_nil = recorder.hasTag(value, Tag::Nil);
  const bool is_free = vm::metatableOf(table.seen.table) == nullptr &&
                       (isShapeKnown(recorder, table) || recorder.isWidened(ExitKind::Loaded));
  if ((value.seen.isNil() || is_free) && hasNoMetamethod(recorder, table, Metamethod::Index)) return true;
  return !recorder.follow(is_nil, value.seen.isNil(), ExitKind::Loaded);
}

void index(Recorder& recorder, Bytecode code, Operand object, const Operand& key) {
  const int target = recorder.slotOf(code.a());
  const Operand receiver = object;
  const auto finish = [&](const Operand& result) {
    if (code.opcode() == Opcode::Self) recorder.write(target + 1, receiver);
    recorder.write(target, result);
  };
  Operand result;
  if (recorder.isWidened(ExitKind::Shape) || !object.isTyped()) {
    return indexGenerally(recorder, object, key, result) ? finish(result) : recordSlowly(recorder);
  }
  for (int depth = 0; depth < kLongestIndexChain; ++depth) {
    if (object.is(Tag::Table)) {
      result = rawRead(recorder, object, key);
      if (isFinal(recorder, object, result)) return finish(result);
    }
    const Operand handler = metamethodOf(recorder, object, Metamethod::Index);
    if (handler.is(Tag::Nil)) break;
    if (handler.seen.isFunction()) {
      if (callByRule(recorder, handler, {object, key}, result)) return finish(result);
      if (code.opcode() == Opcode::Self) break;
      return callMetamethod(recorder, handler, {object, key});
    }
    object = handler;
  }
  recordSlowly(recorder);
}

Operand keyOf(Recorder& recorder, Bytecode code) {
  if (code.opcode() == Opcode::GetI) return recorder.constant(vm::Value::ofInteger(code.c()));
  if (code.opcode() == Opcode::Self) return registerOrConstant(recorder, code);
  if (code.opcode() != Opcode::GetTable) return constantOperand(recorder, code.c());
  const int slot = recorder.slotOf(code.c());
  return recorder.isWidened(ExitKind::Type) ? recorder.read(slot) : recorder.readTyped(slot);
}

}  // namespace

vm::Shape* guardShape(Recorder& recorder, const Operand& table) {
  vm::Shape* shape = table.seen.table->shape;
  const Ref id = recorder.builder.load(dag::kI32, table.payload, offsetof(vm::Table, shape_id), memory::kShape);
  recorder.guard(recorder.compare(Condition::Equal, id, shape->id), ExitKind::Shape);
  return shape;
}

void guardNoDictionary(Recorder& recorder, const Operand& table) {
  if (isShapeKnown(recorder, table)) {
    guardShape(recorder, table);
    return;
  }
  const Ref kind = recorder.builder.load(dag::kI8, shapeOf(recorder, table.payload), offsetof(vm::Shape, shape_kind),
                                         memory::kConstant);
  recorder.guard(recorder.compare(Condition::NotEqual, kind, static_cast<int>(ShapeKind::Dictionary)),
                 ExitKind::Bounds);
}

Ref loadMetatable(Recorder& recorder, const Operand& object) {
  if (object.is(Tag::Userdata)) {
    return recorder.builder.load(dag::kI64, object.payload, offsetof(vm::Userdata, metatable), memory::kUserdata);
  }
  return recorder.builder.load(dag::kI64, shapeOf(recorder, object.payload), offsetof(vm::Shape, metatable),
                               memory::kShape);
}

vm::Table* pinMetatable(Recorder& recorder, const Operand& value) {
  vm::Table* metatable = vm::metatableOf(recorder.global, value.seen);
  if (value.seen.isBox()) recorder.unbox(value);
  if (!value.is(Tag::Table) && !value.is(Tag::Userdata)) return metatable;
  if (value.is(Tag::Table)) {
    vm::Table* table = value.seen.table;
    const bool is_owned = table->shape->shape_kind == ShapeKind::Owned;
    if (is_owned && recorder.isConstant(value) && watch(recorder, table, nullptr)) return metatable;
    if (isShapeKnown(recorder, value)) return guardShape(recorder, value)->metatable;
  }
  // Tables of many shapes share a metatable, or have none.
  const Ref expected = metatable == nullptr ? recorder.i64(0) : recorder.reference(metatable);
  recorder.guard(recorder.builder.compare(Condition::Equal, loadMetatable(recorder, value), expected), ExitKind::Shape);
  return metatable;
}

Operand constantField(Recorder& recorder, vm::Table* table, vm::String* name) {
  if (watch(recorder, table, name)) return recorder.constant(*vm::findShortString(table, name));
  const Operand owner = recorder.constant(table);
  return recorder.typed(readField(recorder, owner, recorder.constant(name)));
}

Operand metamethodIn(Recorder& recorder, vm::Table* metatable, Metamethod event) {
  if (metatable == nullptr) return Operand::nil();
  return constantField(recorder, metatable, recorder.global->metamethod_names[static_cast<int>(event)]);
}

Operand metamethodOf(Recorder& recorder, const Operand& value, Metamethod event) {
  return metamethodIn(recorder, pinMetatable(recorder, value), event);
}

bool hasNoMetamethod(Recorder& recorder, const Operand& object, Metamethod event) {
  if (!vm::findMetamethod(recorder.global, object.seen, event)->isNil()) return false;
  if (!recorder.isWidened(ExitKind::Shape)) return metamethodOf(recorder, object, event).is(Tag::Nil);
  const Ref found = recorder.callPure(
      dag::kI8, &hasMetamethod,
      {recorder.context(), loadMetatable(recorder, object), recorder.i64(static_cast<int>(event))}, memory::kTables);
  recorder.guard(recorder.compare(Condition::Equal, found, 0), ExitKind::Declined);
  return true;
}

Ref lengthOf(Recorder& recorder, Ref table) {
  return recorder.loadUnsigned(dag::kI32, table, offsetof(vm::Table, length), memory::kLength);
}

Ref elementAddress(Recorder& recorder, const Operand& table, Ref index) {
  dag::Builder& builder = recorder.builder;
  const ArrayKind kind = table.seen.table->array_kind;
  const Ref actual = builder.load(dag::kI8, table.payload, offsetof(vm::Table, array_kind), memory::kArray);
  recorder.guard(recorder.compare(Condition::Equal, actual, static_cast<int>(kind)), ExitKind::Shape);
  const Ref array = builder.load(dag::kI64, table.payload, offsetof(vm::Table, array), memory::kArray);
  const Ref distance = builder.binary(Op::Shl, index, recorder.i64(__builtin_ctzl(vm::elementSize(kind))));
  return builder.binary(Op::Add, array, distance);
}

Operand loadElement(Recorder& recorder, const Operand& table, Ref index, const vm::Value& seen) {
  const ArrayKind kind = table.seen.table->array_kind;
  const Ref address = elementAddress(recorder, table, index);
  const dag::Access access = memory::elements(static_cast<int>(kind));
  if (kind == ArrayKind::Any) return recorder.loadSettled(address, 0, access, seen);
  Operand value;
  if (kind == ArrayKind::Boolean) {
    const Ref tag = recorder.builder.load(dag::kI8, address, 0, access);
    value = Operand::boolean(recorder.compare(Condition::Equal, tag, static_cast<int>(Tag::True)));
  } else {
    value = Operand::of(seen.tag, recorder.builder.load(seen.isFloat() ? dag::kF64 : dag::kI64, address, 0, access));
  }
  value.seen = seen;
  return value;
}

Operand rawRead(Recorder& recorder, const Operand& table, const Operand& key) {
  if (key.is(Tag::ShortString) && recorder.isConstant(key)) return readField(recorder, table, key);
  int64_t seen_key = 0;
  if (isIndexKey(recorder, key, seen_key)) return readElement(recorder, table, exactInteger(recorder, key), seen_key);
  return lookUp(recorder, table, key);
}

bool isIndexKey(Recorder& recorder, const Operand& key, int64_t& seen_key) {
  if (key.is(Tag::Float)) return !recorder.isWidened(ExitKind::Range) && vm::floatToInteger(key.seen.number, &seen_key);
  seen_key = key.seen.integer;
  return key.is(Tag::Integer);
}

void recordIndex(Recorder& recorder, Bytecode code) {
  Operand object = code.opcode() == Opcode::GetTabUp ? readUpvalue(recorder, code.b()) : Operand::nil();
  const bool is_general = recorder.isWidened(ExitKind::Type);
  if (code.opcode() != Opcode::GetTabUp) {
    const int slot = recorder.slotOf(code.b());
    object = is_general && !recorder.observed(slot).isTable() ? recorder.read(slot) : recorder.readTyped(slot);
  } else {
    object = recorder.typed(object);
  }
  index(recorder, code, object, keyOf(recorder, code));
}

}  // namespace limb::jit
