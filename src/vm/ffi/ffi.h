// What the library and the compiler need of the FFI. vm/object/cdata.h has what the rest of the VM needs.
#pragma once

#include "support/calling_convention.h"
#include "vm/ffi/registry.h"
#include "vm/numeric/call.h"

namespace limb::vm::ffi {

constexpr const char* kSystemName = "Linux";
constexpr const char* kMachineName = support::kIsX64 ? "x64" : "arm64";

int openModule(lua_State* state);
int openAssemblyModule(lua_State* state);

// `tonumber`, for an argument that is cdata.
extern const numeric::Operation kToNumber;

// A lua_CFunction that ends a call which compiled code began. It takes the cdata that was called, and a light userdata
// that points to the two words of the result.
int finishForeignCall(lua_State* state);

}  // namespace limb::vm::ffi
