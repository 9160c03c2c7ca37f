#include "jit/tools/profiler/functions.h"

#include <algorithm>

#include "jit/tools/dump.h"
#include "vm/bytecode/opcodes.h"
#include "vm/cache/instruction.h"
#include "vm/debug/debug_info.h"
#include "vm/object/string.h"

namespace limb::jit {

using vm::Bytecode;
using vm::Opcode;

namespace {

constexpr size_t kLongestName = 60;

std::string printable(std::string_view text) {
  std::string name(text.substr(0, kLongestName));
  std::ranges::replace_if(
      name, [](unsigned char byte) { return byte < ' '; }, ' ');
  return name;
}

// Where the CLOSURE at `pc` is stored, or null.
const char* nameOfDefinition(const vm::Prototype* parent, int pc) {
  const int result = Bytecode{parent->code[pc]}.a();
  const Bytecode next{parent->code[pc + 1]};
  const bool stores_field = next.opcode() == Opcode::SetTabUp || next.opcode() == Opcode::SetField;
  if (const char* local = vm::localName(parent, result, pc + 1)) return local;
  if (stores_field && !next.k() && next.c() == result) return parent->constants[next.b()].string->data();
  if (next.opcode() == Opcode::Move && next.b() == result) return vm::localName(parent, next.a(), pc + 1);
  if (next.opcode() != Opcode::SetUpval || next.a() != result) return nullptr;
  const vm::String* upvalue = parent->upvalues[next.b()].name;
  return upvalue != nullptr ? upvalue->data() : nullptr;
}

}  // namespace

void Functions::add(const vm::Prototype* prototype) {
  if (!by_address_.emplace(prototype->instructions, prototype).second) return;
  for (int pc = 0; pc + 1 < prototype->code.size; ++pc) {
    const Bytecode code{prototype->code[pc]};
    if (code.opcode() != Opcode::Closure) continue;
    if (const char* name = nameOfDefinition(prototype, pc)) names_[prototype->children[code.bx()]] = printable(name);
  }
}

void Functions::forget(const vm::Prototype* prototype) {
  by_address_.erase(prototype->instructions);
  names_.erase(prototype);
}

Place Functions::find(const vm::Instruction* pc) const {
  auto after = by_address_.upper_bound(pc);
  if (after == by_address_.begin()) return {};
  const vm::Prototype* prototype = (--after)->second;
  if (pc >= prototype->instructions + prototype->code.size) return {};
  return {prototype, vm::indexOf(prototype, pc)};
}

std::string Functions::nameOf(const vm::Prototype* prototype) const {
  if (prototype->first_line == 0) return "main chunk (" + sourceOf(prototype) + ")";
  const auto name = names_.find(prototype);
  return (name != names_.end() ? name->second : "function") + " (" + sourceOf(prototype) + ":" +
         std::to_string(prototype->first_line) + ")";
}

std::string Functions::nameOfCallee(Place call) {
  const char* name = call.prototype != nullptr ? vm::nameOfCall(call.prototype, call.pc).text : nullptr;
  return printable(name != nullptr ? name : "function") + " (C)";
}

}  // namespace limb::jit
