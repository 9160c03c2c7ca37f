// luaL_Buffer. A buffer keeps one stack slot. Once the bytes outgrow the struct, the slot holds a userdata that owns
// their Storage, and is to be closed, so that an error frees them as it unwinds.
#include <cstring>
#include <utility>

#include "lauxlib.h"
#include "vm/api/growing_text.h"
#include "vm/api/index.h"
#include "vm/exec/closing.h"
#include "vm/object/allocation.h"
#include "vm/object/userdata.h"

namespace {

using namespace limb::vm;

int closeOwner(lua_State* state) {
  const Value* owner = slotAt(state, 1);
  if (owner->tag == Tag::Userdata && owner->userdata->storage != nullptr)
    dropStorage(state->global, std::exchange(owner->userdata->storage, nullptr));
  return 0;
}

// All owners share a metatable, which is in the registry under their __close.
void makeClosable(lua_State* state, Userdata* owner) {
  Global* global = state->global;
  const Value close(Tag::LightFunction, reinterpret_cast<uint64_t>(closeOwner));
  const Value known = rawGet(global->registry.table, close);
  owner->metatable = known.isTable() ? known.table : newTable(state);
  objectBarrier(global, owner);
  if (known.isTable()) return;
  setField(state, owner->metatable, global->metamethod_names[static_cast<int>(Metamethod::Close)], close);
  rawSet(state, global->registry.table, close, Value::ofObject(owner->metatable));
}

[[gnu::noinline]] void grow(luaL_Buffer* buffer, size_t extra, int depth) {
  lua_State* state = buffer->L;
  if (extra > INT64_MAX - buffer->n) luaL_error(state, "buffer too large");
  Value* slot = state->top - 1 - depth;
  if (isInline(buffer)) {
    *slot = Value::ofObject(newUserdata(state, 0, 0));
    objectBarrier(state->global, state);
    makeClosable(state, slot->userdata);
    markToBeClosed(state, slot);
  }
  Userdata* owner = slot->userdata;
  allocateOrRaise(state, [=] { return tryGrowText(state->global, owner, buffer, extra); });
  owner->storage = storageOf(buffer);
}

// `depth` is the number of values above the buffer's slot.
char* makeRoom(luaL_Buffer* buffer, size_t extra, int depth) {
  if (buffer->size - buffer->n < extra) [[unlikely]]
    grow(buffer, extra, depth);
  return buffer->b + buffer->n;
}

}  // namespace

void luaL_buffinit(lua_State* state, luaL_Buffer* buffer) {
  buffer->b = buffer->init.b;
  buffer->size = sizeof buffer->init.b;
  buffer->n = 0;
  buffer->L = state;
  push(state, {Tag::LightUserdata, buffer});
}

char* luaL_prepbuffsize(luaL_Buffer* buffer, size_t size) { return makeRoom(buffer, size, 0); }

char* luaL_buffinitsize(lua_State* state, luaL_Buffer* buffer, size_t size) {
  luaL_buffinit(state, buffer);
  return makeRoom(buffer, size, 0);
}

void luaL_addlstring(luaL_Buffer* buffer, const char* bytes, size_t length) {
  if (length == 0) return;
  std::memcpy(makeRoom(buffer, length, 0), bytes, length);
  buffer->n += length;
}

void luaL_addstring(luaL_Buffer* buffer, const char* text) { luaL_addlstring(buffer, text, std::strlen(text)); }

void luaL_addvalue(luaL_Buffer* buffer) {
  size_t length = 0;
  const char* bytes = lua_tolstring(buffer->L, -1, &length);
  if (length != 0) std::memcpy(makeRoom(buffer, length, 1), bytes, length);
  buffer->n += length;
  --buffer->L->top;
}

void luaL_pushresult(luaL_Buffer* buffer) {
  lua_State* state = buffer->L;
  const String* result = allocateOrRaise(state, [=] {
    return isInline(buffer) ? tryNewString(state->global, buffer->b, buffer->n) : tryTakeText(state->global, buffer);
  });
  if (!isInline(buffer)) {
    state->top[-1].userdata->storage = nullptr;
    if (hasPendingClose(state, state->top - 1)) --state->to_be_closed.size;
  }
  --state->top;
  pushAllocated(state, result);
}

void luaL_pushresultsize(luaL_Buffer* buffer, size_t size) {
  buffer->n += size;
  luaL_pushresult(buffer);
}

void luaL_addgsub(luaL_Buffer* buffer, const char* text, const char* target, const char* replacement) {
  const size_t target_length = std::strlen(target);
  for (const char* found = nullptr; target_length != 0 && (found = std::strstr(text, target)) != nullptr;) {
    luaL_addlstring(buffer, text, found - text);
    luaL_addstring(buffer, replacement);
    text = found + target_length;
  }
  luaL_addstring(buffer, text);
}

const char* luaL_gsub(lua_State* state, const char* text, const char* target, const char* replacement) {
  luaL_Buffer buffer;
  luaL_buffinit(state, &buffer);
  luaL_addgsub(&buffer, text, target, replacement);
  luaL_pushresult(&buffer);
  return lua_tostring(state, -1);
}
