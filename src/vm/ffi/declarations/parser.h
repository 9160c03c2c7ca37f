// Parses C declarations by recursive descent, and enters what they declare in the registry.
//
// It takes what a header has after preprocessing, with the extensions of GCC and LuaJIT. It runs no finalizer, so it
// is never entered twice. What was declared before an error stays.
#pragma once

#include "vm/ffi/declarations/scanner.h"

namespace limb::vm::ffi {

void declare(lua_State* state, std::string_view source, Substitutions substitutions);
Type* parseTypeName(lua_State* state, std::string_view source, Substitutions substitutions);

class Parser {
 public:
  Parser(lua_State* state, std::string_view source, Substitutions substitutions)
      : state_(state),
        registry_(registryOf(state->global)),
        types_(registry_.types),
        stacks_(registry_.stacks),
        scanner_(state, source, substitutions) {}

  void declarations();
  Type* wholeTypeName();

 private:
  struct Attributes {
    Packing packing;
    uint32_t vector_size = 0;
    int mode_bits = 0;
    bool is_float_mode = false;
    bool is_vector_mode = false;
    String* link_name = nullptr;
  };
  // What comes before the declarators.
  struct Specifiers {
    Type* type = nullptr;
    Keyword storage = Keyword::None;
    Attributes attributes;
    bool has_tag = false;  // so it is a declaration with no declarator too
  };
  // The words that name a type together, such as `unsigned long`.
  struct TypeWords {
    Keyword base = Keyword::None;
    int bits = 0;
    int longs = 0;
    bool is_short = false;
    bool is_signed = false;
    bool is_unsigned = false;
    bool is_complex = false;
    bool is_boolean = false;

    bool hasIntegerWord() const { return longs != 0 || is_short || is_signed || is_unsigned; }
    bool isEmpty() const { return base == Keyword::None && !hasIntegerWord() && !is_complex && !is_boolean; }
  };
  enum class Naming : uint8_t { Required, Forbidden, Parameter };
  struct Declarator {
    Naming naming;
    Attributes attributes;
    uint32_t first_derivation = 0;
    String* name = nullptr;
    Type* type = nullptr;
  };
  const Token& token() const { return scanner_.token(); }
  bool isAt(Keyword keyword) const { return token().keyword == keyword; }

  // parser.cpp
  void enterLevel();  // of recursion. Undo it with --depth_
  bool declaration();
  bool acceptAside();
  void directive();
  void pragmaPack();
  void declareName(const Specifiers& specifiers, const Declarator& declarator);
  void addSymbol(String* name, const Symbol& symbol);
  String* keep(String* text);  // for as long as the state lives
  String* takeName();

  // specifiers.cpp
  bool startsType() const;
  Type* typeOfToken() const;
  Specifiers specifiers();
  void addTypeWord(TypeWords& words);
  Type* typeOfWords(const TypeWords& words);
  Type* integerOfWords(const TypeWords& words);

  // attributes.cpp
  bool acceptAttribute(Attributes& attributes);
  void acceptAttributes(Attributes& attributes);
  bool acceptQualifier(uint8_t& qualifiers, Attributes& attributes);
  void attributeArguments(Keyword keyword, Attributes& attributes);
  void attribute(Attributes& attributes);
  void mode(Attributes& attributes);
  uint32_t checkedAlignment(int64_t alignment) const;
  Type* resized(Type* base, const Attributes& attributes);

  // declarators.cpp
  Declarator declarator(const Specifiers& specifiers, Naming naming);
  Type* typeName();
  Type* withAlignment(const Declarator& declarator);
  void derivations(Declarator& declarator);
  void pointerDerivations(Declarator& declarator, Kind kind);
  void directDerivations(Declarator& declarator);
  Derivation arraySuffix(const Declarator& declarator);
  Derivation parameterList();
  Type* derive(Type* type, const Derivation& step);
  Type* deriveArray(Type* element, const Derivation& step);

  // records.cpp
  Type* taggedType();
  Type* findTag(Kind kind, bool is_union, String* tag);
  void recordBody(Type* record, Attributes& attributes);
  void memberDeclaration();
  void member(const Specifiers& specifiers);
  void bitWidth(Member& member);
  void addConstants(const Type* enumeration);
  void checkMembers(Type& model, std::span<const DeclaredMember> members) const;
  void enumerationBody(Type* enumeration, Attributes& attributes);
  void define(Type* type, Type& model, uint32_t first_member);

  // constants.cpp
  int64_t integerExpression();
  int64_t staticValue(const Declarator& declarator);
  Constant conditional();
  Constant binary(int least_priority);
  Constant unary();
  Constant prefixed();
  Constant postfix(Constant operand);
  Constant primary();
  Constant measure(bool is_alignment);
  Constant apply(std::string_view symbol, Constant left, Constant right);
  Constant promoted(const Constant& operand);
  Constant integerConstant(int64_t value) const;

  lua_State* state_;
  Registry& registry_;
  TypeTable& types_;
  ParserStacks& stacks_;
  Scanner scanner_;
  int depth_ = 0;
  uint8_t pack_limits_[16] = {};  // the stack of #pragma pack; 0 is no limit
  size_t pack_depth_ = 0;
};

}  // namespace limb::vm::ffi
