// The steps of the native modules' machine (vm/numeric/machine/machine.h) as DAG nodes.
#pragma once

#include "dag/ir/builder.h"
#include "vm/numeric/machine/machine.h"

namespace limb::jit {

dag::Type typeOf(vm::numeric::Format format);

// The operands' nodes are Refs. The flags are for an access.
dag::Ref emitStep(dag::Builder& builder, const vm::numeric::Step& step, dag::Flags flags = 0);

}  // namespace limb::jit
