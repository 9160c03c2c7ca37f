#include "jit/code/trace.h"

namespace limb::jit {

InstructionInfo& FunctionInfo::at(int pc) {
  if (indices_[pc] == 0) {
    instructions_.emplace_back();
    indices_[pc] = static_cast<uint32_t>(instructions_.size());
  }
  return instructions_[indices_[pc] - 1];
}

Site* FunctionInfo::findSite(const Position& position) const {
  const InstructionInfo* instruction = find(position.pc);
  if (instruction == nullptr) return nullptr;
  for (const auto& site : instruction->sites) {
    if (site->position == position) return site.get();
  }
  return nullptr;
}

Site& FunctionInfo::plainSiteAt(int pc) { return siteAt({{{.prototype = prototype}}, pc}); }

Site& FunctionInfo::siteAt(const Position& position) {
  if (Site* site = findSite(position)) return *site;
  auto& sites = at(position.pc).sites;
  sites.push_back(std::make_unique<Site>());
  sites.back()->position = position;
  const bool is_plain =
      position.phase == Phase::Running && position.frames.size() == 1 && !position.frames[0].isCopied();
  if (is_plain) at(position.pc).plain_site = sites.back().get();
  return *sites.back();
}

ptrdiff_t Trace::recordBytes() const {
  const auto sum = [](const auto&... lists) { return ((lists.capacity() * sizeof lists[0]) + ...); };
  return sum(code.exits, code.links, code.recipes, code.locations, code.branches, layouts, records, frames, references);
}

}  // namespace limb::jit
