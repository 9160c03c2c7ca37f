// Parses expressions, by precedence climbing.
#include "vm/exec/error.h"
#include "vm/object/string.h"
#include "vm/parse/parser.h"

namespace limb::vm {
namespace {

constexpr int kUnaryPriority = 11;
constexpr int kMostItems = kIsLua55 ? INT32_MAX / 2 : INT32_MAX - 100;

// Zero for a token that is no binary operator.
constexpr int priorityOf(Token token) {
  // clang-format off
  switch (token) {
    case Token::Or: return 1;
    case Token::And: return 2;
    case Token::Equal: case Token::NotEqual: case Token::Less: case Token::LessEqual: case Token::Greater:
    case Token::GreaterEqual: return 3;
    case Token::Bar: return 4;
    case Token::Tilde: return 5;
    case Token::Ampersand: return 6;
    case Token::ShiftLeft: case Token::ShiftRight: return 7;
    case Token::DoubleDot: return 8;
    case Token::Plus: case Token::Minus: return 9;
    case Token::Star: case Token::Slash: case Token::DoubleSlash: case Token::Percent: return 10;
    case Token::Caret: return kUnaryPriority + 1;
    default: return 0;
  }
  // clang-format on
}

bool groupsRight(Token token) { return token == Token::DoubleDot || token == Token::Caret; }
bool isUnary(Token token) {
  return token == Token::Not || token == Token::Minus || token == Token::Hash || token == Token::Tilde;
}

Expression stringExpression(const String* string) { return Expression::ofLiteral(Value::ofObject(string)); }

// Only LOADK takes such a constant, so no other instruction has to expect one.
Expression loadCdata(Assembler& code, const Value& literal) {
  const int load = code.pc();
  code.emitLoadListed(0, code.addConstant(literal));
  return Expression::of(Form::Pending, load);
}

// An operand of C and, above its bits, of an EXTRAARG.
constexpr int lowPart(int count) { return count & ((1 << Bytecode::kListOffsetBits) - 1); }
constexpr Bytecode highPart(int count) {
  return Bytecode::makeAx(Opcode::ExtraArg, count >> Bytecode::kListOffsetBits);
}

// Lua 5.5 leaves registers for the constructors that are nested in this one.
int itemsPerSetList(int free_register) {
  const int spare = kNoRegister - free_register;
  return !kIsLua55 ? 50 : spare >= 160 ? spare / 5 : spare >= 80 ? 10 : 1;
}

}  // namespace

struct Parser::Constructor {
  int table_register;
  int batch_size = itemsPerSetList(table_register + 1);
  int stored_items = 0;
  int waiting_items = 0;  // in the registers after the table, and `item`
  int keyed_fields = 0;
  Expression item;  // not placed until it is known whether it is the last
};

// Takes the operators that bind more tightly than `min_priority`.
Expression Parser::expression(int min_priority) {
  enterCCall(state_);
  Expression left;
  if (const Token unary = token(); isUnary(unary)) {
    const int line = lexer_.line();
    lexer_.advance();
    // No operator works on complex numbers, so the sign of an imaginary literal is part of it.
    const bool is_sign = unary == Token::Minus && token() == Token::Number && lexer_.value().isCdata() &&
                         negateImaginary(state_->global, lexer_.value().cdata);
    left = expression(kUnaryPriority);
    if (!is_sign) applyUnary(code(), unary, left, line);
  } else {
    left = simpleExpression();
  }
  for (Token binary = token(); priorityOf(binary) > min_priority; binary = token()) {
    const int line = lexer_.line();
    lexer_.advance();
    prepareLeft(code(), binary, left);
    Expression right = expression(priorityOf(binary) - (groupsRight(binary) ? 1 : 0));
    applyBinary(code(), binary, left, right, line);
  }
  --state_->c_calls;
  return left;
}

// All but the last go to consecutive registers.
int Parser::expressionList(Expression* last) {
  for (int count = 1;; ++count) {
    *last = expression();
    if (!accept(Token::Comma)) return count;
    toNextRegister(code(), *last);
  }
}

Expression Parser::simpleExpression() {
  Expression result;
  switch (token()) {
    case Token::Number:
    case Token::String:
      result = lexer_.value().isCdata() ? loadCdata(code(), lexer_.value()) : Expression::ofLiteral(lexer_.value());
      break;
    case Token::Nil: result = Expression::ofLiteral(Value::nil()); break;
    case Token::True:
    case Token::False: result = Expression::ofLiteral(Value::ofBoolean(token() == Token::True)); break;
    case Token::Ellipsis:
      if (!code().prototype()->is_vararg) lexer_.failNearToken("cannot use '...' outside a vararg function");
      result = Expression::of(Form::Vararg,
                              code().emit(Opcode::Vararg, 0, kIsLua55 ? code().prototype()->parameter_count : 0, 1));
      break;
    case Token::OpenBrace: return constructor();
    case Token::Function: lexer_.advance(); return functionBody(lexer_.line(), false);
    default: return suffixedExpression();
  }
  lexer_.advance();
  return result;
}

Expression Parser::variable(String* name) {
  const Expression result = scopes().resolve(name);
  return result.form != Form::Absent ? result : globalVariable(name);
}

Expression Parser::primaryExpression() {
  if (token() == Token::Name) return variable(expectName());
  const int line = lexer_.line();
  if (!accept(Token::OpenParenthesis)) lexer_.failNearToken("unexpected symbol");
  Expression inner = expression();
  expectClosing(Token::CloseParenthesis, Token::OpenParenthesis, line);
  read(code(), inner);
  return inner;
}

// At the dot or colon.
void Parser::selectField(Expression& table) {
  toIndexable(code(), table);
  lexer_.advance();
  Expression key = stringExpression(expectName());
  index(code(), table, key);
}

Expression Parser::bracketedKey() {
  lexer_.advance();
  Expression key = expression();
  toValue(code(), key);
  expect(Token::CloseBracket);
  return key;
}

Expression Parser::suffixedExpression() {
  Expression result = primaryExpression();
  for (;;) {
    if (token() == Token::Dot) {
      selectField(result);
    } else if (token() == Token::OpenBracket) {
      toIndexable(code(), result);
      Expression key = bracketedKey();
      index(code(), result, key);
    } else if (accept(Token::Colon)) {
      lookUpMethod(code(), result, expectName());
      callArguments(result);
    } else if (token() == Token::OpenParenthesis || token() == Token::String || token() == Token::OpenBrace) {
      toNextRegister(code(), result);
      callArguments(result);
    } else {
      return result;
    }
  }
}

void Parser::callArguments(Expression& callee) {
  const int line = lexer_.line();
  Expression last;
  if (token() == Token::String || token() == Token::OpenBrace) {
    last = simpleExpression();
  } else {
    if (!accept(Token::OpenParenthesis)) lexer_.failNearToken("function arguments expected");
    if (token() != Token::CloseParenthesis) expressionList(&last);
    if (last.isOpen()) setResultCount(code(), last, kOpenCount);
    expectClosing(Token::CloseParenthesis, Token::OpenParenthesis, line);
  }
  if (last.form != Form::Absent && !last.isOpen()) toNextRegister(code(), last);
  const int base = callee.index;
  callee =
      Expression::of(Form::Call, code().emit(Opcode::Call, base, last.isOpen() ? 0 : code().free_register - base, 2));
  code().setLastLine(line);
  code().free_register = base + 1;
}

void Parser::keyedField(Constructor& table) {
  const int free_register = code().free_register;
  Expression key = token() == Token::Name ? stringExpression(expectName()) : bracketedKey();
  expect(Token::Assign);
  Expression field = Expression::of(Form::Register, table.table_register);
  index(code(), field, key);
  Expression value = expression();
  store(code(), field, value);
  code().free_register = free_register;
  ++table.keyed_fields;
}

// Moves the pending item to its register, and stores the waiting items when they are a batch or the last.
void Parser::placeItem(Constructor& table, bool is_last) {
  const bool is_open = is_last && table.item.isOpen();
  if (is_open) {
    setResultCount(code(), table.item, kOpenCount);
  } else if (table.item.form != Form::Absent) {
    toNextRegister(code(), table.item);
  }
  table.item.form = Form::Absent;
  if (table.waiting_items < (is_last ? 1 : table.batch_size)) return;

  const int offset = table.stored_items;
  if (offset > kMostItems) lexer_.failNearToken("too many items in a constructor");
  const bool is_long = offset != lowPart(offset);
  code().emit(Opcode::SetList, table.table_register, is_open ? 0 : table.waiting_items, lowPart(offset), is_long);
  if (is_long) code().emit(highPart(offset));
  code().free_register = table.table_register + 1;
  table.stored_items += table.waiting_items - (is_open ? 1 : 0);
  table.waiting_items = 0;
}

Expression Parser::constructor() {
  const int line = lexer_.line();
  const int creation = code().emit(Opcode::NewTable, 0);
  code().emit(Opcode::ExtraArg, 0);
  Constructor table{code().reserve()};
  lexer_.advance();
  while (token() != Token::CloseBrace) {
    placeItem(table, false);
    if (token() == Token::OpenBracket || (token() == Token::Name && lexer_.following() == Token::Assign)) {
      keyedField(table);
    } else {
      table.item = expression();
      ++table.waiting_items;
    }
    if (!accept(Token::Comma) && !accept(Token::Semicolon)) break;
  }
  expectClosing(Token::CloseBrace, Token::OpenBrace, line);
  placeItem(table, true);

  int field_bits = 0;  // 2^(field_bits - 1) holds the fields
  if (table.keyed_fields != 0) field_bits = 32 - __builtin_clz(2U * table.keyed_fields - 1);
  const int items = table.stored_items;
  code().at(creation) =
      Bytecode::make(Opcode::NewTable, table.table_register, field_bits, lowPart(items), items != lowPart(items));
  code().at(creation + 1) = highPart(items);
  return Expression::of(Form::Register, table.table_register);
}

}  // namespace limb::vm
