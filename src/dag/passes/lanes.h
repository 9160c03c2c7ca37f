// The values of a loop over one *block* of iterations, for passes/vectorize.h: all of them as a vector, or the first or
// the last as a scalar. Each is made when it is first asked for.
#pragma once

#include "dag/analysis/lane_widths.h"

namespace limb::dag {

class Lanes {
 public:
  // `rewriter` holds a copy of the graph, to which the new nodes are added. The functions below take references of the
  // source, and give those of the copy.
  void start(Rewriter& rewriter, Ref head, const LoopVariation& variation, int register_bytes);
  int count() const { return count_; }

  Ref all(Ref ref) { return all(ref, source().typeOf(ref).bits); }
  Ref first(Ref affine);
  Ref last(Ref ref);
  Ref firstOnEntry(Ref exact);  // in the loop's first block, so that it can be computed before the loop
  Ref inMemoryOrder(Ref vector, int64_t stride);

  // The block runs only if all of these hold. They are in the order that they must be tested in.
  void require(Ref condition);
  void requireNoWrap(Ref first_lane, int64_t stride, bool is_signed);
  std::span<const Ref> conditions() const { return conditions_; }
  // While this is set, what is made runs before it is known that all the block's iterations will.
  void setSpeculating(bool is_speculating) { is_speculating_ = is_speculating; }

  // The first reason sticks. What is made after that is of the right type, and is thrown away.
  void refuse(const char* reason) { refusal_ = refusal_ != nullptr ? refusal_ : reason; }
  const char* refusal() const { return refusal_; }

 private:
  const Graph& source() const { return rewriter_->source(); }
  Builder& builder() { return rewriter_->builder(); }
  const Variation& variation(Ref ref) const { return (*variation_)[ref]; }
  Type vectorOf(Ref ref) const { return Type::vector(source().typeOf(ref), count_); }
  Ref refused(const char* reason, Type type);

  Ref all(Ref ref, int bits);  // in lanes of that width
  Ref makeAll(Ref ref);
  Ref spread(Ref ref, Type type);
  Ref ofLoad(const Node& load, int iterations_back);
  Ref lastLoaded(const Node& load);
  bool canLoadAgain(Ref initial, Ref next);
  Ref ofCarried(Ref carried);
  Ref laneByLane(Ref ref);
  void requireNoNan(Ref vector);
  Ref shuffle(Ref low, Ref high, int first_lane, int step);
  Ref reduced(Ref carried, Ref next, uint64_t source_bit);
  Ref terms(Ref ref, Op operation, uint64_t source_bit);

  Rewriter* rewriter_ = nullptr;
  const LoopVariation* variation_ = nullptr;
  LaneWidths widths_;
  int count_ = 0;
  bool is_speculating_ = false;
  const char* refusal_ = nullptr;
  std::vector<Ref> conditions_;
  // By reference of the source.
  struct Made {
    Ref all = kNoRef;
    Ref terms = kNoRef;
    Ref on_entry = kNoRef;
    bool is_checked = false;
    bool is_started = false;
  };
  std::vector<Made> made_;
};

}  // namespace limb::dag
