// When the debug hook is due, and what it is told.
#include "vm/debug/hook.h"

#include <optional>

#include "vm/bytecode/opcodes.h"
#include "vm/cache/instruction.h"
#include "vm/debug/debug_info.h"
#include "vm/debug/stack_walk.h"
#include "vm/exec/coroutine.h"
#include "vm/exec/thread.h"

namespace limb::vm {
namespace {

constexpr int8_t kAbsoluteLineMark = INT8_MIN;  // in place of a delta

bool wants(const lua_State* state, int mask) { return (state->hook_mask & mask) != 0 && state->hook_shield == 0; }

// When the hook asks to yield, its hidden frame stays, as the frame of the function that yielded.
[[gnu::always_inline]] inline void runHook(lua_State* state, int event, int line) {
  const lua_Hook hook = state->hook;
  if (hook == nullptr) return;
  lua_Debug record;
  record.event = event;
  record.currentline = line;
  pointRecordAt(&record, state, state->base);
  Instruction* traced_pc = state->traced_pc;
  pushShield(state, liveTop(state), CallWord::kForHook);
  ensureStack(state, LUA_MINSTACK);
  state->hook_shield = slotNumber(state, state->base);
  const uint32_t barriers = event == LUA_HOOKLINE || event == LUA_HOOKCOUNT ? 0 : 1;
  state->yield_barriers += barriers;
  hook(state, &record);
  keepRunning(state);
  state->yield_barriers -= barriers;
  state->traced_pc = traced_pc;
  if (state->status == LUA_YIELD) return;
  state->hook_shield = 0;
  popShield(state);
}

void runTransferHook(lua_State* state, int event, const Value* first, ptrdiff_t count) {
  state->transfer_first = static_cast<uint16_t>(first - state->base + 1);
  state->transfer_count = static_cast<uint16_t>(count);
  runHook(state, event, -1);
}

// The line that starts at `pc`, if one does: in a new function, after a backward jump, and where the line differs from
// the last instruction's.
std::optional<int> lineStartingAt(const Prototype* prototype, const Instruction* previous, const Instruction* pc) {
  if (continuesLine(prototype, previous, pc)) return std::nullopt;
  const int index = indexOf(prototype, pc);
  const int line = lineAt(prototype, index);
  if (previous < prototype->instructions || previous >= pc) return line;
  if (previous + 1 == pc && line >= 0 && prototype->line_deltas[index] != kAbsoluteLineMark) return line;
  return lineAt(prototype, indexOf(prototype, previous)) != line ? std::optional(line) : std::nullopt;
}

}  // namespace

void hookCall(lua_State* state) {
  const Frame frame = currentFrame(state);
  if (frame.isLua()) state->traced_pc = nullptr;
  if (!wants(state, LUA_MASKCALL)) return;
  const ptrdiff_t count =
      frame.isLua() ? frame.function()->closure->prototype->parameter_count : state->top - state->base;
  runTransferHook(state, frame.callWord().has(CallWord::kTailCalled) ? LUA_HOOKTAILCALL : LUA_HOOKCALL, frame.base,
                  count);
}

void hookReturn(lua_State* state, int count) {
  if (wants(state, LUA_MASKRET)) runTransferHook(state, LUA_HOOKRET, state->top - count, count);
}

[[gnu::flatten]] void hookInstruction(lua_State* state) {
  if (state->yielded_in_hook) {
    state->yielded_in_hook = false;
    return;
  }
  if (!wants(state, LUA_MASKLINE | LUA_MASKCOUNT)) return;
  const Prototype* prototype = state->base[-1].closure->prototype;
  Instruction* pc = state->pc;
  const int index = indexOf(prototype, pc);
  if (followsTailCall(prototype, index)) return;
  if (!Bytecode{prototype->code[index]}.takesOpenList()) state->top = frameEnd(state->base);
  state->transfer_first = state->transfer_count = 0;
  // Lua makes a loop's first call of its iterator as a part of TFORPREP.
  const bool is_first_iteration = Bytecode{prototype->code[index]}.opcode() == Opcode::TForCall &&
                                  state->traced_pc == pc + 1 - Bytecode{prototype->code[index + 1]}.bx();
  const std::optional<int> line = wants(state, LUA_MASKLINE) && !is_first_iteration
                                      ? lineStartingAt(prototype, state->traced_pc, pc)
                                      : std::nullopt;
  state->traced_pc = pc;
  bool yields = false;
  if (wants(state, LUA_MASKCOUNT) && --state->hook_countdown == 0) {
    state->hook_countdown = state->hook_period;
    runHook(state, LUA_HOOKCOUNT, -1);
    yields = state->status == LUA_YIELD;
  }
  if (line) {
    if (yields) popShield(state);
    runHook(state, LUA_HOOKLINE, *line);
  }
  if (state->status == LUA_YIELD) yieldFromHook(state);
}

}  // namespace limb::vm
