// FMin, FMax and FloatToSigned are each one instruction on x86-64, so its tables have no row for them. A machine whose
// conversions saturate and whose minimum is IEEE's must be able to get them from the legalizer, with a row each.
#include <algorithm>
#include <bit>
#include <cmath>

#include "dag/ir/verify.h"
#include "dag/test_host.h"
#include "legalize/actions.h"
#include "testing.h"

namespace limb::legalize {
namespace {

constexpr Row kRows[] = {
    {"float-min-max", {Op::FMin, Op::FMax}, kFloats, selectFloatMinMax},
    {"truncate", {Op::FloatToSigned}, kFloats, truncateBySaturating},
};

constexpr double kEdges[] = {0.0,    -0.0,          1.5,    -1.5,    0x1p31 - 0.5, 0x1p31,   -0x1p31,   -0x1p31 - 1,
                             0x1p62, 0x1p63 - 1024, 0x1p63, -0x1p63, -0x1p64,      INFINITY, -INFINITY, NAN};

uint64_t bitsOf(Type type, double value) {
  return type == kF32 ? std::bit_cast<uint32_t>(static_cast<float>(value)) : std::bit_cast<uint64_t>(value);
}

void checkReplaced(Op op, Type from, Type to) {
  dag::Graph original;
  dag::Builder builder(original, dag::Folding::None);
  const Ref a = builder.emit(Op::Param, from);
  const Ref b = op == Op::FloatToSigned ? kNoRef : builder.emit(Op::Param, from, kNoRef, kNoRef, kNoRef, 1);
  const Ref result[] = {builder.emit(op, to, a, b)};
  builder.emit(Op::Exit, kVoid, builder.emitList(Op::Snapshot, kVoid, result));

  const Target target(1, false, kRows, {});
  dag::Graph legal = original;
  Legalizer(target).run(legal);
  REQUIRE(dag::verify(legal).empty());
  REQUIRE(std::ranges::count(legal.nodes, op, &dag::Node::op) == 0);
  const dag::testing::TestHost host;
  for (const double first : kEdges) {
    for (const double second : kEdges) {
      CAPTURE(dag::nameOf(op), from.bits, to.bits, first, second);
      const dag::Environment inputs{.params = {{bitsOf(from, first)}, {bitsOf(from, second)}}};
      REQUIRE(evaluate(legal, inputs, host).words == evaluate(original, inputs, host).words);
    }
  }
}

TEST_CASE("a target may lack the float minimum, maximum and truncation") {
  for (const Type type : {kF32, kF64}) {
    checkReplaced(Op::FMin, type, type);
    checkReplaced(Op::FMax, type, type);
    checkReplaced(Op::FloatToSigned, type, kI32);
    checkReplaced(Op::FloatToSigned, type, kI64);
  }
}

}  // namespace
}  // namespace limb::legalize
