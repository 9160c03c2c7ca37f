// Writes the text form; see text.h.
#include <bit>
#include <cstdio>

#include "dag/text/spelling.h"
#include "dag/text/text.h"

namespace limb::dag {

std::string spellingOf(std::string name) {
  for (char& letter : name) letter = static_cast<char>(letter | 0x20);
  return name;
}

std::string keywordOf(Traits traits, int64_t immediate) {
  const auto index = static_cast<uint64_t>(immediate);
  if (traits == Traits::Condition && index < kConditionCount) return kConditionNames[index];
  if (traits == Traits::Atomic && index < std::size(kAtomicNames)) return kAtomicNames[index];
  if (traits == Traits::Operation && index < kOpCount) return spellingOf(nameOf(static_cast<Op>(index)));
  return {};
}

Type defaultType(Op op, Type leading) {
  switch (infoOf(op).signature) {
    case Signature::Stores:
    case Signature::NoResult: return kVoid;
    case Signature::Address: return kI64;
    case Signature::Overflow: return leading.withLane(kBool);
    case Signature::Integers:
    case Signature::Floats:
    case Signature::Shift: return leading;
    case Signature::Other: break;
    default: return kVoid;
  }
  if (op == Op::Compare) return leading.withLane(kBool);
  if (op == Op::SumLanes) return kI64;
  if (op == Op::ExtractLane || op == Op::Reduce) return leading.lane();
  return op == Op::Call || op == Op::Output || op == Op::Bitcast || op == Op::Parts || op == Op::FloatConvert ? kVoid
                                                                                                              : leading;
}

bool isSibling(Op op, size_t index) {
  const Signature signature = infoOf(op).signature;
  return signature == Signature::Integers || signature == Signature::Floats || signature == Signature::Overflow ||
         op == Op::Compare || (op == Op::Select && index > 0);
}

Type defaultOperandType(Op op, size_t index, Type sibling) {
  return isSibling(op, index) && !sibling.isVoid() ? sibling : kI64;
}

std::string toText(Type type) {
  if (type.isVoid()) return "void";
  std::string text = type.isFloat() ? "f" : "i";
  text += std::to_string(type.bits);
  if (type.isVector()) text.append("x").append(std::to_string(type.lanes));
  return text;
}

namespace {

template <class... Arguments>
std::string format(const char* pattern, Arguments... arguments) {
  char buffer[40];
  std::snprintf(buffer, sizeof buffer, pattern, arguments...);
  return buffer;
}

std::string integerText(int64_t value) {
  return value > -100'000 && value < 100'000 ? std::to_string(value)
         : value < 0                         ? format("-0x%lx", -static_cast<uint64_t>(value))
                                             : format("0x%lx", value);
}

// A float in hexadecimal gives its bits.
std::string laneText(Type type, uint64_t bits) {
  if (type.isInteger()) return integerText(type.bits == 1 ? static_cast<int64_t>(bits) : signExtended(bits, type.bits));
  const double value =
      type.bits == 32 ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
  if (value != value) return format("0x%lx", bits);
  std::string text = format("%.*g", type.bits == 32 ? 9 : 17, value);
  if (text.find_first_of(".ei") == std::string::npos) text += ".0";
  return text;
}

std::string constantText(const Graph& graph, Ref ref) {
  const Type type = graph.typeOf(ref);
  if (int64_t value = 0; graph.isSmallConstant(ref, value)) {
    return type.bits > 64 ? integerText(value) : laneText(type, graph.laneOf(ref, 0));
  }
  std::string text;
  if (type.isVector()) {
    for (int lane = 0; lane < type.lanes; ++lane)
      text.append(lane == 0 ? "<" : ", ").append(laneText(type, graph.laneOf(ref, lane)));
    return text + ">";
  }
  const std::span<const uint64_t> words = graph.wordsOf(ref);
  for (size_t index = words.size(); index-- > 0;) {
    if (!text.empty() || words[index] != 0) text += format(text.empty() ? "0x%lx" : "%016lx", words[index]);
  }
  return text;
}

struct Printer {
  const Graph& graph;
  std::span<const std::string> param_names;
  std::string text;

  void name(Ref ref) {
    const bool is_param = ref < graph.size() && graph[ref].op == Op::Param;
    const auto number = static_cast<size_t>(is_param ? graph[ref].immediate : ref);
    text += '%';
    if (is_param && number < param_names.size()) {
      text += param_names[number];
    } else {
      text.append(is_param ? "p" : "").append(std::to_string(number));
    }
  }

  bool isConstant(Ref ref) const { return ref < graph.size() && graph.isConstant(ref); }
  Type typeOf(Ref ref) const { return ref < graph.size() ? graph.typeOf(ref) : kVoid; }

  void operands(const Node& node) {
    const std::span<const Ref> refs = graph.operandsOf(node);
    Type sibling;
    for (size_t index = 0; index < refs.size(); ++index) {
      if (isSibling(node.op, index) && !isConstant(refs[index])) sibling = typeOf(refs[index]);
    }
    for (size_t index = 0; index < refs.size(); ++index) {
      text += index == 0 ? " " : ", ";
      if (!isConstant(refs[index])) {
        name(refs[index]);
        continue;
      }
      const Type type = typeOf(refs[index]);
      if (type != defaultOperandType(node.op, index, sibling)) text.append(toText(type)).append(" ");
      text += constantText(graph, refs[index]);
    }
  }

  void attributes(const Node& node) {
    const Traits traits = graph.traitsOf(node.op);
    if (traits == Traits::Effects) {
      if (node.callEffects().reads != 0) text += format(" reads=0x%x", node.callEffects().reads);
      if (node.callEffects().writes != 0) text += format(" writes=0x%x", node.callEffects().writes);
    } else if (node.immediate != 0 && keywordOf(traits, node.immediate).empty()) {
      text.append(" #").append(integerText(node.immediate));
    }
    if (node.alias != 0) text += format(" alias=%d", node.alias);
    for (const FlagInfo& info : kFlagInfo) {
      if ((node.flags & info.flag) != 0) text.append(" ").append(info.name);
    }
  }

  void line(Ref ref) {
    const Node& node = graph[ref];
    if (!node.type.isVoid() || isDeferred(node.op)) {
      name(ref);
      text += " = ";
    }
    if (node.op == Op::Const) {
      text.append(toText(node.type)).append(" ").append(constantText(graph, ref));
      return;
    }
    text += spellingOf(graph.nameOf(node.op));
    const std::string keyword = keywordOf(graph.traitsOf(node.op), node.immediate);
    if (!keyword.empty()) text.append(" ").append(keyword);
    const std::span<const Ref> refs = graph.operandsOf(node);
    const size_t leading = node.op == Op::Select ? 1 : 0;
    // A type before a leading constant would be read as the result's, so that one is always given.
    const bool is_ambiguous = mayHaveResult(node.op) && !refs.empty() && isConstant(refs[0]) && typeOf(refs[0]) != kI64;
    if (is_ambiguous || node.type != defaultType(node.op, refs.empty() ? kVoid : typeOf(refs[leading]))) {
      text.append(" ").append(toText(node.type));
    }
    operands(node);
    attributes(node);
  }

  // Params whose numbers leave no gap go in the heading. Gives how many.
  int64_t heading(std::string_view trace_name) {
    text.append("trace @").append(trace_name).append("(");
    std::vector<Ref> params;
    for (Ref ref = 1; ref < graph.size(); ++ref) {
      const auto number = static_cast<size_t>(graph[ref].immediate);
      if (graph[ref].op != Op::Param || number >= graph.size()) continue;
      if (params.size() <= number) params.resize(number + 1);
      params[number] = ref;
    }
    size_t count = 0;
    for (; count < params.size() && params[count] != kNoRef; ++count) {
      if (count > 0) text += ", ";
      name(params[count]);
      text.append(": ").append(toText(graph.typeOf(params[count])));
    }
    text += ") {\n";
    return static_cast<int64_t>(count);
  }
};

}  // namespace

std::string nodeToText(const Graph& graph, Ref ref) {
  Printer printer{graph};
  printer.line(ref);
  return printer.text;
}

std::string toText(const Graph& graph, std::string_view name, std::span<const std::string> param_names) {
  Printer printer{graph, param_names};
  const int64_t listed = printer.heading(name);
  for (Ref ref = 1; ref < graph.size(); ++ref) {
    const Node& node = graph[ref];
    if (node.op == Op::Const || (node.op == Op::Param && node.immediate < listed)) continue;
    printer.text += "  ";
    printer.line(ref);
    printer.text += '\n';
  }
  return printer.text + "}\n";
}

}  // namespace limb::dag
