// What compiled code needs to go on after a call that can do anything.
#pragma once

#include "vm/object/state.h"

namespace limb::jit {

// Compiled code that runs meanwhile overwrites these, and an error may keep it from putting them back.
class Suspension {
 public:
  explicit Suspension(vm::Global* global)
      : global_(global),
        stack_pointer_(global->compiled_stack_pointer),
        stack_floor_(global->compiled_stack_floor),
        stack_limit_(global->compiled_stack_limit),
        deoptimizations_(global->deoptimizations) {}

  // False if the code that made the call must not be returned to.
  bool resume() const {
    global_->compiled_stack_pointer = stack_pointer_;
    global_->compiled_stack_floor = stack_floor_;
    global_->compiled_stack_limit = stack_limit_;
    return global_->deoptimizations == deoptimizations_;
  }

 private:
  vm::Global* global_;
  void* stack_pointer_;
  void* stack_floor_;
  vm::Value* stack_limit_;
  uint32_t deoptimizations_;
};

}  // namespace limb::jit
