// Finds the upvalues whose value never changes once they are captured, so that compiled code can treat them as
// constants. It reads only the instructions, so it serves source text and binary chunks alike.
#pragma once

#include "vm/bytecode/control_flow.h"
#include "vm/object/function.h"
#include "vm/parse/scratch.h"

namespace limb::vm {

struct RegisterSet {
  uint64_t words[4];

  static RegisterSet from(int first);  // and all above it
  static RegisterSet range(int first, int count) { return from(first).without(from(first + count)); }

  bool contains(int index) const { return (words[index / 64] >> index % 64 & 1) != 0; }
  RegisterSet without(const RegisterSet& other) const;
  bool add(const RegisterSet& other);  // true when that changes it
};

class MutabilityAnalysis {
 public:
  explicit MutabilityAnalysis(ScratchPool& pool) : sets_(pool), unstable_(pool) {}

  // Sets UpvalueDescription::is_mutable, false until now, throughout the chunk.
  void run(Prototype* main);

 private:
  using Pass = bool (MutabilityAnalysis::*)(const Prototype*);  // true when another is needed

  void markCapturesOf(Prototype* prototype);
  void addFlow(const Prototype* prototype, Pass pass);
  bool passBackward(const Prototype* prototype);
  bool passForward(const Prototype* prototype);
  RegisterSet cross(const Prototype* prototype, Bytecode code, RegisterSet set);

  Scratch<RegisterSet> sets_;      // by pc: what holds just before the instruction
  Scratch<RegisterSet> unstable_;  // by child: the registers that may change once it has captured them
};

}  // namespace limb::vm
