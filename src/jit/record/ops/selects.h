// Branches that become selects, and the decoding of instructions that this shares with their ordinary recording.
#pragma once

#include "jit/record/ops/instructions.h"

namespace limb::jit {

// The instructions from a test to where all its ways meet, when they are few and free of effects.
struct Region {
  static constexpr int kReturns = -1;

  int join;  // or kReturns, when each way returns one value
  int end;   // past the last of them
};

std::optional<Region> regionAt(const Flow& flow, int test);
// Records the test at Recorder::pc and its whole region, if its branch is widened.
std::optional<Next> trySelect(Recorder& recorder);

// A register, or else a constant.
struct Source {
  int index;
  vm::Value constant;

  static Source in(int index) { return {index, vm::Value::nil()}; }
  static Source of(const vm::Value& constant) { return {-1, constant}; }
};

inline TraceValue readSource(Recorder& recorder, Source source) {
  return source.index < 0 ? recorder.constant(source.constant) : recorder.readTyped(recorder.slotOf(source.index));
}

// arithmetic.cpp
struct Calculation {
  vm::Arithmetic operation;
  Source left;
  Source right;
};
Calculation calculationAt(Recorder& recorder, int pc, bool has_number);  // whether register B holds a number
vm::Metamethod eventOf(vm::Arithmetic operation);

// branches.cpp
struct Comparison {
  vm::Metamethod event;  // Eq, Lt or Le
  Source left;
  Source right;
};
Comparison comparisonOf(Recorder& recorder, Bytecode code);

// switches.cpp. Records the equality at Recorder::pc with those that follow it.
std::optional<Next> trySwitch(Recorder& recorder, const Comparison& test);
// Whether the read at Recorder::pc leads to the first constant of such a chain, as in `if code == Codes.ADD`.
bool loadsFirstCase(const Recorder& recorder);

// instructions.cpp

}  // namespace limb::jit
