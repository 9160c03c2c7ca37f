// All that the VM knows of a sampling profiler.
#pragma once

struct lua_State;

namespace limb::vm {

struct Prototype;

class Sampler {
 public:
  // At a safepoint, after kInterruptSample was set. Neither raises nor collects.
  virtual void sample(lua_State* state) = 0;
  // The threads and the heap are about to be freed, and must not be looked at again.
  virtual void stop() = 0;
  // A prototype has been quickened, and one is being freed.
  virtual void add(const Prototype* prototype) = 0;
  virtual void forget(const Prototype* prototype) = 0;

 protected:
  ~Sampler() = default;
};

}  // namespace limb::vm
