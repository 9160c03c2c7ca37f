// The Lua functions that a profile may meet: which one an instruction belongs to, and what it is called.
#pragma once

#include <map>
#include <string>
#include <unordered_map>

#include "vm/object/function.h"

namespace limb::jit {

struct Place {
  const vm::Prototype* prototype = nullptr;
  int pc = 0;
};

class Functions {
 public:
  void add(const vm::Prototype* prototype);
  void forget(const vm::Prototype* prototype);

  Place find(const vm::Instruction* pc) const;  // any address will do; the prototype is null if it is in none

  // The prototypes must be alive.
  std::string nameOf(const vm::Prototype* prototype) const;
  static std::string nameOfCallee(Place call);  // taken to be a C function

 private:
  std::map<const vm::Instruction*, const vm::Prototype*> by_address_;
  // From the definition, since a tail call or a callback has no name where it is called.
  std::unordered_map<const vm::Prototype*, std::string> names_;
};

}  // namespace limb::jit
