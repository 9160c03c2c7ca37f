// Reading C data, and making cdata.
//
// Everything in this folder is written over the machine of terms (vm/numeric/machine/machine.h), so the code that runs
// an operation also compiles it. Types are known when a trace is recorded, and decide which steps there are. Addresses
// and values are terms.
#pragma once

#include "vm/ffi/registry.h"
#include "vm/numeric/call.h"

namespace limb::vm::ffi {

using numeric::Argument;
using numeric::Call;
using numeric::kInt64;
using numeric::kUint64;
using numeric::Primitive;
using numeric::Region;
using numeric::Term;

// A value in memory.
struct Place {
  Type* type;
  Term address;
  uint8_t qualifiers = 0;     // its type's, and those of what it is part of
  bool is_immutable = false;  // it is in cdata that no script can change, such as a pointer

  Region region() const {
    return is_immutable ? Region::Immutable : (qualifiers & kVolatile) != 0 ? Region::Volatile : Region::Foreign;
  }
  Place part(Type* part_type, const Term& offset) const {
    return {part_type, address + offset, static_cast<uint8_t>(qualifiers | part_type->qualifiers), is_immutable};
  }
  Place part(Type* part_type, int64_t offset) const { return part(part_type, like(address, offset)); }
  static Place at(Type* type, const Term& address) { return {type, address, type->qualifiers}; }
};

// A type that is made from others. A recording waits until it exists.
template <typename Make>
Type* derive(Call& call, Make make) {
  TypeTable& types = registryOf(call.global()).types;
  Type* type = make(types, nullptr);
  return type != nullptr ? type : make(types, call.interpreterOnce());
}

inline Type* withoutReference(Type* type) { return type->kind == Kind::Reference ? type->element : type; }
// The type that a ctype stands for, or else the cdata's own.
Type* typeNamedBy(const Global* global, const Cdata* cdata);
// Notes that compiled code is relying on the type as it is, and on the one that it points to.
void assume(Type* type);

// These take an argument that is cdata, and guard its type.
Type* guardType(Call& call, const Argument& cdata);
Type* guardNamedType(Call& call, const Argument& cdata);
Place placeOf(Call& call, const Argument& cdata);  // of what it holds, or for a reference refers to
Term sizeOfVariable(Call& call, const Argument& cdata);

// A scalar is a term of its type's format. An address is an i64, and a long double a double.
Format formatOf(const Type* scalar);
Term loadScalar(Call& call, const Place& place);
void storeScalar(Call& call, const Place& place, const Term& value);
Term loadBitField(const Place& unit, const Member& member);
void storeBitField(const Place& unit, const Member& member, const Term& value);

void copyValue(Call& call, const Place& to, const Place& from);
// Bytes 8 * index and up of a value, as an i64.
Term loadEightbyte(Call& call, const Place& place, uint32_t index);

// New cdata. While it is being made, the interpreter keeps it on top of the stack.
struct NewCdata {
  Term object;
  Place place;
};
NewCdata newCdata(Call& call, Type* type);  // its contents are stored next
NewCdata newZeroedCdata(Call& call, Type* type, uint32_t size);
void giveNew(Call& call, const NewCdata& made);
void dropNew(Call& call);
// For code that is outside any operation.
Cdata* allocateCdata(lua_State* state, const Type* type, uint32_t size);

// A C value as Lua has it.
void giveScalar(Call& call, Type* type, const Term& value);
void giveInCdata(Call& call, Type* scalar, const Term& value);
void giveValue(Call& call, const Place& place);  // an array or a struct is given by reference
void giveCopy(Call& call, const Place& place);

}  // namespace limb::vm::ffi
