// Reads the text form; see text.h. After the first error it emits nothing more.
#include <bit>
#include <cstdlib>
#include <unordered_map>

#include "dag/text/spelling.h"
#include "dag/text/text.h"
#include "support/words.h"

namespace limb::dag {
namespace {

using Text = std::string_view;

bool isDigit(char letter) { return letter >= '0' && letter <= '9'; }

bool readType(Text word, Type& type) {
  if (word == "void") {
    type = kVoid;
    return true;
  }
  if (word.size() < 2 || (word[0] != 'i' && word[0] != 'f') || !isDigit(word[1])) return false;
  const std::string digits(word.substr(1));
  char* end = nullptr;
  const long bits = std::strtol(digits.c_str(), &end, 10);
  const long lanes = *end == 'x' ? std::strtol(end + 1, &end, 10) : 0;
  if (*end != 0 || bits < 1 || bits > (lanes > 0 ? 64 : kMaxIntegerBits) || lanes < 0 || lanes > 64) return false;
  if (lanes > 0 && !std::has_single_bit(static_cast<unsigned>(bits))) return false;
  type = {static_cast<uint16_t>(bits), word[0] == 'f' ? Kind::Float : Kind::Integer, static_cast<uint8_t>(lanes)};
  return type.isInteger() || bits == 32 || bits == 64;
}

bool readInteger(Text word, uint64_t* words, int count) {
  const bool negative = word.starts_with('-');
  word.remove_prefix(negative ? 1 : 0);
  const size_t base = word.starts_with("0x") ? 16 : 10;
  word.remove_prefix(base == 16 ? 2 : 0);
  support::fill(words, 0, count);
  for (const char letter : word) {
    const size_t digit = Text("0123456789abcdef").find(letter);
    if (digit >= base) return false;
    support::multiplyByWord(words, words, count, base, digit);
  }
  if (negative) support::negate(words, words, count);
  return !word.empty();
}

bool readLaneValue(Text word, Type type, uint64_t* words) {
  if (type.isInteger() || word.starts_with("0x")) return readInteger(word, words, type.lane().wordCount());
  const std::string digits(word);
  char* end = nullptr;
  words[0] = type.bits == 32 ? std::bit_cast<uint32_t>(std::strtof(digits.c_str(), &end))
                             : std::bit_cast<uint64_t>(std::strtod(digits.c_str(), &end));
  return !word.empty() && *end == 0;
}

class Parser {
 public:
  Parser(Text text, Builder& builder) : rest_(text), builder_(builder) { advance(); }

  ParsedTrace run() {
    while (accept("\n")) {
    }
    heading();
    while (ok() && !accept("}")) {
      if (!accept("\n")) statement();
    }
    return result_;
  }

 private:
  // A name, or a constant whose type may not be known yet.
  struct Argument {
    Ref ref = kNoRef;
    Type type;
    std::vector<Text> lanes;
  };

  bool ok() const { return result_.error.empty(); }

  void fail(const char* expected) {
    if (!ok()) return;
    result_.error.append("line ").append(std::to_string(line_)).append(": expected ").append(expected);
    result_.error.append(", not '").append(word_ == "\n" ? "the end of the line" : word_).append("'");
  }

  void advance() {
    constexpr Text kPunctuation = "\n(){}<>,:=#";
    line_ += word_ == "\n";
    while (rest_.starts_with(' ') || rest_.starts_with('\t')) rest_.remove_prefix(1);
    if (rest_.starts_with(';')) rest_.remove_prefix(rest_.substr(0, rest_.find('\n')).size());
    const bool is_punctuation = !rest_.empty() && kPunctuation.find(rest_[0]) != Text::npos;
    word_ = rest_.substr(0, is_punctuation ? 1 : rest_.find_first_of("\n(){}<>,:=#; \t"));
    rest_.remove_prefix(word_.size());
  }

  Text take() {
    const Text word = word_;
    advance();
    return word;
  }

  bool accept(Text word) {
    if (word_ != word) return false;
    advance();
    return true;
  }

  void expect(const char* word) {
    if (!accept(word)) fail(word[0] == '\n' ? "the end of the line" : word);
  }

  bool acceptType(Type& type) {
    if (!readType(word_, type)) return false;
    advance();
    return true;
  }

  int64_t number() {
    uint64_t value = 0;
    if (!readInteger(word_, &value, 1)) fail("a number");
    advance();
    return static_cast<int64_t>(value);
  }

  void heading() {
    expect("trace");
    if (!word_.starts_with('@')) return fail("the trace's name");
    result_.name = take().substr(1);
    expect("(");
    while (ok() && !accept(")")) {
      if (!result_.param_names.empty()) expect(",");
      if (!word_.starts_with('%')) return fail("a name");
      const Text name = take();
      expect(":");
      Type type;
      if (!acceptType(type)) return fail("a type");
      names_[name] = builder_.emit(Op::Param, type, kNoRef, kNoRef, kNoRef, std::ssize(result_.param_names));
      result_.param_names.emplace_back(name.substr(1));
    }
    expect("{");
  }

  bool startsArgument() const {
    Type ignored;
    return !word_.empty() && (Text("%<-").find(word_[0]) != Text::npos || isDigit(word_[0]) || word_ == "inf" ||
                              word_ == "nan" || readType(word_, ignored));
  }

  Argument argument() {
    Argument result;
    if (word_.starts_with('%')) {
      const auto found = names_.find(word_);
      if (found == names_.end()) fail("a name that is defined");
      advance();
      return ok() ? Argument{found->second, builder_.typeOf(found->second)} : result;
    }
    acceptType(result.type);
    const bool has_lanes = accept("<");
    do {
      result.lanes.push_back(take());
    } while (has_lanes && accept(","));
    if (has_lanes) expect(">");
    return result;
  }

  Ref constant(const Argument& argument, Type type) {
    const size_t given = argument.lanes.size();
    uint64_t words[kMaxWords] = {};
    bool valid = !type.isVoid() && (given == 1 || given == type.lanes);
    if (valid && !type.isVector()) valid = readLaneValue(argument.lanes[0], type, words);
    for (int lane = 0; valid && lane < type.lanes; ++lane) {
      uint64_t value = 0;
      valid = readLaneValue(argument.lanes[given == 1 ? 0 : lane], type, &value);
      writeLane(words, type, lane, value);
    }
    if (valid) return builder_.constantWords(type, words);
    word_ = argument.lanes[0];
    fail("a constant of the operand's type");
    return kNoRef;
  }

  void opcode(Node& node) {
    const Graph& graph = builder_.graph();
    const auto is_named = [&](Op op) { return graph.hasMeaning(op) && spellingOf(graph.nameOf(op)) == word_; };
    int code = static_cast<int>(Op::Const) + 1;
    while (code < kOpCount && !is_named(static_cast<Op>(code))) ++code;
    if (code == kOpCount) return fail("an opcode");
    node.op = static_cast<Op>(code);
    advance();
    const Traits traits = graph.traitsOf(node.op);
    if (keywordOf(traits, 0).empty()) return;
    for (; !accept(keywordOf(traits, node.immediate)); ++node.immediate) {
      if (keywordOf(traits, node.immediate + 1).empty()) return fail("a condition or an operation");
    }
  }

  Flags flag() {
    for (const FlagInfo& info : kFlagInfo) {
      if (accept(info.name)) return info.flag;
    }
    fail("an attribute");
    return 0;
  }

  void attribute(Node& node) {
    if (accept("#")) {
      node.immediate = number();
    } else if (accept("alias")) {
      expect("=");
      const int64_t alias = number();
      if (alias < 0 || alias > 31) fail("an alias class below 32");
      node.alias = alias;
    } else if (word_ == "reads" || word_ == "writes") {
      CallEffects effects = node.callEffects();
      AliasSet& set = take() == "reads" ? effects.reads : effects.writes;
      expect("=");
      set = number();
      node.immediate = std::bit_cast<int64_t>(effects);
    } else {
      node.flags |= flag();
    }
  }

  Ref operation() {
    Node node;
    opcode(node);
    const bool has_type = mayHaveResult(node.op) && acceptType(node.type);
    std::vector<Argument> arguments;
    for (bool more = startsArgument(); ok() && more; more = accept(",")) arguments.push_back(argument());
    if (!isList(node.op) && arguments.size() != infoOf(node.op).operand_count) fail("another number of operands");
    while (ok() && word_ != "\n") attribute(node);

    Type sibling = defaultType(node.op, node.type) == node.type && node.op != Op::Compare ? node.type : kVoid;
    for (size_t index = 0; index < arguments.size(); ++index) {
      if (isSibling(node.op, index) && !arguments[index].type.isVoid()) sibling = arguments[index].type;
    }
    std::vector<Ref> operands;
    for (const Argument& each : arguments) {
      const Type type = each.type.isVoid() ? defaultOperandType(node.op, operands.size(), sibling) : each.type;
      operands.push_back(each.lanes.empty() ? each.ref : constant(each, type));
    }
    if (!ok()) return kNoRef;
    const size_t leading = node.op == Op::Select ? 1 : 0;
    if (!has_type) node.type = defaultType(node.op, operands.empty() ? kVoid : builder_.typeOf(operands[leading]));
    return builder_.emitList(node, operands);
  }

  void statement() {
    Text name;
    if (word_.starts_with('%')) {
      name = take();
      expect("=");
    }
    if (startsArgument()) {
      const Argument value = argument();
      names_[name] = value.lanes.empty() ? value.ref : constant(value, value.type.isVoid() ? kI64 : value.type);
    } else {
      const Ref ref = operation();
      names_[name] = ref;
    }
    expect("\n");
  }

  Text rest_;
  Text word_;
  int line_ = 1;
  Builder& builder_;
  std::unordered_map<Text, Ref> names_;
  ParsedTrace result_;
};

}  // namespace

ParsedTrace parse(std::string_view text, Builder& builder) { return Parser(text, builder).run(); }

}  // namespace limb::dag
