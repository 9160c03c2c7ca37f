// Moves control between the interpreter and compiled code, and starts a recording where that move has become hot.
#pragma once

#include "jit/tiering/revision.h"
#include "jit/trace_compiler.h"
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

  // Compiled recursion may take so much of the C stack that this is called on, from here down.
  void grantCStack(size_t size);

  const ExitCounts& exitCounts() const { return exit_counts_; }

 private:
  static constexpr uint32_t kNoExit = UINT32_MAX;

  void countWork(uint64_t amount);
  uintptr_t floorFor(const lua_State* state, uintptr_t here) const;
  vm::Transfer recordFromInterpreter(lua_State* state, Site& site);
  bool isCalm(const lua_State* state) const;
  uint64_t runOnce(const lua_State* state, const void* code, const uint64_t params[4], uint64_t* results);
  vm::Transfer runOn(uint64_t outcome);
  vm::Transfer findCodeAndRun(vm::Transfer transfer);
  vm::Transfer runFromInterpreter(lua_State* state, const Entry& entry, int32_t* counter);
  bool reportExit(const Trace& trace, uint32_t exit_index);
  vm::Transfer afterExit(lua_State* state, uint32_t number, vm::Transfer transfer);
  vm::Transfer serveHotExit(lua_State* state, uint32_t number, vm::Transfer transfer);
  vm::Transfer afterEntryStub(lua_State* state, Entry& entry, vm::Transfer transfer);
  const void* findCode(vm::Transfer& transfer, uint64_t params[4]);
  const void* findPublicCode(lua_State* state, vm::Transfer& transfer, uint64_t params[4]);
  const void* findCodeToResume(vm::Transfer& transfer, uint64_t params[4]);

  vm::Global* global_;
  const Options& options_;
  Statistics& statistics_;
  TraceCompiler& compiler_;
  Reviser reviser_{compiler_.traces()};
  ExitCounts exit_counts_;
  uintptr_t granted_floor_ = 0;
  size_t granted_size_ = 0;
  uint32_t last_exit_ = kNoExit;
  Position position_;  // reused, to look sites up without allocating
};

}  // namespace limb::jit
