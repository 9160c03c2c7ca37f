// The only way that nodes get into a graph. It simplifies each one as it is added.
//
// Ask for `x + 0` and the answer is `x`; ask for `a * b` twice and the second answer is the first node; load a field
// that was just stored and the answer is the stored value. So any call here may give back an older node or a constant.
// The client gains from seeing this at once: a check that is already known to hold costs it neither a guard nor a
// snapshot.
//
// The parts are constant folding (eval/compute.h), rewrite rules (fold/), merging equal nodes (node_table.h), and what
// is known of integers, guards and memory (analysis/).
#pragma once

#include "dag/analysis/known.h"
#include "dag/ir/graph.h"

namespace limb::dag {

enum class Folding : uint8_t {
  None,  // every node is added as it is; only constants are merged, and known() is not kept
  // Merges pure nodes, folds constants and address offsets, and applies the rules that give back an operand, a
  // constant, or the same opcode and type on other operands. So what was legal for a target stays legal.
  Basic,
  Full,
};

// Sees each rewrite before it happens, so that a wrong one can be found by bisection.
struct RewriteWatch {
  uint64_t count = 0;
  uint64_t limit = UINT64_MAX;  // later rewrites are left out
  const char* last = nullptr;   // the name of the latest one that was allowed
  void (*observe)(RewriteWatch& watch) = nullptr;

  bool allows(const char* name) {
    if (count == limit) return false;
    ++count;
    last = name;
    if (observe != nullptr) observe(*this);
    return true;
  }
};

class Builder {
 public:
  explicit Builder(Graph& graph, Folding folding = Folding::Full);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();

  // Empties the graph and forgets everything, keeping the memory.
  void reset(Ref expected_size = 0);
  void watch(RewriteWatch* watch) { watch_ = watch; }
  bool allows(const char* rewrite) { return watch_ == nullptr || watch_->allows(rewrite); }
  Graph& graph() { return graph_; }
  const Graph& graph() const { return graph_; }
  const Node& operator[](Ref ref) const { return graph_[ref]; }
  Type typeOf(Ref ref) const { return graph_.typeOf(ref); }

  Ref emit(Node node);
  Ref emit(Op op, Type type, Ref a = kNoRef, Ref b = kNoRef, Ref c = kNoRef, int64_t immediate = 0);
  Ref emitList(Op op, Type type, std::span<const Ref> operands, int64_t immediate = 0, Flags flags = 0);
  Ref emitList(Node node, std::span<const Ref> operands);  // takes any opcode; `operands` may not be in Graph::lists

  Ref constant(Type type, int64_t value);  // an integer, sign-extended or truncated; splatted for a vector
  Ref floatConstant(Type type, double value);
  Ref constantWords(Type type, std::span<const uint64_t> words);
  Ref i64(int64_t value) { return constant(kI64, value); }
  Ref address(const void* pointer) { return i64(reinterpret_cast<int64_t>(pointer)); }

  Ref unary(Op op, Ref a) { return emit(op, typeOf(a), a); }
  Ref binary(Op op, Ref a, Ref b) { return emit(op, typeOf(a), a, b); }
  Ref convert(Op op, Type type, Ref a) { return emit(op, type, a); }  // to a's own type it is a
  Ref compare(Condition condition, Ref a, Ref b);
  Ref select(Ref condition, Ref a, Ref b) { return emit(Op::Select, typeOf(a), condition, a, b); }
  Ref invert(Ref a) { return binary(Op::Xor, a, constant(typeOf(a), -1)); }

  Ref load(Type type, Ref base, int64_t offset, Access access);
  void store(Ref base, int64_t offset, Ref value, Access access);
  Ref call(Type result, Ref function, std::span<const Ref> arguments, CallEffects effects, Flags flags = 0);

  // After it, the condition is known: the same test folds, and so does a value that was compared equal to a constant.
  void guard(Ref condition, Ref snapshot, int64_t client_number = 0);

  // The constant that a guard has shown `ref` to be, or else `ref`.
  Ref resolve(Ref ref) const { return resolved_[ref]; }
  // What holds for an integer from here on, guards included. Emitting invalidates the reference.
  const Known& known(Ref ref) const { return known_[ref]; }
  // For peeling: a Carried node that stands for `value`. Folds see its known bits and range, but not how it was made.
  Ref carried(Ref value);
  // Adds a node that has been through a builder already, as it is. Later nodes are not merged with it.
  Ref keep(const Node& node) { return append(node, inferKnown(graph_, node, known_.data())); }
  // Takes back the node that ended the trace, so that more can follow.
  void reopen();

 private:
  friend class Facts;
  friend class Memory;
  struct State;

  Ref append(const Node& node, const Known& known);
  void grow();
  Ref dispatch(Node& node);
  void forgetFirstBody();
  Ref emitConstant(const Node& node);
  Ref smallConstant(Type type, uint64_t bits);
  Ref append(const Node& node);
  Ref emitPure(Node& node);
  Ref emitGuard(const Node& node);
  Ref foldConstants(const Node& node);
  Ref applyRules(const Node& node);

  Graph& graph_;
  Folding folding_;
  RewriteWatch* watch_ = nullptr;
  // By reference. These only grow, and hold leftovers past the end of the graph.
  std::vector<Known> known_;
  std::vector<Ref> resolved_;
  State* state_;
};

}  // namespace limb::dag
