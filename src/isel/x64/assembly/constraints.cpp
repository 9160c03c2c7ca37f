// The constraints of inline assembly, such as "=r,0,rm,~{rcx}". See template.h.
#include <algorithm>
#include <bit>
#include <charconv>

#include "isel/x64/assembly/template.h"

namespace limb::isel {
namespace {

using support::AssemblyValue;
using support::Carrier;

struct FlagName {
  std::string_view name;
  Flag flag;
};

// Each may also have an `n` before it.
// clang-format off
constexpr FlagName kFlags[] = {
    {"o", Flag::Overflow}, {"b", Flag::Below}, {"c", Flag::Below}, {"ae", Flag::AboveEqual}, {"e", Flag::Equal}, {"z", Flag::Equal},
    {"be", Flag::BelowEqual}, {"a", Flag::Above}, {"s", Flag::Sign}, {"p", Flag::Parity}, {"l", Flag::Less},
    {"ge", Flag::GreaterEqual}, {"le", Flag::LessEqual}, {"g", Flag::Greater},
};
// clang-format on

constexpr std::string_view kFixedLetters = "acdb  SD";  // by register
constexpr std::string_view kFlagClobbers[] = {"cc", "flags", "eflags", "dirflag", "fpsr"};
constexpr int kWidestVectorBits = 512;

// What one constraint allows.
struct Allowed {
  bool banks[3] = {};
  Register fixed[2] = {kNoRegister, kNoRegister};  // the second for the upper word of `A`
  int tied_to = -1;                                // an operand
  Flag flag = Flag::Always;
  bool is_early = false;
  bool memory = false;
  bool immediate = false;

  bool has(Bank bank) const { return banks[static_cast<int>(bank)]; }
  bool hasClass() const { return has(Bank::General) || has(Bank::Vector) || has(Bank::Mask); }
};

[[noreturn]] void fail(std::string_view constraint, const std::string& cause) {
  throw Mistake{"constraint '" + std::string(constraint) + "' " + cause};
}

Register namedRegister(std::string_view constraint, std::string_view name) {
  const Name found = findRegister(name);
  if (!found.exists() || found.is_high_byte) fail(constraint, "names no register");
  if (found.reg == kRsp || found.reg == kContextRegister)
    fail(constraint, "names a register that Limb keeps for itself");
  return found.reg;
}

Flag namedFlag(std::string_view constraint, std::string_view name) {
  const bool is_negated = name.starts_with('n');
  const FlagName* found = std::ranges::find(kFlags, name.substr(is_negated ? 1 : 0), &FlagName::name);
  if (found == std::end(kFlags)) fail(constraint, "names no condition");
  return is_negated ? opposite(found->flag) : found->flag;
}

void allowLetter(std::string_view constraint, char letter, Allowed& allowed) {
  const auto is_among = [letter](std::string_view letters) { return letters.find(letter) != std::string_view::npos; };
  if (!is_among("rqgxvkminA&") && (letter == ' ' || !is_among(kFixedLetters)))
    fail(constraint, std::string("has the unknown letter '") + letter + "'");
  allowed.banks[static_cast<int>(Bank::General)] |= is_among("rqg");
  allowed.banks[static_cast<int>(Bank::Vector)] |= is_among("xv");
  allowed.banks[static_cast<int>(Bank::Mask)] |= letter == 'k';
  allowed.memory |= is_among("mg");
  allowed.immediate |= is_among("ing");
  allowed.is_early |= letter == '&';
  if (letter == 'A') allowed.fixed[0] = kRax, allowed.fixed[1] = kRdx;
  if (is_among(kFixedLetters) && allowed.fixed[0] == kNoRegister) allowed.fixed[0] = kFixedLetters.find(letter);
}

Allowed parseAllowed(std::string_view constraint, bool is_result) {
  if (constraint.starts_with('+')) fail(constraint, "is not supported: tie an argument to the result with a digit");
  if (constraint.starts_with('=') != is_result)
    fail(constraint, is_result ? "is for a result, and needs '='" : "is for an argument, and can have no '='");
  Allowed allowed;
  std::string_view rest = constraint.substr(is_result ? 1 : 0);
  if (!is_result && !rest.empty() && std::from_chars(rest.begin(), rest.end(), allowed.tied_to).ptr == rest.end() &&
      allowed.tied_to >= 0)
    return allowed;
  if (rest.starts_with("{@cc") && rest.ends_with('}')) rest = rest.substr(1, rest.size() - 2);
  if (is_result && rest.starts_with("@cc")) return {.flag = namedFlag(constraint, rest.substr(3))};
  while (!rest.empty()) {
    const size_t end = rest[0] == '{' ? rest.find('}') : 0;
    if (end == std::string_view::npos) fail(constraint, "lacks a '}'");
    end != 0 ? void(allowed.fixed[0] = namedRegister(constraint, rest.substr(1, end - 1)))
             : allowLetter(constraint, rest[0], allowed);
    rest.remove_prefix(end + 1);
  }
  if (allowed.hasClass()) allowed.fixed[0] = allowed.fixed[1] = kNoRegister;
  if (is_result) allowed.immediate = false;
  if (allowed.is_early && !is_result) fail(constraint, "is for an argument, and can have no '&'");
  if (!allowed.hasClass() && allowed.fixed[0] == kNoRegister && !allowed.memory && !allowed.immediate)
    fail(constraint, "allows nothing");
  return allowed;
}

// Of several, the one that the value is in already.
Bank bankFor(const Allowed& allowed, const AssemblyValue& value) {
  if (allowed.fixed[0] != kNoRegister) return bankOf(allowed.fixed[0]);
  const Bank natural = value.prefers_vector ? Bank::Vector : Bank::General;
  if (allowed.has(natural) || !allowed.hasClass()) return natural;
  return allowed.has(Bank::General) ? Bank::General : allowed.has(Bank::Vector) ? Bank::Vector : Bank::Mask;
}

Part partFor(const Allowed& allowed, int operand, bool is_result, const AssemblyValue& value) {
  Part part{operand, is_result, static_cast<int>(std::bit_ceil((value.bits + 7U) / 8)), bankFor(allowed, value)};
  part.flag = allowed.flag;
  part.is_early = allowed.is_early;
  part.may_be_register = allowed.hasClass() || allowed.fixed[0] != kNoRegister;
  part.may_be_memory = allowed.memory;
  part.may_be_immediate = allowed.immediate && part.bank == Bank::General;
  if (part.bank == Bank::General) part.size = std::min(part.size, 8);
  return part;
}

int partCount(std::string_view constraint, const Allowed& allowed, const Part& part, const AssemblyValue& value) {
  const int count = part.bank == Bank::General ? support::wordsFor(value.bits) : 1;
  if (value.bits > (part.bank == Bank::Mask ? 64 : kWidestVectorBits) && part.bank != Bank::General)
    fail(constraint, "has no register that wide");
  if (!part.may_be_register && !part.may_be_memory && part.flag == Flag::Always && (value.prefers_vector || count > 1))
    fail(constraint, "takes only an integer of up to 64 bits");
  if (part.flag != Flag::Always && (value.prefers_vector || count > 1))
    fail(constraint, "gives only a boolean or a small integer");
  const int fixed_count = (allowed.fixed[0] != kNoRegister ? 1 : 0) + (allowed.fixed[1] != kNoRegister ? 1 : 0);
  if (fixed_count != 0 && fixed_count != count)
    fail(constraint, "does not have the " + std::to_string(count) + " registers that its value takes");
  return count;
}

Carrier carrierOf(const Part& part) {
  if (part.flag != Flag::Always) return Carrier::Flag;
  if (part.isConstant()) return Carrier::Constant;
  return part.bank == Bank::General ? Carrier::Words : part.bank == Bank::Vector ? Carrier::Vector : Carrier::Mask;
}

// A tied argument is where its result is, so in the same bank and in as many parts.
void addTiedOperand(std::string_view constraint, int result, const AssemblyValue& value, Template& assembly) {
  const auto is_result = [result](const Part& part) { return part.is_result && part.operand == result; };
  const auto first = static_cast<int>(std::ranges::find_if(assembly.parts, is_result) - assembly.parts.begin());
  const auto count = static_cast<int>(std::ranges::count_if(assembly.parts, is_result));
  if (count == 0 || !assembly.parts[first].may_be_register)
    fail(constraint, "is not the number of a result in a register");
  if (std::ranges::count(assembly.parts, first, &Part::tied_to) != 0)
    fail(constraint, "ties a second argument to one result");
  Allowed allowed;
  allowed.banks[static_cast<int>(assembly.parts[first].bank)] = true;
  Part part = partFor(allowed, static_cast<int>(assembly.carriers.size()), false, value);
  if (partCount(constraint, allowed, part, value) != count) fail(constraint, "ties values of different sizes");
  for (int index = first; index < first + count; ++index) {
    assembly.parts[index].may_be_memory = false;
    part.tied_to = index;
    part.fixed = assembly.parts[index].fixed;
    assembly.parts.push_back(part);
  }
}

void addOperand(std::string_view constraint, bool is_result, const AssemblyValue& value, Template& assembly) {
  const Allowed allowed = parseAllowed(constraint, is_result);
  if (allowed.tied_to >= 0) {
    addTiedOperand(constraint, allowed.tied_to, value, assembly);
  } else {
    Part part = partFor(allowed, static_cast<int>(assembly.carriers.size()), is_result, value);
    for (int index = 0, count = partCount(constraint, allowed, part, value); index < count; ++index) {
      part.fixed = index < 2 ? allowed.fixed[index] : kNoRegister;
      assembly.parts.push_back(part);
    }
  }
  assembly.carriers.push_back(carrierOf(assembly.parts.back()));
}

void addClobber(std::string_view constraint, Template& assembly) {
  if (!constraint.starts_with("~{") || !constraint.ends_with('}'))
    fail(constraint, "comes after every operand's, and is not a clobber such as '~{rcx}'");
  const std::string_view name = constraint.substr(2, constraint.size() - 3);
  assembly.clobbers_memory |= name == "memory";
  if (name != "memory" && std::ranges::count(kFlagClobbers, name) == 0)
    assembly.clobbers |= only(namedRegister(constraint, name));
}

// An argument and a result may share a fixed register, unless the result is written early.
void checkFixed(const Template& assembly) {
  RegisterSet used[2] = {};  // by arguments, and by results
  RegisterSet early = 0;
  for (const Part& part : assembly.parts) {
    if (part.fixed == kNoRegister) continue;
    const RegisterSet others = assembly.clobbers | used[part.is_result] | (part.tied_to < 0 ? early : 0);
    if ((others & only(part.fixed)) != 0)
      throw Mistake{"operand " + std::to_string(part.operand) + " is fixed in a register that is taken"};
    used[part.is_result] |= only(part.fixed);
    if (part.is_early) early |= only(part.fixed);
  }
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\r\n") + 1);
}

}  // namespace

void parseConstraints(const support::AssemblySource& source, Template& result) {
  const std::string_view all = trimmed(source.constraints);
  for (size_t start = 0; !all.empty() && start <= all.size();) {
    const size_t end = std::min(all.find(',', start), all.size());
    const std::string_view constraint = trimmed(all.substr(start, end - start));
    const size_t operand = result.carriers.size();
    if (operand < source.operands.size() && !constraint.starts_with('~')) {
      addOperand(constraint, static_cast<int>(operand) < source.result_count, source.operands[operand], result);
    } else if (operand == source.operands.size()) {
      addClobber(constraint, result);
    }
    start = end + 1;
  }
  if (result.carriers.size() != source.operands.size())
    throw Mistake{"the signature has " + std::to_string(source.operands.size()) +
                  " operands, and there are constraints for " + std::to_string(result.carriers.size())};
  if (result.parts.size() > support::kMostAssemblyParts)
    throw Mistake{"the operands have more than " + std::to_string(support::kMostAssemblyParts) + " parts"};
  checkFixed(result);
}

Binding bindInOrder(const Template& assembly) {
  RegisterSet taken = assembly.clobbers;
  for (const Part& part : assembly.parts) taken |= only(part.fixed);
  Binding binding;
  for (const Part& part : assembly.parts) {
    const RegisterSet free = allocatableRegisters(part.bank, CpuLevel::V1, false) & ~taken;
    if (part.tied_to >= 0) {
      binding.push_back(Operand(binding[part.tied_to]));
    } else if (part.fixed != kNoRegister) {
      binding.push_back(physical(part.fixed));
    } else if (part.may_be_register) {
      if (free == 0) throw Mistake{"no register is left for operand " + std::to_string(part.operand)};
      binding.push_back(physical(__builtin_ctzll(free)));
      taken |= only(binding.back().reg);
    } else {
      binding.push_back(part.isConstant() ? immediate(1)
                                          : memoryAt(kContextRegister,
                                                     std::ssize(binding) * sizeof support::AssemblyParts::words[0]));
    }
  }
  return binding;
}

}  // namespace limb::isel
