// Reading tables, and following __index.
//
// A field of a table that is itself a constant (the globals, a library, a class) is watched rather than loaded: the
// trace takes its value as a constant, and is thrown away if the field is ever assigned.
#include "jit/record/ops/instructions.h"
#include "jit/record/ops/selects.h"
#include "jit/runtime/helpers.h"
#include "vm/table/table_parts.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;
using vm::ArrayKind;
using vm::Metamethod;
using vm::ShapeKind;

namespace {

constexpr dag::Type kValueInRegisters = dag::Type::integer(128);

TraceValue fromRegisters(Recorder& recorder, Ref both, const vm::Value& seen) {
  dag::Builder& builder = recorder.builder;
  const Ref tag = builder.convert(Op::Truncate, dag::kI8, builder.binary(Op::Shr, both, recorder.i64(64)));
  TraceValue value = TraceValue::dynamic(tag, builder.convert(Op::Truncate, dag::kI64, both));
  value.seen = seen;
  return value;
}

TraceValue lookUp(Recorder& recorder, const TraceValue& table, const TraceValue& key) {
  const vm::Value seen = vm::rawGet(table.seen.table, key.seen);
  if (const Ref place = findEntry(recorder, table, key))
    return loadStoredSettled(recorder, {place, 0, memory::kEntries}, seen);
  const Ref found =
      key.is(Tag::ShortString)
          ? recorder.callPure(kValueInRegisters, &getByString, {table.payload, key.payload}, memory::kTables)
          : recorder.callPure(kValueInRegisters, &getByAnyKey,
                              {table.payload, recorder.bitsArgument(key), recorder.tagArgument(key)}, memory::kTables);
  return recorder.settle(fromRegisters(recorder, found, seen));
}

void guardNoDictionary(Recorder& recorder, const TraceValue& table) {
  recorder.guard(recorder.builder.invert(isDictionary(recorder, table)), ExitKind::Bounds);
}

TraceValue readElement(Recorder& recorder, const TraceValue& table, const TraceValue& key) {
  const vm::Table* real = table.seen.table;
  if (recorder.isWidened(ExitKind::Bounds) || recorder.isWidened(ExitKind::Shape)) return lookUp(recorder, table, key);
  const Ref index = recorder.add(key.payload, -1);
  const Ref inside = recorder.builder.compare(Condition::LessU, index, lengthOf(recorder, table.payload));
  if (key.seen.bits - 1 < real->length || isAboutToBeInside(recorder, table, key)) {
    recorder.guardBounds(inside);
    return loadElement(recorder, table, index, vm::getInteger(real, key.seen.integer));
  }
  if (real->shape->shape_kind == ShapeKind::Dictionary) return lookUp(recorder, table, key);
  recorder.guard(recorder.builder.invert(inside), ExitKind::Bounds);
  guardNoDictionary(recorder, table);
  return TraceValue::nil();
}

// Reads a table's own field through the key's cache of slots, for a place that meets many shapes.
bool readAnyShape(Recorder& recorder, const TraceValue& table, const TraceValue& key, TraceValue& result) {
  if (!table.is(Tag::Table) || !key.is(Tag::ShortString) || !recorder.isConstant(key)) return false;
  SlotCache::Entry seen_entry{};
  fillSlotCache(&seen_entry, table.seen.table, key.seen.string);
  const vm::Value seen = seen_entry.offset < 0 ? vm::Value::nil() : vm::rawGet(table.seen.table, key.seen);
  const bool needs_more = seen.isNil() && (seen_entry.offset & SlotCache::kNilIsNotFinal) != 0;
  const SlotCache* cache = needs_more ? nullptr : recorder.space.slotCacheOf(key.seen.string);
  if (cache == nullptr) return false;
  dag::Builder& builder = recorder.builder;
  const Ref id = builder.load(dag::kI32, table.payload, offsetof(vm::Table, shape_id), memory::kShape);
  const Ref place =
      builder.binary(Op::And, builder.convert(Op::ZeroExtend, dag::kI64, id), recorder.i64(SlotCache::kSize - 1));
  const Ref entry = builder.binary(Op::Add, builder.address(cache), builder.binary(Op::Shl, place, recorder.i64(3)));
  const Ref misses = builder.compare(Condition::NotEqual, builder.load(dag::kI32, entry, 0, memory::kCounter), id);
  recorder.callIf(misses, &fillSlotCache, {entry, table.payload, key.payload},
                  {memory::kTables, memory::setOf(memory::kCounter)});
  const Ref word = builder.convert(
      Op::SignExtend, dag::kI64, builder.load(dag::kI32, entry, offsetof(SlotCache::Entry, offset), memory::kCounter));
  const Ref offset = builder.binary(Op::And, word, recorder.i64(~SlotCache::kNilIsNotFinal));
  const Ref address = builder.select(recorder.compare(Condition::LessS, word, 0), builder.address(&vm::kAbsent),
                                     builder.binary(Op::Add, slotsOf(recorder, table), offset));
  result = loadStoredSettled(recorder, {address, 0, memory::kAnyField}, seen);
  const Ref least_tag =
      builder.convert(Op::Truncate, dag::kI8, builder.binary(Op::And, word, recorder.i64(SlotCache::kNilIsNotFinal)));
  if (!result.isTyped())
    recorder.guard(builder.compare(Condition::GreaterEqualU, result.tag, least_tag), ExitKind::Branch);
  return true;
}

Ref callIndexHelper(Recorder& recorder, const TraceValue& object, const TraceValue& key) {
  const Ref context = recorder.context();
  if (!object.is(Tag::Table) || !key.is(Tag::ShortString)) {
    return recorder.callPure(kValueInRegisters, &tryIndex,
                             {context, recorder.bitsArgument(object), recorder.tagArgument(object),
                              recorder.bitsArgument(key), recorder.tagArgument(key)},
                             kIndexable);
  }
  if (!recorder.isConstant(key))
    return recorder.callPure(kValueInRegisters, &tryIndexByString, {context, object.payload, key.payload}, kIndexable);
  return recorder.call(kValueInRegisters, &tryIndexField, {context, object.payload, key.payload}, kFillsCache);
}

// Follows __index through tables at run time, for a place that meets too many kinds of object or a long chain.
bool indexGenerally(Recorder& recorder, const TraceValue& object, const TraceValue& key, TraceValue& result) {
  const ValueInRegisters seen =
      tryIndex(recorder.global, object.seen.bits, object.seen.tag, key.seen.bits, key.seen.tag);
  if (recorder.isWidened(ExitKind::Declined) || static_cast<Tag>(seen.tag) == kDeclinedTag) return false;
  const Ref found = callIndexHelper(recorder, object, key);
  result = fromRegisters(recorder, found, {static_cast<Tag>(seen.tag), seen.bits});
  recorder.guard(recorder.builder.invert(recorder.hasTag(result, kDeclinedTag)), ExitKind::Declined);
  result = recorder.settle(result);
  return true;
}

// Whether a raw read gives the result. Otherwise it is guarded to be nil, and there is an __index to follow.
bool isFinal(Recorder& recorder, const TraceValue& table, const TraceValue& value) {
  if (value.isTyped() && !value.is(Tag::Nil)) return true;
  const Ref is_nil = recorder.hasTag(value, Tag::Nil);
  const bool is_free = vm::metatableOf(table.seen.table) == nullptr &&
                       (isShapeKnown(recorder, table) || recorder.isWidened(ExitKind::Loaded));
  if ((value.seen.isNil() || is_free) && hasNoMetamethod(recorder, table, Metamethod::Index)) return true;
  return !recorder.follow(is_nil, value.seen.isNil(), ExitKind::Loaded);
}

Next index(Recorder& recorder, Bytecode code, TraceValue object, const TraceValue& key) {
  const int target = recorder.slotOf(code.a());
  const TraceValue receiver = object;
  const auto finish = [&](const TraceValue& result) {
    // A key that neither cdata nor its metatype's tables have is an error.
    if (receiver.is(Tag::Cdata) && object.is(Tag::Table) &&
        recorder.follow(recorder.hasTag(result, Tag::Nil), result.seen.isNil(), ExitKind::Loaded))
      return recordSlowly(recorder);
    if (code.opcode() == Opcode::Self) recorder.write(target + 1, receiver);
    return giveResult(recorder, code.a(), result);
  };
  TraceValue result;
  if (!object.isTyped() || isPolymorphic(recorder, object)) {
    const bool is_done = readAnyShape(recorder, object, key, result) || indexGenerally(recorder, object, key, result);
    return is_done ? finish(result) : recordSlowly(recorder);
  }
  for (int depth = 0; depth < kLongestRecordedIndexChain; ++depth) {
    if (object.is(Tag::Table)) {
      result = rawRead(recorder, object, key);
      if (isFinal(recorder, object, result)) return finish(result);
    }
    const TraceValue handler = accessMetamethodOf(recorder, object, key, Metamethod::Index);
    if (handler.is(Tag::Nil)) break;
    if (handler.seen.isFunction()) {
      if (callByRule(recorder, handler, {object, key}, result)) return finish(result);
      if (code.opcode() == Opcode::Self && !code.k()) break;  // the receiver's place may be the key's
      if (code.opcode() == Opcode::Self) recorder.write(target + 1, receiver);
      return callMetamethod(recorder, handler, {object, key});
    }
    object = handler;
    if (depth + 1 == kLongestRecordedIndexChain && indexGenerally(recorder, object, key, result)) return finish(result);
  }
  return recordSlowly(recorder);
}

TraceValue keyOf(Recorder& recorder, Bytecode code) {
  if (code.opcode() == Opcode::GetI) return recorder.constant(vm::Value::ofInteger(code.c()));
  if (code.opcode() == Opcode::Self) return registerOrConstant(recorder, code);
  if (code.opcode() != Opcode::GetTable) return constantOperand(recorder, code.c());
  const int slot = recorder.slotOf(code.c());
  return recorder.isWidened(ExitKind::Type) ? recorder.read(slot) : recorder.readTyped(slot);
}

}  // namespace

vm::Shape* guardShape(Recorder& recorder, const TraceValue& table) {
  vm::Shape* shape = table.seen.table->shape;
  const Ref id = recorder.builder.load(dag::kI32, table.payload, offsetof(vm::Table, shape_id), memory::kShape);
  recorder.guard(recorder.compare(Condition::Equal, id, shape->id), ExitKind::Shape);
  return shape;
}

bool isShapeKnown(Recorder& recorder, const TraceValue& table) {
  return recorder.isConstant(
      recorder.builder.load(dag::kI32, table.payload, offsetof(vm::Table, shape_id), memory::kShape));
}

bool isPolymorphic(Recorder& recorder, const TraceValue& value) {
  return recorder.isWidened(ExitKind::Shape) && (!value.is(Tag::Table) || !isShapeKnown(recorder, value));
}

Ref shapeOf(Recorder& recorder, const TraceValue& table) {
  return recorder.builder.load(dag::kI64, table.payload, offsetof(vm::Table, shape), memory::kShape);
}

Ref slotsOf(Recorder& recorder, const TraceValue& table) {
  return recorder.builder.load(dag::kI64, table.payload, offsetof(vm::Table, slots), memory::kShape);
}

ValuePlace placeOfSlot(Recorder& recorder, const TraceValue& table, int slot) {
  return {slotsOf(recorder, table), slot * int64_t{sizeof(vm::Value)}, memory::field(slot)};
}

Ref isDictionary(Recorder& recorder, const TraceValue& table) {
  if (isShapeKnown(recorder, table))
    return recorder.builder.constant(dag::kBool, guardShape(recorder, table)->shape_kind == ShapeKind::Dictionary);
  const Ref kind =
      recorder.builder.load(dag::kI8, shapeOf(recorder, table), offsetof(vm::Shape, shape_kind), memory::kConstant);
  return recorder.compare(Condition::Equal, kind, static_cast<int>(ShapeKind::Dictionary));
}

bool watch(Recorder& recorder, vm::Table* table, vm::String* key) {
  if (!vm::watchField(recorder.global, table, key)) return false;
  recorder.depend(table, key);
  return true;
}

TraceValue readField(Recorder& recorder, const TraceValue& table, vm::String* name) {
  vm::Table* real = table.seen.table;
  const vm::Value seen = *vm::findShortString(real, name);
  const bool is_constant = recorder.isConstant(table);
  const bool is_worth_watching =
      is_constant && (real->shape->shape_kind == ShapeKind::Owned || seen.isFunction() || loadsFirstCase(recorder));
  if (is_worth_watching && watch(recorder, real, name)) return recorder.constant(seen);
  if (real->shape->shape_kind == ShapeKind::Dictionary || isPolymorphic(recorder, table))
    return lookUp(recorder, table, recorder.constant(name));
  const vm::Shape* shape = guardShape(recorder, table);
  const bool is_owned = shape->shape_kind == ShapeKind::Owned;
  if (is_owned && !is_constant) return readField(recorder, recorder.constant(table.seen), name);
  const int slot = shape->find(name);
  if (slot < 0) return is_owned ? lookUp(recorder, table, recorder.constant(name)) : TraceValue::nil();
  return loadStoredSettled(recorder, placeOfSlot(recorder, table, slot), seen);
}

Ref lengthOf(Recorder& recorder, Ref table) {
  return recorder.loadUnsigned(dag::kI32, table, offsetof(vm::Table, length), memory::kLength);
}

Ref capacityOf(Recorder& recorder, Ref table) {
  return recorder.loadUnsigned(dag::kI32, table, offsetof(vm::Table, capacity), memory::kArray);
}

// The mark's bit changes only along with the capacity, so it is loaded as a part of the array, and can leave a loop.
bool isLengthTheBorder(Recorder& recorder, const TraceValue& table) {
  dag::Builder& builder = recorder.builder;
  const Ref mark = recorder.loadUnsigned(dag::kI8, table.payload, offsetof(vm::Object, mark), memory::kArray);
  const Ref is_sized =
      recorder.compare(Condition::NotEqual, builder.binary(Op::And, mark, recorder.i64(vm::kMarkSized)), 0);
  if (!vm::isSized(table.seen.table) && !recorder.isWidened(ExitKind::Range))
    return !recorder.follow(is_sized, false, ExitKind::Range);
  const Ref size = builder.select(is_sized, capacityOf(recorder, table.payload), recorder.i64(0));
  const Ref needs_search = builder.compare(Condition::LessS, lengthOf(recorder, table.payload), recorder.add(size, -1));
  return !recorder.follow(needs_search, vm::needsBorderSearch(table.seen.table), ExitKind::Branch);
}

Ref borderOf(Recorder& recorder, const TraceValue& table) {
  if (isLengthTheBorder(recorder, table)) return lengthOf(recorder, table.payload);
  const Ref border = recorder.callPure(dag::kI32, &vm::searchSizedBorder, {table.payload}, memory::kTables);
  return recorder.builder.convert(Op::ZeroExtend, dag::kI64, border);
}

Ref elementAddress(Recorder& recorder, const TraceValue& table, Ref index) {
  dag::Builder& builder = recorder.builder;
  const ArrayKind kind = table.seen.table->array_kind;
  const Ref actual = builder.load(dag::kI8, table.payload, offsetof(vm::Table, array_kind), memory::kArray);
  recorder.guard(recorder.compare(Condition::Equal, actual, static_cast<int>(kind)), ExitKind::Shape);
  const Ref array = builder.load(dag::kI64, table.payload, offsetof(vm::Table, array), memory::kArray);
  const Ref distance = builder.binary(Op::Shl, index, recorder.i64(__builtin_ctzl(vm::elementSize(kind))));
  return builder.binary(Op::Add, array, distance);
}

TraceValue loadElement(Recorder& recorder, const TraceValue& table, Ref index, const vm::Value& seen) {
  const ArrayKind kind = table.seen.table->array_kind;
  const Ref address = elementAddress(recorder, table, index);
  const dag::Access access = memory::elements(static_cast<int>(kind));
  if (kind == ArrayKind::Any) return loadStoredSettled(recorder, {address, 0, access}, seen);
  TraceValue value;
  if (kind == ArrayKind::Boolean) {
    const Ref tag = recorder.builder.load(dag::kI8, address, 0, access);
    value = TraceValue::dynamic(tag, recorder.i64(0));
    if (!seen.isNil() && !recorder.isWidened(ExitKind::Loaded)) {
      recorder.follow(recorder.hasTag(value, Tag::Nil), false, ExitKind::Loaded);
      value = TraceValue::boolean(recorder.hasTag(value, Tag::True));
    }
  } else {
    value = TraceValue::of(seen.tag, recorder.builder.load(seen.isFloat() ? dag::kF64 : dag::kI64, address, 0, access));
  }
  value.seen = seen;
  return value;
}

TraceValue rawRead(Recorder& recorder, const TraceValue& table, const TraceValue& key) {
  if (key.is(Tag::ShortString) && recorder.isConstant(key)) return readField(recorder, table, key.seen.string);
  const std::optional<TraceValue> index = asIndexKey(recorder, key);
  return index ? readElement(recorder, table, *index) : lookUp(recorder, table, key);
}

// Recording the read as inside the array suits the later passes. The first one will leave by the bounds guard. The
// rest of it is recorded on the value at key 0, which must therefore have the type of the elements.
bool isAboutToBeInside(Recorder& recorder, const TraceValue& table, const TraceValue& key) {
  const vm::Table* real = table.seen.table;
  return key.seen.integer == 0 && recorder.trace().entry != nullptr && recorder.ownLoop().is_counted &&
         !recorder.isConstant(key) && real->length > 1 && vm::getInteger(real, 0).tag == vm::elementAt(real, 0).tag &&
         !vm::elementAt(real, 0).isNil();
}

std::optional<TraceValue> asIndexKey(Recorder& recorder, const TraceValue& key) {
  if (key.is(Tag::Integer)) return key;
  int64_t seen = 0;
  if (!key.is(Tag::Float) || recorder.isWidened(ExitKind::Range) || !vm::floatToInteger(key.seen.number, &seen))
    return std::nullopt;
  TraceValue index = TraceValue::integer(exactInteger(recorder, key));
  index.seen = vm::Value::ofInteger(seen);
  return index;
}

Next recordIndex(Recorder& recorder, Bytecode code) {
  TraceValue object = code.opcode() == Opcode::GetTabUp ? readUpvalue(recorder, code.b()) : TraceValue::nil();
  const bool is_general = recorder.isWidened(ExitKind::Type);
  if (code.opcode() != Opcode::GetTabUp) {
    const int slot = recorder.slotOf(code.b());
    object = is_general && !recorder.observed(slot).isTable() ? recorder.read(slot) : recorder.readTyped(slot);
  } else {
    object = recorder.typed(object);
  }
  return index(recorder, code, object, keyOf(recorder, code));
}

}  // namespace limb::jit
