// See history.h.
#include "vm/table/history.h"

#include <algorithm>

#include "vm/gc/collector_state.h"

namespace limb::vm {
namespace {

constexpr uint32_t kShapesPerCollection = 16;  // a few per cent of the smallest nursery

}  // namespace

void ageTableHistory(Global* global) {
  TableHistory& history = global->heap.collector->tables;
  learnTableSites(global);
  std::ranges::fill(history.samples, SiteSample{});
  std::ranges::fill(history.recent_holders, RecentHolder{});
  if (!history.hasManyNewClasses()) history.new_classes /= 2;
  history.shape_debt -= std::min(history.shape_debt, kShapesPerCollection);
}

}  // namespace limb::vm
