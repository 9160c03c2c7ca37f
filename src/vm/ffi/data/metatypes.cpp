// Which operations go to a metatype, and the errors of those that only a metatype can give a meaning.
#include "lauxlib.h"
#include "vm/api/index.h"
#include "vm/ffi/data/operations.h"
#include "vm/object/string.h"

namespace limb::vm::ffi {
namespace {

bool isCtype(const Global* global, const Value& value) {
  return value.isCdata() && typeOf(global, value.cdata)->kind == Kind::Type;
}

bool isPredefined(const Global* global, Metamethod event, const Value& first, const Value& second) {
  if (event == Metamethod::Index || event == Metamethod::NewIndex)
    return hasPredefinedAccess(global, event, first.cdata, second);
  if (event == Metamethod::Gc || event == Metamethod::Call) return event == Metamethod::Gc;
  if (isCtype(global, first) || isCtype(global, second)) return true;
  return event >= Metamethod::Eq && event <= Metamethod::Le && hasPredefinedOperator(global, event, first, second);
}

void length(Call& call) { call.fail("attempt to get length of '%s'", nameOfValue(call, call.argument(0)).text); }

void concatenate(Call& call) {
  call.fail("attempt to concatenate '%s' and '%s'", nameOfValue(call, call.argument(0)).text,
            nameOfValue(call, call.argument(1)).text);
}

// The library looks for __pairs and __ipairs in the metatable that all cdata share.
void iterate(Call& call) {
  lua_State* state = call.interpreter();
  const Argument subject = cdataAt(call, 0);
  const Table* metatype = metatypeOf(state->global, subject.value);
  const char* name = call.operation().key();
  const Value handler = metatype != nullptr ? *findShortString(metatype, newString(state, name)) : Value::nil();
  if (handler.isNil()) call.fail("'%s' has no '%s' metamethod", nameOfValue(call, subject).text, name);
  pushWithBarrier(state, handler);
  lua_pushvalue(state, 1);
  lua_call(state, 1, 3);
  for (int result = 0; result < 3; ++result) call.gavePushed();
}

constexpr Operation kOperations[] = {
    operation("cdata.__len", length),
    operation("cdata.__concat", concatenate),
    operation("cdata.__pairs", iterate),
    operation("cdata.__ipairs", iterate),
};

}  // namespace

constinit const Operations kMetatypeMetamethods = kOperations;

Table* metatypeOf(const Global* global, const Value& value) {
  if (!value.isCdata()) return nullptr;
  const Type* type = withoutReference(typeNamedBy(global, value.cdata));
  return (type->kind == Kind::Pointer ? type->element : type)->bare->metatable;
}

void setOperations(lua_State* state, Operations operations) {
  for (const Operation& each : operations) {
    pushBuiltin(state, &each);
    lua_setfield(state, -2, each.key());
  }
}

}  // namespace limb::vm::ffi

// Calling a ctype makes cdata, which its metatype can take over with __new.
limb::vm::Metatypes limb::vm::metatypesFor(const Global* global, Metamethod event, const Value& first,
                                           const Value& second) {
  using namespace ffi;
  const bool is_access = event == Metamethod::Index || event == Metamethod::NewIndex;
  const bool constructs = event == Metamethod::Call && isCtype(global, first);
  const Metatypes found{{metatypeOf(global, first), is_access ? nullptr : metatypeOf(global, second)},
                        constructs ? registryOf(global).new_name : global->metamethod_names[static_cast<int>(event)]};
  const bool has_any = found.tables[0] != nullptr || found.tables[1] != nullptr;
  const bool constructs_pointer = constructs && typeNamedBy(global, first.cdata)->kind == Kind::Pointer;
  return has_any && !constructs_pointer && !isPredefined(global, event, first, second) ? found : Metatypes{};
}
