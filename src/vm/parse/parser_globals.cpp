// Global variables, and Lua 5.5's declarations of them.
#include "vm/exec/error.h"
#include "vm/object/string.h"
#include "vm/parse/parser.h"

namespace limb::vm {

Expression Parser::fieldOfEnvironment(String* name) {
  Expression result = scopes().resolve(environment_name_);
  if (result.form == Form::Absent)
    lexer_.failMeaning(pushFormatted(state_, "_ENV is global when accessing variable '%s'", name->data()));
  toIndexable(code(), result);
  Expression key = Expression::ofLiteral(Value::ofObject(name));
  index(code(), result, key);
  return result;
}

Expression Parser::globalVariable(String* name) {
  const std::optional<VariableKind> kind = scopes().kindOfGlobal(name);
  if (!kind) lexer_.failMeaning(pushFormatted(state_, "variable '%s' not declared", name->data()));
  Expression result = fieldOfEnvironment(name);
  if (kind == VariableKind::ConstGlobal) result.read_only_name = name;
  return result;
}

// As in Lua's default build, `global` is a keyword only where it could not be a name.
bool Parser::isAtGlobalStatement() {
  if (!kIsLua55 || lexer_.value().string->view() != "global") return false;
  const Token next = lexer_.following();
  return next == Token::Name || next == Token::Less || next == Token::Star || next == Token::Function;
}

VariableKind Parser::globalAttribute(VariableKind otherwise) {
  const VariableKind kind = attribute(otherwise);
  if (kind == VariableKind::Close) lexer_.failMeaning("global variables cannot be to-be-closed");
  return kind == VariableKind::Const ? VariableKind::ConstGlobal : kind;
}

// Stores the value in the last register, unless the global has one.
void Parser::initializeGlobal(String* name, const Expression& variable, int line) {
  Expression current = fieldOfEnvironment(name);
  const int place = toAnyRegister(code(), current);
  code().setLastLine(line);
  const int constant = code().addConstant(Value::ofObject(name));
  code().emit(Bytecode::makeABx(Opcode::RequireUnset, place, constant < Bytecode::kMaxBx ? constant + 1 : 0));
  code().setLastLine(line);
  release(code(), current);
  Expression value = Expression::of(Form::Register, code().free_register - 1);
  store(code(), variable, value);
}

// As in an assignment, each variable from the `next` on is a level of recursion, and takes its value on the way back.
void Parser::initializeGlobals(int next, int count, int line) {
  if (next == count) {
    Expression last;
    const int given = expressionList(&last);
    return adjustValues(count, given, last);
  }
  String* name = scopes().declaredName(next);
  Expression variable = fieldOfEnvironment(name);
  makeAssignable(code(), variable);
  enterCCall(state_);
  initializeGlobals(next + 1, count, line);
  --state_->c_calls;
  initializeGlobal(name, variable, line);
}

void Parser::globalFunction(int line) {
  String* name = expectName();
  scopes().declare(name, VariableKind::Global);
  scopes().activateGlobals(1);
  Expression variable = fieldOfEnvironment(name);
  makeAssignable(code(), variable);
  functionBody(lexer_.line(), false);
  initializeGlobal(name, variable, line);
  code().setLastLine(line);
}

void Parser::globalStatement(int line) {
  lexer_.advance();
  if (accept(Token::Function)) return globalFunction(line);
  const VariableKind kind = globalAttribute(VariableKind::Global);
  if (accept(Token::Star)) {
    scopes().declare(nullptr, kind);
    return scopes().activateGlobals(1);
  }
  int count = 0;
  do {
    String* name = expectName();
    scopes().declare(name, globalAttribute(kind));
    ++count;
  } while (accept(Token::Comma));
  if (accept(Token::Assign)) initializeGlobals(0, count, lexer_.line());
  scopes().activateGlobals(count);
}

}  // namespace limb::vm
