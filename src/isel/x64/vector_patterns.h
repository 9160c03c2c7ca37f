// The tables of vector instructions. A node on registers is legal exactly when they have an instruction for it, so the
// legalizer and the selector read the same lines.
#pragma once

#include "isel/common/machine.h"
#include "legalize/vector/registers.h"

namespace limb::isel {

// How a node's operands become an instruction's.
enum class Form : uint8_t {
  Unary,
  Binary,
  Reversed,  // b, then a
  AgainstZero,
  Round,
  Shift,  // by a scalar
  Fused,
  Broadcast,
  Convert,
  CompareByNumber,  // the condition is an immediate
  BlendByLanes,
  BlendByMask,
  SignBits,
  MaskedByLanes,
  MaskedByMask,
  Indexed,
};

// What else a pattern asks of a node, beside its opcode and lane width.
using VectorTest = bool (*)(const dag::Graph&, const dag::Node&);

struct LaneInstruction {
  Inst inst = Inst::Copy;
  uint8_t level = UINT8_MAX;
};

struct VectorPattern {
  dag::Op op;
  Form form;
  LaneInstruction by_width[4];  // for lanes of 8, 16, 32 and 64 bits; of a conversion, the result's
  VectorTest test = nullptr;
};

struct VectorChoice {
  const VectorPattern* pattern = nullptr;  // null when there is no instruction
  const LaneInstruction* instruction = nullptr;
};

// `data` is the type that the node computes with, loads or stores.
VectorChoice findVectorPattern(CpuLevel level, const dag::Graph& graph, const dag::Node& node, dag::Type data);
dag::Type dataTypeOf(const dag::Graph& graph, const dag::Node& node, std::span<const dag::Ref> list);
std::span<const VectorPattern> vectorPatterns();

// The elements that a shuffle takes: 0 to count - 1 are of its first source, and the next `count` of its second.
struct Elements {
  int count = 0;
  bool one_source = false;
  int8_t from[legalize::vector::kMaxRegisterBytes];
};

struct ShufflePattern {
  enum Operands : uint8_t {
    kOne,
    kTwo,
    kLowBlock,      // one source, named as its lowest block
    kInsertBlock,   // two, the second named as its lowest block
    kControlLast,   // one, then the indices as a constant
    kControlFirst,  // the indices, then one
    kControlThenTwo,
  };
  static constexpr int kMismatch = -1;
  static constexpr int kNoImmediate = 256;

  Inst inst;
  CpuLevel level;
  uint8_t sizes;  // the register sizes in bytes, as a set
  uint8_t element_bytes;
  bool each_block;  // it does the same in each block
  Operands operands;
  int (*solve)(const Elements&);  // gives the immediate
  uint8_t options = 0;
};

struct ShuffleChoice {
  const ShufflePattern* pattern = nullptr;  // null when no one instruction does it
  bool swaps = false;                       // the sources change places
  int immediate = 0;
};

ShuffleChoice findShufflePattern(CpuLevel level, const legalize::vector::Picks& picks);
std::span<const ShufflePattern> shufflePatterns();

}  // namespace limb::isel
