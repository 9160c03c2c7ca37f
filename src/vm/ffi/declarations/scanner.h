// Splits C declarations into tokens, and words their errors.
#pragma once

#include <string_view>

#include "vm/ffi/registry.h"

namespace limb::vm::ffi {

// The order carries three facts: storage classes come first, then what modifies a type, then what names one.
// clang-format off
enum class Keyword : uint8_t {
  None,
  Typedef, Extern, Static,
  Const, Volatile, Ignored, Attribute, Declspec, Alignas, Pointer32,
  Signed, Unsigned, Short, Long, Complex,
  Void, Boolean, Char, Int, SizedInteger, BitInt, SizedFloat, Double, Struct, Union, Enum,
  Asm, Sizeof, Alignof, StaticAssert,
};
// clang-format on

// The value of a constant expression. One that names a variable has only a type.
struct Constant {
  int64_t value;
  Type* type;
  bool is_known = true;
};

struct Token {
  enum class Sort : uint8_t { End, Name, Keyword, Number, Text, Type, Punctuation, Directive };

  Sort sort;
  Keyword keyword = Keyword::None;
  int bits = 0;              // that a keyword such as `__int16` or `float` stands for
  String* string = nullptr;  // of a Name or a Text. It lives until the next token
  Constant constant = {};    // of a Number; a Type has only the type
};

// The arguments that stand in for each `$`, as slots of the running frame.
struct Substitutions {
  int next = 0;
  int end = 0;
};

class Scanner {
 public:
  // Takes one slot of the stack.
  Scanner(lua_State* state, std::string_view source, Substitutions substitutions);

  const Token& token() const { return token_; }
  bool isAt(Token::Sort sort) const { return token_.sort == sort; }
  bool isAt(std::string_view punctuation) const { return isAt(Token::Sort::Punctuation) && text() == punctuation; }
  std::string_view text() const { return {text_.data, text_.size}; }

  void advance();
  bool accept(std::string_view punctuation);
  void expect(const char* punctuation);
  void skipBrackets(std::string_view opening, const char* closing);  // from the opening one to after its match
  void skipLine();                                                   // and advances
  void finish();                                                     // expects the end, and gives the slot back

  [[noreturn]] [[gnu::format(printf, 2, 3)]] void fail(const char* format, ...) const;
  [[noreturn]] void failExpecting(const char* what) const;

 private:
  static constexpr int kEnd = -1;

  int peek(size_t ahead = 0) const;
  void skip();
  void take();
  void skipSplices();
  void skipSpaces();
  void skipComment();
  Token scan();
  Token scanWord();
  Token scanNumber();
  Token scanText();
  Token scanCharacter();
  Token scanPunctuation();
  Token substitute();
  void scanQuoted();
  char scanEscape();
  String* holdText();

  lua_State* state_;
  Registry& registry_;
  List<char>& text_;
  std::string_view rest_;
  Substitutions substitutions_;
  uint32_t slot_;
  int line_ = 1;
  Token token_ = {};
};

}  // namespace limb::vm::ffi
