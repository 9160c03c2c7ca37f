// Templates that make, read and write tables. The table is in kFirst, where the calls on the cold paths want it.
#include <bit>

#include "jit/baseline/field_sites.h"
#include "jit/baseline/helpers.h"
#include "jit/baseline/templates.h"

namespace limb::jit::baseline {
namespace {

constexpr Place kShapeId = kFirst.field(offsetof(vm::Table, shape_id), 4);
constexpr Place kSlots = kFirst.field(offsetof(vm::Table, slots));
constexpr Place kWord = kTemporary.sized(4);

void loadUpvalueTable(FunctionEmitter& emitter, int index) {
  emitter.loadUpvalue(kFirst, index);
  emitter.code.move(kFirst, kFirst.field(offsetof(vm::Upvalue, location)));
  emitter.code.branch(Condition::NotEqual, tagIn(kFirst), number(Tag::Table), emitter.general());
  emitter.code.move(kFirst, kFirst.field(0));
}

// The interpreter's own cache tells whether the field has been in the table itself, which takes less code.
FieldSite* newFieldSite(FunctionEmitter& emitter, int key) {
  FieldSite* site = emitter.newOwnData(FieldSite{});
  site->start(emitter.constant(key).string, emitter.instruction()->shape_id != 0);
  return site;
}

// As loadTable, but a string or a userdata has its field read at once, and goes on at `done`.
void loadAnyObject(FunctionEmitter& emitter, int index, const FieldSite* site, Label done) {
  const Label other = emitter.coldly([&] {
    emitter.call(getFieldOfOther, {slot(index), Place::at(&site->first.shape_id), kContext});
    emitter.rejoinWithValue(done);
  });
  emitter.requireTag(index, Tag::Table, other);
  emitter.code.move(kFirst, emitter.payloadOf(index));
}

void branchIfNilOrExclusive(FunctionEmitter& emitter, Label label) {
  emitter.code.branch(Condition::LessEqualS, kTag.sized(1), number(Tag::Nil), label);
}

// Leaves the field in kPayload and kTag, and `done` bound.
void readField(FunctionEmitter& emitter, FieldSite* site, Label done) {
  isel::MacroAssembler& code = emitter.code;
  const FieldWay& way = site->first;
  const Label missed = emitter.coldly([&] {
    emitter.call(getField, {kFirst, Place::at(&way.shape_id), kContext});
    emitter.rejoinWithValue(done);
  });
  code.move(kWord, kShapeId);
  code.branch(Condition::NotEqual, kWord, Place::at(&way.shape_id), missed);
  code.move(kPayload, kSlots);
  if (!site->wants_own_slot) {
    code.move(kWord, kContext.field(offsetof(vm::Global, heap.lookup_epoch), 4));
    code.branch(Condition::NotEqual, kWord, Place::at(&way.epoch), missed);
    code.apply(Operation::And, kPayload, Place::at(&way.slots_mask));
  }
  code.apply(Operation::Add, kPayload, Place::at(&way.offset));
  emitter.loadFrom(kPayload);
  if (site->wants_own_slot) {
    branchIfNilOrExclusive(emitter, missed);
  } else {
    code.branch(Condition::LessS, kTag.sized(1), Place::at(&way.least_tag), missed);
  }
  code.bind(done);
}

// Leaves the address of the element in kSecond. The key is a register's, or else `immediate`.
void findElement(FunctionEmitter& emitter, int key, bool is_immediate, Label otherwise) {
  isel::MacroAssembler& code = emitter.code;
  if (is_immediate) {
    code.move(kSecond, number(key - 1));
  } else {
    emitter.requireTag(key, Tag::Integer, otherwise);
    code.move(kSecond, emitter.payloadOf(key));
    code.apply(Operation::Subtract, kSecond, number(1));
  }
  code.move(kTemporary, kFirst.field(offsetof(vm::Table, length), 4));
  code.branch(Condition::GreaterEqualU, kSecond, kTemporary, otherwise);
  code.branch(Condition::NotEqual, kFirst.field(offsetof(vm::Table, array_kind), 1),
              number(static_cast<int>(vm::ArrayKind::Any)), otherwise);
  code.apply(Operation::ShiftLeft, kSecond, number(std::countr_zero(sizeof(vm::Value))));
  code.apply(Operation::Add, kSecond, kFirst.field(offsetof(vm::Table, array)));
}

Place keyPlace(FunctionEmitter& emitter, int key, bool is_immediate) {
  return is_immediate ? emitter.placeOf(vm::Value::ofInteger(key)) : slot(key);
}

Place storedPlace(FunctionEmitter& emitter, Bytecode word) {
  return word.k() ? emitter.placeOf(emitter.constant(word.c())) : slot(word.c());
}

void loadStored(FunctionEmitter& emitter, Bytecode word, Place stored) {
  word.k() ? emitter.loadFrom(stored) : emitter.load(word.c());
}

}  // namespace

void emitGetField(FunctionEmitter& emitter, Bytecode word) {
  if (emitter.constant(word.c()).tag != Tag::ShortString) return emitGenerally(emitter, word);
  FieldSite* site = newFieldSite(emitter, word.c());
  const Label done = emitter.code.newLabel();
  if (word.opcode() == Opcode::GetTabUp) {
    loadUpvalueTable(emitter, word.b());
  } else if (emitter.settings.trusts_checks) {
    emitter.loadTable(word.b());
  } else {
    loadAnyObject(emitter, word.b(), site, done);
  }
  readField(emitter, site, done);
  emitter.store(word.a());
}

void emitSelf(FunctionEmitter& emitter, Bytecode word) {
  if (!word.k() || emitter.constant(word.c()).tag != Tag::ShortString) return emitGenerally(emitter, word);
  isel::MacroAssembler& code = emitter.code;
  FieldSite* site = newFieldSite(emitter, word.c());
  const Label done = code.newLabel();
  loadAnyObject(emitter, word.b(), site, done);
  readField(emitter, site, done);
  code.move(kFirst, slot(word.b()));
  code.move(kTemporary, tagIn(slot(word.b())));
  code.move(slot(word.a() + 1), kFirst);
  code.move(tagIn(slot(word.a() + 1)), kTemporary);
  emitter.forget(word.a() + 1);
  emitter.store(word.a());
}

void emitGetIndexed(FunctionEmitter& emitter, Bytecode word) {
  const bool is_immediate = word.opcode() == Opcode::GetI;
  const Label done = emitter.code.newLabel();
  const Label other = emitter.coldly([&] {
    emitter.call(getIndexed, {kFirst, keyPlace(emitter, word.c(), is_immediate), kContext});
    emitter.rejoinWithValue(done);
  });
  emitter.loadTable(word.b());
  findElement(emitter, word.c(), is_immediate, other);
  emitter.loadFrom(kSecond);
  branchIfNilOrExclusive(emitter, other);
  emitter.code.bind(done);
  emitter.store(word.a());
}

// A store that the interpreter has never found in place most likely adds its key, which is not done inline.
void emitSetField(FunctionEmitter& emitter, Bytecode word) {
  if (emitter.constant(word.b()).tag != Tag::ShortString) return emitGenerally(emitter, word);
  isel::MacroAssembler& code = emitter.code;
  const StoreSite* site = emitter.newData(StoreSite{.instruction = emitter.instruction()});
  const Place stored = storedPlace(emitter, word);
  const auto call = [&] { emitter.call(setField, {kFirst, stored, Place::at(&site->shape_id), kContext}); };
  word.opcode() == Opcode::SetTabUp ? loadUpvalueTable(emitter, word.a()) : emitter.loadTable(word.a());
  if (emitter.instruction()->shape_id == 0) {
    call();
    return emitter.requireTrue();
  }
  const Label done = code.newLabel();
  const Label missed = emitter.coldly([&] {
    call();
    emitter.rejoinIfTrue(done);
  });
  code.move(kWord, kShapeId);
  code.branch(Condition::NotEqual, kWord, Place::at(&site->shape_id), missed);
  code.move(kSecond, Place::at(&site->offset));
  code.apply(Operation::Add, kSecond, kSlots);
  code.branch(Condition::Equal, tagIn(kSecond), number(Tag::Nil), missed);
  loadStored(emitter, word, stored);
  emitter.storeInObject(done);
}

void emitSetIndexed(FunctionEmitter& emitter, Bytecode word) {
  isel::MacroAssembler& code = emitter.code;
  const bool is_immediate = word.opcode() == Opcode::SetI;
  const Place stored = storedPlace(emitter, word);
  const Label done = code.newLabel();
  const Label other = emitter.coldly([&] {
    emitter.call(setIndexed, {kFirst, keyPlace(emitter, word.b(), is_immediate), stored, kContext});
    emitter.rejoinIfTrue(done);
  });
  emitter.loadTable(word.a());
  findElement(emitter, word.b(), is_immediate, other);
  code.branch(Condition::Equal, tagIn(kSecond), number(Tag::Nil), other);
  loadStored(emitter, word, stored);
  code.branch(Condition::Equal, kTag, number(Tag::Nil), other);
  emitter.storeInObject(done);
}

void emitNewTable(FunctionEmitter& emitter, Bytecode word) {
  if (word.k() || word.c() > static_cast<int>(vm::kMaxInlineElements)) return emitGenerally(emitter, word);
  emitter.call(makeTable, {Place::constant(&emitter.instruction()->site), kContext});
  emitter.store(word.a());
  emitter.pollAfterAllocating();
  if (emitter.settings.trusts_checks) emitter.learnTable(word.a());
}

}  // namespace limb::jit::baseline
