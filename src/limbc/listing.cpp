// See listing.h.
#include "limbc/listing.h"

#include <algorithm>
#include <cctype>
#include <cstdio>
#include <string>
#include <utility>

#include "vm/bytecode/encoding.h"
#include "vm/debug/debug_info.h"
#include "vm/object/number.h"
#include "vm/object/string.h"
#include "vm/table/metamethod.h"

namespace limb::limbc {
namespace {

using namespace vm;
using enum Opcode;

// A row's letters stand for fields, with `b` and `c` for B and C when they are signed. `k` is the bit as a number, and
// `'` the same as a letter. A comment's letters are explained in Line::comment.
struct Layout {
  Opcode opcode;
  const char* operands;
  const char* comment = "";
};

// clang-format off
constexpr Layout kLayouts[] = {
    {LoadK, "A X", "X"}, {LoadKX, "A", "E"}, {LoadNil, "A B", "n"}, {GetUpval, "A B", "u"}, {SetUpval, "A B", "u"},
    {GetTabUp, "A B C", "uC"}, {GetField, "A B C", "C"}, {SetTabUp, "A B C'", "UBk"}, {SetTable, "A B C'", "k"},
    {SetI, "A B C'", "k"}, {SetField, "A B C'", "Bk"}, {NewTable, kIsLua55 ? "A B C'" : "A B C", "w"}, {Self, "A B C'", "k"},
    {AddI, "A B c"}, {ShrI, "A B c"}, {ShlI, "A B c"}, {MmBin, "A B C", "m"}, {MmBinI, "A b C k", "mf"},
    {MmBinK, "A B C k", "mBf"}, {Jmp, "J", "j"}, {Eq, "A B k"}, {Lt, "A B k"}, {Le, "A B k"}, {EqK, "A B k", "B"},
    {EqI, "A b k"}, {LtI, "A b k"}, {LeI, "A b k"}, {GtI, "A b k"}, {GeI, "A b k"}, {Test, "A k"}, {TestSet, "A B k"},
    {Call, "A B C", "io"}, {TailCall, "A B C'", "t"}, {Return, "A B C'", "r"}, {Return0, ""}, {ForLoop, "A X", "<"},
    {ForPrep, "A X", "x"}, {TForPrep, "A X", ">"}, {TForLoop, "A X", "<"}, {SetList, kIsLua55 ? "A B C'" : "A B C", "W"},
    {Closure, "A X", "p"}, {Vararg, kIsLua55 ? "A B C'" : "A C", "o"}, {RequireUnset, "A X", "g"},
};
// clang-format on

// The others show each operand that they have.
std::string plainOperands(const OpcodeInfo& info) {
  if (info.format == OperandFormat::AsBx) return "A S";
  if (info.format == OperandFormat::Ax) return "Z";
  return std::string("A") + (info.b != OperandRole::None ? " B" : "") + (info.c != OperandRole::None ? " C" : "");
}

std::string quoted(std::string_view text) {
  constexpr std::string_view kSpecial = "\"\\\a\b\f\n\r\t\v";
  constexpr std::string_view kEscapes = "\"\\abfnrtv";
  std::string result = "\"";
  for (const char byte : text) {
    char digits[8];
    std::snprintf(digits, sizeof digits, "\\%03d", static_cast<uint8_t>(byte));
    const size_t special = kSpecial.find(byte);
    result += special != std::string_view::npos               ? std::string{'\\', kEscapes[special]}
              : std::isprint(static_cast<uint8_t>(byte)) != 0 ? std::string(1, byte)
                                                              : digits;
  }
  return result + "\"";
}

std::string textOf(const Value& constant) {
  if (constant.isString()) return quoted(constant.string->view());
  if (!constant.isNumber()) return constant.isNil() ? "nil" : constant.isFalsy() ? "false" : "true";
  char text[kMaxNumberText];
  return {text, formatNumber(constant, text)};
}

const char* nameOr(const String* name, const char* otherwise) { return name != nullptr ? name->data() : otherwise; }

std::string addressOf(const void* object) {
  char text[kMaxNumberText];
  return {text, formatAddress(object, text)};
}

class Line {
 public:
  Line(const Prototype& prototype, int pc)
      : prototype_(prototype), pc_(pc), code_(asListed(prototype, {prototype.code[pc]})) {}

  void print() const {
    const OpcodeInfo& info = infoOf(code_.opcode());
    const Layout* layout = std::ranges::find(kLayouts, code_.opcode(), &Layout::opcode);
    const bool has_row = layout != std::end(kLayouts);
    const int line = lineAt(&prototype_, pc_);
    std::string text;
    for (const char letter : has_row ? layout->operands : plainOperands(info)) text += operand(letter);
    const char* separator = "\t; ";
    for (const char letter : std::string_view(has_row ? layout->comment : info.c == OperandRole::Constant ? "C" : "")) {
      if (const std::string part = comment(letter); !part.empty()) text += std::exchange(separator, " ") + part;
    }
    std::printf("\t%d\t[%s]\t%-9s\t%s\n", pc_ + 1, line > 0 ? std::to_string(line).c_str() : "-", info.mnemonic,
                text.c_str());
  }

 private:
  std::string operand(char letter) const {
    constexpr std::string_view kLetters = "ABCbckXSZJ";
    const int fields[] = {code_.a(),         code_.b(),  code_.c(),   code_.sb(), code_.sc(),
                          code_.k() ? 1 : 0, code_.bx(), code_.sbx(), code_.ax(), code_.sj()};
    if (letter == '\'') return code_.k() ? "k" : "";
    return letter == ' ' ? " " : std::to_string(fields[kLetters.find(letter)]);
  }

  std::string constant(int index) const {
    return index < prototype_.constants.size ? textOf(prototype_.constants[index]) : "?";
  }
  std::string upvalue(int index) const {
    return index < prototype_.upvalues.size ? nameOr(prototype_.upvalues[index].name, "-") : "?";
  }
  std::string target(int offset) const { return "to " + std::to_string(pc_ + 2 + offset); }
  static std::string values(int operand, const char* way) {
    return (operand == 0 ? "all" : std::to_string(operand - 1)) + way;
  }
  Bytecode next() const { return {prototype_.code[std::min(pc_ + 1, prototype_.code.size - 1)]}; }

  std::string comment(char letter) const {
    switch (letter) {
      case 'B': return constant(code_.b());
      case 'C': return constant(code_.c());
      case 'X': return constant(code_.bx());
      case 'E': return constant(next().ax());
      case 'k': return code_.k() ? constant(code_.c()) : "";
      case 'g': return code_.bx() != 0 ? constant(code_.bx() - 1) : "?";
      case 'U': return upvalue(code_.a());
      case 'u': return upvalue(code_.b());
      case 'w': return std::to_string(code_.wideC(next()));
      case 'W': return code_.k() ? std::to_string(code_.wideC(next())) : "";
      case 'm':
        return code_.c() < static_cast<int>(Metamethod::Count) ? metamethodName(static_cast<Metamethod>(code_.c()))
                                                               : "?";
      case 'f': return code_.k() ? "flip" : "";
      case 'j': return target(code_.sj());
      case '<': return target(-code_.bx());
      case '>': return target(code_.bx());
      case 'x': return "exit " + target(code_.bx() + 1);
      case 'n': return values(code_.b() + 2, " out");
      case 'i': return values(code_.b(), " in");
      case 't': return std::to_string(code_.b() - 1) + " in";
      case 'o': return values(code_.c(), " out");
      case 'r': return values(code_.b(), " out");
      default: return addressOf(prototype_.children[code_.bx()]);
    }
  }

  const Prototype& prototype_;
  int pc_;
  Bytecode code_;
};

std::string counted(int count, const char* noun, const char* mark = "") {
  return std::to_string(count) + mark + " " + noun + (count == 1 ? "" : "s");
}

void printHeading(const Prototype& prototype) {
  const char* source = nameOr(prototype.source, "=?");
  const char* place = source[0] == '@' || source[0] == '=' ? source + 1
                      : source[0] == LUA_SIGNATURE[0]      ? "(bstring)"
                                                           : "(string)";
  std::printf("\n%s <%s:%d,%d> (%s at %s)\n", prototype.first_line == 0 ? "main" : "function", place,
              prototype.first_line, prototype.last_line, counted(prototype.code.size, "instruction").c_str(),
              addressOf(&prototype).c_str());
  std::printf("%s, %s, %s, %s, %s, %s\n",
              counted(prototype.parameter_count, "param", prototype.is_vararg ? "+" : "").c_str(),
              counted(prototype.listed_frame_size, "slot").c_str(), counted(prototype.upvalues.size, "upvalue").c_str(),
              counted(prototype.locals.size, "local").c_str(), counted(prototype.constants.size, "constant").c_str(),
              counted(prototype.children.size, "function").c_str());
}

void printLists(const Prototype& prototype) {
  const auto heading = [&prototype](const char* name, int size) {
    std::printf("%s (%d) for %s:\n", name, size, addressOf(&prototype).c_str());
  };
  heading("constants", prototype.constants.size);
  for (int index = 0; const Value& value : prototype.constants) {
    const char type = value.isString()    ? 'S'
                      : value.isFloat()   ? 'F'
                      : value.isInteger() ? 'I'
                      : value.isNil()     ? 'N'
                                          : 'B';
    std::printf("\t%d\t%c\t%s\n", index++, type, textOf(value).c_str());
  }
  heading("locals", prototype.locals.size);
  for (int index = 0; const LocalVariable& local : prototype.locals)
    std::printf("\t%d\t%s\t%d\t%d\n", index++, nameOr(local.name, "-"), local.start_pc + 1, local.end_pc + 1);
  heading("upvalues", prototype.upvalues.size);
  for (int index = 0; const UpvalueDescription& upvalue : prototype.upvalues)
    std::printf("\t%d\t%s\t%d\t%d\n", index++, nameOr(upvalue.name, "-"), upvalue.in_stack ? 1 : 0, upvalue.index);
}

}  // namespace

void printListing(const Prototype& prototype, bool is_full) {
  printHeading(prototype);
  for (int pc = 0; pc < prototype.code.size; ++pc) Line(prototype, pc).print();
  if (is_full) printLists(prototype);
  for (const Prototype* child : prototype.children) printListing(*child, is_full);
}

}  // namespace limb::limbc
