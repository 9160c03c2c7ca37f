// The legalizer's own opcodes, as a dialect of the graph (dag/ir/dialect.h). low_opcodes.def says what each means.
#pragma once

#include "dag/ir/dialect.h"

namespace limb::legalize {

// Each of these is a dag::Op, so LowOp::Pack goes wherever Op::Add does.
class LowOp {
  enum Row : uint8_t {
#define LOW_OP(name, ...) k##name,
#include "legalize/low_opcodes.def"
#undef LOW_OP
  };

  static constexpr dag::DialectOp kShapes[] = {
#define LOW_OP(name, operands, traits) {#name, operands, dag::Traits::traits},
#include "legalize/low_opcodes.def"
#undef LOW_OP
  };

 public:
#define LOW_OP(name, ...) static constexpr dag::Op name = dag::spareOpcodeFor(kShapes, k##name);
#include "legalize/low_opcodes.def"
#undef LOW_OP
};

extern const dag::Dialect kLowDialect;

}  // namespace limb::legalize
