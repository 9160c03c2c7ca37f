// The nodes that steer a trace, or that have no instruction of their own: entry, guards, the loop, calls and the ends.
// They become pseudo-instructions that take their operands from wherever the allocator has them.
#include <algorithm>

#include "dag/tuning.h"
#include "isel/common/backend.h"
#include "isel/x64/selector.h"

namespace limb::isel {

using dag::Node;
using dag::Op;
using dag::Ref;

void Selector::selectControl(Ref ref) {
  const Node& node = (*this)[ref];
  switch (node.op) {
    case Op::Const:
    case Op::Undefined:
      defineInPlace(ref);
      program_->values[ref].constant = ref;
      break;
    case Op::Context:
    case Op::Param: params_.push_back(ref); break;
    case Op::Carried: use(node.operands[0]); break;  // a constant may come after the LoopHead
    case Op::AssertRange: program_->values[ref].same_as = use(node.operands[0]).value; break;
    case Op::Guard: selectGuard(node.operands[0], true); break;
    case Op::Exit: emit(Inst::Exit, {exitThrough(node.operands[0])}); break;
    case Op::LoopHead: selectLoopHead(); break;
    case Op::Repeat: selectRepeat(node); break;
    case Op::Break: emit(Inst::Break, {}, 0, opposite(simpleCondition(node.operands[0]))); break;
    case Op::Continue:
      begin(Inst::Continue);
      for (const Ref next : graph_->operandsOf(node)) add(use(next));
      break;
    case Op::Call: {
      const Value result = selectCall(node);
      program_->values[ref].same_as = result;
      break;
    }
    case Op::UpperResult:
      upper_result_ = ref;
      use(node.operands[0]);
      break;
    case Op::Assembly: selectAssembly(node); break;
    case Op::Output:
      outputs_.push_back(ref);
      use(node.operands[0]);
      break;
    case Op::CallIf: selectCallIf(node); break;
    case Op::PushReturn: emit(Inst::PushReturn, {immediate(node.immediate)}); break;
    case Op::Jump:
    case Op::Return: selectLeave(node); break;
    default: break;
  }
}

// A counter's increment is emitted last in the loop. The old value is dead by then, so it can be made in place.
void Selector::selectRepeat(const Node& repeat) {
  next_values_.clear();
  for (const Ref next : graph_->operandsOf(repeat)) {
    const Node& step = (*this)[next];
    next_values_.push_back(facts_[next].is_step
                               ? emit(Inst::Sum, {fresh(dag::kI64), use(step.operands[0]), useAny(step.operands[1])})
                               : next);
  }
  begin(Inst::Repeat);
  for (const Value next : next_values_) add(use(next));
}

// Each Param is followed by its Location.
void Selector::selectEntry() {
  begin(Inst::Entry);
  const Inheritance* inheritance = request_->inheritance;
  Ref context = dag::kNoRef;
  for (const Ref ref : params_) {
    const Node& node = (*this)[ref];
    if (node.op == Op::Param) {
      add(defineInPlace(ref));
      add(immediate(inheritance != nullptr ? inheritance->params[node.immediate] : kParamRegisters[node.immediate]));
    } else if (context == dag::kNoRef || ref < context) {
      context = ref;
    }
  }
  if (context == dag::kNoRef) return;
  add(defineInPlace(context).in(kContextRegister));
  add(immediate(kContextRegister));
  for (const Ref ref : params_) {
    if ((*this)[ref].op == Op::Context && ref != context) program_->values[ref].same_as = context;
  }
}

Operand Selector::exitThrough(Ref snapshot) {
  Program& program = *program_;
  if (snapshot == last_snapshot_) {
    program.exits.push(ExitUse(program.exits.back()));
  } else {
    last_snapshot_ = snapshot;
    const auto first_leaf = static_cast<uint32_t>(program.leaves.size());
    const auto recipe = static_cast<uint32_t>(program.recipes.size());
    recipes_.write(snapshot, program.recipes, program.leaves);
    const auto leaf_count = static_cast<uint32_t>(program.leaves.size() - first_leaf);
    for (uint32_t index = 0; index < leaf_count; ++index) facts_[program.leaves[first_leaf + index]].needed = true;
    program.exits.push({first_leaf, leaf_count, recipe, static_cast<uint32_t>((*this)[snapshot].immediate)});
  }
  program.exits.back().client_number = (*this)[at_].immediate;
  return immediate(static_cast<int64_t>(program.exits.size()) - 1);
}

// A guard on several conditions that must all hold becomes one branch, and one exit, for each.
void Selector::selectGuard(Ref condition_ref, bool stays_when) {
  const Node& node = (*this)[condition_ref];
  if (at_ - condition_ref < dag::tuning::kMaxSplitGuardDistance) {
    if (canCover(condition_ref, Op::Xor) && graph_->isConstant(node.operands[1])) {
      return selectGuard(node.operands[0], stays_when != ((*this)[node.operands[1]].immediate != 0));
    }
    if (canCover(condition_ref, stays_when ? Op::And : Op::Or)) {
      selectGuard(node.operands[0], stays_when);
      return selectGuard(node.operands[1], stays_when);
    }
  }
  const Flag flag = condition(condition_ref);
  emit(Inst::Guard, {exitThrough((*this)[at_].operands[1])}, 0, stays_when ? opposite(flag) : flag);
}

void Selector::selectLoopHead() {
  begin(Inst::LoopHead);
  for (size_t index = carried_.size(); index-- > 0;) {
    add(defineInPlace(carried_[index]));
    add(use((*this)[carried_[index]].operands[0]));
  }
}

// r11 holds neither an argument nor a Param.
void Selector::addTarget(Ref target) {
  const Node& node = (*this)[target];
  add(node.op == Op::Const && isInReach(node.immediate) ? immediate(node.immediate) : use(target).in(kR11));
}

static Register secondResultRegister(dag::Type first, dag::Type second) {
  const bool follows = bankOf(first) == bankOf(second);
  return bankOf(second) == Bank::General ? kResultRegisters[follows] : kXmm0 + follows;
}

// An argument with no register goes on the stack.
Value Selector::selectCall(const Node& node) {
  const std::span<const Ref> operands = graph_->operandsOf(node);
  const Operand result =
      node.type.isVoid() ? immediate(0) : fresh(node.type).in(bankOf(node.type) == Bank::General ? kRax : kXmm0);
  // A variadic function is told how many vector registers to save.
  const bool is_variadic = (node.flags & dag::kVariadic) != 0;
  const auto is_vector = [this](Ref argument) { return bankOf(typeOf(argument)) == Bank::Vector; };
  const Value vector_count =
      is_variadic ? emit(Inst::Mov, {fresh(dag::kI32), immediate(std::ranges::count_if(operands, is_vector))})
                  : kNoValue;
  begin(Inst::Call);
  add(result);
  add((*this)[upper_result_].operands[0] == at_
          ? defineInPlace(upper_result_).in(secondResultRegister(node.type, typeOf(upper_result_)))
          : immediate(0));
  addTarget(operands[0]);
  size_t integers = 0;
  int vectors = 0;
  for (const Ref argument : operands.subspan(1)) {
    Register reg = kNoRegister;
    if (bankOf(typeOf(argument)) == Bank::General) {
      if (integers < std::size(kArgumentRegisters)) reg = kArgumentRegisters[integers++];
    } else if (vectors < kVectorArguments) {
      reg = kXmm0 + vectors++;
    }
    add(use(argument).in(reg));
  }
  if (is_variadic) add(use(vector_count).in(kRax));
  return result.value;
}

// Each argument is followed by a constant that the rare path adds to it.
void Selector::selectCallIf(const Node& node) {
  const std::span<const Ref> operands = graph_->operandsOf(node);
  begin(Inst::CallIf, 0, simpleCondition(operands[0]));
  for (Ref argument : operands.subspan(1)) {
    int64_t addend = 0;
    if (typeOf(argument) == dag::kI64) argument = peelOffset(argument, 0, addend);
    add(use(argument).with(Operand::kAnywhere));
    add(immediate(addend));
  }
}

void Selector::selectLeave(const Node& node) {
  std::span<const Ref> operands = graph_->operandsOf(node);
  begin(node.op == Op::Jump ? Inst::Jump : Inst::Return);
  if (node.op == Op::Jump) {
    const Node& target = (*this)[operands[0]];
    const bool is_slot = canFold(operands[0]) && graph_->isConstant(target.operands[0]);
    const int64_t slot = is_slot ? (*this)[target.operands[0]].immediate + target.offset() : 0;
    if (is_slot && isInReach(slot)) {
      add(placeOf(Operand::Kind::Absolute, slot));
    } else {
      addTarget(operands[0]);
    }
    operands = operands.subspan(1);
  }
  for (size_t index = 0; index < operands.size(); ++index) add(use(operands[index]).in(kParamRegisters[index]));
}

}  // namespace limb::isel
