// See libffi.h.
#include "vm/ffi/calls/libffi.h"

#include <alloca.h>
#include <dlfcn.h>

#include <cerrno>
#include <new>

#include "lauxlib.h"

namespace limb::vm::ffi {
namespace {

using support::ArgumentPlaces;
using support::RegisterClass;

constexpr const char* kLibraryName = "libffi.so.8";

// A word goes on the stack only once the integer registers are full.
int integerCount(const ArgumentPlaces& places) {
  return places.stack_words != 0 ? support::kIntegerRegisters : places.integers;
}

template <typename Pointer>
void find(lua_State* state, void* library, const char* name, Pointer& result) {
  result = reinterpret_cast<Pointer>(dlsym(library, name));
  if (result == nullptr) luaL_error(state, "%s", dlerror());
}

}  // namespace

// It is never unloaded, since it keeps the memory of closures for the whole process.
const Libffi& loadLibffi(lua_State* state) {
  Registry& registry = registryOf(state->global);
  if (registry.libffi != nullptr) return *registry.libffi;
  const int error_number = errno;
  void* library = dlopen(kLibraryName, RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) luaL_error(state, "calling C needs libffi: %s", dlerror());
  Libffi found{};
  find(state, library, "ffi_prep_cif", found.prepare);
  find(state, library, "ffi_call", found.call);
  find(state, library, "ffi_closure_alloc", found.allocate_closure);
  find(state, library, "ffi_prep_closure_loc", found.prepare_closure);
  find(state, library, "ffi_closure_free", found.free_closure);
  find(state, library, "ffi_type_uint64", found.word_type);
  find(state, library, "ffi_type_double", found.double_type);
  find(state, library, "ffi_type_longdouble", found.long_double_type);
  registry.libffi = new (registry.types.allocate(state, sizeof found)) Libffi(found);
  errno = error_number;
  return *registry.libffi;
}

int Description::argumentCount(const ArgumentPlaces& places) {
  return integerCount(places) + places.vectors + places.stack_words;
}

int Description::placeOf(const ArgumentPlaces& places, int argument) {
  const int vector = argument - integerCount(places);
  if (vector < 0) return argument;
  return vector < places.vectors ? support::kFirstVectorWord + 2 * vector
                                 : support::kFirstStackWord + vector - places.vectors;
}

void Description::prepare(const Libffi& libffi, const ArgumentPlaces& places, const Returning& returning,
                          ffi_type** arguments) {
  const int count = argumentCount(places);
  for (int index = 0; index < count; ++index) {
    const int vector = index - integerCount(places);
    arguments[index] = vector >= 0 && vector < places.vectors ? libffi.double_type : libffi.word_type;
  }
  const auto type_of = [&libffi](RegisterClass kind) {
    return kind == RegisterClass::Float ? libffi.double_type : libffi.word_type;
  };
  result_parts_[0] = returning.is_in_x87 ? libffi.long_double_type : type_of(returning.classes[0]);
  result_parts_[1] = type_of(returning.classes[1]);
  result_parts_[2] = nullptr;
  result_ = {0, 0, FFI_TYPE_STRUCT, result_parts_};
  libffi.prepare(&interface_, FFI_DEFAULT_ABI, count,
                 returning.classes[1] != RegisterClass::None ? &result_ : result_parts_[0], arguments);
}

void invoke(lua_State* state, support::Word function, support::Word* image, const ArgumentPlaces& places,
            const Returning& returning, support::Word results[2]) {
  // libffi has no type that fills a vector register.
  if (places.fills_vector || returning.classes[0] == RegisterClass::Vector) {
    if (places.stack_words > support::kMostDirectStackWords || returning.is_in_x87)
      luaL_error(state,
                 "a function with a 16-byte vector can take only %d words on the stack, and return no long double",
                 support::kMostDirectStackWords);
    return support::callDirectly(function, image, places, returning.classes, results);
  }
  const Libffi& libffi = loadLibffi(state);
  const int count = Description::argumentCount(places);
  auto** types = static_cast<ffi_type**>(alloca((count + 1) * sizeof(ffi_type*)));
  auto** values = static_cast<void**>(alloca((count + 1) * sizeof(void*)));
  for (int index = 0; index < count; ++index) values[index] = image + Description::placeOf(places, index);
  Description description;
  description.prepare(libffi, places, returning, types);
  libffi.call(description.interface(), reinterpret_cast<void (*)()>(function), results, values);
}

}  // namespace limb::vm::ffi
