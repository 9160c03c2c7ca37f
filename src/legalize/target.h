// What a machine calls legal: a table of rows, each naming operations that it lacks and the action that replaces them.
//
//   {"round", {Floor, Ceil}, kFloats, roundByAdding, nullptr, below(2)},
//
// says that below CPU level 2, rounding a float is done by adding. The first row that matches a node wins, and a node
// that matches none is legal. A legal graph may still hold dead nodes, and Const and Parts nodes of any type, which
// only snapshots use.
//
// An instruction with two results is two nodes with the same operands, side by side: AddCarry then CarryOut, SubBorrow
// then BorrowOut, Mul then MulHigh, a quotient then its remainder. Either may be dead, or merged with an older node. A
// carry chain starts from a constant carry of 0, and its steps follow one another with only constants between them, or
// with a flagless multiply also Mul and MulHighU pairs. That lets the carry stay in the flags, and is for speed alone:
// a carry is an i1 like any other.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <span>
#include <vector>

#include "dag/ir/graph.h"
#include "legalize/low_opcodes.h"

namespace limb::legalize {

class Lowering;
class Target;

// A node that is not in the graph yet.
struct Operation : dag::Node {
  std::span<const dag::Ref> list;  // the operands of a List node

  dag::Ref a() const { return operands[0]; }
  dag::Ref b() const { return operands[1]; }
  dag::Ref c() const { return operands[2]; }
};

// Gives the value that replaces the operation, of the same type, or kNoRef when it has none.
using Action = dag::Ref (*)(Lowering&, const Operation&);
using Predicate = bool (*)(const Target&, const dag::Graph&, const Operation&);

// A node is matched on the type that it computes with: its result's, or for a comparison, an overflow test or a store
// its operand's. A conversion and a call are matched on all their types. With a vector anywhere, it is kVectors alone.
using TypeSet = uint16_t;
constexpr TypeSet kBools = 1;
constexpr TypeSet kNarrow = 2;  // i8 and i16
constexpr TypeSet kInt32 = 4;
constexpr TypeSet kInt64 = 8;
constexpr TypeSet kOdd = 16;   // any other width below 64
constexpr TypeSet kWide = 32;  // above 64
constexpr TypeSet kFloats = 64;
constexpr TypeSet kVectors = 128;
constexpr TypeSet kInt32Or64 = kInt32 | kInt64;
constexpr TypeSet kSmall = kBools | kNarrow | kOdd;
constexpr TypeSet kInParts = kOdd | kWide;
constexpr TypeSet kIntegers = kSmall | kInt32Or64 | kWide;

constexpr TypeSet classOf(dag::Type type) {
  if (type == dag::kI64) return kInt64;
  if (type.isVector()) return kVectors;
  if (!type.isInteger()) return type.isFloat() ? kFloats : 0;
  if (type.bits == 1) return kBools;
  if (type.bits == 8 || type.bits == 16) return kNarrow;
  if (type.bits == 32) return kInt32;
  return type.bits > 64 ? kWide : kOdd;
}

struct OpSet {
  uint64_t words[4] = {};

  constexpr OpSet(std::initializer_list<dag::Op> ops) {
    for (dag::Op op : ops) words[static_cast<int>(op) / 64] |= uint64_t{1} << static_cast<int>(op) % 64;
  }
};

struct Levels {
  uint8_t lowest = 0;
  uint8_t highest = 255;
};
constexpr Levels below(int level) { return {0, static_cast<uint8_t>(level - 1)}; }
constexpr Levels from(int level) { return {static_cast<uint8_t>(level), 255}; }

struct Row {
  const char* name;
  OpSet ops;
  TypeSet types;
  Action action;
  Predicate when = nullptr;
  Levels levels = {};
};

// How a value is held: `count` values of the legal type `part`. A legal type is one part of itself.
struct Layout {
  dag::Type part;
  int count;
};

struct VectorRules {
  std::span<const Row> rows;
  Layout (*layout)(const Target&, dag::Type) = nullptr;
  // Gives the same vector with exactly the parts of its layout. It is applied to what a loop carries, so that
  // elsewhere a value may be held in whatever parts suit it, as a mask is in lanes as wide as those compared.
  dag::Ref (*conform)(Lowering&, dag::Ref) = nullptr;
};

class Target {
 public:
  // `flagless_multiply`: a full product leaves the carry alone, so it may come between the steps of a chain.
  Target(int level, bool flagless_multiply, std::span<const Row> scalar_rows, const VectorRules& vectors);

  int level() const { return level_; }
  bool hasFlaglessMultiply() const { return flagless_multiply_; }
  const VectorRules& vectors() const { return vectors_; }
  std::span<const Row* const> rows() const { return rows_; }  // those of this level, once for each of their opcodes

  Layout layoutOf(dag::Type type) const;
  bool isLegal(dag::Type type) const {
    const Layout layout = layoutOf(type);
    return layout.part == type && layout.count == 1;
  }
  // Null when it is legal.
  const Row* find(const dag::Graph& graph, const Operation& operation) const {
    return types_with_rows_[static_cast<int>(operation.op)] == 0 ? nullptr : search(graph, operation);
  }

 private:
  const Row* search(const dag::Graph& graph, const Operation& operation) const;

  int level_;
  bool flagless_multiply_;
  VectorRules vectors_;
  std::vector<const Row*> rows_;  // grouped by opcode
  uint16_t first_row_[257] = {};
  TypeSet types_with_rows_[256] = {};
};

}  // namespace limb::legalize
