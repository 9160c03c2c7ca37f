// Finalizers. Cdata that has one is registered with the collector, which then calls the __gc that all cdata share.
//
// That looks in Registry::finalizers for what ffi.gc gave it, where false stands for none. Cdata that is not there has
// the __gc of its metatype.
#include "lauxlib.h"
#include "vm/api/index.h"
#include "vm/ffi/data/operations.h"
#include "vm/gc/collector.h"

namespace limb::vm::ffi {
namespace {

void track(lua_State* state, Cdata* cdata) { checkFinalizer(state, cdata, state->global->foreign.metatable); }

bool isTracked(const Value& cdata) { return (cdata.object->mark & kMarkFinalizable) != 0; }

void finalize(Call& call) {
  lua_State* state = call.interpreter();
  const Registry& registry = registryOf(state->global);
  const Value cdata = cdataAt(call, 0).value;
  Value finalizer = rawGet(registry.finalizers, cdata);
  const Table* metatype = typeOf(state->global, cdata.cdata)->bare->metatable;
  if (finalizer.isNil() && metatype != nullptr) finalizer = *findShortString(metatype, registry.gc_name);
  pushWithBarrier(state, finalizer);
  rawSet(state, registry.finalizers, cdata, isTracked(cdata) ? Value::ofBoolean(false) : Value::nil());
  lua_pushvalue(state, 1);
  if (!finalizer.isFalsy()) lua_call(state, 1, 0);
}

// Closing runs the finalizer now, and not again.
void close(Call& call) {
  call.interpreter();
  if (isTracked(cdataAt(call, 0).value)) finalize(call);
}

constexpr Operation kOperations[] = {operation("cdata.__gc", finalize), operation("cdata.__close", close)};

}  // namespace

constinit const Operations kFinalizerMetamethods = kOperations;

void finalizeByMetatype(lua_State* state) { track(state, state->top[-1].cdata); }

void setFinalizer(Call& call) {
  lua_State* state = call.interpreter();
  const Argument subject = cdataAt(call, 0);
  const Type* type = guardType(call, subject);
  if (type->kind != Kind::Pointer && !withoutReference(guardType(call, subject))->isAggregate())
    call.fail("a pointer, an array or a struct is expected, got '%s'", nameOf(type).text);
  if (call.argumentCount() < 2) call.fail("a finalizer or nil is expected");
  const Value finalizer = call.argument(1).value;
  if (!finalizer.isNil()) track(state, subject.value.cdata);
  if (isTracked(subject.value))
    rawSet(state, registryOf(state->global).finalizers, subject.value,
           finalizer.isNil() ? Value::ofBoolean(false) : finalizer);
  call.giveArgument(0);
}

}  // namespace limb::vm::ffi
