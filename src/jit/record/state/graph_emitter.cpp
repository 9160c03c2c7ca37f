// See graph_emitter.h.
#include "jit/record/state/graph_emitter.h"

#include "jit/record/numeric/box_type.h"
#include "vm/object/string.h"

namespace limb::jit {

using dag::Condition;
using dag::Op;

namespace {

constexpr int64_t kTagOffset = offsetof(vm::Value, tag);
constexpr size_t kUsualSnapshots = 8;  // room for them saves the first few reallocations

}  // namespace

void GraphEmitter::startJob(Allocation inherited) {
  builder.reset();
  job_.trace = std::make_unique<Trace>();
  job_.trace->layouts.reserve(kUsualSnapshots);
  job_.trace->records.reserve(kUsualSnapshots * kUsualSnapshots);
  job_.trace->references.reserve(kUsualSnapshots);
  job_.required.clear();
  job_.dependencies.clear();
  job_.listing.clear();
  boxes_.clear();
  instruction_count_ = InstructionCount();
  allocation_ = inherited;
  status_ = Status::Recording;
}

void GraphEmitter::countOff(Ref count) {
  builder.store(thread(), offsetof(lua_State, hook_countdown), builder.binary(Op::Sub, countdown(), count),
                memory::kCounter);
}

void GraphEmitter::settleCount() {
  const int count = instruction_count_.settle();
  if (count == 0) return;
  countOff(builder.constant(dag::kI32, count));
  noteChange();
}

void GraphEmitter::endWith(Op op, std::span<const Ref> operands) {
  settleCount();
  builder.emitList(op, dag::kVoid, operands);
  if (status_ == Status::Recording) status_ = Status::Complete;
}

void GraphEmitter::drop(const char* reason) {
  status_ = Status::Dropped;
  drop_reason_ = reason;
}

Ref GraphEmitter::reference(const vm::Object* object) {
  auto& references = job_.trace->references;
  if (std::ranges::find(references, object) == references.end()) references.push_back(const_cast<vm::Object*>(object));
  return builder.address(object);
}

void GraphEmitter::depend(vm::Object* object, vm::String* key) {
  reference(object);
  if (key != nullptr) reference(key);
  const Dependency dependency{object, key};
  if (std::ranges::count(job_.dependencies, dependency) == 0) job_.dependencies.push_back(dependency);
}

bool GraphEmitter::dependsOn(vm::Object* object, vm::String* key) const {
  return std::ranges::any_of(job_.dependencies, [&](const Dependency& each) { return each.isBrokenBy(object, key); });
}

TraceValue GraphEmitter::constant(const vm::Value& value) {
  TraceValue result = TraceValue::of(value.tag, kNoRef);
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

bool GraphEmitter::isConstant(const TraceValue& value) const {
  if (!value.isTyped()) return false;
  if (value.payload != kNoRef) return isConstant(value.payload);
  return value.unboxed == kNoRef || isConstant(value.unboxed);
}

Ref GraphEmitter::tagOf(const TraceValue& value) {
  if (value.tag != kNoRef) return value.tag;
  const auto of = [this](Tag tag) { return builder.constant(dag::kI8, static_cast<int>(tag)); };
  if (value.condition != kNoRef) return builder.select(value.condition, of(Tag::True), of(Tag::False));
  return of(value.type);
}

Ref GraphEmitter::hasTag(const TraceValue& value, Tag tag) {
  if (value.tag != kNoRef) return compare(Condition::Equal, value.tag, static_cast<int>(tag));
  if (value.isTyped() || (tag != Tag::True && tag != Tag::False)) return builder.constant(dag::kBool, value.is(tag));
  return tag == Tag::True ? value.condition : builder.invert(value.condition);
}

Ref GraphEmitter::truthOf(const TraceValue& value) {
  if (value.condition != kNoRef) return value.condition;
  if (value.isTyped()) return builder.constant(dag::kBool, value.type > Tag::False);
  return compare(Condition::GreaterU, value.tag, static_cast<int>(Tag::False));
}

Ref GraphEmitter::bitsOf(const TraceValue& value) {
  if (value.payload == kNoRef) return value.unboxed == kNoRef ? kNoRef : box(value);
  return value.is(Tag::Float) ? builder.convert(Op::Bitcast, dag::kI64, value.payload) : value.payload;
}

Ref GraphEmitter::bitsArgument(const TraceValue& value) {
  const Ref bits = bitsOf(value);
  return bits != kNoRef ? bits : i64(0);
}

Ref GraphEmitter::toFloat(const TraceValue& number) {
  return number.is(Tag::Float) ? number.payload : builder.convert(Op::SignedToFloat, dag::kF64, number.payload);
}

Ref GraphEmitter::allocate(size_t size) {
  allocation_ = std::max(allocation_, Allocation::Cells);
  const size_t run = offsetof(vm::Global, heap.free_cells) + vm::sizeClassOf(size) * sizeof(vm::FreeRun);
  const isel::CellSource source{static_cast<int32_t>(run), static_cast<int32_t>(vm::cellSizeFor(size))};
  return builder.emit(Op::Allocate, dag::kI64, kNoRef, kNoRef, kNoRef, __builtin_bit_cast(int64_t, source));
}

Ref GraphEmitter::allocateObject(size_t size) {
  allocation_ = Allocation::Objects;
  return allocate(size);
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

Ref GraphEmitter::box(const TraceValue& value) {
  for (const auto& [unboxed, type_code, existing] : boxes_) {
    if (unboxed == value.unboxed && type_code == value.type_code) return existing;
  }
  boxes_.push_back({value.unboxed, value.type_code, newBox(value, memory::kConstant)});
  return boxes_.back().box;
}

Ref GraphEmitter::newBox(const TraceValue& value, dag::Access contents) {
  const int words = graph.typeOf(value.unboxed).wordCount();
  const Ref cell = allocate(sizeof(vm::Box) + words * 8);
  const uint64_t header = static_cast<uint64_t>(value.type) | words << 16 | uint64_t{value.type_code} << 32;
  builder.store(cell, 0, i64(static_cast<int64_t>(header)), memory::kMark);
  storeBoxed(cell, value.unboxed, contents);
  return cell;
}

// Values of odd sizes are kept as whole words, whose unused bits are zero.
void GraphEmitter::storeBoxed(Ref cell, Ref value, dag::Access contents) {
  const dag::Type type = graph.typeOf(value);
  const int words = type.wordCount();
  if (type.isMask()) value = builder.convert(Op::Bitcast, dag::Type::integer(type.lanes), value);
  if (!graph.typeOf(value).isVector()) {
    value = builder.convert(Op::ZeroExtend, dag::Type::integer(words * 64), value);
  } else if (type.totalBits() % 64 != 0) {
    value = withLanes(builder, value, words * 64 / type.bits);
  }
  builder.store(cell, sizeof(vm::Box), value, contents);
  if (contents.alias != dag::kImmutable) noteChange();
}

Ref GraphEmitter::loadBoxed(Ref cell, dag::Type type, dag::Access contents) {
  if (type.isVector() && !type.isMask()) {
    const dag::Type whole = dag::Type::vector(type, type.wordCount() * 64 / type.bits);
    return withLanes(builder, builder.load(whole, cell, sizeof(vm::Box), contents), type.lanes);
  }
  const Ref words = builder.load(dag::Type::integer(type.wordCount() * 64), cell, sizeof(vm::Box), contents);
  return builder.convert(Op::Bitcast, type, builder.convert(Op::Truncate, dag::Type::integer(type.totalBits()), words));
}

TraceValue GraphEmitter::loadValue(Ref base, int64_t offset, dag::Access access, const vm::Value& seen) {
  const Ref tag = builder.load(dag::kI8, base, offset + kTagOffset, access);
  TraceValue value = TraceValue::dynamic(tag, builder.load(dag::kI64, base, offset, access));
  value.seen = seen;
  return value;
}

void GraphEmitter::storeValue(Ref base, int64_t offset, const TraceValue& value, dag::Access access) {
  noteChange();
  storeParts(base, offset, value, access);
}

void GraphEmitter::storeInObject(Ref base, int64_t offset, Ref value, dag::Access access) {
  noteChange();
  builder.store(base, offset, value, access);
}

void GraphEmitter::storeParts(Ref base, int64_t offset, const TraceValue& value, dag::Access access) {
  const Ref payload = value.is(Tag::Float) ? value.payload : bitsOf(value);
  if (payload != kNoRef) builder.store(base, offset, payload, access);
  builder.store(base, offset + kTagOffset, tagOf(value), access);
}

// A number that replaces a number cannot change a place that holds an object, such as a row of a matrix.
void GraphEmitter::storeNumber(Ref base, int64_t offset, const TraceValue& value, dag::Access access) {
  access.flags |= dag::kApart;
  storeValue(base, offset, value, access);
}

Ref GraphEmitter::holdsNumber(Ref base, int64_t offset, dag::Access access) {
  const Ref tag = builder.load(dag::kI8, base, offset + kTagOffset, access);
  return compare(Condition::LessU, builder.binary(Op::Sub, tag, tagOf(TraceValue::integer(kNoRef))), 2);
}

// A blind barrier does not look at what was stored, so it serves for later stores too.
template <typename Function>
static void emitBarrier(GraphEmitter& emitter, Function* function, bool is_blind, Ref owner, Ref address = kNoRef) {
  dag::Builder& builder = emitter.builder;
  const Ref mark = builder.load(dag::kI8, owner, offsetof(vm::Object, mark), memory::kMark);
  const Ref bit = builder.binary(Op::And, mark, builder.constant(dag::kI8, vm::kMarkNeedsBarrier));
  const Ref needed = emitter.compare(Condition::NotEqual, bit, 0);
  if (emitter.isConstant(needed) && emitter.constantOf(needed) == 0) return;
  const Ref operands[] = {needed, builder.i64(reinterpret_cast<int64_t>(function)), emitter.context(), owner, address};
  const dag::CallEffects effects{is_blind ? memory::setOf(memory::kMark) : memory::kTables,
                                 memory::setOf(memory::kMark)};
  builder.emitList(Op::CallIf, dag::kVoid, {operands, std::size(operands) - (address == kNoRef)},
                   __builtin_bit_cast(int64_t, effects), is_blind ? dag::kIdempotent : 0);
}

void GraphEmitter::barrier(Ref owner, Ref address, const TraceValue& value) {
  if (value.condition != kNoRef || (value.isTyped() && !vm::isCollectable(value.type))) return;
  // A new box is young, so looking at it would save nothing.
  const bool is_blind = address == owner || value.lacksBox();
  emitBarrier(*this, is_blind ? &vm::rememberAddress : &vm::rememberStore, is_blind, owner, address);
}

// One barrier then serves all the new boxes that go into a record.
void GraphEmitter::slotBarrier(Ref table, Ref slots_address, uint32_t slot, const TraceValue& value) {
  if (value.lacksBox() && slot < vm::kLeadingSlots) return emitBarrier(*this, &vm::rememberLeadingSlots, true, table);
  barrier(table, add(slots_address, slot * int64_t{sizeof(vm::Value)}), value);
}

Ref GraphEmitter::scratch(int index) { return builder.address(&space.data().scratch[index]); }

Ref GraphEmitter::toScratch(int index, const TraceValue& value) {
  storeParts(scratch(index), 0, value, memory::kPrivate);  // which no snapshot describes
  return scratch(index);
}

}  // namespace limb::jit
