// Lua allocates registers like a stack, so liveness is one number an instruction: the top of what is live.
#include "jit/code/flow.h"

#include <algorithm>

namespace limb::jit {

using vm::Bytecode;
using vm::Opcode;

namespace {

int topOf(const RegisterSet& set) {
  if (set.none()) return 0;
  int top = vm::kRegisterCount;
  while (!set[top - 1]) --top;
  return top;
}

}  // namespace

Flow::Flow(const vm::Global* global, const vm::Prototype* prototype)
    : global_(global), prototype_(prototype), facts_(prototype->code.size) {
  findEdges();
  describeLoops();
  findLiterals();
  if (may_capture_) findCaptures();
  keepVariablesAlive();
  findLiveness();
}

Flow::Successors Flow::decodeSuccessors(int pc) const {
  const Bytecode code = at(pc);
  const Opcode opcode = code.opcode();
  if (vm::isTest(opcode)) return {2, {pc + 2, pc + 2 + at(pc + 1).sj()}};
  if (vm::hasTrait(opcode, vm::kSkips)) return {1, {pc + 2}};
  if (vm::hasTrait(opcode, vm::kReturns)) return {0, {}};
  switch (opcode) {
    case Opcode::SetList: return {1, {pc + (code.k() ? 2 : 1)}};
    case Opcode::Jmp: return {1, {pc + 1 + code.sj()}};
    case Opcode::ForPrep: return {2, {pc + 1, pc + code.bx() + 2}};
    case Opcode::ForLoop:
    case Opcode::TForLoop: return {2, {pc + 1, pc + 1 - code.bx()}};
    case Opcode::TForPrep: return {1, {pc + 1 + code.bx()}};
    default: return {1, {pc + 1}};
  }
}

void Flow::findEdges() {
  std::vector<int> waiting{0};
  facts_[0].is_reached = true;
  facts_[0].predecessors = 1;
  while (!waiting.empty()) {
    const int pc = waiting.back();
    waiting.pop_back();
    const Successors successors = decodeSuccessors(pc);
    const int distance = successors.targets[0] - pc;
    if (successors.count == 1 && (distance == 1 || distance == 2)) facts_[pc].length = distance;
    branch_count_ += successors.count == 2;
    may_capture_ |= vm::hasTrait(at(pc).opcode(), vm::kCaptures);
    for (int index = 0; index < successors.count; ++index) {
      const int target = successors.targets[index];
      InstructionFacts& facts = facts_[target];
      facts.predecessors = std::min(facts.predecessors + 1, 2);
      if (!facts.is_reached) waiting.push_back(target);
      facts.is_reached = true;
      if (target > pc) continue;
      if (facts.loop < 0) {
        facts.loop = static_cast<int>(loops_.size());
        loops_.push_back({target, pc, 0, false, {}, {}});
      }
      Loop& loop = loops_[facts.loop];
      loop.end = std::max(loop.end, pc);
      ++loop.back_edges;
    }
  }
}

void Flow::describeLoops() {
  for (Loop& loop : loops_) {
    for (int pc = loop.header; pc <= loop.end; ++pc) {
      int32_t& nest = facts_[pc].nest;
      if (nest < 0 || loop.header < loops_[nest].header) nest = facts_[loop.header].loop;
      loop.has_inner_loop |= pc != loop.header && facts_[pc].loop >= 0;
      const vm::RegisterRange written = vm::registersWrittenBy(at(pc));
      const int end = std::min<int>(written.end, prototype_->frame_size);
      for (int index = written.first; index < end; ++index) loop.assigned.set(index);
    }
  }
}

// A literal just before a join is likely to be one of two, as in `wide and 16 or 8`, and so no constant.
void Flow::findLiterals() {
  RegisterSet literals;
  for (int pc = 0, loops_left = static_cast<int>(loops_.size()); loops_left != 0; ++pc) {
    if (facts_[pc].loop >= 0) {
      loops_[facts_[pc].loop].literals = literals;
      --loops_left;
    }
    const Bytecode code = at(pc);
    const vm::RegisterRange written = vm::registersWrittenBy(code);
    const bool is_literal = (code.opcode() == Opcode::LoadI || code.opcode() == Opcode::LoadK) && !isJoin(pc + 1);
    const int end = std::min<int>(written.end, prototype_->frame_size);
    for (int index = written.first; index < end; ++index) literals[index] = is_literal;
  }
}

uint32_t Flow::capturesAfter(int pc) {
  const Bytecode code = at(pc);
  const uint32_t before = facts_[pc].captures;
  const Opcode opcode = code.opcode();
  if (!vm::hasTrait(opcode, vm::kCaptures) && opcode != Opcode::Close) return before;
  Captures after = captures_[before];
  if (opcode == Opcode::Closure) {
    for (const vm::UpvalueDescription& upvalue : prototype_->children[code.bx()]->upvalues) {
      if (!upvalue.in_stack) continue;
      after.captured.set(upvalue.index);
      if (mayBeAssigned(global_, upvalue)) after.shared.set(upvalue.index);
    }
  } else if (opcode == Opcode::Close) {
    const RegisterSet kept = ~(~RegisterSet{} << code.a());
    after = {after.captured & kept, after.shared & kept, after.closable & kept};
  } else {
    after.closable.set(code.a() + (opcode == Opcode::TForPrep ? vm::kForClosing : 0));
  }
  if (after == captures_[before]) return before;
  if (after == Captures{}) return 0;
  captures_.push_back(after);
  return static_cast<uint32_t>(captures_.size() - 1);
}

// Gives `left` whenever that covers both, so that a caller can tell whether anything changed.
uint32_t Flow::unite(uint32_t left, uint32_t right) {
  if (left == right || right == 0) return left;
  const Captures &first = captures_[left], &second = captures_[right];
  const Captures both{first.captured | second.captured, first.shared | second.shared, first.closable | second.closable};
  if (both == first) return left;
  if (both == second) return right;
  captures_.push_back(both);
  return static_cast<uint32_t>(captures_.size() - 1);
}

void Flow::findCaptures() {
  for (bool again = true; again;) {
    again = false;
    for (int pc = 0; pc < prototype_->code.size; ++pc) {
      if (!facts_[pc].is_reached) continue;
      const uint32_t after = capturesAfter(pc);
      const Successors successors = successorsOf(pc);
      for (int index = 0; index < successors.count; ++index) {
        uint32_t& captures = facts_[successors.targets[index]].captures;
        const uint32_t united = unite(captures, after);
        again |= united != captures && successors.targets[index] <= pc;
        captures = united;
      }
    }
  }
}

// A variable lives through its whole scope, read or not.
void Flow::keepVariablesAlive() {
  std::vector<int> changes(facts_.size() + 1);
  for (const vm::LocalVariable& variable : prototype_->locals) {
    ++changes[std::min<size_t>(variable.start_pc, facts_.size())];
    --changes[std::min<size_t>(variable.end_pc, facts_.size())];
  }
  int active = 0;
  uint32_t captures = 0;
  int captured_top = 0;
  for (size_t pc = 0; pc < facts_.size(); ++pc) {
    active += changes[pc];
    if (facts_[pc].captures != captures) {
      captures = facts_[pc].captures;
      captured_top = topOf(captures_[captures].captured | captures_[captures].closable);
    }
    facts_[pc].live_top = std::max(active, captured_top);
  }
}

// At a loop's head only the variables are live, where they are known. The collector may overwrite the rest there
// (vm::liveRegisters), so the estimate, which can be too high, must not apply.
void Flow::findLiveness() {
  const bool knows_variables = prototype_->line_deltas.size != 0;
  for (bool again = true; again;) {
    again = false;
    for (int pc = prototype_->code.size - 1; pc >= 0; --pc) {
      if (!facts_[pc].is_reached || (knows_variables && facts_[pc].loop >= 0)) continue;
      const Bytecode code = at(pc);
      const Successors successors = successorsOf(pc);
      int top = 0;
      for (int index = 0; index < successors.count; ++index) top = std::max(top, liveTop(successors.targets[index]));
      const vm::RegisterRange written = vm::registersWrittenBy(code);
      const bool always_writes = code.opcode() != Opcode::TestSet && code.opcode() != Opcode::TForLoop;
      if (always_writes && top <= written.end) top = std::min(top, written.first);
      top = std::max(top, vm::endOfRegistersRead(code, at(std::max(pc - 1, 0))));
      if (code.opcode() == Opcode::Closure) {
        for (const vm::UpvalueDescription& upvalue : prototype_->children[code.bx()]->upvalues) {
          if (upvalue.in_stack && upvalue.index != code.a()) top = std::max(top, upvalue.index + 1);
        }
      }
      if (top <= facts_[pc].live_top) continue;
      facts_[pc].live_top = top;
      again |= facts_[pc].loop >= 0;
    }
  }
}

}  // namespace limb::jit
