// Writes recipes, and follows them: to give the values at an exit, or the nodes that a side trace starts with.
//
// A recipe is a Header and its steps. Each starts with a head:
//
//   Param   a leaf                       Const   then its words, or with kShort one 32-bit integer
//   Nop     an earlier step again, whose number is in place of the type
//   other   then flags, alias class and operand count in one word, the immediate in two, and the operands' steps
#include "isel/common/recipe.h"

#include <alloca.h>

#include <cstring>

#include "dag/eval/compute.h"
#include "isel/common/backend.h"
#include "isel/common/machine.h"

namespace limb::isel {
namespace {

using dag::Op;
using dag::Ref;
using dag::Type;

// The head: an opcode in the low byte, these two bits, and a type.
constexpr uint32_t kResult = 1 << 8;  // it is the snapshot's next value
constexpr uint32_t kShort = 1 << 9;
constexpr int kTypeShift = 10;

constexpr uint32_t packed(Type type) {
  return (type.bits << 10 | type.lanes << 2 | static_cast<uint32_t>(type.kind)) << kTypeShift;
}

Type typeIn(uint32_t head) {
  head >>= kTypeShift;
  return {static_cast<uint16_t>(head >> 10), static_cast<dag::Kind>(head & 3), static_cast<uint8_t>(head >> 2)};
}

constexpr uint32_t kPlainResult = packed(dag::kI64) | kResult | static_cast<uint32_t>(Op::Param);  // the commonest

struct Header {
  uint32_t steps;
  uint32_t words;  // in the values of all the steps
  uint32_t result_words;
};
constexpr int kHeaderWords = sizeof(Header) / sizeof(uint32_t);

Header readHeader(const uint32_t*& next) {
  const Header header{next[0], next[1], next[2]};
  next += kHeaderWords;
  return header;
}

void readLeaf(const uint64_t* leaf, Type type, uint64_t* words) {
  for (int bits = type.totalBits(); bits > 0; bits -= 64) *words++ = *leaf++ & dag::lowMask(bits < 64 ? bits : 64);
}

struct Step {
  dag::Node node;  // without operands
  bool is_result;
  std::span<const uint32_t> operands;  // of a Nop, none: its immediate is the step
  const uint32_t* constant;            // null when it is in the immediate

  void copyConstant(uint64_t* words) const {
    if (constant == nullptr) {
      words[0] = node.immediate;
    } else {
      std::memcpy(words, constant, sizeof *words * node.type.wordCount());
    }
  }
};

inline Step readStep(const uint32_t*& next) {
  const uint32_t head = *next++;
  Step step{{.op = static_cast<Op>(head & 0xff), .type = typeIn(head)}, (head & kResult) != 0, {}, nullptr};
  if (step.node.op == Op::Param) return step;
  if (step.node.op == Op::Nop) {
    step.node.immediate = head >> kTypeShift;
  } else if ((head & kShort) != 0) {
    step.node.immediate = static_cast<int32_t>(*next++);
  } else if (step.node.op == Op::Const) {
    step.constant = next;
    next += 2 * step.node.type.wordCount();
  } else {
    step.node.flags = next[0];
    step.node.alias = next[0] >> 16;
    std::memcpy(&step.node.immediate, next + 1, sizeof step.node.immediate);
    step.operands = {next + 3, next[0] >> 24};
    next += 3 + step.operands.size();
  }
  return step;
}

const uint64_t* find(Location location, const MachineState& state, uint32_t frame_size) {
  if (location < kFirstSlot) return state.find(location);
  return reinterpret_cast<const uint64_t*>(state.stackPointer() + frame_size) - (location - kFirstSlot);
}

void computeStep(const Step& step, const dag::ValueView* values, uint64_t* result, void* context,
                 void* (*allocate)(void*, void*)) {
  auto* operands = static_cast<dag::ValueView*>(alloca(sizeof(dag::ValueView) * (step.operands.size() + 1)));
  for (size_t index = 0; index < step.operands.size(); ++index) operands[index] = values[step.operands[index]];
  const int64_t offset = step.node.offset();
  switch (step.node.op) {
    case Op::Context: *result = reinterpret_cast<uint64_t>(context); break;
    case Op::Sunk:
      *result = reinterpret_cast<uint64_t>(
          allocate(context, static_cast<char*>(context) + cellSourceOf(step.node.immediate).offset));
      break;
    case Op::Bitcast: *result = operands[0].words[0]; break;
    case Op::SunkAddress: *result = operands[0].words[0] + offset; break;
    case Op::SunkField:
      std::memcpy(reinterpret_cast<void*>(operands[0].words[0] + offset), operands[1].words,
                  operands[1].type.byteCount());
      break;
    default: dag::compute(step.node, {operands, step.operands.size()}, result);
  }
}

Ref emitStep(const Step& step, std::span<const Ref> operands, dag::Builder& builder) {
  const dag::Node& node = step.node;
  switch (node.op) {
    case Op::Sunk: return builder.emit(Op::Allocate, dag::kI64, dag::kNoRef, dag::kNoRef, dag::kNoRef, node.immediate);
    case Op::SunkAddress: return builder.binary(Op::Add, operands[0], builder.i64(node.offset()));
    case Op::SunkField:
      builder.store(operands[0], node.offset(), operands[1], {node.alias, node.flags});
      return dag::kNoRef;
    default: return builder.emitList(node, operands);
  }
}

// Two leaves of one type in one place are one Param.
Ref inheritLeaf(Type type, Location location, dag::Builder& builder, Ref* in_register, Inheritance& inheritance) {
  const bool is_register = location < kFirstSlot;
  if (is_register && builder.typeOf(in_register[location]) == type) return in_register[location];
  const auto number = static_cast<int64_t>(inheritance.params.size());
  inheritance.params.push_back(location);
  const Ref param = builder.emit(Op::Param, type, dag::kNoRef, dag::kNoRef, dag::kNoRef, number);
  if (is_register) in_register[location] = param;
  return param;
}

}  // namespace

void RecipeWriter::start(const dag::Graph& graph) {
  graph_ = &graph;
  marks_.assign(graph.size(), {});
  recipe_ = 0;
}

void RecipeWriter::write(Ref snapshot, FlatList<uint32_t>& recipes, FlatList<Ref>& leaves) {
  out_ = &recipes;
  leaves_ = &leaves;
  ++recipe_;
  step_count_ = word_count_ = 0;
  const uint32_t header = recipes.size();
  recipes.reserve(kHeaderWords);
  recipes.setSize(header + kHeaderWords);
  uint32_t result_words = 0;
  for (const Ref ref : graph_->operandsOf(snapshot)) {
    const dag::Node& node = (*graph_)[ref];
    result_words += node.type.wordCount();
    if (marks_[ref].recipe != recipe_) {
      writeStep(ref, node.op != Op::SunkField ? kResult : 0);
    } else if (node.op != Op::SunkField) {
      recipes.push(static_cast<uint32_t>(Op::Nop) | kResult | marks_[ref].step << kTypeShift);
      ++step_count_;
    }
  }
  recipes[header] = step_count_;
  recipes[header + 1] = word_count_;
  recipes[header + 2] = result_words;
}

[[gnu::always_inline]] inline void RecipeWriter::writeStep(Ref ref, uint32_t head) {
  const dag::Node& node = (*graph_)[ref];
  Mark& mark = marks_[ref];
  head |= packed(node.type);
  if (node.op == Op::Const || node.op == Op::Undefined) {
    writeConstant(ref, head | static_cast<uint32_t>(Op::Const));
  } else if (mark.deferred) {
    writeNode(ref, head | static_cast<uint32_t>(node.op));
  } else {
    out_->push(head | static_cast<uint32_t>(Op::Param));
    leaves_->push(ref);
  }
  mark.recipe = recipe_;
  mark.step = step_count_++;
  word_count_ += node.type.wordCount();
}

void RecipeWriter::writeConstant(Ref ref, uint32_t head) {
  const dag::Node& node = (*graph_)[ref];
  const int count = node.type.wordCount();
  const bool is_short = count == 1 && isInt32(node.immediate);
  out_->push(is_short ? head | kShort : head);
  for (int index = 0; index < count; ++index) {
    const uint64_t word = node.op == Op::Const ? graph_->wordsOf(ref)[index] : 0;
    out_->push(word);
    if (!is_short) out_->push(word >> 32);
  }
}

void RecipeWriter::writeNode(Ref ref, uint32_t head) {
  const dag::Node& node = (*graph_)[ref];
  const std::span<const Ref> operands = graph_->operandsOf(ref);
  for (const Ref operand : operands) {
    if (marks_[operand].recipe != recipe_) writeStep(operand, 0);
  }
  out_->push(head);
  out_->push(node.flags | node.alias << 16 | operands.size() << 24);
  out_->push(node.immediate);
  out_->push(node.immediate >> 32);
  for (const Ref operand : operands) out_->push(marks_[operand].step);
}

// Its working memory is on the stack, because `allocate` may leave by longjmp.
void readExit(const Code& code, uint32_t exit, const MachineState& state, void* context,
              void* (*allocate)(void* context, void* run), std::vector<uint64_t>& words) {
  const ExitSite& site = code.exits[exit];
  const uint32_t* next = &code.recipes[site.recipe];
  const Location* location = code.locations.data() + site.locations;
  const Header header = readHeader(next);
  auto* values =
      static_cast<dag::ValueView*>(alloca(sizeof(dag::ValueView) * header.steps + sizeof(uint64_t) * header.words + 1));
  auto* storage = reinterpret_cast<uint64_t*>(values + header.steps);
  words.resize(header.result_words);
  uint64_t* result = words.data();
  for (dag::ValueView* value = values; value != values + header.steps; ++value) {
    if (*next == kPlainResult) {
      ++next;
      *result = *find(*location++, state, code.frame_size);
      *value = {dag::kI64, result++};
      continue;
    }
    const Step step = readStep(next);
    const Type type = step.node.type;
    if (step.node.op == Op::Nop) {
      *value = values[step.node.immediate];
    } else {
      if (step.node.op == Op::Param) {
        readLeaf(find(*location++, state, code.frame_size), type, storage);
      } else if (step.node.op == Op::Const) {
        step.copyConstant(storage);
      } else {
        computeStep(step, values, storage, context, allocate);
      }
      *value = {type, storage};
      storage += type.wordCount();
    }
    for (int index = 0; step.is_result && index < value->type.wordCount(); ++index) *result++ = value->words[index];
  }
}

void inheritExit(const Code& code, uint32_t exit, dag::Builder& builder, std::vector<Ref>& values,
                 Inheritance& inheritance) {
  const ExitSite& site = code.exits[exit];
  const uint32_t* next = &code.recipes[site.recipe];
  const Location* location = code.locations.data() + site.locations;
  const uint32_t step_count = readHeader(next).steps;
  values.clear();
  inheritance.params.clear();
  inheritance.frame_size = code.frame_size;
  inheritance.wide = code.wide;
  Ref in_register[kFirstSlot] = {};
  std::vector<Ref> refs(step_count);
  std::vector<Ref> operands;
  for (Ref& ref : refs) {
    const Step step = readStep(next);
    const Type type = step.node.type;
    if (step.node.op == Op::Nop) {
      ref = refs[step.node.immediate];
    } else if (step.node.op == Op::Param) {
      ref = inheritLeaf(type, *location++, builder, in_register, inheritance);
    } else if (step.node.op == Op::Const) {
      uint64_t words[64];
      step.copyConstant(words);
      ref = builder.constantWords(type, {words, static_cast<size_t>(type.wordCount())});
    } else {
      operands.clear();
      for (const uint32_t operand : step.operands) operands.push_back(refs[operand]);
      ref = emitStep(step, operands, builder);
    }
    if (step.is_result) values.push_back(ref);
  }
}

}  // namespace limb::isel
