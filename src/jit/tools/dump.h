// The text of --dump and --stats.
#pragma once

#include <string>

#include "jit/code/trace.h"
#include "jit/tools/statistics.h"

namespace limb::jit {

std::string sourceOf(const vm::Prototype* prototype);         // the name of its chunk
std::string placeOf(const vm::Prototype* prototype, int pc);  // as "name:line"
std::string describe(const Trace& trace);                     // its number, where it starts, and why
std::string describeExit(const Trace& trace, uint32_t exit_index);
void listInstruction(std::string& listing, const vm::Prototype* prototype, int pc, size_t depth);
void printStage(const Trace& trace, const char* stage, const std::string& text);
std::string describeFunction(const vm::Prototype* prototype);
void printFunction(const vm::Prototype* prototype, const CompiledFunction& function);
void addToPerfMap(const uint8_t* address, uint32_t size, const std::string& name);

}  // namespace limb::jit
