// The words before a declarator, which C allows in any order.
#include "vm/ffi/declarations/parser.h"
#include "vm/object/string.h"

namespace limb::vm::ffi {

using Sort = Token::Sort;

Type* Parser::typeOfToken() const {
  if (scanner_.isAt(Sort::Type)) return token().constant.type;
  const Symbol* symbol = scanner_.isAt(Sort::Name) ? registry_.findSymbol(token().string) : nullptr;
  return symbol != nullptr && symbol->role == Symbol::Role::TypeName ? symbol->type : nullptr;
}

bool Parser::startsType() const {
  return (token().keyword != Keyword::None && token().keyword <= Keyword::Enum) || typeOfToken() != nullptr;
}

Parser::Specifiers Parser::specifiers() {
  Specifiers result;
  TypeWords words;
  uint8_t qualifiers = 0;
  for (;;) {
    const Keyword keyword = token().keyword;
    const bool lacks_type = result.type == nullptr && words.isEmpty();
    if (acceptQualifier(qualifiers, result.attributes)) continue;
    if (keyword >= Keyword::Typedef && keyword <= Keyword::Static) {
      result.storage = keyword;
      scanner_.advance();
    } else if (keyword >= Keyword::Struct && keyword <= Keyword::Enum && lacks_type) {
      result.type = taggedType();
      result.has_tag = true;
    } else if (keyword >= Keyword::Signed && keyword < Keyword::Struct && result.type == nullptr) {
      addTypeWord(words);
    } else if (lacks_type && (result.type = typeOfToken()) != nullptr) {
      scanner_.advance();
    } else {
      break;
    }
  }
  result.type = types_.qualified(state_, result.type != nullptr ? result.type : typeOfWords(words), qualifiers);
  return result;
}

void Parser::addTypeWord(TypeWords& words) {
  const Token word = token();
  if (word.keyword >= Keyword::Void && word.keyword != Keyword::Boolean) {
    if (words.base != Keyword::None) scanner_.failExpecting("a name");
    words.base = word.keyword;
    words.bits = word.keyword == Keyword::Char ? 8 : word.bits;
  }
  words.longs += word.keyword == Keyword::Long ? 1 : 0;
  words.is_short |= word.keyword == Keyword::Short;
  words.is_signed |= word.keyword == Keyword::Signed;
  words.is_unsigned |= word.keyword == Keyword::Unsigned;
  words.is_complex |= word.keyword == Keyword::Complex;
  words.is_boolean |= word.keyword == Keyword::Boolean;
  scanner_.advance();
  if (word.keyword != Keyword::BitInt) return;
  scanner_.expect("(");
  const int64_t bits = integerExpression();
  if (bits < 1 || bits > numeric::kMaxIntegerBits)
    scanner_.fail("a _BitInt has 1 to %d bits", numeric::kMaxIntegerBits);
  words.bits = static_cast<int>(bits);
  scanner_.expect(")");
}

// `bool` with an integer type is a boolean of that size.
Type* Parser::integerOfWords(const TypeWords& words) {
  const int sizes = (words.bits != 0 ? 1 : 0) + (words.is_short ? 1 : 0) + (words.longs != 0 ? 1 : 0);
  if (sizes > 1 || words.longs > 2 || (words.is_signed && words.is_unsigned) || words.is_complex) return nullptr;
  if (words.base == Keyword::BitInt) return types_.bitPreciseInteger(state_, words.bits, !words.is_unsigned);
  const int plain_bits = words.is_boolean && words.base == Keyword::None ? 8 : 32;
  const int bits = words.bits != 0 ? words.bits : words.is_short ? 16 : words.longs != 0 ? 64 : plain_bits;
  if (!words.is_boolean) return types_.integer(state_, bits, !words.is_unsigned);
  const auto size = static_cast<uint32_t>(bits / 8);
  return bits <= 64 ? types_.intern(state_, {Kind::Boolean, numeric::kBoolean, size, size}) : nullptr;
}

Type* Parser::typeOfWords(const TypeWords& words) {
  if (words.isEmpty() && scanner_.isAt(Sort::Name)) scanner_.fail("unknown type '%.60s'", token().string->data());
  if (words.isEmpty()) scanner_.failExpecting("a type");
  const bool is_double = words.base == Keyword::Double || (words.base == Keyword::None && words.is_complex);
  const bool is_plain = !words.is_short && !words.is_signed && !words.is_unsigned && !words.is_boolean &&
                        words.longs <= (is_double ? 1 : 0);
  Type* type = nullptr;
  if (words.base == Keyword::Void) {
    type = is_plain && !words.is_complex ? registry_.void_type : nullptr;
  } else if (!is_double && words.base != Keyword::SizedFloat) {
    type = integerOfWords(words);
  } else if (is_plain) {
    type = types_.floating(state_, !is_double ? words.bits : words.longs != 0 ? kLongDouble.bits : 64);
    if (words.is_complex) type = types_.complexOf(state_, type);
  }
  if (type == nullptr) scanner_.fail("these words make no type");
  return type;
}

}  // namespace limb::vm::ffi
