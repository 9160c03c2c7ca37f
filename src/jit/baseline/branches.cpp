// Templates for tests, jumps and loops.
#include "jit/baseline/helpers.h"
#include "jit/baseline/templates.h"
#include "vm/exec/numeric_for.h"

namespace limb::jit::baseline {
namespace {

// A test branches to `target` when its outcome is `sense`, and else comes to `next`.
class Test {
 public:
  Test(FunctionEmitter& emitter, Bytecode word)
      : emitter_(emitter), code_(emitter.code), word_(word), next_(code_.newLabel()) {
    const int distance = emitter.at(emitter.pc() + 1).sj();
    // A backward jump has a counter, so the test goes on into it or branches past it.
    sense_ = distance >= 0 ? word.k() : !word.k();
    target_ = emitter.labelOf(emitter.pc() + 2 + std::max(distance, 0));
  }

  void emit() {
    switch (word_.opcode()) {
      case Opcode::Test: decide(Condition::GreaterU, emitter_.tagOf(word_.a()), number(Tag::False)); break;
      case Opcode::TestSet: testAndSet(); break;
      case Opcode::Eq: equality(); break;
      case Opcode::EqK: equalsConstant(emitter_.constant(word_.b())); break;
      case Opcode::EqI: equalsConstant(vm::Value::ofInteger(word_.sb())); break;
      case Opcode::Lt: order(Condition::LessS, isLess); break;
      case Opcode::Le: order(Condition::LessEqualS, isLessOrEqual); break;
      case Opcode::LtI: againstImmediate(Condition::LessS, isLess, false); break;
      case Opcode::LeI: againstImmediate(Condition::LessEqualS, isLessOrEqual, false); break;
      case Opcode::GtI: againstImmediate(Condition::GreaterS, isLess, true); break;
      default: againstImmediate(Condition::GreaterEqualS, isLessOrEqual, true);
    }
    code_.bind(next_);
  }

 private:
  Label labelFor(bool outcome) const { return outcome == sense_ ? target_ : next_; }

  void decide(Condition condition, Place left, Place right) {
    code_.branch(sense_ ? condition : dag::inverted(condition), left, right, target_);
  }

  Label byCall(Comparison* compare, Place left, Place right) {
    return emitter_.coldly([&] {
      emitter_.call(compare, {left, right});
      code_.branch(Condition::GreaterS, kPayload.sized(4), number(0), labelFor(true));
      code_.branch(Condition::Equal, kPayload.sized(4), number(0), labelFor(false));
      emitter_.goTo(emitter_.routines.step);
    });
  }

  void testAndSet() {
    const bool jumps_forward = sense_ == word_.k();
    emitter_.load(word_.b());
    code_.branch(word_.k() ? Condition::LessEqualU : Condition::GreaterU, kTag, number(Tag::False),
                 labelFor(!word_.k()));
    code_.move(slot(word_.a()), kPayload);
    code_.move(tagIn(slot(word_.a())), kTag);
    if (jumps_forward) code_.jump(target_);
  }

  // Where the tags are the same and one of these, the payloads decide.
  void equality() {
    const Label other = byCall(isEqual, slot(word_.a()), slot(word_.b()));
    const Label compares = code_.newLabel();
    emitter_.load(word_.a());
    code_.branch(Condition::NotEqual, kTag.sized(1), tagIn(slot(word_.b())), other);
    code_.branch(Condition::Equal, kTag, number(Tag::ShortString), compares);
    code_.branch(Condition::NotEqual, kTag, number(Tag::Integer), other);
    code_.bind(compares);
    decide(Condition::Equal, kPayload, slot(word_.b()));
    emitter_.forgetCached();
  }

  void equalsConstant(const vm::Value& value) {
    if (emitter_.settings.may_meet_cdata)
      code_.branch(Condition::Equal, emitter_.tagOf(word_.a()), number(Tag::Cdata), emitter_.general());
    if (value.tag <= Tag::True) return decide(Condition::Equal, emitter_.tagOf(word_.a()), number(value.tag));
    if (value.tag == Tag::ShortString) {
      code_.move(kTemporary, number(value.integer));
      code_.branch(Condition::NotEqual, emitter_.payloadOf(word_.a()), kTemporary, labelFor(false));
      return decide(Condition::Equal, emitter_.tagOf(word_.a()), number(Tag::ShortString));
    }
    const Label other = byCall(isEqual, slot(word_.a()), emitter_.placeOf(value));
    if (value.isInteger() && value.integer == static_cast<int32_t>(value.integer)) {
      emitter_.requireTag(word_.a(), Tag::Integer, other);
      decide(Condition::Equal, emitter_.payloadOf(word_.a()), number(value.integer));
    } else {
      code_.jump(other);
    }
    emitter_.forgetCached();
  }

  void order(Condition condition, Comparison* compare) {
    const Label other = byCall(compare, slot(word_.a()), slot(word_.b()));
    emitter_.requireTag(word_.a(), Tag::Integer, other);
    emitter_.requireTag(word_.b(), Tag::Integer, other);
    code_.move(kTemporary, emitter_.payloadOf(word_.a()));
    decide(condition, kTemporary, emitter_.payloadOf(word_.b()));
    emitter_.forgetCached();
  }

  void againstImmediate(Condition condition, Comparison* compare, bool comes_first) {
    const Place immediate = emitter_.placeOf(vm::Value::ofInteger(word_.sb()));
    const Place value = slot(word_.a());
    emitter_.requireTag(word_.a(), Tag::Integer,
                        comes_first ? byCall(compare, immediate, value) : byCall(compare, value, immediate));
    decide(condition, emitter_.payloadOf(word_.a()), number(word_.sb()));
    emitter_.forgetCached();
  }

  FunctionEmitter& emitter_;
  isel::MacroAssembler& code_;
  Bytecode word_;
  Label next_;
  Label target_;
  bool sense_;
};

}  // namespace

void emitTest(FunctionEmitter& emitter, Bytecode word) { Test(emitter, word).emit(); }

void emitJump(FunctionEmitter& emitter, Bytecode word) {
  const int target = emitter.pc() + 1 + word.sj();
  word.sj() < 0 ? emitter.jumpBack(target) : emitter.code.jump(emitter.labelOf(target));
}

void emitForPrep(FunctionEmitter& emitter, Bytecode word) {
  emitter.call(startLoop, {slot(word.a())});
  emitter.code.branch(Condition::Equal, kPayload.sized(4), number(0), emitter.labelOf(emitter.pc() + word.bx() + 2));
  emitter.code.branch(Condition::LessS, kPayload.sized(4), number(0), emitter.general());
}

void emitForLoop(FunctionEmitter& emitter, Bytecode word) {
  isel::MacroAssembler& code = emitter.code;
  const Label repeats = code.newLabel();
  const Label ends = emitter.labelOf(emitter.pc() + 1);
  const Label on_floats = emitter.coldly([&] {
    emitter.call(vm::stepFloatLoop, {slot(word.a())});
    code.branch(Condition::NotEqual, kPayload.sized(1), number(0), repeats);
    code.jump(ends);
  });
  emitter.requireTag(word.a() + vm::kForStep, Tag::Integer, on_floats);
  code.branch(Condition::Equal, slot(word.a() + vm::kForLimit), number(0), ends);
  code.apply(Operation::Subtract, slot(word.a() + vm::kForLimit), number(1));
  code.move(kPayload, slot(word.a() + vm::kForIndex));
  code.apply(Operation::Add, kPayload, slot(word.a() + vm::kForStep));
  if (vm::kCopiesIndex) code.move(slot(word.a() + vm::kForIndex), kPayload);
  code.move(slot(word.a() + vm::kForVariable), kPayload);
  code.move(tagIn(slot(word.a() + vm::kForVariable)), number(Tag::Integer));
  code.bind(repeats);
  emitter.jumpBack(emitter.pc() + 1 - word.bx());
}

void emitIteratorPrep(FunctionEmitter& emitter, Bytecode word) {
  emitter.call(startIterating, {slot(word.a())});
  emitter.requireTrue();
  emitter.code.jump(emitter.labelOf(emitter.pc() + 1 + word.bx()));
}

void emitIteratorLoop(FunctionEmitter& emitter, Bytecode word) {
  emitter.load(word.a() + vm::kForKey);
  emitter.code.branch(Condition::Equal, kTag, number(Tag::Nil), emitter.labelOf(emitter.pc() + 1));
  emitter.store(word.a() + vm::kForControl);
  for (int index = 1; index < vm::movedResults(emitter.at(emitter.pc() - 1).c()); ++index) {
    emitter.load(word.a() + vm::kForKey + index);
    emitter.store(word.a() + vm::kForControl + index);
  }
  emitter.jumpBack(emitter.pc() + 1 - word.bx());
}

}  // namespace limb::jit::baseline
