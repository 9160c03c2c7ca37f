// Acts on the policy: counts the visits to loops, calls, returns and exits, has the function tier compile the functions
// that are warm, and starts a recording where one spot is hot.
//
// A function that gives a Transfer gives Record when it has started one, and has then brought the thread to its first
// instruction. Any of them may flush the code cache.
#pragma once

#include "jit/tiering/revision.h"
#include "jit/trace_compiler.h"

namespace limb::jit {

class HotSpots {
 public:
  HotSpots(const Options& options, Statistics& statistics, TraceCompiler& compiler)
      : options_(options), statistics_(statistics), compiler_(compiler) {}

  // A counter has run out at the head of a loop of so many bytecodes, or at the start of a function. Gives the code of
  // a trace that can be entered there, or else may set `transfer`.
  const void* atSite(lua_State* state, int length, int32_t* counter, vm::Transfer& transfer);
  // The same after a metamethod that returned through the runtime, where there is no counter.
  const void* afterMetamethod(lua_State* state, vm::Transfer& transfer);
  // For a Transfer::Call of a Lua function, or a Transfer::Return to a call instruction. The counter is the function
  // tier's, or null where compiled code has found none to go on with.
  vm::Transfer atPublicEntry(lua_State* state, vm::Transfer transfer, int32_t* counter);
  vm::Transfer afterExit(lua_State* state, uint32_t number, vm::Transfer transfer);
  vm::Transfer afterEntryStub(lua_State* state, Entry& entry, vm::Transfer transfer);

  // Compiled code has come to this function. Gives its code from the function tier, or null while it is cold.
  const CompiledFunction* arriveAt(vm::Prototype* prototype);
  // That code assumed a table where there was none.
  void noteFailedResumption(vm::Prototype* prototype);

  // A counter has run out on a thread with a count hook. Gives whether compiled code may run, and else sets the
  // counter.
  bool admitsCountHook(const lua_State* state, int32_t* counter);
  // Compiled code has left because the thread's countdown is near its end.
  void serveCountdown(lua_State* state);

  void countWork(uint64_t amount) {
    if (options_.countsWork()) checkWork(amount);
  }

 private:
  void checkWork(uint64_t amount);
  bool isHot(Warmth& warmth, Spot spot, const vm::Prototype* prototype, int pc, int length = 0);
  void warm(FunctionInfo& function, int64_t work);
  vm::Transfer recordAtSite(lua_State* state, Site& site);
  vm::Transfer recordAtEntry(lua_State* state, Entry& entry, vm::Transfer transfer);
  bool reportExit(const Trace& trace, uint32_t exit_index);
  vm::Transfer serveHotExit(lua_State* state, uint32_t number, vm::Transfer transfer);

  const Options& options_;
  Statistics& statistics_;
  TraceCompiler& compiler_;
  Policy& policy_ = compiler_.policy();
  TraceTable& traces_ = compiler_.traces();
  Reviser reviser_{traces_};
  int hooked_checks_ = 0;  // since a thread with no hook last ran its countdown out
  Position position_;      // reused, to look sites up without allocating
};

}  // namespace limb::jit
