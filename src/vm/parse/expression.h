// An expression that has been parsed but not yet put anywhere. Its user decides where the value goes, which is what
// lets one pass emit `a = b + 1` as a single instruction.
#pragma once

#include "vm/parse/assembler.h"

namespace limb::vm {

enum class Form : uint8_t {
  Absent,      // the end of an empty list
  Literal,     // `literal`
  Listed,      // `literal`, as constant number `index`
  Register,    // in register `index`
  Pending,     // instruction `index` computes it, and lacks only its A
  Comparison,  // true when the JMP at `index` is taken
  Call,        // the CALL at `index`, whose result count is open
  Vararg,      // the VARARG at `index`, likewise
  // Variables
  NamedLiteral,   // `literal`, the value of a <const> variable that needs no register
  Local,          // register `index`
  VarargTable,    // register `index`, which holds a table only if the function comes to need one
  Upvalue,        // upvalue `index`
  UpvalueField,   // upvalue `index` at constant `key`
  Field,          // register `index` at constant `key`
  Element,        // register `index` at the integer `key`
  Keyed,          // register `index` at register `key`
  VarargElement,  // the same, of a VarargTable
};

struct Expression {
  Form form = Form::Absent;
  int index = 0;
  int key = 0;
  Value literal = Value::nil();
  String* read_only_name = nullptr;  // of a variable that may not be assigned
  // Jumps out of the `and` and `or` operators before this value, taken when the whole is already known.
  JumpList when_true;
  JumpList when_false;

  static Expression of(Form form, int index) { return {form, index}; }
  static Expression ofLiteral(const Value& value) { return {Form::Literal, 0, 0, value}; }

  bool hasJumps() const { return !when_true.isEmpty() || !when_false.isEmpty(); }
  bool isVariable() const { return form >= Form::NamedLiteral; }
  bool isIndexed() const { return form >= Form::UpvalueField; }
  bool isOpen() const { return form == Form::Call || form == Form::Vararg; }
  bool isKnown() const { return form == Form::Literal || form == Form::Listed; }  // jumps aside
  bool isNumeral() const { return form == Form::Literal && literal.isNumber() && !hasJumps(); }
  bool isIntegerNumeral() const { return isNumeral() && literal.isInteger(); }

  void become(Form new_form, int new_index) {
    form = new_form;
    index = new_index;
  }
};

constexpr int kOpenCount = -1;

// Placing values. Each changes the expression to say where the value now is.
void read(Assembler& code, Expression& expression);     // a variable or an open expression becomes one value
void toValue(Assembler& code, Expression& expression);  // also resolves its jumps
int toAnyRegister(Assembler& code, Expression& expression);
int toNextRegister(Assembler& code, Expression& expression);
void toIndexable(Assembler& code, Expression& expression);           // a register, an upvalue or a VarargTable
bool tryToConstant(Assembler& code, Expression& expression);         // one that an 8-bit operand can name
bool toConstantOrRegister(Assembler& code, Expression& expression);  // true for a constant
void setResultCount(Assembler& code, Expression& open, int count);
void release(Assembler& code, const Expression& expression);

// Variables
void index(Assembler& code, Expression& table, Expression& key);
void lookUpMethod(Assembler& code, Expression& object, String* name);
void makeAssignable(Assembler& code, Expression& variable);
void store(Assembler& code, const Expression& variable, Expression& value);

// Falls through when the expression's truth is as given, and otherwise leaves by its other list of jumps.
void continueIf(Assembler& code, Expression& expression, bool truth);
void negate(Assembler& code, Expression& expression);

// Operators. `prepareLeft` comes before the right operand is parsed, and the result replaces the left.
void applyUnary(Assembler& code, Token operator_token, Expression& expression, int line);
void prepareLeft(Assembler& code, Token operator_token, Expression& left);
void applyBinary(Assembler& code, Token operator_token, Expression& left, Expression& right, int line);

}  // namespace limb::vm
