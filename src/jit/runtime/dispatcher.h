// Moves control between the interpreter and compiled code.
#pragma once

#include "jit/tiering/hot_spots.h"
#include "vm/exec/activation.h"

namespace limb::jit {

// Traces check frames against a copy of the running thread's limit, which is one load nearer.
inline void limitStack(const lua_State* state) { state->global->compiled_stack_limit = state->stack_limit; }

class Dispatcher {
 public:
  Dispatcher(vm::Global* global, const Options& options, Statistics& statistics, TraceCompiler& compiler)
      : global_(global), options_(options), statistics_(statistics), compiler_(compiler) {}

  // As vm::Compiler's functions of these names.
  vm::Transfer enter(lua_State* state, int32_t* counter);
  vm::Transfer call(lua_State* state);
  vm::Transfer resume(lua_State* state);

  // Compiled code is leaving, by an exit or an entry's stub. Rebuilds the thread, and tells how it goes on.
  vm::Transfer leave(uint32_t number, const isel::MachineState& machine);
  // For a helper that cannot return to the trace that called it.
  [[noreturn]] void abandon(vm::Transfer transfer);
  // The same where the cause may come back at each pass, so that the interpreter had better go on for a while.
  [[noreturn]] void abandonAtDeoptimization(vm::Transfer transfer);

  // Compiled recursion may take so much of the C stack that this is called on, from here down.
  void grantCStack(size_t size);

  HotSpots& spots() { return spots_; }

 private:
  static constexpr uint32_t kNoExit = UINT32_MAX;

  uintptr_t floorFor(const lua_State* state, uintptr_t here) const;
  bool mayRun(const lua_State* state) const;
  bool isCalm(const lua_State* state) const;
  uint64_t runOnce(const lua_State* state, const void* code, const uint64_t params[4], uint64_t* results);
  vm::Transfer runOn(uint64_t outcome);
  vm::Transfer findCodeAndRun(vm::Transfer transfer);
  vm::Transfer afterExit(lua_State* state, vm::Transfer transfer);
  const void* findCode(vm::Transfer& transfer, uint64_t params[4]);
  const void* findPublicCode(lua_State* state, vm::Transfer& transfer, uint64_t params[4]);
  const void* findFunctionCode(vm::Transfer& transfer, uint64_t params[4]);

  vm::Global* global_;
  const Options& options_;
  Statistics& statistics_;
  TraceCompiler& compiler_;
  HotSpots spots_{options_, statistics_, compiler_};
  uintptr_t granted_floor_ = 0;
  size_t granted_size_ = 0;
  uint32_t last_exit_ = kNoExit;
  bool was_deoptimized_ = false;
};

}  // namespace limb::jit
