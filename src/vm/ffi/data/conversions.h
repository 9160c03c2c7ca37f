// How a Lua value becomes C data, by LuaJIT's rules. Each function fails the call when its value does not convert.
#pragma once

#include "vm/ffi/data/places.h"

namespace limb::vm::ffi {

// An argument of a call converts as if implicitly, but nobody could free its callback, so a function keeps using one.
enum class Conversion : uint8_t { Implicit, OfArgument, Cast };

// For a scalar type or a reference.
Term toScalar(Call& call, Type* type, const Argument& value, Conversion conversion = Conversion::Implicit);

// The number in a Lua number, a boolean, a value of limb.int or cdata, in the format that it has there.
std::optional<Term> numberIn(Call& call, const Argument& value);
Term convertNumber(const Type* type, const Term& number);
Term toIndex(Call& call, const Argument& value);  // an i64
// The value of the constant that a string names.
std::optional<Term> constantIn(Call& call, const Type* enumeration, const Argument& name);

// What a value is as a pointer.
struct Address {
  Term value;
  Type* target;  // null where it may be anything
  bool is_const = false;
};
std::optional<Address> addressIn(Call& call, const Argument& value);

TypeName nameOfValue(Call& call, const Argument& value);
[[noreturn]] void failConversion(Call& call, const Type* type, const Argument& value);

// initializers.cpp. `limit` is how many bytes there are from the place on.

// Writes any value over memory that is zero.
void initialize(Call& call, const Place& place, int64_t limit, const Argument& value);
// The same from the call's arguments, as ffi.new takes them.
void initializeFromArguments(Call& call, const Place& place, int64_t limit, int first);
void assign(Call& call, const Place& place, const Argument& value);
// Where a value of this type is, which may be in new cdata. That stays on the interpreter's stack.
Place materialize(Call& call, Type* type, const Argument& value);

}  // namespace limb::vm::ffi
