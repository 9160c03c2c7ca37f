// lua.h: what Lua 5.5 adds for strings.
#include "vm/api/index.h"
#include "vm/exec/activation.h"
#include "vm/exec/error.h"
#include "vm/object/list.h"
#include "vm/object/number.h"
#include "vm/object/string.h"

using namespace limb::vm;

#ifdef LIMB_LUA_5_5

// Compiled code finds a string's bytes right after its header, so they are copied. The host may go on reading its own
// for as long as the string lives, and they are given back only then. But a short string that was there before may
// live for ever, and must not collect a buffer at each push. So those last only until the next collection.
const char* lua_pushexternalstring(lua_State* L, const char* bytes, size_t length, lua_Alloc release, void* user_data) {
  ExternalString external{nullptr, bytes, length, release, user_data};
  const auto push_copy = [](lua_State* state, void* data) {
    auto& made = *static_cast<ExternalString*>(data);
    const uint32_t interned_count = state->global->heap.strings.count;
    String* copy = newString(state, {made.bytes, made.length});
    pushWithBarrier(state, Value::ofObject(copy));
    if (made.length > kMaxShortString || state->global->heap.strings.count != interned_count) made.copy = copy;
    if (made.release != nullptr) append(state, &state->global->external_strings, made);
  };
  if (const int status = runProtected(L, push_copy, &external, slotNumber(L, L->top), kInheritHandler);
      status != LUA_OK) {
    if (release != nullptr) external.giveBack();
    throwStatus(L, status);
  }
  safepoint(L);
  return external.copy != nullptr || release == nullptr ? bytes : L->top[-1].string->data();
}

unsigned lua_numbertocstring(lua_State* L, int index, char* buffer) {
  static_assert(kMaxNumberText < LUA_N2SBUFFSZ);
  const Value& value = *slotAt(L, index);
  if (!value.isNumber()) return 0;
  const size_t length = formatNumber(value, buffer);
  buffer[length] = '\0';
  return length + 1;
}

#endif
