// What a thread's hook allows. A count hook sees nothing until it is due, so fast paths and compiled code can run under
// it.
#pragma once

#include "lua.h"
#include "vm/bytecode/opcodes.h"
#include "vm/object/function.h"
#include "vm/object/state.h"

namespace limb::vm {

// What a thread with no count hook counts down from. Compiled code takes some tenths of a second for so many.
constexpr int kIdleCountdown = 1 << 30;

inline bool hooksEvents(const lua_State* state) { return (state->hook_mask & ~LUA_MASKCOUNT) != 0; }

// Whether the hook asks for no more than that each instruction is counted.
inline bool onlyCounts(const lua_State* state) {
  return state->hook_mask == LUA_MASKCOUNT && state->hook_shield == 0 && !state->yielded_in_hook;
}

inline bool allowsCompiledCode(const lua_State* state) {
  return state->hook_mask == 0 || (state->global->counts_instructions && onlyCounts(state));
}

// The RETURN that passes on the results of a tail-called C function is no instruction to Lua.
inline bool followsTailCall(const Prototype* prototype, int pc) {
  return pc > 0 && Bytecode{prototype->code[pc - 1]}.opcode() == Opcode::TailCall;
}

// Nor is VARARGPREP to a hook, or a word that is a part of the instruction before it.
inline bool isCounted(const Prototype* prototype, int pc) {
  const Opcode opcode = Bytecode{prototype->code[pc]}.opcode();
  const bool is_jump_of_test = pc > 0 && isTest(Bytecode{prototype->code[pc - 1]}.opcode());
  return opcode != Opcode::VarargPrep && !is_jump_of_test && !followsTailCall(prototype, pc);
}

}  // namespace limb::vm
