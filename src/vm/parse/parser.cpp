// The parser's handling of tokens, and of whole functions.
#include "vm/parse/parser.h"

#include "vm/exec/error.h"

namespace limb::vm {

Parser::Function::Function(Parser& parser, int first_line)
    : parent(parser.function_),
      code(parser.state_, parser.lexer_, parser.symbols_, parser.code_stacks_, first_line),
      scopes(parser.state_, parser.lexer_, code, parser.scope_stacks_, parent != nullptr ? &parent->scopes : nullptr) {
  parser.function_ = this;
}

bool Parser::accept(Token wanted) {
  if (token() != wanted) return false;
  lexer_.advance();
  return true;
}

void Parser::failExpecting(Token wanted) {
  lexer_.failNearToken(pushFormatted(state_, "%s expected", lexer_.describe(wanted)));
}

void Parser::expect(Token wanted) {
  if (!accept(wanted)) failExpecting(wanted);
}

void Parser::expectClosing(Token closing, Token opening, int opening_line) {
  if (accept(closing)) return;
  if (opening_line == lexer_.line()) failExpecting(closing);
  lexer_.failNearToken(pushFormatted(state_, "%s expected (to close %s at line %d)", lexer_.describe(closing),
                                     lexer_.describe(opening), opening_line));
}

String* Parser::expectName() {
  String* name = lexer_.value().string;
  expect(Token::Name);
  return name;
}

void Parser::startVarargs() {
  code().prototype()->is_vararg = true;
  code().emit(Opcode::VarargPrep, code().prototype()->parameter_count);
}

void Parser::declareVarargParameter() {
  const bool is_named = token() == Token::Name;
  scopes().declare(is_named ? expectName() : symbols_.intern("(vararg table)"), VariableKind::Varargs);
}

void Parser::parameters(bool is_method) {
  expect(Token::OpenParenthesis);
  if (is_method) {
    scopes().declare(symbols_.intern("self"));
    scopes().activate(1);
  }
  bool is_vararg = false;
  for (bool has_more = token() != Token::CloseParenthesis; has_more; has_more = !is_vararg && accept(Token::Comma)) {
    is_vararg = accept(Token::Ellipsis);
    if (is_vararg && kIsLua55) declareVarargParameter();
    if (is_vararg) continue;
    if (token() != Token::Name) lexer_.failNearToken("<name> or '...' expected");
    scopes().declare(expectName());
    scopes().activate(1);
  }
  code().prototype()->parameter_count = code().variable_registers;
  if (is_vararg) startVarargs();
  if (is_vararg && kIsLua55) scopes().activate(1);
  code().reserve(code().variable_registers);
  expect(Token::CloseParenthesis);
}

void Parser::finishFunction() {
  emitReturn(code().variable_registers, 0);
  scopes().finish();
  code().finish();
  function_ = function_->parent;
}

Expression Parser::functionBody(int line, bool is_method) {
  Function function(*this, line);
  parameters(is_method);
  statements();
  code().prototype()->last_line = lexer_.line();
  expectClosing(Token::End, Token::Function, line);
  finishFunction();
  const int child = code().addChild(function.code.prototype());
  Expression closure = Expression::of(Form::Pending, code().emit(Bytecode::makeABx(Opcode::Closure, 0, child)));
  toNextRegister(code(), closure);
  return closure;
}

Prototype* Parser::parseChunk(const char* name) {
  lexer_.setChunkName(symbols_.intern(name));
  environment_name_ = symbols_.intern("_ENV");
  Function function(*this, 0);
  scopes().addUpvalue({environment_name_, true, 0, static_cast<uint8_t>(VariableKind::Plain), false});
  startVarargs();
  lexer_.advance();
  statements();
  if (token() != Token::EndOfChunk) failExpecting(Token::EndOfChunk);
  finishFunction();
  return function.code.prototype();
}

}  // namespace limb::vm
