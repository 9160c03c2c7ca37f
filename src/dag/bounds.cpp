// See bounds.h. Nothing here can wrap: the constants are small, lengths are checked to be below 2^62, and so the
// counter is within 2^62 of zero, or of a first value that is checked to be.
#include "dag/bounds.h"

#include "dag/facts.h"

namespace limb::dag {
namespace {

constexpr int64_t kMaxConstant = int64_t{1} << 30;
constexpr Ref kMaxTestsTried = 64;

bool isSmall(int64_t value) { return value > -kMaxConstant && value < kMaxConstant; }

// counter + invariant + addend, in these orders to an invariant bound.
struct Comparison {
  Ref counter = kNoRef;
  Ref invariant = kNoRef;
  int64_t addend = 0;
  Orders orders = 0;
  Ref bound = kNoRef;
};

// A guard that ends the loop: where it passes, the counter is no further than limit + adjustment.
struct Test {
  Ref guard;
  Ref counter;
  int64_t step;
  Ref limit;
  int64_t adjustment;
};

class Hoister {
 public:
  Hoister(const Graph& graph, Rewriter& rewriter) : graph_(graph), rewriter_(rewriter), builder_(rewriter.builder()) {
    while (graph[head_].op != Op::LoopHead) ++head_;
    for (exit_ = head_ - 1; exit_ > 0 && !hasEffect(graph[exit_]);) --exit_;
  }

  bool findWork() {
    if (graph_[exit_].op != Op::Guard) return false;
    for (Ref ref = graph_.size(); --ref > head_ && test_count_ < kMaxTestsTried;) noteTest(ref);
    for (Ref ref = head_; ref < graph_.size(); ++ref) {
      if (testFor(ref) != nullptr) return true;
    }
    return false;
  }

  void rewrite() {
    rewriter_.begin(graph_);
    for (Ref ref = 1; ref < head_; ++ref) rewriter_.copy(ref);
    for (Ref ref = head_; ref < graph_.size(); ++ref) {
      if (const Test* test = testFor(ref)) hoist(ref, *test);
    }
    for (Ref ref = head_; ref < graph_.size(); ++ref) {
      if (testFor(ref) == nullptr) rewriter_.copy(ref);
    }
  }

 private:
  bool isInvariant(Ref ref) const { return ref < head_ || graph_.isConstant(ref); }

  Comparison comparisonOf(Ref guard) const {
    if (graph_[guard].op != Op::Guard) return {};
    const Node& compare = graph_[graph_[guard].operands[0]];
    if (compare.op != Op::Compare || graph_.typeOf(compare.operands[0]) != kI64) return {};
    const int side = isInvariant(compare.operands[1]) ? 0 : 1;
    const Orders orders = ordersOf(compare.condition());
    const Sum sum = asSum(graph_, compare.operands[side]);
    Comparison result{sum.base, kNoRef, sum.addend, side == 0 ? orders : mirrored(orders), compare.operands[1 - side]};
    if (const Node& inner = graph_[sum.base]; inner.op == Op::Add) {
      const int fixed = isInvariant(inner.operands[0]) ? 0 : 1;
      result.invariant = inner.operands[fixed];
      result.counter = inner.operands[1 - fixed];
    }
    const bool fits =
        graph_[result.counter].op == Op::Carried && isInvariant(result.invariant) && isInvariant(result.bound);
    return fits && isSmall(sum.addend) ? result : Comparison{};
  }

  int64_t stepOf(Ref counter) const {
    size_t position = 0;
    for (Ref ref = head_; ref < counter; ++ref) position += graph_[ref].op == Op::Carried;
    const Sum next = asSum(graph_, graph_.operandsOf(graph_.size() - 1)[position]);
    return next.base == counter && isSmall(next.addend) ? next.addend : 0;
  }

  void noteTest(Ref guard) {
    const Comparison test = comparisonOf(guard);
    const int64_t step = test.counter != kNoRef && test.invariant == kNoRef ? stepOf(test.counter) : 0;
    if (step == 0 || !isWithin(test.orders, (step > 0 ? kLess : kGreater) | kSame)) return;
    const int64_t strictness = (test.orders & kSame) != 0 ? 0 : step > 0 ? 1 : -1;
    tests_[test_count_++] = {guard, test.counter, step, test.bound, -test.addend - strictness};
  }

  // For a bounds check that can go: the last test of its counter, which is the loop's own.
  const Test* testFor(Ref guard) const {
    const Comparison check = (graph_[guard].flags & kHoistable) != 0 ? comparisonOf(guard) : Comparison{};
    for (Ref index = 0; check.orders == kBelow && index < test_count_; ++index) {
      if (tests_[index].counter == check.counter) return &tests_[index];
    }
    return nullptr;
  }

  Ref plus(Ref value, int64_t constant) { return builder_.binary(Op::Add, value, builder_.i64(constant)); }
  Ref copyOf(Ref invariant) { return invariant < head_ ? rewriter_[invariant] : rewriter_.copy(invariant); }

  void requireBelow(Ref value, Ref bound) {
    const Node& exit = graph_[exit_];
    builder_.guard(builder_.compare(Condition::LessU, value, bound), rewriter_[exit.operands[1]], exit.immediate);
  }

  void hoist(Ref guard, const Test& test) {
    const Comparison check = comparisonOf(guard);
    const Ref length = copyOf(check.bound);
    const Ref first = copyOf(graph_[check.counter].operands[0]);
    // A check that comes before the test sees the counter one step past where the test last passed.
    const Ref last = plus(copyOf(test.limit), test.adjustment + (guard < test.guard ? test.step : 0));
    requireBelow(length, builder_.i64(int64_t{1} << 62));
    if (check.invariant != kNoRef) requireBelow(plus(first, int64_t{1} << 61), builder_.i64(int64_t{1} << 62));
    for (Ref index : {first, last}) {
      if (check.invariant != kNoRef) index = builder_.binary(Op::Add, index, copyOf(check.invariant));
      requireBelow(plus(index, check.addend), length);
    }
  }

  const Graph& graph_;
  Rewriter& rewriter_;
  Builder& builder_;
  Ref head_ = 1;
  Ref exit_ = kNoRef;  // the last effect before the loop: if it is a guard, the new ones leave as it does
  Test tests_[kMaxTestsTried];
  Ref test_count_ = 0;
};

}  // namespace

bool hoistBoundsChecks(Graph& graph, Rewriter& rewriter) {
  Hoister hoister(graph, rewriter);
  if (!hoister.findWork() || !rewriter.builder().allows("hoist-bounds")) return false;
  hoister.rewrite();
  rewriter.finish(graph);
  return true;
}

}  // namespace limb::dag
