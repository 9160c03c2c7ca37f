// The FFI's tables of operations, one for each source file, and what crosses between those files.
#pragma once

#include "vm/ffi/data/conversions.h"
#include "vm/table/metamethod.h"

namespace limb::vm::ffi {

using numeric::Operation;
using Operations = std::span<const Operation>;

extern const Operations kAccessMetamethods;
extern const Operations kOperatorMetamethods;
extern const Operations kMetatypeMetamethods;
extern const Operations kFinalizerMetamethods;
extern const Operations kTextMetamethods;

constexpr Operation operation(const char* name, void (*recipe)(Call&), Primitive variant = Primitive::None) {
  return {name, numeric::kForeign, recipe, variant};
}
// Stores them in the table at the top.
void setOperations(lua_State* state, Operations operations);

// The first argument, which a metamethod can be given wrongly only through the debug library.
Argument cdataAt(Call& call, int index);
// The metatable that ffi.metatype gave to a value's type, or to the one that it points to. Null for none.
Table* metatypeOf(const Global* global, const Value& value);

// Whether C gives the operation a meaning. They look at no more than Metatypes allows.
bool hasPredefinedAccess(const Global* global, Metamethod event, const Cdata* object, const Value& key);
bool hasPredefinedOperator(const Global* global, Metamethod event, const Value& left, const Value& right);

// What ffi.new does, with the arguments from `first` on.
void construct(Call& call, Type* type, int first);
// Has the cdata at the top finalized by its metatype, or else by the function in a slot.
void finalizeByMetatype(lua_State* state);
void setFinalizer(Call& call);

}  // namespace limb::vm::ffi
