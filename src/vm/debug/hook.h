// Calling a thread's debug hook. It runs over a hidden frame, with hooks off.
#pragma once

#include "vm/cache/instruction.h"
#include "vm/debug/hook_mask.h"
#include "vm/object/frame.h"
#include "vm/object/state.h"

namespace limb::vm {

// The running frame has just been entered; a Lua function's is ready, and past VARARGPREP.
void hookCall(lua_State* state);
// The running frame is about to return its last `count` values.
void hookReturn(lua_State* state, int count);
// The instruction at `pc` is about to run: calls the count and line hooks, which may yield.
void hookInstruction(lua_State* state);

// True only if `pc` is shortly after `previous`, and on its line.
inline bool continuesLine(const Prototype* prototype, const Instruction* previous, const Instruction* pc) {
  if (pc == prototype->instructions || prototype->line_deltas.size == 0) return false;
  const int8_t* delta = &prototype->line_deltas[indexOf(prototype, pc)];
  // Arithmetic and tests skip one word.
  return delta[0] == 0 &&
         (previous == pc - 1 || (previous == pc - 2 && delta[-1] == 0 && pc - 1 != prototype->instructions));
}

// The quick part of hookInstruction, for all but a loop's call and the RETURN after a tail call. False when the rest is
// needed.
inline bool trySkipHooks(lua_State* state, const Value* base, Instruction* pc) {
  const int mask = state->hook_mask;
  if (state->yielded_in_hook) return false;
  if ((mask & LUA_MASKLINE) != 0 && !continuesLine(base[-1].closure->prototype, state->traced_pc, pc)) return false;
  if ((mask & LUA_MASKCOUNT) != 0) {
    if (state->hook_countdown <= 1) return false;
    --state->hook_countdown;
  }
  state->traced_pc = pc;
  return true;
}

}  // namespace limb::vm
