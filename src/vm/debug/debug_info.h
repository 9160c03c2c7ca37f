// What a prototype's debug information says about its instructions: lines, local variables, and the names that error
// messages and tracebacks give to values.
#pragma once

#include <string_view>

#include "vm/object/frame.h"
#include "vm/object/function.h"

namespace limb::vm {

// The source line of the instruction at index `pc`, or -1 when the function is stripped.
int lineAt(const Prototype* prototype, int pc);

// Writes a chunk's name as messages show it into LUA_IDSIZE bytes, with a final zero.
void formatChunkName(std::string_view source, char* buffer);

// The name of the local variable in a register (from 0) at `pc`, or null.
const char* localName(const Prototype* prototype, int register_index, int pc);

// The index of the FORPREP or TFORPREP whose loop is around `pc` and has the register among its first four, or -1.
int loopHolding(const Prototype* prototype, int register_index, int pc);

// How many registers hold something that matters when the instruction at `pc` is about to run. Exact at the start of
// a function or a loop; elsewhere, all of the frame.
int liveRegisters(const Prototype* prototype, int pc);

struct Name {
  const char* kind = nullptr;  // "global", "local", "method" and so on; null when nothing is known
  const char* text = nullptr;
};

Name nameOfVariable(const Frame& frame, const Value* variable);  // a register or an upvalue of the frame
Name nameOfCallee(const Frame& caller);                          // what the frame is calling
Name nameOfCall(const Prototype* prototype, int pc);             // what the instruction calls

}  // namespace limb::vm
