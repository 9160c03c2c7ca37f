// The opcodes and what is true of each, expanded from opcodes.def.
#pragma once

#include <cstdint>

namespace limb::dag {

enum class Op : uint8_t {
#define OP(name, ...) name,
#include "dag/ir/opcodes.def"
#undef OP
};

// Apart from Commutes, these say what the immediate is. With Plain it is a number, often unused.
enum class Traits : uint8_t { Plain, Commutes, Offset, Condition, Effects, Operation, Atomic };

enum class Effects : uint8_t { Pure, Reads, Writes, Ends, Deferred };

enum class Signature : uint8_t {
  Other,     // no general rule
  Integers,  // the operands and the result are of one integer type
  Floats,    // of one float type
  Shift,     // an integer and a count
  Overflow,  // two integers of one type give an i1
  Narrows,   // conversions keep the number of lanes
  Widens,
  ToFloat,
  ToInteger,
  Loads,    // the first operand is an address, and there is a result
  Stores,   // the first operand is an address, and there is none
  Address,  // the result is an i64
  NoResult,
};

struct OpInfo {
  uint8_t operand_count;
  Traits traits;
  Effects effects;
  Signature signature;
};

constexpr uint8_t kListOperands = 255;

inline constexpr OpInfo kOpInfo[] = {
#define List kListOperands
#define OP(name, operands, traits, effects, types) {operands, Traits::traits, Effects::effects, Signature::types},
#include "dag/ir/opcodes.def"
#undef OP
#undef List
};

constexpr int kOpCount = sizeof kOpInfo / sizeof kOpInfo[0];

constexpr const OpInfo& infoOf(Op op) { return kOpInfo[static_cast<int>(op)]; }
constexpr bool isList(Op op) { return infoOf(op).operand_count == kListOperands; }
constexpr bool commutes(Op op) { return infoOf(op).traits == Traits::Commutes; }
constexpr bool isPure(Op op) { return infoOf(op).effects == Effects::Pure; }
constexpr bool isDeferred(Op op) { return infoOf(op).effects == Effects::Deferred; }
constexpr bool endsTrace(Op op) { return infoOf(op).effects == Effects::Ends; }
constexpr bool isSpare(Op op) { return op >= Op::SpareA0; }

const char* nameOf(Op op);  // as in opcodes.def; see also Graph::nameOf

}  // namespace limb::dag
