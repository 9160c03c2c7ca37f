// The two halves of the x86-64 legality tables, which targetFor puts together.
#pragma once

#include "legalize/target.h"

namespace limb::isel {

std::span<const legalize::Row> scalarRows();
legalize::VectorRules vectorRules();

}  // namespace limb::isel
