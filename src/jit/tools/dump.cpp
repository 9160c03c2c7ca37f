#include "jit/tools/dump.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cinttypes>
#include <cstdio>

#include "lua.h"
#include "vm/debug/debug_info.h"
#include "vm/object/number.h"
#include "vm/object/string.h"

namespace limb::jit {

namespace {

constexpr size_t kLongestListedString = 30;

std::string operandsOf(vm::Bytecode code) {
  const std::string a = std::to_string(code.a()) + " ";
  switch (vm::infoOf(code.opcode()).format) {
    case vm::OperandFormat::ABC:
      return a + std::to_string(code.b()) + " " + std::to_string(code.c()) + (code.k() ? "k" : "");
    case vm::OperandFormat::ABx: return a + std::to_string(code.bx());
    case vm::OperandFormat::AsBx: return a + std::to_string(code.sbx());
    case vm::OperandFormat::Ax: return std::to_string(code.ax());
    case vm::OperandFormat::SJ: return std::to_string(code.sj());
  }
  return {};
}

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char byte) { return byte < ' '; }, ' ');
  return text;
}

std::string textOf(const vm::Value& constant) {
  if (constant.isString()) {
    const std::string_view text = constant.string->view();
    return '"' + std::string(text.substr(0, kLongestListedString)) +
           (text.size() > kLongestListedString ? "\"..." : "\"");
  }
  char digits[vm::kMaxNumberText];
  if (constant.isNumber()) return {digits, vm::formatNumber(constant, digits)};
  return constant.isNil() ? "nil" : constant.isFalsy() ? "false" : "true";
}

// The upvalues and constants that an instruction names, or the function that it calls.
std::string namesIn(const vm::Prototype* prototype, int pc) {
  using vm::OperandRole;
  const vm::Bytecode code{prototype->code[pc]};
  const vm::OpcodeInfo& info = vm::infoOf(code.opcode());
  const char* callee = vm::hasTrait(code.opcode(), vm::kCalls) ? vm::nameOfCall(prototype, pc).text : nullptr;
  std::string names = callee != nullptr ? std::string(" ") + callee : "";
  const int b = info.format == vm::OperandFormat::ABx ? code.bx() : code.b();
  for (const auto& [role, index] : {std::pair{info.a, code.a()}, {info.b, b}, {info.c, code.c()}}) {
    if (role == OperandRole::Constant || (role == OperandRole::ReadOrConstant && code.k()))
      names += " " + textOf(prototype->constants[index]);
    if (role == OperandRole::Upvalue && prototype->upvalues[index].name != nullptr)
      names += " " + std::string(prototype->upvalues[index].name->view());
  }
  return printable(names);
}

}  // namespace

std::string sourceOf(const vm::Prototype* prototype) {
  char name[LUA_IDSIZE];
  vm::formatChunkName(prototype->source == nullptr ? "=?" : prototype->source->view(), name);
  return printable(name);
}

std::string placeOf(const vm::Prototype* prototype, int pc) {
  return sourceOf(prototype) + ":" + std::to_string(vm::lineAt(prototype, pc));
}

std::string describeExit(const Trace& trace, uint32_t exit_index) {
  const isel::ExitSite& site = trace.code.exits[exit_index];
  const SnapshotLayout& layout = trace.layouts[site.snapshot_number];
  return placeOf(trace.framesOf(layout).back().prototype, layout.pc) + " (" + kExitKinds[site.client_number].name + ")";
}

std::string describe(const Trace& trace) {
  const std::string title = "trace " + std::to_string(trace.number);
  if (trace.entry == nullptr) {
    return title + " from exit " + std::to_string(trace.parent_exit) + " of trace " +
           std::to_string(trace.parent->number) + " at " + describeExit(*trace.parent, trace.parent_exit);
  }
  constexpr const char* kPhases[] = {" at ", " called at ", " returned to "};
  const Position& position = trace.entry->site->position;
  return title + kPhases[static_cast<int>(position.phase)] + placeOf(position.frames.back().prototype, position.pc);
}

void listInstruction(std::string& listing, const vm::Prototype* prototype, int pc, size_t depth) {
  const vm::Bytecode code{prototype->code[pc]};
  char line[160];
  std::snprintf(line, sizeof line, "%5d %*s%-11s %-14s ; ", pc + 1, static_cast<int>(2 * depth), "",
                vm::infoOf(code.opcode()).mnemonic, operandsOf(code).c_str());
  listing += line + placeOf(prototype, pc) + namesIn(prototype, pc) + "\n";
}

void printStage(const Trace& trace, const char* stage, const std::string& text) {
  std::fprintf(stderr, "---- %s: %s\n%s", describe(trace).c_str(), stage, text.c_str());
}

std::string describeFunction(const vm::Prototype* prototype) {
  return "function at " + sourceOf(prototype) + ":" + std::to_string(prototype->first_line);
}

void printFunction(const vm::Prototype* prototype, const CompiledFunction& function) {
  std::fprintf(stderr, "---- %s: %u bytes at %p\n", describeFunction(prototype).c_str(), function.size,
               function.address);
  for (int pc = 0; pc < prototype->code.size; ++pc) {
    std::string line;
    listInstruction(line, prototype, pc, 0);
    std::fprintf(stderr, "+%05x %s", function.points[pc].hot, line.c_str());
  }
}

// The name and place of the file are perf's.
void addToPerfMap(const uint8_t* address, uint32_t size, const std::string& name) {
  const std::string path = "/tmp/perf-" + std::to_string(getpid()) + ".map";
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
  if (file < 0) return;
  dprintf(file, "%" PRIxPTR " %x %s\n", reinterpret_cast<uintptr_t>(address), size, name.c_str());
  close(file);
}

}  // namespace limb::jit
