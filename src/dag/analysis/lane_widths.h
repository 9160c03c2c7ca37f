// The narrowest lanes in which each value of a loop can be computed.
//
// A script's integers have 64 bits, but `(a[i] * 3 + b[i]) >> 2` on bytes needs 16, and four times as many of those fit
// in a register. An operation is narrowed when its users want only its low bits, or when its value is known to be
// small.
#pragma once

#include "dag/analysis/variation.h"
#include "dag/ir/rewriter.h"

namespace limb::dag {

struct LaneWidth {
  int least = 8;           // that of the elements that it is made from: narrowing those would cost more than it saves
  int wanted = 0;          // how many low bits its users look at; none if no vector of it is needed
  int bits = 0;            // of its own lanes
  int operand_bits = 0;    // of its integer operands' lanes, a shift's count and a condition aside
  bool is_signed = false;  // how its lanes are widened again
};

class LaneWidths {
 public:
  // `copy` has copied the graph, and so knows the range of each value.
  void analyze(Rewriter& copy, Ref head, const LoopVariation& variation);

  const LaneWidth& operator[](Ref ref) const { return widths_[ref]; }
  int widest() const { return widest_; }

 private:
  void narrow(Ref ref);
  void want(Ref ref, int bits);
  Known knownOf(Ref ref) const { return copy_->builder().known((*copy_)[ref]); }

  Rewriter* copy_ = nullptr;
  std::vector<LaneWidth> widths_;
  int widest_ = 0;
};

}  // namespace limb::dag
