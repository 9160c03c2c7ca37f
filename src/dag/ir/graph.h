// A trace as a typed graph in SSA form.
//
// A trace has no branches that rejoin, so the graph needs no basic blocks. Its nodes lie in one array, each after its
// operands, and that order is also the order in which loads, stores and calls happen. A pass is then one walk over the
// array, with no use lists or work lists.
//
// There are two kinds of control flow. A guard leaves the trace if its condition is false, and hands over the values in
// its snapshot. And there may be one loop, from LoopHead to the last node, whose Carried nodes are its phis. (The last
// pass may give that two bodies; see passes/vectorize.h.) A pass may move a node later, but never above a guard: in
// `guard i < n; load a[i]` the guard is what makes the load safe.
//
// The "client" is whoever builds the graph and handles its exits. Nothing in this folder knows what language it runs.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dag/ir/dialect.h"
#include "dag/ir/flags.h"
#include "dag/ir/opcodes.h"
#include "dag/ir/type.h"
#include "support/atomics.h"

namespace limb::dag {

using Ref = uint32_t;
constexpr Ref kNoRef = 0;

// The float conditions that begin with Not are true when an operand is NaN, and the others false.
// clang-format off
enum class Condition : uint8_t {
  Equal, NotEqual, LessS, LessEqualS, GreaterS, GreaterEqualS, LessU, LessEqualU, GreaterU, GreaterEqualU,
  EqualF, NotEqualF, LessF, NotLessF, LessEqualF, NotLessEqualF, GreaterF, NotGreaterF, GreaterEqualF, NotGreaterEqualF,
};
// clang-format on

constexpr int kConditionCount = 20;
constexpr bool isFloatCondition(Condition condition) { return condition >= Condition::EqualF; }
Condition inverted(Condition condition);  // holds exactly when `condition` does not
Condition swapped(Condition condition);   // the same test with its operands exchanged

using support::AtomicOperation;

// The client numbers its kinds of memory from 0 to 31. Accesses of different classes never overlap.
using AliasClass = uint8_t;
using AliasSet = uint32_t;
constexpr AliasClass kImmutable = 0;  // written once, before anything reads it; no call or store changes it after
constexpr AliasSet kAllMemory = ~AliasSet{1};

struct Access {
  AliasClass alias = kImmutable;
  Flags flags = 0;
};

struct CallEffects {
  AliasSet reads = 0;
  AliasSet writes = 0;
};

struct Node {
  Op op = Op::Nop;
  Flags flags = 0;
  AliasClass alias = 0;
  Type type;
  Ref operands[3] = {};  // of a List node: where its list starts in Graph::lists, and its length
  int64_t immediate = 0;

  int64_t offset() const { return immediate; }
  Condition condition() const { return static_cast<Condition>(immediate); }
  CallEffects callEffects() const { return __builtin_bit_cast(CallEffects, immediate); }
};

struct Graph {
  std::vector<Node> nodes{Node{}};
  std::vector<Ref> lists;
  std::vector<uint64_t> pool;        // the words of constants above 64 bits, lowest first
  const Dialect* dialect = nullptr;  // the meaning of any spare opcodes

  const Node& operator[](Ref ref) const { return nodes[ref]; }
  Ref size() const { return static_cast<Ref>(nodes.size()); }
  Type typeOf(Ref ref) const { return nodes[ref].type; }
  bool isConstant(Ref ref) const { return nodes[ref].op == Op::Const; }

  std::span<const Ref> operandsOf(Ref ref) const { return operandsOf(nodes[ref]); }
  std::span<const Ref> operandsOf(const Node& node) const {
    if (isList(node.op)) return {lists.data() + node.operands[0], node.operands[1]};
    return {node.operands, infoOf(node.op).operand_count};
  }
  std::span<Ref> editOperands(Ref ref) {
    const std::span<const Ref> operands = operandsOf(ref);
    return {const_cast<Ref*>(operands.data()), operands.size()};
  }

  // A Snapshot lists the client's values, then SunkField nodes. An exit allocates each Sunk that any of these reach,
  // once, and does the stores in order. Objects may so point at each other while the graph stays acyclic.
  std::span<const Ref> valuesOf(Ref snapshot) const;
  std::span<const Ref> fieldsOf(Ref snapshot) const { return operandsOf(snapshot).subspan(valuesOf(snapshot).size()); }

  // Unused bits are zero. Adding a node invalidates the span.
  std::span<const uint64_t> wordsOf(Ref constant) const {
    const Node& node = nodes[constant];
    if (node.type.totalBits() <= 64) return {reinterpret_cast<const uint64_t*>(&node.immediate), 1};
    return {pool.data() + node.immediate, static_cast<size_t>(node.type.wordCount())};
  }
  // Whether `ref` is a constant, with equal lanes, whose bits are the sign extension of an int64_t, and which one.
  bool isSmallConstant(Ref ref, int64_t& value) const {
    const Node& node = nodes[ref];
    if (node.op != Op::Const) return false;
    if (node.type.isVector() || node.type.bits > 64) return isSmallPooledConstant(ref, value);
    value = signExtended(node.immediate, node.type.bits);
    return true;
  }
  uint64_t laneOf(Ref constant, int lane) const { return readLane(wordsOf(constant).data(), typeOf(constant), lane); }

  // As in opcodes.def, or for a spare opcode as the dialect has them.
  const char* nameOf(Op op) const;
  Traits traitsOf(Op op) const;
  bool hasMeaning(Op op) const { return !isSpare(op) || findInDialect(op) != nullptr; }

  void clear();  // keeps the memory and the dialect

 private:
  bool isSmallPooledConstant(Ref ref, int64_t& value) const;
  const DialectOp* findInDialect(Op op) const { return dialect != nullptr ? dialect->find(op) : nullptr; }
};

// Whether the node stays even when nothing uses it.
inline bool hasEffect(const Node& node) {
  const Effects effects = infoOf(node.op).effects;
  if (isCall(node.op)) return (node.flags & kRemovable) == 0;
  return effects == Effects::Writes || effects == Effects::Ends;
}

// The alias classes that a node may read and write. An exit is not counted; it reads everything.
CallEffects memoryEffectsOf(const Node& node);

}  // namespace limb::dag
