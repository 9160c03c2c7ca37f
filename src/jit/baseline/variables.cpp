// Templates for registers, constants, upvalues, closures and varargs.
#include "jit/baseline/helpers.h"
#include "jit/baseline/templates.h"
#include "vm/bytecode/literals.h"

namespace limb::jit::baseline {

void emitMove(FunctionEmitter& emitter, Bytecode word) {
  emitter.load(word.b());
  emitter.store(word.a());
}

void emitLiteral(FunctionEmitter& emitter, Bytecode word) {
  emitter.storeConstant(slot(word.a()), vm::literalAt(emitter.prototype, emitter.pc()));
  emitter.forget(word.a());
  if (word.opcode() == Opcode::LFalseSkip) emitter.code.jump(emitter.labelOf(emitter.pc() + 2));
}

void emitLoadNil(FunctionEmitter& emitter, Bytecode word) {
  for (int index = word.a(); index <= word.a() + word.b(); ++index) {
    emitter.code.move(tagIn(slot(index)), number(Tag::Nil));
    emitter.forget(index);
  }
}

void emitGetUpvalue(FunctionEmitter& emitter, Bytecode word) {
  emitter.loadUpvalue(kPayload, word.b());
  emitter.code.move(kPayload, kPayload.field(offsetof(vm::Upvalue, location)));
  const Label done = emitter.code.newLabel();
  const Label is_exclusive = emitter.coldly([&] {
    emitter.call(readShared, {kPayload});
    emitter.code.jump(done);
  });
  emitter.code.branch(Condition::LessS, tagIn(kPayload), number(0), is_exclusive);
  emitter.loadFrom(kPayload);
  emitter.code.bind(done);
  emitter.store(word.a());
}

// After debug.upvaluejoin the variable may even be one of this frame's.
void emitSetUpvalue(FunctionEmitter& emitter, Bytecode word) {
  emitter.load(word.a());
  emitter.loadUpvalue(kFirst, word.b());
  emitter.code.move(kSecond, kFirst.field(offsetof(vm::Upvalue, location)));
  emitter.storeInObject(emitter.code.newLabel());
  emitter.forgetAll();
}

void emitClosure(FunctionEmitter& emitter, Bytecode word) {
  emitter.call(makeClosure, {kFrame, Place::constant(emitter.prototype->children[word.bx()]), kContext});
  emitter.requireValue();
  emitter.store(word.a());
  emitter.pollAfterAllocating();
}

void emitClose(FunctionEmitter& emitter, Bytecode word) {
  emitter.call(closeFrom, {slot(word.a()), kContext});
  emitter.requireTrue();
}

void emitVararg(FunctionEmitter& emitter, Bytecode) {
  emitter.call(copyVarargs, {kFrame, Place::constant(emitter.instruction()), kContext});
  emitter.requireTrue();
  emitter.forgetAll();
}

void emitGetVararg(FunctionEmitter& emitter, Bytecode word) {
  emitter.call(readVararg, {kFrame, slot(word.c())});
  emitter.store(word.a());
}

void emitVarargPrep(FunctionEmitter& emitter, Bytecode) {
  emitter.call(moveFrameAboveVarargs, {kFrame, kContext});
  emitter.code.branch(Condition::Equal, kPayload, number(0), emitter.general());
  emitter.code.move(kFrame, kPayload);
  emitter.forgetAll();
}

}  // namespace limb::jit::baseline
