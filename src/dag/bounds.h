// Replaces the bounds checks on a loop's counter by checks of its first and last values before the loop.
//
// The counter moves by a constant step toward a limit that the loop tests, so an index that is the counter plus an
// invariant stays between those two values. Only guards marked kHoistable are touched: the new ones fail whenever the
// loop could run out of bounds, even if it would have left earlier.
#pragma once

#include "dag/rewriter.h"

namespace limb::dag {

// The graph is swept and has a LoopHead. Gives whether it changed, in which case it needs sweeping.
bool hoistBoundsChecks(Graph& graph, Rewriter& rewriter);

}  // namespace limb::dag
