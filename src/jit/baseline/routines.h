// The code that the function tier's functions share, for all that their templates leave to the runtime.
#pragma once

#include <vector>

#include "jit/runtime/trace_data.h"
#include "vm/object/state.h"

namespace limb::jit::baseline {

// Gives the bytes to put at `address`, and sets TraceData::routines.
std::vector<uint8_t> emitRoutines(const uint8_t* address, TraceData& data);

// What FunctionRoutines::step calls. The profiler looks for it on the C stack.
const void* step(vm::Global* global, int pc, vm::Value* base);

}  // namespace limb::jit::baseline
