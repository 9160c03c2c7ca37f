// Templates for the operators that give a value. Integers are inline, and other numbers take a call.
#include <bit>
#include <optional>

#include "jit/baseline/helpers.h"
#include "jit/baseline/templates.h"
#include "vm/table/shape.h"

namespace limb::jit::baseline {
namespace {

using vm::Arithmetic;

// One instruction that applies the operator to an integer.
struct InlineForm {
  Operation operation;
  Place operand;
};

std::optional<InlineForm> formFor(Arithmetic operation, Place operand) {
  constexpr std::pair<Arithmetic, Operation> kPlain[] = {
      {Arithmetic::Add, Operation::Add},      {Arithmetic::Sub, Operation::Subtract},
      {Arithmetic::Mul, Operation::Multiply}, {Arithmetic::BAnd, Operation::And},
      {Arithmetic::BOr, Operation::Or},       {Arithmetic::BXor, Operation::Xor}};
  for (const auto& [plain, instruction] : kPlain) {
    if (operation == plain) return InlineForm{instruction, operand};
  }
  if (operand.kind != Place::Kind::Number || operand.number < 0) return std::nullopt;
  const auto amount = static_cast<uint64_t>(operand.number);
  if (operation == Arithmetic::Shl && amount < 64) return InlineForm{Operation::ShiftLeft, operand};
  if (operation == Arithmetic::Shr && amount < 64) return InlineForm{Operation::ShiftRight, operand};
  if (!std::has_single_bit(amount)) return std::nullopt;
  if (operation == Arithmetic::Mod) return InlineForm{Operation::And, number(operand.number - 1)};
  if (operation == Arithmetic::IDiv) return InlineForm{Operation::ShiftRightSigned, number(std::countr_zero(amount))};
  return std::nullopt;
}

// The instruction itself has a register first, where the operator commutes, and makes `x - 1` a sum.
std::optional<InlineForm> formAt(const FunctionEmitter& emitter, Bytecode word, Arithmetic operation) {
  if (word.opcode() == Opcode::ShlI) return std::nullopt;
  if (word.opcode() == Opcode::AddI) return formFor(Arithmetic::Add, number(word.sc()));
  if (word.opcode() == Opcode::ShrI)
    return formFor(word.sc() < 0 ? Arithmetic::Shl : Arithmetic::Shr, number(std::abs(word.sc())));
  if (vm::infoOf(word.opcode()).c == vm::OperandRole::Read) return formFor(operation, slot(word.c()));
  const vm::Value& constant = emitter.constant(word.c());
  if (!constant.isInteger() || constant.integer != static_cast<int32_t>(constant.integer)) return std::nullopt;
  return formFor(operation, number(constant.integer));
}

// Two numbers give the same in either order, so the operands need not be as the source wrote them.
void callOnNumbers(FunctionEmitter& emitter, Bytecode word, Arithmetic operation) {
  const auto integer = [&emitter](int value) { return emitter.placeOf(vm::Value::ofInteger(value)); };
  if (word.opcode() == Opcode::ShlI)
    return emitter.call(arithmeticFor(Arithmetic::Shl), {integer(word.sc()), slot(word.b()), number(0)});
  if (word.opcode() == Opcode::AddI || word.opcode() == Opcode::ShrI) {
    return emitter.call(arithmeticFor(word.opcode() == Opcode::AddI ? Arithmetic::Add : Arithmetic::Shr),
                        {slot(word.b()), integer(word.sc()), number(0)});
  }
  const bool has_register = vm::infoOf(word.opcode()).c == vm::OperandRole::Read;
  emitter.call(arithmeticFor(operation),
               {slot(word.b()), has_register ? slot(word.c()) : emitter.placeOf(emitter.constant(word.c())),
                emitter.at(emitter.pc() + 1).k() ? number(0) : kContext});
}

}  // namespace

void emitArithmetic(FunctionEmitter& emitter, Bytecode word) {
  const auto operation =
      static_cast<Arithmetic>(emitter.at(emitter.pc() + 1).c() - static_cast<int>(vm::Metamethod::Add));
  const std::optional<InlineForm> form = formAt(emitter, word, operation);
  if (!form) {
    callOnNumbers(emitter, word, operation);
    emitter.requireValue();
    return emitter.store(word.a());
  }
  const Label done = emitter.code.newLabel();
  const Label other = emitter.coldly([&] {
    callOnNumbers(emitter, word, operation);
    emitter.rejoinWithValue(done);
  });
  if (form->operand.kind == Place::Kind::Memory) emitter.requireTag(word.c(), Tag::Integer, other);
  emitter.load(word.b());
  emitter.requireTag(word.b(), Tag::Integer, other);
  emitter.code.apply(form->operation, kPayload, form->operand);
  emitter.code.bind(done);
  emitter.store(word.a());
}

void emitUnary(FunctionEmitter& emitter, Bytecode word) {
  const Arithmetic operation = word.opcode() == Opcode::Unm ? Arithmetic::Unm : Arithmetic::BNot;
  emitter.call(arithmeticFor(operation), {slot(word.b()), slot(word.b()), number(0)});
  emitter.requireValue();
  emitter.store(word.a());
}

// Tags up to False are negative once True is taken off. The sign then gives -1, which is True - False.
void emitNot(FunctionEmitter& emitter, Bytecode word) {
  isel::MacroAssembler& code = emitter.code;
  code.move(kTemporary, emitter.tagOf(word.b()));
  code.apply(Operation::Subtract, kTemporary, number(Tag::True));
  code.apply(Operation::ShiftRightSigned, kTemporary, number(63));
  code.move(kTag, number(Tag::False));
  code.apply(Operation::Subtract, kTag, kTemporary);
  emitter.store(word.a());
}

void emitLength(FunctionEmitter& emitter, Bytecode word) {
  isel::MacroAssembler& code = emitter.code;
  const Label done = code.newLabel();
  const Label other = emitter.coldly([&] {
    emitter.call(lengthOf, {slot(word.b())});
    emitter.rejoinWithValue(done);
  });
  emitter.requireTag(word.b(), Tag::Table, other);
  code.move(kFirst, emitter.payloadOf(word.b()));
  code.branchOnBits(kFirst.field(offsetof(vm::Object, mark), 1), vm::kMarkSized, true, other);
  code.move(kSecond, kFirst.field(offsetof(vm::Table, shape)));
  code.branch(Condition::NotEqual, kSecond.field(offsetof(vm::Shape, metatable)), number(0), other);
  code.move(kPayload, kFirst.field(offsetof(vm::Table, length), 4));
  code.move(kTag, number(Tag::Integer));
  code.bind(done);
  emitter.store(word.a());
}

void emitConcat(FunctionEmitter& emitter, Bytecode word) {
  emitter.call(concatenate, {slot(word.a()), number(word.b()), kContext});
  emitter.requireValue();
  for (int index = word.a(); index < word.a() + word.b(); ++index) emitter.forget(index);
  emitter.store(word.a());
  emitter.pollAfterAllocating();
}

}  // namespace limb::jit::baseline
