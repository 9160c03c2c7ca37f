// The bytes of a string that is being built, once they outgrow a luaL_Buffer's own. They are in a Storage that is laid
// out as a long string, and becomes the result with no copy.
#pragma once

#include "lauxlib.h"
#include "vm/object/string.h"

namespace limb::vm {

inline bool isInline(const luaL_Buffer* buffer) { return buffer->b == buffer->init.b; }
inline Storage* storageOf(const luaL_Buffer* buffer) { return reinterpret_cast<Storage*>(buffer->b - sizeof(String)); }

// Makes room for `extra` more bytes. The storage may move, and lives while `owner` points to it.
bool tryGrowText(Global* global, const Object* owner, luaL_Buffer* buffer, size_t extra);

// For a buffer that is not inline. Unless this gives null, the storage is gone.
String* tryTakeText(Global* global, luaL_Buffer* buffer);

}  // namespace limb::vm
