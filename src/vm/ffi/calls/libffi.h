// Calls and callbacks where there is no compiled code. libffi is loaded when the first of them needs it.
#pragma once

#include <ffi.h>

#include "vm/ffi/calls/calls.h"

namespace limb::vm::ffi {

struct Libffi {
  decltype(&ffi_prep_cif) prepare;
  decltype(&ffi_call) call;
  decltype(&ffi_closure_alloc) allocate_closure;
  decltype(&ffi_prep_closure_loc) prepare_closure;
  decltype(&ffi_closure_free) free_closure;
  ffi_type* word_type;
  ffi_type* double_type;
  ffi_type* long_double_type;
};
const Libffi& loadLibffi(lua_State* state);

// An image of a call, as libffi sees it: a list of words and doubles. It must not move once it is prepared.
class Description {
 public:
  static int argumentCount(const support::ArgumentPlaces& places);
  // Where in the image an argument of that list is.
  static int placeOf(const support::ArgumentPlaces& places, int argument);

  // `arguments` has room for argumentCount types, and lasts as long as this does.
  void prepare(const Libffi& libffi, const support::ArgumentPlaces& places, const Returning& returning,
               ffi_type** arguments);
  ffi_cif* interface() { return &interface_; }

 private:
  ffi_cif interface_;
  ffi_type result_;
  ffi_type* result_parts_[3];
};

void invoke(lua_State* state, support::Word function, support::Word* image, const support::ArgumentPlaces& places,
            const Returning& returning, support::Word results[2]);

}  // namespace limb::vm::ffi
