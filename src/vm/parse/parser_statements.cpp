// Parses statements. Between two of them, no register is in use but those of variables.
#include <initializer_list>

#include "vm/bytecode/loop_layout.h"
#include "vm/exec/error.h"
#include "vm/object/string.h"
#include "vm/parse/parser.h"

namespace limb::vm {
namespace {

constexpr VariableKind kFirstLoopVariable = kIsLua55 ? VariableKind::Const : VariableKind::Plain;

}  // namespace

// The variables on the left of an assignment, last first.
struct Parser::Target {
  Expression variable;
  Target* previous;
};

// Not counting `until`, whose condition still sees the block's variables.
bool Parser::isAtBlockEnd() const {
  return token() == Token::End || token() == Token::Else || token() == Token::ElseIf || token() == Token::EndOfChunk;
}

void Parser::statements() {
  for (bool has_returned = false; !has_returned && !isAtBlockEnd() && token() != Token::Until;) {
    has_returned = token() == Token::Return;
    statement();
  }
}

void Parser::block() {
  BlockScope scope;
  scopes().enter(&scope);
  statements();
  scopes().leave();
}

void Parser::statement() {
  const int line = lexer_.line();
  enterCCall(state_);
  if (token() == Token::Name) {
    isAtGlobalStatement() ? globalStatement(line) : expressionStatement();
  } else if (token() == Token::If) {
    ifStatement(line);
  } else if (accept(Token::Local)) {
    accept(Token::Function) ? localFunction() : localStatement();
  } else if (accept(Token::Return)) {
    returnStatement();
  } else if (accept(Token::Function)) {
    functionStatement(line);
  } else if (accept(Token::For)) {
    forStatement(line);
  } else if (accept(Token::While)) {
    whileStatement(line);
  } else if (accept(Token::Repeat)) {
    repeatStatement(line);
  } else if (accept(Token::Do)) {
    doStatement(line);
  } else if (token() == Token::Break) {
    breakStatement(line);
  } else if (accept(Token::Goto)) {
    gotoStatement();
  } else if (accept(Token::DoubleColon)) {
    labelStatement(line);
  } else if (!accept(Token::Semicolon)) {
    expressionStatement();
  }
  code().free_register = code().variable_registers;
  --state_->c_calls;
}

void Parser::breakStatement(int line) {
  if (kIsLua55 && !scopes().isInLoop()) lexer_.failNearToken("break outside loop");
  lexer_.advance();
  scopes().addBreak(line, code().jump());
}

void Parser::doStatement(int line) {
  block();
  expectClosing(Token::End, Token::Do, line);
}

// At `if` or `elseif`.
void Parser::conditionalBlock(JumpList* exits) {
  lexer_.advance();
  Expression test = kIsLua55 ? Expression{.when_false = condition()} : expression();
  expect(Token::Then);
  // In Lua 5.4 the test's own jump serves as a leading `break`.
  const bool breaks = !kIsLua55 && token() == Token::Break;
  if (!kIsLua55) continueIf(code(), test, !breaks);
  JumpList skip = test.when_false;
  if (breaks) {
    scopes().addBreak(lexer_.line(), test.when_true);
    lexer_.advance();
    while (token() == Token::Semicolon) lexer_.advance();
    if (isAtBlockEnd()) return;
    skip = code().jump();
  }
  block();
  if (token() == Token::Else || token() == Token::ElseIf) code().join(exits, code().jump());
  code().aimHere(skip);
}

void Parser::ifStatement(int line) {
  JumpList exits;
  conditionalBlock(&exits);
  while (token() == Token::ElseIf) conditionalBlock(&exits);
  if (accept(Token::Else)) block();
  expectClosing(Token::End, Token::If, line);
  code().aimHere(exits);
}

// Gives the jumps that are taken when it is false.
JumpList Parser::condition() {
  Expression test = expression();
  if (test.form == Form::Literal && test.literal.isNil()) test.literal = Value::ofBoolean(false);
  continueIf(code(), test, true);
  return test.when_false;
}

void Parser::whileStatement(int line) {
  const int start = code().label();
  const JumpList exits = condition();
  BlockScope loop;
  scopes().enter(&loop, true);
  expect(Token::Do);
  block();
  code().aim(code().jump(), start);
  expectClosing(Token::End, Token::While, line);
  scopes().leave();
  code().aimHere(exits);
}

void Parser::repeatStatement(int line) {
  const int start = code().label();
  BlockScope loop;
  BlockScope body;
  scopes().enter(&loop, true);
  scopes().enter(&body);
  statements();
  expectClosing(Token::Until, Token::Repeat, line);
  JumpList repeats = condition();
  scopes().leave();
  if (body.must_close) {  // on the way back too
    const JumpList exit = code().jump();
    code().aimHere(repeats);
    code().emit(Opcode::Close, body.register_count);
    repeats = code().jump();
    code().aimHere(exit);
  }
  code().aim(repeats, start);
  scopes().leave();
}

void Parser::forStatement(int line) {
  BlockScope loop;
  scopes().enter(&loop, true);
  String* name = expectName();
  if (token() == Token::Assign) {
    numericFor(name, line);
  } else if (token() == Token::Comma || token() == Token::In) {
    genericFor(name);
  } else {
    lexer_.failNearToken("'=' or 'in' expected");
  }
  expectClosing(Token::End, Token::For, line);
  scopes().leave();
}

void Parser::declareLoopState(int count) {
  String* name = symbols_.intern("(for state)");
  for (; count > 0; --count) scopes().declare(name);
}

// Gives the place of the preparing instruction.
int Parser::loopBody(Opcode preparation, int base, int variable_count) {
  expect(Token::Do);
  const int start = code().emit(preparation, base);
  code().free_register = code().variable_registers;
  BlockScope scope;
  scopes().enter(&scope);
  scopes().activate(variable_count);
  code().reserve(variable_count);
  block();
  scopes().leave();
  code().setLoopDistance(start, code().label() - start - 1);
  return start;
}

void Parser::closeLoop(Opcode opcode, int preparation, int line) {
  const int end = code().emit(opcode, code().at(preparation).a());
  code().setLoopDistance(end, end - preparation);
  code().setLastLine(line);
}

void Parser::numericFor(String* name, int line) {
  const int base = code().free_register;
  declareLoopState(kForVariable);
  scopes().declare(name, kFirstLoopVariable);
  for (const Token before : {Token::Assign, Token::Comma}) {
    expect(before);
    Expression bound = expression();
    toNextRegister(code(), bound);
  }
  Expression step = accept(Token::Comma) ? expression() : Expression::ofLiteral(Value::ofInteger(1));
  toNextRegister(code(), step);
  scopes().activate(kForVariable);
  closeLoop(Opcode::ForLoop, loopBody(Opcode::ForPrep, base, 1), line);
}

void Parser::genericFor(String* first_name) {
  const int base = code().free_register;
  declareLoopState(kForFirstVariable);
  scopes().declare(first_name, kFirstLoopVariable);
  int variable_count = 1;
  for (; accept(Token::Comma); ++variable_count) scopes().declare(expectName());
  expect(Token::In);
  const int line = lexer_.line();
  Expression last;
  const int given = expressionList(&last);
  adjustValues(kGenericLoopState, given, last);
  scopes().activate(kForFirstVariable);
  scopes().noteToBeClosed();
  code().requireRegisters(kForFirstVariable + kIteratorCallSize - kGenericLoopState);
  const int preparation = loopBody(Opcode::TForPrep, base, variable_count);
  code().emit(Opcode::TForCall, base, 0, variable_count);
  code().setLastLine(line);
  closeLoop(Opcode::TForLoop, preparation, line);
}

void Parser::functionStatement(int line) {
  Expression name = variable(expectName());
  while (token() == Token::Dot) selectField(name);
  const bool is_method = token() == Token::Colon;
  if (is_method) selectField(name);
  if (kIsLua55) checkWritable(name);
  Expression closure = functionBody(line, is_method);
  checkWritable(name);
  store(code(), name, closure);
  code().setLastLine(line);
}

// The body sees the variable, but a debugger sees it only once it has its value.
void Parser::localFunction() {
  scopes().declare(expectName());
  scopes().activate(1);
  functionBody(lexer_.line(), false);
  scopes().startLastRecordHere();
}

VariableKind Parser::attribute(VariableKind otherwise) {
  if (!accept(Token::Less)) return otherwise;
  const String* name = expectName();
  expect(Token::Greater);
  if (name->view() == "const") return VariableKind::Const;
  if (name->view() == "close") return VariableKind::Close;
  lexer_.failMeaning(pushFormatted(state_, "unknown attribute '%s'", name->data()));
}

void Parser::localStatement() {
  int count = 0;
  int closing_register = kNoRegister;
  const VariableKind of_all = kIsLua55 ? attribute(VariableKind::Plain) : VariableKind::Plain;
  VariableKind kind = of_all;
  do {
    scopes().declare(expectName());
    kind = attribute(of_all);
    scopes().setLastKind(kind);
    if (kind == VariableKind::Close) {
      if (closing_register != kNoRegister) lexer_.failMeaning("multiple to-be-closed variables in local list");
      closing_register = code().variable_registers + count;
    }
    ++count;
  } while (accept(Token::Comma));

  Expression last;
  const int given = accept(Token::Assign) ? expressionList(&last) : 0;
  const bool is_literal = (last.form == Form::Literal || last.form == Form::NamedLiteral) && !last.hasJumps();
  if (given == count && kind == VariableKind::Const && is_literal) {
    scopes().activate(count - 1);
    scopes().activateAsLiteral(last.literal);
  } else {
    adjustValues(count, given, last);
    scopes().activate(count);
  }
  if (closing_register == kNoRegister) return;
  scopes().noteToBeClosed();
  code().emit(Opcode::Tbc, closing_register);
}

void Parser::labelStatement(int line) {
  String* name = expectName();
  expect(Token::DoubleColon);
  while (token() == Token::Semicolon || token() == Token::DoubleColon) statement();
  scopes().defineLabel(name, line, isAtBlockEnd());
}

void Parser::gotoStatement() {
  const int line = lexer_.line();
  scopes().jumpTo(expectName(), line);
}

void Parser::emitReturn(int first, int count) {
  if (kIsLua55) code().checkLimit(count + 1, Bytecode::kMaxOperand, "returns");
  const Opcode opcode = count == 0 ? Opcode::Return0 : count == 1 ? Opcode::Return1 : Opcode::Return;
  code().emit(opcode, first, count + 1);
}

void Parser::returnStatement() {
  int first = code().variable_registers;
  Expression last;
  int count = isAtBlockEnd() || token() == Token::Until || token() == Token::Semicolon ? 0 : expressionList(&last);
  if (last.isOpen()) {
    setResultCount(code(), last, kOpenCount);
    if (last.form == Form::Call && count == 1 && scopes().allowsTailCall()) {
      code().at(last.index).setOpcode(Opcode::TailCall);
    }
    count = kOpenCount;
  } else if (count == 1) {
    first = toAnyRegister(code(), last);
  } else if (count > 1) {
    toNextRegister(code(), last);
  }
  emitReturn(first, count);
  accept(Token::Semicolon);
}

// Leaves exactly `wanted` values in registers, of a list of `given` whose last is not placed yet.
void Parser::adjustValues(int wanted, int given, Expression& last) {
  const int missing = wanted - given;
  if (kIsLua55) code().requireRegisters(missing);
  if (last.isOpen()) {
    setResultCount(code(), last, missing < 0 ? 0 : missing + 1);
  } else {
    if (last.form != Form::Absent) toNextRegister(code(), last);
    if (missing > 0) code().emitNils(code().free_register, missing);
  }
  code().reserve(missing);
}

void Parser::checkWritable(Expression& variable) {
  makeAssignable(code(), variable);
  if (variable.read_only_name == nullptr) return;
  lexer_.failMeaning(
      pushFormatted(state_, "attempt to assign to const variable '%s'", variable.read_only_name->data()));
}

// Targets are stored from the right, so an earlier one that uses `variable` as its table or key gets a copy of it.
void Parser::protectEarlierTargets(Target* earlier, const Expression& variable) {
  const int copy = code().free_register;
  bool is_used = false;
  const auto redirect = [&](int& place) {
    if (place != variable.index) return false;
    place = copy;
    return is_used = true;
  };
  for (; earlier != nullptr; earlier = earlier->previous) {
    Expression& target = earlier->variable;
    if (target.form == Form::UpvalueField) {
      if (variable.form == Form::Upvalue && redirect(target.index)) target.form = Form::Field;
    } else if (target.isIndexed() && variable.form == Form::Local) {
      redirect(target.index);
      if (target.form == Form::Keyed) redirect(target.key);
    }
  }
  if (is_used)
    code().emit(variable.form == Form::Local ? Opcode::Move : Opcode::GetUpval, code().reserve(), variable.index);
}

// Each target is a level of recursion, and takes its value on the way back.
void Parser::assignment(Target& target, int target_count) {
  if (!target.variable.isVariable()) lexer_.failNearToken("syntax error");
  checkWritable(target.variable);
  Expression value;
  if (accept(Token::Comma)) {
    Target next{suffixedExpression(), &target};
    protectEarlierTargets(&target, next.variable);
    enterCCall(state_);
    assignment(next, target_count + 1);
    --state_->c_calls;
  } else {
    expect(Token::Assign);
    const int given = expressionList(&value);
    if (given == target_count) {
      if (value.isOpen()) read(code(), value);
      return store(code(), target.variable, value);
    }
    adjustValues(target_count, given, value);
  }
  value = Expression::of(Form::Register, code().free_register - 1);
  store(code(), target.variable, value);
}

void Parser::expressionStatement() {
  Target target{suffixedExpression(), nullptr};
  if (token() == Token::Assign || token() == Token::Comma) return assignment(target, 1);
  if (target.variable.form != Form::Call) lexer_.failNearToken("syntax error");
  setResultCount(code(), target.variable, 0);
}

}  // namespace limb::vm
