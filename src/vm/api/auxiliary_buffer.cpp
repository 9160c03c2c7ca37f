// luaL_Buffer. A buffer keeps one stack slot, which holds a userdata once the bytes outgrow the struct. They are
// then in its Storage, which is freed as soon as the result is pushed, or by the collector after an error.
#include <algorithm>
#include <cstring>
#include <utility>

#include "lauxlib.h"
#include "vm/exec/call.h"
#include "vm/gc/collector.h"
#include "vm/object/allocation.h"
#include "vm/object/string.h"
#include "vm/object/userdata.h"

namespace {

using namespace limb::vm;

constexpr size_t kHeaderSize = 16;  // keeps the bytes aligned as malloc would
static_assert(sizeof(Storage) <= kHeaderSize);

bool isInline(const luaL_Buffer* buffer) { return buffer->b == buffer->init.b; }

void grow(luaL_Buffer* buffer, size_t size, int depth) {
  lua_State* state = buffer->L;
  Global* global = state->global;
  if (isInline(buffer)) {
    state->top[-1 - depth] = Value::ofObject(newUserdata(state, 0, 0));
    objectBarrier(global, state);
  }
  Userdata* owner = state->top[-1 - depth].userdata;
  owner->storage = allocateOrRaise(state, [=] {
    return isInline(buffer)
               ? tryNewStorage(global, owner, kHeaderSize + size)
               : tryResizeStorage(global, owner, owner->storage, kHeaderSize + buffer->n, kHeaderSize + size);
  });
  char* bytes = reinterpret_cast<char*>(owner->storage) + kHeaderSize;
  if (isInline(buffer)) std::memcpy(bytes, buffer->b, buffer->n);
  buffer->b = bytes;
  buffer->size = size;
}

// `depth` is the number of values above the buffer's slot.
char* makeRoom(luaL_Buffer* buffer, size_t extra, int depth) {
  if (buffer->size - buffer->n < extra) [[unlikely]] {
    if (extra > INT64_MAX - buffer->n) luaL_error(buffer->L, "buffer too large");
    grow(buffer, std::max(buffer->n + extra, 2 * buffer->size), depth);
  }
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
  lua_pushlstring(state, buffer->b, buffer->n);
  if (!isInline(buffer)) dropStorage(state->global, std::exchange(state->top[-2].userdata->storage, nullptr));
  state->top[-2] = state->top[-1];
  --state->top;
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
