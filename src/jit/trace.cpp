#include "jit/trace.h"

namespace limb::jit {

Profile::Instruction& Profile::at(int pc) {
  if (indices_[pc] == 0) {
    instructions_.emplace_back();
    indices_[pc] = static_cast<uint32_t>(instructions_.size());
  }
  return instructions_[indices_[pc] - 1];
}

Site& Profile::siteAt(const Position& position) {
  auto& sites = at(position.pc).sites;
  for (const auto& site : sites) {
    if (site->position == position) return *site;
  }
  sites.push_back(std::make_unique<Site>());
  sites.back()->position = position;
  return *sites.back();
}

}  // namespace limb::jit
