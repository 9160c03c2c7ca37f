// Rebuilding the thread when compiled code leaves. This runs on the trace's own stack, and must not raise or collect.
#pragma once

#include <vector>

#include "jit/code/code_space.h"
#include "jit/code/trace.h"
#include "vm/object/frame.h"

namespace limb::jit {

// Writes the slots and frames that the exit's snapshot describes. `words` is working memory.
vm::Transfer restoreAtExit(vm::Global* global, CodeSpace& space, const Trace& trace, uint32_t exit_index,
                           const isel::MachineState& machine, std::vector<uint64_t>& words);
// For a link to an entry that has no trace yet, and so has come to its stub.
vm::Transfer restoreAtEntry(vm::Global* global, CodeSpace& space, const Entry& entry,
                            const isel::MachineState& machine);

// Turn a Transfer::Return into the Params of a compiled Return, and back.
void takeResults(lua_State* state, uint64_t params[4]);
vm::Transfer putResults(lua_State* state, const uint64_t params[4]);

}  // namespace limb::jit
