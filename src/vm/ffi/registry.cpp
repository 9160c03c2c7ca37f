// See registry.h.
#include "vm/ffi/registry.h"

#include <dlfcn.h>

#include <new>
#include <utility>

#include "lauxlib.h"
#include "vm/api/index.h"
#include "vm/exec/compiler.h"
#include "vm/ffi/calls/callbacks.h"
#include "vm/ffi/data/operations.h"
#include "vm/ffi/declarations/parser.h"
#include "vm/object/list.h"
#include "vm/table/table.h"

namespace limb::vm::ffi {
namespace {

constexpr std::string_view kPredefinedTypes = R"(
  typedef signed char int8_t; typedef short int16_t; typedef int int32_t, wchar_t;
  typedef long int64_t, intptr_t, ptrdiff_t, ssize_t;
  typedef unsigned char uint8_t; typedef unsigned short uint16_t; typedef unsigned uint32_t;
  typedef unsigned long uint64_t, uintptr_t, size_t;
  typedef __int128 __int128_t, int128_t; typedef unsigned __int128 __uint128_t, uint128_t;
  typedef void *va_list, *__builtin_va_list, *__gnuc_va_list;
)";

void flushCompiledCode(const Global* global) {
  if (global->compiler != nullptr) global->compiler->flush();
}

// Makes a table and keeps it in the one at the top.
Table* addRoot(lua_State* state, const char* weakness = nullptr) {
  lua_newtable(state);
  Table* table = state->top[-1].table;
  if (weakness != nullptr) {
    lua_newtable(state);
    lua_pushstring(state, weakness);
    lua_setfield(state, -2, "__mode");
    lua_setmetatable(state, -2);
  }
  luaL_ref(state, -2);
  return table;
}

// Pushes the roots and the metatable.
void makeTables(lua_State* state, Registry& registry) {
  lua_newtable(state);
  for (Table** table : {&registry.symbols, &registry.tags, &registry.spellings, &registry.anchors, &registry.callbacks,
                        &registry.callback_functions, &registry.implicit_callbacks}) {
    *table = addRoot(state);
  }
  registry.finalizers = addRoot(state, "k");
  lua_newtable(state);
  for (const Operations group :
       {kAccessMetamethods, kOperatorMetamethods, kMetatypeMetamethods, kFinalizerMetamethods, kTextMetamethods})
    setOperations(state, group);
  lua_pushliteral(state, "cdata");
  lua_setfield(state, -2, "__name");
  lua_pushliteral(state, "ffi");
  lua_setfield(state, -2, "__metatable");
}

String* anchoredString(lua_State* state, const Registry& registry, std::string_view text) {
  String* string = newString(state, text);
  registry.anchor(state, string);
  return string;
}

void makeTypes(lua_State* state, Registry& registry) {
  TypeTable& types = registry.types;
  registry.type_of_types = types.intern(state, {Kind::Type, {}, sizeof(uint32_t), alignof(uint32_t)});
  registry.void_type = types.intern(state, {Kind::Void});
  registry.int_type = types.integer(state, 32, true);
  registry.int64_type = types.integer(state, 64, true);
  registry.uint64_type = types.integer(state, 64, false);
  registry.double_type = types.floating(state, 64);
  registry.complex_type = types.complexOf(state, registry.double_type);
  registry.void_pointer = types.pointerTo(state, registry.void_type);
  registry.const_void_pointer = types.pointerTo(state, types.qualified(state, registry.void_type, kConst));
  registry.byte_pointer = types.pointerTo(state, types.integer(state, 8, false));
  registry.new_name = anchoredString(state, registry, "__new");
  registry.gc_name = anchoredString(state, registry, "__gc");
  registry.file_name = anchoredString(state, registry, LUA_FILEHANDLE);
  declare(state, kPredefinedTypes, {});
}

}  // namespace

void Registry::put(lua_State* state, Table* table, const Value& key, const Value& value) {
  pushWithBarrier(state, key);  // growing the table may collect
  rawSet(state, table, key, value);
  --state->top;
}

void Registry::anchor(lua_State* state, const Object* object) const {
  put(state, anchors, Value::ofObject(object), Value::ofBoolean(true));
}

const Symbol* Registry::findSymbol(const String* name) const {
  const Value found = rawGet(symbols, Value::ofObject(name));
  return found.isNil() ? nullptr : static_cast<const Symbol*>(found.pointer);
}

// An attempt that ran out of memory is taken up where it stopped. The metatable comes last, and shows that it is over.
Registry& openRegistry(lua_State* state) {
  Foreign& foreign = state->global->foreign;
  if (foreign.metatable != nullptr) return *foreign.registry;
  luaL_checkstack(state, LUA_MINSTACK, nullptr);
  Registry made{.aligns_to_16 = state->global->heap.allocate == allocateByDefault};
  makeTables(state, made);
  if (foreign.registry == nullptr) {  // a finalizer may have been first
    foreign.registry = new (resizeBlock(state, nullptr, 0, sizeof(Registry))) Registry(made);
    foreign.roots = state->top[-2].table;
    flushCompiledCode(state->global);
  }
  makeTypes(state, *foreign.registry);
  if (foreign.metatable == nullptr) foreign.metatable = state->top[-1].table;
  lua_pop(state, 2);
  return *foreign.registry;
}

void revise(const Global* global, Type* type) {
  if (std::exchange(type->bare->is_assumed, false)) flushCompiledCode(global);
}

}  // namespace limb::vm::ffi

void limb::vm::closeForeign(Global* global) {
  ffi::Registry* registry = global->foreign.registry;
  if (registry == nullptr) return;
  freeCallbacks(*registry);
  while (registry->libraries.size != 0) dlclose(registry->libraries.data[--registry->libraries.size]);
  release(global, registry->libraries);
  registry->stacks.release(global);
  registry->types.release(global);
  freeBlock(global, registry, sizeof *registry);
}
