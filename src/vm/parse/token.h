// The tokens of Lua source.
#pragma once

#include <cstdint>
#include <string_view>

namespace limb::vm {

// clang-format off
#define LIMB_TOKENS(TOKEN) \
  TOKEN(And, "and") TOKEN(Break, "break") TOKEN(Do, "do") TOKEN(Else, "else") TOKEN(ElseIf, "elseif") \
  TOKEN(End, "end") TOKEN(False, "false") TOKEN(For, "for") TOKEN(Function, "function") TOKEN(Goto, "goto") \
  TOKEN(If, "if") TOKEN(In, "in") TOKEN(Local, "local") TOKEN(Nil, "nil") TOKEN(Not, "not") TOKEN(Or, "or") \
  TOKEN(Repeat, "repeat") TOKEN(Return, "return") TOKEN(Then, "then") TOKEN(True, "true") TOKEN(Until, "until") \
  TOKEN(While, "while") \
  TOKEN(Plus, "+") TOKEN(Minus, "-") TOKEN(Star, "*") TOKEN(Slash, "/") TOKEN(DoubleSlash, "//") \
  TOKEN(Percent, "%") TOKEN(Caret, "^") TOKEN(Hash, "#") TOKEN(Ampersand, "&") TOKEN(Tilde, "~") TOKEN(Bar, "|") \
  TOKEN(ShiftLeft, "<<") TOKEN(ShiftRight, ">>") TOKEN(Equal, "==") TOKEN(NotEqual, "~=") TOKEN(Less, "<") \
  TOKEN(LessEqual, "<=") TOKEN(Greater, ">") TOKEN(GreaterEqual, ">=") TOKEN(Assign, "=") \
  TOKEN(OpenParenthesis, "(") TOKEN(CloseParenthesis, ")") TOKEN(OpenBrace, "{") TOKEN(CloseBrace, "}") \
  TOKEN(OpenBracket, "[") TOKEN(CloseBracket, "]") TOKEN(Semicolon, ";") TOKEN(Colon, ":") TOKEN(DoubleColon, "::") \
  TOKEN(Comma, ",") TOKEN(Dot, ".") TOKEN(DoubleDot, "..") TOKEN(Ellipsis, "...") \
  TOKEN(EndOfChunk, "<eof>") TOKEN(Name, "<name>") TOKEN(String, "<string>") TOKEN(Number, "<number>") \
  TOKEN(Stray, "<byte>")
// clang-format on

// Keywords, then punctuation, then from EndOfChunk on the tokens whose spelling only describes them.
enum class Token : uint8_t {
#define LIMB_TOKEN(name, spelling) name,
  LIMB_TOKENS(LIMB_TOKEN)
#undef LIMB_TOKEN
};

inline constexpr std::string_view kTokenSpellings[] = {
#define LIMB_TOKEN(name, spelling) spelling,
    LIMB_TOKENS(LIMB_TOKEN)
#undef LIMB_TOKEN
};

constexpr std::string_view spellingOf(Token token) { return kTokenSpellings[static_cast<int>(token)]; }

}  // namespace limb::vm
