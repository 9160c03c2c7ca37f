// lua.h: inspecting frames and functions, and hooks.
#include "vm/api/index.h"
#include "vm/cache/instruction.h"
#include "vm/debug/debug_info.h"
#include "vm/debug/hook_mask.h"
#include "vm/debug/stack_walk.h"
#include "vm/exec/operations.h"
#include "vm/object/string.h"
#include "vm/table/metamethod.h"

using namespace limb::vm;

namespace {

const Prototype* prototypeOf(const Value& function) {
  return function.tag == Tag::LuaClosure ? function.closure->prototype : nullptr;
}

void describeSource(const Prototype* prototype, lua_Debug* record) {
  std::string_view source = "=[C]";
  record->linedefined = record->lastlinedefined = -1;
  record->what = "C";
  if (prototype != nullptr) {
    source = prototype->source != nullptr ? prototype->source->view() : "=?";
    record->linedefined = prototype->first_line;
    record->lastlinedefined = prototype->last_line;
    record->what = prototype->first_line == 0 ? "main" : "Lua";
  }
  record->source = source.data();
  record->srclen = source.size();
  formatChunkName(source, record->short_src);
}

void describeSignature(const Value& function, lua_Debug* record) {
  const Prototype* prototype = prototypeOf(function);
  record->nups = function.tag == Tag::CClosure ? function.c_closure->upvalue_count : 0;
  if (prototype != nullptr) record->nups = function.closure->upvalue_count;
  record->nparams = prototype != nullptr ? prototype->parameter_count : 0;
  record->isvararg = static_cast<char>(prototype == nullptr || prototype->is_vararg);
}

void describeName(const Frame* frame, lua_Debug* record) {
  const Name name =
      frame != nullptr && !frame->callWord().has(CallWord::kTailCalled) ? nameOfCallee(callerOf(frame->base)) : Name{};
  record->name = name.text;
  record->namewhat = name.kind != nullptr ? name.kind : "";
}

void describeTransfer(const lua_State* state, const Frame* frame, lua_Debug* record) {
  const Frame shield{state->stack + state->hook_shield, nullptr};
  const bool is_hooked = frame != nullptr && state->hook_shield != 0 && shield.callWord().isForHook() &&
                         shield.caller().base == frame->base;
  record->ftransfer = is_hooked ? state->transfer_first : 0;
  record->ntransfer = is_hooked ? state->transfer_count : 0;
}

#ifdef LIMB_LUA_5_5
// Null past the last.
const Value* argumentOf(lua_State* state, const Frame& frame, int index) {
  const Prototype* prototype = prototypeOf(*frame.function());
  if (prototype == nullptr)
    return frame.base + index < (frame.base == state->base ? state->top : calleeOf(state, frame.base))
               ? frame.base + index
               : nullptr;
  if (index < prototype->parameter_count) return frame.base + index;
  return frame.calledSlot() + 1 + index < frame.function() ? frame.calledSlot() + 1 + index : nullptr;
}

// The call word has room only to say that there is one. Each further one has the one before it as its __call.
int countExtraArguments(lua_State* state, const Frame& frame) {
  if (!frame.callWord().has(CallWord::kThroughHandler) || frame.callWord().has(CallWord::kTailCalled)) return 0;
  int count = 1;
  for (; count < kLanguage.longest_call_chain; ++count) {
    const Value* next = argumentOf(state, frame, count);
    if (next == nullptr || next->isFunction()) break;
    const Value* handler = findMetamethod(state->global, *next, Metamethod::Call);
    if (handler->isNil() || !rawEqual(*handler, *argumentOf(state, frame, count - 1))) break;
  }
  return count;
}
#endif

void describeCall([[maybe_unused]] lua_State* state, const Frame* frame, lua_Debug* record) {
  record->istailcall = static_cast<char>(frame != nullptr && frame->callWord().has(CallWord::kTailCalled));
#ifdef LIMB_LUA_5_5
  record->extraargs = frame != nullptr ? countExtraArguments(state, *frame) : 0;
#endif
}

int currentLine(lua_State* state, const Frame* frame) {
  if (frame == nullptr || !frame->isLua()) return -1;
  const Prototype* prototype = frame->function()->closure->prototype;
  return lineAt(prototype, indexOf(prototype, frameAt(state, frame->base).pc));
}

// `frame` has no `pc`, and is null for a function that is not running. False for an unknown option.
[[gnu::always_inline]] inline bool describe(lua_State* state, char option, const Value& function, const Frame* frame,
                                            lua_Debug* record) {
  const Prototype* prototype = prototypeOf(function);
  switch (option) {
    case 'S': describeSource(prototype, record); return true;
    case 'u': describeSignature(function, record); return true;
    case 'n': describeName(frame, record); return true;
    case 'r': describeTransfer(state, frame, record); return true;
    case 't': describeCall(state, frame, record); return true;
    case 'l': record->currentline = currentLine(state, frame); return true;
    default: return option == 'f' || option == 'L';
  }
}

// Replaces the function at the top by the set of its lines that have code.
void replaceByLines(lua_State* state) {
  const Prototype* prototype = prototypeOf(state->top[-1]);
  if (prototype == nullptr) {
    state->top[-1] = Value::nil();
    return;
  }
  Table* lines = newTable(state);
  pushWithBarrier(state, Value::ofObject(lines));
  for (int pc = prototype->is_vararg ? 1 : 0; pc < prototype->line_deltas.size; ++pc) {
    setInteger(state, lines, lineAt(prototype, pc), Value::ofBoolean(true));
  }
  state->top[-2] = state->top[-1];
  --state->top;
}

int tryPointAt(lua_Debug* record, const lua_State* state, const Value* base) {
  if (base != nullptr) pointRecordAt(record, state, base);
  return base != nullptr;
}

[[gnu::noinline]] int getFarLevel(lua_State* state, int level, lua_Debug* record) {
  return tryPointAt(record, state, level >= 0 ? baseAtFarLevel(state, level) : nullptr);
}

}  // namespace

int lua_getstack(lua_State* L, int level, lua_Debug* record) {
  if (static_cast<uint32_t>(level) >= kShortWalk) return getFarLevel(L, level, record);
  return tryPointAt(record, L, walkDown(L, firstVisible(L, L->base), level));
}

int lua_getinfo(lua_State* L, const char* options, lua_Debug* record) {
  const bool is_running = options[0] != '>';
  const Frame frame{is_running ? baseOfRecord(L, record) : nullptr, nullptr};
  const Value function = is_running ? *frame.function() : *--L->top;
  bool is_valid = true;
  bool pushes_function = false;
  bool pushes_lines = false;
  for (const char* letter = is_running ? options : options + 1; *letter != '\0'; ++letter) {
    is_valid &= describe(L, *letter, function, is_running ? &frame : nullptr, record);
    pushes_function |= *letter == 'f';
    pushes_lines |= *letter == 'L';
  }
  if (pushes_function) pushWithBarrier(L, function);
  if (pushes_lines) {
    pushWithBarrier(L, function);
    replaceByLines(L);
  }
  return is_valid;
}

// A signal handler may call this, so it only stores, with the mask last.
void lua_sethook(lua_State* L, lua_Hook hook, int mask, int count) {
  const bool is_on = hook != nullptr && mask != 0;
  L->hook = is_on ? hook : nullptr;
  L->hook_period = count;
  L->hook_countdown = is_on && (mask & LUA_MASKCOUNT) != 0 ? count : kIdleCountdown;
  L->hook_mask = is_on ? static_cast<uint8_t>(mask) : 0;
  ++L->global->deoptimizations;
  if (is_on) L->global->interrupts.fetch_or(kInterruptHook, std::memory_order_relaxed);
}

lua_Hook lua_gethook(lua_State* L) { return L->hook; }
int lua_gethookmask(lua_State* L) { return L->hook_mask; }
int lua_gethookcount(lua_State* L) { return L->hook_period; }
