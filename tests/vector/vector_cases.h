// Makes graphs that use vectors and masks, with the memory that they run on.
//
// A graph takes no Params. It reads and writes one page that lies just below an inaccessible one, and leaves through a
// snapshot of its results. Nothing that it gives depends on a NaN's sign or payload, or on unspecified bits.
#pragma once

#include <random>

#include "dag/ir/builder.h"

namespace limb::vector_testing {

using dag::Op;
using dag::Ref;
using dag::Type;

constexpr int kPageSize = 8192;
constexpr Type kLaneTypes[] = {dag::kBool, dag::kI8, dag::kI16, dag::kI32, dag::kI64, dag::kF32, dag::kF64};

class CaseMaker {
 public:
  CaseMaker();

  // Whether the opcode has a case for vectors with these lanes.
  static bool applies(Op op, Type lane);

  // The operands are `depth` levels of random operations over loads and constants.
  dag::Graph make(Op op, Type type, int depth, uint64_t seed);

  uint8_t* page() const { return page_; }
  void fillPage(uint64_t seed);

 private:
  int below(int limit) { return static_cast<int>(random_() % limit); }
  Type anyVector(int lanes) { return Type::vector(kLaneTypes[below(std::size(kLaneTypes))], lanes); }
  int anyLaneCount() { return below(2) == 0 ? 1 << below(7) : 1 + below(64); }
  uint64_t edgeValue(Type lane);

  Ref input(Type type);
  Ref constant(Type type);
  Ref operand(Type type);
  Ref settled(Ref value);
  Ref inRange(Type type, int limit);
  Ref shuffleIndices(Type from, int lanes);

  Ref operation(Op op, Type type);
  Ref arithmetic(Op op, Type type);
  Ref conversion(Op op, Type type);
  Ref bitcast(Type type);
  Ref clampedTruncation(Type type);
  Ref conditionalSum(Type type);
  Ref comparison(Type type);
  Ref reduction(Type type);
  Ref access(Op op, Type type);
  Ref loop(Type type);
  Ref call(Type type);

  uint8_t* page_;
  std::mt19937_64 random_;
  dag::Graph graph_;
  dag::Builder builder_{graph_, dag::Folding::None};
  int depth_ = 0;
};

}  // namespace limb::vector_testing
