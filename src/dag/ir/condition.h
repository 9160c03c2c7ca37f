// Comparisons as sets of outcomes.
//
// Two values stand in exactly one of a few orders: the same, less, greater, or for floats unordered. A condition is the
// set of orders in which it holds, so `a <= b` is {less, same}. Reasoning about conditions is then set arithmetic, with
// no table of pairs: `a < b or a == b` is a union, and a guard on `a < b` implies `a ~= b` because it is a subset.
#pragma once

#include "dag/ir/graph.h"

namespace limb::dag {

using Orders = uint8_t;

// Two different integers have a signed order (less or greater) and an unsigned one (below or above). Against 1, the
// number -1 is less and above.
constexpr Orders kSame = 1;
constexpr Orders kLessBelow = 2;
constexpr Orders kLessAbove = 4;
constexpr Orders kGreaterBelow = 8;
constexpr Orders kGreaterAbove = 16;
constexpr Orders kUnordered = 32;
constexpr Orders kLess = kLessBelow | kLessAbove;
constexpr Orders kGreater = kGreaterBelow | kGreaterAbove;
constexpr Orders kBelow = kLessBelow | kGreaterBelow;
constexpr Orders kAbove = kLessAbove | kGreaterAbove;
constexpr Orders kIntegerOrders = kSame | kLess | kGreater;
constexpr Orders kFloatOrders = kIntegerOrders | kUnordered;

inline constexpr Orders kOrdersOfCondition[kConditionCount] = {
    kSame,                          // Equal
    kLess | kGreater,               // NotEqual
    kLess,                          // LessS
    kLess | kSame,                  // LessEqualS
    kGreater,                       // GreaterS
    kGreater | kSame,               // GreaterEqualS
    kBelow,                         // LessU
    kBelow | kSame,                 // LessEqualU
    kAbove,                         // GreaterU
    kAbove | kSame,                 // GreaterEqualU
    kSame,                          // EqualF
    kLess | kGreater | kUnordered,  // NotEqualF
    kLess,                          // LessF
    kGreater | kSame | kUnordered,  // NotLessF
    kLess | kSame,                  // LessEqualF
    kGreater | kUnordered,          // NotLessEqualF
    kGreater,                       // GreaterF
    kLess | kSame | kUnordered,     // NotGreaterF
    kGreater | kSame,               // GreaterEqualF
    kLess | kUnordered,             // NotGreaterEqualF
};

constexpr Orders ordersOf(Condition condition) { return kOrdersOfCondition[static_cast<int>(condition)]; }
constexpr Orders allOrders(bool floats) { return floats ? kFloatOrders : kIntegerOrders; }
constexpr bool isWithin(Orders orders, Orders allowed) { return (orders & ~allowed) == 0; }

// The orders of (b, a), given those of (a, b).
constexpr Orders mirrored(Orders orders) {
  return (orders & (kSame | kUnordered)) | (orders & kLessBelow) << 3 | (orders & kLessAbove) << 1 |
         (orders & kGreaterBelow) >> 1 | (orders & kGreaterAbove) >> 3;
}

// Whether some condition holds for exactly these orders.
constexpr bool findCondition(Orders orders, bool floats, Condition& found) {
  for (int index = 0; index < kConditionCount; ++index) {
    found = static_cast<Condition>(index);
    if (isFloatCondition(found) == floats && ordersOf(found) == orders) return true;
  }
  return false;
}

}  // namespace limb::dag
