// Calls of C functions.
#pragma once

#include "vm/ffi/data/places.h"

namespace limb::vm::ffi {

constexpr int kMostStackWords = 4096;  // that the arguments of a call or a callback may take

// The arguments are the call's own from 1 on.
void callFunction(Call& call, Type* function, const Term& address);

// Whether a type is passed as the one word of its value, extended as compilers expect.
inline bool isPassedAsWord(const Type* type) {
  return (type->isScalar() && type->size <= 8 && type->format != numeric::kFloat16) || type->kind == Kind::Reference;
}
Term wordFor(const Term& scalar);

// How a parameter or a result is passed. Fails the call for a type that cannot be.
support::Passing checkedPassing(Call& call, const Type* type);

// How a function's result comes back.
struct Returning {
  support::RegisterClass classes[2] = {};
  bool is_in_memory = false;  // which a hidden first argument points to
  bool is_in_x87 = false;
};
Returning returningOf(Call& call, const Type* type);
// The same outside a trace, for cdata that is called with no more than registers hold and shortcuts.h converts.
bool tryCallPlainly(Call& call);

inline support::RegisterClass classOfWord(const Type* type) {
  return type->kind == Kind::Float ? support::RegisterClass::Float : support::RegisterClass::Integer;
}

}  // namespace limb::vm::ffi
