// Puts operands in registers, constants and variables, and turns them into branches.
#include "vm/parse/expression.h"

#include "vm/object/string.h"

namespace limb::vm {
namespace {

struct Access {
  Opcode get;
  Opcode set;
};

// By form, from UpvalueField on.
constexpr Access kAccesses[] = {
    {Opcode::GetTabUp, Opcode::SetTabUp},
    {Opcode::GetField, Opcode::SetField},
    {Opcode::GetI, Opcode::SetI},
    {Opcode::GetTable, Opcode::SetTable},
};

const Access& accessOf(Form form) { return kAccesses[static_cast<int>(form) - static_cast<int>(Form::UpvalueField)]; }

// Handles the value that falls through, and leaves the jumps, and a comparison, as they are.
void loadInto(Assembler& code, Operand& operand, int target) {
  read(code, operand);
  if (operand.form == Form::Comparison) return;
  if (operand.isKnown()) {
    if (operand.form == Form::Listed) {
      code.emitLoadListed(target, operand.index);
    } else {
      code.emitLoad(target, operand.literal);
    }
  } else if (operand.form == Form::Pending) {
    code.at(operand.index).setA(target);
  } else if (operand.index != target) {
    code.emit(Opcode::Move, target, operand.index);
  }
  operand.become(Form::Register, target);
}

// A register that holds the value that falls through, and is free again for the instruction that reads it.
int borrowRegister(Assembler& code, Operand& operand) {
  if (operand.form != Form::Register) loadInto(code, operand, code.reserve());
  release(code, operand);
  return operand.index;
}

// A jump from a test that has no value to deliver lands on an instruction that loads a boolean.
void landJumps(Assembler& code, const Operand& operand, int target) {
  int load_false = kNoJump;
  int load_true = kNoJump;
  if (!code.allDeliverValues(operand.when_true) || !code.allDeliverValues(operand.when_false)) {
    const JumpList around = operand.form == Form::Comparison ? JumpList{} : code.jump();
    load_false = code.emit(Opcode::LFalseSkip, target);
    load_true = code.emit(Opcode::LoadTrue, target);
    code.aimHere(around);
  }
  const int end = code.label();
  code.aim(operand.when_false, end, target, load_false);
  code.aim(operand.when_true, end, target, load_true);
}

int toRegister(Assembler& code, Operand& operand, int target) {
  loadInto(code, operand, target);
  if (operand.form == Form::Comparison) code.join(&operand.when_true, {operand.index, operand.index});
  if (operand.hasJumps()) landJumps(code, operand, target);
  operand = Operand::of(Form::Register, target);
  return target;
}

void invertComparison(Assembler& code, const Operand& comparison) {
  Bytecode& test = code.controlOf(comparison.index);
  test.setK(!test.k());
}

// A jump that is taken when the truth of the value that falls through is as given.
JumpList jumpIf(Assembler& code, Operand& operand, bool truth) {
  if (operand.form == Form::Comparison) {
    if (!truth) invertComparison(code, operand);
    return {operand.index, operand.index};
  }
  if (operand.isKnown() && operand.literal.isFalsy() == truth) return {};
  if (operand.form == Form::Pending && code.at(operand.index).opcode() == Opcode::Not) {
    code.replaceLast(Bytecode::make(Opcode::Test, code.at(operand.index).b(), 0, 0, !truth));
  } else {
    code.emit(Opcode::TestSet, kNoRegister, borrowRegister(code, operand), 0, truth);
  }
  return code.jump();
}

}  // namespace

void release(Assembler& code, const Operand& operand) {
  if (operand.form == Form::Register) code.release(operand.index);
}

void read(Assembler& code, Operand& operand) {
  if (operand.isIndexed()) {
    if (operand.form != Form::UpvalueField) code.release(operand.index);
    if (operand.form == Form::Keyed) code.release(operand.key);
    operand.become(Form::Pending, code.emit(accessOf(operand.form).get, 0, operand.index, operand.key));
    return;
  }
  switch (operand.form) {
    case Form::NamedLiteral: operand.form = Form::Literal; break;
    case Form::Local: operand.form = Form::Register; break;
    case Form::Upvalue: operand.become(Form::Pending, code.emit(Opcode::GetUpval, 0, operand.index)); break;
    case Form::Call: operand.become(Form::Register, code.at(operand.index).a()); break;
    case Form::Vararg:
      code.at(operand.index).setC(2);
      operand.form = Form::Pending;
      break;
    default: break;
  }
}

void toValue(Assembler& code, Operand& operand) {
  read(code, operand);
  if (operand.form == Form::Comparison || operand.hasJumps()) toAnyRegister(code, operand);
}

int toNextRegister(Assembler& code, Operand& operand) {
  read(code, operand);
  release(code, operand);
  return toRegister(code, operand, code.reserve());
}

int toAnyRegister(Assembler& code, Operand& operand) {
  read(code, operand);
  if (operand.form != Form::Register) return toNextRegister(code, operand);
  if (!operand.hasJumps()) return operand.index;
  // The jumps bring other values, which must not land in a variable.
  if (operand.index < code.variable_registers) return toNextRegister(code, operand);
  return toRegister(code, operand, operand.index);
}

void toIndexable(Assembler& code, Operand& operand) {
  if (operand.form != Form::Upvalue || operand.hasJumps()) toAnyRegister(code, operand);
}

bool tryToConstant(Assembler& code, Operand& operand) {
  if (!operand.isKnown() || operand.hasJumps()) return false;
  const int index = operand.form == Form::Listed ? operand.index : code.addConstant(operand.literal);
  if (index > Bytecode::kMaxOperand) return false;
  operand.become(Form::Listed, index);
  return true;
}

bool toConstantOrRegister(Assembler& code, Operand& operand) {
  if (tryToConstant(code, operand)) return true;
  toAnyRegister(code, operand);
  return false;
}

void setResultCount(Assembler& code, Operand& open, int count) {
  code.at(open.index).setC(count + 1);
  if (open.form == Form::Vararg) code.at(open.index).setA(code.reserve());
}

void index(Assembler& code, Operand& table, Operand& key) {
  if (key.form == Form::Literal && key.literal.isString()) key.become(Form::Listed, code.addConstant(key.literal));
  const bool is_field = key.literal.tag == Tag::ShortString && tryToConstant(code, key);
  if (table.form == Form::Upvalue && !is_field) toAnyRegister(code, table);
  table.read_only_name = nullptr;
  if (is_field) {
    table.form = table.form == Form::Upvalue ? Form::UpvalueField : Form::Field;
    table.key = key.index;
  } else if (key.isIntegerNumeral() && key.literal.bits <= Bytecode::kMaxOperand) {
    table.form = Form::Element;
    table.key = static_cast<int>(key.literal.integer);
  } else {
    table.form = Form::Keyed;
    table.key = toAnyRegister(code, key);
  }
}

void lookUpMethod(Assembler& code, Operand& object, String* name) {
  const int source = toAnyRegister(code, object);
  release(code, object);
  object.become(Form::Register, code.reserve(2));
  Operand key = Operand::ofLiteral(Value::ofObject(name));
  const bool is_constant = toConstantOrRegister(code, key);
  code.emit(Opcode::Self, object.index, source, key.index, is_constant);
  release(code, key);
}

void store(Assembler& code, const Operand& variable, Operand& value) {
  if (variable.form == Form::Local) {
    release(code, value);
    toRegister(code, value, variable.index);
    return;
  }
  if (variable.form == Form::Upvalue) {
    code.emit(Opcode::SetUpval, toAnyRegister(code, value), variable.index);
  } else {
    const bool is_constant = toConstantOrRegister(code, value);
    code.emit(accessOf(variable.form).set, variable.index, variable.key, value.index, is_constant);
  }
  release(code, value);
}

void continueIf(Assembler& code, Operand& operand, bool truth) {
  read(code, operand);
  JumpList& staying = truth ? operand.when_true : operand.when_false;
  JumpList& leaving = truth ? operand.when_false : operand.when_true;
  code.join(&leaving, jumpIf(code, operand, !truth));
  code.aimHere(staying);
  staying = {};
}

void negate(Assembler& code, Operand& operand) {
  if (operand.isKnown()) {
    operand.form = Form::Literal;
    operand.literal = Value::ofBoolean(operand.literal.isFalsy());
  } else if (operand.form == Form::Comparison) {
    invertComparison(code, operand);
  } else {
    operand.become(Form::Pending, code.emit(Opcode::Not, 0, borrowRegister(code, operand)));
  }
  const JumpList were_true = operand.when_true;
  operand.when_true = operand.when_false;
  operand.when_false = were_true;
  code.dropValues(operand.when_true);
  code.dropValues(operand.when_false);
}

}  // namespace limb::vm
