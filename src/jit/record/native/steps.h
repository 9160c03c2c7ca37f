// The steps of the native modules' machine (vm/lib/native/machine.h) as DAG nodes.
#pragma once

#include "dag/builder.h"
#include "vm/lib/native/machine.h"

namespace limb::jit {

dag::Type typeOf(vm::native::Format format);

// The operands' nodes are Refs.
dag::Ref emitStep(dag::Builder& builder, const vm::native::Step& step);

}  // namespace limb::jit
