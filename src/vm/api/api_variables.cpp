// lua.h: reading and writing the locals of a frame and the upvalues of a closure.
#include "vm/api/index.h"

#include <algorithm>
#include <utility>

#include "vm/bytecode/opcodes.h"
#include "vm/cache/instruction.h"
#include "vm/debug/debug_info.h"
#include "vm/debug/stack_walk.h"
#include "vm/exec/compiler.h"
#include "vm/exec/iteration.h"
#include "vm/exec/thread.h"
#include "vm/object/string.h"

using namespace limb::vm;

namespace {

struct Variable {
  const char* name = nullptr;  // null when there is no such variable
  Value* slot = nullptr;
  Object* owner = nullptr;
};

// Where a frame's own values end: at the call it makes, short of any slots kept under the callee.
[[gnu::noinline]] const Value* endOfValues(lua_State* state, const Frame& frame) {
  if (frame.base == state->base) return liveTop(state);
  const Frame callee{calleeOf(state, frame.base), nullptr};
  switch (callee.callWord().kind()) {
    case CallKind::Metamethod: return frameEnd(frame.base);
    case CallKind::Closing:
    case CallKind::Stopped: return callee.calledSlot() - 2;
    default: return callee.calledSlot();
  }
}

Variable findVararg(const Frame& frame, int number) {
  if (frame.calledSlot() == frame.function() || frame.function()->closure->prototype->has_vararg_table) return {};
  const ptrdiff_t count = varargCount(frame.base, frame.function()->closure->prototype->parameter_count);
  return number >= -count ? Variable{"(vararg)", frame.function() - count - number - 1} : Variable{};
}

Variable findLocal(lua_State* state, const Frame& frame, int number) {
  if (number <= 0) return number < 0 ? findVararg(frame, number) : Variable{};
  const char* name = nullptr;
  if (frame.isLua()) {
    const Prototype* prototype = frame.function()->closure->prototype;
    name = localName(prototype, number - 1, indexOf(prototype, frame.pc));
  }
  if (name == nullptr && number <= endOfValues(state, frame) - frame.base) {
    name = frame.isLua() ? "(temporary)" : "(C temporary)";
  }
  return name != nullptr ? Variable{name, frame.base + number - 1} : Variable{};
}

Variable findUpvalue(const Value& function, int number) {
  if (function.tag == Tag::CClosure && number >= 1 && number <= function.c_closure->upvalue_count) {
    return {"", function.c_closure->upvalues() + number - 1, function.c_closure};
  }
  if (function.tag != Tag::LuaClosure || number < 1 || number > function.closure->upvalue_count) return {};
  const String* name = function.closure->prototype->upvalues[number - 1].name;
  Upvalue* upvalue = function.closure->upvalues()[number - 1];
  return {name != nullptr ? name->data() : "(no name)", share(upvalue->location), upvalue};
}

// The compiler may have taken a variable that no instruction assigns to be constant.
void makeMutable(const Global* global, Upvalue* upvalue) {
  if (upvalue->is_watched) global->compiler->invalidate(upvalue, nullptr);
  upvalue->is_mutable = true;
}

// Sets one of the flags that end the compiler's trust in a function, which so happens only once.
void distrust(const Global* global, Prototype* prototype, bool Prototype::*flag) {
  if (!std::exchange(prototype->*flag, true) && global->compiler != nullptr)
    global->compiler->invalidate(prototype, nullptr);
}

// Stores in a register of a Lua frame, and keeps up what loops derive from theirs. A numeric loop never checks the
// types of its hidden registers, so a value of another type is refused.
bool tryStoreInRegister(lua_State* state, const Frame& frame, Value* slot, const Value& value) {
  Prototype* prototype = frame.function()->closure->prototype;
  const int pc = indexOf(prototype, frame.pc);
  const int start = loopHolding(prototype, static_cast<int>(slot - frame.base), pc);
  const Bytecode preparation{prototype->code[std::max(start, 0)]};
  const bool is_numeric = start >= 0 && preparation.opcode() == Opcode::ForPrep;
  Value* loop = frame.base + preparation.a();
  const bool is_counting = is_numeric && (slot != loop + kForVariable || !kCopiesIndex);
  if (is_counting && value.tag != slot->tag) return false;
  const List<uint32_t>& closed = state->to_be_closed;
  const bool is_to_be_closed = std::binary_search(closed.data, closed.data + closed.size, slotNumber(state, slot));
  // Compiled code takes a numeric loop's state to follow from its bounds, the visible variable at its head to be a copy
  // of the index, and a false variable to need no closing.
  if (is_counting || (is_numeric && pc == start + 1) || is_to_be_closed)
    distrust(state->global, prototype, &Prototype::has_edited_controls);
  *slot = value;
  if (start >= 0 && !is_numeric) forgetPosition(loop);
  return true;
}

}  // namespace

[[gnu::flatten]] const char* lua_getlocal(lua_State* L, const lua_Debug* record, int number) {
  if (record == nullptr) {
    const Value& function = L->top[-1];
    return function.tag == Tag::LuaClosure && number > 0 ? localName(function.closure->prototype, number - 1, 0)
                                                         : nullptr;
  }
  const Variable local = findLocal(L, frameAt(L, baseOfRecord(L, record)), number);
  if (local.name != nullptr) push(L, *local.slot);
  return local.name;
}

const char* lua_setlocal(lua_State* L, const lua_Debug* record, int number) {
  const Frame frame = frameAt(L, baseOfRecord(L, record));
  const Variable local = findLocal(L, frame, number);
  if (local.name == nullptr) return nullptr;
  if (!frame.isLua()) {
    *local.slot = L->top[-1];
  } else if (!tryStoreInRegister(L, frame, local.slot, L->top[-1])) {
    return nullptr;
  }
  --L->top;
  for (Upvalue* upvalue = L->open_upvalues; upvalue != nullptr; upvalue = upvalue->open.next) {
    if (upvalue->location != local.slot) continue;
    makeMutable(L->global, upvalue);
    objectBarrier(L->global, upvalue);
  }
  ++L->global->deoptimizations;
  return local.name;
}

[[gnu::flatten]] const char* lua_getupvalue(lua_State* L, int function, int number) {
  const Variable upvalue = findUpvalue(*slotAt(L, function), number);
  if (upvalue.name != nullptr) pushWithBarrier(L, *upvalue.slot);
  return upvalue.name;
}

[[gnu::flatten]] const char* lua_setupvalue(lua_State* L, int function, int number) {
  const Variable upvalue = findUpvalue(*slotAt(L, function), number);
  if (upvalue.name == nullptr) return nullptr;
  // One that is set before any code relies on it, as a chunk's own environment is, can still become a constant.
  auto* captured = upvalue.owner->kind == Tag::Upvalue ? static_cast<Upvalue*>(upvalue.owner) : nullptr;
  if (captured != nullptr && captured->is_watched) makeMutable(L->global, captured);
  if (captured != nullptr && captured->isOpen()) ++L->global->deoptimizations;  // it is a local
  *upvalue.slot = *--L->top;
  writeBarrier(L->global, upvalue.owner, upvalue.slot);
  return upvalue.name;
}

void* lua_upvalueid(lua_State* L, int function, int number) {
  const Variable upvalue = findUpvalue(*slotAt(L, function), number);
  if (upvalue.name != nullptr && upvalue.owner->kind == Tag::Upvalue) return upvalue.owner;
  return upvalue.slot;
}

void lua_upvaluejoin(lua_State* L, int function, int number, int source_function, int source_number) {
  LuaClosure* closure = slotAt(L, function)->closure;
  Upvalue* shared = slotAt(L, source_function)->closure->upvalues()[source_number - 1];
  const Prototype* source = slotAt(L, source_function)->closure->prototype;
  Global* global = L->global;
  const bool may_assign = closure->prototype->upvalues[number - 1].is_mutable;
  // Any function could share that variable, so no code can be kept. It happens once in the life of a state.
  if (may_assign != source->upvalues[source_number - 1].is_mutable &&
      !std::exchange(global->has_joined_upvalues, true) && global->compiler != nullptr) {
    global->compiler->flush();
  }
  if (may_assign) makeMutable(global, shared);
  distrust(global, closure->prototype, &Prototype::has_joined_closure);
  closure->upvalues()[number - 1] = shared;
  objectBarrier(global, closure);
}
