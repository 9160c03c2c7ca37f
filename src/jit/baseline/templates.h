// The templates of the function tier. Each leaves the emitter's assumptions true for the next bytecode.
#pragma once

#include "jit/baseline/function_emitter.h"

namespace limb::jit::baseline {

using Template = void(FunctionEmitter& emitter, Bytecode word);

Template emitGenerally;

// variables.cpp
Template emitMove, emitLiteral, emitLoadNil, emitGetUpvalue, emitSetUpvalue, emitClosure, emitClose, emitVararg,
    emitGetVararg, emitVarargPrep;

// operators.cpp
Template emitArithmetic, emitUnary, emitNot, emitLength, emitConcat;

// branches.cpp
Template emitJump, emitTest, emitForPrep, emitForLoop, emitIteratorPrep, emitIteratorLoop;

// tables.cpp
Template emitGetField, emitSelf, emitGetIndexed, emitSetField, emitSetIndexed, emitNewTable;

// calls.cpp
Template emitCall, emitTailCall, emitIteratorCall, emitReturn;
int32_t* emitPrologue(FunctionEmitter& emitter);  // gives the counter of calls

}  // namespace limb::jit::baseline
