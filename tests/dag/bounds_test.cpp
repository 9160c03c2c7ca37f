// A loop whose bounds checks were hoisted or merged may leave earlier than before, but must never pass with an index
// out of bounds.
#include <algorithm>
#include <cstdio>

#include "dag/eval/evaluate.h"
#include "dag/passes/optimize.h"
#include "dag/text/text.h"
#include "test_host.h"
#include "world_layout.h"

namespace limb::dag::testing {
namespace {

constexpr Condition kTests[] = {Condition::LessS,         Condition::LessEqualS, Condition::GreaterS,
                                Condition::GreaterEqualS, Condition::LessU,      Condition::NotEqual};

// The optimizer must not see that a check's condition is what the access depends on, so it is noted before the guard.
struct Accesses {
  int count;
  bool is_inside;
  bool any_outside;
};

void expect(Accesses* accesses, uint64_t is_inside) { accesses->is_inside = is_inside != 0; }

void access(Accesses* accesses) {
  ++accesses->count;
  accesses->any_outside = accesses->any_outside || !accesses->is_inside;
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
  const auto guard = [&](Ref condition, Flags flags) {
    out.emit({.op = Op::Guard, .flags = flags, .operands = {condition, out.emitList(Op::Snapshot, kVoid, {})}});
  };
  const auto test = [&](Ref limit) {
    const Ref tested = plus(counter, 2);
    guard(out.compare(random.among(kTests), tested, limit), 0);
  };
  const bool tests_first = random.oneIn(2);
  if (tests_first) test(params[1]);
  const auto moving = [&] {
    const Ref factor = random.oneIn(3) ? params[3] : out.i64(random.below(7) - 3);
    const Ref term = random.oneIn(2) ? counter : out.binary(Op::Mul, other, factor);
    return random.oneIn(2) ? out.binary(random.oneIn(2) ? Op::Add : Op::Sub, params[3], term) : term;
  };
  Ref base = moving();
  for (int checks = 1 + random.below(3); checks > 0; --checks) {
    if (random.oneIn(2)) base = moving();
    const Ref index = plus(base, 2);
    const bool is_signed = random.oneIn(4);
    const Ref holds = out.compare(is_signed ? random.among(kTests) : Condition::LessU, index, params[2]);
    const Ref arguments[] = {out.emit(Op::Context, kI64), out.convert(Op::ZeroExtend, kI64, holds)};
    out.call(kVoid, out.address(reinterpret_cast<const void*>(expect)), arguments, {});
    constexpr Flags kPromises[] = {kHoistable, kMergeable, kHoistable | kMergeable};
    guard(holds, random.among(kPromises));
    out.call(kVoid, out.address(reinterpret_cast<const void*>(access)), {arguments, 1}, {});
  }
  if (!tests_first) test(params[1]);
  const Ref next[] = {plus(counter, random.oneIn(4) ? 3 : 1), plus(random.oneIn(4) ? counter : other, 2)};
  out.emitList(Op::Repeat, kVoid, next);
}

Accesses run(const Graph& graph, Environment environment) {
  Accesses accesses = {};
  environment.context = &accesses;
  evaluate(graph, environment, TestHost());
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
          .max_iterations = 64};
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
    const auto before = std::ranges::count(graph.nodes, Op::Guard, &Node::op);
    optimizer.run(graph);
    const auto head = std::ranges::find(graph.nodes, Op::LoopHead, &Node::op);
    const bool has_fewer = std::ranges::count(head, graph.nodes.end(), Op::Guard, &Node::op) < before;
    for (int attempt = 0; has_fewer && attempt < 200; ++attempt) {
      const testing::Accesses accesses = testing::run(graph, testing::randomInputs(random));
      long_runs += accesses.count > 6;
      if (!accesses.any_outside) continue;
      std::printf("%swent out of bounds\n", toText(graph).c_str());
      return 1;
    }
  }
  std::printf("%d runs of several passes with fewer checks in the loop\n", long_runs);
  return long_runs > 100 ? 0 : 1;
}
