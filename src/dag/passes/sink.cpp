// See sink.h.
#include "dag/passes/sink.h"

#include "dag/tuning.h"

namespace limb::dag {
namespace {

constexpr uint32_t kNeverStale = UINT32_MAX;

Type storedType(const Graph& graph, Ref store) { return graph.typeOf(graph[store].operands[1]); }

bool covers(const Graph& graph, Ref store, Ref earlier) {
  const int64_t start = graph[earlier].offset() - graph[store].offset();
  return start >= 0 && start + storedType(graph, earlier).byteCount() <= storedType(graph, store).byteCount();
}

}  // namespace

void Sinker::run(Graph& graph, Rewriter& rewriter) {
  rewriter_ = &rewriter;
  rewriter.begin(graph);
  findLoopValues();
  for (int attempts = 1; !attempt(); ++attempts) {
    for (Loop& loop : loops_) loop.is_sunk = loop.is_sunk && attempts + 1 < tuning::kMaxSinkAttempts;
    rewriter.begin(graph);
  }
  rewriter.finish(graph);
}

bool Sinker::attempt() {
  objects_.assign(1, {});
  fields_.assign(1, {});
  places_.assign(source().size(), {});
  versions_.assign(source().size(), 0);
  version_ = 1;
  for (Ref ref = 1; ref < source().size(); ++ref) {
    const Op op = source()[ref].op;
    if (op == Op::Repeat) return repeat();
    if (op == Op::LoopHead && !enterLoop(ref)) return false;
    if (op != Op::LoopHead && op != Op::Carried && op != Op::Snapshot && op != Op::SunkField) visit(ref);
  }
  return true;
}

void Sinker::visit(Ref ref) {
  const Node& node = source()[ref];
  const bool has_base = node.op == Op::Add || node.op == Op::Store;
  const Value base = has_base ? places_[node.operands[0]] : Value{};
  int64_t offset = 0;
  if (node.op == Op::Allocate && builder().allows("sink-allocation")) {
    places_[ref] = newObject(node.immediate);
  } else if (node.op == Op::Add && isVirtual(base) && base.offset == 0 &&
             source().isSmallConstant(node.operands[1], offset)) {
    places_[ref] = {kNoRef, base.object, offset};
  } else if (node.op == Op::Store && isVirtual(base) && base.offset == 0) {
    store(base.object, ref);
  } else if (node.op == Op::Guard || node.op == Op::Exit) {
    emitSnapshot(source().operandsOf(node).back());
    rewriter_->copy(ref);
  } else {
    copyWithRealOperands(ref);
  }
}

Sinker::Value Sinker::newObject(int64_t cell_source) {
  objects_.push_back({cell_source});
  return {kNoRef, static_cast<uint32_t>(objects_.size() - 1)};
}

Sinker::Value Sinker::valueOf(Ref old) const {
  return places_[old].object != 0 ? places_[old] : Value{(*rewriter_)[old]};
}

void Sinker::store(uint32_t object, Ref old) {
  ++version_;
  fields_.push_back({old, valueOf(source()[old].operands[1])});
  int count = 1;
  uint32_t* next = &objects_[object].first_field;
  while (*next != 0) {
    if (covers(source(), old, fields_[*next].store)) {
      *next = fields_[*next].next;
    } else {
      next = &fields_[*next].next;
      ++count;
    }
  }
  *next = fields_.size() - 1;
  if (count > tuning::kMaxSunkFields) materialize(object);
}

Ref Sinker::real(Value value) {
  if (value.object == 0) return value.ref;
  materialize(value.object);
  const Ref address = objects_[value.object].address;
  return value.offset == 0 ? address : builder().binary(Op::Add, address, builder().i64(value.offset));
}

void Sinker::materialize(uint32_t object) {
  if (objects_[object].address != kNoRef) return;
  ++version_;
  const Ref address = builder().emit(Op::Allocate, kI64, kNoRef, kNoRef, kNoRef, objects_[object].source);
  objects_[object].address = address;
  for (uint32_t index = objects_[object].first_field; index != 0; index = fields_[index].next) {
    Node store = source()[fields_[index].store];
    store.operands[0] = address;
    store.operands[1] = real(fields_[index].value);
    builder().emit(store);
  }
}

void Sinker::copyWithRealOperands(Ref old) {
  for (const Ref operand : source().operandsOf(old)) {
    if ((*rewriter_)[operand] == kNoRef) rewriter_->set(operand, real(places_[operand]));
  }
  rewriter_->copy(old);
}

// What an exit is given for a value. A virtual object joins reached_.
Ref Sinker::deferred(Value value) {
  if (!isVirtual(value)) return real(value);
  Object& object = objects_[value.object];
  if (object.sunk == kNoRef) object.sunk = builder().emit(Op::Sunk, kI64, kNoRef, kNoRef, kNoRef, object.source);
  if (object.visit != visit_) reached_.push_back(value.object);
  object.visit = visit_;
  return value.offset == 0 ? object.sunk
                           : builder().emit(Op::SunkAddress, kI64, object.sunk, kNoRef, kNoRef, value.offset);
}

// Appends the fields of everything reachable to operands_. Gives false if there are too many.
bool Sinker::gatherFields() {
  const size_t limit = operands_.size() + tuning::kMaxSnapshotGrowth;
  for (size_t done = 0; done < reached_.size(); ++done) {
    const Object& object = objects_[reached_[done]];
    for (uint32_t index = object.first_field; index != 0; index = fields_[index].next) {
      Field& field = fields_[index];
      // A pointer into its own object stays as it is for as long as that is virtual.
      const bool is_settled = field.sunk != kNoRef && field.value.object == reached_[done];
      const Ref value = is_settled ? builder()[field.sunk].operands[1] : deferred(field.value);
      if (field.sunk == kNoRef || builder()[field.sunk].operands[1] != value) {
        const Node& store = source()[field.store];
        field.sunk =
            builder().emit({Op::SunkField, store.flags, store.alias, kVoid, {object.sunk, value}, store.offset()});
      }
      operands_.push_back(field.sunk);
    }
    if (operands_.size() > limit) return false;
  }
  return true;
}

// A snapshot is emitted at its first guard, and again at a later one if objects have changed in between.
void Sinker::emitSnapshot(Ref old) {
  if (versions_[old] >= version_) return;
  ++visit_;
  reached_.clear();
  operands_.clear();
  for (const Ref operand : source().valuesOf(old)) operands_.push_back(deferred(valueOf(operand)));
  for (const Ref delayed : source().fieldsOf(old)) {
    Node store = source()[delayed];
    for (Ref& operand : std::span(store.operands, 2)) operand = deferred(valueOf(operand));
    operands_.push_back(builder().emit(store));
  }
  if (gatherFields()) {
    rewriter_->set(old, builder().emitList(source()[old], operands_));
  } else {
    reached_.clear();
    for (const Ref delayed : source().fieldsOf(old)) copyWithRealOperands(delayed);
    copyWithRealOperands(old);
  }
  versions_[old] = reached_.empty() ? kNeverStale : version_;
}

void Sinker::findLoopValues() {
  const Graph& graph = source();
  const Ref last = graph.size() - 1;
  loops_.clear();
  for (Ref ref = 1; graph[last].op == Op::Repeat && ref < last; ++ref) {
    if (graph[ref].op != Op::Carried) continue;
    const Ref next = graph.operandsOf(last)[loops_.size()];
    const Node& initial = graph[graph[ref].operands[0]];
    const bool is_alike = initial.op == Op::Allocate && graph[next].op == Op::Allocate && next > ref &&
                          initial.immediate == graph[next].immediate;
    loops_.push_back({ref, next, is_alike && builder().allows("sink-carried")});
  }
}

// Prepares the values that enter the loop, from above or from its end. Each is given a real address if it needs one,
// apart from the objects that are carried field by field. Gives false if one of those is no longer virtual, or if two
// are the same object.
bool Sinker::settleLoopValues(bool at_end) {
  const auto incoming = [&](const Loop& loop) { return at_end ? loop.next : source()[loop.ref].operands[0]; };
  for (const Loop& loop : loops_) {
    const Value value = valueOf(incoming(loop));
    if (!loop.is_sunk) rewriter_->set(incoming(loop), real(value));
    if (!loop.is_sunk || !isVirtual(value)) continue;
    for (uint32_t index = objects_[value.object].first_field; index != 0; index = fields_[index].next) {
      if (fields_[index].value.object != value.object) fields_[index].value = {real(fields_[index].value)};
    }
  }
  ++visit_;
  bool all_hold = true;
  for (Loop& loop : loops_) {
    if (!loop.is_sunk) continue;
    const Value value = valueOf(incoming(loop));
    // If the body allocates the object that it was handed, carrying it would only delay that by one iteration.
    loop.is_sunk =
        isVirtual(value) && objects_[value.object].visit != visit_ && (!at_end || isVirtual(places_[loop.ref]));
    objects_[value.object].visit = visit_;
    all_hold = all_hold && loop.is_sunk;
  }
  return all_hold;
}

bool Sinker::enterLoop(Ref head) {
  for (Ref ref = head; ref < source().size(); ++ref) {
    if (source()[ref].op == Op::Carried) continue;
    for (const Ref operand : source().operandsOf(ref)) {
      if (places_[operand].object == 0) continue;
      rewriter_->set(operand, real(places_[operand]));
      places_[operand] = {};
    }
  }
  if (!settleLoopValues(false)) return false;
  rewriter_->copy(head);
  for (Loop& loop : loops_) {
    if (loop.is_sunk) {
      carryFields(loop);
    } else {
      rewriter_->copy(loop.ref);
    }
  }
  return true;
}

void Sinker::carryFields(Loop& loop) {
  const uint32_t initial = places_[source()[loop.ref].operands[0]].object;
  const uint32_t object = (places_[loop.ref] = newObject(objects_[initial].source)).object;
  loop.first_field = fields_.size();
  for (uint32_t index = objects_[initial].first_field; index != 0; index = fields_[index].next) {
    Value value = fields_[index].value;
    if (value.object != 0) value.object = object;
    if (value.object == 0) value.ref = builder().unary(Op::Carried, value.ref);
    fields_.push_back(
        {fields_[index].store, value, fields_[index].next != 0 ? static_cast<uint32_t>(fields_.size() + 1) : 0});
  }
  loop.field_count = fields_.size() - loop.first_field;
  objects_[object].first_field = loop.field_count != 0 ? loop.first_field : 0;
}

// Gives false unless the object has the same fields, in the same order, as the one that entered the loop.
bool Sinker::appendNextFields(const Loop& loop) {
  uint32_t index = objects_[places_[loop.next].object].first_field;
  for (const Field& wanted : std::span(fields_).subspan(loop.first_field, loop.field_count)) {
    const Field& field = fields_[index];
    const Node& store = source()[field.store];
    const Node& wanted_store = source()[wanted.store];
    if (index == 0 || store.offset() != wanted_store.offset() || store.alias != wanted_store.alias ||
        storedType(source(), field.store) != storedType(source(), wanted.store) ||
        (field.value.object != 0) != (wanted.value.object != 0) || field.value.offset != wanted.value.offset) {
      return false;
    }
    if (field.value.object == 0) operands_.push_back(field.value.ref);
    index = field.next;
  }
  return index == 0;
}

bool Sinker::repeat() {
  if (!settleLoopValues(true)) return false;
  operands_.clear();
  bool all_hold = true;
  for (Loop& loop : loops_) {
    if (!loop.is_sunk) {
      operands_.push_back((*rewriter_)[loop.next]);
    } else if (!appendNextFields(loop)) {
      loop.is_sunk = all_hold = false;
    }
  }
  if (all_hold) builder().emitList(Op::Repeat, kVoid, operands_);
  return all_hold;
}

}  // namespace limb::dag
