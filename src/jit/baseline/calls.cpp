// Templates for calls and returns. They pass the Params that traces do (see Phase), so either may be at the other end.
#include "jit/baseline/helpers.h"
#include "jit/baseline/templates.h"
#include "vm/bytecode/loop_layout.h"
#include "vm/exec/call.h"

namespace limb::jit::baseline {
namespace {

using vm::CallWord;

constexpr int kOpen = vm::kAllResults;
constexpr int kSlotShift = 4;
static_assert(kSlotSize == 1 << kSlotShift);

constexpr Place callWordIn(int index) { return slot(index).field(offsetof(vm::Value, tag)); }

// The thread's `top`, through kFirst.
Place findTop(isel::MacroAssembler& code) {
  code.move(kFirst, kContext.field(offsetof(vm::Global, running)));
  return kFirst.field(offsetof(lua_State, top));
}

// Ends an open list of `count` values, which starts at the frame. It spoils `count`.
void setTop(isel::MacroAssembler& code, int first, Place count) {
  code.apply(Operation::ShiftLeft, count, number(kSlotShift));
  code.apply(Operation::Add, count, kFrame);
  if (first != 0) code.apply(Operation::Add, count, number(int64_t{first} * kSlotSize));
  code.move(findTop(code), count);
}

// Sets to nil the slots from first + count up to first + wanted, of which there is at least one.
void fillWithNil(isel::MacroAssembler& code, int first, Place count, int least, int wanted, Label done) {
  for (int index = wanted - 1; index >= least; --index) {
    code.move(tagIn(slot(first + index)), number(Tag::Nil));
    if (index > least) code.branch(Condition::GreaterEqualU, count, number(index), done);
  }
  code.jump(done);
}

// Making one writes its cold paths, so that the rest can go in either section.
class Call {
 public:
  Call(FunctionEmitter& emitter, int function, int argument_count, int wanted)
      : emitter_(emitter), code_(emitter.code), function_(function), argument_count_(argument_count), wanted_(wanted) {
    emitter.coldly([&] {
      code_.countDown(emitter.newCounter(emitter.settings.first_call_count), true, returned_);
      code_.jump(Place::constant(emitter.routines.serve_return));
    });
    not_lua_ = emitter.coldly([&] {
      emitter.call(callFastForm, {slot(function), number(argument_count), number(wanted), kContext});
      emitter.rejoinWithValue(wanted == 1 ? has_result_ : done_);
    });
    if (wanted > 1) too_few_ = emitter.coldly([&] { fillWithNil(code_, function, kResultCount, 1, wanted, done_); });
  }

  Label done() const { return done_; }

  // Leaves the callee's code in kSecond.
  void findCode() {
    emitter_.requireTag(function_, Tag::LuaClosure, not_lua_);
    code_.move(kSecond, emitter_.payloadOf(function_));
    code_.move(kSecond, kSecond.field(offsetof(vm::LuaClosure, prototype)));
    code_.move(kSecond, kSecond.field(offsetof(vm::Prototype, entry_code)));
    code_.branch(Condition::Equal, kSecond, number(0), emitter_.general());
  }

  void enter() {
    const CallWord call_word = CallWord::make(Tag::LuaClosure, vm::CallKind::Lua, emitter_.instruction());
    code_.move(kTemporary, number(static_cast<int64_t>(call_word.word)));
    code_.move(callWordIn(function_), kTemporary);
    code_.apply(Operation::Add, kFrame, frameDistance());
    code_.move(kArgumentCount, argument_count_ == kOpen ? findTop(code_) : number(argument_count_));
    if (argument_count_ == kOpen) {
      code_.apply(Operation::Subtract, kArgumentCount, kFrame);
      code_.apply(Operation::ShiftRight, kArgumentCount, number(kSlotShift));
    }
    code_.callCode(kSecond);
  }

  void takeResults() {
    emitter_.forgetAll();
    code_.bind(returned_);
    code_.apply(Operation::Subtract, kFrame, frameDistance());
    code_.bind(has_result_);
    if (wanted_ != 0) emitter_.store(function_);
    if (wanted_ == kOpen) setTop(code_, function_, kResultCount);
    if (wanted_ > 1) code_.branch(Condition::LessU, kResultCount, number(wanted_), too_few_);
    if (wanted_ != 1) emitter_.forgetCached();
  }

 private:
  Place frameDistance() const { return number(int64_t{function_ + 1} * kSlotSize); }

  FunctionEmitter& emitter_;
  isel::MacroAssembler& code_;
  int function_;
  int argument_count_;
  int wanted_;
  Label returned_ = code_.newLabel();
  Label has_result_ = code_.newLabel();
  Label done_ = code_.newLabel();
  Label not_lua_{};
  Label too_few_{};
};

void closeFrame(FunctionEmitter& emitter, Bytecode word) {
  if (!word.k()) return;
  emitter.call(closeFrom, {kFrame, kContext});
  emitter.requireTrue();
}

// The base that the caller knows, in kFirst. A vararg function's frame has moved up from there.
Place findCalledBase(FunctionEmitter& emitter) {
  isel::MacroAssembler& code = emitter.code;
  if (!emitter.prototype->is_vararg) return kFrame;
  code.move(kTemporary, callWordIn(-1));
  code.apply(Operation::ShiftRight, kTemporary, number(CallWord::kPayloadShift));
  code.apply(Operation::ShiftLeft, kTemporary, number(kSlotShift));
  code.move(kFirst, kFrame);
  code.apply(Operation::Subtract, kFirst, kTemporary);
  return kFirst;
}

// Leaves kPayload, kTag and kSecond alone.
void copyDown(isel::MacroAssembler& code, Place base, int first, int count) {
  for (int index = 0; index < count; ++index) {
    const Place to = base.field(int64_t{index} * kSlotSize);
    code.move(kTemporary, slot(first + index));
    code.move(to, kTemporary);
    code.move(kTemporary, tagIn(slot(first + index)));
    code.move(tagIn(to), kTemporary);
  }
}

void returnValues(FunctionEmitter& emitter, int first, int count) {
  count != 0 ? emitter.load(first) : emitter.code.move(kTag, number(Tag::Nil));
  const Place base = findCalledBase(emitter);
  copyDown(emitter.code, base, first + 1, count - 1);
  emitter.code.move(kFrame, base);
  emitter.code.move(kResultCount, number(count));
  emitter.code.returnFromCode();
}

}  // namespace

int32_t* emitPrologue(FunctionEmitter& emitter) {
  isel::MacroAssembler& code = emitter.code;
  const vm::Prototype* prototype = emitter.prototype;
  int32_t* counter = emitter.newData(emitter.settings.first_call_count);
  const Label served = emitter.coldly([&] {
    code.move(kSecond, kArgumentCount);
    code.jump(Place::constant(emitter.routines.serve_call));
  });
  code.countDown(Place::at(counter), false, served);
  code.moveAddress(kTemporary, slot(prototype->frame_size));
  code.branch(Condition::GreaterU, kTemporary, kContext.field(offsetof(vm::Global, compiled_stack_limit)), served);
  code.branch(Condition::NotEqual, kContext.field(offsetof(vm::Global, interrupts), 4), number(0), served);
  code.branch(Condition::LessU, Place::of(isel::kStackPointer),
              kContext.field(offsetof(vm::Global, compiled_stack_floor)), served);
  const int parameter_count = prototype->parameter_count;
  if (prototype->is_vararg) {
    if (parameter_count != 0) code.branch(Condition::LessU, kArgumentCount, number(parameter_count), served);
    setTop(code, 0, kArgumentCount);
  } else if (parameter_count != 0) {
    const Label filled = code.newLabel();
    const Label too_few = emitter.coldly([&] { fillWithNil(code, 0, kArgumentCount, 0, parameter_count, filled); });
    code.branch(Condition::LessU, kArgumentCount, number(parameter_count), too_few);
    code.bind(filled);
  }
  return counter;
}

void emitCall(FunctionEmitter& emitter, Bytecode word) {
  Call call(emitter, word.a(), word.b() - 1, word.c() - 1);
  call.findCode();
  call.enter();
  call.takeResults();
  emitter.code.bind(call.done());
}

// The results of anything but a Lua function go to the RETURN that follows.
void emitTailCall(FunctionEmitter& emitter, Bytecode word) {
  isel::MacroAssembler& code = emitter.code;
  Call call(emitter, word.a(), word.b() - 1, kOpen);
  closeFrame(emitter, word);
  call.findCode();
  if (word.b() == 0) {
    code.jump(emitter.general());
  } else {
    const Place base = findCalledBase(emitter);
    const Place called = base.field(-kSlotSize);
    code.move(kTemporary, emitter.payloadOf(word.a()));
    code.move(called, kTemporary);
    code.apply(Operation::Or, called.field(offsetof(vm::Value, tag)), number(CallWord::kTailCalled));
    copyDown(code, base, word.a() + 1, word.b() - 1);
    code.move(kFrame, base);
    code.move(kArgumentCount, number(word.b() - 1));
    code.jump(kSecond);
  }
  call.takeResults();
  code.bind(call.done());
}

void emitIteratorCall(FunctionEmitter& emitter, Bytecode word) {
  isel::MacroAssembler& code = emitter.code;
  const int function = word.a() + vm::kForKey;
  Call call(emitter, function, vm::kIteratorCallSize - 1, word.c());
  emitter.call(iterate, {slot(word.a()), kContext});
  emitter.forgetAll();
  const Label called = emitter.coldly([&] {
    for (int index = 0; index < vm::kIteratorCallSize; ++index)
      copyDown(code, slot(function + index), word.a() + vm::kIteratorCall[index], 1);
    call.findCode();
    call.enter();
    call.takeResults();
    code.jump(call.done());
  });
  code.branch(Condition::Equal, kPayload.sized(1), number(0), called);
  for (int index = 2; index < word.c(); ++index) code.move(tagIn(slot(function + index)), number(Tag::Nil));
  code.bind(call.done());
  emitter.forgetAll();
}

// An open list nearly always comes from one call, with one result.
void emitReturn(FunctionEmitter& emitter, Bytecode word) {
  if (word.opcode() != Opcode::Return) return returnValues(emitter, word.a(), word.opcode() == Opcode::Return1 ? 1 : 0);
  closeFrame(emitter, word);
  if (word.b() == 0) {
    emitter.code.moveAddress(kTemporary, slot(word.a() + 1));
    emitter.code.branch(Condition::NotEqual, kTemporary, findTop(emitter.code), emitter.general());
  }
  returnValues(emitter, word.a(), word.b() == 0 ? 1 : word.b() - 1);
}

}  // namespace limb::jit::baseline
