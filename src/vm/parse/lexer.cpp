// The scanner. Runs of similar bytes are taken a piece of input at a time, and no token depends on where pieces end.
#include "vm/parse/lexer.h"

#include "vm/debug/debug_info.h"
#include "vm/exec/error.h"
#include "vm/object/language.h"
#include "vm/object/number.h"
#include "vm/object/string.h"
#include "vm/parse/utf8_encoding.h"

namespace limb::vm {
namespace {

enum ByteClass : uint8_t {
  kLetter = 1,  // the underscore too
  kDigit = 2,
  kHexadecimal = 4,
  kBlank = 8,
  kNewline = 16,
  kInLine = 32,
  kPlainInQuotes = 64,
  kPlainInBrackets = 128,
};

constexpr int kKeywordSlots = 128;
constexpr size_t keywordSlot(std::string_view word) {
  return (word.front() * 3 + word.back() * 13 + word.size()) % kKeywordSlots;
}

struct Tables {
  uint8_t classes[257];  // by byte + 1, so that Input::kEnd has none
  Token keywords[kKeywordSlots];
  Token single[256];       // the token that a byte is alone
  Token extended[256][2];  // the two-byte tokens that start with it
};

consteval uint8_t classify(int byte) {
  const int lower = byte | 0x20;
  int classes = byte == '\n' || byte == '\r' ? kNewline : kInLine;
  if (classes == kInLine && byte != '"' && byte != '\'' && byte != '\\') classes |= kPlainInQuotes;
  if (classes != kNewline && byte != ']') classes |= kPlainInBrackets;
  if ((lower >= 'a' && lower <= 'z') || byte == '_') classes |= kLetter;
  if (byte >= '0' && byte <= '9') classes |= kDigit | kHexadecimal;
  if (lower >= 'a' && lower <= 'f') classes |= kHexadecimal;
  if (byte == ' ' || byte == '\t' || byte == '\v' || byte == '\f') classes |= kBlank;
  return classes;
}

consteval Tables makeTables() {
  Tables tables{};
  for (int byte = 0; byte < 256; ++byte) {
    tables.classes[byte + 1] = classify(byte);
    tables.single[byte] = tables.extended[byte][0] = tables.extended[byte][1] = Token::Stray;
  }
  for (Token& keyword : tables.keywords) keyword = Token::Name;
  for (int index = 0; index < static_cast<int>(Token::EndOfChunk); ++index) {
    const auto token = static_cast<Token>(index);
    const std::string_view spelling = spellingOf(token);
    if (token <= Token::While) {
      Token& slot = tables.keywords[keywordSlot(spelling)];
      if (slot != Token::Name) __builtin_unreachable();  // a collision fails the build
      slot = token;
    } else if (spelling.size() == 1) {
      tables.single[static_cast<uint8_t>(spelling[0])] = token;
    } else if (spelling.size() == 2) {
      Token* pair = tables.extended[static_cast<uint8_t>(spelling[0])];
      pair[pair[0] == Token::Stray ? 0 : 1] = token;
    }
  }
  return tables;
}

constexpr Tables kTables = makeTables();

bool isIn(int byte, int classes) { return (kTables.classes[byte + 1] & classes) != 0; }

size_t leadingCount(std::string_view bytes, int classes) {
  size_t count = 0;
  while (count < bytes.size() && isIn(static_cast<uint8_t>(bytes[count]), classes)) ++count;
  return count;
}

}  // namespace

void Lexer::advance() {
  consumed_line_ = line_;
  if (is_ahead_) {
    current_ = ahead_;
    is_ahead_ = false;
  } else {
    current_.token = scan(&current_.value);
  }
}

Token Lexer::following() {
  if (!is_ahead_) ahead_.token = scan(&ahead_.value);
  is_ahead_ = true;
  return ahead_.token;
}

void Lexer::take() {
  text_.push(static_cast<char>(input_.peek()));
  input_.skip();
}

bool Lexer::takeIf(char first, char second) {
  if (input_.peek() != first && input_.peek() != second) return false;
  take();
  return true;
}

void Lexer::takeWhile(uint8_t classes) {
  while (isIn(input_.peek(), classes)) {
    const std::string_view bytes = input_.available();
    const size_t count = leadingCount(bytes, classes);
    text_.resize(text_.size() + count);
    std::memcpy(text_.end() - count, bytes.data(), count);
    input_.skip(count);
  }
}

[[gnu::always_inline]] inline void Lexer::skipWhile(uint8_t classes) {
  while (isIn(input_.peek(), classes)) input_.skip(leadingCount(input_.available(), classes));
}

// CR LF and LF CR are one line break.
void Lexer::skipNewline() {
  const int first = input_.peek();
  input_.skip();
  if (input_.peek() == (first == '\n' ? '\r' : '\n')) input_.skip();
  if (++line_ == INT32_MAX) fail("chunk has too many lines");
}

Value Lexer::internText(size_t margin) {
  return Value::ofObject(symbols_.intern({text_.begin() + margin, text_.size() - 2 * margin}));
}

Token Lexer::scan(Value* value) {
  for (;;) {
    text_.resize(0);
    skipWhile(kBlank);
    const int byte = input_.peek();
    if (isIn(byte, kLetter)) return scanWord(value);
    if (isIn(byte, kDigit)) return scanNumber(value);
    if (byte == Input::kEnd) return Token::EndOfChunk;
    if (byte == '[') return scanBracket(value);
    if (byte == '"' || byte == '\'') {
      scanQuoted(value);
      return Token::String;
    }
    if (isIn(byte, kNewline)) {
      skipNewline();
      continue;
    }
    const Token token = scanPunctuation(value);
    if (token != Token::Minus || input_.peek() != '-') return token;
    input_.skip();
    skipComment();
  }
}

Token Lexer::scanWord(Value* value) {
  takeWhile(kLetter | kDigit);
  const std::string_view word(text_.begin(), text_.size());
  const Token keyword = kTables.keywords[keywordSlot(word)];
  if (spellingOf(keyword) == word) return keyword;
  *value = internText(0);
  return Token::Name;
}

Token Lexer::scanPunctuation(Value* value) {
  const int first = input_.peek();
  input_.skip();
  if (first == '.' && isIn(input_.peek(), kDigit)) {
    text_.push('.');
    return scanNumber(value);
  }
  for (const Token token : kTables.extended[first]) {
    if (token == Token::Stray || input_.peek() != spellingOf(token)[1]) continue;
    input_.skip();
    if (token != Token::DoubleDot || input_.peek() != '.') return token;
    input_.skip();
    return Token::Ellipsis;
  }
  *value = Value::ofInteger(first);
  return kTables.single[first];
}

// Takes all that could belong to a numeral, and a letter that touches it, so that "3x" is one bad token.
Token Lexer::scanNumber(Value* value) {
  const bool is_hexadecimal = takeIf('0', '0') && takeIf('x', 'X');
  for (;;) {
    if (is_hexadecimal ? takeIf('p', 'P') : takeIf('e', 'E')) {
      takeIf('+', '-');
    } else if (isIn(input_.peek(), kHexadecimal) || input_.peek() == '.') {
      take();
    } else {
      break;
    }
  }
  const bool may_have_suffix = state_->global->foreign.is_like_luajit;
  if (may_have_suffix) takeWhile(kLetter);
  if (isIn(input_.peek(), kLetter)) take();
  text_.push('\0');
  if (parseNumber({text_.begin(), text_.size() - 1}, value)) return Token::Number;
  const Cdata* literal = may_have_suffix ? newCdataLiteral(state_, text_.begin()) : nullptr;
  if (literal == nullptr) failNearText("malformed number");
  symbols_.hold(literal);
  *value = Value::ofObject(literal);
  return Token::Number;
}

// Takes a bracket and the equal signs after it. True when the same bracket follows; that one is not taken.
bool Lexer::scanLongDelimiter(size_t* level) {
  const int bracket = input_.peek();
  take();
  for (*level = 0; takeIf('=', '=');) ++*level;
  return input_.peek() == bracket;
}

Token Lexer::scanBracket(Value* value) {
  size_t level = 0;
  if (scanLongDelimiter(&level)) {
    scanLongBody(level, false);
    *value = internText(level + 2);
    return Token::String;
  }
  if (level != 0) failNearText("invalid long string delimiter");
  return Token::OpenBracket;
}

// From the second opening bracket to past the closing ones.
void Lexer::scanLongBody(size_t level, bool is_comment) {
  const int first_line = line_;
  take();
  if (isIn(input_.peek(), kNewline)) skipNewline();
  for (;;) {
    if (is_comment) {
      text_.resize(0);
      skipWhile(kPlainInBrackets);
    } else {
      takeWhile(kPlainInBrackets);
    }
    if (input_.peek() == Input::kEnd) {
      const char* kind = is_comment ? "comment" : "string";
      failNear(pushFormatted(state_, "unfinished long %s (starting at line %d)", kind, first_line), "<eof>");
    }
    if (input_.peek() != ']') {
      skipNewline();
      text_.push('\n');
    } else if (size_t closing = 0; scanLongDelimiter(&closing) && closing == level) {
      return take();
    }
  }
}

void Lexer::skipComment() {
  if (size_t level = 0; input_.peek() == '[' && scanLongDelimiter(&level)) return scanLongBody(level, true);
  skipWhile(kInLine);
}

void Lexer::scanQuoted(Value* value) {
  const int quote = input_.peek();
  take();
  for (;;) {
    takeWhile(kPlainInQuotes);
    const int byte = input_.peek();
    if (byte == Input::kEnd) failNear("unfinished string", "<eof>");
    if (isIn(byte, kNewline)) failNearText("unfinished string");
    if (byte == '\\') {
      scanEscape();
      continue;
    }
    take();
    if (byte == quote) break;
  }
  *value = internText(1);
}

// An escape stays in the text while it is read, for a message to show, and is then replaced by its meaning.
void Lexer::scanEscape() {
  constexpr std::string_view kNames = "abfnrtv\\\"'";
  constexpr std::string_view kMeanings = "\a\b\f\n\r\t\v\\\"'";
  const size_t start = text_.size();
  take();
  const int byte = input_.peek();
  if (byte == Input::kEnd) return;
  if (byte == 'u') return scanCodePoint(start);
  if (byte == 'z') {
    text_.resize(start);
    input_.skip();
    for (skipWhile(kBlank); isIn(input_.peek(), kNewline); skipWhile(kBlank)) skipNewline();
    return;
  }
  int meaning = '\n';
  if (isIn(byte, kNewline)) {
    skipNewline();
  } else if (isIn(byte, kDigit)) {
    meaning = scanDecimalEscape();
  } else if (takeIf('x', 'x')) {
    meaning = scanHexadecimalDigit() * 16;
    meaning += scanHexadecimalDigit();
  } else {
    const size_t index = kNames.find(static_cast<char>(byte));
    if (index == std::string_view::npos) failInEscape("invalid escape sequence");
    meaning = static_cast<uint8_t>(kMeanings[index]);
    input_.skip();
  }
  text_.resize(start);
  text_.push(static_cast<char>(meaning));
}

int Lexer::scanDecimalEscape() {
  int value = 0;
  for (int count = 0; count < 3 && isIn(input_.peek(), kDigit); ++count, take())
    value = value * 10 + input_.peek() - '0';
  if (value > UINT8_MAX) failInEscape("decimal escape too large");
  return value;
}

int Lexer::scanHexadecimalDigit() {
  const int byte = input_.peek();
  if (!isIn(byte, kHexadecimal)) failInEscape("hexadecimal digit expected");
  take();
  return isIn(byte, kDigit) ? byte - '0' : (byte | 0x20) - 'a' + 10;
}

void Lexer::scanCodePoint(size_t start) {
  take();
  if (!takeIf('{', '{')) failInEscape("missing '{'");
  uint32_t code_point = scanHexadecimalDigit();
  while (isIn(input_.peek(), kHexadecimal)) {
    if (code_point > kMaxExtendedCodePoint / 16) failInEscape("UTF-8 value too large");
    code_point = code_point * 16 + scanHexadecimalDigit();
  }
  if (!takeIf('}', '}')) failInEscape("missing '}'");
  text_.resize(start + utf8Length(code_point));
  writeUtf8(code_point, &text_[start]);
}

const char* Lexer::describe(Token token) {
  const char* spelling = spellingOf(token).data();
  return token < Token::EndOfChunk ? pushFormatted(state_, "'%s'", spelling) : spelling;
}

void Lexer::fail(const char* message) {
  char name[LUA_IDSIZE];
  formatChunkName(chunk_name_->view(), name);
  pushFormatted(state_, "%s:%d: %s", name, line_, message);
  throwStatus(state_, LUA_ERRSYNTAX);
}

void Lexer::failMeaning(const char* message) {
  if (kIsLua55) line_ = consumed_line_;
  fail(message);
}

void Lexer::failNear(const char* message, const char* place) {
  fail(pushFormatted(state_, "%s near %s", message, place));
}

void Lexer::failNearText(const char* message) {
  text_.push('\0');
  failNear(message, pushFormatted(state_, "'%s'", text_.begin()));
}

void Lexer::failInEscape(const char* message) {
  if (input_.peek() != Input::kEnd) take();
  failNearText(message);
}

void Lexer::failNearToken(const char* message) {
  if (token() <= Token::EndOfChunk) failNear(message, describe(token()));
  if (token() != Token::Stray) failNearText(message);
  const auto byte = static_cast<int>(value().integer);
  if (byte == 0) fail(message);
  failNear(message, pushFormatted(state_, byte >= ' ' && byte <= '~' ? "'%c'" : "'<\\%d>'", byte));
}

}  // namespace limb::vm
