// Labels, gotos and breaks, and the CLOSE wherever control leaves a captured or to-be-closed variable's scope.
//
// Lua 5.4 aims a goto as soon as it meets the label, and closes at the label. Lua 5.5 leaves room for a CLOSE at each
// goto, and aims it at the end of the label's block, when it knows whether anything is captured.
#include "vm/exec/error.h"
#include "vm/object/string.h"
#include "vm/parse/scopes.h"

namespace limb::vm {

const ScopeStacks::Label* Scopes::findLabel(const String* name, size_t first) const {
  for (size_t index = first; index < stacks_.labels.size(); ++index) {
    if (stacks_.labels[index].name == name) return &stacks_.labels[index];
  }
  return nullptr;
}

void Scopes::addGoto(String* name, int line, JumpList jumps) {
  if (kIsLua55) code_.emit(Opcode::Close, 0, 1);
  checkListSize(stacks_.gotos.size(), "labels/gotos");
  stacks_.gotos.push({name, line, jumps, active_count_, code_.variable_registers, false});
}

bool Scopes::isInLoop() const {
  const BlockScope* block = block_;
  while (block != nullptr && !block->is_loop) block = block->outer;
  return block != nullptr;
}

void Scopes::jumpTo(String* name, int line) {
  const ScopeStacks::Label* label = kIsLua55 ? nullptr : findLabel(name, outermost_.first_label);
  if (label == nullptr) return addGoto(name, line, code_.jump());
  // A variable that this leaves may yet be captured, further down.
  if (code_.variable_registers > label->register_count) code_.emit(Opcode::Close, label->register_count);
  code_.aim(code_.jump(), label->pc);
}

void Scopes::checkEntersNoScope(const ScopeStacks::Goto& pending, int variable_count) {
  if (pending.variable_count >= variable_count) return;
  const String* skipped = stacks_.variables[first_variable_ + pending.variable_count].name;
  lexer_.failMeaning(pushFormatted(state_, "<goto %s> at line %d jumps into the scope of %s'%s'", pending.name->data(),
                                   pending.line, kIsLua55 ? "" : "local ", skipped != nullptr ? skipped->data() : "*"));
}

// Aims the current block's pending gotos of this name here. True when one of them must close variables.
bool Scopes::landGotos(const String* name, int variable_count) {
  const int target = code_.label();
  bool must_close = false;
  size_t kept = block_->first_goto;
  for (size_t index = kept; index < stacks_.gotos.size(); ++index) {
    const ScopeStacks::Goto& pending = stacks_.gotos[index];
    if (pending.name != name) {
      stacks_.gotos[kept++] = pending;
      continue;
    }
    checkEntersNoScope(pending, variable_count);
    must_close |= pending.must_close;
    code_.aim(pending.jumps, target);
  }
  stacks_.gotos.resize(kept);
  return must_close;
}

// The CLOSE that was left after the jump changes places with it, if it is needed.
void Scopes::aimAtLabel(const ScopeStacks::Goto& pending, const ScopeStacks::Label& label) {
  checkEntersNoScope(pending, label.variable_count);
  int jump = pending.jumps.first;
  if (pending.must_close || (block_->must_close && label.variable_count < pending.variable_count)) {
    code_.at(jump + 1) = code_.at(jump);
    code_.at(jump++) = Bytecode::make(Opcode::Close, label.register_count, 0, 0);
  }
  code_.aim({jump, jump}, label.pc);
}

void Scopes::aimAtOwnLabels() {
  const BlockScope& block = *block_;
  size_t kept = block.first_goto;
  for (size_t index = kept; index < stacks_.gotos.size(); ++index) {
    const ScopeStacks::Goto& pending = stacks_.gotos[index];
    if (pending.name == nullptr && block.is_loop) {
      aimAtLabel(pending, {nullptr, 0, code_.label(), block.variable_count, block.register_count});
    } else if (const ScopeStacks::Label* label = findLabel(pending.name, block.first_label)) {
      aimAtLabel(pending, *label);
    } else {
      stacks_.gotos[kept++] = pending;
    }
  }
  stacks_.gotos.resize(kept);
}

// Closes the block's variables, and hands the gotos that leave it on to the block around it.
void Scopes::leaveWithGotos() {
  const BlockScope& block = *block_;
  const bool breaks_must_close = !kIsLua55 && block.is_loop && landGotos(nullptr, block.variable_count);
  if (breaks_must_close || (block.must_close && block.outer != nullptr))
    code_.emit(Opcode::Close, block.register_count);
  if (kIsLua55) aimAtOwnLabels();
  stacks_.labels.resize(block.first_label);
  for (size_t index = block.first_goto; index < stacks_.gotos.size(); ++index) {
    ScopeStacks::Goto& pending = stacks_.gotos[index];
    pending.must_close |= block.must_close && pending.register_count > block.register_count;
    pending.variable_count = block.variable_count;
    pending.register_count = block.register_count;
  }
}

void Scopes::checkNoGotoIsLeft() {
  if (stacks_.gotos.size() == outermost_.first_goto) return;
  const ScopeStacks::Goto& lost = stacks_.gotos[outermost_.first_goto];
  if (lost.name == nullptr) lexer_.failMeaning(pushFormatted(state_, "break outside loop at line %d", lost.line));
  lexer_.failMeaning(
      pushFormatted(state_, "no visible label '%s' for <goto> at line %d", lost.name->data(), lost.line));
}

void Scopes::defineLabel(String* name, int line, bool ends_block) {
  if (const ScopeStacks::Label* earlier = findLabel(name, outermost_.first_label))
    lexer_.failMeaning(pushFormatted(state_, "label '%s' already defined on line %d", name->data(), earlier->line));
  checkListSize(stacks_.labels.size(), "labels/gotos");
  const int variable_count = ends_block ? block_->variable_count : active_count_;
  stacks_.labels.push(
      {name, line, code_.label(), variable_count, ends_block ? block_->register_count : code_.variable_registers});
  if (!kIsLua55 && landGotos(name, variable_count)) code_.emit(Opcode::Close, code_.variable_registers);
}

}  // namespace limb::vm
