// The back end from top to bottom: select instructions, allocate registers, emit.
#include "isel/common/backend.h"

#include "isel/common/allocator.h"

namespace limb::isel {

struct Backend::State {
  State(CpuLevel cpu, const Runtime& runtime) : level(cpu), generator(cpu, runtime) {}

  CpuLevel level;
  CodeGenerator generator;
  Allocator allocator;
  Program program;
  Code code;  // grows as it must, and is then copied at its exact size
};

Backend::Backend(CpuLevel level, const Runtime& runtime) : state_(new State(level, runtime)) {}

Backend::~Backend() { delete state_; }

std::span<const uint8_t> Backend::emitStubs(uint8_t* address, const void* const* return_slot, Stubs& stubs) {
  return state_->generator.emitStubs(address, return_slot, stubs);
}

void Backend::useStubs(const Stubs& stubs) { state_->generator.useStubs(stubs); }

std::span<const uint8_t> Backend::compile(const dag::Graph& legal, const Request& request, Code& code) {
  State& state = *state_;
  const Probe& probe = request.probe;
  state.code.exits.clear();
  state.code.links.clear();
  state.code.locations.clear();
  state.code.branches.clear();

  state.generator.select(legal, request, state.program);
  if (probe.stage_done != nullptr) probe.stage_done(probe.data);
  Allocation& allocation = state.allocator.run(legal, state.level, request, state.program, state.code);
  if (probe.stage_done != nullptr) probe.stage_done(probe.data);
  const std::span<const uint8_t> bytes = state.generator.emit(allocation, request, state.program, state.code);
  code = state.code;
  code.recipes.assign(state.program.recipes.begin(), state.program.recipes.end());
  return bytes;
}

}  // namespace limb::isel
