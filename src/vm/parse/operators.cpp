// Code for Lua's operators: folds constants, and picks the instruction form that takes an immediate or a constant.
#include <utility>

#include "vm/object/number.h"
#include "vm/parse/expression.h"

namespace limb::vm {
namespace {

// In the order of Arithmetic, which the opcodes and the metamethods share.
constexpr Token kArithmeticTokens[] = {Token::Plus,  Token::Minus, Token::Star,        Token::Percent,
                                       Token::Caret, Token::Slash, Token::DoubleSlash, Token::Ampersand,
                                       Token::Bar,   Token::Tilde, Token::ShiftLeft,   Token::ShiftRight};

Arithmetic arithmeticOf(Token token) {
  int index = 0;
  while (kArithmeticTokens[index] != token) ++index;
  return static_cast<Arithmetic>(index);
}

template <typename Enumeration>
Enumeration offsetBy(Enumeration addition, Arithmetic operation) {
  return static_cast<Enumeration>(static_cast<int>(addition) + static_cast<int>(operation));
}

bool isEquality(Token token) { return token == Token::Equal || token == Token::NotEqual; }
bool isOrdering(Token token) { return token >= Token::Less && token <= Token::GreaterEqual; }

bool fitsImmediate(int64_t value) {
  return value >= -Bytecode::kOperandBias && value <= Bytecode::kMaxOperand - Bytecode::kOperandBias;
}
bool isImmediate(const Expression& operand) {
  return operand.isIntegerNumeral() && fitsImmediate(operand.literal.integer);
}
bool isNegatableImmediate(const Expression& operand) {
  return isImmediate(operand) && fitsImmediate(-operand.literal.integer);
}
int biased(int64_t immediate) { return static_cast<int>(immediate) + Bytecode::kOperandBias; }

// Comparisons also take a float with an integer value as an immediate.
struct Comparand {
  bool is_immediate = false;
  bool is_whole_float = false;
  int encoding = 0;

  explicit Comparand(const Expression& operand) {
    int64_t value = operand.literal.integer;
    if (!operand.isKnown() || operand.form == Form::Listed) return;
    is_whole_float = operand.literal.isFloat() && floatToInteger(operand.literal.number, &value);
    is_immediate = (is_whole_float || operand.literal.isInteger()) && !operand.hasJumps() && fitsImmediate(value);
    if (is_immediate) encoding = biased(value);
  }
};

// A NaN or a float zero is left to run time, so that the list of constants never holds a NaN or -0.0.
bool tryFold(Arithmetic operation, Expression& left, const Expression& right) {
  if (!left.isNumeral() || !right.isNumeral()) return false;
  const bool divides = operation == Arithmetic::Div || operation == Arithmetic::IDiv || operation == Arithmetic::Mod;
  if (divides && floatOf(right.literal) == 0) return false;
  Value result = Value::nil();
  if (!tryArithmetic(operation, left.literal, right.literal, &result)) return false;
  if (result.isFloat() && !(result.number < 0 || result.number > 0)) return false;
  left.literal = result;
  return true;
}

// One arithmetic operation on its way to an instruction and the MMBIN after it.
struct Binary {
  Assembler& code;
  Arithmetic operation;
  Expression& left;
  Expression& right;
  int line;
  bool is_swapped = false;

  void swap() {
    std::swap(left, right);
    is_swapped = !is_swapped;
  }

  void emit(Opcode opcode, int operand, Opcode fallback, int fallback_operand) {
    const int source = toAnyRegister(code, left);
    release(code, left);
    release(code, right);
    left.become(Form::Pending, code.emit(opcode, 0, source, operand));
    code.setLastLine(line);
    code.emit(fallback, source, fallback_operand, static_cast<int>(offsetBy(Metamethod::Add, operation)), is_swapped);
    code.setLastLine(line);
  }

  void withImmediate(Opcode opcode, int sign = 1) {
    emit(opcode, biased(sign * right.literal.integer), Opcode::MmBinI, biased(right.literal.integer));
  }

  void withRegisters() {
    if (is_swapped) swap();
    const int operand = toAnyRegister(code, right);
    emit(offsetBy(Opcode::Add, operation), operand, Opcode::MmBin, operand);
  }

  void withConstantIf(bool is_allowed) {
    if (!is_allowed || !tryToConstant(code, right)) return withRegisters();
    emit(offsetBy(Opcode::AddK, operation), right.index, Opcode::MmBinK, right.index);
  }

  void shift() {
    if (operation == Arithmetic::Shr) return isImmediate(right) ? withImmediate(Opcode::ShrI) : withRegisters();
    if (!isImmediate(left)) return isNegatableImmediate(right) ? withImmediate(Opcode::ShrI, -1) : withRegisters();
    swap();
    withImmediate(Opcode::ShlI);
  }

  void generate() {
    if (tryFold(operation, left, right)) return;
    if (operation == Arithmetic::Shl || operation == Arithmetic::Shr) return shift();
    if (isBitwise(operation)) {
      if (left.isIntegerNumeral()) swap();
      return withConstantIf(right.isIntegerNumeral());
    }
    if ((operation == Arithmetic::Add || operation == Arithmetic::Mul) && left.isNumeral()) swap();
    if (operation == Arithmetic::Add && isImmediate(right)) return withImmediate(Opcode::AddI);
    if (operation == Arithmetic::Sub && isNegatableImmediate(right)) return withImmediate(Opcode::AddI, -1);
    withConstantIf(right.isNumeral());
  }
};

void emitComparison(Assembler& code, Bytecode test, Expression& left, const Expression& right) {
  release(code, left);
  release(code, right);
  code.emit(test);
  left.become(Form::Comparison, code.jump().first);
}

void compareEquality(Assembler& code, bool is_equal, Expression& left, Expression& right) {
  if (left.form != Form::Register) std::swap(left, right);
  const int source = toAnyRegister(code, left);
  const Comparand other(right);
  Opcode opcode = Opcode::EqI;
  if (!other.is_immediate) opcode = toConstantOrRegister(code, right) ? Opcode::EqK : Opcode::Eq;
  const int operand = other.is_immediate ? other.encoding : right.index;
  emitComparison(code, Bytecode::make(opcode, source, operand, other.is_whole_float, is_equal), left, right);
}

void compareOrder(Assembler& code, Token token, Expression& left, Expression& right) {
  if (token == Token::Greater || token == Token::GreaterEqual) std::swap(left, right);
  const bool is_strict = token == Token::Less || token == Token::Greater;
  const Comparand low(left);
  const Comparand high(right);
  const bool has_float = high.is_whole_float || (!high.is_immediate && low.is_whole_float);
  Bytecode test{};
  if (high.is_immediate) {
    test = Bytecode::make(is_strict ? Opcode::LtI : Opcode::LeI, toAnyRegister(code, left), high.encoding, has_float);
  } else if (low.is_immediate) {
    test = Bytecode::make(is_strict ? Opcode::GtI : Opcode::GeI, toAnyRegister(code, right), low.encoding, has_float);
  } else {
    const int source = toAnyRegister(code, left);
    test = Bytecode::make(is_strict ? Opcode::Lt : Opcode::Le, source, toAnyRegister(code, right), has_float);
  }
  test.setK(true);
  emitComparison(code, test, left, right);
}

// The operator groups to the right, so a chain grows one CONCAT leftwards.
void concatenate(Assembler& code, const Expression& left, Expression& right, int line) {
  toNextRegister(code, right);
  if (Bytecode* chain = code.mergeableLast(Opcode::Concat)) {
    *chain = Bytecode::make(Opcode::Concat, left.index, chain->b() + 1, 0);
  } else {
    code.emit(Opcode::Concat, left.index, 2);
    code.setLastLine(line);
  }
  release(code, right);
}

}  // namespace

void applyUnary(Assembler& code, Token operator_token, Expression& operand, int line) {
  read(code, operand);
  if (operator_token == Token::Not) return negate(code, operand);
  Opcode opcode = Opcode::Len;
  if (operator_token != Token::Hash) {
    const Arithmetic operation = operator_token == Token::Minus ? Arithmetic::Unm : Arithmetic::BNot;
    if (tryFold(operation, operand, operand)) return;
    opcode = operation == Arithmetic::Unm ? Opcode::Unm : Opcode::BNot;
  }
  const int source = toAnyRegister(code, operand);
  release(code, operand);
  operand.become(Form::Pending, code.emit(opcode, 0, source));
  code.setLastLine(line);
}

// A numeral waits, since it may fold or become part of the instruction.
void prepareLeft(Assembler& code, Token operator_token, Expression& left) {
  read(code, left);
  if (operator_token == Token::And || operator_token == Token::Or) {
    continueIf(code, left, operator_token == Token::And);
  } else if (operator_token == Token::DoubleDot) {
    toNextRegister(code, left);
  } else if (isEquality(operator_token)) {
    if (!left.isNumeral()) toConstantOrRegister(code, left);
  } else if (isOrdering(operator_token) ? !Comparand(left).is_immediate : !left.isNumeral()) {
    toAnyRegister(code, left);
  }
}

void applyBinary(Assembler& code, Token operator_token, Expression& left, Expression& right, int line) {
  read(code, right);
  if (operator_token == Token::And || operator_token == Token::Or) {
    code.join(&right.when_true, left.when_true);
    code.join(&right.when_false, left.when_false);
    left = right;
  } else if (operator_token == Token::DoubleDot) {
    concatenate(code, left, right, line);
  } else if (isEquality(operator_token)) {
    compareEquality(code, operator_token == Token::Equal, left, right);
  } else if (isOrdering(operator_token)) {
    compareOrder(code, operator_token, left, right);
  } else {
    Binary{code, arithmeticOf(operator_token), left, right, line}.generate();
  }
}

}  // namespace limb::vm
