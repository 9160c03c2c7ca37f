// The sampling profiler of --profile. It joins each tick with the Lua stack at the next safepoint.
//
// The tick tells the function and line, and in compiled code the frames that were inlined there. The stack gives their
// callers. Functions that returned in between are missing from it, so the callers are the less exact part.
#pragma once

#include "jit/tools/profiler/functions.h"
#include "jit/tools/profiler/report.h"
#include "jit/tools/profiler/ticker.h"
#include "vm/debug/sampler.h"

namespace limb::jit {

class TraceCompiler;

class Profiler final : public vm::Sampler {
 public:
  Profiler(vm::Global* global, TraceCompiler& compiler);
  ~Profiler();

  void sample(lua_State* state) override;
  void stop() override { ticker_.stop(); }
  void add(const vm::Prototype* prototype) override;
  void forget(const vm::Prototype* prototype) override { functions_.forget(prototype); }

  void finish();  // writes the report

  std::string path;

 private:
  struct Call {
    std::string name;
    Place place;  // of a Lua function
  };
  using Calls = std::vector<Call>;  // outermost first

  Calls callsOf(const lua_State* state);
  Calls callsInFunction(const Tick& tick, bool* is_in_c) const;
  Calls callsInTrace(const Tick& tick, bool* is_in_c) const;
  Calls callsAt(const Tick& tick, Activity* activity) const;
  Sample join(const Tick& tick, Calls stack) const;

  vm::Global* global_;
  TraceCompiler& compiler_;
  Functions functions_;
  Samples samples_;
  Ticker ticker_;
};

}  // namespace limb::jit
