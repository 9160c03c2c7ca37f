// Flags are promises that the producer of a graph attaches to a node, and that allow a rewrite which would otherwise be
// wrong. A loop counter that is known not to overflow is `add %i, 1 nsw`, and so stays above its first value.
//
// Each flag has a bit to itself, so a test of one needs no look at the opcode. The verifier rejects a flag on an opcode
// that it does not suit.
#pragma once

#include <cstdint>

#include "dag/ir/opcodes.h"

namespace limb::dag {

using Flags = uint16_t;

// On integer arithmetic: the signed result does not wrap.
constexpr Flags kNoSignedWrap = 1 << 0;
// On a memory access: its base is the start of an object, and its offset that of a field. Two such accesses of one
// alias class with different offsets are then different fields, whether or not the objects are the same.
constexpr Flags kField = 1 << 1;
// On a load: it is never merged, forwarded, hoisted, or moved past a write.
constexpr Flags kVolatile = 1 << 2;
// On a load and a store: the load may be forwarded past the store even though they might overlap. The producer promises
// that if they do, what is loaded is only ever used to leave through a guard.
constexpr Flags kApart = 1 << 3;
// On a load and a store: the store overlaps no earlier load with this flag, and no such load follows it in the same
// iteration of a loop. So the load may be hoisted.
constexpr Flags kDisjoint = 1 << 4;
// On a Call or an Assembly: it only gives a result, so it may be dropped, or merged with an equal one while what it
// reads is the same.
constexpr Flags kRemovable = 1 << 5;
// On a guard `index <u length` in a loop: it is expected to hold for as long as the loop runs. So it may be checked
// once, in the first iteration, and fail there on behalf of a later one.
constexpr Flags kHoistable = 1 << 6;
// On a guard of an index: it may fail on behalf of a later guard with this flag, so that one test does for both.
constexpr Flags kMergeable = 1 << 7;
// On a CallIf: once it has been passed, another with the same arguments has nothing left to do, whatever its condition.
// That holds until a Call writes the memory that this one writes.
constexpr Flags kIdempotent = 1 << 8;
// On a division: it leaves no remainder.
constexpr Flags kExact = 1 << 9;
// On a memory access: any arithmetic may have made its address, and only the program knows whether that is valid.
constexpr Flags kRaw = 1 << 10;
// On a Call: the function takes a variable number of arguments.
constexpr Flags kVariadic = 1 << 11;

struct FlagInfo {
  Flags flag;
  const char* name;  // in the text form
  bool (*suits)(Op);
};

constexpr bool isArithmetic(Op op) { return infoOf(op).signature == Signature::Integers; }
constexpr bool isAccess(Op op) {
  return infoOf(op).signature == Signature::Loads || infoOf(op).signature == Signature::Stores;
}
constexpr bool isCall(Op op) { return op == Op::Call || op == Op::Assembly; }
template <Op kWanted>
constexpr bool isOpcode(Op op) {
  return op == kWanted;
}

inline constexpr FlagInfo kFlagInfo[] = {
    {kNoSignedWrap, "nsw", isArithmetic},
    {kExact, "exact", isArithmetic},
    {kField, "field", isAccess},
    {kVolatile, "volatile", isAccess},
    {kApart, "apart", isAccess},
    {kDisjoint, "disjoint", isAccess},
    {kRaw, "raw", isAccess},
    {kRemovable, "removable", isCall},
    {kVariadic, "variadic", isOpcode<Op::Call>},
    {kIdempotent, "idempotent", isOpcode<Op::CallIf>},
    {kHoistable, "hoistable", isOpcode<Op::Guard>},
    {kMergeable, "mergeable", isOpcode<Op::Guard>},
};

}  // namespace limb::dag
