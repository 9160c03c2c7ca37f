// Library functions that the interpreter and the compiler know more about than a C function's address.
#pragma once

#include "vm/object/frame.h"

namespace limb::vm {

// Pushing a frame costs more than the work of a function such as math.floor. So a builtin may have a *fast form*,
// which takes its common cases with no frame. For that reason it must never raise, collect, yield, run Lua or
// invalidate compiled code. It returns the number of results, at most kMaxFastResults. For any other case it returns
// kDeclined, having changed nothing, and the full form then runs.
//
// arguments[-1] is the function. `results` may be arguments - 1, so read the arguments before writing a result.
using FastFunction = int (*)(lua_State* state, const Value* arguments, int count, Value* results);
constexpr int kDeclined = -1;
constexpr int kMaxFastResults = 8;

// A function that passes control on (pcall, resume, yield) without nesting on the C stack. Its frame is pushed.
using ControlFunction = Transfer (*)(lua_State* state);

// What a fast form touches besides its arguments and new objects.
enum class FastEffects : uint8_t {
  None,          // the same arguments give equal results
  ReadsTables,   // also reads tables and metatables
  OwnState,      // also changes state that only library functions read (an iterator's position, the random seed)
  WritesBytes,   // or instead changes bytes that the FFI can see
  WritesTables,  // may read and write anything but stacks and upvalues
};

// The library functions that the compiler has a recording rule for. It finds the rule by this.
// clang-format off
enum class Intrinsic : uint8_t {
  None,
  Assert, Error, GetMetatable, Ipairs, IpairsStep, Pairs, RawEqual, RawGet, RawLength, Select, SetMetatable, ToNumber,
  Type,
  CoroutineResume, CoroutineYield, CoroutineWrapper,
  MathAbs, MathAcos, MathAsin, MathCeil, MathCos, MathExp, MathFloor, MathLog, MathMax, MathMin, MathSin, MathSqrt,
  MathTan, MathToInteger, MathType, MathUlt,
  StringByte, StringChar, StringLen, StringSub,
  TableInsert, TableRemove, TableUnpack,
  Count,
};
// clang-format on

struct Builtin {
  const char* name;  // qualified, as in "string.byte"
  CFunction function;
  FastFunction fast = nullptr;
  FastEffects effects = FastEffects::None;
  Intrinsic intrinsic = Intrinsic::None;
  ControlFunction control = nullptr;

  constexpr Builtin as(Intrinsic which) const { return {name, function, fast, effects, which, control}; }
};

}  // namespace limb::vm
