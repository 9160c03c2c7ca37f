// Lets a loop keep array elements in registers, such as a filter's taps, although it stores to an array too.
//
// Any two arrays may share memory, so a store would have every element read again. Loads from what looks like the same
// address on each pass are noted here, and each store is guarded to miss them all. A wrong guess only costs time.
#pragma once

#include <vector>

#include "dag/ir/builder.h"
#include "vm/numeric/machine/machine.h"

namespace limb::jit {

class Recorder;

class InvariantLoads {
 public:
  void clear();
  // As emitStep does. Nothing of the instruction may have had an effect yet.
  dag::Ref emit(Recorder& recorder, const vm::numeric::Step& step);

 private:
  // The bytes from `begin` to `end` past a node, whose value is now `seen`.
  struct Span {
    dag::Ref base;
    uint64_t seen;
    int64_t begin;
    int64_t end;
  };

  dag::Ref emitLoad(Recorder& recorder, const vm::numeric::Step& step);
  void note(const Span& added);
  bool guardStore(Recorder& recorder, const vm::numeric::Step& step);

  std::vector<Span> spans_;
  size_t loads_ = 0;
  size_t guards_ = 0;
};

}  // namespace limb::jit
