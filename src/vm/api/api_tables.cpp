// lua.h: tables, metatables and userdata.
//
// Each access has the interpreter's fast paths in line, and leaves the rest to a function that does all of it.
#include "vm/api/index.h"
#include "vm/cache/name_cache.h"
#include "vm/exec/compiler.h"
#include "vm/exec/error.h"
#include "vm/exec/operations.h"
#include "vm/gc/collector.h"
#include "vm/interp/slow_paths.h"
#include "vm/object/userdata.h"
#include "vm/table/construction.h"
#include "vm/table/lookup.h"
#include "vm/table/metamethod.h"
#include "vm/table/shape.h"

using namespace limb::vm;

namespace {

Table* tableAt(lua_State* state, int index) { return slotAt(state, index)->table; }

[[gnu::always_inline]] inline Value valueAtInteger(const Table* table, int64_t key) {
  return static_cast<uint64_t>(key) - 1 < table->length ? elementAt(table, key - 1) : getInteger(table, key);
}

[[gnu::always_inline]] inline Value valueAt(const Table* table, const Value& key) {
  if (key.isInteger()) return valueAtInteger(table, key.integer);
  if (key.tag != Tag::ShortString) return rawGet(table, key);
  const Value* place = placeOf(table, key.string);
  return place != nullptr ? Value(place->tag, place->bits) : Value::nil();
}

[[gnu::always_inline]] inline Value globalsOf(const lua_State* state) {
  return valueAtInteger(state->global->registry.table, LUA_RIDX_GLOBALS);
}

[[gnu::always_inline]] inline int replaceTop(lua_State* state, const Value& value) {
  state->top[-1] = value;
  return withThreadBarrier(state, typeOf(value.tag));
}

[[gnu::always_inline]] inline int pushResult(lua_State* state, const Value& value) {
  ++state->top;
  return replaceTop(state, value);
}

// Replaces the key at the top by its value.
[[gnu::noinline]] int getSlowly(lua_State* state, const Value& object) {
  Value value;
  objectBarrier(state->global, state);
  if (!object.isTable() || !tryGet(state->global, object.table, state->top[-1], &value))
    value = complete(state, resolveIndex(state, object, state->top[-1]));
  return replaceTop(state, value);
}

[[gnu::always_inline]] inline int get(lua_State* state, const Value& object) {
  if (!object.isTable()) return getSlowly(state, object);
  const Value value = valueAt(object.table, state->top[-1]);
  return isFinal(object.table, &value) ? replaceTop(state, value) : getSlowly(state, object);
}

[[gnu::always_inline]] inline int getNamed(lua_State* state, const Value& object, const char* key) {
  String* name = newName(state, key);
  if (object.isTable() && name->kind == Tag::ShortString) {
    const Value value = valueAt(object.table, {Tag::ShortString, name});
    if (isFinal(object.table, &value)) return pushResult(state, value);
  }
  push(state, Value::ofObject(name));
  return getSlowly(state, object);
}

// Stores the value at the top, and pops `count` slots.
[[gnu::noinline]] void setSlowly(lua_State* state, const Value& object, const Value& key, int count) {
  if (!object.isTable() || !tryStore(state->global, object.table, key, state->top[-1]))
    complete(state, resolveNewIndex(state, object, key, state->top[-1]));
  state->top -= count;
}

[[gnu::noinline]] void setNamedSlowly(lua_State* state, const Value& object, String* name) {
  const bool is_raw =
      object.isTable() && name->kind == Tag::ShortString && lacksMetamethod(object.table, Metamethod::NewIndex);
  const Value& value = state->top[-1];
  const bool adds = is_raw && object.table->shape->shape_kind == ShapeKind::Shared;
  if ((adds && tryAddField(state->global, object.table, name, value, name)) ||
      (is_raw && trySetField(state->global, object.table, name, value))) {
    --state->top;
    return;
  }
  pushWithBarrier(state, Value::ofObject(name));
  complete(state, resolveNewIndex(state, object, state->top[-1], state->top[-2], KeyOrigin::Literal));
  state->top -= 2;
}

// Replaces one value by another, neither of them nil, where nothing watches the field.
[[gnu::always_inline]] inline bool tryReplaceField(Global* global, Table* table, const String* key,
                                                   const Value& value) {
  Value* place = placeOf(table, key);
  if (place == nullptr || place->isNil() || value.isNil()) return false;
  if (table->shape->shape_kind == ShapeKind::Owned && isWatched(table, static_cast<int>(place - table->slots)))
    return false;
  *place = value;
  writeBarrier(global, table, place);
  return true;
}

[[gnu::always_inline]] inline bool tryStoreQuickly(Global* global, Table* table, const Value& key, const Value& value) {
  if (key.isInteger()) return tryStoreElement(global, table, key.bits - 1, value);
  return key.tag == Tag::ShortString && tryReplaceField(global, table, key.string, value);
}

[[gnu::always_inline]] inline bool takesRawStores(const Value& object) {
  return object.isTable() && lacksMetamethod(object.table, Metamethod::NewIndex);
}

[[gnu::always_inline]] inline void setNamed(lua_State* state, const Value& object, const char* key) {
  String* name = newName(state, key);
  if (!object.isTable() || name->kind != Tag::ShortString ||
      !tryReplaceField(state->global, object.table, name, state->top[-1]))
    return setNamedSlowly(state, object, name);
  --state->top;
}

// Replaces the key at the top by the next pair. Gives 0 at the end.
[[gnu::always_inline]] inline uint64_t advance(lua_State* state, const Table* table, Value* pair) {
  if (pair->isInteger() && pair->bits < table->length && pair->bits != 0) {
    if (const Value element = elementAt(table, pair->bits); !element.isNil()) {
      pair[1] = element;
      return ++pair->bits;
    }
  } else if (Value* place = pair->tag == Tag::ShortString ? placeOf(table, pair->string) : nullptr) {
    const bool is_entry = isDictionary(table);
    const ptrdiff_t index =
        is_entry ? reinterpret_cast<Entry*>(place) - table->dictionary->entries() : place - table->slots;
    return nextField(table, index + 1, pair);
  }
  const int64_t position = positionAfter(table, *pair);
  if (position < 0) raiseError(state, "invalid key to 'next'");
  return nextEntry(table, position, pair);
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

int lua_gettable(lua_State* L, int index) { return get(L, *slotAt(L, index)); }
int lua_getfield(lua_State* L, int index, const char* key) { return getNamed(L, *slotAt(L, index), key); }
int lua_getglobal(lua_State* L, const char* name) { return getNamed(L, globalsOf(L), name); }

int lua_geti(lua_State* L, int index, lua_Integer key) {
  const Value* object = slotAt(L, index);
  if (object->isTable() && static_cast<uint64_t>(key) - 1 < object->table->length) [[likely]] {
    if (const Value element = elementAt(object->table, key - 1); !element.isNil()) return pushResult(L, element);
  }
  push(L, Value::ofInteger(key));
  return getSlowly(L, *object);
}

void lua_settable(lua_State* L, int index) {
  const Value& object = *slotAt(L, index);
  if (!takesRawStores(object) || !tryStoreQuickly(L->global, object.table, L->top[-2], L->top[-1]))
    return setSlowly(L, object, L->top[-2], 2);
  L->top -= 2;
}

void lua_setfield(lua_State* L, int index, const char* key) { setNamed(L, *slotAt(L, index), key); }
void lua_setglobal(lua_State* L, const char* name) { setNamed(L, globalsOf(L), name); }

void lua_seti(lua_State* L, int index, lua_Integer key) {
  const Value& object = *slotAt(L, index);
  if (!takesRawStores(object) || !tryStoreElement(L->global, object.table, static_cast<uint64_t>(key) - 1, L->top[-1]))
    return setSlowly(L, object, Value::ofInteger(key), 1);
  --L->top;
}

int lua_rawget(lua_State* L, int index) { return replaceTop(L, valueAt(tableAt(L, index), L->top[-1])); }
int lua_rawgeti(lua_State* L, int index, lua_Integer key) {
  return pushResult(L, valueAtInteger(tableAt(L, index), key));
}

int lua_rawgetp(lua_State* L, int index, const void* key) {
  return pushResult(L, rawGet(tableAt(L, index), Value(Tag::LightUserdata, key)));
}

void lua_rawset(lua_State* L, int index) {
  Table* table = tableAt(L, index);
  if (!tryStoreQuickly(L->global, table, L->top[-2], L->top[-1])) rawSet(L, table, L->top[-2], L->top[-1]);
  L->top -= 2;
}

void lua_rawseti(lua_State* L, int index, lua_Integer key) {
  Table* table = tableAt(L, index);
  if (!tryStoreElement(L->global, table, static_cast<uint64_t>(key) - 1, L->top[-1]))
    setInteger(L, table, key, L->top[-1]);
  --L->top;
}

void lua_rawsetp(lua_State* L, int index, const void* key) {
  rawSet(L, tableAt(L, index), Value(Tag::LightUserdata, key), L->top[-1]);
  --L->top;
}

int lua_next(lua_State* L, int index) {
  Value* pair = L->top - 1;
  if (advance(L, tableAt(L, index), pair) == 0) {
    L->top = pair;
    return 0;
  }
  L->top = pair + 2;
  return withThreadBarrier(L, 1);
}

int lua_getmetatable(lua_State* L, int index) {
  const Table* metatable = metatableOf(L->global, *slotAt(L, index));
  if (metatable == nullptr) return 0;
  push(L, Value(Tag::Table, metatable));
  return withThreadBarrier(L, 1);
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
    } else if (object.isCdata()) {
      global->foreign.metatable = metatable;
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
