// Operands to and from memory: constants, tags, boxes, stores and their barriers.
#include <algorithm>

#include "jit/engine.h"
#include "jit/record/library/builtins.h"
#include "vm/object/string.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;

namespace {

constexpr int64_t kTagOffset = offsetof(vm::Value, tag);

}  // namespace

Ref Recorder::reference(const vm::Object* object) {
  auto& references = trace->references;
  if (std::ranges::find(references, object) == references.end()) references.push_back(const_cast<vm::Object*>(object));
  return builder.address(object);
}

void Recorder::depend(vm::Object* object, vm::String* key) {
  reference(object);
  if (key != nullptr) reference(key);
  const Dependency dependency{object, key};
  if (std::ranges::find(dependencies, dependency) == dependencies.end()) dependencies.push_back(dependency);
}

Operand Recorder::constant(const vm::Value& value) {
  Operand result = Operand::of(value.tag, kNoRef);
  result.seen = value;
  if (value.isBox()) {
    // A box has no identity, so the trace need not keep this one. It does, to store it without allocating.
    result.type_code = value.box->type_code;
    result.unboxed = builder.constantWords(typeOfBox(result.type_code), {value.box->words(), value.box->word_count});
  }
  if (value.isCollectable()) {
    result.payload = reference(value.object);
  } else if (value.isFloat()) {
    result.payload = builder.floatConstant(dag::kF64, value.number);
  } else if (value.tag > Tag::True) {
    result.payload = i64(value.integer);
  }
  return result;
}

bool Recorder::isConstant(const Operand& value) const {
  if (!value.isTyped()) return false;
  if (value.payload != kNoRef) return isConstant(value.payload);
  return value.unboxed == kNoRef || isConstant(value.unboxed);
}

Ref Recorder::tagOf(const Operand& value) {
  if (value.tag != kNoRef) return value.tag;
  const auto of = [this](Tag tag) { return builder.constant(dag::kI8, static_cast<int>(tag)); };
  if (value.condition != kNoRef) return builder.select(value.condition, of(Tag::True), of(Tag::False));
  return of(value.type);
}

Ref Recorder::hasTag(const Operand& value, Tag tag) {
  if (value.tag != kNoRef) return compare(Condition::Equal, value.tag, static_cast<int>(tag));
  if (value.isTyped() || (tag != Tag::True && tag != Tag::False)) return builder.constant(dag::kBool, value.is(tag));
  return tag == Tag::True ? value.condition : builder.invert(value.condition);
}

Ref Recorder::truthOf(const Operand& value) {
  if (value.condition != kNoRef) return value.condition;
  if (value.isTyped()) return builder.constant(dag::kBool, value.type > Tag::False);
  return compare(Condition::GreaterU, value.tag, static_cast<int>(Tag::False));
}

Ref Recorder::bitsOf(const Operand& value) {
  if (value.payload == kNoRef) return value.unboxed == kNoRef ? kNoRef : box(value);
  return value.is(Tag::Float) ? builder.convert(Op::Bitcast, dag::kI64, value.payload) : value.payload;
}

Ref Recorder::bitsArgument(const Operand& value) {
  const Ref bits = bitsOf(value);
  return bits != kNoRef ? bits : i64(0);
}

Ref Recorder::toFloat(const Operand& number) {
  return number.is(Tag::Float) ? number.payload : builder.convert(Op::SignedToFloat, dag::kF64, number.payload);
}

Ref Recorder::allocate(size_t size) {
  const size_t run = offsetof(vm::Global, heap.free_cells) + vm::sizeClassOf(size) * sizeof(vm::FreeRun);
  const isel::CellSource source{static_cast<int32_t>(run), static_cast<int32_t>(vm::cellSizeFor(size))};
  return builder.emit(Op::Allocate, dag::kI64, kNoRef, kNoRef, kNoRef, __builtin_bit_cast(int64_t, source));
}

// The first lanes of a vector, or all of them followed by zeros.
static Ref withLanes(dag::Builder& builder, Ref vector, int lanes) {
  const dag::Type type = builder.typeOf(vector);
  if (lanes == type.lanes) return vector;
  uint64_t sources[8] = {};
  for (int lane = 0; lane < lanes; ++lane)
    sources[lane / 8] |= uint64_t(std::min<int>(lane, type.lanes)) << lane % 8 * 8;
  const dag::Type indices = dag::Type::vector(dag::kI8, lanes);
  const Ref choice = builder.constantWords(indices, {sources, static_cast<size_t>(indices.wordCount())});
  const Ref zeros =
      builder.convert(Op::Bitcast, type, builder.constant(type.withLane(dag::Type::integer(type.bits)), 0));
  return builder.emit(Op::Shuffle, dag::Type::vector(type, lanes), vector, zeros, choice);
}

// Values of odd sizes are kept as whole words, whose unused bits are zero.
Ref Recorder::box(const Operand& value) {
  for (const auto& [unboxed, type_code, existing] : boxes_) {
    if (unboxed == value.unboxed && type_code == value.type_code) return existing;
  }
  Ref contents = value.unboxed;
  const dag::Type type = graph.typeOf(contents);
  const int words = type.wordCount();
  const Ref cell = allocate(sizeof(vm::Box) + words * 8);
  const uint64_t header = static_cast<uint64_t>(value.type) | words << 16 | uint64_t{value.type_code} << 32;
  builder.store(cell, 0, i64(static_cast<int64_t>(header)), memory::kMark);
  if (type.isMask()) contents = builder.convert(Op::Bitcast, dag::Type::integer(type.lanes), contents);
  if (!graph.typeOf(contents).isVector()) {
    contents = builder.convert(Op::ZeroExtend, dag::Type::integer(words * 64), contents);
  } else if (type.totalBits() % 64 != 0) {
    contents = withLanes(builder, contents, words * 64 / type.bits);
  }
  builder.store(cell, sizeof(vm::Box), contents, memory::kConstant);
  boxes_.push_back({value.unboxed, value.type_code, cell});
  return cell;
}

Ref Recorder::loadBoxed(Ref cell, dag::Type type) {
  if (type.isVector() && !type.isMask()) {
    const dag::Type whole = dag::Type::vector(type, type.wordCount() * 64 / type.bits);
    return withLanes(builder, builder.load(whole, cell, sizeof(vm::Box), memory::kConstant), type.lanes);
  }
  const Ref words = builder.load(dag::Type::integer(type.wordCount() * 64), cell, sizeof(vm::Box), memory::kConstant);
  return builder.convert(Op::Bitcast, type, builder.convert(Op::Truncate, dag::Type::integer(type.totalBits()), words));
}

Operand Recorder::loadValue(Ref base, int64_t offset, dag::Access access, const vm::Value& seen) {
  const Ref tag = builder.load(dag::kI8, base, offset + kTagOffset, access);
  Operand value = Operand::dynamic(tag, builder.load(dag::kI64, base, offset, access));
  value.seen = seen;
  return value;
}

Operand Recorder::loadSettled(Ref base, int64_t offset, dag::Access access, const vm::Value& seen) {
  if (seen.isCollectable() && !isWidened(ExitKind::Loaded)) access.flags |= dag::kApart;  // see storeNumber
  if (!seen.isFloat() || isWidened(ExitKind::Loaded)) return settle(loadValue(base, offset, access, seen));
  const Ref tag = builder.load(dag::kI8, base, offset + kTagOffset, access);
  guard(compare(Condition::Equal, tag, static_cast<int>(Tag::Float)), ExitKind::Loaded);
  Operand value = Operand::number(builder.load(dag::kF64, base, offset, access));
  value.seen = seen;
  return value;
}

void Recorder::storeValue(Ref base, int64_t offset, const Operand& value, dag::Access access) {
  forgetSnapshot();
  const Ref payload = value.is(Tag::Float) ? value.payload : bitsOf(value);
  if (payload != kNoRef) builder.store(base, offset, payload, access);
  builder.store(base, offset + kTagOffset, tagOf(value), access);
}

// A number that replaces a number cannot change a place that holds an object, such as a row of a matrix.
void Recorder::storeNumber(Ref base, int64_t offset, const Operand& value, dag::Access access) {
  access.flags |= dag::kApart;
  storeValue(base, offset, value, access);
}

Ref Recorder::holdsNumber(Ref base, int64_t offset, dag::Access access) {
  const Ref tag = builder.load(dag::kI8, base, offset + kTagOffset, access);
  return compare(Condition::LessU, builder.binary(Op::Sub, tag, tagOf(Operand::integer(kNoRef))), 2);
}

static bool isNewBox(const Operand& value) { return value.unboxed != kNoRef && value.payload == kNoRef; }

// A blind barrier does not look at what was stored, so it serves for later stores too.
template <typename Function>
static void emitBarrier(Recorder& recorder, Function* function, bool is_blind, Ref owner, Ref address = kNoRef) {
  dag::Builder& builder = recorder.builder;
  const Ref mark = builder.load(dag::kI8, owner, offsetof(vm::Object, mark), memory::kMark);
  const Ref bit = builder.binary(Op::And, mark, builder.constant(dag::kI8, vm::kMarkNeedsBarrier));
  const Ref needed = recorder.compare(Condition::NotEqual, bit, 0);
  if (recorder.isConstant(needed) && recorder.constantOf(needed) == 0) return;
  const Ref operands[] = {needed, builder.i64(reinterpret_cast<int64_t>(function)), recorder.context(), owner, address};
  const dag::CallEffects effects{is_blind ? memory::setOf(memory::kMark) : memory::kTables,
                                 memory::setOf(memory::kMark)};
  builder.emitList(Op::CallIf, dag::kVoid, {operands, std::size(operands) - (address == kNoRef)},
                   __builtin_bit_cast(int64_t, effects), is_blind ? dag::kIdempotent : 0);
}

void Recorder::barrier(Ref owner, Ref address, const Operand& value) {
  if (value.condition != kNoRef || (value.isTyped() && !vm::isCollectable(value.type))) return;
  // A new box is young, so looking at it would save nothing.
  const bool is_blind = address == owner || isNewBox(value);
  emitBarrier(*this, is_blind ? &vm::rememberAddress : &vm::rememberStore, is_blind, owner, address);
}

// One barrier then serves all the new boxes that go into a record.
void Recorder::slotBarrier(Ref table, Ref slots_address, uint32_t slot, const Operand& value) {
  if (isNewBox(value) && slot < vm::kLeadingSlots) return emitBarrier(*this, &vm::rememberLeadingSlots, true, table);
  barrier(table, add(slots_address, slot * int64_t{sizeof(vm::Value)}), value);
}

Ref Recorder::scratch(int index) { return builder.address(&engine.data().scratch[index]); }

Ref Recorder::toScratch(int index, const Operand& value) {
  const Ref kept = snapshot_;  // nothing that an exit rebuilds is in the scratch values
  storeValue(scratch(index), 0, value, memory::kPrivate);
  snapshot_ = kept;
  return scratch(index);
}

}  // namespace limb::jit
