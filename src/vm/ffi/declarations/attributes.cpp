// Qualifiers and attributes. Those that bear on neither layout nor linking are skipped.
#include <algorithm>
#include <bit>
#include <charconv>

#include "vm/ffi/declarations/parser.h"

namespace limb::vm::ffi {
namespace {

using Sort = Token::Sort;

constexpr uint32_t kLargestUsefulAlignment = 16;

struct MachineMode {
  std::string_view name;
  int bits;
  bool is_float = false;
};

constexpr MachineMode kModes[] = {
    {"QI", 8},        {"HI", 16},       {"SI", 32},       {"DI", 64},        {"TI", 128},
    {"OI", 256},      {"byte", 8},      {"word", 64},     {"pointer", 64},   {"HF", 16, true},
    {"SF", 32, true}, {"DF", 64, true}, {"XF", 80, true}, {"TF", 128, true},
};

std::string_view withoutUnderscores(std::string_view word) {
  return word.size() > 4 && word.starts_with("__") && word.ends_with("__") ? word.substr(2, word.size() - 4) : word;
}

}  // namespace

bool Parser::acceptQualifier(uint8_t& qualifiers, Attributes& attributes) {
  if (!isAt(Keyword::Const) && !isAt(Keyword::Volatile)) return acceptAttribute(attributes);
  qualifiers |= isAt(Keyword::Const) ? kConst : kVolatile;
  scanner_.advance();
  return true;
}

void Parser::acceptAttributes(Attributes& attributes) {
  while (acceptAttribute(attributes)) {
  }
}

bool Parser::acceptAttribute(Attributes& attributes) {
  const Keyword keyword = token().keyword;
  if ((keyword < Keyword::Ignored || keyword > Keyword::Alignas) && keyword != Keyword::Asm) return false;
  scanner_.advance();
  if (keyword == Keyword::Ignored) return true;
  enterLevel();
  scanner_.expect("(");
  attributeArguments(keyword, attributes);
  scanner_.expect(")");
  --depth_;
  return true;
}

void Parser::attributeArguments(Keyword keyword, Attributes& attributes) {
  if (keyword == Keyword::Asm) {
    if (!scanner_.isAt(Sort::Text)) scanner_.failExpecting("a string");
    attributes.link_name = keep(token().string);
    scanner_.advance();
  } else if (keyword == Keyword::Alignas) {
    attributes.packing.alignment = checkedAlignment(startsType() ? typeName()->alignment : integerExpression());
  } else {
    if (keyword == Keyword::Attribute) scanner_.expect("(");
    while (!scanner_.isAt(")")) {
      if (!scanner_.accept(",")) attribute(attributes);
    }
    if (keyword == Keyword::Attribute) scanner_.expect(")");
  }
}

void Parser::attribute(Attributes& attributes) {
  if (!scanner_.isAt(Sort::Name) && !scanner_.isAt(Sort::Keyword)) scanner_.failExpecting("an attribute");
  const std::string_view name = withoutUnderscores(scanner_.text());
  const bool is_alignment = name == "aligned" || name == "align";
  const bool is_vector_size = name == "vector_size";
  const bool is_mode = name == "mode";
  attributes.packing.is_packed |= name == "packed";
  scanner_.advance();
  if (is_alignment) attributes.packing.alignment = kLargestUsefulAlignment;
  if (!scanner_.isAt("(")) return;
  if (!is_alignment && !is_vector_size && !is_mode) return scanner_.skipBrackets("(", ")");
  scanner_.advance();
  if (is_alignment) attributes.packing.alignment = checkedAlignment(integerExpression());
  if (is_vector_size) attributes.vector_size = checkedAlignment(integerExpression());
  if (is_mode) mode(attributes);
  scanner_.expect(")");
}

// One of GCC's machine modes, such as `SI`, or `V4SF` for a vector.
void Parser::mode(Attributes& attributes) {
  std::string_view name = withoutUnderscores(scanner_.text());
  uint16_t lanes = 0;
  if (name.starts_with('V')) name = {std::from_chars(name.begin() + 1, name.end(), lanes).ptr, name.end()};
  const MachineMode* found = std::ranges::find(kModes, name, &MachineMode::name);
  if (found == std::end(kModes)) scanner_.failExpecting("a machine mode");
  attributes.mode_bits = found->bits;
  attributes.is_float_mode = found->is_float;
  attributes.is_vector_mode = lanes != 0;
  if (lanes != 0) attributes.vector_size = checkedAlignment(lanes * found->bits / 8);
  scanner_.advance();
}

uint32_t Parser::checkedAlignment(int64_t alignment) const {
  if (alignment > kMaxAlignment || alignment < 1 || !std::has_single_bit(static_cast<uint64_t>(alignment)))
    scanner_.fail("an alignment or a vector's size is a power of two up to %u, not %lld", kMaxAlignment,
                  static_cast<long long>(alignment));
  return static_cast<uint32_t>(alignment);
}

// `mode` and `vector_size` change the number that a declaration starts from, wherever in it they are.
Type* Parser::resized(Type* base, const Attributes& attributes) {
  if (attributes.mode_bits == 0 && attributes.vector_size == 0) return base;
  if (base->kind != Kind::Integer && base->kind != Kind::Float)
    scanner_.fail("'%s' can have no mode or vector size", nameOf(base).text);
  Type* type = base->bare;
  if (attributes.mode_bits != 0) {
    const bool is_signed = base->format.kind != numeric::NumberKind::Unsigned;
    type = attributes.is_float_mode ? types_.floating(state_, attributes.mode_bits)
                                    : types_.integer(state_, attributes.mode_bits, is_signed);
  }
  if (attributes.vector_size != 0) {
    if (attributes.vector_size < type->size || type->is_boxed)
      scanner_.fail("there is no vector of '%s' of that size", nameOf(type).text);
    type = types_.vectorOf(state_, type, attributes.vector_size, !attributes.is_vector_mode);
  }
  return types_.qualified(state_, type, base->qualifiers);
}

}  // namespace limb::vm::ffi
