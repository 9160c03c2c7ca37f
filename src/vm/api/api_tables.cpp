// lua.h: tables, metatables and userdata.
#include "vm/api/index.h"
#include "vm/cache/name_cache.h"
#include "vm/exec/compiler.h"
#include "vm/exec/error.h"
#include "vm/exec/operations.h"
#include "vm/gc/collector.h"
#include "vm/object/userdata.h"
#include "vm/table/lookup.h"
#include "vm/table/metamethod.h"
#include "vm/table/shape.h"

using namespace limb::vm;

namespace {

Table* tableAt(lua_State* state, int index) { return slotAt(state, index)->table; }
Value globalsOf(const lua_State* state) { return getInteger(state->global->registry.table, LUA_RIDX_GLOBALS); }

int pushResult(lua_State* state, const Value& value) {
  pushWithBarrier(state, value);
  return typeOf(value.tag);
}

// Replaces the key at the top by its value.
int getWithTopKey(lua_State* state, const Value& object) {
  const Value value = complete(state, resolveIndex(state, object, state->top[-1]));
  --state->top;
  return pushResult(state, value);
}

int getNamed(lua_State* state, const Value& object, const char* key) {
  const String* name = newName(state, key);
  const Value* place = object.isTable() && name->kind == Tag::ShortString ? placeOf(object.table, name) : nullptr;
  if (place != nullptr && !place->isNil()) return pushResult(state, *place);
  pushWithBarrier(state, Value::ofObject(name));
  return getWithTopKey(state, object);
}

void setNamed(lua_State* state, const Value& object, const char* key) {
  pushWithBarrier(state, Value::ofObject(newName(state, key)));
  complete(state, resolveNewIndex(state, object, state->top[-1], state->top[-2], KeyOrigin::Literal));
  state->top -= 2;
}

// Compiled code takes the metatables of types and of Limb's own objects to be constant.
void flushCompiledCode(const Global* global) {
  if (global->compiler != nullptr) global->compiler->flush();
}

void setUserdataMetatable(Global* global, Userdata* userdata, Table* metatable) {
  if (userdata->library_kind != 0 && userdata->metatable != nullptr) flushCompiledCode(global);
  userdata->metatable = metatable;
  if (metatable != nullptr) objectBarrier(global, userdata);
}

// Null when there is no such user value.
Value* userValue(const Value& object, int number) {
  if (object.tag != Tag::Userdata || number < 1 || number > object.userdata->user_value_count) return nullptr;
  return object.userdata->userValues() + number - 1;
}

}  // namespace

void lua_createtable(lua_State* L, int array_size, int field_count) {
  const uint32_t size = array_size > 0 ? array_size : 0;
  Table* table = newTable(L, size, field_count > 0 ? field_count : 0);
  giveSize(table, size);
  pushAllocated(L, table);
}

int lua_gettable(lua_State* L, int index) { return getWithTopKey(L, *slotAt(L, index)); }
int lua_getfield(lua_State* L, int index, const char* key) { return getNamed(L, *slotAt(L, index), key); }
int lua_getglobal(lua_State* L, const char* name) { return getNamed(L, globalsOf(L), name); }

int lua_geti(lua_State* L, int index, lua_Integer key) {
  const Value* object = slotAt(L, index);
  if (object->isTable() && metatableOf(object->table) == nullptr) return pushResult(L, getInteger(object->table, key));
  return pushResult(L, complete(L, resolveIndex(L, *object, Value::ofInteger(key))));
}

void lua_settable(lua_State* L, int index) {
  complete(L, resolveNewIndex(L, *slotAt(L, index), L->top[-2], L->top[-1]));
  L->top -= 2;
}

void lua_setfield(lua_State* L, int index, const char* key) { setNamed(L, *slotAt(L, index), key); }
void lua_setglobal(lua_State* L, const char* name) { setNamed(L, globalsOf(L), name); }

void lua_seti(lua_State* L, int index, lua_Integer key) {
  complete(L, resolveNewIndex(L, *slotAt(L, index), Value::ofInteger(key), L->top[-1]));
  --L->top;
}

int lua_rawget(lua_State* L, int index) {
  const Value value = rawGet(tableAt(L, index), L->top[-1]);
  --L->top;
  return pushResult(L, value);
}

int lua_rawgeti(lua_State* L, int index, lua_Integer key) { return pushResult(L, getInteger(tableAt(L, index), key)); }

int lua_rawgetp(lua_State* L, int index, const void* key) {
  return pushResult(L, rawGet(tableAt(L, index), Value(Tag::LightUserdata, key)));
}

void lua_rawset(lua_State* L, int index) {
  rawSet(L, tableAt(L, index), L->top[-2], L->top[-1]);
  L->top -= 2;
}

void lua_rawseti(lua_State* L, int index, lua_Integer key) {
  setInteger(L, tableAt(L, index), key, L->top[-1]);
  --L->top;
}

void lua_rawsetp(lua_State* L, int index, const void* key) {
  rawSet(L, tableAt(L, index), Value(Tag::LightUserdata, key), L->top[-1]);
  --L->top;
}

int lua_next(lua_State* L, int index) {
  const Table* table = tableAt(L, index);
  const int64_t position = L->top[-1].isNil() ? 0 : positionAfter(table, L->top[-1]);
  if (position < 0) raiseError(L, "invalid key to 'next'");
  const bool found = nextEntry(table, position, L->top - 1) != 0;
  L->top += found ? 1 : -1;
  objectBarrier(L->global, L);
  return found;
}

int lua_getmetatable(lua_State* L, int index) {
  const Table* metatable = metatableOf(L->global, *slotAt(L, index));
  if (metatable != nullptr) pushWithBarrier(L, Value::ofObject(metatable));
  return metatable != nullptr;
}

int lua_setmetatable(lua_State* L, int index) {
  Global* global = L->global;
  const Value object = *slotAt(L, index);
  Table* metatable = L->top[-1].isTable() ? L->top[-1].table : nullptr;
  allowLoans(global, true);
  if (object.isTable()) {
    setMetatable(L, object.table, metatable);
  } else if (object.tag == Tag::Userdata) {
    checkFinalizer(L, object.userdata, metatable);
    setUserdataMetatable(global, object.userdata, metatable);
  } else {
    flushCompiledCode(global);
    if (object.isBox()) {
      setInteger(L, global->box_metatables, object.box->type_code, L->top[-1]);
    } else {
      global->type_metatables[typeOf(object.tag)] = metatable;
    }
  }
  allowLoans(global, false);
  --L->top;
  return 1;
}

void* lua_newuserdatauv(lua_State* L, size_t size, int user_value_count) {
  Userdata* userdata = newUserdata(L, size, user_value_count);
  pushAllocated(L, userdata);
  return userdata->memory();
}

int lua_getiuservalue(lua_State* L, int index, int number) {
  const Value* value = userValue(*slotAt(L, index), number);
  if (value != nullptr) return pushResult(L, *value);
  push(L, Value::nil());
  return LUA_TNONE;
}

int lua_setiuservalue(lua_State* L, int index, int number) {
  const Value object = *slotAt(L, index);
  Value* value = userValue(object, number);
  --L->top;
  if (value == nullptr) return 0;
  *value = *L->top;
  writeBarrier(L->global, object.userdata, value);
  return 1;
}
