// Kills the traces whose constants have changed or died.
//
// A trace that calls `math.floor` has no check that the field still holds that function. It depends on the field
// instead, and the VM reports the store that changes it. A trace also has the addresses of objects in its code, but
// must not keep them alive, or nothing that a hot loop had seen would ever be finalized. So it dies with them.
#pragma once

#include <unordered_map>
#include <vector>

#include "jit/code/trace_table.h"

namespace limb::jit {

class Dependencies {
 public:
  Dependencies(vm::Global* global, TraceTable& traces) : global_(global), traces_(traces) {}

  void add(Trace& trace, std::span<const Dependency> dependencies);
  // As vm::Compiler's functions of these names.
  void invalidate(vm::Object* object, vm::String* key);
  void finishMarking(bool is_young_collection);
  void clear();

  // During finishMarking: whether the trace's objects are alive. If so, marks the shapes and strings that it needs.
  bool survives(const Trace& trace) const;

 private:
  struct Dependent {
    vm::String* key;
    Trace* trace;
  };

  vm::Global* global_;
  TraceTable& traces_;
  std::unordered_map<vm::Object*, std::vector<Dependent>> dependents_;
  size_t first_young_trace_ = 0;  // those from here on have not seen a collection
};

}  // namespace limb::jit
