// See libraries.h.
#include "vm/ffi/calls/libraries.h"

#include <dlfcn.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "lauxlib.h"
#include "vm/api/index.h"
#include "vm/ffi/data/operations.h"
#include "vm/object/list.h"

namespace limb::vm::ffi {
namespace {

// The userdata holds the handle. Its user value is a table of the names that have been found: a constant's number, a
// function's cdata, or a reference to a variable.
constexpr uint32_t kNamespaceKind = uint32_t{1} << 27;
constexpr const char* kMetatableName = "limb.ffi namespace";

Value resolve(lua_State* state, void* handle, const String* name) {
  Registry& registry = registryOf(state->global);
  const Symbol* symbol = registry.findSymbol(name);
  if (symbol == nullptr || symbol->role == Symbol::Role::TypeName)
    luaL_error(state, "missing declaration for symbol '%s'", name->data());
  if (symbol->role == Symbol::Role::Constant) return Value::ofInteger(symbol->value);
  const int error_number = errno;
  const void* address = dlsym(handle, (symbol->link_name != nullptr ? symbol->link_name : name)->data());
  if (address == nullptr) {
    const char* problem = dlerror();
    luaL_error(state, "cannot resolve symbol '%s': %s", name->data(),
               problem != nullptr ? problem : "its address is null");
  }
  errno = error_number;
  const bool is_function = symbol->type->kind == Kind::Function;
  if (symbol->type->kind == Kind::Reference) address = *static_cast<const void* const*>(address);
  Cdata* cdata = allocateCdata(
      state, is_function ? symbol->type : registry.types.referenceTo(state, withoutReference(symbol->type)),
      sizeof address);
  std::memcpy(cdata->data(), static_cast<const void*>(&address), sizeof address);
  return Value::ofObject(cdata);
}

// What a name stands for never changes, so it is a constant of a trace.
Value lookUp(Call& call) {
  const Argument subject = call.argument(0);
  Userdata* library = subject.value.tag == Tag::Userdata ? call.pinnedArgument(0).userdata : nullptr;
  if (library == nullptr || library->library_kind != kNamespaceKind || !library->userValues()->isTable())
    call.failType(subject, "C library");
  if (!call.argument(1).value.isString()) call.failType(call.argument(1), "name");
  const Value name = call.pinnedArgument(1);
  Table* found = library->userValues()->table;
  if (const Value known = rawGet(found, name); !known.isNil()) return known;
  lua_State* state = call.interpreterOnce();
  pushWithBarrier(state, resolve(state, *static_cast<void**>(library->memory()), name.string));
  rawSet(state, found, name, state->top[-1]);
  return *--state->top;
}

std::optional<Place> variableOf(Call& call, const Value& found) {
  const Type* type = found.isCdata() ? typeOf(call.global(), found.cdata) : nullptr;
  if (type == nullptr || type->kind != Kind::Reference) return std::nullopt;
  return Place::at(type->element, call.constant(kInt64, *reinterpret_cast<const int64_t*>(found.cdata->data())));
}

void index(Call& call) {
  const Value found = lookUp(call);
  const std::optional<Place> variable = variableOf(call, found);
  variable ? giveValue(call, *variable) : call.giveConstant(found);
}

void newIndex(Call& call) {
  const std::optional<Place> variable = variableOf(call, lookUp(call));
  if (!variable) call.fail("attempt to write to constant location");
  assign(call, *variable, call.argument(2));
}

constexpr Operation kMetamethods[] = {operation("namespace.__index", index),
                                      operation("namespace.__newindex", newIndex)};

void pushNamespace(lua_State* state, void* handle) {
  *static_cast<void**>(lua_newuserdatauv(state, sizeof handle, 1)) = handle;
  state->top[-1].userdata->library_kind = kNamespaceKind;
  lua_newtable(state);
  lua_setiuservalue(state, -2, 1);
  if (luaL_newmetatable(state, kMetatableName) != 0) setOperations(state, kMetamethods);
  lua_setmetatable(state, -2);
}

// "z" is "libz.so". A name with a slash is a path.
const char* pushFileName(lua_State* state, std::string_view name) {
  const bool is_path = name.find('/') != std::string_view::npos;
  const bool has_ending = is_path || name.find('.') != std::string_view::npos;
  return lua_pushfstring(state, "%s%s%s", is_path || name.starts_with("lib") ? "" : "lib", name.data(),
                         has_ending ? "" : ".so");
}

// Some libraries, such as libm.so, are scripts for the linker that name the real one. The loader's message has the
// path.
const char* pushScriptTarget(lua_State* state, std::string_view message) {
  if (!message.starts_with('/')) return nullptr;
  FILE* file = std::fopen(lua_pushlstring(state, message.data(), std::min(message.find(':'), message.size())), "re");
  if (file == nullptr) return nullptr;
  char bytes[1024];
  std::string_view text(bytes, std::fread(bytes, 1, sizeof bytes, file));
  std::fclose(file);
  const size_t opening = text.find('(', std::min(text.find("GROUP"), text.find("INPUT")));
  const size_t first = opening != std::string_view::npos ? text.find_first_not_of(" \t\r\n", opening + 1) : opening;
  if (first == std::string_view::npos) return nullptr;
  text = text.substr(first, text.find_first_of(" \t\r\n)", first) - first);
  return lua_pushlstring(state, text.data(), text.size());
}

}  // namespace

void pushDefaultNamespace(lua_State* state) { pushNamespace(state, RTLD_DEFAULT); }

void pushLoadedNamespace(lua_State* state, const char* name, bool is_global) {
  List<void*>& libraries = registryOf(state->global).libraries;
  const int mode = RTLD_LAZY | (is_global ? RTLD_GLOBAL : RTLD_LOCAL);
  void* handle = dlopen(pushFileName(state, name), mode);
  if (handle == nullptr) {
    const char* problem = lua_pushstring(state, dlerror());
    const char* target = pushScriptTarget(state, problem);
    if (target == nullptr || (handle = dlopen(target, mode)) == nullptr) luaL_error(state, "%s", problem);
  }
  if (std::find(libraries.data, libraries.data + libraries.size, handle) != libraries.data + libraries.size) {
    dlclose(handle);
  } else {
    append(state, &libraries, handle);
  }
  pushNamespace(state, handle);
}

}  // namespace limb::vm::ffi

limb::vm::Value limb::vm::tryReadSymbol(const Global* global, const Value& handler, Userdata* library,
                                        const Value& key) {
  using namespace ffi;
  const bool is_namespace = library->library_kind == kNamespaceKind && library->userValues()->isTable();
  if (!is_namespace || handler.tag != Tag::Builtin || handler.builtin != &kMetamethods[0]) return Value::nil();
  const Value found = rawGet(library->userValues()->table, key);
  return found.isCdata() && ffi::typeOf(global, found.cdata)->kind == Kind::Reference ? Value::nil() : found;
}
