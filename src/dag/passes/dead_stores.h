// Removes each store that a later one overwrites, as in `p.x = 1; p.x = 2`. There must be no possible read in between,
// and no guard either, since whatever runs after an exit may read anything.
#pragma once

#include "dag/ir/builder.h"

namespace limb::dag {

// Turns them into Nop nodes, for the Sweeper.
void removeDeadStores(Graph& graph, RewriteWatch* watch);

}  // namespace limb::dag
