// See callbacks.h.
#include "vm/ffi/calls/callbacks.h"

#include <alloca.h>

#include <cstring>
#include <new>
#include <utility>

#include "lauxlib.h"
#include "vm/api/index.h"
#include "vm/exec/compiler.h"
#include "vm/ffi/calls/libffi.h"
#include "vm/ffi/data/operations.h"
#include "vm/ffi/data/shortcuts.h"

namespace limb::vm::ffi {

using support::ArgumentPlaces;
using support::RegisterClass;
using support::Word;

struct Callback {
  Global* global;
  Callback* older;
  Callback* next_spare;
  ffi_closure* closure;
  void* address;

  Type* type;
  ArgumentPlaces places;
  Returning returning;
  Description description;
  std::span<ffi_type*> argument_types;  // it may have room for more
};

namespace {

constexpr int kFunctionSlot = 0;
constexpr int kResultSlot = 1;
constexpr Operation kConversions = operation("ffi.callback", nullptr);

// The function has returned, so the place that can be named is its end.
int complainOfResult(lua_State* state, int /*number*/, const char* cause) {
  lua_Debug function;
  lua_pushvalue(state, kFunctionSlot + 1);
  lua_getinfo(state, ">S", &function);
  lua_pushfstring(state, "%s:%d: bad result from a callback (%s)", function.short_src, function.lastlinedefined, cause);
  return lua_error(state);
}

void pushArguments(Call& call, const Callback& callback, const Word* image) {
  ArgumentPlaces places{.integers = callback.returning.is_in_memory ? 1 : 0};
  for (Type* parameter : callback.type->parameters) {
    const auto place =
        places.place(isPassedAsWord(parameter) ? support::Passing::in(classOfWord(parameter)) : passingOf(parameter));
    if (const Value value = tryRead(callback.global, parameter, image + place.words[0]); !value.isNil()) {
      pushWithBarrier(call.interpreter(), value);
      continue;
    }
    const Word registers[] = {image[place.words[0]], place.isOnStack() ? 0 : image[place.words[1]]};
    const Word* bytes = place.isOnStack() ? image + place.words[0] : registers;
    giveCopy(call, Place::at(parameter, call.word(kInt64, reinterpret_cast<Word>(bytes))));
    call.release(0);
  }
}

void storeResult(Call& call, const Callback& callback, const Word* image, void* result) {
  Type* type = callback.type->element;
  if (tryMakeWord(callback.global, type, call.interpreter()->base[kResultSlot], static_cast<Word*>(result))) return;
  const Argument value = call.argument(kResultSlot);
  call.blame(complainOfResult, 0);
  Word words[2] = {};
  if (isPassedAsWord(type)) {
    words[0] = wordFor(toScalar(call, type, value)).words[0];
  } else {
    if (callback.returning.is_in_memory) words[0] = image[0];
    void* place = callback.returning.is_in_memory ? reinterpret_cast<void*>(image[0]) : words;
    std::memcpy(place, reinterpret_cast<const void*>(materialize(call, type, value).address.words[0]), type->size);
  }
  const bool has_two = callback.returning.is_in_x87 || callback.returning.classes[1] != RegisterClass::None;
  std::memcpy(result, words, has_two ? 2 * sizeof(Word) : sizeof(Word));
}

// Whatever frame has called C, compiled or not, has left the thread's top above its own values.
void enter(ffi_cif* interface, void* result, void** arguments, void* data) {
  const Callback callback = *static_cast<const Callback*>(data);  // it may free itself
  lua_State* state = callback.global->running;
  auto* image = static_cast<Word*>(alloca((support::kFirstStackWord + callback.places.stack_words + 1) * sizeof(Word)));
  for (int index = 0; index < static_cast<int>(interface->nargs); ++index)
    std::memcpy(image + Description::placeOf(callback.places, index), arguments[index], sizeof(Word));
  objectBarrier(state->global, state);
  pushShield(state, state->top, 0);
  ensureStack(state, static_cast<ptrdiff_t>(callback.type->parameters.size()) + LUA_MINSTACK);
  const Value function = rawGet(registryOf(state->global).callback_functions, pointerValue(data));
  if (function.isNil()) luaL_error(state, "attempt to call a callback that has been freed");
  push(state, function);
  push(state, function);
  Word scratch[numeric::kSmallScratchWords];
  Call conversions(state, kConversions, {&state->base, kResultSlot + 1}, scratch);
  pushArguments(conversions, callback, image);
  call(state, state->base + kResultSlot, 1);
  if (callback.type->element->kind != Kind::Void) storeResult(conversions, callback, image, result);
  popShield(state);
}

void describe(lua_State* state, Callback& callback, Type* type) {
  Word scratch[numeric::kSmallScratchWords];
  Call call(state, kConversions, {&state->base, 0}, scratch);
  call.blame(
      [](lua_State* thread, int, const char* cause) { return luaL_error(thread, "cannot make a callback: %s", cause); },
      0);
  if (type->is_variadic) call.fail("it would take a variable number of arguments");
  callback.type = type;
  callback.returning = returningOf(call, type->element);
  callback.places = {.integers = callback.returning.is_in_memory ? 1 : 0};
  for (const Type* parameter : type->parameters) {
    callback.places.place(checkedPassing(call, parameter));
    if (callback.places.stack_words > kMostStackWords)
      call.fail("its arguments take more than %d bytes", kMostStackWords * 8);
  }
  if (callback.places.fills_vector || callback.returning.classes[0] == RegisterClass::Vector)
    call.fail("it would pass a vector of 16 bytes by value");
  const size_t count = Description::argumentCount(callback.places);
  if (count <= callback.argument_types.size()) return;
  callback.argument_types = {
      static_cast<ffi_type**>(registryOf(state->global).types.allocate(state, count * sizeof(ffi_type*))), count};
}

// It stays among the spare ones until nothing can fail.
Callback& spareCallback(lua_State* state, const Libffi& libffi) {
  Registry& registry = registryOf(state->global);
  if (registry.spare_callbacks == nullptr) {
    auto* made =
        new (registry.types.allocate(state, sizeof(Callback))) Callback{state->global, registry.newest_callback};
    registry.spare_callbacks = registry.newest_callback = made;
  }
  Callback& callback = *registry.spare_callbacks;
  if (callback.closure == nullptr)
    callback.closure = static_cast<ffi_closure*>(libffi.allocate_closure(sizeof(ffi_closure), &callback.address));
  if (callback.closure == nullptr) luaL_error(state, "cannot make a callback: there is no executable memory");
  return callback;
}

Callback* findLive(const Registry& registry, const Value& address) {
  const Value found = address.isNil() ? address : rawGet(registry.callbacks, address);
  return found.isNil() || rawGet(registry.callback_functions, found).isNil() ? nullptr
                                                                             : static_cast<Callback*>(found.pointer);
}

Callback& callbackAt(Call& call) {
  call.interpreter();
  const std::optional<Address> address = addressIn(call, cdataAt(call, 0));
  Callback* callback =
      address ? findLive(registryOf(call.global()), {Tag::LightUserdata, address->value.words[0]}) : nullptr;
  if (callback == nullptr) call.fail("it is not a callback, or has been freed");
  return *callback;
}

void setFunction(lua_State* state, Callback& callback, const Value& function) {
  const Registry& registry = registryOf(state->global);
  const Value old = rawGet(registry.callback_functions, pointerValue(&callback));
  if (!old.isNil() && rawGet(registry.implicit_callbacks, old).pointer == callback.address)
    rawSet(state, registry.implicit_callbacks, old, Value::nil());
  rawSet(state, registry.callback_functions, pointerValue(&callback), function);
}

void freeCallback(Call& call) {
  Callback& callback = callbackAt(call);
  setFunction(call.interpreter(), callback, Value::nil());
  callback.next_spare = std::exchange(registryOf(call.global()).spare_callbacks, &callback);
}

void setCallback(Call& call) {
  Callback& callback = callbackAt(call);
  if (!call.argument(1).value.isFunction()) call.failType(call.argument(1), "function");
  setFunction(call.interpreter(), callback, call.argument(1).value);
}

constexpr Operation kFree = operation("callback.free", freeCallback);
constexpr Operation kSet = operation("callback.set", setCallback);

}  // namespace

// Until there is a callback, compiled code calls C with Lua's values still in its registers.
int64_t newCallback(lua_State* state, Type* type, const Value& function) {
  Registry& registry = registryOf(state->global);
  const Libffi& libffi = loadLibffi(state);
  Callback& callback = spareCallback(state, libffi);
  describe(state, callback, type);
  callback.description.prepare(libffi, callback.places, callback.returning, callback.argument_types.data());
  libffi.prepare_closure(callback.closure, callback.description.interface(), enter, &callback, callback.address);
  rawSet(state, registry.callbacks, pointerValue(callback.address), pointerValue(&callback));
  setFunction(state, callback, function);
  registry.spare_callbacks = callback.next_spare;
  if (!std::exchange(registry.has_callbacks, true) && state->global->compiler != nullptr)
    state->global->compiler->flush();
  return reinterpret_cast<int64_t>(callback.address);
}

int64_t implicitCallback(lua_State* state, Type* type, const Value& function) {
  const Registry& registry = registryOf(state->global);
  const Callback* known = findLive(registry, rawGet(registry.implicit_callbacks, function));
  if (known != nullptr && known->type == type) return reinterpret_cast<int64_t>(known->address);
  const int64_t address = newCallback(state, type, function);
  rawSet(state, registry.implicit_callbacks, function, {Tag::LightUserdata, static_cast<uint64_t>(address)});
  return address;
}

const Builtin* findCallbackMethod(const String* name) {
  return name->view() == "free" ? &kFree : name->view() == "set" ? &kSet : nullptr;
}

void freeCallbacks(Registry& registry) {
  for (const Callback* callback = registry.newest_callback; callback != nullptr; callback = callback->older) {
    if (callback->closure != nullptr) registry.libffi->free_closure(callback->closure);
  }
}

}  // namespace limb::vm::ffi
