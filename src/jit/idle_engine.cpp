// Takes the Engine's place on a machine that has no back end. A host gives the same options on all of its machines, so
// those for the compiler are accepted, and change nothing.
#include <new>

#include "jit/controls.h"

namespace limb::jit {
namespace {

using vm::Transfer;

class IdleEngine final : public Controls {
 public:
  explicit IdleEngine(vm::Global* global) : Controls(global) { applyEnvironment(); }

  Transfer enter(lua_State*, int32_t* counter) override {
    *counter = INT32_MAX;
    return Transfer::Resume;
  }
  Transfer call(lua_State*) override { return Transfer::Call; }
  Transfer resume(lua_State*) override { return Transfer::Return; }
  Transfer record(lua_State*) override { return Transfer::Resume; }
  void invalidate(vm::Object*, vm::String*) override {}
  void finishMarking(bool) override {}
  void forget(vm::Prototype*) override {}
  void flush() override {}
  bool isOn() const override { return false; }
  support::Assembly* defineAssembly(const support::AssemblySource&, support::AssemblyProblem&) override {
    return nullptr;
  }
  void destroy() override {
    report();
    delete this;
  }

 private:
  const char* start(const Request& request) override {
    return request.profile ? "the profiler runs only on x86-64" : nullptr;
  }
  void adopt(const Options&) override {}
};

}  // namespace
}  // namespace limb::jit

limb::vm::Compiler* limb::vm::createCompiler(Global* global) { return new (std::nothrow) jit::IdleEngine(global); }
