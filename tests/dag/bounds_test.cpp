// A loop whose bounds check was hoisted may leave earlier than before, but must never pass with an index out of bounds.
#include <cstdio>

#include "dag/evaluate.h"
#include "dag/optimize.h"
#include "dag/text.h"
#include "world_layout.h"

namespace limb::dag::testing {
namespace {

constexpr Condition kTests[] = {Condition::LessS,         Condition::LessEqualS, Condition::GreaterS,
                                Condition::GreaterEqualS, Condition::LessU,      Condition::NotEqual};

struct Accesses {
  int count;
  bool any_outside;
};

void access(Accesses* accesses, uint64_t index, uint64_t length) {
  ++accesses->count;
  accesses->any_outside = accesses->any_outside || index >= length;
}

// The Params are the first value, the limit, the length and a number to add to the index.
void buildLoop(Builder& out, Random& random) {
  Ref params[4];
  for (int index = 0; index < 4; ++index) params[index] = out.emit(Op::Param, kI64, kNoRef, kNoRef, kNoRef, index);
  const Ref counter = out.unary(Op::Carried, params[0]);
  const Ref other = out.unary(Op::Carried, params[3]);
  const auto plus = [&](Ref value, int spread) {
    return out.binary(Op::Add, value, out.i64(random.below(2 * spread + 1) - spread));
  };
  const auto guard = [&](Ref condition, uint8_t flags) {
    out.emit({.op = Op::Guard, .flags = flags, .operands = {condition, out.emitList(Op::Snapshot, kVoid, {})}});
  };
  const auto test = [&](Ref limit) {
    const Ref tested = plus(counter, 2);
    guard(out.compare(random.among(kTests), tested, limit), 0);
  };
  const bool tests_first = random.oneIn(2);
  if (tests_first) test(params[1]);
  const Ref moving = random.oneIn(2) ? counter : out.binary(Op::Mul, other, out.i64(random.below(7) - 3));
  const Ref index =
      plus(random.oneIn(2) ? out.binary(random.oneIn(2) ? Op::Add : Op::Sub, params[3], moving) : moving, 2);
  guard(out.compare(Condition::LessU, index, params[2]), kHoistable);
  const Ref arguments[] = {out.emit(Op::Context, kI64), index, params[2]};
  out.call(kVoid, out.address(reinterpret_cast<const void*>(access)), arguments, {});
  if (!tests_first) test(params[1]);
  const Ref next[] = {plus(counter, random.oneIn(4) ? 3 : 1), plus(random.oneIn(4) ? counter : other, 2)};
  out.emitList(Op::Repeat, kVoid, next);
}

Accesses run(const Graph& graph, Environment environment) {
  Accesses accesses = {};
  environment.context = &accesses;
  evaluate(graph, environment);
  return accesses;
}

Environment randomInputs(Random& random) {
  const auto near = [&](uint64_t center) { return center + random.below(24) - 4; };
  const uint64_t far = random.oneIn(2) ? 0 : random.oneIn(2) ? uint64_t{1} << 63 : random.edgy();
  const uint64_t length = random.oneIn(8) ? random.edgy() : random.below(24);
  return {.params = {{near(far - 8)},
                     {near(random.oneIn(8) ? random.edgy() : far - 8)},
                     {length},
                     {near(random.oneIn(2) ? 0 : 8 - far)}},
          .max_passes = 64};
}

}  // namespace
}  // namespace limb::dag::testing

int main() {
  using namespace limb::dag;
  testing::Random random(1);
  Optimizer optimizer;
  int long_runs = 0;
  for (int shape = 0; shape < 1500; ++shape) {
    Graph graph;
    Builder builder(graph);
    testing::buildLoop(builder, random);
    optimizer.run(graph);
    const std::string text = toText(graph);
    const bool was_hoisted = text.find("hoistable", text.find("loophead")) == std::string::npos;
    for (int attempt = 0; was_hoisted && attempt < 300; ++attempt) {
      const testing::Accesses accesses = testing::run(graph, testing::randomInputs(random));
      long_runs += accesses.count > 3;
      if (!accesses.any_outside) continue;
      std::printf("%swent out of bounds\n", text.c_str());
      return 1;
    }
  }
  std::printf("%d runs of several passes with no check in the loop\n", long_runs);
  return long_runs > 100 ? 0 : 1;
}
