// The code of inline assembly, in Intel's syntax. See template.h.
#include <algorithm>
#include <bit>
#include <cctype>
#include <charconv>
#include <map>
#include <utility>

#include "isel/x64/assembly/template.h"

namespace limb::isel {
namespace {

constexpr size_t kLongestCode = 65536;

struct Sized {
  std::string_view name;
  int size;
};

constexpr std::string_view kWordRegisters[] = {"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"};
constexpr std::string_view kByteRegisters[] = {"al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil"};
constexpr std::string_view kHighByteRegisters[] = {"ah", "ch", "dh", "bh"};
constexpr Sized kNumberedEndings[] = {{"", 8}, {"d", 4}, {"w", 2}, {"b", 1}};
constexpr Sized kVectorRegisters[] = {{"xmm", 16}, {"ymm", 32}, {"zmm", 64}};
constexpr Sized kModifiers[] = {{"b", 1}, {"w", 2}, {"k", 4}, {"q", 8}, {"x", 16}, {"t", 32}, {"g", 64}};
constexpr Sized kMemorySizes[] = {{"byte", 1},   {"word", 2},     {"dword", 4},    {"qword", 8},
                                  {"oword", 16}, {"xmmword", 16}, {"ymmword", 32}, {"zmmword", 64}};
constexpr Sized kPrefixes[] = {{"lock", Line::kLock},
                               {"rep", Line::kRepeat},
                               {"repe", Line::kRepeat},
                               {"repz", Line::kRepeat},
                               {"repne", Line::kRepeatUnlessEqual},
                               {"repnz", Line::kRepeatUnlessEqual}};

int sizeIn(std::span<const Sized> table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Sized::name);
  return found != table.end() ? found->size : 0;
}

int placeIn(std::span<const std::string_view> table, std::string_view name) {
  const auto found = std::ranges::find(table, name);
  return found != table.end() ? static_cast<int>(found - table.begin()) : -1;
}

// Takes the digits from the start of the text. -1 if there are none.
int takeNumber(std::string_view& text) {
  uint16_t number = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), number);
  text = {end, text.end()};
  return problem == std::errc() ? number : -1;
}

Name registerAt(int reg, int size) { return {.reg = static_cast<Register>(reg), .size = size}; }

// A label that is a number may be defined again. `1b` is the last so far, and `1f` the next.
class Labels {
 public:
  int define(const std::string& name) {
    const bool is_number = std::isdigit(name[0]) != 0;
    Label& label = find(is_number ? name + "#" + std::to_string(++definitions_[name]) : name);
    if (std::exchange(label.is_defined, true)) throw Mistake{"the label '" + name + "' is defined twice"};
    return label.number;
  }
  int use(const std::string& name) {
    if (std::isdigit(name[0]) == 0) return find(name).number;
    const std::string number = name.substr(0, name.size() - 1);
    return find(number + "#" + std::to_string(definitions_[number] + (name.back() == 'f' ? 1 : 0))).number;
  }
  int finish() const {
    for (const auto& [name, label] : labels_) {
      if (!label.is_defined)
        throw Mistake{"'" + name.substr(0, name.find('#')) + "' is neither a register nor a label"};
    }
    return static_cast<int>(labels_.size());
  }

 private:
  struct Label {
    int number;
    bool is_defined = false;
  };
  Label& find(const std::string& name) {
    return labels_.try_emplace(name, Label{static_cast<int>(labels_.size())}).first->second;
  }

  std::map<std::string, Label> labels_;
  std::map<std::string, int> definitions_;
};

class LineParser {
 public:
  LineParser(std::string_view text, Template& assembly, Labels& labels)
      : text_(text), rest_(text), assembly_(assembly), labels_(labels) {}

  void run() {
    std::string word = takeWord();
    for (; !word.empty() && accept(':'); word = takeWord())
      assembly_.lines.push_back({word + ":", labels_.define(word)});
    if (word.empty() && isAtEnd()) return;
    line_.text = text_.substr(text_.find_first_not_of(" \t"));
    for (; sizeIn(kPrefixes, word) != 0; word = takeWord()) line_.prefixes |= sizeIn(kPrefixes, word);
    if (word.empty()) fail("an instruction is expected");
    line_.mnemonic = word;
    for (bool has_more = !isAtEnd(); has_more; has_more = accept(',')) {
      line_.items.push_back(item());
      while (accept('{')) decoration();
    }
    if (!isAtEnd()) fail("a comma is expected");
    checkHighBytes();
    assembly_.lines.push_back(line_);
  }

 private:
  [[noreturn]] void fail(const std::string& cause) const {
    throw Mistake{cause + " in '" + std::string(text_.substr(text_.find_first_not_of(" \t"))) + "'"};
  }

  bool isAtEnd() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r"), rest_.size()));
    return rest_.empty();
  }
  bool accept(char symbol) {
    const bool is_there = !isAtEnd() && rest_[0] == symbol;
    if (is_there) rest_.remove_prefix(1);
    return is_there;
  }
  std::string takeWord() {
    std::string word;
    for (isAtEnd();
         !rest_.empty() && (std::isalnum(static_cast<uint8_t>(rest_[0])) != 0 || rest_[0] == '_' || rest_[0] == '.');
         rest_.remove_prefix(1))
      word += static_cast<char>(rest_[0] >= 'A' && rest_[0] <= 'Z' ? rest_[0] | 0x20 : rest_[0]);
    return word;
  }

  static bool parseNumber(std::string_view word, int64_t& number) {
    const int base = word.starts_with("0x") ? 16 : word.starts_with("0b") && word.size() > 2 ? 2 : 10;
    uint64_t bits = 0;
    const auto [end, problem] = std::from_chars(word.begin() + (base != 10 ? 2 : 0), word.end(), bits, base);
    number = static_cast<int64_t>(bits);
    return problem == std::errc() && end == word.end();
  }

  // After the `%`: perhaps a modifier, the operand's number, and perhaps a dot and which of its parts.
  Name operandName() {
    const std::string word = takeWord();
    const int size = sizeIn(kModifiers, word.substr(0, 1));
    std::string_view rest = std::string_view(word).substr(size != 0 ? 1 : 0);
    const int operand = takeNumber(rest);
    const bool has_dot = rest.starts_with('.');
    rest.remove_prefix(has_dot ? 1 : 0);
    const int offset = has_dot ? takeNumber(rest) : 0;
    std::vector<Part>& parts = assembly_.parts;
    const auto index = static_cast<int>(std::ranges::find(parts, operand, &Part::operand) - parts.begin()) + offset;
    if (!rest.empty() || offset < 0 || index >= std::ssize(parts) || parts[index].operand != operand)
      fail("there is no operand %" + word);
    Part& part = parts[index];
    if (part.flag != Flag::Always) fail("%" + word + " is a flag");
    if (size > 8 && part.bank != Bank::Vector) fail("%" + word + " is not in a vector register");
    const Name name{.part = index, .size = size != 0 ? size : part.size};
    part.widest_use = std::max(part.widest_use, name.size);
    return name;
  }

  Name registerOnly(const Name& name) {
    if (name.part < 0) return name;
    Part& part = assembly_.parts[name.part];
    if (!part.may_be_register) fail("operand " + std::to_string(part.operand) + " must be in a register");
    part.may_be_memory = part.may_be_immediate = false;
    return name;
  }

  // One term of an address: a number, a register, or a register times a scale.
  void addressTerm(Item& memory, bool is_negative) {
    const bool is_operand = accept('%');
    const std::string word = is_operand ? "" : takeWord();
    const Name name = is_operand ? operandName() : findRegister(word);
    int64_t number = 0;
    if (!name.exists() && !parseNumber(word, number)) fail("an address has registers and numbers, not '" + word + "'");
    memory.number = static_cast<int64_t>(static_cast<uint64_t>(memory.number) +
                                         (is_negative ? 0 - static_cast<uint64_t>(number) : number));
    if (!name.exists()) return;
    const bool is_scaled = accept('*');
    int64_t scale = 1;
    if (is_scaled &&
        (!parseNumber(takeWord(), scale) || scale > 8 || !std::has_single_bit(static_cast<uint64_t>(scale))))
      fail("a scale is 1, 2, 4 or 8");
    const bool is_constant = is_operand && assembly_.parts[name.part].isConstant() && !is_scaled;
    Name& place = is_constant                                          ? memory.displacement
                  : is_scaled || memory.name.exists() || name.size > 8 ? memory.index
                                                                       : memory.name;
    if (place.exists() || is_negative) fail("the address is not base + index * scale + number");
    place = is_constant ? name : registerOnly(name);
    if (is_scaled) memory.shift = std::countr_zero(static_cast<uint64_t>(scale));
  }

  Item address(Item memory) {
    for (bool is_negative = accept('-');; is_negative = accept('-')) {
      addressTerm(memory, is_negative);
      if (accept(']')) return memory;
      if (!accept('+') && !rest_.starts_with('-')) fail("a ']' is expected");
    }
  }

  Item item() {
    if (accept('%')) return {Item::Sort::Name, operandName()};
    const bool is_negative = accept('-');
    std::string word = takeWord();
    if (int64_t number = 0; parseNumber(word, number))
      return {.sort = Item::Sort::Number,
              .number = is_negative ? static_cast<int64_t>(0 - static_cast<uint64_t>(number)) : number};
    Item memory{.sort = Item::Sort::Memory, .size = sizeIn(kMemorySizes, word)};
    if (memory.size != 0 && (word = takeWord()) == "ptr") word = takeWord();
    if ((word == "fs" || word == "gs") && accept(':')) memory.segment = std::exchange(word, "")[0];
    if (word.empty() && !is_negative && accept('[')) return address(memory);
    if (word.empty() || is_negative || memory.size != 0) fail("an operand is expected");
    const Name name = findRegister(word);
    return name.exists() ? Item{Item::Sort::Name, name} : Item{.sort = Item::Sort::Label, .number = labels_.use(word)};
  }

  // Of AVX-512: `{k1}`, `{z}` or `{1to8}`.
  void decoration() {
    const bool is_operand = accept('%');
    const std::string word = is_operand ? "" : takeWord();
    std::string_view lanes = word.starts_with("1to") ? std::string_view(word).substr(3) : "";
    if (word == "z") {
      line_.prefixes |= Line::kZeroes;
    } else if (!lanes.empty()) {
      line_.items.back().broadcast = takeNumber(lanes);
    } else {
      line_.mask = is_operand ? registerOnly(operandName()) : findRegister(word);
      if (!line_.mask.exists()) fail("'{" + word + "}' is unknown");
    }
    if (!accept('}')) fail("a '}' is expected");
  }

  // `ah` cannot be in one instruction with most of the registers that an operand might get.
  void checkHighBytes() const {
    const auto is_high = [](const Item& each) { return each.name.is_high_byte; };
    const auto is_free = [this](const Name& name) {
      return name.part >= 0 && assembly_.parts[name.part].fixed == kNoRegister &&
             !assembly_.parts[name.part].isConstant();
    };
    const auto has_free = [&](const Item& each) { return is_free(each.name) || is_free(each.index); };
    if (std::ranges::any_of(line_.items, is_high) && std::ranges::any_of(line_.items, has_free))
      fail("a high byte goes only with fixed registers");
  }

  std::string_view text_;
  std::string_view rest_;
  Template& assembly_;
  Labels& labels_;
  Line line_;
};

}  // namespace

Name findRegister(std::string_view name) {
  if (const int reg = placeIn(kWordRegisters, name); reg >= 0) return registerAt(reg, 2);
  if (const int reg = placeIn(kByteRegisters, name); reg >= 0) return registerAt(reg, 1);
  if (const int reg = placeIn(kHighByteRegisters, name); reg >= 0)
    return {.reg = static_cast<Register>(reg), .size = 1, .is_high_byte = true};
  if (name.size() < 2) return {};
  if (const int reg = placeIn(kWordRegisters, name.substr(1)); reg >= 0 && (name[0] == 'e' || name[0] == 'r'))
    return registerAt(reg, name[0] == 'e' ? 4 : 8);
  const int vector_size = sizeIn(kVectorRegisters, name.substr(0, 3));
  std::string_view rest = name.substr(vector_size != 0 ? 3 : 1);
  const int number = takeNumber(rest);
  if (vector_size != 0)
    return number >= 0 && number < 32 && rest.empty() ? registerAt(kXmm0 + number, vector_size) : Name{};
  if (name[0] == 'k') return number >= 0 && number < 8 && rest.empty() ? registerAt(kK0 + number, 8) : Name{};
  return name[0] == 'r' && number >= 8 && number < 16 ? registerAt(number, sizeIn(kNumberedEndings, rest)) : Name{};
}

void parseCode(std::string_view code, Template& result) {
  if (code.size() > kLongestCode) throw Mistake{"the code is longer than " + std::to_string(kLongestCode) + " bytes"};
  Labels labels;
  for (size_t start = 0; start < code.size();) {
    size_t end = std::min(code.find_first_of("\n;#", start), code.size());
    LineParser(code.substr(start, end - start), result, labels).run();
    if (end < code.size() && code[end] == '#') end = std::min(code.find('\n', end), code.size());
    start = end + 1;
  }
  result.label_count = labels.finish();
}

}  // namespace limb::isel
