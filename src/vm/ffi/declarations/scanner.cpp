// See scanner.h.
#include "vm/ffi/declarations/scanner.h"

#include <algorithm>
#include <charconv>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>

#include "lauxlib.h"
#include "vm/api/index.h"
#include "vm/ffi/data/places.h"
#include "vm/object/number.h"
#include "vm/object/string.h"

namespace limb::vm::ffi {
namespace {

using Sort = Token::Sort;

struct Spelling {
  std::string_view text;
  Keyword keyword;
  int bits = 0;
};

// GCC's `__const` and `__const__` are found by their middles; see findKeyword.
// clang-format off
constexpr Spelling kPlainKeywords[] = {
    {"typedef", Keyword::Typedef}, {"extern", Keyword::Extern}, {"static", Keyword::Static},
    {"const", Keyword::Const}, {"volatile", Keyword::Volatile}, {"signed", Keyword::Signed}, {"unsigned", Keyword::Unsigned},
    {"short", Keyword::Short}, {"long", Keyword::Long}, {"complex", Keyword::Complex}, {"_Complex", Keyword::Complex},
    {"void", Keyword::Void}, {"bool", Keyword::Boolean}, {"_Bool", Keyword::Boolean}, {"char", Keyword::Char},
    {"int", Keyword::Int}, {"float", Keyword::SizedFloat, 32}, {"double", Keyword::Double},
    {"_Float16", Keyword::SizedFloat, 16}, {"_Float32", Keyword::SizedFloat, 32}, {"_Float32x", Keyword::SizedFloat, 64},
    {"_Float64", Keyword::SizedFloat, 64}, {"_Float64x", Keyword::SizedFloat, 80}, {"_Float128", Keyword::SizedFloat, 128},
    {"_BitInt", Keyword::BitInt}, {"struct", Keyword::Struct}, {"union", Keyword::Union}, {"enum", Keyword::Enum},
    {"asm", Keyword::Asm}, {"sizeof", Keyword::Sizeof}, {"_Alignof", Keyword::Alignof}, {"_Alignas", Keyword::Alignas},
    {"_Static_assert", Keyword::StaticAssert}, {"inline", Keyword::Ignored}, {"restrict", Keyword::Ignored},
    {"auto", Keyword::Ignored}, {"register", Keyword::Ignored}, {"_Noreturn", Keyword::Ignored}, {"_Atomic", Keyword::Ignored},
    {"_Nonnull", Keyword::Ignored}, {"_Nullable", Keyword::Ignored}, {"_Thread_local", Keyword::Ignored},
};
constexpr Spelling kUnderscoredKeywords[] = {
    {"const", Keyword::Const}, {"volatile", Keyword::Volatile}, {"signed", Keyword::Signed}, {"complex", Keyword::Complex},
    {"attribute", Keyword::Attribute}, {"declspec", Keyword::Declspec}, {"asm", Keyword::Asm}, {"alignof", Keyword::Alignof},
    {"int8", Keyword::SizedInteger, 8}, {"int16", Keyword::SizedInteger, 16}, {"int32", Keyword::SizedInteger, 32},
    {"int64", Keyword::SizedInteger, 64}, {"int128", Keyword::SizedInteger, 128}, {"float128", Keyword::SizedFloat, 128},
    {"ptr32", Keyword::Pointer32}, {"ptr64", Keyword::Ignored}, {"inline", Keyword::Ignored}, {"restrict", Keyword::Ignored},
    {"extension", Keyword::Ignored}, {"thread", Keyword::Ignored}, {"cdecl", Keyword::Ignored}, {"stdcall", Keyword::Ignored},
    {"fastcall", Keyword::Ignored}, {"thiscall", Keyword::Ignored},
};
// clang-format on

constexpr std::string_view kLongPunctuation[] = {"...", "<<", ">>", "<=", ">=", "==", "!=", "&&", "||", "->"};
constexpr std::string_view kEscapes = "a\ab\be\033f\fn\nr\rt\tv\v";
constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";

const Spelling* findKeyword(std::string_view word) {
  std::span<const Spelling> table = kPlainKeywords;
  if (word.starts_with("__")) {
    table = kUnderscoredKeywords;
    word.remove_prefix(2);
    if (word.ends_with("__")) word.remove_suffix(2);
  }
  const auto found = std::ranges::find(table, word, &Spelling::text);
  return found != table.end() ? &*found : nullptr;
}

bool isDigit(int byte) { return byte >= '0' && byte <= '9'; }
bool isLetter(int byte) { return ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z') || byte == '_' || byte >= 0x80; }
bool isSpace(int byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

int digitValue(int byte) { return isDigit(byte) ? byte - '0' : isLetter(byte) ? (byte | 0x20) - 'a' + 10 : INT32_MAX; }

int takeBase(std::string_view& digits) {
  if (digits.size() < 2 || digits[0] != '0' || digits[1] == '.') return 10;
  const int letter = digits[1] | 0x20;
  if (letter != 'x' && letter != 'b') return 8;
  digits.remove_prefix(2);
  return letter == 'x' ? 16 : 2;
}

// The first of int, unsigned, long and unsigned long that holds it, as its suffix allows. A whole number with a
// fraction of ".0" counts too, since that is how Lua 5.4 writes `n / 2` into a declaration.
Constant parseInteger(lua_State* state, TypeTable& types, std::string_view text) {
  const int base = takeBase(text);
  uint64_t value = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), value, base);
  const std::string_view suffix(end, text.end());
  const bool is_integer =
      problem == std::errc() && (suffix == ".0" || suffix.find_first_not_of("uUlL") == std::string_view::npos);
  bool is_unsigned = suffix.find_first_of("uU") != std::string_view::npos;
  const bool may_be_unsigned = is_unsigned || base != 10;
  const bool is_long =
      suffix.find_first_of("lL") != std::string_view::npos || value > (may_be_unsigned ? UINT32_MAX : INT32_MAX);
  is_unsigned |= value > (is_long ? INT64_MAX : INT32_MAX);
  return {static_cast<int64_t>(value), types.integer(state, is_long ? 64 : 32, !is_unsigned), is_integer};
}

}  // namespace

Scanner::Scanner(lua_State* state, std::string_view source, Substitutions substitutions)
    : state_(state),
      registry_(registryOf(state->global)),
      text_(registry_.stacks.text),
      rest_(source),
      substitutions_(substitutions),
      slot_(slotNumber(state, state->top)) {
  push(state, Value::nil());
  registry_.stacks.clear();
  if (rest_.starts_with(kByteOrderMark)) rest_.remove_prefix(kByteOrderMark.size());
  skipSplices();
  advance();
}

int Scanner::peek(size_t ahead) const { return ahead < rest_.size() ? static_cast<uint8_t>(rest_[ahead]) : kEnd; }

// A backslash at the end of a line joins it to the next, even within a word.
void Scanner::skipSplices() {
  for (; rest_.starts_with("\\\n") || rest_.starts_with("\\\r\n"); ++line_) rest_.remove_prefix(rest_.find('\n') + 1);
}

void Scanner::skip() {
  line_ += peek() == '\n' ? 1 : 0;
  rest_.remove_prefix(1);
  skipSplices();
}

void Scanner::take() {
  append(state_, &text_, rest_[0]);
  skip();
}

void Scanner::skipComment() {
  skip();
  skip();
  for (; !rest_.starts_with("*/"); skip()) {
    if (peek() == kEnd) fail("unfinished comment");
  }
  skip();
  skip();
}

void Scanner::skipSpaces() {
  for (;;) {
    if (isSpace(peek())) {
      skip();
    } else if (rest_.starts_with("/*")) {
      skipComment();
    } else if (rest_.starts_with("//")) {
      while (peek() != kEnd && peek() != '\n') skip();
    } else {
      return;
    }
  }
}

void Scanner::skipLine() {
  while (peek() != kEnd && peek() != '\n') skip();
  advance();
}

String* Scanner::holdText() {
  String* string = newString(state_, text());
  state_->stack[slot_] = Value::ofObject(string);
  objectBarrier(state_->global, state_);
  return string;
}

Token Scanner::scanWord() {
  while (isLetter(peek()) || isDigit(peek())) take();
  if (const Spelling* found = findKeyword(text())) return {Sort::Keyword, found->keyword, found->bits};
  return {.sort = Sort::Name, .string = holdText()};
}

Token Scanner::scanNumber() {
  while (isLetter(peek()) || isDigit(peek()) || peek() == '.') take();
  return {.sort = Sort::Number, .constant = parseInteger(state_, registry_.types, text())};
}

char Scanner::scanEscape() {
  const bool is_hexadecimal = peek() == 'x';
  if (is_hexadecimal) skip();
  const int base = is_hexadecimal ? 16 : 8;
  int value = 0;
  int digits = 0;
  for (; digits < (is_hexadecimal ? 2 : 3) && digitValue(peek()) < base; ++digits, skip())
    value = value * base + digitValue(peek());
  if (digits != 0 || peek() == kEnd) return static_cast<char>(value);
  const char letter = rest_[0];
  skip();
  const size_t place = kEscapes.find(letter);
  return place != std::string_view::npos && place % 2 == 0 ? kEscapes[place + 1] : letter;
}

void Scanner::scanQuoted() {
  const int quote = peek();
  for (skip(); peek() != quote;) {
    if (peek() == kEnd || peek() == '\n') fail("unfinished %s", quote == '"' ? "string" : "character constant");
    if (peek() == '\\') {
      skip();
      append(state_, &text_, scanEscape());
    } else {
      take();
    }
  }
  skip();
}

// Strings that follow each other are one.
Token Scanner::scanText() {
  for (; peek() == '"'; skipSpaces()) scanQuoted();
  return {.sort = Sort::Text, .string = holdText()};
}

Token Scanner::scanCharacter() {
  scanQuoted();
  return {.sort = Sort::Number,
          .constant = {text_.size == 1 ? static_cast<int8_t>(text_.data[0]) : 0, registry_.int_type, text_.size == 1}};
}

Token Scanner::scanPunctuation() {
  const auto* found =
      std::ranges::find_if(kLongPunctuation, [this](std::string_view each) { return rest_.starts_with(each); });
  for (size_t count = found != std::end(kLongPunctuation) ? found->size() : 1; count != 0; --count) take();
  return {Sort::Punctuation};
}

Token Scanner::substitute() {
  take();
  if (substitutions_.next >= substitutions_.end) fail("there is no argument for a '$'");
  const Value value = state_->base[substitutions_.next++];
  if (value.isString()) return {.sort = Sort::Name, .string = value.string};
  if (value.isCdata()) return {.sort = Sort::Type, .constant = {0, typeNamedBy(state_->global, value.cdata)}};
  int64_t integer = 0;
  if (!value.isNumber() || !toInteger(value, &integer)) fail("a '$' takes a C type, a name or an integer");
  return {.sort = Sort::Number,
          .constant = {integer, integer == static_cast<int32_t>(integer) ? registry_.int_type : registry_.int64_type}};
}

Token Scanner::scan() {
  skipSpaces();
  text_.size = 0;
  const int byte = peek();
  if (byte == kEnd) return {Sort::End};
  if (isLetter(byte)) return scanWord();
  if (isDigit(byte) || (byte == '.' && isDigit(peek(1)))) return scanNumber();
  if (byte == '"') return scanText();
  if (byte == '\'') return scanCharacter();
  if (byte == '$') return substitute();
  if (byte != '#') return scanPunctuation();
  for (skip(); peek() == ' ' || peek() == '\t';) skip();
  while (isLetter(peek())) take();
  return {Sort::Directive};
}

void Scanner::advance() { token_ = scan(); }

bool Scanner::accept(std::string_view punctuation) {
  if (!isAt(punctuation)) return false;
  advance();
  return true;
}

void Scanner::expect(const char* punctuation) {
  char quoted[8];
  if (accept(punctuation)) return;
  std::snprintf(quoted, sizeof quoted, "'%s'", punctuation);
  failExpecting(quoted);
}

void Scanner::skipBrackets(std::string_view opening, const char* closing) {
  for (int64_t depth = 0; !isAt(Sort::End); advance()) {
    depth += isAt(opening) ? 1 : isAt(closing) ? -1 : 0;
    if (depth == 0) break;
  }
  expect(closing);
}

void Scanner::finish() {
  if (!isAt(Sort::End)) failExpecting("the end");
  if (substitutions_.next < substitutions_.end) fail("there are more arguments than '$' signs");
  state_->top = state_->stack + slot_;
}

void Scanner::fail(const char* format, ...) const {
  char cause[400];
  va_list values;
  va_start(values, format);
  std::vsnprintf(cause, sizeof cause, format, values);
  va_end(values);
  luaL_error(state_, "%s at line %d", cause, line_);
  std::abort();
}

void Scanner::failExpecting(const char* what) const {
  if (isAt(Sort::End)) fail("%s expected near the end", what);
  fail("%s expected near '%s%.*s'", what, isAt(Sort::Directive) ? "#" : "", static_cast<int>(std::min(text_.size, 60U)),
       text_.size != 0 ? text_.data : "");
}

}  // namespace limb::vm::ffi
