// A trace as a typed graph: nodes in one flat array, in an order that is both topological and the order of effects.
//
// There is no control flow but guards, which leave, and at most one loop, which runs from LoopHead to the last node. A
// pass may move a node later, never earlier than a guard, since the guard may be what makes it safe.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dag/type.h"

namespace limb::dag {

enum class Op : uint8_t {
#define OP(name, ...) name,
#include "dag/opcodes.def"
#undef OP
};

using Ref = uint32_t;
constexpr Ref kNoRef = 0;

// The float conditions that begin with Not are true when an operand is NaN, and the others false.
// clang-format off
enum class Condition : uint8_t {
  Equal, NotEqual, LessS, LessEqualS, GreaterS, GreaterEqualS, LessU, LessEqualU, GreaterU, GreaterEqualU,
  EqualF, NotEqualF, LessF, NotLessF, LessEqualF, NotLessEqualF, GreaterF, NotGreaterF, GreaterEqualF, NotGreaterEqualF,
};
// clang-format on

enum class AtomicOperation : uint8_t { Exchange, Add, Sub, And, Or, Xor, Nand, MinS, MaxS, MinU, MaxU };

// The client numbers its kinds of memory from 0 to 31. Accesses of different classes never overlap.
using AliasClass = uint8_t;
using AliasSet = uint32_t;
constexpr AliasClass kImmutable = 0;  // written once, before anything reads it; no call or store changes it after
constexpr AliasSet kAllMemory = ~AliasSet{1};

enum Flags : uint8_t {
  kNoSignedWrap = 1,
  kNoUnsignedWrap = 2,
  kExact = 4,
  // On an access: every access of this class with this flag is at a fixed offset from the start of some block, so
  // two whose offsets do not overlap are apart whatever their bases.
  kField = 1,
  kVolatile = 2,  // on a load: never merged, forwarded or hoisted
  // On a call: it does nothing but give a result, so it may be dropped, or merged while what it reads is unchanged.
  kRemovable = 1,
};

struct Access {
  AliasClass alias = kImmutable;
  uint8_t flags = 0;
};

struct CallEffects {
  AliasSet reads = 0;
  AliasSet writes = 0;
};

struct Node {
  Op op = Op::Nop;
  uint8_t flags = 0;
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
  std::vector<uint64_t> pool;  // the words of constants above 64 bits, lowest first

  const Node& operator[](Ref ref) const { return nodes[ref]; }
  Ref size() const { return static_cast<Ref>(nodes.size()); }
  Type typeOf(Ref ref) const { return nodes[ref].type; }
  bool isConstant(Ref ref) const { return nodes[ref].op == Op::Const; }

  std::span<const Ref> operandsOf(Ref ref) const;
  std::span<const uint64_t> wordsOf(Ref constant) const;  // unused bits are zero
  void clear();                                           // keeps the memory
};

}  // namespace limb::dag
