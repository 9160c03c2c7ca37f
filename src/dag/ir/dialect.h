// Lets a later stage of the compiler put opcodes of its own in a graph.
//
// The legalizer needs nodes that are close to instructions, such as "add with carry" or "look up bytes in a register".
// Nothing in this folder should have to know those. But the builder must still merge and fold them, the printer name
// them and the evaluator run them. So opcodes.def ends with spare opcodes, which are pure and have only a shape, and a
// Dialect gives some of them a name and a meaning. A graph that uses any points to its Dialect.
#pragma once

#include <cstddef>
#include <span>

#include "dag/ir/opcodes.h"

namespace limb::dag {

struct Known;
struct Node;
struct ValueView;

struct DialectOp {
  const char* name;
  uint8_t operand_count;
  Traits traits;
  Op op = Op::Nop;  // the spare opcode that stands for it
};

struct Dialect {
  std::span<const DialectOp> ops;
  // As dag::compute and dag::inferKnown, for a node with one of these opcodes. `known` is indexed by reference.
  void (*compute)(const Node& node, std::span<const ValueView> operands, uint64_t* result);
  Known (*inferKnown)(const Node& node, const Known* known);

  constexpr const DialectOp* find(Op op) const {
    for (const DialectOp& each : ops) {
      if (each.op == op) return &each;
    }
    return nullptr;
  }
};

// Not constexpr, so reaching it fails the build. More can then be added to opcodes.def.
void tooFewSpareOpcodes();

// The spare opcode for entry `index` of a table: of those with its shape, the first that no earlier entry has.
consteval Op spareOpcodeFor(std::span<const DialectOp> table, size_t index) {
  const auto has_shape = [&wanted = table[index]](int operand_count, Traits traits) {
    return operand_count == wanted.operand_count && (traits == Traits::Commutes) == (wanted.traits == Traits::Commutes);
  };
  int taken = 0;
  for (const DialectOp& earlier : table.first(index)) taken += has_shape(earlier.operand_count, earlier.traits);
  for (int code = 0; code < kOpCount; ++code) {
    const auto op = static_cast<Op>(code);
    if (isSpare(op) && has_shape(infoOf(op).operand_count, infoOf(op).traits) && taken-- == 0) return op;
  }
  tooFewSpareOpcodes();
  return Op::Nop;
}

}  // namespace limb::dag
