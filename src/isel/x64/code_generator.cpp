// Puts the selector, the encoder and the emitter behind the one class that the driver sees; see target.h.
#include "isel/x64/emitter.h"
#include "isel/x64/selector.h"

namespace limb::isel {

struct CodeGenerator::State {
  State(CpuLevel cpu, const Runtime& callbacks) : level(cpu), runtime(callbacks), encoder(cpu), emitter(encoder) {}

  CpuLevel level;
  Runtime runtime;
  SharedCode shared = {};
  Selector selector;
  Encoder encoder;
  Emitter emitter;
};

CodeGenerator::CodeGenerator(CpuLevel level, const Runtime& runtime) : state_(new State(level, runtime)) {}

CodeGenerator::~CodeGenerator() { delete state_; }

std::span<const uint8_t> CodeGenerator::emitStubs(uint8_t* address, const void* const* return_slot, Stubs& stubs) {
  State& state = *state_;
  state.encoder.start(address, nullptr, false);
  writeStubs(state.encoder, state.level, state.runtime, return_slot, stubs);
  useStubs(stubs);
  return state.encoder.finish({}, 1);
}

void CodeGenerator::useStubs(const Stubs& stubs) { state_->shared = stubs.shared; }

void CodeGenerator::select(const dag::Graph& legal, const Request& request, Program& program) {
  state_->selector.run(legal, state_->level, request, program);
}

std::span<const uint8_t> CodeGenerator::emit(Allocation& allocation, const Request& request, Program& program,
                                             Code& code) {
  return state_->emitter.run(allocation, state_->shared, request, program, code);
}

}  // namespace limb::isel
