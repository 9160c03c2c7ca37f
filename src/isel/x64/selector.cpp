// The walk of instruction selection, and the operands that patterns ask for. See selector.h.
#include "isel/x64/selector.h"

#include <algorithm>
#include <array>

#include "dag/tuning.h"
#include "isel/common/backend.h"

namespace limb::isel {

using dag::Node;
using dag::Op;
using dag::Ref;

namespace {

enum Trait : uint8_t {
  kEffect = 1,
  kBarrier = 2,     // a load does not move past it: it writes, or it may call
  kStructural = 4,  // an exit always works it out for itself
  kCheap = 8,       // an exit works it out when nothing else needs it, and that keeps no more values alive
  kSteers = 16,     // it belongs to selectControl
};

constexpr std::array<uint8_t, dag::kOpCount> kTraits = [] {
  std::array<uint8_t, dag::kOpCount> traits = {};
  const auto set = [&traits](uint8_t bits, std::initializer_list<Op> ops) {
    for (const Op op : ops) traits[static_cast<int>(op)] |= bits;
  };
  for (int number = 0; number < dag::kOpCount; ++number) {
    const auto op = static_cast<Op>(number);
    const bool writes = dag::infoOf(op).effects == dag::Effects::Writes;
    if (writes) set(op == Op::Guard || op == Op::Break || op == Op::PushReturn ? kEffect : kEffect | kBarrier, {op});
    if (dag::endsTrace(op)) set(kEffect | kSteers, {op});
    if (dag::isDeferred(op)) set(kStructural, {op});
  }
  set(kEffect, {Op::Carried});
  set(kBarrier, {Op::Allocate});
  set(kStructural, {Op::Context});
  set(kCheap, {Op::Bitcast, Op::Truncate, Op::ZeroExtend, Op::SignExtend, Op::SignedToFloat, Op::Add, Op::Sub, Op::Xor,
               Op::Compare});
  set(kSteers,
      {Op::Const, Op::Undefined, Op::Context, Op::Param, Op::Carried, Op::AssertRange, Op::Guard, Op::LoopHead,
       Op::Call, Op::UpperResult, Op::Assembly, Op::Output, Op::CallIf, Op::PushReturn, Op::Break, Op::Continue});
  return traits;
}();

// The highest level at which each instruction is tied.
constexpr uint8_t kTiedUpTo[] = {
#define PLAIN(name) 0,
#define TIED(name) 4,
#define SSE(name, vex) 2,
#define SSE_PLAIN(name, vex) 0,
#define PSEUDO(name) Inst::name == Inst::Copy || Inst::name == Inst::Cmov || Inst::name == Inst::Sum ? 4 : 0,
#include "isel/x64/instructions.def"
};

bool is(Trait trait, const Node& node) { return (kTraits[static_cast<int>(node.op)] & trait) != 0; }

bool involvesVectors(const dag::Graph& graph, const Node& node) {
  if (node.type.isVector() || dag::isList(node.op)) return true;
  return graph.typeOf(node.operands[0]).isVector() || graph.typeOf(node.operands[1]).isVector();
}

bool isAtHand(const dag::Graph& graph, Ref operand) {
  return operand == dag::kNoRef || graph.isConstant(operand) || graph[operand].op == Op::Carried;
}

bool isApart(const dag::Graph& graph, const Node& load, const Node& write) {
  if (write.op != Op::Store) return false;
  const bool same_base = load.operands[0] == write.operands[0];
  if (!same_base && load.alias != write.alias) return true;
  if (!same_base && (load.flags & write.flags & dag::kField) == 0) return false;
  return load.offset() + load.type.byteCount() <= write.offset() ||
         write.offset() + graph.typeOf(write.operands[1]).byteCount() <= load.offset();
}

inline bool areTwins(const Node& first, const Node& second) {
  if (first.operands[0] != second.operands[0]) return false;
  const Op op = second.op;
  const Op wanted = op == LowOp::CarryOut                      ? LowOp::AddCarry
                    : op == LowOp::BorrowOut                   ? LowOp::SubBorrow
                    : op == Op::MulHighU || op == Op::MulHighS ? Op::Mul
                    : op == Op::RemU                           ? Op::DivU
                    : op == LowOp::RemainderLong               ? LowOp::DivideLong
                    : op == Op::RemS                           ? Op::DivS
                                                               : Op::Nop;
  return first.op == wanted && !first.type.isVector() &&
         std::equal(first.operands, first.operands + 3, second.operands);
}

}  // namespace

void Selector::run(const dag::Graph& graph, CpuLevel level, const Request& request, Program& program) {
  graph_ = &graph;
  level_ = level;
  request_ = &request;
  program_ = &program;

  last_snapshot_ = carry_in_flags_ = factor_ = upper_result_ = dag::kNoRef;
  program.clear();
  program.values.assign(graph.size(), {});
  program.wide = request.inheritance != nullptr && request.inheritance->wide;
  recipes_.start(graph);
  countUses();
  // Each node's instructions are reversed as they are made, and so come out right when the whole list is.
  FlatList<Instruction>& instructions = program.instructions;
  for (Ref ref = graph.size(); --ref > 0;) {
    if (facts_[ref].eighth != kNoValue) selectEighth(ref);
    if (!facts_[ref].needed && ref != carry_in_flags_) continue;
    const uint32_t first = instructions.size();
    visit(ref);
    std::reverse(instructions.begin() + first, instructions.end());
  }
  selectEntry();
  std::reverse(instructions.begin(), instructions.end());
}

void Selector::countUses() {
  const dag::Graph& graph = *graph_;
  facts_.assign(graph.size(), {});
  params_.clear();
  outputs_.clear();
  carried_.clear();
  loop_head_ = graph.size();
  Facts* const all = facts_.begin();
  uint32_t writes = 0;
  for (Ref ref = graph.size(); --ref > 0;) {
    const Node& node = graph[ref];
    Facts& facts = all[ref];
    if (node.op == Op::Const) continue;
    if (is(kEffect, node)) {
      if (node.op == Op::LoopHead) loop_head_ = ref;
      if (node.op == Op::Carried) carried_.push_back(ref);
      facts.needed = !dag::isCall(node.op) || dag::hasEffect(node);
    }
    if (facts.is_step) {
      facts.is_step = facts.uses == 0;
      ++(facts.is_step ? all[node.operands[0]] : facts).uses;
    }
    if (!facts.needed && facts.uses == 0 && !facts.in_snapshot) continue;
    facts.writes = writes += is(kBarrier, node);
    if ((is(kStructural, node) || (facts.in_snapshot && is(kCheap, node))) && deferToExits(ref)) continue;
    if (node.op == Op::Repeat) {
      countRepeat(node);
      continue;
    }
    if (dag::isList(node.op)) {
      for (const Ref operand : graph.operandsOf(node)) ++all[operand].uses;
      continue;
    }
    // Twins are one instruction, and so one use of their operands.
    if (!facts.needed && areTwins(node, graph[ref + 1]) && (all[ref + 1].uses != 0 || all[ref + 1].in_snapshot))
      continue;
    for (const Ref operand : node.operands) ++all[operand].uses;
  }
}

// Marks the increments that selectRepeat may emit itself. Their uses are counted when the walk reaches them, and knows
// whether anything else needs them.
void Selector::countRepeat(const Node& repeat) {
  for (const Ref next : graph_->operandsOf(repeat)) {
    const Node& node = (*graph_)[next];
    int64_t amount = 0;
    facts_[next].is_step = node.op == Op::Add && node.type == dag::kI64 &&
                           (*graph_)[node.operands[0]].op == Op::Carried &&
                           graph_->isSmallConstant(node.operands[1], amount) && isInt32(amount);
    if (!facts_[next].is_step) ++facts_[next].uses;
  }
}

// Leaves a node that a snapshot uses for the exit to compute, if it may. Gives whether the trace then has no use for
// it.
bool Selector::deferToExits(Ref ref) {
  const Node& node = (*graph_)[ref];
  Facts& facts = facts_[ref];
  const bool structural = is(kStructural, node);
  if (!structural) {
    // A Bitcast is always left to the exit, as its other users may well look through it.
    if ((facts.uses != 0 && node.op != Op::Bitcast) || facts.depth >= dag::tuning::kMaxDeferredDepth ||
        involvesVectors(*graph_, node) || !isAtHand(*graph_, node.operands[1])) {
      return false;
    }
    uint8_t& depth = facts_[node.operands[0]].depth;
    depth = std::max<uint8_t>(depth, facts.depth + 1);
  }
  recipes_.defer(ref);
  facts.in_snapshot = false;
  for (const Ref operand : graph_->operandsOf(node)) facts_[operand].in_snapshot = true;
  return structural || facts.uses == 0;
}

void Selector::visit(Ref ref) {
  at_ = ref;
  const Node& node = (*graph_)[ref];
  if (is(kSteers, node)) return selectControl(ref);
  const bool is_scalar = node.op == Op::Load || node.op == Op::Store || !involvesVectors(*graph_, node);
  const Value value = is_scalar ? selectScalar(*this, ref, request_->probe.pattern_counts) : selectVector(*this, ref);
  program_->values[ref].same_as = value;
  if (carry_in_flags_ == ref) carry_in_flags_ = dag::kNoRef;
}

bool Selector::isUnwrittenSince(Ref load) const {
  if (facts_[load].writes == facts_[at_].writes) return true;
  if (at_ - load > dag::tuning::kMaxLoadDistance) return false;
  for (Ref ref = load + 1; ref < at_; ++ref) {
    const Node& node = (*graph_)[ref];
    const bool is_volatile = ((*graph_)[load].flags & dag::kVolatile) != 0;
    if (is(kBarrier, node) && (is_volatile || !isApart(*graph_, (*graph_)[load], node))) return false;
  }
  return true;
}

bool Selector::isInReach(int64_t address) const { return isel::isInReach(request_->address, address); }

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

Operand Selector::defineInPlace(Ref ref) {
  program_->values[ref] = infoFor(bankOf(typeOf(ref)), typeOf(ref).byteCount());
  Operand operand = use(ref);
  operand.role = Operand::kDefined;
  return operand;
}

Operand Selector::scratch(int64_t size) {
  program_->scratch_size = std::max<uint32_t>(program_->scratch_size, size);
  return placeOf(Operand::Kind::Scratch, 0);
}

void Selector::begin(Inst inst, uint8_t options, Flag flag) {
  program_->instructions.push({inst, options, flag, program_->operands.size(), 0});
}

Value Selector::emit(Inst inst, std::initializer_list<Operand> operands, uint8_t options, Flag flag) {
  FlatList<Operand>& list = program_->operands;
  Operand* const first = list.reserve(operands.size() + 2);
  Operand* next = first;
  for (const Operand& operand : operands) {
    if (operand.kind == Operand::Kind::None) continue;
    *next++ = operand;
    if (operand.fixed != kNoRegister) options |= Instruction::kHasFixed;
    if (operand.kind != Operand::Kind::Memory) continue;
    *next++ = use(operand.value).with(Operand::kHidden);
    if (operand.index != kNoValue) *next++ = use(operand.index).with(Operand::kHidden);
  }
  if (static_cast<int>(level_) <= kTiedUpTo[static_cast<int>(inst)] && (options & Instruction::kUntied) == 0)
    options |= Instruction::kTied;
  if ((options & Instruction::kTied) != 0) first[1].role |= Operand::kHidden;
  const auto count = static_cast<uint32_t>(next - first);
  program_->instructions.push({inst, options, flag, list.size(), count});
  list.setSize(list.size() + count);
  return count != 0 && operands.begin()->isDefined() ? operands.begin()->value : kNoValue;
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
  for (Ref ref = at_ - 1; ref > 0 && at_ - ref < dag::tuning::kSharedFactorWindow; --ref) {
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
