// The words of the text form, which the printer and the parser share.
#pragma once

#include <string>

#include "dag/ir/graph.h"

namespace limb::dag {

inline constexpr char kConditionNames[kConditionCount][20] = {
    "equal",      "notequal",      "lesss",         "lessequals",  "greaters",      "greaterequals",   "lessu",
    "lessequalu", "greateru",      "greaterequalu", "equalf",      "notequalf",     "lessf",           "notlessf",
    "lessequalf", "notlessequalf", "greaterf",      "notgreaterf", "greaterequalf", "notgreaterequalf"};

inline constexpr char kAtomicNames[][12] = {"exchange", "add",  "sub",  "and",  "or",  "xor",
                                            "nand",     "mins", "maxs", "minu", "maxu"};

std::string spellingOf(std::string name);  // of an opcode
// The word that stands for an immediate of these traits. It is empty past the last, and for a plain number.
std::string keywordOf(Traits traits, int64_t immediate);

inline bool mayHaveResult(Op op) {
  return infoOf(op).signature != Signature::Stores && infoOf(op).signature != Signature::NoResult;
}
// The result's type when the text gives none. `leading` is the type of the first operand, or of a Select's second.
Type defaultType(Op op, Type leading);
// The type of a constant operand when the text gives none. `sibling` is that of the operation's other values, or void.
Type defaultOperandType(Op op, size_t index, Type sibling);
// Whether this operand is one of those that share the sibling type.
bool isSibling(Op op, size_t index);

}  // namespace limb::dag
