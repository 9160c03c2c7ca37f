// The small machine in which every operation of limb.int, limb.simd and limb.array is written.
//
// Each operation has to be both interpreted and compiled, and two versions of it could disagree. So it is written once,
// as C++ code over Terms. There, `a + b` is one *step*: the machine always computes its value, and while a trace is
// being recorded it also reports the step to a Tracer, which makes a node of it. A decision, as in
// `if (call.branch(condition))`, is reported too, and becomes a guard.
//
// Compiled code then means just what the interpreter does, on one condition: an operation looks at a term's value only
// through `branch` and `fix`, or once `isConstant` has said that it may.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <span>

#include "support/words.h"
#include "vm/numeric/machine/format.h"

namespace limb::vm::numeric {

using support::Word;

// The operands' format says whether a primitive is unsigned, signed or float. Most work lane by lane.
// clang-format off
enum class Primitive : uint8_t {
  None,
  Add, Subtract, Multiply, MultiplyHigh, Negate, Abs,
  Divide, Modulo,          // integers floor, and need a divisor that is not 0; floats are as Lua's / and %
  Quotient, Remainder,     // truncating
  Min, Max,                // b < a ? b : a, and a < b ? b : a
  And, Or, Xor,
  ShiftLeft, ShiftRight, ShiftRightSigned, RotateLeft, RotateRight,  // by an i64 or lane by lane, below the width
  LeadingZeros, TrailingZeros, Popcount, ByteSwap,
  AddSaturating, SubtractSaturating, AddOverflows, SubtractOverflows, MultiplyOverflows,
  Fma, Sqrt, Floor, Ceil, Truncate, Round, CopySign,
  Equal, NotEqual, Less, LessEqual, Greater, GreaterEqual,
  Select,
  Convert,                 // integers wrap; a float becomes an integer by truncating and saturating, with 0 for NaN
  Bitcast,
  Splat, Build,
  Extract, Insert,         // immediate: the lane
  Shuffle,                 // a, b, and a constant vector of i8 that numbers a's lanes and then b's
  Permute,                 // a, and indices in range
  Reduce,                  // immediate: the Primitive that folds the upper half of the lanes onto the lower
  FirstLanes,              // the mask of the lanes below an i64 from 0 to the lane count
  // The first operand is an address. A read's immediate is a Region.
  Load, MaskedLoad, Gather,
  // The rest have effects.
  Store, MaskedStore,      // address, value, mask. This group's immediate is a Region too
  Scatter,                 // address, indices, value, mask
  Copy, Fill,              // address, then a source and a size in bytes, or a value and a count
  AtomicLoad,
  AtomicUpdate,            // address, operand; immediate: a support::AtomicOperation
  CompareExchange, Fence, Prefetch,
  CallHost,                // a C function, then its arguments; immediate: a Purity
};
// clang-format on

enum class Region : uint8_t {
  Elements,
  Immutable,  // a store only initializes it
  HostState,
  Foreign,   // C data, which may be an array's elements too. Its address is neither checked nor from a known place
  Volatile,  // the same, where each access counts
};
enum class Purity : uint8_t { Impure, ReadsElements, Pure };

// What a decision is about, which tells the compiler how far it may look ahead.
enum class Check : uint8_t {
  Plain,
  Bounds,   // an index; failing is an error
  Reserve,  // an index; it is expected to fail at the end of the data
};

class Machine;

struct Term {
  Machine* machine;
  const Word* words;
  Format format;
  uint32_t node;  // the tracer's
};

struct Step {
  Primitive primitive;
  Format format;  // of the result
  std::span<const Term> operands;
  int64_t immediate;
};

// Nodes are the tracer's own numbers.
class StepTracer {
 public:
  virtual uint32_t constant(Format format, const Word* words) = 0;
  virtual uint32_t emit(const Step& step) = 0;
  virtual bool isConstant(uint32_t node) = 0;
  virtual void guard(uint32_t condition, bool outcome, Check check) = 0;

 protected:
  ~StepTracer() = default;
};

class Machine {
 public:
  // With a tracer, steps with effects are only reported: the interpreter runs the operation afterwards.
  Machine(StepTracer* tracer, std::span<Word> scratch) : tracer_(tracer), scratch_(scratch) {}

  static constexpr size_t kScratchWords = 8192;  // 128 of the widest vectors; a power of f64x64 needs the most

  // Numbers are splatted, and wrapped or rounded to the format.
  Term constant(Format format, int64_t value) {
    return isDirect(format) && !format.isFloat() ? word(format, value) : anyConstant(format, value);
  }
  Term constant(Format format, int value) { return constant(format, int64_t{value}); }
  Term constant(Format format, double value);
  Term constantWords(Format format, const Word* words);
  Term minimum(Format integer);
  Term maximum(Format integer);
  // A value that the tracer already has a node for.
  Term input(Format format, const Word* words, uint32_t node);
  Term input(Format format, Word value, uint32_t node) {
    if (used_ + kClearedWords >= scratch_.size()) __builtin_trap();  // see allocate
    scratch_[used_] = value;
    return {this, &scratch_[used_++], format, node};
  }

  // Most steps are on indices and addresses. When nothing is recorded, those need no Step.
  bool isDirect(Format format) const { return tracer_ == nullptr && format.lanes == 0 && format.bits <= 64; }
  Term word(Format format, Word value) { return input(format, value & support::lowMask(format.bits), 0); }

  Term apply(const Step& step);
  Term apply(Primitive primitive, Format format, std::initializer_list<Term> operands, int64_t immediate = 0) {
    return apply({primitive, format, {operands.begin(), operands.size()}, immediate});
  }

  // The value of a condition, or of an i64. A trace holds only while it stays the same.
  bool branch(const Term& condition, Check check = Check::Plain) {
    const bool outcome = condition.words[0] != 0;
    if (tracer_ != nullptr) tracer_->guard(condition.node, outcome, check);
    return outcome;
  }
  int64_t fix(const Term& integer);
  // False only for a term that varies in the trace. It chooses between two ways to compute the same result.
  bool isConstant(const Term& term) { return tracer_ == nullptr || tracer_->isConstant(term.node); }
  bool isRecorded() const { return tracer_ != nullptr; }

  // Room for terms is limited, so a loop keeps what it carries in variables and releases the rest on each pass.
  Term variable(const Term& initial);
  static void assign(Term& variable, const Term& value);
  size_t mark() const { return used_; }
  void release(size_t mark) { used_ = mark; }

 private:
  static constexpr size_t kClearedWords = 4;  // at once, which is enough for most terms

  Word* allocate(Format format);  // zeroed
  Term anyConstant(Format format, int64_t value);
  Term splatConstant(Format format, Word lane);
  Term finishConstant(Format format, const Word* words);

  StepTracer* tracer_;
  size_t used_ = 0;
  std::span<Word> scratch_;
};

}  // namespace limb::vm::numeric
