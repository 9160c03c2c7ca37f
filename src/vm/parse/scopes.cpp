// Declares variables, and resolves names.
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

void Scopes::endRecords() {
  for (int index = block_->variable_count; index < active_count_; ++index) {
    const ScopeStacks::Variable& variable = stacks_.variables[first_variable_ + index];
    if (variable.kind < VariableKind::NamedLiteral) stacks_.records[variable.record].end_pc = code_.pc();
  }
}

// In Lua 5.5 a variable's scope includes its CLOSE.
void Scopes::leave() {
  if (!kIsLua55) endRecords();
  leaveWithGotos();
  if (kIsLua55) endRecords();
  active_count_ = block_->variable_count;
  stacks_.variables.resize(first_variable_ + active_count_);
  code_.free_register = code_.variable_registers = block_->register_count;
  block_ = block_->outer;
}

void Scopes::finish() {
  leave();
  checkNoGotoIsLeft();
  popInto(state_, stacks_.records, first_record_, &code_.prototype()->locals);
}

// Lua 5.5 limits only the variables that have registers.
void Scopes::declare(String* name, VariableKind kind) {
  if (!kIsLua55) code_.checkLimit(stacks_.variables.size() + 1 - first_variable_, kMaxLocals, "local variables");
  if (kIsLua55) checkListSize(stacks_.variables.size(), "variable declarations");
  stacks_.variables.push({name, kind, 0, 0, Value::nil()});
}

void Scopes::activate(int count) {
  for (; count > 0; --count) {
    checkListSize(stacks_.records.size() - first_record_, "local variables");
    ScopeStacks::Variable& variable = stacks_.variables[first_variable_ + active_count_++];
    variable.register_index = code_.variable_registers++;
    variable.record = stacks_.records.size();
    stacks_.records.push({variable.name, code_.pc(), 0});
    code_.checkLimit(code_.variable_registers, kMaxLocals, "local variables");
  }
}

void Scopes::activateGlobals(int count) {
  active_count_ += count;
  stacks_.declares_globals = true;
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
  code_.checkLimit(upvalues.size + 1, kMaxUpvalues, "upvalues");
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
  if (isGlobal(variable->kind)) return kNotCaptured;
  if (variable->kind == VariableKind::Varargs) parent_->code_.prototype()->has_vararg_table = true;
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
    if (isGlobal(kind)) return result;
    const Form in_register = kind == VariableKind::Varargs ? Form::VarargTable : Form::Local;
    result.become(kind == VariableKind::NamedLiteral ? Form::NamedLiteral : in_register, variable->register_index);
    result.literal = variable->literal;
  } else if (const int index = captureUpvalue(name, &result); index != kNotCaptured) {
    kind = static_cast<VariableKind>(code_.prototype()->upvalues[index].variable_kind);
    result.become(Form::Upvalue, index);
  }
  if (kind != VariableKind::Plain) result.read_only_name = name;
  return result;
}

// A declaration of the name wins over one of all names, wherever they are.
std::optional<VariableKind> Scopes::kindOfGlobal(const String* name) const {
  std::optional<VariableKind> of_all;
  bool has_any = false;
  for (const Scopes* function = stacks_.declares_globals ? this : nullptr; function != nullptr;
       function = function->parent_) {
    for (int index = function->active_count_ - 1; index >= 0; --index) {
      const ScopeStacks::Variable& variable = stacks_.variables[function->first_variable_ + index];
      if (variable.name == name) return variable.kind;
      if (variable.name == nullptr && !of_all) of_all = variable.kind;
      has_any |= isGlobal(variable.kind);
    }
  }
  return has_any ? of_all : VariableKind::Global;
}

}  // namespace limb::vm
