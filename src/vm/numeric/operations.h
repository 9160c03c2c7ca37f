// The tables of operations, one for each source file, and the few formulas that cross between those files.
#pragma once

#include "vm/numeric/arguments.h"

namespace limb::vm::numeric {

using Operations = std::span<const Operation>;

extern const Operations kArithmeticOperations;
extern const Operations kBitOperations;
extern const Operations kComparisonOperations;
extern const Operations kIntegerOperations;
extern const Operations kLaneOperations;
extern const Operations kElementaryOperations;
extern const Operations kTrigonometricOperations;
extern const Operations kVectorMemoryOperations;
extern const Operations kArrayOperations;
extern const Operations kRangeOperations;
extern const Operations kAtomicOperations;
extern const Operations kTextOperations;

// Recipes that apply the operation's primitive to self, and to two operands.
void unary(Call& call);
void binary(Call& call);

// Fails the call if any lane is zero, or negative.
void requireDivisor(Call& call, const Term& divisor, const char* message);
void requireExponent(Call& call, const Term& exponent);

// By repeated squaring, with each product reduced by the modulus if there is one. The exponent is a scalar that is not
// negative; a trace has the chain inline when it is a small constant.
Term raise(Call& call, const Term& base, const Term& exponent, const Term* modulus = nullptr);
Term multiplyModulo(const Term& a, const Term& b, const Term& modulus);
// For float lanes. An accuracy of 0 bits is the best there is.
Term floatPower(const Term& base, const Term& exponent, int accuracy);

// Gives the method that the string at argument 1 names, or nil, from the table in the closure's upvalue.
void giveMethod(Call& call);
// The steps of ipairs and pairs.
extern const Operation kNextLane;
extern const Operation kNextElement;

}  // namespace limb::vm::numeric
