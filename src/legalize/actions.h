// The actions and predicates that a target's rows for scalars are made of. None is written for one width.
#pragma once

#include "legalize/lowering.h"

namespace limb::legalize {

// The signature of an Action and of a Predicate, for declaring them.
using ActionFunction = Ref(Lowering&, const Operation&);
using PredicateFunction = bool(const Target&, const dag::Graph&, const Operation&);

// promote.cpp: the same operation in a register's width, for integers below 64 bits.
ActionFunction promoteAnyExtended, promoteZeroExtended, promoteSignExtended;
ActionFunction promoteHighProduct, promoteProductOverflow, promoteComparison;
ActionFunction truncateToBool, selectBools;
PredicateFunction givesBool;

// compose.cpp: in terms of simpler operations of the same type.
ActionFunction selectMinMax, absoluteBySign, saturateByOverflow, overflowBySigns, overflowByComparing, rotateByShifts;
ActionFunction swapBytesOfWider, countZerosByHighestBit, countOnesInParallel;

// expand.cpp: limb by limb.
ActionFunction resizeLimbs, eachLimb, carryChain, carryOfChain, compareLimbs, countLimbs, reverseLimbs, assertLimbs;
PredicateFunction fillsLimbs;

// shifts.cpp: they also rotate a width that fills its limbs.
ActionFunction shiftByConstant, shiftBySelecting, shiftThroughMemory;
PredicateFunction hasConstantCount, hasFewLimbs;

// multiply.cpp
ActionFunction multiplyLimbs;

// divide.cpp
ActionFunction divideByConstant, divideWithoutTrap, floorByAdjusting, divideLimbs, remainderByFolding;
PredicateFunction hasConstantDivisor, hasFoldingModulus, mayTrap;

// floats.cpp
ActionFunction roundByAdding, copySignByBits, callFma, halfToFloatByBits, floatToHalfByBits;
ActionFunction integerToFloat, floatToNarrowInteger, saturateFloat, floatToLimbs;
ActionFunction selectFloatMinMax, truncateBySaturating;  // for a machine whose own instructions treat NaN otherwise

// memory.cpp
ActionFunction loadPieces, storePieces, copyMemory, fillMemory, callAtomic;
PredicateFunction needsExchangeLoop;

// calls.cpp
ActionFunction splitCall;
PredicateFunction hasIllegalSignature;

}  // namespace limb::legalize
