// The whole meaning of one instruction, for when a fast path does not apply. Both functions work on the instruction at
// `state->pc` of the Lua frame at `state->base`, with `top` set if it takes an open list, and may raise or move the
// stack. Neither is a safepoint.
//
// They cover every table access, SELF, NEWTABLE, SETLIST, arithmetic, UNM, BNOT, LEN, CONCAT, EQ, LT, LE and their
// constant forms, FORPREP, TFORPREP, TBC, CLOSE, VARARG, VARARGPREP and CLOSURE. When the instruction is done, `pc` is
// the next one to run, past any MMBIN or EXTRAARG. After a comparison that is its JMP if the jump is to be taken, and
// else the instruction after the JMP.
#pragma once

#include "vm/object/frame.h"

namespace limb::vm {

// Gives Resume when done, or starts a metamethod, whose return finishes the instruction. Also covers CALL, TAILCALL,
// TFORCALL and the returns.
Transfer startInstruction(lua_State* state);

// Runs any metamethod in a nested activation, and returns when the instruction is done. A yield or very deep nesting
// drops the C stack instead, and the interpreter finishes the instruction. For RETURN, it only closes the frame's
// upvalues and variables, keeping `pc` and `top`.
void executeSlow(lua_State* state);
// The same for an instruction that is no test and calls just one metamethod, which is found already and is a C
// function. It is in the slot of a metamethod's frame, with its arguments up to `top`.
void executeByCFunction(lua_State* state, Value* function);

// For the Transfer::Return of a frame with a Metamethod call word.
Transfer finishInstruction(lua_State* state);

}  // namespace limb::vm
