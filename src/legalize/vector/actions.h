// The actions that a target's table can name for nodes with a vector result or operand.
//
// Those under "any type" take a vector of any size and leave nodes on registers. The others take a node on registers
// for which the target has no instruction, so their rows come after `split`.
#pragma once

#include "legalize/target.h"

namespace limb::legalize::vector {

// Holds a vector in registers of 16 bytes up to `register_bytes`. A mask is one mask register, or else integer lanes.
Layout layoutIn(dag::Type type, int register_bytes, bool mask_registers);
dag::Ref conform(Lowering& lowering, dag::Ref value);

using ActionFunction = dag::Ref(Lowering&, const Operation&);

// lanes.cpp: any type
ActionFunction split, scalarize, callWithRegisters, bitcast, splat, buildVector, extractLane, insertLane;
ActionFunction reduce, sumLanes;

// shuffles.cpp: any type, then the ways to take a PickBytes apart
ActionFunction shuffle, permuteInRegister, permuteBytes, permuteHalves, permuteInMemory;
ActionFunction pickAndBlend, pickFromWords, pickWordsInHalves, pickAcrossBlocks;

// masks.cpp: any type, then on registers
ActionFunction compare, select, maskLogic, firstLanes, bitcastMask, extendMask, reduceMask, maskAsBytes, maskAsBits;
ActionFunction compareByIdentity, equalInHalves, greaterBySubtracting, blendWithLogic;

// memory.cpp: any type
ActionFunction load, store, splitMasked, maskedByCall, splitIndexed, indexedByLane;

// conversions.cpp: any type, then on registers
ActionFunction convertDirectly, truncate, narrowToFloat, unsignedToFloat, longToDouble, saturateByClamping;
ActionFunction saturateSigned, saturateUnsigned, extendByInterleaving, packWithBias;

// integers.cpp: any type for the first three
ActionFunction divideByConstant, divideAsFloats, remainderFromQuotient, multiplyInPairs, multiplyFromHalves,
    multiplyHighSigned;
ActionFunction multiplyHighFromHalves, shiftBytes, shiftSignedByFlipping, shiftByMultiplying, shiftInSteps;
ActionFunction rotateByShifts, rotateBytes, rotateByLane, swapBytes, absolute, minMax, saturateUnsignedSum;
ActionFunction saturateSignedSum, countByTable, countByFolding, countByBytes, leadingZeros, trailingZeros;

// floats.cpp
ActionFunction changeSign, roundByAdding, fuseInDoubles;

}  // namespace limb::legalize::vector
