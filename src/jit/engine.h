// The JIT of one Lua state, as the VM and the host see it. Beyond its Controls, it passes all on:
//
//   Dispatcher      runs compiled code, and tells
//     HotSpots        which counts, and decides what to compile
//   TraceCompiler   records and compiles, through
//     FunctionEmitter which compiles a whole function
//     Recorder        which turns what the interpreter does into a CompileJob
//     Pipeline        which turns that into machine code
//     TraceTable      which installs, links and kills traces, in the CodeSpace
//     Dependencies    which knows the traces that a store or a collection makes wrong
#pragma once

#include <memory>

#include "jit/controls.h"
#include "jit/runtime/dispatcher.h"

namespace limb::jit {

class Profiler;

class Engine final : public Controls {
 public:
  explicit Engine(vm::Global* global);
  ~Engine();

  static Engine& of(vm::Global* global) { return *static_cast<Engine*>(global->compiler); }

  vm::Transfer enter(lua_State* state, int32_t* counter) override { return dispatcher_.enter(state, counter); }
  vm::Transfer call(lua_State* state) override { return dispatcher_.call(state); }
  vm::Transfer resume(lua_State* state) override { return dispatcher_.resume(state); }
  vm::Transfer record(lua_State* state) override { return compiler_.record(state); }
  void invalidate(vm::Object* object, vm::String* key) override { compiler_.invalidate(object, key); }
  void finishMarking(bool is_young_collection) override { compiler_.finishMarking(is_young_collection); }
  void forget(vm::Prototype* prototype) override { compiler_.traces().forget(prototype); }
  void flush() override { compiler_.dropAllCode(); }
  bool isOn() const override { return options().mode != Mode::Off; }
  support::Assembly* defineAssembly(const support::AssemblySource& source, support::AssemblyProblem& problem) override;
  void report() override;
  void destroy() override;

  TraceCompiler& compiler() { return compiler_; }
  Dispatcher& dispatcher() { return dispatcher_; }

 private:
  const char* start(const Request& request) override;
  void adopt(const Options& before) override;
  void applyMode();

  TraceCompiler compiler_;
  Dispatcher dispatcher_{global(), options(), counts(), compiler_};
  std::unique_ptr<Profiler> profiler_;
};

}  // namespace limb::jit
