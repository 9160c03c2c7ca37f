// The walk of instruction selection, and the operands that patterns ask for. See selector.h.
#include "isel/selector.h"

#include <algorithm>

#include "isel/backend.h"
#include "isel/scalar_patterns.h"

namespace limb::isel {

using dag::Node;
using dag::Op;
using dag::Ref;

namespace {

// Bounds the work of an exit, and with it the size of its recipe.
constexpr int kMaxDeferredDepth = 6;
// How far a load is moved past writes to other kinds of memory.
constexpr Ref kMaxLoadDistance = 24;

bool isCheapAtExit(const dag::Graph& graph, const Node& node) {
  if (node.type.isVector() || graph.typeOf(node.operands[0]).isVector()) return false;
  switch (node.op) {
    case Op::Bitcast:
    case Op::Truncate:
    case Op::ZeroExtend:
    case Op::SignExtend:
    case Op::SignedToFloat: return true;
    case Op::Add:
    case Op::Xor:
    case Op::Compare: return graph.isConstant(node.operands[1]);
    default: return false;
  }
}

// A load does not move past these: they write, or they may call.
bool isBarrier(const Node& node) {
  if (node.op == Op::Call || node.op == Op::Allocate) return true;
  return dag::infoOf(node.op).effects == dag::Effects::Writes && node.op != Op::Guard && node.op != Op::PushReturn;
}

bool isApart(const dag::Graph& graph, const Node& load, const Node& write) {
  if (write.op != Op::Store) return false;
  const bool same_base = load.operands[0] == write.operands[0];
  if (!same_base && load.alias != write.alias) return true;
  if (!same_base && (load.flags & write.flags & dag::kField) == 0) return false;
  return load.offset() + load.type.byteCount() <= write.offset() ||
         write.offset() + graph.typeOf(write.operands[1]).byteCount() <= load.offset();
}

bool areTwins(const Node& first, const Node& second) {
  const Op op = second.op;
  const Op wanted = op == Op::CarryOut                         ? Op::AddCarry
                    : op == Op::BorrowOut                      ? Op::SubBorrow
                    : op == Op::MulHighU || op == Op::MulHighS ? Op::Mul
                    : op == Op::RemU                           ? Op::DivU
                    : op == Op::RemS                           ? Op::DivS
                                                               : Op::Nop;
  return first.op == wanted && !first.type.isVector() &&
         std::equal(first.operands, first.operands + 3, second.operands);
}

ValueInfo infoFor(Bank bank, int size) {
  const int kept = bank == Bank::Vector && size > 8 ? size : 8;
  return {.bank = bank, .operand_size = static_cast<uint8_t>(size), .size = static_cast<uint8_t>(kept)};
}

}  // namespace

void Selector::run(const dag::Graph& graph, CpuLevel level, const Request& request, Program& program, Code& code) {
  graph_ = &graph;
  level_ = level;
  request_ = &request;
  program_ = &program;
  code_ = &code;
  last_snapshot_ = carry_in_flags_ = factor_ = upper_result_ = dag::kNoRef;
  program.clear();
  program.values.resize(graph.size());
  program.wide = request.inheritance != nullptr && request.inheritance->wide;
  recipes_.start(graph);
  countUses();
  // Each node's instructions are reversed as they are made, and so come out right when the whole list is.
  std::vector<Instruction>& instructions = program.instructions;
  for (at_ = graph.size(); --at_ > 0;) {
    if (!facts_[at_].needed && at_ != carry_in_flags_) continue;
    const size_t first = instructions.size();
    visit(at_);
    std::reverse(instructions.begin() + first, instructions.end());
  }
  selectEntry();
  std::reverse(instructions.begin(), instructions.end());
  finish();
}

void Selector::countUses() {
  facts_.assign(graph_->size(), {});
  params_.clear();
  carried_.clear();
  loop_head_ = graph_->size();
  uint32_t writes = 0;
  for (Ref ref = graph_->size(); --ref > 0;) {
    const Node& node = (*graph_)[ref];
    Facts& facts = facts_[ref];
    if (node.op == Op::Const) continue;
    if (node.op == Op::LoopHead) loop_head_ = ref;
    if (node.op == Op::Carried) carried_.push_back(ref);
    facts.needed = dag::hasEffect(node) || node.op == Op::Carried;
    if (facts.needed || facts.uses != 0 || facts.in_snapshot) {
      writes += isBarrier(node);
      countUsesBy(ref);
    }
    facts.writes = writes;
  }
}

void Selector::countUsesBy(Ref ref) {
  const Node& node = (*graph_)[ref];
  Facts& facts = facts_[ref];
  const bool structural = dag::isDeferred(node.op) || node.op == Op::Context;
  const bool deferred =
      structural || (facts.in_snapshot && (facts.uses == 0 || node.op == Op::Bitcast) &&
                     facts.depth < kMaxDeferredDepth && !dag::isList(node.op) && isCheapAtExit(*graph_, node));
  if (deferred) {
    recipes_.defer(ref);
    facts.in_snapshot = false;
    for (const Ref operand : graph_->operandsOf(node)) {
      facts_[operand].in_snapshot = true;
      if (!structural) facts_[operand].depth = std::max<uint8_t>(facts_[operand].depth, facts.depth + 1);
    }
    if (structural || facts.uses == 0) return;
  }
  // Twins are one instruction, and so one use of their operands.
  if (ref + 1 < graph_->size() && areTwins(node, (*graph_)[ref + 1]) &&
      (facts_[ref + 1].uses != 0 || facts_[ref + 1].in_snapshot))
    return;
  for (const Ref operand : graph_->operandsOf(node)) facts_[operand].uses += facts_[operand].uses < 2;
}

bool Selector::involvesVectors(const Node& node) const {
  if (node.type.isVector()) return true;
  for (const Ref operand : graph_->operandsOf(node)) {
    if (typeOf(operand).isVector()) return true;
  }
  return false;
}

void Selector::visit(Ref ref) {
  if (selectControl(ref)) return;
  const Node& node = (*graph_)[ref];
  Value value = kNoValue;
  if (node.op == Op::Load || node.op == Op::Store || !involvesVectors(node)) {
    value = selectScalar(*this, ref, request_->probe.pattern_counts);

  } else {
    value = selectVector(*this, ref);
  }
  program_->values[ref].same_as = value;
  if (carry_in_flags_ == ref) carry_in_flags_ = dag::kNoRef;
}

// An operand comes before its user, so one forward walk takes every name to the value that it stands for.
void Selector::finish() {
  std::vector<ValueInfo>& values = program_->values;
  for (Value value = 0; value < values.size(); ++value) {
    Value& root = values[value].same_as;
    if (root == kNoValue) {
      root = value;
    } else if (root < value) {
      root = values[root].same_as;
    }
  }
  for (Operand& operand : program_->operands) {
    if (operand.isRegister()) operand.value = values[operand.value].same_as;
  }
  for (Value& leaf : program_->leaves) leaf = values[leaf].same_as;
}

bool Selector::isUnwrittenSince(Ref load) const {
  if (facts_[load].writes == facts_[at_].writes) return true;
  if (at_ - load > kMaxLoadDistance) return false;
  for (Ref ref = load + 1; ref < at_; ++ref) {
    const Node& node = (*graph_)[ref];
    if (isBarrier(node) && !isApart(*graph_, (*graph_)[load], node)) return false;
  }
  return true;
}

bool Selector::isInReach(int64_t address) const { return isel::isInReach(request_->address, address); }

Operand Selector::use(Value value) {
  Operand operand{.kind = Operand::Kind::Register, .value = value};
  if (value >= facts_.size()) return operand.sized(program_->values[value].operand_size);
  facts_[value].needed = true;
  return operand.sized(typeOf(value).byteCount());
}

Operand Selector::useOrMemory(Value value) {
  if (value < facts_.size() && canFold(value)) {
    const Node& load = (*graph_)[value];
    if (!load.type.isVector() || (has(CpuLevel::V3) && !load.type.isMask())) {
      return address(load.operands[0], load.offset(), load.type.byteCount());
    }
  }
  return use(value).with(Operand::kMayBeMemory);
}

Operand Selector::useAny(Ref ref) {
  int64_t number = 0;
  if (graph_->isSmallConstant(ref, number) && isInt32(number)) return immediate(number);
  return useOrMemory(ref);
}

Operand Selector::fresh(Bank bank, int size) {
  program_->wide |= size > 16 || bank == Bank::Mask || (size == 16 && has(CpuLevel::V4));
  program_->values.push_back(infoFor(bank, size));
  const auto value = static_cast<Value>(program_->values.size() - 1);
  return {
      .kind = Operand::Kind::Register, .role = Operand::kDefined, .size = static_cast<uint8_t>(size), .value = value};
}

Operand Selector::defineInPlace(Ref ref) {
  const dag::Type type = typeOf(ref);
  program_->wide |= type.byteCount() > 16 || (type.isVector() && has(CpuLevel::V4));
  program_->values[ref] = infoFor(bankOf(type), type.byteCount());
  return use(ref).with(Operand::kDefined);
}

Operand Selector::scratch(int64_t size) {
  program_->scratch_size = std::max<uint32_t>(program_->scratch_size, size);
  return placeOf(Operand::Kind::Scratch, 0);
}

void Selector::begin(Inst inst, uint8_t options, Flag flag) {
  program_->instructions.push_back({inst, options, flag, static_cast<uint32_t>(program_->operands.size()), 0});
}

void Selector::add(const Operand& operand) {
  std::vector<Operand>& operands = program_->operands;
  operands.push_back(operand);
  if (operand.kind == Operand::Kind::Memory) {
    if (operand.value != kNoValue) operands.push_back(use(operand.value).with(Operand::kHidden));
    if (operand.index != kNoValue) operands.push_back(use(operand.index).with(Operand::kHidden));
  }
  Instruction& instruction = program_->instructions.back();
  instruction.count = operands.size() - instruction.first;
}

Value Selector::emit(Inst inst, std::initializer_list<Operand> operands, uint8_t options, Flag flag) {
  begin(inst, options, flag);
  for (const Operand& operand : operands) {
    if (operand.kind != Operand::Kind::None) add(operand);
  }
  return operands.size() != 0 && operands.begin()->isDefined() ? operands.begin()->value : kNoValue;
}

Value Selector::copy(Value value) {
  const Operand source = use(value);
  const Bank bank = value < facts_.size() ? bankOf(typeOf(value)) : program_->values[value].bank;
  return emit(Inst::Copy, {fresh(bank, source.size), source});
}

Value Selector::clear(dag::Type type) { return emit(Inst::Clear, {fresh(type)}); }

Ref Selector::twin() const {
  return areTwins((*graph_)[at_ - 1], (*graph_)[at_]) && facts_[at_ - 1].needed ? at_ - 1 : dag::kNoRef;
}

void Selector::define(Ref ref, Value value) {
  if (ref == dag::kNoRef) return;
  program_->values[ref].same_as = value;
  facts_[ref].needed = false;
}

Ref Selector::sharedFactor(Ref a, Ref b) {
  constexpr Ref kWindow = 24;
  for (Ref ref = at_ - 1; ref > 0 && at_ - ref < kWindow; --ref) {
    const Node& node = (*graph_)[ref];
    if (node.op != Op::MulHighU) continue;
    const bool has_a = node.operands[0] == a || node.operands[1] == a;
    const bool has_b = node.operands[0] == b || node.operands[1] == b;
    if (has_a != has_b) return factor_ = has_a ? a : b;
    break;
  }
  return factor_ = factor_ == b ? b : a;
}

}  // namespace limb::isel
