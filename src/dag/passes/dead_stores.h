// Removes each store that a later one overwrites, with no guard and no possible read in between.
#pragma once

#include "dag/ir/builder.h"

namespace limb::dag {

// Turns them into Nop nodes, for the Sweeper.
void removeDeadStores(Graph& graph, RewriteWatch* watch);

}  // namespace limb::dag
