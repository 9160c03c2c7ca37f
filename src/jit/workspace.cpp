// See workspace.h. There is no lock, which a fork could leave taken.
#include "jit/workspace.h"

#include <atomic>

namespace limb::jit {
namespace {

std::atomic<Workspace*> spare_workspaces[kMostSpareWorkspaces];

std::unique_ptr<Workspace> takeSpare() {
  for (std::atomic<Workspace*>& place : spare_workspaces) {
    Workspace* spare = place.load(std::memory_order_relaxed) != nullptr ? place.exchange(nullptr) : nullptr;
    if (spare != nullptr) return std::unique_ptr<Workspace>(spare);
  }
  return nullptr;
}

}  // namespace

std::unique_ptr<Workspace> borrowWorkspace(isel::CpuLevel level, const isel::Runtime& runtime) {
  std::unique_ptr<Workspace> spare = takeSpare();
  return spare != nullptr && spare->level == level ? std::move(spare) : std::make_unique<Workspace>(level, runtime);
}

void returnWorkspace(std::unique_ptr<Workspace> workspace) {
  workspace->job.trace = nullptr;
  for (std::atomic<Workspace*>& place : spare_workspaces) {
    if (workspace != nullptr && place.load(std::memory_order_relaxed) == nullptr)
      workspace.reset(place.exchange(workspace.release()));
  }
}

void freeSpareWorkspace() { takeSpare(); }

}  // namespace limb::jit
