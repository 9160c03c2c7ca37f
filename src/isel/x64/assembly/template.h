// Inline assembly once it is parsed: its operands' parts with their constraints, and its instructions.
//
// The functions here throw a Mistake for source that is wrong.
#pragma once

#include <string>
#include <vector>

#include "isel/common/machine.h"
#include "support/assembly.h"

namespace limb::isel {

struct Mistake {
  std::string text;
};

// One register's worth of an operand.
struct Part {
  int operand;
  bool is_result;
  int size;  // in bytes, as `%N` has it
  Bank bank = Bank::General;
  Register fixed = kNoRegister;
  int tied_to = -1;  // a result's part
  Flag flag = Flag::Always;
  bool is_early = false;
  bool may_be_register = false;
  bool may_be_memory = false;
  bool may_be_immediate = false;
  int widest_use = 0;  // the most bytes that the code names it with

  bool isConstant() const { return may_be_immediate && !may_be_register && !may_be_memory; }
};

// A register that the code names, or a part.
struct Name {
  int part = -1;
  Register reg = kNoRegister;
  int size = 0;
  bool is_high_byte = false;

  bool exists() const { return size != 0; }
};

// What an instruction is given.
struct Item {
  enum class Sort : uint8_t { Name, Number, Memory, Label };

  Sort sort;
  Name name = {};  // or the base of an address
  Name index = {};
  Name displacement = {};  // a part that is a constant
  int shift = 0;
  int64_t number = 0;  // or a displacement, or a label's
  int size = 0;        // of memory, if the code says
  int broadcast = 0;   // to so many lanes
  char segment = 0;    // 'f' or 'g'
};

struct Line {
  enum Prefix : uint8_t { kLock = 1, kRepeat = 2, kRepeatUnlessEqual = 4, kZeroes = 8 };

  std::string text;
  int label = -1;  // that it defines; then it has no instruction
  std::string mnemonic = {};
  uint8_t prefixes = 0;
  Name mask = {};
  std::vector<Item> items = {};
};

struct Template {
  std::vector<support::Carrier> carriers;  // by operand
  std::vector<Part> parts;                 // the results' first
  RegisterSet clobbers = 0;
  bool clobbers_memory = false;
  std::vector<Line> lines;
  int label_count = 0;
};

// Where each part is: in a physical register, in memory with registers of its own, or an immediate.
using Binding = std::vector<Operand>;

Name findRegister(std::string_view name);
void parseConstraints(const support::AssemblySource& source, Template& result);
void parseCode(std::string_view code, Template& result);
// Gives a register to each part that may have one. The others are immediates, or at their place in the AssemblyParts
// that the context register points to.
Binding bindInOrder(const Template& assembly);

// The CPU features that instructions use.
struct Needs {
  CpuLevel level = CpuLevel::V1;
  std::string highest;  // the feature that asks for that level
  std::string missing;  // one that the host lacks, if any
};
// `listing` and `needs` may be null.
std::vector<uint8_t> assemble(const Template& assembly, const Binding& binding, std::string* listing, Needs* needs);

}  // namespace limb::isel
