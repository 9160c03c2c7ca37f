// The auxiliary library's checks of a C function's arguments.
#include <cstring>

#include "lauxlib.h"
#include "vm/api/index.h"
#include "vm/object/number.h"
#include "vm/object/string.h"

using limb::vm::slotAt;
using limb::vm::Value;

void luaL_checkany(lua_State* state, int argument) {
  if (slotAt(state, argument) == &limb::vm::kNoValue) luaL_argerror(state, argument, "value expected");
}

void luaL_checktype(lua_State* state, int argument, int type) {
  if (lua_type(state, argument) != type) luaL_typeerror(state, argument, lua_typename(state, type));
}

void luaL_checkstack(lua_State* state, int count, const char* reason) {
  if (lua_checkstack(state, count) != 0) return;
  luaL_error(state, reason != nullptr ? "stack overflow (%s)" : "stack overflow", reason);
}

lua_Integer luaL_checkinteger(lua_State* state, int argument) {
  const Value& value = *slotAt(state, argument);
  if (value.isInteger()) return value.integer;
  int64_t integer = 0;
  if (limb::vm::toInteger(value, &integer)) return integer;
  if (lua_isnumber(state, argument) == 0) return luaL_typeerror(state, argument, "number");
  return luaL_argerror(state, argument, "number has no integer representation");
}

lua_Number luaL_checknumber(lua_State* state, int argument) {
  const Value& value = *slotAt(state, argument);
  if (value.isNumber()) return limb::vm::floatOf(value);
  double number = 0;
  if (!limb::vm::toFloat(value, &number)) luaL_typeerror(state, argument, "number");
  return number;
}

const char* luaL_checklstring(lua_State* state, int argument, size_t* length) {
  if (const Value& value = *slotAt(state, argument); value.isString()) [[likely]] {
    if (length != nullptr) *length = value.string->length;
    return value.string->data();
  }
  const char* text = lua_tolstring(state, argument, length);
  if (text == nullptr) luaL_typeerror(state, argument, "string");
  return text;
}

lua_Integer luaL_optinteger(lua_State* state, int argument, lua_Integer fallback) {
  return slotAt(state, argument)->isNil() ? fallback : luaL_checkinteger(state, argument);
}

lua_Number luaL_optnumber(lua_State* state, int argument, lua_Number fallback) {
  return slotAt(state, argument)->isNil() ? fallback : luaL_checknumber(state, argument);
}

const char* luaL_optlstring(lua_State* state, int argument, const char* fallback, size_t* length) {
  if (!slotAt(state, argument)->isNil()) return luaL_checklstring(state, argument, length);
  if (length != nullptr) *length = fallback != nullptr ? std::strlen(fallback) : 0;
  return fallback;
}

int luaL_checkoption(lua_State* state, int argument, const char* fallback, const char* const options[]) {
  const bool takes_fallback = fallback != nullptr && slotAt(state, argument)->isNil();
  const char* given = takes_fallback ? fallback : luaL_checkstring(state, argument);
  for (int index = 0; options[index] != nullptr; ++index) {
    if (std::strcmp(options[index], given) == 0) return index;
  }
  return luaL_argerror(state, argument, lua_pushfstring(state, "invalid option '%s'", given));
}

void* luaL_checkudata(lua_State* state, int argument, const char* type_name) {
  void* memory = luaL_testudata(state, argument, type_name);
  if (memory == nullptr) luaL_typeerror(state, argument, type_name);
  return memory;
}
