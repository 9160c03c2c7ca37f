// Selection for inline assembly. Where a constraint allows several things, the cheapest that the instructions accept at
// this place is taken: a constant as an immediate, a load as memory, and else a register.
#include <algorithm>
#include <utility>

#include "dag/tuning.h"
#include "isel/x64/assembly/inline_assembly.h"
#include "isel/x64/selector.h"

namespace limb::isel {

using dag::Node;
using dag::Op;
using dag::Ref;

namespace {

constexpr int kRegistersOfAddress = 2;

const InlineAssembly& assemblyOf(const dag::Graph& graph, const Node& node) {
  return InlineAssembly::at(graph[graph.operandsOf(node)[0]].immediate);
}

int spareGeneralRegisters(const InlineAssembly& assembly) {
  RegisterSet spare = allocatableRegisters(Bank::General, CpuLevel::V1, false) & ~assembly.clobbers();
  for (const Operand& operand : assembly.plainBinding()) spare &= ~only(operand.reg);
  return __builtin_popcountll(spare);
}

// These need no instruction, or one that leaves the flags alone.
bool keepsFlags(const dag::Graph& graph, const Node& node) {
  if (node.op == Op::ZeroExtend || node.op == Op::SignExtend || node.op == Op::Truncate || node.op == Op::Bitcast) {
    const dag::Type source = graph.typeOf(node.operands[0]);
    return !node.type.isVector() && !source.isVector() && node.type.bits >= 8 && source.bits >= 8;
  }
  return node.op == Op::Output || node.op == Op::Const || dag::isDeferred(node.op);
}

}  // namespace

struct Selector::AssemblyChoice {
  const InlineAssembly& assembly;
  Binding trial = assembly.plainBinding();  // each part as it may be at worst
  int spare_registers = spareGeneralRegisters(assembly);

  bool tryAs(size_t part, const Operand& operand) {
    const Operand before = std::exchange(trial[part], operand);
    if (assembly.accepts(trial)) return true;
    trial[part] = before;
    return false;
  }
};

// A narrow argument comes extended, which the code does not need if it reads only the value's own bytes.
Ref Selector::foldableLoad(Ref value, int size) const {
  if (canCover(value, Op::ZeroExtend) || canCover(value, Op::SignExtend)) value = (*this)[value].operands[0];
  return canFold(value) && !typeOf(value).isMask() && typeOf(value).byteCount() >= size ? value : dag::kNoRef;
}

Operand Selector::chooseArgument(AssemblyChoice& choice, size_t index, Ref value) {
  const Part& part = choice.assembly.parts()[index];
  if (int64_t number = 0; part.may_be_immediate && graph_->isSmallConstant(value, number)) {
    if (part.isConstant() || (isInt32(number) && choice.tryAs(index, immediate(number))))
      return choice.trial[index] = immediate(number);
  }
  if (part.tied_to >= 0 && part.fixed == kNoRegister) {
    Operand tied = use(value);
    tied.shift = part.tied_to + 1;
    return tied;
  }
  if (!part.may_be_memory || (part.may_be_register && !choice.tryAs(index, memoryAt(kRsp, 0))))
    return use(value).in(part.fixed);
  const bool may_fold = !choice.assembly.clobbersMemory() && choice.assembly.takesUnaligned(part) &&
                        choice.spare_registers >= kRegistersOfAddress;
  const Ref load = may_fold ? foldableLoad(value, part.widest_use) : dag::kNoRef;
  if (load != dag::kNoRef && !graph_->isConstant((*this)[load].operands[0])) {
    choice.spare_registers -= kRegistersOfAddress;
    return address((*this)[load].operands[0], (*this)[load].offset(), part.size);
  }
  // The copy has a slot that is its own, and aligned.
  return part.may_be_register ? use(value).in(part.fixed).with(Operand::kMayBeMemory)
                              : use(copy(value)).with(Operand::kInMemory);
}

// A result's node may have another type than its register does, and several nodes may ask for one result.
void Selector::nameOutputs(const AssemblyChoice& choice, std::span<const Operand> results) {
  std::erase_if(outputs_, [&](Ref output) {
    if ((*this)[output].operands[0] != at_) return false;
    const int64_t index = (*this)[output].immediate;
    const Flag flag = choice.assembly.parts()[index].flag;
    const Value value = flag != Flag::Always ? emit(Inst::Set, {fresh(dag::kBool)}, 0, flag) : results[index].value;
    program_->values[output].same_as = value;
    return true;
  });
}

void Selector::selectAssembly(const Node& node) {
  AssemblyChoice choice{assemblyOf(*graph_, node)};
  const std::span<const Part> parts = choice.assembly.parts();
  const Ref* argument = graph_->operandsOf(node).data() + 1;
  std::vector<Operand> operands;
  for (size_t index = 0; index < parts.size(); ++index) {
    const Part& part = parts[index];
    if (!part.is_result) {
      operands.push_back(chooseArgument(choice, index, *argument++));
    } else if (part.flag != Flag::Always) {
      operands.push_back(immediate(0));
    } else {
      const int size = part.bank == Bank::Vector ? std::max(part.size, 8) : 8;
      operands.push_back(fresh(part.bank, size).in(part.fixed).with(part.may_be_register ? 0 : Operand::kInMemory));
    }
  }
  begin(Inst::Assembly, Instruction::kHasFixed);
  for (const Operand& operand : operands) {
    add(operand);
    if (operand.kind != Operand::Kind::Memory) continue;
    add(use(operand.value).with(Operand::kHidden));
    if (operand.index != kNoValue) add(use(operand.index).with(Operand::kHidden));
  }
  add(immediate((*this)[graph_->operandsOf(node)[0]].immediate));
  add(immediate(static_cast<int64_t>(choice.assembly.clobbers())));
  nameOutputs(choice, operands);
}

Flag Selector::flagOfOutput(Ref output) {
  const Ref assembly = (*this)[output].operands[0];
  if (!isNear(assembly) || at_ - assembly > dag::tuning::kMaxCarryDistance + support::kMostAssemblyParts ||
      mustKeepFlags())
    return Flag::Always;
  for (Ref ref = assembly + 1; ref < at_; ++ref) {
    const Node& node = (*this)[ref];
    const bool is_unused = facts_[ref].uses == 0 && !facts_[ref].in_snapshot && !facts_[ref].needed;
    const bool is_own_inversion =
        node.op == Op::Xor && node.operands[0] == output && hasOneUse(ref) && (*this)[at_].operands[0] == ref;
    if (!is_unused && !is_own_inversion && !keepsFlags(*graph_, node)) return Flag::Always;
  }
  const Flag flag = assemblyOf(*graph_, (*this)[assembly]).parts()[(*this)[output].immediate].flag;
  if (flag != Flag::Always) use(assembly);
  return flag;
}

}  // namespace limb::isel
