// The compiler's working memory, which is worth keeping from one trace to the next but is larger than a small state.
// So a state borrows a workspace only while it records and compiles, and the process keeps those that are not in use.
#pragma once

#include <memory>

#include "isel/common/macro_assembler.h"
#include "jit/code/pipeline.h"
#include "jit/record/recorder.h"

namespace limb::jit {

struct Workspace {
  Workspace(isel::CpuLevel cpu, const isel::Runtime& runtime) : level(cpu), passes(cpu, runtime) {}

  isel::CpuLevel level;
  CompileJob job;
  std::vector<Slot> slots = std::vector<Slot>(kMaxSlots);  // all empty between recordings
  Passes passes;
  isel::MacroAssembler assembler;
};

std::unique_ptr<Workspace> borrowWorkspace(isel::CpuLevel level, const isel::Runtime& runtime);
void returnWorkspace(std::unique_ptr<Workspace> workspace);
// For each state that has borrowed, as it closes. None is left when the last has.
void freeSpareWorkspace();

}  // namespace limb::jit
