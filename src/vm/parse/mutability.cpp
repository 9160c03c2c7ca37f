// A captured register is mutable when it can be assigned between the CLOSURE and the CLOSE that ends the variable:
// by a later instruction, or by the SETUPVAL of any closure that shares it, whether made earlier or later. Registers
// are reused, so this is a question of paths. A backward flow finds what is assigned later, and a forward flow what an
// earlier closure can assign. A CLOSURE's own result does not count, which makes `local function f` immutable.
//
// Between the two stages below, `is_mutable` means only that the function, or one inside it, assigns the upvalue.
#include "vm/parse/mutability.h"
#include "vm/bytecode/registers.h"

namespace limb::vm {
namespace {

// A pass follows one more backward jump. Past this many, everything counts as mutable, which keeps the time linear.
constexpr int kMaxPasses = 24;

RegisterSet writtenBy(Bytecode code) {
  const RegisterRange written = registersWrittenBy(code);
  return RegisterSet::from(written.first).without(RegisterSet::from(written.end));
}

RegisterSet assignedThrough(const Prototype* child) {
  RegisterSet assigned{};
  for (const UpvalueDescription& upvalue : child->upvalues) {
    if (upvalue.in_stack && upvalue.is_mutable) assigned.add(RegisterSet::range(upvalue.index, 1));
  }
  return assigned;
}

bool hasCapturedRegisters(const Prototype* prototype) {
  for (const Prototype* child : prototype->children) {
    for (const UpvalueDescription& upvalue : child->upvalues) {
      if (upvalue.in_stack) return true;
    }
  }
  return false;
}

// The first stage, from the inside out.
void markAssignments(Prototype* prototype) {
  for (const uint32_t word : prototype->code) {
    if (const Bytecode code{word}; code.opcode() == Opcode::SetUpval) prototype->upvalues[code.b()].is_mutable = true;
  }
  for (Prototype* child : prototype->children) {
    markAssignments(child);
    for (const UpvalueDescription& upvalue : child->upvalues) {
      if (!upvalue.in_stack && upvalue.is_mutable) prototype->upvalues[upvalue.index].is_mutable = true;
    }
  }
}

}  // namespace

RegisterSet RegisterSet::from(int first) {
  RegisterSet set{};
  for (int word = 0; word < 4; ++word) {
    const int shift = first - word * 64;
    set.words[word] = shift <= 0 ? UINT64_MAX : shift >= 64 ? 0 : UINT64_MAX << shift;
  }
  return set;
}

RegisterSet RegisterSet::without(const RegisterSet& other) const {
  RegisterSet set{};
  for (int word = 0; word < 4; ++word) set.words[word] = words[word] & ~other.words[word];
  return set;
}

bool RegisterSet::add(const RegisterSet& other) {
  uint64_t gained = 0;
  for (int word = 0; word < 4; ++word) {
    gained |= other.words[word] & ~words[word];
    words[word] |= other.words[word];
  }
  return gained != 0;
}

// What an instruction does to the registers that flow through it, in either direction.
RegisterSet MutabilityAnalysis::cross(const Prototype* prototype, Bytecode code, RegisterSet set) {
  if (code.opcode() == Opcode::Close) return set.without(RegisterSet::from(code.a()));
  if (code.opcode() == Opcode::Closure) {
    set.add(assignedThrough(prototype->children[code.bx()]));
    unstable_[code.bx()].add(set);
  }
  return set;
}

bool MutabilityAnalysis::passBackward(const Prototype* prototype) {
  bool has_changed = false;
  bool has_loop = false;
  for (int pc = prototype->code.size - 1; pc >= 0; --pc) {
    const Bytecode code{prototype->code[pc]};
    RegisterSet later{};
    for (const int next : successorsOf(code, pc)) {
      later.add(sets_[next]);
      has_loop |= next <= pc;
    }
    later = cross(prototype, code, later);
    later.add(writtenBy(code));
    has_changed |= sets_[pc].add(later);
  }
  return has_changed && has_loop;
}

bool MutabilityAnalysis::passForward(const Prototype* prototype) {
  bool is_unsettled = false;
  for (int pc = 0; pc < prototype->code.size; ++pc) {
    const Bytecode code{prototype->code[pc]};
    const RegisterSet assignable = cross(prototype, code, sets_[pc]);
    for (const int next : successorsOf(code, pc)) is_unsettled |= sets_[next].add(assignable) && next <= pc;
  }
  return is_unsettled;
}

void MutabilityAnalysis::addFlow(const Prototype* prototype, Pass pass) {
  sets_.resize(prototype->code.size);
  for (RegisterSet& set : sets_) set = {};
  for (int count = 0; count < kMaxPasses; ++count) {
    if (!(this->*pass)(prototype)) return;
  }
  for (RegisterSet& set : unstable_) set = RegisterSet::from(0);
}

// The second stage, from the outside in.
void MutabilityAnalysis::markCapturesOf(Prototype* prototype) {
  if (hasCapturedRegisters(prototype)) {
    unstable_.resize(prototype->children.size);
    for (RegisterSet& set : unstable_) set = {};
    addFlow(prototype, &MutabilityAnalysis::passBackward);
    addFlow(prototype, &MutabilityAnalysis::passForward);
  }
  for (int index = 0; index < prototype->children.size; ++index) {
    for (UpvalueDescription& upvalue : prototype->children[index]->upvalues) {
      upvalue.is_mutable =
          upvalue.in_stack ? unstable_[index].contains(upvalue.index) : prototype->upvalues[upvalue.index].is_mutable;
    }
  }
  for (Prototype* child : prototype->children) markCapturesOf(child);
}

void MutabilityAnalysis::run(Prototype* main) {
  markAssignments(main);
  markCapturesOf(main);
}

}  // namespace limb::vm
