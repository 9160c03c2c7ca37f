// Resolves names and gotos, and emits the CLOSE wherever control leaves a captured or to-be-closed variable's scope.
#include "vm/parse/scopes.h"

#include "vm/exec/error.h"
#include "vm/object/string.h"

namespace limb::vm {
namespace {

constexpr int kMaxLocals = 200;
constexpr int kMaxUpvalues = 255;
constexpr int kMaxListSize = INT16_MAX;
constexpr int kNotCaptured = -1;

}  // namespace

Scopes::Scopes(lua_State* state, Lexer& lexer, Assembler& code, ScopeStacks& stacks, Scopes* parent)
    : state_(state),
      lexer_(lexer),
      code_(code),
      stacks_(stacks),
      parent_(parent),
      first_variable_(stacks.variables.size()),
      first_record_(stacks.records.size()) {
  enter(&outermost_);
}

void Scopes::checkLimit(size_t count, int limit, const char* what) {
  if (count <= static_cast<size_t>(limit)) return;
  const int line = code_.prototype()->first_line;
  const char* function = line == 0 ? "main function" : pushFormatted(state_, "function at line %d", line);
  lexer_.failNearToken(pushFormatted(state_, "too many %s (limit is %d) in %s", what, limit, function));
}

void Scopes::checkListSize(size_t size, const char* what) {
  if (size >= kMaxListSize) raiseError(state_, "too many %s (limit is %d)", what, kMaxListSize);
}

void Scopes::enter(BlockScope* block, bool is_loop) {
  *block = {.outer = block_,
            .first_label = stacks_.labels.size(),
            .first_goto = stacks_.gotos.size(),
            .variable_count = active_count_,
            .register_count = code_.variable_registers,
            .is_loop = is_loop,
            .must_close = false,
            .is_in_closing_scope = block_ != nullptr && block_->is_in_closing_scope};
  block_ = block;
}

void Scopes::leave() {
  const BlockScope& block = *block_;
  for (; active_count_ > block.variable_count; --active_count_) {
    const ScopeStacks::Variable& variable = stacks_.variables[first_variable_ + active_count_ - 1];
    if (variable.kind != VariableKind::NamedLiteral) stacks_.records[variable.record].end_pc = code_.pc();
  }
  stacks_.variables.resize(first_variable_ + active_count_);
  stacks_.labels.resize(block.first_label);
  code_.free_register = code_.variable_registers = block.register_count;

  const bool breaks_must_close = block.is_loop && landGotos(nullptr, active_count_);
  if (breaks_must_close || (block.must_close && block.outer != nullptr))
    code_.emit(Opcode::Close, block.register_count);

  for (size_t index = block.first_goto; index < stacks_.gotos.size(); ++index) {
    ScopeStacks::Goto& pending = stacks_.gotos[index];
    pending.must_close |= block.must_close && pending.register_count > block.register_count;
    pending.variable_count = block.variable_count;
    pending.register_count = block.register_count;
  }
  block_ = block.outer;
}

void Scopes::finish() {
  leave();
  if (stacks_.gotos.size() > outermost_.first_goto) {
    const ScopeStacks::Goto& lost = stacks_.gotos[outermost_.first_goto];
    if (lost.name == nullptr) lexer_.fail(pushFormatted(state_, "break outside loop at line %d", lost.line));
    lexer_.fail(pushFormatted(state_, "no visible label '%s' for <goto> at line %d", lost.name->data(), lost.line));
  }
  popInto(state_, stacks_.records, first_record_, &code_.prototype()->locals);
}

void Scopes::declare(String* name) {
  checkLimit(stacks_.variables.size() + 1 - first_variable_, kMaxLocals, "local variables");
  stacks_.variables.push({name, VariableKind::Plain, 0, 0, Value::nil()});
}

void Scopes::activate(int count) {
  for (; count > 0; --count) {
    checkListSize(stacks_.records.size() - first_record_, "local variables");
    ScopeStacks::Variable& variable = stacks_.variables[first_variable_ + active_count_++];
    variable.register_index = code_.variable_registers++;
    variable.record = stacks_.records.size();
    stacks_.records.push({variable.name, code_.pc(), 0});
  }
}

void Scopes::activateAsLiteral(const Value& literal) {
  ScopeStacks::Variable& variable = stacks_.variables[first_variable_ + active_count_++];
  variable.kind = VariableKind::NamedLiteral;
  variable.literal = literal;
}

void Scopes::noteToBeClosed() { code_.closes_on_return = block_->must_close = block_->is_in_closing_scope = true; }

void Scopes::noteCaptured(const ScopeStacks::Variable* variable) {
  const ptrdiff_t position = variable - &stacks_.variables[first_variable_];
  BlockScope* block = block_;
  while (block->variable_count > position) block = block->outer;
  code_.closes_on_return = block->must_close = true;
}

ScopeStacks::Variable* Scopes::findVariable(const String* name) const {
  ScopeStacks::Variable* first = stacks_.variables.begin() + first_variable_;
  for (int index = active_count_ - 1; index >= 0; --index) {
    if (first[index].name == name) return first + index;
  }
  return nullptr;
}

int Scopes::addUpvalue(const UpvalueDescription& description) {
  Block<UpvalueDescription>& upvalues = code_.prototype()->upvalues;
  checkLimit(upvalues.size + 1, kMaxUpvalues, "upvalues");
  const size_t size = upvalues.size * sizeof description;
  upvalues.data = static_cast<UpvalueDescription*>(resizeBlock(state_, upvalues.data, size, size + sizeof description));
  upvalues[upvalues.size] = description;
  objectBarrier(state_->global, code_.prototype());
  return upvalues.size++;
}

// Threads an outer function's variable through the functions in between. One that needs no register is described in
// `named_literal` instead.
int Scopes::captureUpvalue(String* name, Expression* named_literal) {
  const Block<UpvalueDescription>& upvalues = code_.prototype()->upvalues;
  for (int index = 0; index < upvalues.size; ++index) {
    if (upvalues[index].name == name) return index;
  }
  if (parent_ == nullptr) return kNotCaptured;
  const ScopeStacks::Variable* variable = parent_->findVariable(name);
  if (variable == nullptr) {
    const int outer = parent_->captureUpvalue(name, named_literal);
    if (outer == kNotCaptured) return kNotCaptured;
    const uint8_t kind = parent_->code_.prototype()->upvalues[outer].variable_kind;
    return addUpvalue({name, false, static_cast<uint8_t>(outer), kind, false});
  }
  if (variable->kind == VariableKind::NamedLiteral) {
    *named_literal = {Form::NamedLiteral, 0, 0, variable->literal, name};
    return kNotCaptured;
  }
  parent_->noteCaptured(variable);
  return addUpvalue(
      {name, true, static_cast<uint8_t>(variable->register_index), static_cast<uint8_t>(variable->kind), false});
}

Expression Scopes::resolve(String* name) {
  Expression result;
  VariableKind kind = VariableKind::Plain;
  if (const ScopeStacks::Variable* variable = findVariable(name)) {
    kind = variable->kind;
    result.become(kind == VariableKind::NamedLiteral ? Form::NamedLiteral : Form::Local, variable->register_index);
    result.literal = variable->literal;
  } else if (const int index = captureUpvalue(name, &result); index != kNotCaptured) {
    kind = static_cast<VariableKind>(code_.prototype()->upvalues[index].variable_kind);
    result.become(Form::Upvalue, index);
  }
  if (kind != VariableKind::Plain) result.read_only_name = name;
  return result;
}

const ScopeStacks::Label* Scopes::findLabel(const String* name) const {
  for (size_t index = outermost_.first_label; index < stacks_.labels.size(); ++index) {
    if (stacks_.labels[index].name == name) return &stacks_.labels[index];
  }
  return nullptr;
}

void Scopes::addGoto(String* name, int line, JumpList jumps) {
  checkListSize(stacks_.gotos.size(), "labels/gotos");
  stacks_.gotos.push({name, line, jumps, active_count_, code_.variable_registers, false});
}

void Scopes::jumpTo(String* name, int line) {
  const ScopeStacks::Label* label = findLabel(name);
  if (label == nullptr) return addGoto(name, line, code_.jump());
  // A variable that this leaves may yet be captured, further down.
  if (code_.variable_registers > label->register_count) code_.emit(Opcode::Close, label->register_count);
  code_.aim(code_.jump(), label->pc);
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
    if (pending.variable_count < variable_count) {
      const String* skipped = stacks_.variables[first_variable_ + pending.variable_count].name;
      lexer_.fail(pushFormatted(state_, "<goto %s> at line %d jumps into the scope of local '%s'", name->data(),
                                pending.line, skipped->data()));
    }
    must_close |= pending.must_close;
    code_.aim(pending.jumps, target);
  }
  stacks_.gotos.resize(kept);
  return must_close;
}

void Scopes::defineLabel(String* name, int line, bool ends_block) {
  if (const ScopeStacks::Label* earlier = findLabel(name)) {
    lexer_.fail(pushFormatted(state_, "label '%s' already defined on line %d", name->data(), earlier->line));
  }
  checkListSize(stacks_.labels.size(), "labels/gotos");
  stacks_.labels.push({name, line, code_.pc(), ends_block ? block_->register_count : code_.variable_registers});
  if (landGotos(name, ends_block ? block_->variable_count : active_count_)) {
    code_.emit(Opcode::Close, code_.variable_registers);
  }
}

}  // namespace limb::vm
