// Puts expressions in registers, constants and variables, and turns them into branches.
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
    {Opcode::GetTabUp, Opcode::SetTabUp}, {Opcode::GetField, Opcode::SetField},  {Opcode::GetI, Opcode::SetI},
    {Opcode::GetTable, Opcode::SetTable}, {Opcode::GetVararg, Opcode::SetTable},
};

const Access& accessOf(Form form) { return kAccesses[static_cast<int>(form) - static_cast<int>(Form::UpvalueField)]; }

// Handles the value that falls through, and leaves the jumps, and a comparison, as they are.
void loadInto(Assembler& code, Expression& expression, int target) {
  read(code, expression);
  if (expression.form == Form::Comparison) return;
  if (expression.isKnown()) {
    if (expression.form == Form::Listed) {
      code.emitLoadListed(target, expression.index);
    } else {
      code.emitLoad(target, expression.literal);
    }
  } else if (expression.form == Form::Pending) {
    code.at(expression.index).setA(target);
  } else if (expression.index != target) {
    code.emit(Opcode::Move, target, expression.index);
  }
  expression.become(Form::Register, target);
}

// A register that holds the value that falls through, and is free again for the instruction that reads it.
int borrowRegister(Assembler& code, Expression& expression) {
  if (expression.form != Form::Register) loadInto(code, expression, code.reserve());
  release(code, expression);
  return expression.index;
}

// A jump from a test that has no value to deliver lands on an instruction that loads a boolean.
void landJumps(Assembler& code, const Expression& expression, int target) {
  int load_false = kNoJump;
  int load_true = kNoJump;
  if (!code.allDeliverValues(expression.when_true) || !code.allDeliverValues(expression.when_false)) {
    const JumpList around = expression.form == Form::Comparison ? JumpList{} : code.jump();
    load_false = code.emit(Opcode::LFalseSkip, target);
    load_true = code.emit(Opcode::LoadTrue, target);
    code.aimHere(around);
  }
  const int end = code.label();
  code.aim(expression.when_false, end, target, load_false);
  code.aim(expression.when_true, end, target, load_true);
}

int toRegister(Assembler& code, Expression& expression, int target) {
  loadInto(code, expression, target);
  if (expression.form == Form::Comparison) code.join(&expression.when_true, {expression.index, expression.index});
  if (expression.hasJumps()) landJumps(code, expression, target);
  expression = Expression::of(Form::Register, target);
  return target;
}

void invertComparison(Assembler& code, const Expression& comparison) {
  Bytecode& test = code.controlOf(comparison.index);
  test.setK(!test.k());
}

// A jump that is taken when the truth of the value that falls through is as given.
JumpList jumpIf(Assembler& code, Expression& expression, bool truth) {
  if (expression.form == Form::Comparison) {
    if (!truth) invertComparison(code, expression);
    return {expression.index, expression.index};
  }
  if (expression.isKnown() && expression.literal.isFalsy() == truth) return {};
  if (expression.form == Form::Pending && code.at(expression.index).opcode() == Opcode::Not) {
    code.replaceLast(Bytecode::make(Opcode::Test, code.at(expression.index).b(), 0, 0, !truth));
  } else {
    code.emit(Opcode::TestSet, kNoRegister, borrowRegister(code, expression), 0, truth);
  }
  return code.jump();
}

}  // namespace

void release(Assembler& code, const Expression& expression) {
  if (expression.form == Form::Register) code.release(expression.index);
}

void read(Assembler& code, Expression& expression) {
  if (expression.isIndexed()) {
    if (expression.form != Form::UpvalueField) code.release(expression.index);
    if (expression.form >= Form::Keyed) code.release(expression.key);
    expression.become(Form::Pending, code.emit(accessOf(expression.form).get, 0, expression.index, expression.key));
    return;
  }
  switch (expression.form) {
    case Form::NamedLiteral: expression.form = Form::Literal; break;
    case Form::VarargTable: code.prototype()->has_vararg_table = true; [[fallthrough]];
    case Form::Local: expression.form = Form::Register; break;
    case Form::Upvalue: expression.become(Form::Pending, code.emit(Opcode::GetUpval, 0, expression.index)); break;
    case Form::Call: expression.become(Form::Register, code.at(expression.index).a()); break;
    case Form::Vararg:
      code.at(expression.index).setC(2);
      expression.form = Form::Pending;
      break;
    default: break;
  }
}

void toValue(Assembler& code, Expression& expression) {
  read(code, expression);
  if (expression.form == Form::Comparison || expression.hasJumps()) toAnyRegister(code, expression);
}

int toNextRegister(Assembler& code, Expression& expression) {
  read(code, expression);
  release(code, expression);
  return toRegister(code, expression, code.reserve());
}

int toAnyRegister(Assembler& code, Expression& expression) {
  read(code, expression);
  if (expression.form != Form::Register) return toNextRegister(code, expression);
  if (!expression.hasJumps()) return expression.index;
  // The jumps bring other values, which must not land in a variable.
  if (expression.index < code.variable_registers) return toNextRegister(code, expression);
  return toRegister(code, expression, expression.index);
}

void toIndexable(Assembler& code, Expression& expression) {
  if ((expression.form != Form::Upvalue && expression.form != Form::VarargTable) || expression.hasJumps())
    toAnyRegister(code, expression);
}

bool tryToConstant(Assembler& code, Expression& expression) {
  if (!expression.isKnown() || expression.hasJumps()) return false;
  const int index = expression.form == Form::Listed ? expression.index : code.addConstant(expression.literal);
  if (index > Bytecode::kMaxOperand) return false;
  expression.become(Form::Listed, index);
  return true;
}

bool toConstantOrRegister(Assembler& code, Expression& expression) {
  if (tryToConstant(code, expression)) return true;
  toAnyRegister(code, expression);
  return false;
}

void setResultCount(Assembler& code, Expression& open, int count) {
  if (kIsLua55) code.checkLimit(count + 1, Bytecode::kMaxOperand, "multiple results");
  code.at(open.index).setC(count + 1);
  if (open.form == Form::Vararg) code.at(open.index).setA(code.reserve());
}

void index(Assembler& code, Expression& table, Expression& key) {
  if (key.form == Form::Literal && key.literal.isString()) key.become(Form::Listed, code.addConstant(key.literal));
  const bool is_field = key.literal.tag == Tag::ShortString && tryToConstant(code, key);
  if (table.form == Form::Upvalue && !is_field) toAnyRegister(code, table);
  table.read_only_name = nullptr;
  if (table.form == Form::VarargTable) {
    table.form = Form::VarargElement;
    table.key = toAnyRegister(code, key);
  } else if (is_field) {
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

void lookUpMethod(Assembler& code, Expression& object, String* name) {
  const int source = toAnyRegister(code, object);
  release(code, object);
  object.become(Form::Register, code.reserve(2));
  Expression key = Expression::ofLiteral(Value::ofObject(name));
  const bool is_constant = (!kIsLua55 || key.literal.tag == Tag::ShortString) && tryToConstant(code, key);
  if (!is_constant) toAnyRegister(code, key);
  if (is_constant || !kIsLua55) {
    code.emit(Opcode::Self, object.index, source, key.index, is_constant);
  } else {
    code.emit(Opcode::Move, object.index + 1, source);
    code.emit(Opcode::GetTable, object.index, source, key.index);
  }
  release(code, key);
}

void makeAssignable(Assembler& code, Expression& variable) {
  if (variable.form != Form::VarargElement) return;
  code.prototype()->has_vararg_table = true;
  variable.form = Form::Keyed;
}

void store(Assembler& code, const Expression& variable, Expression& value) {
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

void continueIf(Assembler& code, Expression& expression, bool truth) {
  read(code, expression);
  JumpList& staying = truth ? expression.when_true : expression.when_false;
  JumpList& leaving = truth ? expression.when_false : expression.when_true;
  code.join(&leaving, jumpIf(code, expression, !truth));
  code.aimHere(staying);
  staying = {};
}

void negate(Assembler& code, Expression& expression) {
  if (expression.isKnown()) {
    expression.form = Form::Literal;
    expression.literal = Value::ofBoolean(expression.literal.isFalsy());
  } else if (expression.form == Form::Comparison) {
    invertComparison(code, expression);
  } else {
    expression.become(Form::Pending, code.emit(Opcode::Not, 0, borrowRegister(code, expression)));
  }
  const JumpList were_true = expression.when_true;
  expression.when_true = expression.when_false;
  expression.when_false = were_true;
  code.dropValues(expression.when_true);
  code.dropValues(expression.when_false);
}

}  // namespace limb::vm
