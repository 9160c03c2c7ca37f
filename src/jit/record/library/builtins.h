// Rules that turn a call of a library function into nodes.
#pragma once

#include <span>
#include <vector>

#include "jit/record/numeric/box_type.h"
#include "jit/record/recorder.h"
#include "vm/object/builtin.h"

namespace limb::jit {

using vm::Intrinsic;

// A call by a CALL instruction, a generic `for`, or a metamethod.
struct BuiltinCall {
  Recorder& recorder;
  const vm::Builtin* builtin;
  TraceValue callee;  // a Builtin constant, or a C closure that is guarded to be of `builtin`
  std::vector<TraceValue> arguments;
  int wanted;  // how many results are used, or vm::kAllResults
  std::vector<TraceValue> results;
  int slot = -1;  // of the object that is being called, where the builtin is its __call

  int count() const { return static_cast<int>(arguments.size()); }
  // These count from 0, and give nil past the end.
  TraceValue loose(int index) const { return index < count() ? arguments[index] : TraceValue::nil(); }
  TraceValue typed(int index) const { return recorder.typed(loose(index)); }
  vm::Value seen(int index) const { return loose(index).seen; }

  bool give(const TraceValue& result) {
    results.push_back(result);
    return true;
  }
};

// A rule emits guards, then effects, and gives its results. It may return false at any point before its first effect,
// and the function is then called. That is how errors are raised: a rule declines arguments that would raise now, and
// guards against those that would later. It never raises, and allocates only with try… functions.
using BuiltinRule = bool (*)(Recorder& recorder, BuiltinCall& call);

struct IntrinsicRule {
  Intrinsic intrinsic;
  BuiltinRule rule;
  bool takes_any_type = false;  // it is worth trying where types vary too much for guards
};

std::span<const IntrinsicRule> baseRules();
std::span<const IntrinsicRule> mathRules();
std::span<const IntrinsicRule> stringRules();
std::span<const IntrinsicRule> tableRules();

// An argument that is a float with an integer's value counts too. kNoRef if it is neither.
Ref integerArgument(BuiltinCall& call, int index);

// The two below are defined in record/numeric. Operators on boxes and arrays arrive as calls of their metamethods.
BuiltinRule findNativeRule(const vm::Builtin* builtin);  // or null
// The i1 of vm::equalNative on two typed operands, or kNoRef to have that function called.
Ref recordNativeEquality(Recorder& recorder, const TraceValue& left, const TraceValue& right);

}  // namespace limb::jit
