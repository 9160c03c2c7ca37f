// Calling a thread's debug hook. It runs over a hidden frame, with hooks off.
#pragma once

#include "vm/object/frame.h"
#include "vm/object/state.h"

namespace limb::vm {

// The running frame has just been entered; a Lua function's is ready, and past VARARGPREP.
void hookCall(lua_State* state);
// The running frame is about to return its last `count` values.
void hookReturn(lua_State* state, int count);
// The instruction at `pc` is about to run: calls the count and line hooks, which may yield.
void hookInstruction(lua_State* state);

// What lua_Debug::frame holds: the slot of a frame's base, and the index of a Lua frame's instruction.
ptrdiff_t encodeFrame(const lua_State* state, const Frame& frame);
Frame decodeFrame(const lua_State* state, ptrdiff_t code);

}  // namespace limb::vm
