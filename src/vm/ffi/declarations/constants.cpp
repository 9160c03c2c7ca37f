// Constant expressions, by precedence climbing. They have C's integer types, and wrap.
#include <algorithm>

#include "vm/ffi/declarations/parser.h"
#include "vm/numeric/machine/evaluate.h"
#include "vm/object/string.h"

namespace limb::vm::ffi {
namespace {

using numeric::Primitive;
using Sort = Token::Sort;

struct BinaryOperator {
  std::string_view symbol;
  int priority;
  Primitive primitive;
};

// clang-format off
constexpr BinaryOperator kOperators[] = {
    {"||", 1, Primitive::Or}, {"&&", 2, Primitive::And},
    {"|", 3, Primitive::Or}, {"^", 4, Primitive::Xor}, {"&", 5, Primitive::And},
    {"==", 6, Primitive::Equal}, {"!=", 6, Primitive::NotEqual},
    {"<", 7, Primitive::Less}, {"<=", 7, Primitive::LessEqual}, {">", 7, Primitive::Greater}, {">=", 7, Primitive::GreaterEqual},
    {"<<", 8, Primitive::ShiftLeft}, {">>", 8, Primitive::ShiftRight},
    {"+", 9, Primitive::Add}, {"-", 9, Primitive::Subtract},
    {"*", 10, Primitive::Multiply}, {"/", 10, Primitive::Quotient}, {"%", 10, Primitive::Remainder},
};
// clang-format on
constexpr int kLastLogicalPriority = 2;

const BinaryOperator& operatorOf(std::string_view symbol) {
  return *std::ranges::find(kOperators, symbol, &BinaryOperator::symbol);
}

uint64_t bitsOf(int64_t value, Format format) { return static_cast<uint64_t>(value) & support::lowMask(format.bits); }

Constant wrapped(int64_t value, Type* type) {
  if (type->kind == Kind::Boolean) return {value != 0 ? 1 : 0, type};
  return {static_cast<int64_t>(numeric::convertLane(type->format, bitsOf(value, type->format), numeric::kInt64)), type};
}

// Of two promoted types.
Type* commonType(Type* a, Type* b) {
  return a->size != b->size ? (a->size > b->size ? a : b) : a->format.isSigned() ? b : a;
}

}  // namespace

Constant Parser::integerConstant(int64_t value) const {
  return {value, value == static_cast<int32_t>(value) ? registry_.int_type : registry_.int64_type};
}

Constant Parser::promoted(const Constant& operand) {
  const Type* type = operand.type;
  if (!operand.is_known || !type->isInteger() || type->size > 8) scanner_.fail("an integer constant is expected");
  return {operand.value, type->format.bits < 32
                             ? registry_.int_type
                             : types_.integer(state_, static_cast<int>(type->size) * 8, type->format.isSigned())};
}

int64_t Parser::integerExpression() { return promoted(conditional()).value; }

int64_t Parser::staticValue(const Declarator& declarator) {
  const Type* type = declarator.type;
  if ((type->qualifiers & kConst) == 0 || !type->isInteger() || type->kind == Kind::Boolean || type->size > 4)
    scanner_.fail("'%.60s' cannot be static or have a value: it is not a const integer of up to 32 bits",
                  declarator.name->data());
  scanner_.expect("=");
  return wrapped(integerExpression(), declarator.type).value;
}

Constant Parser::conditional() {
  const Constant condition = binary(1);
  if (!scanner_.accept("?")) return condition;
  enterLevel();
  const Constant if_true = promoted(conditional());
  scanner_.expect(":");
  const Constant if_false = promoted(conditional());
  --depth_;
  return wrapped((promoted(condition).value != 0 ? if_true : if_false).value, commonType(if_true.type, if_false.type));
}

Constant Parser::binary(int least_priority) {
  for (Constant left = unary();;) {
    const auto* found =
        std::ranges::find_if(kOperators, [this](const BinaryOperator& each) { return scanner_.isAt(each.symbol); });
    if (found == std::end(kOperators) || found->priority < least_priority) return left;
    scanner_.advance();
    left = apply(found->symbol, promoted(left), promoted(binary(found->priority + 1)));
  }
}

Constant Parser::apply(std::string_view symbol, Constant left, Constant right) {
  auto [spelling, priority, primitive] = operatorOf(symbol);
  if (priority <= kLastLogicalPriority) {
    left = integerConstant(left.value != 0 ? 1 : 0);
    right = integerConstant(right.value != 0 ? 1 : 0);
  }
  const bool is_shift = primitive == Primitive::ShiftLeft || primitive == Primitive::ShiftRight;
  Type* type = is_shift ? left.type : commonType(left.type, right.type);
  const Format format = type->format;
  if (is_shift) right.value &= format.bits - 1;
  if (primitive == Primitive::ShiftRight && format.isSigned()) primitive = Primitive::ShiftRightSigned;
  if ((primitive == Primitive::Quotient || primitive == Primitive::Remainder) && right.value == 0)
    scanner_.fail("a constant is divided by zero");
  const auto value = static_cast<int64_t>(
      numeric::computeLane(primitive, format, bitsOf(left.value, format), bitsOf(right.value, format)));
  return wrapped(value, primitive >= Primitive::Equal ? registry_.int_type : type);
}

Constant Parser::measure(bool is_alignment) {
  scanner_.advance();
  const bool is_bracketed = scanner_.accept("(");
  const Type* type = is_bracketed && startsType() ? typeName() : (is_bracketed ? conditional() : unary()).type;
  if (is_bracketed) scanner_.expect(")");
  if (type->kind == Kind::Reference) type = type->element;
  if (!is_alignment && !type->hasFixedSize()) scanner_.fail("the size of '%s' is unknown", nameOf(type).text);
  return {is_alignment ? type->alignment : type->size, registry_.uint64_type};
}

Constant Parser::unary() {
  enterLevel();
  const Constant result = prefixed();
  --depth_;
  return result;
}

Constant Parser::prefixed() {
  if (isAt(Keyword::Sizeof) || isAt(Keyword::Alignof)) return measure(isAt(Keyword::Alignof));
  if (scanner_.accept("+")) return promoted(unary());
  if (scanner_.accept("-")) return apply("-", integerConstant(0), promoted(unary()));
  if (scanner_.accept("~")) return apply("^", integerConstant(-1), promoted(unary()));
  if (scanner_.accept("!")) return apply("==", integerConstant(0), promoted(unary()));
  if (scanner_.accept("*")) {
    const Type* pointer = unary().type;
    if (pointer->kind != Kind::Pointer && pointer->kind != Kind::Array)
      scanner_.fail("'%s' is not a pointer", nameOf(pointer).text);
    return {0, pointer->element, false};
  }
  if (!scanner_.accept("(")) return postfix(primary());
  Type* cast = startsType() ? typeName() : nullptr;
  const Constant inner = cast != nullptr ? Constant{} : conditional();
  scanner_.expect(")");
  if (cast == nullptr) return postfix(inner);
  const Constant operand = unary();
  return cast->isInteger() && cast->size <= 8 ? wrapped(promoted(operand).value, cast) : Constant{0, cast, false};
}

// Members and elements have no value, unless they are a struct's constants. They do have a size.
Constant Parser::postfix(Constant operand) {
  for (;;) {
    const Type* type = operand.type;
    if (type->element != nullptr && scanner_.accept("[")) {
      integerExpression();
      scanner_.expect("]");
      operand = {0, type->element, false};
      continue;
    }
    if (type->kind == Kind::Pointer ? !scanner_.accept("->") : !scanner_.accept(".")) return operand;
    const std::optional<FoundMember> member =
        findMember(type->kind == Kind::Pointer ? type->element : type, takeName());
    if (!member) scanner_.fail("'%s' has no such member", nameOf(type).text);
    operand = {member->value, member->type, member->role == Member::Role::Constant};
  }
}

Constant Parser::primary() {
  Constant result = token().constant;
  if (scanner_.isAt(Sort::Text)) {
    const auto length = static_cast<uint32_t>(std::min<size_t>(token().string->length + 1, kMaxSize));
    result = {0, types_.arrayOf(state_, types_.integer(state_, 8, true), Extent::Fixed, length), false};
  } else if (scanner_.isAt(Sort::Name)) {
    const Symbol* symbol = registry_.findSymbol(token().string);
    if (symbol == nullptr || symbol->role == Symbol::Role::TypeName)
      scanner_.fail("unknown constant '%.60s'", token().string->data());
    result = {symbol->value, symbol->type, symbol->role == Symbol::Role::Constant};
  } else if (!scanner_.isAt(Sort::Number)) {
    scanner_.failExpecting("a constant");
  }
  scanner_.advance();
  return result;
}

}  // namespace limb::vm::ffi
