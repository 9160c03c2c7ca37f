// Shrinks operations and constants to the bits of their results that are used.
//
// In `((a & 0xffffffff) * b) & 0xffff` only the low 16 bits of the product are used. They depend only on the low 16
// bits of its operands, so the first mask can go. Likewise, a 256-bit product that is cut to 64 bits is one
// multiplication.
//
// A backward walk finds these "demanded bits" for each scalar integer. Only if that shows something to gain does a
// forward walk emit the graph again, and then a value may differ from the old one in any bit that is not demanded.
#pragma once

#include "dag/ir/rewriter.h"

namespace limb::dag {

class Narrower {
 public:
  // `rewriter` folds fully. Gives whether the graph changed, in which case it needs sweeping.
  bool run(Graph& graph, Rewriter& rewriter);

 private:
  enum class Plan : uint8_t { Copy, DropOperation, ShortenConstant, Rotate32, FewerWords };

  struct Demand {
    uint64_t low = 0;    // which of the low 64 bits
    uint16_t width = 0;  // no bit from here up
    Plan plan = Plan::Copy;
    bool is_used = false;
  };

  void demand(const Graph& graph, Ref ref, uint64_t low, int width);
  void demandOperands(const Graph& graph, const Node& node, Demand own);
  static Plan planFor(const Graph& graph, const Node& node, Demand own);
  static Ref emit(Rewriter& rewriter, Ref ref, Demand own);

  std::vector<Demand> demands_;
};

}  // namespace limb::dag
