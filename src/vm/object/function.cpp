// Making prototypes and closures, and opening and closing upvalues.
#include "vm/object/function.h"

#include <cstring>

#include "vm/object/allocation.h"

namespace limb::vm {
namespace {

template <typename Kind>
Kind* newObject(lua_State* state, Tag tag, size_t size) {
  return allocateOrRaise(state, [=] { return tryNewObject<Kind>(state->global, tag, size); });
}

// The link of the open list that leads to the first upvalue at or below `slot`.
Upvalue** placeOf(lua_State* state, const Value* slot) {
  Upvalue** link = &state->open_upvalues;
  while (*link != nullptr && (*link)->location > slot) link = &(*link)->open.next;
  return link;
}

void open(lua_State* state, Upvalue** link, Upvalue* upvalue, Value* slot) {
  upvalue->location = slot;
  upvalue->open = {*link, state};
  *link = upvalue;
}

// A closure that could not be finished is left with nothing for the collector to follow.
}  // namespace

[[gnu::flatten]] LuaClosure* tryInstantiate(lua_State* state, Value* base, Prototype* child) {
  const size_t size = sizeof(LuaClosure) + child->upvalues.size * sizeof(Upvalue*);
  auto* closure = tryNewObject<LuaClosure>(state->global, Tag::LuaClosure, size);
  if (closure == nullptr) return nullptr;
  closure->upvalue_count = 0;
  closure->prototype = child;
  Upvalue** inherited = base[-1].closure->upvalues();
  Upvalue** upvalue = closure->upvalues();
  for (const UpvalueDescription& description : child->upvalues) {
    *upvalue = description.in_stack ? tryCaptureSlot(state, base + description.index, description.is_mutable)
                                    : inherited[description.index];
    if (*upvalue++ == nullptr) return nullptr;
  }
  closure->upvalue_count = static_cast<uint8_t>(child->upvalues.size);
  if (child->closure_count != UINT8_MAX) child->closure_count++;
  return closure;
}

LuaClosure* instantiate(lua_State* state, Value* base, Prototype* child) {
  return allocateOrRaise(state, [=] { return tryInstantiate(state, base, child); });
}

Prototype* newPrototype(lua_State* state) {
  auto* prototype = newObject<Prototype>(state, Tag::Prototype, sizeof(Prototype));
  std::memset(static_cast<void*>(prototype), 0, sizeof(Prototype));
  prototype->kind = Tag::Prototype;
  prototype->mark = kMarkNeedsRelease;
  state->global->heap.noteSpecial(prototype);
  return prototype;
}

LuaClosure* newLuaClosure(lua_State* state, Prototype* prototype, int upvalue_count) {
  auto* closure = newObject<LuaClosure>(state, Tag::LuaClosure, sizeof(LuaClosure) + upvalue_count * sizeof(Upvalue*));
  closure->upvalue_count = static_cast<uint8_t>(upvalue_count);
  closure->prototype = prototype;
  for (int index = 0; index < upvalue_count; index++) closure->upvalues()[index] = nullptr;
  if (prototype != nullptr && prototype->closure_count != UINT8_MAX) prototype->closure_count++;
  return closure;
}

CClosure* newCClosure(lua_State* state, CFunction function, int upvalue_count) {
  auto* closure = newObject<CClosure>(state, Tag::CClosure, sizeof(CClosure) + upvalue_count * sizeof(Value));
  closure->upvalue_count = static_cast<uint8_t>(upvalue_count);
  closure->builtin = nullptr;
  closure->function = function;
  for (int index = 0; index < upvalue_count; index++) closure->upvalues()[index] = Value::nil();
  return closure;
}

Upvalue* newClosedUpvalue(lua_State* state, bool is_mutable) {
  auto* upvalue = newObject<Upvalue>(state, Tag::Upvalue, sizeof(Upvalue));
  upvalue->is_mutable = is_mutable;
  upvalue->is_watched = false;
  upvalue->location = &upvalue->closed;
  upvalue->closed = Value::nil();
  return upvalue;
}

Upvalue* tryCaptureSlot(lua_State* state, Value* slot, bool is_mutable) {
  Upvalue** link = placeOf(state, slot);
  if (*link != nullptr && (*link)->location == slot) return *link;
  auto* upvalue = tryNewObject<Upvalue>(state->global, Tag::Upvalue);
  if (upvalue == nullptr) return nullptr;
  upvalue->is_mutable = is_mutable;
  upvalue->is_watched = false;
  open(state, link, upvalue, slot);
  return upvalue;
}

void reopenUpvalue(lua_State* state, Upvalue* upvalue, Value* slot) {
  *slot = upvalue->closed;
  open(state, placeOf(state, slot), upvalue, slot);
  objectBarrier(state->global, upvalue);  // so that a young collection closes it if the thread dies
}

void closeUpvalues(lua_State* state, Value* level) {
  while (state->open_upvalues != nullptr && state->open_upvalues->location >= level) {
    Upvalue* upvalue = state->open_upvalues;
    state->open_upvalues = upvalue->open.next;
    upvalue->closed = *upvalue->location;
    upvalue->location = &upvalue->closed;
    writeBarrier(state->global, upvalue, &upvalue->closed);
  }
}

}  // namespace limb::vm
