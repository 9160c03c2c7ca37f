// Random graphs that a fold's pattern matches.
#pragma once

#include "dag/fold/pattern.h"
#include "dag/ir/builder.h"
#include "world_layout.h"

namespace limb::dag::testing {

constexpr double kPlainFloats[] = {0.0, -0.0, 1, -1, 2, 0.5, 0.125, -4, 3, 2.5};

struct InstanceOptions {
  std::span<const int> widths;  // of integers
  bool is_for_proof = false;    // only scalar integers, and the result keeps its unspecified bits
};

// Builds, with a builder that does not fold, a trace that hands the pattern's root to an exit. Gives its Params' types.
// Types are guessed from the root down, so the caller must have the verifier throw out those where that went wrong.
std::vector<Type> buildInstance(Builder& builder, Random& random, const pattern::Pattern& pattern,
                                const InstanceOptions& options);

}  // namespace limb::dag::testing
