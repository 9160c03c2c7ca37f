// Splits source text into tokens, and words the syntax errors.
#pragma once

#include "vm/parse/input.h"
#include "vm/parse/symbols.h"
#include "vm/parse/token.h"

namespace limb::vm {

class Lexer {
 public:
  Lexer(lua_State* state, Input& input, Symbols& symbols, ScratchPool& pool)
      : state_(state), input_(input), symbols_(symbols), text_(pool) {}

  void setChunkName(String* name) { chunk_name_ = name; }
  String* chunkName() const { return chunk_name_; }

  Token token() const { return current_.token; }
  const Value& value() const { return current_.value; }  // of a Name, String or Number
  void advance();
  Token following();  // the token after the current one

  int line() const { return line_; }                   // how far the text has been read
  int consumedLine() const { return consumed_line_; }  // the same, before the last `advance`

  // A token as messages show it.
  const char* describe(Token token);
  [[noreturn]] void fail(const char* message);
  [[noreturn]] void failMeaning(const char* message);  // of what has been parsed
  [[noreturn]] void failNearToken(const char* message);

 private:
  struct Lexeme {
    Token token;
    Value value;
  };

  Token scan(Value* value);
  Token scanWord(Value* value);
  Token scanNumber(Value* value);
  Token scanPunctuation(Value* value);
  Token scanBracket(Value* value);
  void scanQuoted(Value* value);
  void scanEscape();
  int scanHexadecimalDigit();
  void scanCodePoint(size_t start);
  int scanDecimalEscape();
  bool scanLongDelimiter(size_t* level);
  void scanLongBody(size_t level, bool is_comment);
  void skipComment();
  void skipNewline();

  void take();
  bool takeIf(char first, char second);
  void takeWhile(uint8_t classes);
  void skipWhile(uint8_t classes);
  Value internText(size_t margin);
  [[noreturn]] void failNear(const char* message, const char* place);
  [[noreturn]] void failNearText(const char* message);
  [[noreturn]] void failInEscape(const char* message);

  lua_State* state_;
  Input& input_;
  Symbols& symbols_;
  String* chunk_name_ = nullptr;
  Scratch<char> text_;  // of the last name, string or number, with escapes replaced
  Lexeme current_{};
  Lexeme ahead_{};
  bool is_ahead_ = false;
  int line_ = 1;
  int consumed_line_ = 1;
};

}  // namespace limb::vm
